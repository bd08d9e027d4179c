// The decomposition A = Q R, where the diagonal of R is non-negative.
//
// The adjoint reverses the reflectors one at a time. Unlike the usual closed form, this also covers the columns of Q
// beyond those of A, which depend on the algorithm.
import type { Arena } from "./arena.js";
import { applyReflector, factorQr, formQ } from "./householder.js";
import { axpy, dotInOrder, scaleVector } from "./vector.js";

/**
 * Computes `qColumnCount` columns of Q and `rRowCount` rows of R. Either count may be 0. Returns the address of the
 * reflectors, followed by their taus, which stay allocated for the adjoint.
 */
export function computeQr(
  arena: Arena,
  a: number,
  q: number,
  r: number,
  rowCount: number,
  columnCount: number,
  qColumnCount: number,
  rRowCount: number,
): number {
  const data = arena.reals;
  const reflectorCount = Math.min(rowCount, columnCount);
  const factors = arena.allocate(rowCount * columnCount + reflectorCount);
  const taus = factors + rowCount * columnCount;
  data.copyWithin(factors, a, a + rowCount * columnCount);
  factorQr(data, factors, rowCount, columnCount, taus);
  formQ(data, factors, taus, reflectorCount, q, rowCount, qColumnCount);
  const getSign = (k: number): number => (data[factors + k * rowCount + k] < 0 ? -1 : 1);
  for (let k = 0; k < Math.min(reflectorCount, qColumnCount); k++)
    scaleVector(data, getSign(k), rowCount, q + k * rowCount);
  for (let j = 0; j < columnCount; j++)
    for (let i = 0; i < rRowCount; i++)
      data[r + j * rRowCount + i] = i > j ? 0 : getSign(i) * data[factors + j * rowCount + i];
  return factors;
}

/**
 * The reverse of `applyReflector`: restores `column`, and propagates its `adjoint` in place. Adds to `vAdjoint`, whose
 * first element is the adjoint of tau.
 */
function reverseApplyReflector(
  data: Float64Array,
  v: number,
  vAdjoint: number,
  length: number,
  tau: number,
  column: number,
  adjoint: number,
): void {
  const projection = -applyReflector(data, v, length, tau, column);
  axpy(data, -tau * projection, data, length - 1, vAdjoint + 1, adjoint + 1);
  const adjointProjection = applyReflector(data, v, length, tau, adjoint);
  axpy(data, -tau * adjointProjection, data, length - 1, vAdjoint + 1, column + 1);
  data[vAdjoint] -= projection * adjointProjection;
}

/**
 * The reverse of `computeReflector`: restores `column`, and replaces the adjoint of beta at `adjoint` by the column's.
 */
function reverseComputeReflector(
  data: Float64Array,
  v: number,
  vAdjoint: number,
  length: number,
  tau: number,
  column: number,
  adjoint: number,
): void {
  const beta = data[v];
  // The column's first element minus beta, by which v was divided.
  const divisor = -tau * beta;
  const divisorAdjoint = -dotInOrder(data, data, length - 1, vAdjoint + 1, v + 1) / divisor - data[vAdjoint] / beta;
  const betaAdjoint = data[adjoint] - (data[vAdjoint] * tau) / beta - divisorAdjoint;
  applyReflector(data, v, length, tau, column);
  data[adjoint] = divisorAdjoint;
  axpy(data, 1 / divisor, data, length - 1, adjoint + 1, vAdjoint + 1);
  axpy(data, betaAdjoint / beta, data, length, adjoint, column);
}

/** Adds to the adjoint of `a`. `adjoints` is indexed like `arena.reals`, and `factors` is the result of `computeQr`. */
export function addQrAdjoint(
  arena: Arena,
  adjoints: Float64Array,
  a: number,
  q: number,
  r: number,
  rowCount: number,
  columnCount: number,
  qColumnCount: number,
  rRowCount: number,
  factors: number,
): void {
  const { reals: data, top } = arena;
  const reflectorCount = Math.min(rowCount, columnCount);
  const taus = factors + rowCount * columnCount;
  const getSign = (k: number): number => (k < reflectorCount && data[factors + k * rowCount + k] < 0 ? -1 : 1);
  const size = rowCount * Math.max(columnCount, qColumnCount);
  const [work, adjoint, vAdjoints] = [
    arena.allocate(size),
    arena.allocate(size),
    arena.allocate(rowCount * reflectorCount),
  ];
  data.fill(0, vAdjoints, vAdjoints + rowCount * reflectorCount);
  const reverseStep = (step: typeof reverseApplyReflector, k: number, j: number): void => {
    const [v, index] = [k * rowCount + k, j * rowCount + k];
    if (data[taus + k] !== 0)
      step(data, factors + v, vAdjoints + v, rowCount - k, data[taus + k], work + index, adjoint + index);
  };

  for (let j = 0; j < qColumnCount; j++) {
    for (let index = j * rowCount; index < (j + 1) * rowCount; index++) {
      data[work + index] = getSign(j) * data[q + index];
      data[adjoint + index] = getSign(j) * adjoints[q + index];
    }
    for (let k = 0; k <= Math.min(j, reflectorCount - 1); k++) reverseStep(reverseApplyReflector, k, j);
  }
  for (let j = columnCount - 1; j >= 0; j--) {
    for (let i = 0; i < rowCount; i++) {
      data[work + j * rowCount + i] = i <= j ? data[factors + j * rowCount + i] : 0;
      data[adjoint + j * rowCount + i] = i <= j && i < rRowCount ? getSign(i) * adjoints[r + j * rRowCount + i] : 0;
    }
    for (let k = Math.min(j, reflectorCount - 1); k >= 0; k--)
      reverseStep(k === j ? reverseComputeReflector : reverseApplyReflector, k, j);
  }
  for (let index = 0; index < rowCount * columnCount; index++) adjoints[a + index] += data[adjoint + index];
  arena.top = top;
}
