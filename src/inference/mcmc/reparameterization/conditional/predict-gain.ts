// Predicts the factor by which a conditional map reduces the gradients that an effective draw takes.
//
// The map leaves the hyperparameters' values unchanged. The standard deviation of a hyperparameter's gradient is the
// reciprocal of its conditional scale, which limits how far one trajectory moves it. So the ratio of those deviations,
// before and after the map, measures the gain even if the chain has not mixed. The exponents are fitted to measured gains.
import { norm } from "../../../../math/linalg/vector.js";
import type { Point } from "../../../density/point.js";
import { computeMoments } from "../moments.js";

const SMALL_RATIO_EXPONENT = 3;
/** Much of a larger ratio is linear correlation, which the metric would remove. */
const LARGE_RATIO = 2;
const LARGE_RATIO_EXPONENT = 1.3;

export interface Spreads {
  /** Standard deviations, by coordinate. */
  readonly positions: Float64Array;
  readonly gradients: Float64Array;
  /** Of the ratios of each coordinate's marginal scale to its conditional one. They are NaN if a draw is not finite. */
  readonly maxScaleRatio: number;
  readonly rmsScaleRatio: number;
}

export function computeSpreads(draws: readonly Readonly<Point>[]): Spreads {
  const positions = computeMoments(draws.map(({ position }) => position)).deviations;
  const gradients = computeMoments(draws.map(({ gradient }) => gradient)).deviations;
  const ratios = positions.map((value, i) => value * gradients[i]);
  return {
    positions,
    gradients,
    maxScaleRatio: ratios.reduce((max, value) => Math.max(max, value), 1),
    rmsScaleRatio: norm(ratios) / Math.sqrt(ratios.length),
  };
}

/** `hyperparameters` are coordinates. */
export function predictGain(before: Spreads, after: Spreads, hyperparameters: readonly number[]): number {
  const ratios = hyperparameters.map((i) => before.gradients[i] / after.gradients[i] || 1);
  const ratio =
    ratios.reduce((max, value) => Math.max(max, value), 1) * Math.min(1, before.maxScaleRatio / after.maxScaleRatio);
  const smallRatio = Math.min(ratio, LARGE_RATIO);
  return smallRatio ** SMALL_RATIO_EXPONENT * (ratio / smallRatio) ** LARGE_RATIO_EXPONENT;
}
