// Predicts the step size that suits the diagonal of a metric, from the one that was adapted for the whole metric.
//
// If the metric fits the posterior, the squared frequencies of the dynamics are 1. With its diagonal they are the
// eigenvalues of A, the inverse of its correlation matrix. The variance of the energy error is proportional to
// stepSize⁴ trace(A²) (Langmore and others, arXiv:1905.09813), and stability limits stepSize times the highest frequency.
import { axpy, dot, norm, scaleVector } from "../../../math/linalg/vector.js";
import { Rng } from "../../../math/random/rng.js";
import type { Point } from "../../density/point.js";
import { computeUnscaledDiagonal, solveUnscaledFactor, type Metric } from "../metric.js";

const TRACE_PROBE_COUNT = 8;
const POWER_ITERATION_COUNT = 12;

/** Multiplies a vector by a positive semidefinite matrix, and may overwrite it. */
type Operator = (vector: Float64Array) => Float64Array;

/** Returns the operator S M S, where S is diag(`scales`). */
const scaleOperator = (scales: Float64Array, multiply: Operator): Operator => {
  const scale: Operator = (vector) => vector.map((value, i) => value * scales[i]);
  return (vector) => scale(multiply(scale(vector)));
};

/** Returns the square root of the operator's largest eigenvalue. */
function estimateMaxFrequency(multiply: Operator, start: Float64Array): number {
  let vector = start;
  for (let k = 0; k < POWER_ITERATION_COUNT; k++) {
    scaleVector(vector, 1 / norm(vector));
    vector = multiply(vector);
  }
  return Math.sqrt(norm(vector));
}

/** Returns the highest frequency with the diagonal metric of `scales`. The gradient's second moment is the mean Hessian. */
export function estimateObservedFrequency(
  scales: Float64Array,
  draws: readonly Readonly<Point>[],
  start: Float64Array,
): number {
  const multiplyByMeanHessian = scaleOperator(scales, (vector) => {
    const product = new Float64Array(scales.length);
    for (const { gradient } of draws) axpy(product, dot(gradient, vector) / draws.length, gradient);
    return product;
  });
  return estimateMaxFrequency(multiplyByMeanHessian, start) || 0;
}

/**
 * Returns `metric` with its `stepSizeRatio`, at the cost of no gradients. Without `draws` from the posterior, the ratio
 * is a bound that holds for any posterior.
 */
export function addStepSizeRatio(metric: Metric, draws: readonly Readonly<Point>[] = []): Metric {
  if (metric.kind === "diagonal") return metric;
  const deviations = computeUnscaledDiagonal(metric).map(Math.sqrt);
  const dimension = deviations.length;
  const rng = new Rng(0);
  const drawProbe = (): Float64Array => deviations.map(() => rng.normal());
  const multiplyByInverseCorrelation = scaleOperator(deviations, (vector) => {
    solveUnscaledFactor(metric, vector, false);
    solveUnscaledFactor(metric, vector, true);
    return vector;
  });
  // No frequency rises by more than this factor, whatever the posterior.
  const maxFrequency = Math.max(1, estimateMaxFrequency(multiplyByInverseCorrelation, drawProbe()));
  // The adapted step size falls as dimension^-1/4, which leaves this margin to the stability limit.
  const stabilityMargin = dimension ** 0.25 / 2;
  if (stabilityMargin <= 1 || draws.length === 0) return { ...metric, stepSizeRatio: 1 / maxFrequency };

  // A low-rank metric may underestimate the highest frequency.
  const diagonalScales = deviations.map((deviation, i) => deviation * metric.scales[i]);
  const observedFrequency = estimateObservedFrequency(diagonalScales, draws, drawProbe());
  let traceOfSquare = 0;
  for (let k = 0; k < TRACE_PROBE_COUNT; k++)
    traceOfSquare += norm(multiplyByInverseCorrelation(drawProbe())) ** 2 / TRACE_PROBE_COUNT;
  const accuracyLimit = (dimension / traceOfSquare) ** 0.25;
  const stabilityLimit = stabilityMargin / Math.max(maxFrequency, observedFrequency);
  return { ...metric, stepSizeRatio: Math.max(1 / maxFrequency, Math.min(1, accuracyLimit, stabilityLimit)) };
}
