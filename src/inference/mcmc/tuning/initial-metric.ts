// Validates the metric that a chain's settings give, and converts it to a `Metric`.
import { dot } from "../../../math/linalg/vector.js";
import type { MetricCorrelations } from "../../../posterior/draws/chain-statistics.js";
import { StantsError } from "../../../support/errors.js";
import {
  computeUnscaledDiagonal,
  createDenseMetric,
  createDiagonalMetric,
  createLowRankMetric,
  createOnesVector,
  type Metric,
} from "../metric.js";
import type { ChainSettings } from "./chain-settings.js";
import { addStepSizeRatio } from "./step-size-ratio.js";

/** At this dimension a leapfrog step with a dense metric takes milliseconds, and its estimate minutes. */
const MAX_DENSE_DIMENSION = 2000;
const ORTHONORMALITY_TOLERANCE = 1e-4;

function throwInvalid(problem: string): never {
  throw new StantsError(`The inverse metric ${problem}.`);
}

const toArray = (list: unknown): unknown[] => Array.from((list ?? []) as ArrayLike<unknown>);

function parseRow(row: unknown, dimension: number): Float64Array {
  const values = toArray(row);
  if (values.length !== dimension)
    throwInvalid(`is of size ${values.length}, but the model has ${dimension} unconstrained parameters`);
  return values.every(Number.isFinite) ? Float64Array.from(values) : throwInvalid("must consist of finite numbers");
}

function parseMatrix(matrix: unknown, dimension: number): Metric {
  const rows = toArray(matrix).map((row) => parseRow(row, dimension));
  if (rows.length !== dimension) throwInvalid("must be square");
  // The tolerance allows for the rounding in CmdStan's output.
  const isSymmetricAt = (i: number, j: number): boolean =>
    (rows[i][j] - rows[j][i]) ** 2 <= 1e-10 * Math.abs(rows[i][i] * rows[j][j]);
  if (!rows.every((row, i) => row.every((_, j) => isSymmetricAt(i, j)))) throwInvalid("must be symmetric");
  return createDenseMetric(createOnesVector(dimension), rows) ?? throwInvalid("must be positive definite");
}

/** Returns a metric with these correlations, and scales of 1. */
function parseCorrelations(correlations: MetricCorrelations, dimension: number): Metric {
  const scales = createOnesVector(dimension);
  const parseValues = (list: unknown, length: number, name: string): Float64Array => {
    const values = toArray(list);
    if (values.length === length && values.every(Number.isFinite)) return Float64Array.from(values);
    throwInvalid(`has invalid correlations: ${name} must have ${length} finite numbers`);
  };
  if ("cholesky" in correlations) {
    const rows = toArray(correlations.cholesky).map((row, i) => parseValues(row, i + 1, `row ${i + 1} of cholesky`));
    if (rows.length !== dimension || !rows.every((row, i) => row[i] > 0))
      throwInvalid(`has invalid correlations: cholesky must have ${dimension} rows, each ending in a positive number`);
    const packedCholesky = Float64Array.from(rows.values().flatMap((row) => row));
    return { ...createDiagonalMetric(scales), kind: "dense", packedCholesky };
  }
  const directions = toArray(correlations.directions).map((row) => parseValues(row, dimension, "each of directions"));
  const variances = parseValues(correlations.variances, directions.length, "variances");
  const isOrthonormal = directions.every((a) =>
    directions.every((b) => Math.abs(dot(a, b) - Number(a === b)) < ORTHONORMALITY_TOLERANCE),
  );
  if (directions.length === 0 || !isOrthonormal || !variances.every((variance) => variance > 0))
    throwInvalid("has invalid correlations: directions must be orthonormal, and variances positive");
  return createLowRankMetric(scales, directions, variances);
}

/** Returns the identity if there is no `inverseMetric`. */
export function createInitialMetric(dimension: number, { metric, inverseMetric, correlations }: ChainSettings): Metric {
  if (metric === "dense" && dimension > MAX_DENSE_DIMENSION)
    throw new StantsError(
      `A dense metric is limited to ${MAX_DENSE_DIMENSION} parameters, and the model has ${dimension}.`,
    );
  if (!inverseMetric) return createDiagonalMetric(createOnesVector(dimension));
  if (typeof inverseMetric[0] === "object") return addStepSizeRatio(parseMatrix(inverseMetric, dimension));
  const variances = parseRow(inverseMetric, dimension);
  if (!variances.every((value) => value > 0)) throwInvalid("must be positive");
  if (!correlations) return createDiagonalMetric(variances.map(Math.sqrt));
  const unscaled = parseCorrelations(correlations, dimension);
  const scales = computeUnscaledDiagonal(unscaled).map((value, i) => Math.sqrt(variances[i] / value));
  return { ...unscaled, scales, stepSizeRatio: correlations.stepSizeRatio };
}
