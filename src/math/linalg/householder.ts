// Householder reflectors H = I - tau v v', and the QR factorization built from them. Vectors and column-major matrices
// are addresses in `data`.
//
// The first element of v is 1 and is not stored. That element holds beta, the only nonzero element of H times the
// column from which v was computed.
import { setIdentity } from "./matrix.js";
import { axpy, dotInOrder, findExtremeIndex, MIN_NORMAL, scaleVector, swapVectors } from "./vector.js";

/**
 * Overwrites the column at `v` with its reflector, and returns tau. With `skipsAligned`, a column that is zero after
 * its first element gets tau = 0. That gives eigenvectors and singular vectors the signs that they have in Stan.
 */
export function computeReflector(data: Float64Array, v: number, length: number, skipsAligned: boolean): number {
  const head = data[v];
  const tailSquaredNorm = dotInOrder(data, data, length - 1, v + 1, v + 1);
  if ((skipsAligned ? tailSquaredNorm : head * head + tailSquaredNorm) <= MIN_NORMAL) {
    data.fill(0, v + 1, v + length);
    return 0;
  }
  const beta = (head >= 0 ? -1 : 1) * Math.sqrt(head * head + tailSquaredNorm);
  scaleVector(data, 1 / (head - beta), length - 1, v + 1);
  data[v] = beta;
  return (beta - head) / beta;
}

/** Multiplies `column` by H, and returns the dot product of v and the original column. */
export function applyReflector(data: Float64Array, v: number, length: number, tau: number, column: number): number {
  const projection = data[column] + dotInOrder(data, data, length - 1, v + 1, column + 1);
  data[column] -= tau * projection;
  axpy(data, -tau * projection, data, length - 1, column + 1, v + 1);
  return projection;
}

/**
 * Overwrites `a` with R in its upper triangle and the reflectors below it. If `permutation` is an address, each step
 * pivots on the remaining column of largest norm, and `permutation` receives each column's original index.
 */
export function factorQr(
  data: Float64Array,
  a: number,
  rowCount: number,
  columnCount: number,
  taus: number,
  permutation = -1,
): void {
  if (permutation >= 0) for (let j = 0; j < columnCount; j++) data[permutation + j] = j;
  for (let k = 0; k < Math.min(rowCount, columnCount); k++) {
    const v = a + k * rowCount + k;
    if (permutation >= 0) {
      const pivot = findPivotColumn(data, a + k, rowCount, k, columnCount, taus);
      swapVectors(data, a + k * rowCount, a + pivot * rowCount, rowCount);
      swapVectors(data, permutation + k, permutation + pivot, 1);
    }
    const tau = (data[taus + k] = computeReflector(data, v, rowCount - k, permutation >= 0));
    for (let j = k + 1; j < columnCount; j++) applyReflector(data, v, rowCount - k, tau, a + j * rowCount + k);
  }
}

/** Uses `taus` from index k on as scratch space, so with pivoting `taus` needs `columnCount` elements. */
function findPivotColumn(
  data: Float64Array,
  firstRow: number,
  rowCount: number,
  k: number,
  columnCount: number,
  taus: number,
): number {
  for (let j = k; j < columnCount; j++)
    data[taus + j] = dotInOrder(data, data, rowCount - k, firstRow + j * rowCount, firstRow + j * rowCount);
  return findExtremeIndex(data, taus, k, columnCount, 1);
}

/**
 * Writes to `q` the first `columnCount` columns of the product of the reflectors. Reflector k starts at row k +
 * `shift`.
 */
export function formQ(
  data: Float64Array,
  reflectors: number,
  taus: number,
  reflectorCount: number,
  q: number,
  rowCount: number,
  columnCount: number,
  shift = 0,
): void {
  setIdentity(data, q, rowCount, columnCount);
  for (let k = reflectorCount - 1; k >= 0; k--) {
    const firstRow = k + shift;
    for (let j = firstRow; j < columnCount; j++)
      applyReflector(
        data,
        reflectors + k * rowCount + firstRow,
        rowCount - firstRow,
        data[taus + k],
        q + j * rowCount + firstRow,
      );
  }
}
