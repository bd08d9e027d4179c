// Distributions on the whole line that have a location and a scale, apart from the normal's family, and the uniform.
import {
  checkDegreesOfFreedom,
  checkExtendedLocationScale,
  checkFinite,
  checkLocationScale,
  checkNonNegativeFinite,
  checkNotNaN,
  checkPositiveFinite,
  checkProbability,
} from "../../../math/formulas/checks.js";
import { LOG_PI, LOG_TWO_PI, LOWER, UPPER } from "../../../math/formulas/constants.js";
import { expNegAbs, invLogitAbs, log_inv_logit } from "../../../math/formulas/log-scale.js";
import { oneMinusExp } from "../../../math/formulas/series.js";
import { checkDomain, selectFastPath, selectStableForm, type int } from "../../../math/intrinsics.js";
import {
  betaLogitQuantile,
  divideBy1pLargeSquare,
  log1pLargeSquare,
  logBesselI,
  logBetaTail,
  logBetaTailPartial,
  logGammaRatio,
  logVonMisesCdf,
  logVonMisesCdfPartial,
} from "../../../math/special/index.js";
import { computeTailArgument, computeTailFromLogHazard, convertTail, standardize } from "./families.js";
import { isLargeShape } from "./stable-forms.js";

/** log(1 + x² / nu), or 0 where x² / nu overflows. Its partials are those of the logarithm everywhere. */
export function log1pFiniteSquare(x: number, nu: number): number {
  const ratio = x * x * (1 / nu);
  return Math.log1p(ratio < Infinity ? ratio : 0);
}

export function log1pFiniteSquare_partials(x: number, nu: number, _result: number): number[] {
  const ratio = x * x * (1 / nu);
  const damped = selectFastPath(ratio < Infinity, x / (1 + ratio), divideBy1pLargeSquare(x, nu));
  return [damped * (2 * (1 / nu)), -(x * (damped * (1 / nu))) * (1 / nu)];
}

/** log(1 + x² / nu) where x² / nu overflows, and otherwise 0. */
export function log1pOverflowedSquare(x: number, nu: number): number {
  return selectFastPath(x * x * (1 / nu) < Infinity, 0, log1pLargeSquare(x, nu));
}

export function log1pOverflowedSquare_partials(_x: number, _nu: number, _result: number): number[] {
  return [0, 0];
}

/**
 * weight log(1 + x² / nu). The overflow case is a separate term, so that a loop can sum the logarithms as a product.
 */
export function computeWeightedLog1pSquare(weight: number, x: number, nu: number): number {
  return weight * log1pFiniteSquare(x, nu) + weight * log1pOverflowedSquare(x, nu);
}

function computeStudentConstant(nu: number): number {
  return logGammaRatio(0.5 * nu, 0.5) - 0.5 * Math.log(nu);
}

function computeStudentKernel(z: number, nu: number): number {
  return computeWeightedLog1pSquare((nu + 1) * -0.5, z, nu);
}

export function student_t_lpdf(y: number, nu: number, mu: number, sigma: number): number {
  checkNotNaN("variate", y);
  checkDegreesOfFreedom(nu);
  checkLocationScale(mu, sigma);
  return (
    -0.5 * LOG_PI + computeStudentConstant(nu) - Math.log(sigma) + computeStudentKernel(standardize(y, mu, sigma), nu)
  );
}

/** The logit of nu / (nu + z²), which is beta distributed. */
function computeStudentLogit(z: number, nu: number): number {
  return -2 * Math.log(Math.abs(z) / Math.sqrt(nu));
}

/** log P(T < -|z|) */
function computeStudentSmallTail(z: number, nu: number): number {
  return logBetaTail(0.5 * nu, 0.5, computeStudentLogit(z, nu), LOWER) - Math.LN2;
}

export function logStudentCdf(z: number, nu: number): number {
  return convertTail(z < 0 ? LOWER : UPPER, computeStudentSmallTail(z, nu), LOWER);
}

/** The partial of log P(T < -|z|) in nu. */
function computeSmallTailPartialNu(z: number, nu: number): number {
  const t = computeStudentLogit(z, nu);
  return 0.5 * logBetaTailPartial(0, 0.5 * nu, 0.5, t, LOWER) + logBetaTailPartial(2, 0.5 * nu, 0.5, t, LOWER) / nu;
}

/** The density divided by P(T < -|z|). The logit has a pole at z = 0, so its partial is not used for |z| <= 1. */
function computeStudentHazard(z: number, nu: number): number {
  return Math.abs(z) > 1
    ? (2 * logBetaTailPartial(2, 0.5 * nu, 0.5, computeStudentLogit(z, nu), LOWER)) / Math.abs(z)
    : Math.exp(
        computeStudentConstant(nu) - 0.5 * LOG_PI + computeStudentKernel(z, nu) - computeStudentSmallTail(z, nu),
      );
}

export function logStudentCdf_partials(z: number, nu: number, result: number): number[] {
  const odds = z < 0 ? 1 : -oneMinusExp(-result);
  return [odds * computeStudentHazard(z, nu), (z < 0 ? 1 : -odds) * computeSmallTailPartialNu(z, nu)];
}

function computeStudentTail(y: number, nu: number, mu: number, sigma: number, side: int): number {
  checkDegreesOfFreedom(nu);
  return logStudentCdf(computeTailArgument(y, mu, sigma, side), nu);
}

export function student_t_lcdf(y: number, nu: number, mu: number, sigma: number): number {
  return computeStudentTail(y, nu, mu, sigma, LOWER);
}

export function student_t_lccdf(y: number, nu: number, mu: number, sigma: number): number {
  return computeStudentTail(y, nu, mu, sigma, UPPER);
}

export function studentQuantile(p: number, nu: number): number {
  return Math.sign(p - 0.5) * Math.sqrt(nu) * Math.exp(-0.5 * betaLogitQuantile(0.5 * nu, 0.5, 2 * Math.min(p, 1 - p)));
}

export function studentQuantile_partials(p: number, nu: number, z: number): number[] {
  const hazard = computeStudentHazard(z, nu);
  return [1 / (Math.min(p, 1 - p) * hazard), (Math.sign(z) * computeSmallTailPartialNu(z, nu)) / hazard];
}

export function student_t_qf(p: number, nu: number, mu: number, sigma: number): number {
  checkProbability("probability", p);
  checkDegreesOfFreedom(nu);
  checkLocationScale(mu, sigma);
  return mu + sigma * studentQuantile(p, nu);
}

export function cauchy_lpdf(y: number, mu: number, sigma: number): number {
  const z = computeTailArgument(y, mu, sigma, LOWER);
  return -LOG_PI - Math.log(sigma) - computeWeightedLog1pSquare(1, z, 1);
}

/** The scale stays an argument, since the partial in x / sigma underflows long before those in x and sigma do. */
export function logCauchyCdf(x: number, sigma: number): number {
  const angle = Math.atan2(sigma, Math.abs(x));
  return x < 0 ? Math.log(angle) - LOG_PI : Math.log1p(-angle / Math.PI);
}

export function logCauchyCdf_partials(x: number, sigma: number, _result: number): number[] {
  const angle = Math.atan2(sigma, Math.abs(x));
  const radius = Math.hypot(x, sigma);
  const arc = radius * (x < 0 ? angle : Math.PI - angle);
  return [Number.isFinite(x) ? sigma / radius / arc : 0, Number.isFinite(x) ? -x / radius / arc : 0];
}

function computeCauchyTail(y: number, mu: number, sigma: number, side: int): number {
  checkNotNaN("variate", y);
  checkLocationScale(mu, sigma);
  return logCauchyCdf(side * (y - mu), sigma);
}

export function cauchy_lcdf(y: number, mu: number, sigma: number): number {
  return computeCauchyTail(y, mu, sigma, LOWER);
}

export function cauchy_lccdf(y: number, mu: number, sigma: number): number {
  return computeCauchyTail(y, mu, sigma, UPPER);
}

/** The standard logistic's log density. */
export function computeLogisticKernel(z: number): number {
  return -Math.abs(z) - 2 * Math.log1p(expNegAbs(z));
}

export function computeLogisticKernel_partials(z: number, _result: number): number[] {
  const magnitude = 2 * invLogitAbs(z) - 1;
  return [z < 0 ? magnitude : -magnitude];
}

export function logistic_lpdf(y: number, mu: number, sigma: number): number {
  checkFinite("variate", y);
  checkLocationScale(mu, sigma);
  return computeLogisticKernel(standardize(y, mu, sigma)) - Math.log(sigma);
}

function computeLogisticTail(y: number, mu: number, sigma: number, side: int): number {
  return log_inv_logit(computeTailArgument(y, mu, sigma, side));
}

export function logistic_lcdf(y: number, mu: number, sigma: number): number {
  return computeLogisticTail(y, mu, sigma, LOWER);
}

export function logistic_lccdf(y: number, mu: number, sigma: number): number {
  return computeLogisticTail(y, mu, sigma, UPPER);
}

export function double_exponential_lpdf(y: number, mu: number, sigma: number): number {
  checkFinite("variate", y);
  checkLocationScale(mu, sigma);
  return -Math.LN2 - Math.log(sigma) - Math.abs(y - mu) / sigma;
}

function computeDoubleExponentialTail(y: number, mu: number, sigma: number, side: int): number {
  const z = computeTailArgument(y, mu, sigma, side);
  return z < 0 ? z - Math.LN2 : Math.log1p(-0.5 * Math.exp(-z));
}

export function double_exponential_lcdf(y: number, mu: number, sigma: number): number {
  return computeDoubleExponentialTail(y, mu, sigma, LOWER);
}

export function double_exponential_lccdf(y: number, mu: number, sigma: number): number {
  return computeDoubleExponentialTail(y, mu, sigma, UPPER);
}

export function skew_double_exponential_lpdf(y: number, mu: number, sigma: number, tau: number): number {
  const z = computeTailArgument(y, mu, sigma, LOWER);
  checkProbability("skewness", tau);
  return Math.LN2 + Math.log(tau) + Math.log1p(-tau) - Math.log(sigma) - 2 * (z < 0 ? 1 - tau : tau) * Math.abs(z);
}

function computeSkewDoubleExponentialTail(y: number, mu: number, sigma: number, tau: number, side: int): number {
  const z = computeTailArgument(y, mu, sigma, LOWER);
  checkProbability("skewness", tau);
  const logOuterTail = z < 0 ? Math.log(tau) + 2 * (1 - tau) * z : Math.log1p(-tau) - 2 * tau * z;
  return convertTail(z < 0 ? LOWER : UPPER, logOuterTail, side);
}

export function skew_double_exponential_lcdf(y: number, mu: number, sigma: number, tau: number): number {
  return computeSkewDoubleExponentialTail(y, mu, sigma, tau, LOWER);
}

export function skew_double_exponential_lccdf(y: number, mu: number, sigma: number, tau: number): number {
  return computeSkewDoubleExponentialTail(y, mu, sigma, tau, UPPER);
}

export function gumbel_lpdf(y: number, mu: number, beta: number): number {
  checkExtendedLocationScale(y, mu, beta);
  const z = standardize(y, mu, beta);
  return -Math.log(beta) - (z === -Infinity ? Infinity : z + Math.exp(-z));
}

function computeGumbelTail(y: number, mu: number, beta: number, side: int): number {
  checkExtendedLocationScale(y, mu, beta);
  return computeTailFromLogHazard(-standardize(y, mu, beta), -side);
}

export function gumbel_lcdf(y: number, mu: number, beta: number): number {
  return computeGumbelTail(y, mu, beta, LOWER);
}

export function gumbel_lccdf(y: number, mu: number, beta: number): number {
  return computeGumbelTail(y, mu, beta, UPPER);
}

export function checkInterval(alpha: number, beta: number): void {
  checkFinite("lower bound", alpha);
  checkFinite("upper bound", beta);
  checkDomain(beta > alpha, "upper bound", beta, "above the lower bound");
}

export function uniform_lpdf(y: number, alpha: number, beta: number): number {
  checkNotNaN("variate", y);
  checkInterval(alpha, beta);
  return (y < alpha || y > beta ? -Infinity : 0) - Math.log(beta - alpha);
}

export function computeUniformTail(y: number, alpha: number, beta: number, side: int): number {
  checkNotNaN("variate", y);
  checkInterval(alpha, beta);
  const inside = side === LOWER ? y - alpha : beta - y;
  const outside = side === LOWER ? beta - y : y - alpha;
  return inside <= 0 ? -Infinity : outside < 0 ? 0 : -Math.log1p(outside / inside);
}

export function uniform_lcdf(y: number, alpha: number, beta: number): number {
  return computeUniformTail(y, alpha, beta, LOWER);
}

export function uniform_lccdf(y: number, alpha: number, beta: number): number {
  return computeUniformTail(y, alpha, beta, UPPER);
}

/** Uses the asymptotic series of log I₀(κ) - κ, whose next term is below 1e-16 for a large `kappa`. */
function computeStableVonMises(angle: number, kappa: number): number {
  const chord = 2 * Math.sin(0.5 * angle);
  return 0.5 * (Math.log(kappa) - LOG_TWO_PI - kappa * chord * chord) - (1 / 8 + 1 / 16 / kappa) / kappa;
}

export function von_mises_lpdf(y: number, mu: number, kappa: number): number {
  checkFinite("variate", y);
  checkFinite("location", mu);
  checkNonNegativeFinite("concentration", kappa);
  return selectStableForm(
    isLargeShape(kappa),
    computeStableVonMises(y - mu, kappa),
    -LOG_TWO_PI - logBesselI(0, kappa) + kappa * Math.cos(y - mu),
    kappa,
  );
}

function computeVonMisesTail(y: number, mu: number, kappa: number, side: int): number {
  checkDomain(Math.abs(y) <= Math.PI, "variate", y, "from -pi to pi");
  checkFinite("location", mu);
  checkPositiveFinite("concentration", kappa);
  return logVonMisesCdf(side * y, side * mu, kappa);
}

export function von_mises_lcdf(y: number, mu: number, kappa: number): number {
  return computeVonMisesTail(y, mu, kappa, LOWER);
}

export function von_mises_lccdf(y: number, mu: number, kappa: number): number {
  return computeVonMisesTail(y, mu, kappa, UPPER);
}

export function logVonMisesCdf_partials(y: number, mu: number, kappa: number, _result: number): number[] {
  return [
    logVonMisesCdfPartial(0, y, mu, kappa),
    logVonMisesCdfPartial(1, y, mu, kappa),
    logVonMisesCdfPartial(2, y, mu, kappa),
  ];
}
