// SIMD forms of erf and of the standard normal's quantile, each within 8 units in the last place, and of the log
// probability of an interval, within 1e-10 times (1 + its magnitude).
import { INV_SQRT_TWO_PI } from "../../../../math/formulas/constants.js";
import {
  computeScaledPhi,
  erfc,
  evaluateGaussian,
  getLargerEnd,
  getSmallerEnd,
  scaledNormalTail,
  subtractLogPhis,
} from "../../../../math/formulas/error-functions.js";
import { selectFastPath, selectStableForm } from "../../../../math/intrinsics.js";
import { evaluatePolynomial } from "../../../../math/special/elementary.js";
import {
  CENTER_DENOMINATOR,
  CENTER_NUMERATOR,
  NEAR_TAIL_DENOMINATOR,
  NEAR_TAIL_NUMERATOR,
  normalQuantile,
} from "../../../../math/special/normal.js";

/** erf(x) / x in x², for |x| <= 0.75. */
const ERF_COEFFICIENTS = [
  1.1283791670955126, -0.3761263890318123, 0.11283791670806737, -0.02686617061128781, 0.005223977232952475,
  -0.0008548300832069432, 0.00012054266028326731, -1.489862284147446e-5, 1.6044523839624666e-6, -1.2711547089821422e-7,
];

export function erf_simd(x: number): number {
  const magnitude = 1 - erfc(Math.abs(x));
  return Math.abs(x) < 0.75 ? x * evaluatePolynomial(ERF_COEFFICIENTS, x * x) : x < 0 ? -magnitude : magnitude;
}

/** The first two of Wichura's three approximations. */
export function normalQuantile_simd(p: number): number {
  const q = p - 0.5;
  const r = 0.180625 - q * q;
  const s = Math.sqrt(-Math.log(q < 0 ? p : 1 - p)) - 1.6;
  const isCentral = Math.abs(q) <= 0.425;
  const numerator = isCentral
    ? q * evaluatePolynomial(CENTER_NUMERATOR, r)
    : (q < 0 ? -1 : 1) * evaluatePolynomial(NEAR_TAIL_NUMERATOR, s);
  const denominator = isCentral
    ? evaluatePolynomial(CENTER_DENOMINATOR, r)
    : evaluatePolynomial(NEAR_TAIL_DENOMINATOR, s);
  return selectFastPath(s <= 3.4, numerator / denominator, normalQuantile(p));
}

/** exp(-smaller² / 2), divided by the Gaussian factor that `computeScaledPhi(larger)` omits. */
function computeRelativeGaussian(larger: number, smaller: number): number {
  return Math.exp(-0.5 * (larger < 0 ? (smaller - larger) * (smaller + larger) : smaller * smaller));
}

/** Phi(larger) - Phi(smaller), scaled as `computeScaledPhi(larger)` is, for smaller <= -|larger|. */
function computeScaledMass(larger: number, smaller: number): number {
  return computeScaledPhi(larger) - computeRelativeGaussian(larger, smaller) * scaledNormalTail(smaller);
}

export function logWideNormalInterval(larger: number, smaller: number): number {
  return Math.log(computeScaledMass(larger, smaller)) - (larger < 0 ? 0.5 * larger * larger : 0);
}

export function logWideNormalInterval_partials(larger: number, smaller: number, _result: number): number[] {
  const scale = INV_SQRT_TWO_PI / computeScaledMass(larger, smaller);
  return [scale * (larger < 0 ? 1 : evaluateGaussian(larger)), -scale * computeRelativeGaussian(larger, smaller)];
}

/** It takes one logarithm where the scalar form takes three. The difference cancels if the interval is narrow. */
export function logNormalInterval_simd(lower: number, upper: number, width: number): number {
  const larger = getLargerEnd(lower, upper);
  const smaller = getSmallerEnd(lower, upper);
  return selectStableForm(
    !(width > 1e-5 * (larger < 0 ? 1 - larger : 1)),
    subtractLogPhis(larger, smaller, width),
    logWideNormalInterval(larger, smaller),
  );
}
