// The eigenvalues and eigenvectors of a symmetric matrix: Householder reflectors make it tridiagonal, and QR steps with
// Wilkinson's shift make it diagonal (Golub and Van Loan, "Matrix Computations", section 8.3).
//
// The sign of an eigenvector is arbitrary. The signs of the reflectors and rotations, and the convergence test, are
// chosen to reproduce Stan's signs.
import { Rejection } from "../../support/errors.js";
import { Arena } from "./arena.js";
import { computeReflector, formQ } from "./householder.js";
import { createMatrix, type Matrix } from "./matrix.js";
import {
  axpy,
  copyNormalized,
  dotInOrder,
  findExtremeIndex,
  rotateVectors,
  scaleVector,
  swapVectors,
} from "./vector.js";

const MAX_STEPS_PER_EIGENVALUE = 30;

/** A copy of the matrix, the off-diagonal, the taus and one scratch vector. */
const getWorkspaceLength = (size: number): number => size * (size + 3);

/**
 * Replaces the lower triangle of the symmetric `block` B by that of H B H. The leading 1 of `v` is stored, and `w` is
 * scratch space.
 */
function reflectBothSides(
  data: Float64Array,
  block: number,
  stride: number,
  length: number,
  v: number,
  tau: number,
  w: number,
): void {
  data.fill(0, w, w + length);
  for (let j = 0; j < length; j++) {
    const column = block + j * stride;
    const weight = data[v + j];
    let sum = data[column + j] * weight;
    for (let i = j + 1; i < length; i++) {
      sum += data[column + i] * data[v + i];
      data[w + i] += data[column + i] * weight;
    }
    data[w + j] += sum;
  }
  scaleVector(data, tau, length, w);
  axpy(data, -0.5 * tau * dotInOrder(data, data, length, w, v), data, length, w, v);
  for (let j = 0; j < length; j++) {
    const column = block + j * stride;
    const vj = data[v + j];
    const wj = data[w + j];
    for (let i = j; i < length; i++) data[column + i] -= data[v + i] * wj + data[w + i] * vj;
  }
}

/**
 * One implicit QR step on rows `first` to `last` of a tridiagonal matrix. `vectors` has `size` rows, which may be 0.
 */
function chaseBulge(
  data: Float64Array,
  diagonal: number,
  offDiagonal: number,
  first: number,
  last: number,
  vectors: number,
  size: number,
): void {
  const halfDifference = (data[diagonal + last - 1] - data[diagonal + last]) / 2;
  const lastOffDiagonal = data[offDiagonal + last - 1];
  const root = Math.sqrt(halfDifference * halfDifference + lastOffDiagonal * lastOffDiagonal);
  const shift =
    data[diagonal + last] -
    (lastOffDiagonal * lastOffDiagonal) / (halfDifference >= 0 ? halfDifference + root : halfDifference - root);
  let lead = data[diagonal + first] - shift;
  let bulge = data[offDiagonal + first];
  for (let k = first; k < last && bulge !== 0; k++) {
    const radius = Math.sqrt(lead * lead + bulge * bulge) || Math.hypot(lead, bulge);
    const c = lead / radius;
    const s = -bulge / radius;
    const upper = data[diagonal + k];
    const lower = data[diagonal + k + 1];
    const coupling = data[offDiagonal + k];
    const change = s * (s * (upper - lower) + 2 * c * coupling);
    data[diagonal + k] = upper - change;
    data[diagonal + k + 1] = lower + change;
    lead = data[offDiagonal + k] = c * s * (upper - lower) + (c * c - s * s) * coupling;
    if (k > first) data[offDiagonal + k - 1] = radius;
    if (k + 1 < last) {
      bulge = -s * data[offDiagonal + k + 1];
      data[offDiagonal + k + 1] *= c;
    }
    rotateVectors(data, vectors + k * size, vectors + (k + 1) * size, size, c, s);
  }
}

function diagonalizeTridiagonal(
  data: Float64Array,
  diagonal: number,
  offDiagonal: number,
  size: number,
  vectors: number,
  vectorRowCount: number,
): void {
  for (let first = 0, last = size - 1, stepCount = 0; ; stepCount++) {
    for (let k = first; k < last; k++) {
      const relative = data[offDiagonal + k] / Number.EPSILON;
      if (relative * relative <= Math.abs(data[diagonal + k]) + Math.abs(data[diagonal + k + 1]))
        data[offDiagonal + k] = 0;
      else if (data[offDiagonal + k] * data[offDiagonal + k] === 0) data[offDiagonal + k] = 0;
    }
    while (last > 0 && data[offDiagonal + last - 1] === 0) last--;
    if (last <= 0) return;
    if (stepCount >= MAX_STEPS_PER_EIGENVALUE * size) throw new Rejection("the eigenvalues did not converge");
    for (first = last - 1; first > 0 && data[offDiagonal + first - 1] !== 0;) first--;
    chaseBulge(data, diagonal, offDiagonal, first, last, vectors, vectorRowCount);
  }
}

/** Reads the lower triangle of `a`. The values are in increasing order. Every result is NaN unless `a` is finite. */
export function computeSymmetricEigen(
  arena: Arena,
  a: number,
  values: number,
  vectors: number,
  size: number,
  computesVectors: boolean,
): void {
  const { reals: data, top } = arena;
  const vectorRowCount = computesVectors ? size : 0;
  const work = arena.allocate(getWorkspaceLength(size));
  const offDiagonal = work + size * size;
  const taus = offDiagonal + size;
  const divisor = copyNormalized(data, work, a, size * size);
  if (Number.isFinite(divisor)) {
    for (let k = 0; k < size; k++) {
      const v = work + k * size + k + 1;
      data[values + k] = data[v - 1];
      if (k === size - 1) break;
      const tau = (data[taus + k] = computeReflector(data, v, size - k - 1, true));
      data[offDiagonal + k] = data[v];
      data[v] = 1;
      reflectBothSides(data, v + size, size, size - k - 1, v, tau, taus + size);
    }
    formQ(data, work, taus, size - 1, vectors, size, vectorRowCount, 1);
    diagonalizeTridiagonal(data, values, offDiagonal, size, vectors, vectorRowCount);
    for (let k = 0; k < size; k++) {
      const minIndex = findExtremeIndex(data, values, k, size, -1);
      swapVectors(data, values + k, values + minIndex, 1);
      swapVectors(data, vectors + k * vectorRowCount, vectors + minIndex * vectorRowCount, vectorRowCount);
    }
    scaleVector(data, divisor, size, values);
  } else data.fill(NaN, values, values + size).fill(NaN, vectors, vectors + vectorRowCount * size);
  arena.top = top;
}

/** A symmetric matrix as the sum of value × vector vectorᵀ. */
export interface EigenDecomposition {
  readonly values: Float64Array;
  readonly vectors: Matrix;
}

/** The values are in increasing order. */
export function eigendecomposeSymmetric(matrix: Matrix): EigenDecomposition {
  const size = matrix.length;
  const arena = new Arena(2 * size * size + size + getWorkspaceLength(size));
  const { reals } = arena;
  const [input, vectors, values] = [arena.allocate(size * size), arena.allocate(size * size), arena.allocate(size)];
  for (let i = 0; i < size; i++) reals.set(matrix[i], input + i * size);
  computeSymmetricEigen(arena, input, values, vectors, size, true);
  return {
    values: reals.subarray(values, values + size),
    vectors: matrix.map((_, k) => reals.subarray(vectors + k * size, vectors + (k + 1) * size)),
  };
}

/** Returns the matrix with the given eigenvectors and the transformed eigenvalues. */
export function applyMatrixFunction(
  { values, vectors }: EigenDecomposition,
  size: number,
  transformEigenvalue: (value: number) => number,
): Float64Array[] {
  const matrix = createMatrix(size, size);
  for (let k = 0; k < vectors.length; k++) {
    const weight = transformEigenvalue(values[k]);
    for (let i = 0; i < size; i++) axpy(matrix[i], weight * vectors[k][i], vectors[k]);
  }
  return matrix;
}
