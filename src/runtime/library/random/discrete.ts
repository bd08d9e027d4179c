// One draw from each distribution of integers.
import {
  checkNonNegative,
  checkNotNaN,
  checkPositive,
  checkPositiveFinite,
  checkProbability,
  checkShapeRate,
  checkShapes,
} from "../../../math/formulas/checks.js";
import { inv_logit } from "../../../math/formulas/log-scale.js";
import { checkDomain, type int } from "../../../math/intrinsics.js";
import type { Rng } from "../../../math/random/rng.js";
import {
  drawBeta,
  drawBetaLogit,
  drawBinomial,
  drawExponential,
  drawGamma,
  drawLogConcave,
  drawPoisson,
  estimateExp,
} from "../../../math/random/variates.js";
import { checkRange, hypergeometric_lpmf } from "../formulas/bounded-counts.js";
import { checkMeanPrecision } from "../formulas/unbounded-counts.js";

export function bernoulli_rng(rng: Rng, theta: number): int {
  checkProbability("probability", theta);
  return rng.uniform() < theta ? 1 : 0;
}

export function bernoulli_logit_rng(rng: Rng, alpha: number): int {
  checkNotNaN("log odds", alpha);
  return bernoulli_rng(rng, inv_logit(alpha));
}

export function binomial_rng(rng: Rng, trials: int, theta: number): int {
  checkNonNegative("number of trials", trials);
  checkProbability("probability", theta);
  return drawBinomial(rng, trials, theta);
}

export function beta_binomial_rng(rng: Rng, trials: int, alpha: number, beta: number): int {
  checkShapes(alpha, beta);
  return binomial_rng(rng, trials, drawBeta(rng, alpha, beta));
}

export function hypergeometric_rng(rng: Rng, draws: int, a: int, b: int): int {
  checkPositive("number of successes", a);
  checkPositive("number of failures", b);
  checkDomain(draws > 0 && draws <= a + b, "number of draws", draws, "from 1 to the size of the population");
  const mode = Math.floor(((draws + 1) * (a + 1)) / (a + b + 2));
  const isInSupport = (n: int): boolean => n >= Math.max(0, draws - b) && n <= Math.min(draws, a);
  return drawLogConcave(rng, mode, (n) => (isInSupport(n) ? hypergeometric_lpmf(n, draws, a, b) : -Infinity));
}

export function discrete_range_rng(rng: Rng, low: int, high: int): int {
  checkRange(low, high);
  return low + Math.floor(rng.uniform() * (high - low + 1));
}

/** Stan's limit on the rate keeps every draw within an int. */
function drawCount(rng: Rng, name: string, rate: number, zeroMass: number): int {
  checkDomain(rate < 2 ** 30, name, rate, "below 2^30");
  return drawPoisson(rng, rate, zeroMass);
}

// Generated code passes the optional arguments of the next two, so that it can hoist them or compute them in SIMD. They
// are used only for a draw by inversion, where their last bits matter as little as those of `estimateExp`.

export function poisson_rng(rng: Rng, lambda: number, zeroMass = Math.exp(-lambda)): int {
  checkPositive("rate", lambda);
  return drawCount(rng, "rate", lambda, zeroMass);
}

export function poisson_log_rng(rng: Rng, alpha: number, rate = Math.exp(alpha), zeroMass = Math.exp(-rate)): int {
  checkNotNaN("log rate", alpha);
  // Below this bound, the draw is by inversion.
  return drawCount(rng, "rate", alpha < 2.7 ? rate : Math.exp(alpha), zeroMass);
}

function drawOverdispersed(rng: Rng, shape: number, scale: number): int {
  const rate = drawGamma(rng, shape) * scale;
  return drawCount(rng, "the Poisson rate drawn", rate, estimateExp(-rate));
}

export function neg_binomial_rng(rng: Rng, alpha: number, beta: number): int {
  checkShapeRate(alpha, beta);
  return drawOverdispersed(rng, alpha, 1 / beta);
}

export function neg_binomial_2_rng(rng: Rng, mu: number, phi: number): int {
  checkMeanPrecision(mu, phi);
  return drawOverdispersed(rng, phi, mu / phi);
}

export function neg_binomial_2_log_rng(rng: Rng, eta: number, phi: number): int {
  checkNotNaN("log location", eta);
  checkPositiveFinite("precision", phi);
  return drawOverdispersed(rng, phi, Math.exp(eta) / phi);
}

export function beta_neg_binomial_rng(rng: Rng, r: number, alpha: number, beta: number): int {
  checkPositiveFinite("number of successes", r);
  checkShapes(alpha, beta);
  return drawOverdispersed(rng, r, Math.exp(-drawBetaLogit(rng, alpha, beta)));
}

export function yule_simon_rng(rng: Rng, alpha: number): int {
  checkPositiveFinite("shape", alpha);
  return 1 + drawOverdispersed(rng, 1, Math.expm1(drawExponential(rng) / alpha));
}
