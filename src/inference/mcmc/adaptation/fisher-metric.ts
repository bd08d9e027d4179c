// Estimates the metric from draws and their gradients. The covariance Σ of the normal that is closest to the posterior
// in Fisher divergence solves Σ cov(gradient) Σ = cov(position) (Seyboldt, Carlson and Carpenter, arXiv:2603.18845).
// For a normal posterior that is exact for any points, however poorly the chain has mixed.
//
// The equation is solved for each coordinate alone, and then, in those scales, in the largest subspace that the budget
// allows. Of the directions that are significant, the metric keeps those that save more operations than they cost.
import {
  createMatrix,
  multiplyByTranspose,
  multiplyMatrices,
  orthonormalizeRows,
  type Matrix,
} from "../../../math/linalg/matrix.js";
import {
  applyMatrixFunction,
  eigendecomposeSymmetric,
  type EigenDecomposition,
} from "../../../math/linalg/symmetric-eigen.js";
import { axpy, dot } from "../../../math/linalg/vector.js";
import type { Rng } from "../../../math/random/rng.js";
import {
  createDenseMetric,
  createDiagonalMetric,
  createLowRankCovariance,
  createLowRankMetric,
  type Metric,
} from "../metric.js";
import type { MetricChoice } from "../settings.js";

/** Added to the diagonal of both covariances, so that a direction with no variation keeps its scale. */
const RIDGE = 1e-6;
/** The maximum factor by which one update changes a scale. */
const MAX_SCALE_CHANGE = 1e3;
const SUBSPACE_PASSES = 2;
const MIN_SUBSPACE_SIZE = 2;
const NOISE_MARGIN = 1.5;
/** With `metric: "auto"`, a smaller predicted speed-up gives a diagonal metric. */
const MIN_PREDICTED_SPEEDUP = 1.07;
/** The reduction in steps is predicted for a normal. Other posteriors achieve about this power of it. */
const SPEEDUP_EXPONENT = 0.75;

/** Positions and gradients minus their means, with a row for each coordinate and a column for each draw. */
export interface CenteredSample {
  readonly positions: Matrix;
  readonly gradients: Matrix;
}

export interface CostModel {
  readonly choice: MetricChoice;
  /** Operation counts: of one leapfrog step with a diagonal metric, and the maximum for this estimate. */
  readonly stepCost: number;
  readonly budget: number;
}

export interface MetricEstimate {
  readonly metric: Metric;
  /** The predicted cost of a draw with the diagonal metric, over its cost with `metric`. */
  readonly predictedSpeedup: number;
  /** Whether there are too few draws for a full-rank estimate. */
  readonly needsMoreDraws: boolean;
}

function scaleRow(row: Float64Array, factor: number): void {
  for (let k = 0; k < row.length; k++) row[k] *= factor;
}

/** Returns each coordinate's scale, and rescales the sample by it. */
function fitScales({ positions, gradients }: CenteredSample, previous: Float64Array): Float64Array {
  return previous.map((previousScale, i) => {
    const positionSquares = dot(positions[i], positions[i]);
    const gradientSquares = dot(gradients[i], gradients[i]);
    // A constant gradient, as on one side of a Laplace density, does not determine the scale, so the standard deviation
    // is used.
    const fitted =
      gradientSquares > 0
        ? Math.sqrt(Math.sqrt(positionSquares / gradientSquares))
        : Math.sqrt(positionSquares / positions[i].length);
    const scale =
      fitted > 0
        ? Math.min(Math.max(fitted, previousScale / MAX_SCALE_CHANGE), previousScale * MAX_SCALE_CHANGE)
        : previousScale;
    scaleRow(positions[i], 1 / scale);
    scaleRow(gradients[i], scale);
    return scale;
  });
}

function computeCovariance(rows: Matrix): Matrix {
  const matrix = multiplyByTranspose(rows, rows);
  for (let i = 0; i < matrix.length; i++) {
    scaleRow(matrix[i], 1 / rows[i].length);
    matrix[i][i] += RIDGE;
  }
  return matrix;
}

/** With P and G for the two covariances, Σ = G^-½ (G^½ P G^½)^½ G^-½. */
function fitCovariance({ positions, gradients }: CenteredSample): EigenDecomposition {
  const size = positions.length;
  const computePower = (eigen: EigenDecomposition, exponent: number, minValue: number): Matrix =>
    applyMatrixFunction(eigen, size, (value) => Math.max(value, minValue) ** exponent);
  const decomposeSandwich = (outer: Matrix, inner: Matrix): EigenDecomposition =>
    eigendecomposeSymmetric(multiplyMatrices(multiplyMatrices(outer, inner), outer));
  const gradientEigen = eigendecomposeSymmetric(computeCovariance(gradients));
  const middle = decomposeSandwich(computePower(gradientEigen, 0.5, RIDGE), computeCovariance(positions));
  return decomposeSandwich(computePower(gradientEigen, -0.5, RIDGE), computePower(middle, 0.5, RIDGE * RIDGE));
}

const projectSample = (basis: Matrix, { positions, gradients }: CenteredSample): CenteredSample => ({
  positions: multiplyMatrices(basis, positions),
  gradients: multiplyMatrices(basis, gradients),
});

/**
 * The leading eigenvectors of cov(position) - cov(gradient), by subspace iteration from the last metric's directions.
 * Where the scales are already right, the gradient is minus the position, and their sampling noise cancels.
 */
function findSubspace(sample: CenteredSample, size: number, previousDirections: Matrix, rng: Rng): Matrix {
  let basis: Matrix = createMatrix(size, sample.positions.length).map(
    (row, k) => previousDirections[k] ?? row.map(() => rng.normal()),
  );
  for (let pass = 0; pass < SUBSPACE_PASSES && basis.length > 0; pass++) {
    const { positions, gradients } = projectSample(basis, sample);
    const images = multiplyByTranspose(positions, sample.positions);
    multiplyByTranspose(gradients, sample.gradients).forEach((row, k) => axpy(images[k], -1, row));
    basis = orthonormalizeRows(images);
  }
  return basis;
}

const sumSquares = (rows: Matrix): number => rows.reduce((sum, row) => sum + dot(row, row), 0);

/** Returns the common variance of the directions outside the subspace of `projected`. */
function estimateResidualVariance(fullSample: CenteredSample, projected: CenteredSample): number {
  const [positions, gradients] = (["positions", "gradients"] as const).map((field) =>
    Math.max(sumSquares(fullSample[field]) - sumSquares(projected[field]), RIDGE),
  );
  return Math.sqrt(positions / gradients);
}

interface Direction {
  /** In the coordinates of the subspace. */
  readonly vector: Float64Array;
  readonly variance: number;
}

/**
 * Returns the directions whose variance differs from `baseVariance` by more than sampling noise, the largest difference
 * first. The noise grows with `dimension` per draw, and vanishes as the gradient along a direction becomes linear in
 * the position.
 */
function findSignificantDirections(
  { values, vectors }: EigenDecomposition,
  sample: CenteredSample,
  baseVariance: number,
  dimension: number,
): Direction[] {
  const { positions, gradients } = projectSample(vectors, sample);
  const getDeviation = ({ variance }: Direction): number => Math.abs(Math.log(variance));
  const isSignificant = (direction: Direction, k: number): boolean => {
    const [x, g] = [positions[k], gradients[k]];
    const unexplainedFraction = Math.max(0, 1 - dot(x, g) ** 2 / (dot(x, x) * dot(g, g)));
    return getDeviation(direction) > NOISE_MARGIN * Math.log1p(Math.sqrt((unexplainedFraction * dimension) / x.length));
  };
  return vectors
    .map((vector, k) => ({ vector, variance: values[k] / baseVariance }))
    .filter(isSignificant)
    .sort((a, b) => getDeviation(b) - getDeviation(a));
}

/**
 * Element k is proportional to the leapfrog steps per draw if the metric corrects the first k directions. The largest
 * remaining scale sets the trajectory's length, and the smallest ones its step size (Langmore and others,
 * arXiv:1905.09813).
 */
function predictStepCounts(directions: readonly Direction[], dimension: number): number[] {
  let maxVariance = 1;
  let stiffness = dimension;
  const steps = [dimension ** 0.25];
  for (const { variance } of directions.toReversed()) {
    maxVariance = Math.max(maxVariance, variance);
    stiffness += variance ** -2 - 1;
    steps.push(Math.sqrt(maxVariance) * stiffness ** 0.25);
  }
  return steps.reverse();
}

interface MetricForm {
  readonly rank: number;
  readonly isDense: boolean;
  readonly predictedSpeedup: number;
}

/** Returns the form of metric that minimises the operations per draw, unless `choice` fixes it. */
function selectMetricForm(steps: readonly number[], dimension: number, { choice, stepCost }: CostModel): MetricForm {
  const maxRank = steps.length - 1;
  if (choice !== "auto")
    return { rank: maxRank, isDense: choice === "dense", predictedSpeedup: steps[0] / steps[maxRank] };
  let best = { rank: 0, isDense: false, predictedSpeedup: 1 };
  const considerForm = (rank: number, isDense: boolean, cost: number): void => {
    const predictedSpeedup = ((steps[0] / steps[rank]) ** SPEEDUP_EXPONENT * stepCost) / (stepCost + cost);
    if (predictedSpeedup > best.predictedSpeedup) best = { rank, isDense, predictedSpeedup };
  };
  for (let rank = 1; rank <= maxRank; rank++) considerForm(rank, false, (dimension + 10) * (10 + 32 * rank));
  considerForm(maxRank, true, dimension * (10 + 6 * dimension));
  return best;
}

/** Returns the size of the largest subspace that `drawCount` draws determine and `budget` covers. */
function selectSubspaceSize(
  dimension: number,
  drawCount: number,
  previous: Metric,
  { choice, budget }: CostModel,
): number {
  const getFitCost = (size: number): number => 24 * size * size * (drawCount + 8 * size);
  const prefersFullRank = choice === "dense" || previous.kind === "dense" || getFitCost(dimension) <= budget;
  if (prefersFullRank && drawCount >= getFullRankDrawCount(dimension)) return dimension;
  const getCost = (size: number): number =>
    16 * (2 * SUBSPACE_PASSES + 1) * size * dimension * drawCount + getFitCost(size);
  let size = Math.floor(Math.min(drawCount / 3, dimension - 1));
  const minSize = previous.directions.length + (choice === "auto" ? 0 : 8);
  while (size > minSize && getCost(size) > budget) size--;
  return size;
}

const getFullRankDrawCount = (dimension: number): number => 1.2 * dimension + 4;

/** Overwrites `sample`. */
export function estimateMetric(
  sample: CenteredSample,
  previous: Metric,
  costModel: CostModel,
  rng: Rng,
): MetricEstimate {
  const scales = fitScales(sample, previous.scales);
  const dimension = scales.length;
  const drawCount = sample.positions[0].length;
  const allowsCorrelations = costModel.choice !== "diagonal" && dimension > 1;
  const needsMoreDraws = allowsCorrelations && drawCount < getFullRankDrawCount(dimension);
  const diagonal = { metric: createDiagonalMetric(scales), predictedSpeedup: 1, needsMoreDraws };
  const size = allowsCorrelations ? selectSubspaceSize(dimension, drawCount, previous, costModel) : 0;
  if (size < MIN_SUBSPACE_SIZE) return diagonal;

  const basis = size < dimension ? findSubspace(sample, size, previous.directions, rng) : undefined;
  if (basis?.length === 0) return diagonal;
  const projected = basis ? projectSample(basis, sample) : sample;
  const eigen = fitCovariance(projected);
  if (!(eigen.values[0] > 0)) return diagonal;
  const baseVariance = basis ? estimateResidualVariance(sample, projected) : eigen.values[size >> 1];
  const directions = findSignificantDirections(eigen, projected, baseVariance, dimension);
  const { rank, isDense, predictedSpeedup } = selectMetricForm(
    predictStepCounts(directions, dimension),
    dimension,
    costModel,
  );
  if (rank === 0 || (costModel.choice === "auto" && predictedSpeedup < MIN_PREDICTED_SPEEDUP)) return diagonal;

  const selected = directions.slice(0, rank);
  const inSubspace = selected.map(({ vector }) => vector);
  const vectors = basis ? multiplyMatrices(inSubspace, basis) : inSubspace;
  const variances = Float64Array.from(selected, ({ variance }) => variance);
  const rescaled = scales.map((scale) => scale * Math.sqrt(baseVariance));
  const denseMetric = isDense
    ? createDenseMetric(rescaled, createLowRankCovariance(dimension, vectors, variances))
    : undefined;
  return { metric: denseMetric ?? createLowRankMetric(rescaled, vectors, variances), predictedSpeedup, needsMoreDraws };
}
