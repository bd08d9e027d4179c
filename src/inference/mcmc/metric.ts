// The metric of Hamiltonian dynamics. Its inverse, which estimates the posterior's covariance, is L Lᵀ. L is
// diag(`scales`) times the identity, a Cholesky factor, or a symmetric low-rank update of the identity.
import { getPackedRowOffset, PackedCholesky } from "../../math/linalg/cholesky.js";
import type { Matrix } from "../../math/linalg/matrix.js";
import { applyMatrixFunction } from "../../math/linalg/symmetric-eigen.js";
import { axpy, dot } from "../../math/linalg/vector.js";

/** Plain data, so that it can be checkpointed. */
export interface Metric {
  readonly kind: "diagonal" | "low-rank" | "dense";
  readonly scales: Float64Array;
  /** If dense: the lower triangle of the Cholesky factor, packed by rows. */
  readonly packedCholesky: Float64Array;
  /** If low-rank: orthonormal directions, each with the variance along it. */
  readonly directions: Matrix;
  readonly variances: Float64Array;
  /** The step size for the diagonal alone, over that for this metric. It is 1 until warmup's last metric estimate. */
  readonly stepSizeRatio: number;
}

const EMPTY_VECTOR = new Float64Array(0);

export function createDiagonalMetric(scales: Float64Array): Metric {
  return {
    kind: "diagonal",
    scales,
    packedCholesky: EMPTY_VECTOR,
    directions: [],
    variances: EMPTY_VECTOR,
    stepSizeRatio: 1,
  };
}

export function createLowRankMetric(scales: Float64Array, directions: Matrix, variances: Float64Array): Metric {
  return { ...createDiagonalMetric(scales), kind: "low-rank", directions, variances };
}

/** `covariance` is that of the coordinates divided by `scales`. Returns undefined unless it is positive definite. */
export function createDenseMetric(scales: Float64Array, covariance: Matrix): Metric | undefined {
  const packedCholesky = new Float64Array(getPackedRowOffset(covariance.length));
  covariance.forEach((row, i) => packedCholesky.set(row.subarray(0, i + 1), getPackedRowOffset(i)));
  const factor = new PackedCholesky(packedCholesky);
  if (!covariance.every(() => factor.factorNextRow())) return undefined;
  return { ...createDiagonalMetric(scales), kind: "dense", packedCholesky };
}

export const createOnesVector = (dimension: number): Float64Array => new Float64Array(dimension).fill(1);

/** Returns the covariance with eigenvalues `values` along `vectors`, and 1 in all other directions. */
export function createLowRankCovariance(dimension: number, vectors: Matrix, values: Float64Array): Float64Array[] {
  const matrix = applyMatrixFunction({ values, vectors }, dimension, (variance) => variance - 1);
  for (let i = 0; i < dimension; i++) matrix[i][i]++;
  return matrix;
}

/** Row i has i + 1 elements. */
export const getCholeskyRows = ({ scales, packedCholesky }: Metric): Matrix =>
  Array.from(scales, (_, i) => packedCholesky.subarray(getPackedRowOffset(i), getPackedRowOffset(i + 1)));

/** Returns the diagonal that the inverse metric would have if its `scales` were 1. */
export function computeUnscaledDiagonal(metric: Metric): Float64Array {
  const { kind, scales, directions, variances } = metric;
  const rows = kind === "dense" ? getCholeskyRows(metric) : undefined;
  return scales.map((_, i) => {
    let variance = rows ? dot(rows[i], rows[i]) : 1;
    for (let k = 0; k < directions.length; k++) variance += (variances[k] - 1) * directions[k][i] ** 2;
    return variance;
  });
}

export const computeInverseMetricDiagonal = (metric: Metric): number[] =>
  Array.from(computeUnscaledDiagonal(metric), (variance, i) => metric.scales[i] * metric.scales[i] * variance);

export function computeInverseMetricMatrix(metric: Metric): number[][] {
  const { kind, scales, directions, variances } = metric;
  const rows = kind === "dense" ? getCholeskyRows(metric) : undefined;
  const scaled =
    rows?.map((a) => rows.map((b) => dot(a, b, Math.min(a.length, b.length)))) ??
    createLowRankCovariance(scales.length, directions, variances);
  return scaled.map((row, i) => Array.from(row, (value, j) => scales[i] * scales[j] * value));
}

/** Multiplies `vector`, in place, by the inverse or the inverse transpose of L without its `scales`. */
export function solveUnscaledFactor(metric: Metric, vector: Float64Array, isTransposed: boolean): void {
  const { kind, packedCholesky, directions, variances } = metric;
  directions.forEach((direction, k) => axpy(vector, (variances[k] ** -0.5 - 1) * dot(direction, vector), direction));
  if (kind !== "dense") return;
  const factor = PackedCholesky.fromFactor(packedCholesky, vector.length);
  if (isTransposed) factor.solveTransposed(vector);
  else factor.solve(vector);
}

/** Replaces Lᵀp by the momentum p. */
export function unwhitenMomentum(metric: Metric, momentum: Float64Array): void {
  solveUnscaledFactor(metric, momentum, true);
  for (let i = 0; i < momentum.length; i++) momentum[i] /= metric.scales[i];
}
