// Link functions, and arithmetic on logarithms. The logistic functions and their partials share one exp(-|x|).
import type { int } from "../intrinsics.js";
import { checkNotNaN, checkProbability } from "./checks.js";
import { MAX_EXPM1_SERIES_ARGUMENT, oneMinusExp } from "./series.js";

export function expNegAbs(x: number): number {
  return Math.exp(-Math.abs(x));
}

/** inv_logit(|x|) */
export function invLogitAbs(x: number): number {
  return 1 / (1 + expNegAbs(x));
}

/** inv_logit(-x) */
export function invLogitNeg(x: number): number {
  return (x < 0 ? 1 : expNegAbs(x)) * invLogitAbs(x);
}

export function inv_logit(x: number): number {
  return (x < 0 ? expNegAbs(x) : 1) * invLogitAbs(x);
}

export function inv_logit_partials(x: number, _result: number): number[] {
  return [expNegAbs(x) * invLogitAbs(x) * invLogitAbs(x)];
}

export function logit(p: number): number {
  // Near a half the ratio is near 1, and its logarithm would lose digits.
  const odds = (2 * p - 1) / Math.min(p, 1 - p);
  return (p < 0.5 ? -1 : 1) * (p < 0 || p > 1 ? NaN : Math.log1p(Math.abs(odds)));
}

export function logit_partials(p: number, _result: number): number[] {
  return [1 / (p * (1 - p))];
}

export function log1p_exp(x: number): number {
  return (x < 0 ? 0 : x) + Math.log1p(expNegAbs(x));
}

export function log1p_exp_partials(x: number, _result: number): number[] {
  return [inv_logit(x)];
}

export function log_inv_logit(x: number): number {
  return (x < 0 ? x : 0) - Math.log1p(expNegAbs(x));
}

export function log_inv_logit_partials(x: number, _result: number): number[] {
  return [invLogitNeg(x)];
}

export function log1m_inv_logit(x: number): number {
  return -log1p_exp(x);
}

/** The odds of an event, given its log probability. */
function computeOdds(x: number): number {
  return Math.exp(x) * (1 / Math.abs(oneMinusExp(x)));
}

export function log1m_exp(x: number): number {
  // The last term corrects the rounding error of 1 - exp(x).
  const complement = oneMinusExp(x);
  return (
    Math.log(complement) +
    (x < -MAX_EXPM1_SERIES_ARGUMENT ? (1 - complement - Math.exp(x)) * (1 / Math.abs(complement)) : 0)
  );
}

export function log1m_exp_partials(x: number, _result: number): number[] {
  return [-computeOdds(x)];
}

export function inv_cloglog(x: number): number {
  return oneMinusExp(-Math.exp(x));
}

export function inv_cloglog_partials(x: number, _result: number): number[] {
  const hazard = Math.exp(x);
  return [hazard === Infinity ? 0 : hazard * Math.exp(-hazard)];
}

/** a - b, but 0 for equal infinities. */
function subtractLogs(a: number, b: number): number {
  return a === b ? 0 : a - b;
}

export function log_sum_exp(a: number, b: number): number {
  const difference = subtractLogs(a, b);
  return (difference < 0 ? b : a) + Math.log1p(expNegAbs(difference));
}

export function log_sum_exp_partials(a: number, b: number, _result: number): number[] {
  const difference = subtractLogs(a, b);
  return [inv_logit(difference), invLogitNeg(difference)];
}

export function log_diff_exp(a: number, b: number): number {
  return a + log1m_exp(subtractLogs(b, a));
}

export function log_diff_exp_partials(a: number, b: number, _result: number): number[] {
  const odds = computeOdds(subtractLogs(b, a));
  return [1 + odds, -odds];
}

export function log_inv_logit_diff(a: number, b: number): number {
  return log_inv_logit(a) + log1m_inv_logit(b) + log1m_exp(subtractLogs(b, a));
}

/** The mixture's density, divided by the larger of its components' densities. */
function computeRelativeMixture(theta: number, difference: number): number {
  return (
    theta * (difference < 0 ? expNegAbs(difference) : 1) + (1 - theta) * (difference < 0 ? 1 : expNegAbs(difference))
  );
}

export function log_mix(theta: number, a: number, b: number): number {
  checkProbability("mixing proportion", theta);
  checkNotNaN("first log density", a);
  checkNotNaN("second log density", b);
  const difference = subtractLogs(a, b);
  // If theta is 0 or 1, the relative mixture may underflow.
  return theta === 0
    ? b
    : theta === 1
      ? a
      : (difference < 0 ? b : a) + Math.log(computeRelativeMixture(theta, difference));
}

export function log_mix_partials(theta: number, a: number, b: number, _result: number): number[] {
  const difference = subtractLogs(a, b);
  const scale = 1 / computeRelativeMixture(theta, difference);
  const first = (difference < 0 ? expNegAbs(difference) : 1) * scale;
  const second = (difference < 0 ? 1 : expNegAbs(difference)) * scale;
  return [
    first - second,
    theta === 0 || theta === 1 ? theta : theta * first,
    theta === 0 || theta === 1 ? 1 - theta : (1 - theta) * second,
  ];
}

/** The logarithm of a power, given that of its base, with 0^0 = 1. */
export function computeLogPower(exponent: number, logBase: number): number {
  return exponent === 0 && logBase === -Infinity ? 0 : exponent * logBase;
}

/** A cheaper `computeLogPower`, for an exponent that is not differentiated. */
export function computeLogCountPower(count: int, logBase: number): number {
  return count === 0 ? 0 : count * logBase;
}

export function lmultiply(a: number, b: number): number {
  return computeLogPower(a, Math.log(b));
}
