// SIMD forms of the gamma function and its relatives, from Stirling's series. A logarithm or a digamma has an error of
// 2e-14 times (1 + its magnitude), which is all that a density needs.
import {
  digammaPositive,
  digammaRise,
  lgammaPositive,
  logRisingFactorial,
} from "../../../../math/formulas/stirling.js";
import { selectFastPath } from "../../../../math/intrinsics.js";
import {
  digamma,
  digammaDifference,
  gammaFunction,
  lgamma,
  logBeta,
  logGammaRatio,
} from "../../../../math/special/index.js";

/** A product of eight such factors is in the range of doubles. */
function isInStirlingRange(x: number): boolean {
  return x > 1e-30 && x < 1e30;
}

/** A difference of two values that are closer than this would lose more than a digit. */
function isInStepRange(step: number): boolean {
  return step >= 0.1 && step < 1e30;
}

export function lgamma_simd(x: number): number {
  // The zeros stay exact, as the log factorials of 0 and 1.
  return selectFastPath(isInStirlingRange(x), x === 1 || x === 2 ? 0 : lgammaPositive(x), lgamma(x));
}

export function lgamma_simd_partials(x: number, _result: number): number[] {
  return [digamma_simd(x)];
}

export function digamma_simd(x: number): number {
  return selectFastPath(isInStirlingRange(x), digammaPositive(x), digamma(x));
}

/** The relative error is that of the logarithm, so the range ends where that is 40. */
export function gammaFunction_simd(x: number): number {
  return selectFastPath(x > 1e-17 && x < 20, Math.exp(lgammaPositive(x)), gammaFunction(x));
}

export function logGammaRatio_simd(x: number, n: number): number {
  return selectFastPath(isInStirlingRange(x) && isInStepRange(n), logRisingFactorial(x, n), logGammaRatio(x, n));
}

export function digammaDifference_simd(x: number, n: number): number {
  return selectFastPath(isInStirlingRange(x) && isInStepRange(n), digammaRise(x, n), digammaDifference(x, n));
}

export function logBeta_simd(a: number, b: number): number {
  const small = a < b ? a : b;
  const value = lgammaPositive(small) - logRisingFactorial(a < b ? b : a, small);
  return selectFastPath(isInStirlingRange(a) && isInStirlingRange(b), value, logBeta(a, b));
}
