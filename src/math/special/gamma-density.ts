// The log density of the gamma distribution of rate 1, as its value at the mean plus a deviance (Loader, "Fast and
// accurate computation of binomial probabilities", 2000). No term is much larger than the result, at any shape.
//
// The variate x is given twice: as `excess` = x - shape, which is used near the mean, and as `logX`.
import { computeLogPower } from "../formulas/log-scale.js";
import type { int } from "../intrinsics.js";
import { log1pmx } from "./elementary.js";
import { computeLogGammaKernel } from "./incomplete-gamma.js";
import { computeDigammaDeficit, digamma } from "./polygamma.js";

const isNearMean = (shape: number, excess: number): boolean => Math.abs(excess) < 0.5 * shape;

export function logGammaDensity(shape: number, excess: number, logX: number): number {
  if (excess === Infinity) return -Infinity;
  const deviance = isNearMean(shape, excess)
    ? shape * log1pmx(excess / shape) - Math.log1p(excess / shape)
    : computeLogPower(shape - 1, logX - Math.log(shape)) - excess;
  return computeLogGammaKernel(shape, shape) - Math.log(shape) + deviance;
}

/** The partial in the argument at `index`, with the other two fixed. */
export function logGammaDensityPartial(index: int, shape: number, excess: number, logX: number): number {
  if (!isNearMean(shape, excess)) {
    if (index > 0) return index === 1 ? -1 : shape - 1;
    return (shape === 1 && logX === -Infinity ? 0 : logX) - digamma(shape) - 1;
  }
  const partialX = -(excess + 1) / (shape + excess);
  if (index > 0) return index === 1 ? partialX : 0;
  const ratio = excess / shape;
  return log1pmx(ratio) + (ratio * ratio) / (1 + ratio) - 1 / (shape + excess) + computeDigammaDeficit(shape);
}
