// Checks a value of the option `tuning`.
import { StantsError } from "../../../support/errors.js";
import { isObject, POSITIVE_NUMBER } from "../../../support/option-types.js";
import { CHAIN_OPTIONS, type Tuning } from "../options.js";
import type { MetricChoice } from "../settings.js";

/** By default cmdstanr returns a diagonal metric as a square matrix. Returns its diagonal, or any other value unchanged. */
function compressDiagonalMatrix(inverseMetric: Tuning["inverseMetric"]): Tuning["inverseMetric"] {
  if (!Array.isArray(inverseMetric)) return inverseMetric;
  const isDiagonalRow = (row: unknown, i: number): boolean =>
    Array.isArray(row) && row.length === inverseMetric.length && row.every((value, j) => i === j || value === 0);
  return inverseMetric.every(isDiagonalRow) ? inverseMetric.map((row, i) => row[i]) : inverseMetric;
}

/** Checks `tuning`, which may be a whole report, and returns only the fields of a `Tuning`. */
export function resolveTuning(tuning: Tuning, metric: MetricChoice | undefined): Tuning {
  const { stepSize, inverseMetric, correlations } = tuning;
  const throwInvalid = (problem: string): never => {
    throw new StantsError(`Invalid tuning: ${problem}.`);
  };
  if (stepSize === undefined && inverseMetric === undefined) throwInvalid("it has no stepSize and no inverseMetric");
  if (stepSize !== undefined && !POSITIVE_NUMBER.accepts(stepSize))
    throwInvalid(`stepSize must be ${POSITIVE_NUMBER.expected}, but is ${stepSize}`);
  if (inverseMetric === undefined && "gradientEvaluations" in tuning)
    throwInvalid("the reports of a saved run have no inverseMetric. Use readTunings(directory)");
  const { accepts, expected } = CHAIN_OPTIONS.inverseMetric.type;
  if (inverseMetric !== undefined && !accepts(inverseMetric)) throwInvalid(`inverseMetric must be ${expected}`);
  if (correlations !== undefined && (!inverseMetric || isObject(inverseMetric[0])))
    throwInvalid("correlations need an inverseMetric that is a diagonal");
  if (correlations !== undefined && !POSITIVE_NUMBER.accepts(correlations?.stepSizeRatio))
    throwInvalid(`correlations.stepSizeRatio must be ${POSITIVE_NUMBER.expected}`);
  return {
    stepSize,
    inverseMetric: metric === "dense" ? inverseMetric : compressDiagonalMatrix(inverseMetric),
    correlations,
  };
}
