// Distributions of integers in a finite range.
import { checkNonNegative, checkNotNaN, checkProbability, checkShapes } from "../../../math/formulas/checks.js";
import { LOWER, UPPER } from "../../../math/formulas/constants.js";
import {
  computeLogCountPower,
  expNegAbs,
  invLogitAbs,
  log_inv_logit,
  logit,
} from "../../../math/formulas/log-scale.js";
import { logRisingFactorial } from "../../../math/formulas/stirling.js";
import { checkDomain, selectStableForm, summand, type int } from "../../../math/intrinsics.js";
import { logBetaOrder, logBetaTail, logChoose } from "../../../math/special/index.js";
import { getDegenerateTail } from "./families.js";
import { computeUniformTail } from "./location-scale.js";
import {
  computeStableBetaBinomial,
  computeStableBinomial,
  computeStableBinomialLogit,
  isLargeCount,
} from "./stable-forms.js";

function checkOutcome(n: int): void {
  checkDomain(n === 0 || n === 1, "variate", n, "0 or 1");
}

export function bernoulli_lpmf(n: int, theta: number): number {
  checkOutcome(n);
  checkProbability("probability", theta);
  return n === 1 ? Math.log(theta) : Math.log1p(-theta);
}

function computeBernoulliTail(n: int, theta: number, side: int): number {
  checkProbability("probability", theta);
  const inside = side === LOWER ? Math.log1p(-theta) : Math.log(theta);
  return n < 0 ? getDegenerateTail(UPPER, side) : n >= 1 ? getDegenerateTail(LOWER, side) : inside;
}

export function bernoulli_lcdf(n: int, theta: number): number {
  return computeBernoulliTail(n, theta, LOWER);
}

export function bernoulli_lccdf(n: int, theta: number): number {
  return computeBernoulliTail(n, theta, UPPER);
}

export function bernoulli_logit_lpmf(n: int, alpha: number): number {
  checkOutcome(n);
  checkNotNaN("log odds", alpha);
  return log_inv_logit((2 * n - 1) * alpha);
}

function checkSuccesses(n: int, trials: int): void {
  checkNonNegative("number of trials", trials);
  checkDomain(n >= 0 && n <= trials, "variate", n, "from 0 to the number of trials");
}

/** Whether `logChoose(trials, n)` is so large that its rounding error matters. */
function isLargeChoice(n: int, trials: int): boolean {
  return isLargeCount(n) && isLargeCount(trials - n);
}

export function binomial_lpmf(n: int, trials: int, theta: number): number {
  checkSuccesses(n, trials);
  checkProbability("probability", theta);
  return selectStableForm(
    isLargeChoice(n, trials),
    computeStableBinomial(n, trials, theta),
    logChoose(trials, n) +
      computeLogCountPower(n, Math.log(theta)) +
      computeLogCountPower(trials - n, Math.log1p(-theta)),
  );
}

function computeBinomialTail(n: int, trials: int, theta: number, side: int): number {
  checkNonNegative("number of trials", trials);
  checkProbability("probability", theta);
  if (n < 0 || n >= trials) return getDegenerateTail(n < 0 ? UPPER : LOWER, side);
  return logBetaTail(n + 1, trials - n, logit(theta), -side);
}

export function binomial_lcdf(n: int, trials: int, theta: number): number {
  return computeBinomialTail(n, trials, theta, LOWER);
}

export function binomial_lccdf(n: int, trials: int, theta: number): number {
  return computeBinomialTail(n, trials, theta, UPPER);
}

/** Expressed in terms of the more probable outcome, so that nothing cancels at large log odds. */
export function computeBinomialLogitKernel(n: int, trials: int, alpha: number): number {
  return computeLogCountPower(alpha < 0 ? n : n - trials, alpha) - trials * Math.log1p(expNegAbs(alpha));
}

export function computeBinomialLogitKernel_partials(n: int, trials: int, alpha: number, _result: number): number[] {
  const expectedRare = trials * (expNegAbs(alpha) * invLogitAbs(alpha));
  return [0, 0, alpha < 0 ? n - expectedRare : n - trials + expectedRare];
}

export function binomial_logit_lpmf(n: int, trials: int, alpha: number): number {
  checkSuccesses(n, trials);
  checkNotNaN("log odds", alpha);
  return selectStableForm(
    isLargeChoice(n, trials),
    computeStableBinomialLogit(n, trials, alpha),
    logChoose(trials, n) + computeBinomialLogitKernel(n, trials, alpha),
  );
}

export function beta_binomial_lpmf(n: int, trials: int, alpha: number, beta: number): number {
  checkNonNegative("number of trials", trials);
  checkShapes(alpha, beta);
  const k = Math.min(Math.max(n, 0), trials);
  const logRatio =
    logRisingFactorial(alpha, k) + logRisingFactorial(beta, trials - k) - logRisingFactorial(alpha + beta, trials);
  return selectStableForm(
    isLargeCount(trials),
    k === n ? computeStableBetaBinomial(k, trials - k, alpha, beta) : -Infinity,
    summand(k === n ? 0 : -Infinity, alpha, beta) + logChoose(trials, k) + logRatio,
    alpha,
    beta,
  );
}

function computeBetaBinomialTail(n: int, trials: int, alpha: number, beta: number, side: int): number {
  checkNonNegative("number of trials", trials);
  checkShapes(alpha, beta);
  if (n < 0 || n >= trials) return getDegenerateTail(n < 0 ? UPPER : LOWER, side);
  // There are at most n successes when the probability is below the (n + 1)th of `trials` sorted uniforms.
  // Summing from the end on the same side of the mean gives the smaller tail.
  if (n * beta < (trials - n - 1) * alpha) return logBetaOrder(alpha, beta, n + 1, trials - n, side);
  return logBetaOrder(beta, alpha, trials - n, n + 1, -side);
}

export function beta_binomial_lcdf(n: int, trials: int, alpha: number, beta: number): number {
  return computeBetaBinomialTail(n, trials, alpha, beta, LOWER);
}

export function beta_binomial_lccdf(n: int, trials: int, alpha: number, beta: number): number {
  return computeBetaBinomialTail(n, trials, alpha, beta, UPPER);
}

/** A ratio of binomial probabilities, at any probability of success. This takes the fraction that is drawn. */
function computeStableHypergeometric(n: int, draws: int, a: int, b: int): number {
  const p = draws / (a + b);
  return (
    computeStableBinomial(n, a, p) + computeStableBinomial(draws - n, b, p) - computeStableBinomial(draws, a + b, p)
  );
}

export function hypergeometric_lpmf(n: int, draws: int, a: int, b: int): number {
  checkDomain(n >= 0 && n <= a && n <= draws, "variate", n, "from 0 to the numbers of draws and of successes");
  checkDomain(draws - n <= b, "number of failures drawn", draws - n, "at most the number of failures");
  return selectStableForm(
    isLargeChoice(draws, a + b),
    computeStableHypergeometric(n, draws, a, b),
    logChoose(a, n) + logChoose(b, draws - n) - logChoose(a + b, draws),
  );
}

export function checkRange(low: int, high: int): void {
  checkDomain(high >= low, "upper bound", high, "at least the lower bound");
}

export function discrete_range_lpmf(n: int, low: int, high: int): number {
  checkRange(low, high);
  return (n < low || n > high ? -Infinity : 0) - Math.log(high - low + 1);
}

function computeDiscreteRangeTail(n: int, low: int, high: int, side: int): number {
  checkRange(low, high);
  return computeUniformTail(n, low - 1, high, side);
}

export function discrete_range_lcdf(n: int, low: int, high: int): number {
  return computeDiscreteRangeTail(n, low, high, LOWER);
}

export function discrete_range_lccdf(n: int, low: int, high: int): number {
  return computeDiscreteRangeTail(n, low, high, UPPER);
}
