// The regularized incomplete beta function, on the log scale. It takes t = logit(x), which represents both x and y = 1
// - x to full precision. Each method computes the tail below the mean, and symmetry and complement give the rest.
import { HALF_LOG_TWO_PI, LOWER } from "../formulas/constants.js";
import { inv_logit, log_inv_logit } from "../formulas/log-scale.js";
import { computeStirlingRemainder } from "../formulas/stirling.js";
import type { int } from "../intrinsics.js";
import { log1pmx } from "./elementary.js";
import { CachedEvaluation } from "./evaluation.js";
import { logBeta, logGamma1p, logGammaRatio, MIN_STIRLING_ARGUMENT } from "./gamma.js";
import { computeLogDeviance, MIN_QUADRATURE_SHAPE } from "./incomplete-gamma.js";
import { evaluateBetaFraction } from "./kernels/beta.js";
import { computeDecayLength, getLegendreNodes } from "./legendre.js";
import { digamma, digammaDifference } from "./polygamma.js";

const tail = /* @__PURE__ */ new CachedEvaluation();

/** log(x^a y^b / B(a, b)), the density of t. */
function computeLogBetaKernel(a: number, b: number, t: number): number {
  const logX = log_inv_logit(t);
  const logY = log_inv_logit(-t);
  if (Math.min(a, b) < MIN_STIRLING_ARGUMENT) return a * logX + b * logY - logBeta(a, b);
  const deficit = a * inv_logit(-t) - b * inv_logit(t);
  const deviance =
    computeLogDeviance(a, -deficit, logX + Math.log1p(b / a)) +
    computeLogDeviance(b, deficit, logY + Math.log1p(a / b));
  const remainder = computeStirlingRemainder(a + b) - computeStirlingRemainder(a) - computeStirlingRemainder(b);
  return deviance + 0.5 * Math.log(a * (b / (a + b))) - HALF_LOG_TWO_PI + remainder;
}

/** Sets the tail to the density of t divided by `divisor`, given the partials of log(divisor). */
function setTailFromDivisor(
  a: number,
  b: number,
  t: number,
  divisor: number,
  partialA: number,
  partialB: number,
): void {
  tail.set(
    computeLogBetaKernel(a, b, t) - Math.log(divisor),
    log_inv_logit(t) + digammaDifference(a, b) - partialA,
    log_inv_logit(-t) + digammaDifference(b, a) - partialB,
    divisor,
  );
}

/** DLMF 8.17.7. Every term of the logarithm is of order a, so the complement stays accurate for a tiny shape. */
function sumSmallShapeSeries(a: number, b: number, t: number, x: number): void {
  let sum = 0;
  let partialA = 0;
  let partialB = 0;
  for (let n = 1, power = 1, powerPartial = 0; Math.abs(power) + Math.abs(powerPartial) > 1e-18 * x; n++) {
    powerPartial = ((powerPartial * (n - b) - power) * x) / n;
    power *= ((n - b) * x) / n;
    sum += power / (a + n);
    partialA += (n * power) / ((a + n) * (a + n));
    partialB += powerPartial / (a + n);
  }
  const logX = log_inv_logit(t);
  const series = 1 + a * sum;
  tail.set(
    a * logX + logGammaRatio(b, a) - logGamma1p(a) + Math.log1p(a * sum),
    logX + digamma(a + b) - digamma(a + 1) + partialA / series,
    digammaDifference(b, a) + (a * partialB) / series,
    (a * Math.exp(b * log_inv_logit(-t))) / series,
  );
}

/** Integrates down from t, in which the density is nearly Gaussian. */
function integrateBetaTail(a: number, b: number, t: number, x: number, y: number): void {
  const deficit = a * y - b * x;
  const length = computeDecayLength(deficit, (a + b) * x * y);
  const smaller = Math.min(x, y);
  let mass = 0;
  let meanLogX = 0;
  let meanLogY = 0;
  for (const { abscissa, weight } of getLegendreNodes()) {
    const u = length * abscissa;
    const change = Math.expm1(x < y ? -u : u);
    const logCurvature = log1pmx(smaller * change) - smaller * log1pmx(change);
    const height = weight * Math.exp(-deficit * u - (a + b) * logCurvature);
    mass += height;
    meanLogX -= height * (y * u + logCurvature);
    meanLogY += height * (x * u - logCurvature);
  }
  setTailFromDivisor(a, b, t, 1 / (mass * length), -meanLogX / mass, -meanLogY / mass);
}

export function evaluateBetaTail(a: number, b: number, t: number, side: int): CachedEvaluation {
  if (tail.checkCache(a, b, t, side)) return tail;
  if (!(a > 0 && b > 0 && a + b < Infinity) || Number.isNaN(t)) return tail.set(NaN, NaN, NaN, NaN);
  if (!Number.isFinite(t)) return tail.set(side * t > 0 ? 0 : -Infinity);
  const x = inv_logit(t);
  const y = inv_logit(-t);
  const isBelowMean = (b + 1) * x < (a + 1) * y;
  if (isBelowMean) evaluateLowerTail(a, b, t, x, y);
  else {
    evaluateLowerTail(b, a, -t, y, x);
    tail.set(tail.value, tail.partials[1], tail.partials[0], -tail.partials[2]);
  }
  return isBelowMean === (side === LOWER) ? tail : tail.complement();
}

function evaluateLowerTail(a: number, b: number, t: number, x: number, y: number): void {
  if (Math.min(a, b) > MIN_QUADRATURE_SHAPE) integrateBetaTail(a, b, t, x, y);
  else if (a < 0.1) sumSmallShapeSeries(a, b, t, x);
  else setTailFromDivisor(a, b, t, ...evaluateBetaFraction(a, b, x, y));
}

/** log I(a, b, x) or log(1 - I(a, b, x)), at x = inv_logit(t). */
export function logBetaTail(a: number, b: number, t: number, side: int): number {
  return evaluateBetaTail(a, b, t, side).value;
}

export function logBetaTailPartial(index: int, a: number, b: number, t: number, side: int): number {
  return evaluateBetaTail(a, b, t, side).partials[index];
}

/** The logit of the quantile. The log tail is concave in t, so Newton's method converges from anywhere. */
export function betaLogitQuantile(a: number, b: number, p: number): number {
  if (p > 0.5) return -betaLogitQuantile(b, a, 1 - p);
  if (p === 0) return -Infinity;
  const target = Math.log(p);
  let t = Math.log(a) - Math.log(b);
  for (let i = 0; i < 200; i++) {
    const { value, partials } = evaluateBetaTail(a, b, t, LOWER);
    const step = (target - value) / partials[2];
    // After the first step t increases monotonically, so any other step is rounding error.
    if (i > 0 && !(t + step > t)) break;
    t += step;
  }
  return t;
}
