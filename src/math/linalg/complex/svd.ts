// The thin singular value decomposition A = U diag(s) V*, of a matrix with no fewer rows than columns.
//
// Rotations make the columns of A V orthogonal, pair by pair (Hestenes's one-sided Jacobi method), which finds even the
// small singular values accurately. A QR decomposition of A V then gives U, also where a singular value is zero.
import type { Arena } from "../arena.js";
import { ComplexMatrix, normalizeMatrix, sortIndices } from "./matrix.js";
import { normalizePhase } from "./phases.js";
import { complex, hypot, modulus, multiplyByReal } from "./scalar.js";
import { createRotation, HouseholderReflector, rotateColumns } from "./unitary.js";

/** Convergence is quadratic, and takes about ten sweeps. Only columns that consist of rounding error need more. */
const MAX_SWEEPS = 60;

/** Returns whether any pair needed a rotation. */
function applyJacobiSweep(a: ComplexMatrix, v: ComplexMatrix): boolean {
  const tolerance = Number.EPSILON * Math.sqrt(a.rows);
  const squaredNorms = Array.from({ length: a.columns }, (_, k) => a.dotColumns(k, a, k).re);
  let hasRotated = false;
  for (let k = 1; k < a.columns; k++)
    for (let j = 0; j < k; j++) {
      const innerProduct = a.dotColumns(k, a, j);
      const innerModulus = modulus(innerProduct);
      if (innerModulus <= tolerance * Math.sqrt(Math.abs(squaredNorms[j] * squaredNorms[k])) || innerModulus < 1e-290)
        continue;
      const halfDifference = 0.5 * (squaredNorms[j] - squaredNorms[k]);
      const denominator = halfDifference + (halfDifference < 0 ? -1 : 1) * hypot(halfDifference, innerModulus);
      const rotation = createRotation(complex(1), multiplyByReal(1 / denominator, innerProduct));
      rotateColumns(a, j, k, rotation);
      rotateColumns(v, j, k, rotation);
      squaredNorms[j] += innerModulus * (innerModulus / denominator);
      squaredNorms[k] -= innerModulus * (innerModulus / denominator);
      hasRotated = true;
    }
  return hasRotated;
}

/** Sets `u` to orthonormal columns parallel to those of `orthogonal`, which it overwrites. */
function orthonormalizeColumns(arena: Arena, orthogonal: ComplexMatrix, u: ComplexMatrix): void {
  const reflectors = Array.from({ length: u.columns }, (_, k) => {
    const reflector = new HouseholderReflector(arena, u.rows);
    reflector.annihilateColumn(orthogonal.getBlock(k, k));
    reflector.applyToColumns(orthogonal.conjugateTranspose, k, k + 1);
    return reflector;
  });
  u.fill((i, k) => complex(i !== k ? 0 : orthogonal.get(k, k).re < 0 ? -1 : 1));
  for (let k = u.columns - 1; k >= 0; k--) reflectors[k].invert().applyToColumns(u.conjugateTranspose, k, k);
}

/**
 * The values are in decreasing order, and the phases are normalized on V. If `u` and `v` have no rows, they are not
 * computed.
 */
export function computeComplexSvd(
  arena: Arena,
  a: ComplexMatrix,
  u: ComplexMatrix,
  s: ComplexMatrix,
  v: ComplexMatrix,
): void {
  const rotated = a.copy(arena);
  const rotations = ComplexMatrix.createZero(arena, v.rows, a.columns).setIdentity();
  const scale = normalizeMatrix(rotated);
  for (let sweepCount = 0; sweepCount < MAX_SWEEPS && applyJacobiSweep(rotated, rotations);) sweepCount++;
  const norms = Array.from({ length: a.columns }, (_, k) => rotated.getColumnNorm(k));
  const order = sortIndices(a.columns, (k) => -norms[k]);
  s.fill((k) => complex(scale * norms[order[k]]));
  if (v.rows === 0) return;
  for (let k = 0; k < a.columns; k++) {
    rotated.scaleColumn(k, normalizePhase(rotations, k));
  }
  v.fill((i, k) => rotations.get(i, order[k]));
  const sorted = ComplexMatrix.createZero(arena, a.rows, a.columns).fill((i, k) => rotated.get(i, order[k]));
  orthonormalizeColumns(arena, sorted, u);
}
