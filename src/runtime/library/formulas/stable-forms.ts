// Stable forms of the densities whose lgamma terms cancel at large shapes or counts. Each is a sum of standard gamma log
// densities near their means, so no term is much larger than the result.
import { inv_logit, log_inv_logit } from "../../../math/formulas/log-scale.js";
import type { int } from "../../../math/intrinsics.js";
import { logGammaDensity, logGammaDensityPartial } from "../../../math/special/index.js";

/** Up to this shape, a direct form's error is about 1e-9, and grows with the logarithm of an extreme scale. */
export function isLargeShape(shape: number): boolean {
  return shape > 1e5;
}

/** Up to this count, a direct form's error is about 1e-8. */
export function isLargeCount(count: int): boolean {
  return count > 1e6;
}

export function logGammaDensity_partials(shape: number, excess: number, logX: number, _result: number): number[] {
  return [
    logGammaDensityPartial(0, shape, excess, logX),
    logGammaDensityPartial(1, shape, excess, logX),
    logGammaDensityPartial(2, shape, excess, logX),
  ];
}

export function computeStableGamma(y: number, shape: number, rate: number): number {
  return logGammaDensity(shape, rate * y - shape, Math.log(rate) + Math.log(y)) + Math.log(rate);
}

/** `ratio` is the scale over y. */
export function computeStableInvGamma(y: number, shape: number, ratio: number, logScale: number): number {
  const logRatio = logScale - Math.log(y);
  return y > 0 ? logGammaDensity(shape, ratio - shape, logRatio) + logRatio - Math.log(y) : -Infinity;
}

/**
 * The log density of a Dirichlet distribution at x is this, plus `logGammaDensity` at `total` x[k] for each of its
 * `size` shapes. `total` is the sum of the shapes.
 */
export function computeStableDirichletOffset(total: number, size: int): number {
  return (size - 1) * Math.log(total) - logGammaDensity(total, 0, Math.log(total));
}

/** The log density of the beta distribution at p = 1 - q, given `excess` = b p - a q. */
export function computeStableBeta(a: number, b: number, excess: number, logP: number, logQ: number): number {
  const logTotal = Math.log(a + b);
  return (
    logGammaDensity(a, excess, logTotal + logP) +
    logGammaDensity(b, -excess, logTotal + logQ) +
    computeStableDirichletOffset(a + b, 2)
  );
}

/** The log probability of n successes and m failures of probability p = 1 - q, given `excess` = (m + 1) p - (n + 1) q. */
function computeBinomialFromExcess(n: int, m: int, excess: number, logP: number, logQ: number): number {
  return computeStableBeta(n + 1, m + 1, excess, logP, logQ) - Math.log(n + m + 1);
}

export function computeStableBinomial(n: int, trials: int, p: number): number {
  const excess = (trials - n + 1) * p - (n + 1) * (1 - p);
  return computeBinomialFromExcess(n, trials - n, excess, Math.log(p), Math.log1p(-p));
}

export function computeStableBinomialLogit(n: int, trials: int, logOdds: number): number {
  const excess = (trials - n + 1) * inv_logit(logOdds) - (n + 1) * inv_logit(-logOdds);
  return computeBinomialFromExcess(n, trials - n, excess, log_inv_logit(logOdds), log_inv_logit(-logOdds));
}

/** The log probability of n failures before success number `shape`, given `excess` = (n + 1) p - shape q. */
function computeNegBinomialFromExcess(n: int, shape: number, excess: number, logP: number, logQ: number): number {
  return logP === -Infinity ? logP : computeStableBeta(shape, n + 1, excess, logP, logQ) + logP - Math.log(n + shape);
}

/** `logOdds` is the logarithm of `shape` over `mean`, and stays finite where `mean` overflows or underflows. */
export function computeStableNegBinomial(n: int, mean: number, shape: number, logOdds: number): number {
  const excess =
    mean < shape ? (n + 1 - mean) / (1 + mean / shape) : (shape * ((n + 1) / mean - 1)) / (1 + shape / mean);
  return computeNegBinomialFromExcess(n, shape, excess, log_inv_logit(logOdds), log_inv_logit(-logOdds));
}

/** By Bayes' rule, likelihood times prior over posterior, at any p. This takes the posterior mean. */
export function computeStableBetaBinomial(n: int, m: int, a: number, b: number): number {
  const total = a + b + (n + m);
  const excess = (b / total) * n - (a / total) * m;
  const logP = Math.log(a + n) - Math.log(total);
  const logQ = Math.log(b + m) - Math.log(total);
  return (
    computeBinomialFromExcess(n, m, (a - b + (n - m)) / total - excess, logP, logQ) +
    (computeStableBeta(a, b, excess, logP, logQ) - computeStableBeta(a + n, b + m, 0, logP, logQ))
  );
}

/** By Bayes' rule, as in `computeStableBetaBinomial`. */
export function computeStableBetaNegBinomial(n: int, r: number, a: number, b: number): number {
  const total = a + b + (r + n);
  const excess = (b / total) * r - (a / total) * n;
  const logP = Math.log(a + r) - Math.log(total);
  const logQ = Math.log(b + n) - Math.log(total);
  return (
    computeNegBinomialFromExcess(n, r, (a + r) / total - excess, logP, logQ) +
    (computeStableBeta(a, b, excess, logP, logQ) - computeStableBeta(a + r, b + n, 0, logP, logQ))
  );
}
