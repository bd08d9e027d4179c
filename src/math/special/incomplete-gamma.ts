// The regularized incomplete gamma function, on the log scale. Each method computes a tail that is not close to 1, or
// whose logarithm is accurate even so. The other tail is its complement.
import { HALF_LOG_TWO_PI, LOWER, UPPER } from "../formulas/constants.js";
import { getMaxGammaSeriesArgument } from "../formulas/series.js";
import { computeStirlingRemainder } from "../formulas/stirling.js";
import type { int } from "../intrinsics.js";
import { log1pmx } from "./elementary.js";
import { CachedEvaluation } from "./evaluation.js";
import { lgamma, logGamma1p, MIN_STIRLING_ARGUMENT } from "./gamma.js";
import { evaluateGammaFraction, evaluateGammaSeries } from "./kernels/gamma.js";
import { computeDecayLength, getLegendreNodes } from "./legendre.js";
import { digamma } from "./polygamma.js";

/** Series and continued fractions take about sqrt(shape) terms near the mean, so above this quadrature is faster. */
export const MIN_QUADRATURE_SHAPE = 1000;

const tail = /* @__PURE__ */ new CachedEvaluation();

/** a log(x / a) - (x - a), given x - a and log(x / a). The two terms cancel when x is near a. */
export function computeLogDeviance(a: number, excess: number, logRatio: number): number {
  return Math.abs(excess) < 0.5 * a ? a * log1pmx(excess / a) : a * logRatio - excess;
}

/** log(x^a exp(-x) / gamma(a)) */
export function computeLogGammaKernel(a: number, x: number): number {
  if (a < MIN_STIRLING_ARGUMENT) return a * Math.log(x) - x - lgamma(a);
  const logRatio = x > 1e-300 * a ? Math.log(x / a) : Math.log(x) - Math.log(a);
  return computeLogDeviance(a, x - a, logRatio) + 0.5 * Math.log(a) - HALF_LOG_TWO_PI - computeStirlingRemainder(a);
}

/** DLMF 8.7.1. Every term of the logarithm is of order a, so the upper tail stays accurate for a tiny shape. */
function sumSmallShapeSeries(a: number, x: number): void {
  let sum = 0;
  let partialA = 0;
  for (let n = 1, power = 1; Math.abs(power) > 1e-17 * Math.abs(sum); n++) {
    power *= -x / n;
    sum += power / (a + n);
    partialA += (n * power) / ((a + n) * (a + n));
  }
  const logX = Math.log(x);
  const series = 1 + a * sum;
  const value = a * logX - logGamma1p(a) + Math.log1p(a * sum);
  tail.set(value, logX - digamma(a + 1) + partialA / series, (a * Math.exp(-x)) / (x * series));
}

function sumLowerSeries(a: number, x: number): void {
  const [sum, partialA] = evaluateGammaSeries(a, x);
  tail.set(
    computeLogGammaKernel(a, x) + Math.log(sum / a),
    Math.log(x) - digamma(a + 1) + partialA / sum,
    a / (x * sum),
  );
}

function evaluateUpperFraction(a: number, x: number): void {
  const [fraction, partialA] = evaluateGammaFraction(a, x);
  const value = computeLogGammaKernel(a, x) - Math.log(fraction);
  tail.set(value, Math.log(x) - digamma(a) - partialA, -fraction / x);
}

/** Integrates away from the mean over log(t / x), in which the density is nearly Gaussian. */
function integrateGammaTail(a: number, x: number, side: int): void {
  const length = computeDecayLength(Math.abs(x - a), x);
  let mass = 0;
  let moment = 0;
  for (const { abscissa, weight } of getLegendreNodes()) {
    const u = -side * length * abscissa;
    const height = weight * Math.exp((a - x) * u + x * log1pmx(Math.expm1(u)));
    mass += height;
    moment += height * u;
  }
  const value = computeLogGammaKernel(a, x) + Math.log(mass * length);
  tail.set(value, Math.log(x) - digamma(a) + moment / mass, side / (x * mass * length));
}

function evaluateGammaTail(a: number, x: number, side: int): CachedEvaluation {
  if (tail.checkCache(a, x, side)) return tail;
  if (!(a > 0 && x >= 0) || (a === Infinity && x === Infinity)) return tail.set(NaN, NaN, NaN);
  if (x === 0 || a === Infinity) return tail.set(side === LOWER ? -Infinity : 0);
  if (x === Infinity) return tail.set(side === LOWER ? 0 : -Infinity);
  const maxSeriesArgument = a > MIN_QUADRATURE_SHAPE ? a : getMaxGammaSeriesArgument(a);
  const computedSide = x < maxSeriesArgument ? LOWER : UPPER;
  if (a > MIN_QUADRATURE_SHAPE) integrateGammaTail(a, x, computedSide);
  else if (computedSide === UPPER) evaluateUpperFraction(a, x);
  else if (a < 1) sumSmallShapeSeries(a, x);
  else sumLowerSeries(a, x);
  return computedSide === side ? tail : tail.complement();
}

/** log P(a, x) or log Q(a, x) */
export function logGammaTail(a: number, x: number, side: int): number {
  return evaluateGammaTail(a, x, side).value;
}

export function logGammaTailPartial(index: int, a: number, x: number, side: int): number {
  return evaluateGammaTail(a, x, side).partials[index];
}
