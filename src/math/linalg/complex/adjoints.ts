// Reverse-mode derivatives of the complex decompositions, from their results alone.
//
// The adjoint of x + iy is that of x plus i times that of y. Each function adds to `aAdjoint`, the adjoint of the matrix,
// and may overwrite the adjoints of the results. A* is the conjugate transpose.
import type { Arena } from "../arena.js";
import { ComplexMatrix, divideRight, multiplyMatrices } from "./matrix.js";
import { addPhaseAdjoint } from "./phases.js";
import { add, complex, conjugate, divide, multiply, multiplyByReal, subtract, type Complex } from "./scalar.js";

/** A result and its adjoint. */
export type ValueAndAdjoint = readonly [value: ComplexMatrix, adjoint: ComplexMatrix];

/**
 * Reverses the phase normalization. Column k of every result has the phase that makes the leading element of column k
 * of the first result real.
 */
function addPhaseAdjoints(...results: ValueAndAdjoint[]): void {
  const [[vectors, adjoint]] = results;
  for (let k = 0; k < vectors.columns; k++) {
    const phaseDerivative = results.reduce(
      (sum, [value, valueAdjoint]) => sum + value.dotColumns(k, valueAdjoint, k).im,
      0,
    );
    addPhaseAdjoint(vectors, adjoint, k, phaseDerivative);
  }
}

/** Returns whether each column has a nonzero adjoint. Only those columns need their eigenvalue to be distinct. */
const findActiveColumns = (adjoint: ComplexMatrix): boolean[] =>
  Array.from({ length: adjoint.columns }, (_, k) => adjoint.getBlock(0, k, adjoint.rows, 1).getMaxAbs1() !== 0);

/** Turns V* V̄ into the adjoint of V⁻¹ A V. */
function divideByGaps(
  inner: ComplexMatrix,
  [values, valuesAdjoint]: ValueAndAdjoint,
  isActive: readonly boolean[],
): ComplexMatrix {
  return inner.fill((i, j) => {
    if (i === j) return valuesAdjoint.get(j, 0);
    return isActive[j] ? divide(inner.get(i, j), conjugate(subtract(values.get(j, 0), values.get(i, 0)))) : complex(0);
  });
}

export function addEigenAdjoint(
  arena: Arena,
  aAdjoint: ComplexMatrix,
  [v, vAdjoint]: ValueAndAdjoint,
  values: ValueAndAdjoint,
): void {
  addPhaseAdjoints([v, vAdjoint]);
  const inner = multiplyMatrices(arena, v.conjugateTranspose, vAdjoint);
  // The eigenvectors have unit norm, so the component of an adjoint along its eigenvector has no effect.
  const radialPart = ComplexMatrix.createZero(arena, v.rows, v.rows);
  for (let k = 0; k < v.rows; k++) radialPart.addColumn(k, inner.get(k, k), v, k);
  divideByGaps(inner.addProduct(v.conjugateTranspose, radialPart, -1), values, findActiveColumns(vAdjoint));
  aAdjoint.add(divideRight(arena, multiplyMatrices(arena, v, inner.conjugateTranspose), v).conjugateTranspose);
}

export function addHermitianAdjoint(
  arena: Arena,
  aAdjoint: ComplexMatrix,
  [v, vAdjoint]: ValueAndAdjoint,
  values: ValueAndAdjoint,
): void {
  addPhaseAdjoints([v, vAdjoint]);
  const inner = divideByGaps(
    multiplyMatrices(arena, v.conjugateTranspose, vAdjoint),
    values,
    findActiveColumns(vAdjoint),
  );
  aAdjoint.addProduct(multiplyMatrices(arena, v, inner), v.conjugateTranspose);
}

/**
 * With dU = U Ω, U* dA U = dT + Ω T - T Ω. Below the diagonal that is a triangular system for the lower part of the
 * skew-Hermitian Ω, and its transpose gives the lower part of the adjoint of U* A U. The upper part is that of T.
 */
export function addSchurAdjoint(
  arena: Arena,
  aAdjoint: ComplexMatrix,
  [u, uAdjoint]: ValueAndAdjoint,
  [t, tAdjoint]: ValueAndAdjoint,
): void {
  const n = t.rows;
  const x = tAdjoint.fill((i, j) => (i > j ? complex(0) : tAdjoint.get(i, j)));
  // A phase of U multiplies a column of T too, and divides a row.
  addPhaseAdjoints([u, uAdjoint], [t, x], [t.conjugateTranspose, x.conjugateTranspose]);
  const omegaAdjoint = multiplyMatrices(arena, u.conjugateTranspose, uAdjoint)
    .addProduct(t.conjugateTranspose, x)
    .addProduct(x, t.conjugateTranspose, -1);
  for (let j = n - 2; j >= 0; j--)
    for (let i = j + 1; i < n; i++) {
      let residual = subtract(omegaAdjoint.get(i, j), conjugate(omegaAdjoint.get(j, i)));
      for (let k = j + 1; k < i; k++) {
        residual = add(residual, multiply(conjugate(t.get(k, i)), x.get(k, j)));
        residual = subtract(residual, multiply(x.get(i, k), conjugate(t.get(j, k))));
      }
      x.set(i, j, divide(residual, conjugate(subtract(t.get(j, j), t.get(i, i)))));
    }
  aAdjoint.addProduct(multiplyMatrices(arena, u, x), u.conjugateTranspose);
}

/** For a matrix with no fewer rows than columns. */
export function addSvdAdjoint(
  arena: Arena,
  aAdjoint: ComplexMatrix,
  left: ValueAndAdjoint,
  [s, sAdjoint]: ValueAndAdjoint,
  right: ValueAndAdjoint,
): void {
  const [[u, uAdjoint], [v, vAdjoint]] = [left, right];
  const [isLeftActive, isRightActive] = [uAdjoint, vAdjoint].map(findActiveColumns);
  addPhaseAdjoints(right, left);
  const [leftInner, rightInner] = [
    multiplyMatrices(arena, u.conjugateTranspose, uAdjoint),
    multiplyMatrices(arena, v.conjugateTranspose, vAdjoint),
  ];
  const getSkewPart = (m: ComplexMatrix, i: number, j: number): Complex =>
    subtract(m.get(i, j), conjugate(m.get(j, i)));
  const getSingularValue = (k: number): number => s.get(k, 0).re;
  const isActive = (k: number): boolean => isLeftActive[k] || isRightActive[k];
  const inner = ComplexMatrix.createZero(arena, v.rows, v.rows).fill((i, j) => {
    if (i === j)
      return complex(sAdjoint.get(j, 0).re, isLeftActive[j] ? leftInner.get(j, j).im / getSingularValue(j) : 0);
    if (!isActive(i) && !isActive(j)) return complex(0);
    const numerator = add(
      multiplyByReal(getSingularValue(j), getSkewPart(leftInner, i, j)),
      multiplyByReal(getSingularValue(i), getSkewPart(rightInner, i, j)),
    );
    return multiplyByReal(
      1 / ((getSingularValue(j) - getSingularValue(i)) * (getSingularValue(j) + getSingularValue(i))),
      numerator,
    );
  });
  const leftFactor = multiplyMatrices(arena, u, inner);
  if (u.rows > u.columns) {
    const orthogonalPart = uAdjoint.addProduct(u, leftInner, -1);
    for (let k = 0; k < u.columns; k++)
      if (isLeftActive[k]) leftFactor.addColumn(k, complex(1 / getSingularValue(k)), orthogonalPart, k);
  }
  aAdjoint.addProduct(leftFactor, v.conjugateTranspose);
}
