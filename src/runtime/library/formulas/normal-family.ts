// The normal distribution and those built from it.
import {
  checkExtendedLocationScale,
  checkFinite,
  checkLocationScale,
  checkNonNegative,
  checkNotNaN,
  checkPositiveFinite,
} from "../../../math/formulas/checks.js";
import { HALF_LOG_TWO_PI, INV_SQRT_TWO_PI, LOWER, UPPER } from "../../../math/formulas/constants.js";
import { logPhi, logScaledNormalTail } from "../../../math/formulas/error-functions.js";
import { log1m_exp, log_sum_exp } from "../../../math/formulas/log-scale.js";
import { summand, type int } from "../../../math/intrinsics.js";
import { erf, logSkewNormalCdf, normalShortfall, normalShortfallDerivative } from "../../../math/special/index.js";
import { computeTailArgument, convertTail, getDegenerateTail, standardize } from "./families.js";

export function normal_lpdf(y: number, mu: number, sigma: number): number {
  checkExtendedLocationScale(y, mu, sigma);
  const z = standardize(y, mu, sigma);
  return -HALF_LOG_TWO_PI - Math.log(sigma) - 0.5 * (z * z);
}

function computeNormalTail(y: number, mu: number, sigma: number, side: int): number {
  checkExtendedLocationScale(y, mu, sigma);
  return logPhi(side * standardize(y, mu, sigma));
}

export function normal_lcdf(y: number, mu: number, sigma: number): number {
  return computeNormalTail(y, mu, sigma, LOWER);
}

export function normal_lccdf(y: number, mu: number, sigma: number): number {
  return computeNormalTail(y, mu, sigma, UPPER);
}

export function std_normal_lpdf(y: number): number {
  checkNotNaN("variate", y);
  return -HALF_LOG_TWO_PI - 0.5 * (y * y);
}

function computeStdNormalTail(y: number, side: int): number {
  checkNotNaN("variate", y);
  return logPhi(side * y);
}

export function std_normal_lcdf(y: number): number {
  return computeStdNormalTail(y, LOWER);
}

export function std_normal_lccdf(y: number): number {
  return computeStdNormalTail(y, UPPER);
}

export function lognormal_lpdf(y: number, mu: number, sigma: number): number {
  checkNonNegative("variate", y);
  checkLocationScale(mu, sigma);
  const logY = Math.log(y);
  const z = standardize(logY, mu, sigma);
  return summand(-HALF_LOG_TWO_PI, y, mu, sigma) - Math.log(sigma) - (y === 0 ? 0 : logY) - 0.5 * (z * z);
}

function computeLognormalTail(y: number, mu: number, sigma: number, side: int): number {
  checkNonNegative("variate", y);
  return logPhi(computeTailArgument(Math.log(y), mu, sigma, side));
}

export function lognormal_lcdf(y: number, mu: number, sigma: number): number {
  return computeLognormalTail(y, mu, sigma, LOWER);
}

export function lognormal_lccdf(y: number, mu: number, sigma: number): number {
  return computeLognormalTail(y, mu, sigma, UPPER);
}

export function skew_normal_lpdf(y: number, mu: number, sigma: number, alpha: number): number {
  checkExtendedLocationScale(y, mu, sigma);
  checkFinite("shape", alpha);
  const z = standardize(y, mu, sigma);
  const logSkew = Math.LN2 + logPhi(Number.isFinite(z) ? alpha * z : 0);
  return -HALF_LOG_TWO_PI - Math.log(sigma) - 0.5 * (z * z) + logSkew;
}

function computeSkewNormalTail(y: number, mu: number, sigma: number, alpha: number, side: int): number {
  checkExtendedLocationScale(y, mu, sigma);
  checkFinite("shape", alpha);
  return logSkewNormalCdf(side * standardize(y, mu, sigma), side * alpha);
}

export function skew_normal_lcdf(y: number, mu: number, sigma: number, alpha: number): number {
  return computeSkewNormalTail(y, mu, sigma, alpha, LOWER);
}

export function skew_normal_lccdf(y: number, mu: number, sigma: number, alpha: number): number {
  return computeSkewNormalTail(y, mu, sigma, alpha, UPPER);
}

export function logSkewNormalCdf_partials(z: number, alpha: number, result: number): number[] {
  const root = Math.hypot(1, alpha);
  const partialZ = 2 * INV_SQRT_TWO_PI * Math.exp(logPhi(alpha * z) - 0.5 * z * z - result);
  const partialAlpha = -Math.exp(-0.5 * (z * root) * (z * root) - result - Math.log(root)) / (Math.PI * root);
  return [Number.isFinite(z) ? partialZ : 0, Number.isFinite(z) ? partialAlpha : 0];
}

export function owens_t_partials(h: number, a: number, _result: number): number[] {
  const onePlusSquare = 1 + a * a;
  return [
    -0.5 * INV_SQRT_TWO_PI * Math.exp(-0.5 * h * h) * erf(a * h * Math.SQRT1_2),
    Math.exp(-0.5 * h * h * onePlusSquare) / (2 * Math.PI * onePlusSquare),
  ];
}

/** log(exp(v² / 2 - v z) Phi(z - v)): the log of Phi(z) minus the cdf of a normal plus an exponential of rate v. */
function computeLogCdfDeficit(z: number, v: number): number {
  return z < v ? logScaledNormalTail(z - v) - 0.5 * z * z : v * (0.5 * v - z) + logPhi(z - v);
}

export function exp_mod_normal_lpdf(y: number, mu: number, sigma: number, lambda: number): number {
  checkNotNaN("variate", y);
  checkLocationScale(mu, sigma);
  checkPositiveFinite("inverse scale", lambda);
  const logKernel = Math.LN2 + computeLogCdfDeficit(standardize(y, mu, sigma), lambda * sigma);
  return -Math.LN2 + Math.log(lambda) + logKernel;
}

export function normalShortfall_partials(z: number, _result: number): number[] {
  return [normalShortfallDerivative(z)];
}

/** logPhi(z) - computeLogCdfDeficit(z, v), which is the integral of `normalShortfall` from z - v to z. */
function integrateShortfall(z: number, v: number): number {
  // The difference cancels where v is small. The three-point Gauss rule is then within 3e-14 of the integral.
  if (v < 0.02 * Math.max(1, -z)) {
    const center = z - 0.5 * v;
    const radius = Math.sqrt(0.15) * v;
    const outer = normalShortfall(center - radius) + normalShortfall(center + radius);
    return (v * (8 * normalShortfall(center) + 5 * outer)) / 18;
  }
  if (z < 0) return logScaledNormalTail(z) - logScaledNormalTail(z - v);
  return logPhi(z) - computeLogCdfDeficit(z, v);
}

function computeExpModNormalTail(y: number, mu: number, sigma: number, lambda: number, side: int): number {
  const z = computeTailArgument(y, mu, sigma, LOWER);
  checkPositiveFinite("inverse scale", lambda);
  const v = lambda * sigma;
  if (!Number.isFinite(z)) return getDegenerateTail(Math.sign(z), side);
  // At z = 0.5 / v, the lower tail is between a third and a half, so each branch computes the smaller tail accurately.
  if (z * v < 0.5) return convertTail(LOWER, logPhi(z) + log1m_exp(-integrateShortfall(z, v)), side);
  return convertTail(UPPER, log_sum_exp(logPhi(-z), computeLogCdfDeficit(z, v)), side);
}

export function exp_mod_normal_lcdf(y: number, mu: number, sigma: number, lambda: number): number {
  return computeExpModNormalTail(y, mu, sigma, lambda, LOWER);
}

export function exp_mod_normal_lccdf(y: number, mu: number, sigma: number, lambda: number): number {
  return computeExpModNormalTail(y, mu, sigma, lambda, UPPER);
}
