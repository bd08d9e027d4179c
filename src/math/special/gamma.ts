// The gamma function, its logarithm, and ratios of it that stay accurate when the arguments are huge.
import { HALF_LOG_TWO_PI, LOG_PI } from "../formulas/constants.js";
import { computeDigammaRemainder, computeStirlingRemainder } from "../formulas/stirling.js";
import type { int } from "../intrinsics.js";
import { evaluatePolynomial, sinPi } from "./elementary.js";
import { digamma } from "./polygamma.js";

/** At or above this argument, seven terms of Stirling's series reach double precision. */
export const MIN_STIRLING_ARGUMENT = 10;

/** lgamma(2 + t) / t for |t| <= 1/2. */
const NEAR_TWO_COEFFICIENTS = [
  0.42278433509846713, 0.3224670334241132, -0.06735230105319563, 0.02058080842778338, -0.007385551028935545,
  0.002890510330865901, -0.0011927539009983087, 0.0005096695196526673, -0.00022315497746292723, 9.945761692157133e-5,
  -4.4923727564247656e-5, 2.050601970174762e-5, -9.45628851510172e-6, 4.3828545383846665e-6, -1.9743106888421067e-6,
  9.242852225162277e-7, -5.811277768921246e-7, 2.7475390051909663e-7,
];

/** Returns the remainder at x + step minus that at x. For a tiny `step`, the midpoint rule avoids cancellation. */
export function computeStirlingRemainderDifference(x: number, step: number): number {
  if (Math.abs(step) < 1e-5 * x) return -step * computeDigammaRemainder(x + 0.5 * step);
  return computeStirlingRemainder(x + step) - computeStirlingRemainder(x);
}

function logGammaNearTwo(t: number): number {
  return t * evaluatePolynomial(NEAR_TWO_COEFFICIENTS, t);
}

/** lgamma(1 + x), accurate for small x. */
export function logGamma1p(x: number): number {
  return Math.abs(x) <= 0.5 ? logGammaNearTwo(x) - Math.log1p(x) : lgamma(1 + x);
}

export function lgamma(x: number): number {
  if (x >= MIN_STIRLING_ARGUMENT)
    return (x - 0.5) * (Math.log(x) - 1) + (HALF_LOG_TWO_PI - 0.5) + computeStirlingRemainder(x);
  if (x >= 1.5) {
    let product = 1;
    while (x > 2.5) product *= --x;
    return logGammaNearTwo(x - 2) + Math.log(product);
  }
  if (x >= 0.5) return logGammaNearTwo(x - 1) - Math.log(x);
  if (x >= -0.5) return logGammaNearTwo(x) - Math.log(Math.abs(x) * (1 + x));
  if (x > -Infinity) return LOG_PI - Math.log(Math.abs(sinPi(x))) - lgamma(1 - x);
  return Math.abs(x);
}

export function gammaFunction(x: number): number {
  if (x > 172) return Infinity;
  if (x < -0.5) return -Math.PI / (x * sinPi(x) * gammaFunction(-x));
  if (x < 0.5) return Math.exp(logGammaNearTwo(x)) / (x * (1 + x));
  if (x < 1.5) return Math.exp(logGammaNearTwo(x - 1)) / x;
  let product = 1;
  while (x > 2.5) product *= --x;
  return product * Math.exp(logGammaNearTwo(x - 2));
}

/** lgamma(x + n) - lgamma(x) */
export function logGammaRatio(x: number, n: number): number {
  // Small counts are the common case, and sixteen factors in this range cannot overflow.
  if (n >= 0 && n <= 16 && Number.isInteger(n) && x > 0 && x < 1e18) return Math.log(computeRisingProduct(x, n, 1));
  if (x >= MIN_STIRLING_ARGUMENT && x + n >= MIN_STIRLING_ARGUMENT) {
    return (x - 0.5) * Math.log1p(n / x) + n * (Math.log(x + n) - 1) + computeStirlingRemainderDifference(x, n);
  }
  if (!(Math.abs(n) < 0.05 * x)) return lgamma(x + n) - lgamma(x);
  // A small n would cancel, so x is shifted into Stirling's range. `excess` is the product of (1 + n / x), minus 1.
  let excess = 0;
  for (; Math.min(x, x + n) < MIN_STIRLING_ARGUMENT; x++) excess += (n / x) * (1 + excess);
  return logGammaRatio(x, n) - Math.log1p(excess);
}

export function logBeta(a: number, b: number): number {
  const small = Math.min(a, b);
  const large = Math.max(a, b);
  if (small === 0) return Infinity;
  if (large === Infinity) return -Infinity;
  if (!(small >= MIN_STIRLING_ARGUMENT)) return lgamma(small) - logGammaRatio(large, small);
  const remainder = computeStirlingRemainder(a) + computeStirlingRemainder(b) - computeStirlingRemainder(a + b);
  const powers = (small - 0.5) * Math.log1p(large / small) + large * Math.log1p(small / large);
  return HALF_LOG_TWO_PI - 0.5 * Math.log(large) - powers + remainder;
}

export function logChoose(n: number, k: number): number {
  if (k === 0 || k === n) return 0;
  const smaller = Math.min(k, n - k);
  if (smaller >= MIN_STIRLING_ARGUMENT) return -logBeta(n - k + 1, k + 1) - Math.log1p(n);
  return logGammaRatio(Math.max(k, n - k) + 1, smaller) - logGamma1p(smaller);
}

/** x (x + stride) (x + 2 stride) ..., with n factors. It overflows or becomes zero within a few hundred factors. */
export function computeRisingProduct(x: number, n: int, stride: int): number {
  let product = 1;
  let k = 0;
  for (; k < n && Number.isFinite(product) && product !== 0; k++) product *= x + k * stride;
  if (k >= n || product === 0) return product;
  const root = -x * stride;
  if (Number.isInteger(root) && root >= k && root < n) return 0;
  const countBeforeRoot = Math.min(Math.max(Math.ceil(root), k), n) - k;
  const negativeCount = stride > 0 ? countBeforeRoot : n - k - countBeforeRoot;
  return negativeCount % 2 === 0 ? product : -product;
}

export function computeRisingProductDerivative(x: number, n: int, stride: int): number {
  let product = 1;
  let derivative = 0;
  for (let k = 0; k < n && Number.isFinite(derivative); k++) {
    derivative = derivative * (x + k * stride) + product;
    product *= x + k * stride;
  }
  return derivative;
}

export function lmgamma(k: int, x: number): number {
  let sum = 0.25 * k * (k - 1) * LOG_PI;
  for (let j = 0; j < k && Number.isFinite(sum); j++) sum += lgamma(x - 0.5 * j);
  return sum;
}

export function multivariateDigamma(k: int, x: number): number {
  let sum = 0;
  for (let j = 0; j < k && Number.isFinite(sum); j++) sum += digamma(x - 0.5 * j);
  return sum;
}
