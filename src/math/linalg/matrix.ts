// Dense real matrices. A `Matrix` is a list of row vectors. The decompositions instead take the address of a
// column-major matrix in an `Arena`, which is how a model stores it, and cholesky.ts takes a packed triangle.
import { axpy, dot, scaleVector } from "./vector.js";

export type Matrix = readonly Float64Array[];

export function createMatrix(rowCount: number, columnCount: number): Float64Array[] {
  const data = new Float64Array(rowCount * columnCount);
  const matrix: Float64Array[] = [];
  for (let i = 0; i < rowCount; i++) matrix.push(data.subarray(i * columnCount, (i + 1) * columnCount));
  return matrix;
}

// The products take four rows of B at a time, since loading and checking an element costs more than multiplying it.

function dotFourRows(result: Float64Array, row: Float64Array, rows: Matrix, j: number): void {
  const b0 = rows[j],
    b1 = rows[j + 1],
    b2 = rows[j + 2],
    b3 = rows[j + 3];
  let s0 = 0,
    s1 = 0,
    s2 = 0,
    s3 = 0;
  for (let k = 0; k < row.length; k++) {
    const x = row[k];
    s0 += x * b0[k];
    s1 += x * b1[k];
    s2 += x * b2[k];
    s3 += x * b3[k];
  }
  result[j] = s0;
  result[j + 1] = s1;
  result[j + 2] = s2;
  result[j + 3] = s3;
}

function addFourRows(result: Float64Array, weights: Float64Array, rows: Matrix, j: number): void {
  const b0 = rows[j],
    b1 = rows[j + 1],
    b2 = rows[j + 2],
    b3 = rows[j + 3];
  const w0 = weights[j],
    w1 = weights[j + 1],
    w2 = weights[j + 2],
    w3 = weights[j + 3];
  for (let k = 0; k < result.length; k++) result[k] += w0 * b0[k] + w1 * b1[k] + (w2 * b2[k] + w3 * b3[k]);
}

/** Returns A Bᵀ. */
export function multiplyByTranspose(a: Matrix, b: Matrix): Float64Array[] {
  const product = createMatrix(a.length, b.length);
  for (let i = 0; i < a.length; i++) {
    let j = 0;
    if (a === b) for (; j < i; j++) product[i][j] = product[j][i];
    for (; j + 3 < b.length; j += 4) dotFourRows(product[i], a[i], b, j);
    for (; j < b.length; j++) product[i][j] = dot(a[i], b[j]);
  }
  return product;
}

/** Returns A B. */
export function multiplyMatrices(a: Matrix, b: Matrix): Float64Array[] {
  const product = createMatrix(a.length, b[0].length);
  for (let i = 0; i < a.length; i++) {
    let j = 0;
    for (; j + 3 < b.length; j += 4) addFourRows(product[i], a[i], b, j);
    for (; j < b.length; j++) axpy(product[i], a[i][j], b[j]);
  }
  return product;
}

/** Applies the Gram-Schmidt process in place, and returns the rows that are independent of their predecessors. */
export function orthonormalizeRows(rows: Matrix): Matrix {
  const basis: Float64Array[] = [];
  for (const row of rows) {
    const initialSquaredNorm = dot(row, row);
    for (const basisVector of basis) axpy(row, -dot(row, basisVector), basisVector);
    const squaredNorm = dot(row, row);
    if (!(squaredNorm > 1e-16 * initialSquaredNorm)) continue;
    scaleVector(row, 1 / Math.sqrt(squaredNorm));
    basis.push(row);
  }
  return basis;
}

/** Writes the column-major identity matrix at `address`. */
export function setIdentity(data: Float64Array, address: number, rowCount: number, columnCount: number): void {
  data.fill(0, address, address + rowCount * columnCount);
  for (let k = 0; k < Math.min(rowCount, columnCount); k++) data[address + k * rowCount + k] = 1;
}

/** Writes at `target` the transpose of the column-major matrix at `source`, which has `rowCount` rows. */
export function copyTransposed(
  data: Float64Array,
  target: number,
  source: number,
  rowCount: number,
  columnCount: number,
): void {
  for (let j = 0; j < columnCount; j++)
    for (let i = 0; i < rowCount; i++) data[target + i * columnCount + j] = data[source + j * rowCount + i];
}
