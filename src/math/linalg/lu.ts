// LU decomposition with partial pivoting, for the small dense Jacobians of the solvers.
// A factorization is contiguous, so that a tape can store it: the n x n factors in row-major order, with the
// reciprocals of the pivots on the diagonal, then the n indices of the pivot rows.
import type { i32 } from "../portable.js";

export function getLuSize(n: i32): i32 {
  return n * n + n;
}

/** Factors the matrix at the start of `a`, in place. Returns false if it is singular or not finite. */
export function factorLu(a: Float64Array, n: i32): boolean {
  for (let k = 0; k < n; k++) {
    const rowOffset = k * n;
    let pivotRow = k;
    for (let i = k + 1; i < n; i++) if (Math.abs(a[i * n + k]) > Math.abs(a[pivotRow * n + k])) pivotRow = i;
    a[n * n + k] = pivotRow;
    for (let j = 0; pivotRow !== k && j < n; j++) {
      const saved = a[rowOffset + j];
      a[rowOffset + j] = a[pivotRow * n + j];
      a[pivotRow * n + j] = saved;
    }
    const inverse = 1 / a[rowOffset + k];
    if (inverse === 0 || !Number.isFinite(inverse)) return false;
    a[rowOffset + k] = inverse;
    for (let row = rowOffset + n; row < n * n; row += n) {
      const multiplier = (a[row + k] *= inverse);
      for (let j = k + 1; multiplier !== 0 && j < n; j++) a[row + j] -= multiplier * a[rowOffset + j];
    }
  }
  return true;
}

/** Replaces b by the solution of A x = b. */
export function solveLu(lu: Float64Array, n: i32, b: Float64Array): void {
  for (let i = 0; i < n; i++) {
    const pivotRow = lu[n * n + i] | 0;
    let sum = b[pivotRow];
    b[pivotRow] = b[i];
    for (let j = 0; j < i; j++) sum -= lu[i * n + j] * b[j];
    b[i] = sum;
  }
  for (let i = n - 1; i >= 0; i--) {
    let sum = b[i];
    for (let j = i + 1; j < n; j++) sum -= lu[i * n + j] * b[j];
    b[i] = sum * lu[i * n + i];
  }
}

/** Replaces b by the solution of A' x = b, for the factorization at `lu[start]`. */
export function solveLuTransposed(lu: Float64Array, start: i32, n: i32, b: Float64Array): void {
  for (let i = 0; i < n; i++) {
    const row = start + i * n;
    const x = (b[i] *= lu[row + i]);
    for (let j = i + 1; j < n; j++) b[j] -= lu[row + j] * x;
  }
  for (let i = n - 1; i >= 0; i--) {
    const row = start + i * n;
    const x = b[i];
    for (let j = 0; j < i; j++) b[j] -= lu[row + j] * x;
    const pivotRow = lu[start + n * n + i] | 0;
    b[i] = b[pivotRow];
    b[pivotRow] = x;
  }
}
