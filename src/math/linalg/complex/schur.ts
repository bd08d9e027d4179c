// The Schur decomposition A = U T U*, with T upper triangular, by the shifted QR iteration (Golub and Van Loan, "Matrix
// Computations", chapter 7). The choice of shifts decides the order of the eigenvalues, and so is the same as Stan's.
//
// On entry `t` holds A. If `u` has no rows, it is not computed.
import { Rejection } from "../../../support/errors.js";
import type { Arena } from "../arena.js";
import { ComplexMatrix, normalizeMatrix } from "./matrix.js";
import { normalizePhase } from "./phases.js";
import {
  abs1,
  add,
  complex,
  divide,
  isZero,
  multiply,
  multiplyByReal,
  sqrt,
  subtract,
  type Complex,
} from "./scalar.js";
import { createRotation, HouseholderReflector, reduceToHessenberg, rotateColumns, type Rotation } from "./unitary.js";

/** An eigenvalue usually takes two to four steps. */
const MAX_STEPS_PER_EIGENVALUE = 300;
/** After this many steps without a deflation, one step with an exceptional shift breaks any cycle. */
const EXCEPTIONAL_SHIFT_INTERVAL = 10;

/** One QR step on the unreduced Hessenberg block from row `first` to row `last`, after `stepCount` earlier steps. */
type QrStep = (first: number, last: number, stepCount: number) => void;

function runQrIteration(arena: Arena, t: ComplexMatrix, u: ComplexMatrix, step: QrStep): void {
  const scale = normalizeMatrix(t);
  reduceToHessenberg(arena, t, u);
  for (let last = t.rows - 1, stepCount = 0; last > 0;) {
    let first = last;
    while (first > 0 && !tryDeflate(t, first)) first--;
    if (first < last) {
      if (stepCount === MAX_STEPS_PER_EIGENVALUE) throw new Rejection("the eigenvalues did not converge");
      step(first, last, stepCount++);
    } else {
      last--;
      stepCount = 0;
    }
  }
  t.scale(scale);
}

/** Sets the subdiagonal element in row k to zero if it is negligible, and returns whether it was. */
function tryDeflate(t: ComplexMatrix, k: number): boolean {
  const diagonalMagnitude = abs1(t.get(k - 1, k - 1)) + abs1(t.get(k, k));
  const isNegligible = abs1(t.get(k, k - 1)) <= Number.EPSILON * Math.max(diagonalMagnitude, Number.EPSILON);
  if (isNegligible) t.set(k, k - 1, complex(0));
  return isNegligible;
}

/** Rotates rows and columns k and k + 1 of `t`, within the block from `first` to `last`, and updates `u`. */
function applySimilarityRotation(
  t: ComplexMatrix,
  u: ComplexMatrix,
  k: number,
  first: number,
  last: number,
  rotation: Rotation,
): void {
  rotateColumns(t.conjugateTranspose, k, k + 1, rotation, Math.max(k - 1, first));
  rotateColumns(t, k, k + 1, rotation, 0, Math.min(k + 2, last) + 1);
  rotateColumns(u, k, k + 1, rotation);
}

/** Returns the sum of the magnitudes of a block's last two subdiagonal elements. */
function computeExceptionalShift(t: ComplexMatrix, last: number): number {
  return abs1(t.get(last, last - 1)) + (last > 1 ? abs1(t.get(last - 1, last - 2)) : 0);
}

/** Returns the eigenvalue of the trailing 2 by 2 block that is nearer to its last diagonal element. */
function computeWilkinsonShift(t: ComplexMatrix, last: number): Complex {
  const corner = t.get(last, last);
  const halfDifference = multiplyByReal(0.5, subtract(t.get(last - 1, last - 1), corner));
  const offDiagonalProduct = multiply(t.get(last - 1, last), t.get(last, last - 1));
  const root = sqrt(add(multiply(halfDifference, halfDifference), offDiagonalProduct));
  const [sum, difference] = [add(halfDifference, root), subtract(halfDifference, root)];
  const denominator = abs1(sum) >= abs1(difference) ? sum : difference;
  return isZero(denominator) ? corner : subtract(corner, divide(offDiagonalProduct, denominator));
}

export function decomposeComplex(arena: Arena, t: ComplexMatrix, u: ComplexMatrix): void {
  runQrIteration(arena, t, u, (first, last, stepCount) => {
    const shift =
      (stepCount + 1) % EXCEPTIONAL_SHIFT_INTERVAL === 0
        ? complex(computeExceptionalShift(t, last))
        : computeWilkinsonShift(t, last);
    applySimilarityRotation(
      t,
      u,
      first,
      first,
      last,
      createRotation(subtract(t.get(first, first), shift), t.get(first + 1, first)),
    );
    for (let k = first + 1; k < last; k++) {
      applySimilarityRotation(t, u, k, first, last, createRotation(t.get(k, k - 1), t.get(k + 1, k - 1)));
      t.set(k + 1, k - 1, complex(0));
    }
  });
}

/** The phases of the Schur vectors are normalized, so they do not depend on the iterations taken. */
export function decomposeSchur(arena: Arena, a: ComplexMatrix, u: ComplexMatrix, t: ComplexMatrix): void {
  decomposeComplex(
    arena,
    t.fill((i, j) => a.get(i, j)),
    u,
  );
  for (let k = 0; k < a.rows; k++) {
    const phase = normalizePhase(u, k);
    t.getBlock(0, 0, k).scaleColumn(k, phase);
    t.conjugateTranspose.getBlock(k + 1, 0).scaleColumn(k, phase);
  }
}

/**
 * For a real A, by Francis's double shifts. Each eigenvalue is exactly real, or has a positive imaginary part
 * and is followed by its exact conjugate.
 */
export function decomposeReal(arena: Arena, t: ComplexMatrix, u: ComplexMatrix): void {
  const reflector = new HouseholderReflector(arena, Math.max(t.rows, 3));
  const firstColumn = ComplexMatrix.createZero(arena, 3, 1);
  runQrIteration(arena, t, u, (first, last, stepCount) => {
    if (last === first + 1) return triangularizeBlock(t, u, first);
    setFirstColumn(firstColumn, t, first, last, stepCount > 0 && stepCount % EXCEPTIONAL_SHIFT_INTERVAL === 0);
    for (let k = first; k < last; k++) {
      reflector.annihilateColumn(k === first ? firstColumn : t.getBlock(k, k - 1, Math.min(3, last - k + 1)));
      reflector.applyToColumns(t.conjugateTranspose, k, k);
      reflector.applyToColumns(t, k, 0, Math.min(k + 3, last) + 1);
      reflector.applyToColumns(u, k);
    }
  });
}

/**
 * Sets `column` to a multiple of the first column of (T - s)(T - s'), where s and s' are the eigenvalues of the
 * trailing 2 by 2 block.
 */
function setFirstColumn(
  column: ComplexMatrix,
  t: ComplexMatrix,
  first: number,
  last: number,
  isExceptional: boolean,
): void {
  const getReal = (i: number, j: number): number => t.get(i, j).re;
  const exceptionalShift = isExceptional ? computeExceptionalShift(t, last) : 0;
  const lower = getReal(last, last) + 0.75 * exceptionalShift - getReal(first, first);
  const upper = isExceptional ? lower : getReal(last - 1, last - 1) - getReal(first, first);
  const offDiagonalProduct = isExceptional
    ? -0.4375 * exceptionalShift * exceptionalShift
    : getReal(last, last - 1) * getReal(last - 1, last);
  column.set(
    0,
    0,
    complex((lower * upper - offDiagonalProduct) / getReal(first + 1, first) + getReal(first, first + 1)),
  );
  column.set(1, 0, complex(getReal(first + 1, first + 1) - getReal(first, first) - lower - upper));
  column.set(2, 0, complex(getReal(first + 2, first + 1)));
}

/** Makes the real block in rows k and k + 1 triangular, by rotating one of its eigenvectors onto the first axis. */
function triangularizeBlock(t: ComplexMatrix, u: ComplexMatrix, k: number): void {
  const subdiagonal = t.get(k + 1, k).re;
  const corner = t.get(k + 1, k + 1).re;
  const halfDifference = 0.5 * (t.get(k, k).re - corner);
  const discriminant = halfDifference * halfDifference + subdiagonal * t.get(k, k + 1).re;
  const root = Math.sqrt(Math.abs(discriminant));
  if (discriminant >= 0)
    applySimilarityRotation(
      t,
      u,
      k,
      k,
      k + 1,
      createRotation(complex(halfDifference + (halfDifference < 0 ? -root : root)), complex(subdiagonal)),
    );
  else {
    applySimilarityRotation(t, u, k, k, k + 1, createRotation(complex(halfDifference, root), complex(subdiagonal)));
    t.set(k, k, complex(corner + halfDifference, root));
    t.set(k + 1, k + 1, complex(corner + halfDifference, -root));
  }
  t.set(k + 1, k, complex(0));
}
