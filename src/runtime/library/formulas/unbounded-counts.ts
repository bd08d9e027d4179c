// Distributions of counts with no upper limit.
import {
  checkNonNegative,
  checkNotNaN,
  checkPositiveFinite,
  checkShapeRate,
  checkShapes,
} from "../../../math/formulas/checks.js";
import { LOWER, UPPER } from "../../../math/formulas/constants.js";
import { computeLogCountPower, log1p_exp } from "../../../math/formulas/log-scale.js";
import { logRisingFactorial } from "../../../math/formulas/stirling.js";
import { checkDomain, selectStableForm, summand, type int } from "../../../math/intrinsics.js";
import {
  lgamma,
  logBeta,
  logBetaOrder,
  logBetaTail,
  logGammaDensity,
  logGammaRatio,
  logGammaTail,
} from "../../../math/special/index.js";
import { convertTail, getDegenerateTail } from "./families.js";
import { computeStableBetaNegBinomial, computeStableNegBinomial, isLargeCount, isLargeShape } from "./stable-forms.js";

export function poisson_lpmf(n: int, lambda: number): number {
  checkNonNegative("variate", n);
  checkNonNegative("rate", lambda);
  return selectStableForm(
    isLargeCount(n),
    logGammaDensity(n + 1, lambda - (n + 1), Math.log(lambda)),
    (lambda === Infinity ? 0 : computeLogCountPower(n, Math.log(lambda))) - lambda - lgamma(n + 1),
  );
}

function computePoissonTail(n: int, lambda: number, side: int): number {
  checkNonNegative("rate", lambda);
  if (n < 0) return getDegenerateTail(UPPER, side);
  // At a rate of zero the incomplete gamma function would lose this case's derivative.
  if (n === 0) return convertTail(LOWER, -lambda, side);
  return logGammaTail(n + 1, lambda, -side);
}

export function poisson_lcdf(n: int, lambda: number): number {
  return computePoissonTail(n, lambda, LOWER);
}

export function poisson_lccdf(n: int, lambda: number): number {
  return computePoissonTail(n, lambda, UPPER);
}

export function poisson_log_lpmf(n: int, alpha: number): number {
  checkNonNegative("variate", n);
  checkNotNaN("log rate", alpha);
  return selectStableForm(
    isLargeCount(n),
    logGammaDensity(n + 1, Math.exp(alpha) - (n + 1), alpha),
    (alpha === Infinity ? 0 : computeLogCountPower(n, alpha)) - Math.exp(alpha) - lgamma(n + 1),
  );
}

/** lchoose(n + shape - 1, n), accurate for a small shape. */
function logMultichoose(n: int, shape: number): number {
  return selectStableForm(
    isLargeCount(n),
    -logBeta(n, shape) - Math.log(n),
    logRisingFactorial(shape, n) - lgamma(n + 1),
  );
}

/** `logOdds` is the logarithm of the shape over the mean. */
function computeOverdispersedTail(n: int, shape: number, logOdds: number, side: int): number {
  if (n < 0) return getDegenerateTail(UPPER, side);
  return logBetaTail(shape, n + 1, logOdds, side);
}

export function neg_binomial_lpmf(n: int, alpha: number, beta: number): number {
  checkNonNegative("variate", n);
  checkShapeRate(alpha, beta);
  return selectStableForm(
    isLargeCount(n),
    computeStableNegBinomial(n, alpha / beta, alpha, Math.log(beta)),
    logMultichoose(n, alpha) - alpha * Math.log1p(1 / beta) - summand(n * Math.log1p(beta), alpha, beta),
    alpha,
  );
}

function computeNegBinomialTail(n: int, alpha: number, beta: number, side: int): number {
  checkShapeRate(alpha, beta);
  return computeOverdispersedTail(n, alpha, Math.log(beta), side);
}

export function neg_binomial_lcdf(n: int, alpha: number, beta: number): number {
  return computeNegBinomialTail(n, alpha, beta, LOWER);
}

export function neg_binomial_lccdf(n: int, alpha: number, beta: number): number {
  return computeNegBinomialTail(n, alpha, beta, UPPER);
}

export function checkMeanPrecision(mu: number, phi: number): void {
  checkPositiveFinite("location", mu);
  checkPositiveFinite("precision", phi);
}

/** phi log(1 + mu / phi) + n log(mu + phi), given log(1 + mu / phi). */
function computeDispersionTerm(n: int, phi: number, logInflation: number): number {
  return (n + phi) * logInflation + n * Math.log(phi);
}

export function neg_binomial_2_lpmf(n: int, mu: number, phi: number): number {
  checkNonNegative("variate", n);
  checkMeanPrecision(mu, phi);
  return selectStableForm(
    isLargeCount(n),
    computeStableNegBinomial(n, mu, phi, Math.log(phi) - Math.log(mu)),
    logMultichoose(n, phi) + n * Math.log(mu) - computeDispersionTerm(n, phi, Math.log1p(mu / phi)),
    mu,
    phi,
  );
}

function computeNegBinomial2Tail(n: int, mu: number, phi: number, side: int): number {
  checkMeanPrecision(mu, phi);
  return computeOverdispersedTail(n, phi, Math.log(phi) - Math.log(mu), side);
}

export function neg_binomial_2_lcdf(n: int, mu: number, phi: number): number {
  return computeNegBinomial2Tail(n, mu, phi, LOWER);
}

export function neg_binomial_2_lccdf(n: int, mu: number, phi: number): number {
  return computeNegBinomial2Tail(n, mu, phi, UPPER);
}

export function neg_binomial_2_log_lpmf(n: int, eta: number, phi: number): number {
  checkNonNegative("variate", n);
  checkNotNaN("log location", eta);
  checkPositiveFinite("precision", phi);
  return selectStableForm(
    isLargeCount(n),
    computeStableNegBinomial(n, Math.exp(eta), phi, Math.log(phi) - eta),
    logMultichoose(n, phi) +
      (eta === Infinity ? 0 : computeLogCountPower(n, eta)) -
      computeDispersionTerm(n, phi, log1p_exp(eta - Math.log(phi))),
    eta,
    phi,
  );
}

export function beta_neg_binomial_lpmf(n: int, r: number, alpha: number, beta: number): number {
  checkNonNegative("variate", n);
  checkPositiveFinite("number of successes", r);
  checkShapes(alpha, beta);
  // P(0) is symmetric in r and beta. Its two ratios cancel least when their step is the smaller of those.
  const smaller = r < beta ? r : beta;
  const larger = r < beta ? beta : r;
  const logAtZero = logGammaRatio(alpha, smaller) - logGammaRatio(alpha + larger, smaller);
  const logRatio =
    logAtZero + logRisingFactorial(r, n) + logRisingFactorial(beta, n) - logRisingFactorial(r + alpha + beta, n);
  return selectStableForm(
    isLargeCount(n) || isLargeShape(smaller),
    computeStableBetaNegBinomial(n, r, alpha, beta),
    logRatio - lgamma(n + 1),
    r,
    alpha,
    beta,
  );
}

function computeBetaNegBinomialTail(n: int, r: number, alpha: number, beta: number, side: int): number {
  checkPositiveFinite("number of successes", r);
  checkShapes(alpha, beta);
  if (n < 0) return getDegenerateTail(UPPER, side);
  return logBetaOrder(beta, alpha, n + 1, r, side);
}

export function beta_neg_binomial_lcdf(n: int, r: number, alpha: number, beta: number): number {
  return computeBetaNegBinomialTail(n, r, alpha, beta, LOWER);
}

export function beta_neg_binomial_lccdf(n: int, r: number, alpha: number, beta: number): number {
  return computeBetaNegBinomialTail(n, r, alpha, beta, UPPER);
}

export function yule_simon_lpmf(n: int, alpha: number): number {
  checkDomain(n >= 1, "variate", n, "1 or more");
  checkPositiveFinite("shape", alpha);
  return selectStableForm(
    isLargeCount(n),
    Math.log(alpha) + logBeta(n, alpha + 1),
    lgamma(n) + Math.log(alpha) - logRisingFactorial(alpha + 1, n),
  );
}

function computeYuleSimonTail(n: int, alpha: number, side: int): number {
  checkPositiveFinite("shape", alpha);
  if (n < 1) return getDegenerateTail(UPPER, side);
  // The upper tail is Γ(1 + α) Γ(n + 1) / Γ(n + 1 + α). This grouping is accurate for a small shape.
  if (alpha < 1) return convertTail(UPPER, logGammaRatio(1, alpha) - logGammaRatio(n + 1, alpha), side);
  return convertTail(UPPER, Math.log(n) + logBeta(n, alpha + 1), side);
}

export function yule_simon_lcdf(n: int, alpha: number): number {
  return computeYuleSimonTail(n, alpha, LOWER);
}

export function yule_simon_lccdf(n: int, alpha: number): number {
  return computeYuleSimonTail(n, alpha, UPPER);
}
