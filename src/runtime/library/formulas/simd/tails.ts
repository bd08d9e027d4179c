// SIMD forms of the incomplete gamma and beta functions, for moderate shapes. A kernel gives one tail as a
// density over a divisor, and the other is its complement. The relative error of either log probability is below
// 1e-11.
import { LOWER } from "../../../../math/formulas/constants.js";
import { inv_logit, invLogitNeg, log1m_inv_logit, log_inv_logit } from "../../../../math/formulas/log-scale.js";
import { getMaxGammaSeriesArgument } from "../../../../math/formulas/series.js";
import { digammaPositive, digammaRise, lgammaPositive } from "../../../../math/formulas/stirling.js";
import { selectFastPath, type int } from "../../../../math/intrinsics.js";
import {
  betaFraction,
  gammaFraction,
  gammaSeries,
  logBeta,
  logBetaTail,
  logBetaTailPartial,
  logGammaTail,
  logGammaTailPartial,
} from "../../../../math/special/index.js";

/** Below this a complement cancels. At large shapes, the terms of the log density do. */
const MIN_SHAPE = 0.1;

/** The log of exp(`logDensity`) / `divisor` if `isDirect`, and otherwise of its complement. */
function computeLogTail(isDirect: boolean, logDensity: number, divisor: number): number {
  const tail = Math.exp(logDensity) * (1 / divisor);
  // One logarithm covers both cases. For a complement, the first term corrects the rounding error of 1 - tail.
  const offset = isDirect ? logDensity : (1 - (1 - tail) - tail) * (1 / (1 - tail));
  return offset + Math.log(isDirect ? 1 / divisor : 1 - tail);
}

/** The derivative of `computeLogTail` in the log of the direct tail. */
function computeTailSlope(isDirect: boolean, logDensity: number, divisor: number): number {
  const tail = Math.exp(logDensity) * (1 / divisor);
  return isDirect ? 1 : -tail * (1 / (1 - tail));
}

function isInGammaRange(a: number, x: number): boolean {
  return a >= MIN_SHAPE && a <= 1000 && x > 1e-100 && x < 1e100;
}

function usesGammaSeries(a: number, x: number): boolean {
  return x < getMaxGammaSeriesArgument(a);
}

/** The divisor at `index` 0, and at 1 the partial of its logarithm in a. An unused kernel converges at once. */
function computeGammaDivisor(index: int, a: number, x: number): number {
  const isSeries = usesGammaSeries(a, x);
  const seriesX = isInGammaRange(a, x) && isSeries ? x : 0;
  const fractionX = isInGammaRange(a, x) && !isSeries ? x : NaN;
  const inverseSum = 1 / gammaSeries(0, a, seriesX);
  const fromSeries = index === 0 ? a * inverseSum : 1 / a - gammaSeries(1, a, seriesX) * inverseSum;
  return isSeries ? fromSeries : gammaFraction(index, a, fractionX);
}

function computeGammaLogDensity(a: number, x: number): number {
  return a * Math.log(x) - x - lgammaPositive(a);
}

function isGammaTailDirect(a: number, x: number, side: int): boolean {
  return side === LOWER ? usesGammaSeries(a, x) : !usesGammaSeries(a, x);
}

export function logGammaTail_simd(a: number, x: number, side: int): number {
  const value = computeLogTail(
    isGammaTailDirect(a, x, side),
    computeGammaLogDensity(a, x),
    computeGammaDivisor(0, a, x),
  );
  return selectFastPath(isInGammaRange(a, x), value, logGammaTail(a, x, side));
}

export function logGammaTailPartial_simd(index: int, a: number, x: number, side: int): number {
  const divisor = computeGammaDivisor(0, a, x);
  const partial =
    index === 0
      ? Math.log(x) - digammaPositive(a) - computeGammaDivisor(1, a, x)
      : (usesGammaSeries(a, x) ? divisor : -divisor) / x;
  const slope = computeTailSlope(isGammaTailDirect(a, x, side), computeGammaLogDensity(a, x), divisor);
  return selectFastPath(isInGammaRange(a, x), slope * partial, logGammaTailPartial(index, a, x, side));
}

function isInBetaRange(a: number, b: number, t: number): boolean {
  return a >= MIN_SHAPE && b >= MIN_SHAPE && (a <= 250 || b <= 250) && a + b < 1e4 && Math.abs(t) < 200;
}

function isBelowBetaMean(a: number, b: number, t: number): boolean {
  return (b + 1) * inv_logit(t) < (a + 1) * invLogitNeg(t);
}

/** The divisor at `index` 0, and then the partials of its logarithm in the shapes, which are swapped above the mean. */
function computeBetaDivisor(index: int, a: number, b: number, t: number): number {
  const isBelow = isBelowBetaMean(a, b, t);
  const x = isBelow ? inv_logit(t) : invLogitNeg(t);
  const y = isBelow ? invLogitNeg(t) : inv_logit(t);
  return betaFraction(index, isBelow ? a : b, isBelow ? b : a, isInBetaRange(a, b, t) ? x : NaN, y);
}

function computeBetaLogDensity(a: number, b: number, t: number): number {
  return a * log_inv_logit(t) + b * log1m_inv_logit(t) - logBeta(a, b);
}

function isBetaTailDirect(a: number, b: number, t: number, side: int): boolean {
  return side === LOWER ? isBelowBetaMean(a, b, t) : !isBelowBetaMean(a, b, t);
}

export function logBetaTail_simd(a: number, b: number, t: number, side: int): number {
  const value = computeLogTail(
    isBetaTailDirect(a, b, t, side),
    computeBetaLogDensity(a, b, t),
    computeBetaDivisor(0, a, b, t),
  );
  return selectFastPath(isInBetaRange(a, b, t), value, logBetaTail(a, b, t, side));
}

export function logBetaTailPartial_simd(index: int, a: number, b: number, t: number, side: int): number {
  const isBelow = isBelowBetaMean(a, b, t);
  const divisor = computeBetaDivisor(0, a, b, t);
  const first = computeBetaDivisor(1, a, b, t);
  const second = computeBetaDivisor(2, a, b, t);
  const partial =
    index === 0
      ? log_inv_logit(t) + digammaRise(a, b) - (isBelow ? first : second)
      : index === 1
        ? log1m_inv_logit(t) + digammaRise(b, a) - (isBelow ? second : first)
        : isBelow
          ? divisor
          : -divisor;
  const slope = computeTailSlope(isBetaTailDirect(a, b, t, side), computeBetaLogDensity(a, b, t), divisor);
  return selectFastPath(isInBetaRange(a, b, t), slope * partial, logBetaTailPartial(index, a, b, t, side));
}
