// The thin singular value decomposition A = U diag(values) V', by two-sided Jacobi rotations. A matrix that is not
// square is first reduced to a square one by QR factorization with pivoting.
//
// The order of the sweep and the signs of the rotations give the singular vectors the signs that they have in Stan.
import type { Arena } from "./arena.js";
import { factorQr, formQ } from "./householder.js";
import { copyTransposed, setIdentity } from "./matrix.js";
import { copyNormalized, findExtremeIndex, MIN_NORMAL, rotateVectors, scaleVector, swapVectors } from "./vector.js";

/** The matrix U or V. It is not computed if `rowCount` is 0. */
interface SingularVectors {
  readonly address: number;
  readonly rowCount: number;
}

/**
 * Zeroes elements (p, q) and (q, p): one rotation makes their 2 by 2 block symmetric, and another makes it diagonal.
 */
function annihilatePair(
  data: Float64Array,
  work: number,
  size: number,
  p: number,
  q: number,
  u: SingularVectors,
  v: SingularVectors,
): void {
  const pp = data[work + p * size + p];
  const pq = data[work + q * size + p];
  const qp = data[work + p * size + q];
  const qq = data[work + q * size + q];
  let c = 1;
  let s = 0;
  if (Math.abs(qp - pq) >= MIN_NORMAL) {
    const cotangent = (pp + qq) / (qp - pq);
    const cosecant = Math.sqrt(1 + cotangent * cotangent);
    c = cotangent / cosecant;
    s = 1 / cosecant;
  }
  const offDiagonal = c * pq + s * qq;
  let tangent = 0;
  if (2 * Math.abs(offDiagonal) >= MIN_NORMAL) {
    const ratio = (c * pp + s * qp - (c * qq - s * pq)) / (2 * Math.abs(offDiagonal));
    tangent = -Math.sign(offDiagonal) / (ratio + (ratio > 0 ? 1 : -1) * Math.sqrt(1 + ratio * ratio));
  }
  const rightCos = 1 / Math.sqrt(1 + tangent * tangent);
  const rightSin = tangent * rightCos;
  const leftCos = c * rightCos + s * rightSin;
  const leftSin = c * rightSin - s * rightCos;
  rotateVectors(data, work + p, work + q, size, leftCos, leftSin, size);
  rotateVectors(data, work + p * size, work + q * size, size, rightCos, rightSin);
  rotateVectors(data, u.address + p * u.rowCount, u.address + q * u.rowCount, u.rowCount, leftCos, leftSin);
  rotateVectors(data, v.address + p * v.rowCount, v.address + q * v.rowCount, v.rowCount, rightCos, rightSin);
}

function diagonalizeSquare(
  data: Float64Array,
  work: number,
  size: number,
  u: SingularVectors,
  v: SingularVectors,
): void {
  const getMagnitude = (i: number, j: number): number => Math.abs(data[work + j * size + i]);
  let maxDiagonal = 0;
  for (let k = 0; k < size; k++) maxDiagonal = Math.max(maxDiagonal, getMagnitude(k, k));
  for (let isDiagonal = false; !isDiagonal;) {
    isDiagonal = true;
    for (let p = 1; p < size; p++)
      for (let q = 0; q < p; q++) {
        const tolerance = Math.max(MIN_NORMAL, 2 * Number.EPSILON * maxDiagonal);
        if (!(getMagnitude(p, q) > tolerance || getMagnitude(q, p) > tolerance)) continue;
        isDiagonal = false;
        annihilatePair(data, work, size, p, q, u, v);
        maxDiagonal = Math.max(maxDiagonal, getMagnitude(p, p), getMagnitude(q, q));
      }
  }
}

/** Factors the matrix at `tall` as Q R P'. Sets `square` to R, `left` to Q and `right` to P. */
function reduceTallMatrix(
  arena: Arena,
  tall: number,
  rowCount: number,
  size: number,
  square: number,
  left: SingularVectors,
  right: SingularVectors,
): void {
  const data = arena.reals;
  const [taus, permutation] = [arena.allocate(size), arena.allocate(size)];
  factorQr(data, tall, rowCount, size, taus, permutation);
  for (let j = 0; j < size; j++) {
    for (let i = 0; i < size; i++) data[square + j * size + i] = i <= j ? data[tall + j * rowCount + i] : 0;
    for (let i = 0; i < right.rowCount; i++) data[right.address + j * size + i] = Number(i === data[permutation + j]);
  }
  if (left.rowCount > 0) formQ(data, tall, taus, size, left.address, rowCount, size);
}

/** Returns the address of a square matrix with the singular values of `work`, and initializes `u` and `v`. */
function reduceToSquare(
  arena: Arena,
  work: number,
  rowCount: number,
  columnCount: number,
  u: SingularVectors,
  v: SingularVectors,
): number {
  const data = arena.reals;
  if (rowCount === columnCount) {
    setIdentity(data, u.address, u.rowCount, columnCount);
    setIdentity(data, v.address, v.rowCount, columnCount);
    return work;
  }
  const square = arena.allocate(rowCount * columnCount);
  if (rowCount > columnCount) reduceTallMatrix(arena, work, rowCount, columnCount, square, u, v);
  else {
    copyTransposed(data, square, work, rowCount, columnCount);
    reduceTallMatrix(arena, square, columnCount, rowCount, work, v, u);
    copyTransposed(data, square, work, rowCount, rowCount);
  }
  return square;
}

/** The values are in decreasing order. Every result is NaN unless the matrix is finite. */
export function computeSvd(
  arena: Arena,
  a: number,
  leftVectors: number,
  values: number,
  rightVectors: number,
  rowCount: number,
  columnCount: number,
  computesVectors: boolean,
): void {
  const { reals: data, top } = arena;
  const size = Math.min(rowCount, columnCount);
  const u = { address: leftVectors, rowCount: computesVectors ? rowCount : 0 };
  const v = { address: rightVectors, rowCount: computesVectors ? columnCount : 0 };
  const work = arena.allocate(rowCount * columnCount);
  const divisor = copyNormalized(data, work, a, rowCount * columnCount);
  if (Number.isFinite(divisor)) {
    const square = reduceToSquare(arena, work, rowCount, columnCount, u, v);
    diagonalizeSquare(data, square, size, u, v);
    for (let k = 0; k < size; k++) {
      const value = data[square + k * size + k];
      data[values + k] = Math.abs(value) * divisor;
      if (value < 0) scaleVector(data, -1, u.rowCount, u.address + k * u.rowCount);
    }
    for (let k = 0; k < size; k++) {
      const maxIndex = findExtremeIndex(data, values, k, size, 1);
      swapVectors(data, values + k, values + maxIndex, 1);
      swapVectors(data, u.address + k * u.rowCount, u.address + maxIndex * u.rowCount, u.rowCount);
      swapVectors(data, v.address + k * v.rowCount, v.address + maxIndex * v.rowCount, v.rowCount);
    }
  } else {
    data.fill(NaN, values, values + size);
    for (const side of [u, v]) data.fill(NaN, side.address, side.address + side.rowCount * size);
  }
  arena.top = top;
}
