// Stirling's series, and from it an lgamma for densities whose shapes vary by observation. These functions are
// branch-free, so they run in SIMD where `lgamma` would be a call. Their absolute error is a few 1e-15, even near a
// zero.
import type { int } from "../intrinsics.js";
import { HALF_LOG_TWO_PI } from "./constants.js";

/** lgamma(x) minus Stirling's formula. */
export function computeStirlingRemainder(x: number): number {
  const r = 1 / x;
  const w = r * r;
  return (
    r * (1 / 12 - w * (1 / 360 - w * (1 / 1260 - w * (1 / 1680 - w * (1 / 1188 - w * (691 / 360360 - w * (1 / 156)))))))
  );
}

/** log(x) - 1 / 2x - digamma(x) */
export function computeDigammaRemainder(x: number): number {
  const w = (1 / x) * (1 / x);
  return (
    w * (1 / 12 - w * (1 / 120 - w * (1 / 252 - w * (1 / 240 - w * (1 / 132 - w * (691 / 32760 - w * (1 / 12)))))))
  );
}

/** An argument below this is increased by it, into the range of the series. */
const SHIFT = 8;

function shiftArgument(x: number): number {
  return x < SHIFT ? x + SHIFT : x;
}

/** x (x + 1) ... (x + 7), with the factors paired from the ends. */
function computeShiftProduct(x: number): number {
  const u = x * (x + 7);
  return u * (u + 6) * ((u + 10) * (u + 12));
}

/** 1 / x + ... + 1 / (x + 7) */
function computeShiftHarmonicSum(x: number): number {
  const u = x * (x + 7);
  return ((4 * x + 14) * ((u + 3) * ((u + 10) * (u + 12)) + (u + 11) * (u * (u + 6)))) / computeShiftProduct(x);
}

function computeShiftedLogGamma(x: number): number {
  const shifted = shiftArgument(x);
  return (shifted - 0.5) * (Math.log(shifted) - 1) + (HALF_LOG_TWO_PI - 0.5) + computeStirlingRemainder(shifted);
}

/** lgamma(x) for x > 0 */
export function lgammaPositive(x: number): number {
  return x === 1 || x === 2 ? 0 : computeShiftedLogGamma(x) - (x < SHIFT ? Math.log(computeShiftProduct(x)) : 0);
}

/** Each logarithm is a term of the result, so that a loop can sum those of the products as one. */
export function lgammaPositive_simd(x: number): number {
  return computeShiftedLogGamma(x) - Math.log(x < SHIFT ? computeShiftProduct(x) : 1);
}

/** digamma(x) for x > 0 */
export function digammaPositive(x: number): number {
  const shifted = shiftArgument(x);
  return (
    Math.log(shifted) -
    0.5 * (1 / shifted) -
    computeDigammaRemainder(shifted) -
    (x < SHIFT ? computeShiftHarmonicSum(x) : 0)
  );
}

export function lgammaPositive_partials(x: number, _result: number): number[] {
  return [digammaPositive(x)];
}

function computeShiftedLogRise(x: number, n: number): number {
  const shifted = shiftArgument(x);
  const stirling = (shifted + n - 0.5) * Math.log1p(n * (1 / shifted)) + n * (Math.log(shifted) - 1);
  return stirling + (computeStirlingRemainder(shifted + n) - computeStirlingRemainder(shifted));
}

/** lgamma(x + n) - lgamma(x) for x > 0 and n >= 0. It is accurate for any large x. */
export function logRisingFactorial(x: number, n: int): number {
  const shift = x < SHIFT ? Math.log(computeShiftProduct(x + n)) - Math.log(computeShiftProduct(x)) : 0;
  return computeShiftedLogRise(x, n) - shift;
}

/** As in `lgammaPositive_simd`, the logarithms of the products are separate terms. */
export function logRisingFactorial_simd(x: number, n: int): number {
  return (
    computeShiftedLogRise(x, n) -
    Math.log(x < SHIFT ? computeShiftProduct(x + n) : 1) +
    Math.log(x < SHIFT ? computeShiftProduct(x) : 1)
  );
}

/** digamma(x + n) - digamma(x) for x > 0 and n >= 0. */
export function digammaRise(x: number, n: number): number {
  const shifted = shiftArgument(x);
  const stirling = Math.log1p(n * (1 / shifted)) + 0.5 * (n * (1 / shifted)) * (1 / (shifted + n));
  const shift = x < SHIFT ? computeShiftHarmonicSum(x + n) - computeShiftHarmonicSum(x) : 0;
  return stirling - (computeDigammaRemainder(shifted + n) - computeDigammaRemainder(shifted)) - shift;
}

export function logRisingFactorial_partials(x: number, n: int, _result: number): number[] {
  return [digammaRise(x, n), 0];
}
