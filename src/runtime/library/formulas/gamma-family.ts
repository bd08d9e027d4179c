// The gamma distribution, its special cases and their inverses; and the beta.
import {
  checkDegreesOfFreedom,
  checkNonNegative,
  checkNotNaN,
  checkOpenUnitInterval,
  checkPositiveFinite,
  checkProbability,
  checkShapeRate,
  checkShapes,
  checkShapeScale,
} from "../../../math/formulas/checks.js";
import { LOWER, UPPER } from "../../../math/formulas/constants.js";
import { computeLogPower, logit } from "../../../math/formulas/log-scale.js";
import { lgammaPositive } from "../../../math/formulas/stirling.js";
import { selectStableForm, summand, type int } from "../../../math/intrinsics.js";
import { lgamma, logBetaTail, logGammaRatio, logGammaTail } from "../../../math/special/index.js";
import { convertTail } from "./families.js";
import { computeStableBeta, computeStableGamma, computeStableInvGamma, isLargeShape } from "./stable-forms.js";

/** Below this a standardized variate may underflow, and the leading term of its lower tail's series is exact. */
const MIN_STANDARD_VARIATE = 1e-100;

export function exponential_lpdf(y: number, beta: number): number {
  checkNonNegative("variate", y);
  checkPositiveFinite("inverse scale", beta);
  return Math.log(beta) - beta * y;
}

function computeExponentialTail(y: number, beta: number, side: int): number {
  checkNonNegative("variate", y);
  checkPositiveFinite("inverse scale", beta);
  return side === LOWER && beta * y < MIN_STANDARD_VARIATE
    ? Math.log(beta) + Math.log(y)
    : convertTail(UPPER, -beta * y, side);
}

export function exponential_lcdf(y: number, beta: number): number {
  return computeExponentialTail(y, beta, LOWER);
}

export function exponential_lccdf(y: number, beta: number): number {
  return computeExponentialTail(y, beta, UPPER);
}

export function gamma_lpdf(y: number, alpha: number, beta: number): number {
  checkPositiveFinite("variate", y);
  checkShapeRate(alpha, beta);
  return selectStableForm(
    isLargeShape(alpha),
    computeStableGamma(y, alpha, beta),
    alpha * Math.log(beta) - lgammaPositive(alpha) + (alpha - 1) * Math.log(y) - beta * y,
    alpha,
  );
}

/** A tail of the gamma distribution of rate 1, at x, whose logarithm `logX` stays finite where x underflows. */
function computeStandardGammaTail(alpha: number, x: number, logX: number, side: int): number {
  return selectStableForm(
    x < MIN_STANDARD_VARIATE && logX > -Infinity,
    convertTail(LOWER, alpha * logX - logGammaRatio(1, alpha), side),
    logGammaTail(alpha, x, side),
  );
}

function computeGammaTail(y: number, alpha: number, beta: number, side: int): number {
  checkNonNegative("variate", y);
  checkShapeRate(alpha, beta);
  return computeStandardGammaTail(alpha, beta * y, Math.log(beta) + Math.log(y), side);
}

export function gamma_lcdf(y: number, alpha: number, beta: number): number {
  return computeGammaTail(y, alpha, beta, LOWER);
}

export function gamma_lccdf(y: number, alpha: number, beta: number): number {
  return computeGammaTail(y, alpha, beta, UPPER);
}

/** Replaces a variate outside the support by 1, so that no other summand is NaN. */
function replaceNonPositive(y: number): number {
  return y > 0 ? y : 1;
}

export function inv_gamma_lpdf(y: number, alpha: number, beta: number): number {
  checkNotNaN("variate", y);
  checkShapeScale(alpha, beta);
  const x = replaceNonPositive(y);
  return selectStableForm(
    isLargeShape(alpha),
    computeStableInvGamma(y, alpha, beta / x, Math.log(beta)),
    summand(y > 0 ? 0 : -Infinity, y, alpha, beta) +
      alpha * Math.log(beta) -
      lgammaPositive(alpha) -
      (alpha + 1) * Math.log(x) -
      beta / x,
    alpha,
  );
}

function computeInvGammaTail(y: number, alpha: number, beta: number, side: int): number {
  checkNonNegative("variate", y);
  checkShapeScale(alpha, beta);
  return computeStandardGammaTail(alpha, beta / y, Math.log(beta) - Math.log(y), -side);
}

export function inv_gamma_lcdf(y: number, alpha: number, beta: number): number {
  return computeInvGammaTail(y, alpha, beta, LOWER);
}

export function inv_gamma_lccdf(y: number, alpha: number, beta: number): number {
  return computeInvGammaTail(y, alpha, beta, UPPER);
}

function computeChiSquareConstant(nu: number): number {
  return -0.5 * Math.LN2 * nu - lgamma(0.5 * nu);
}

export function chi_square_lpdf(y: number, nu: number): number {
  checkNonNegative("variate", y);
  checkDegreesOfFreedom(nu);
  return selectStableForm(
    isLargeShape(0.5 * nu),
    computeStableGamma(y, 0.5 * nu, 0.5),
    computeChiSquareConstant(nu) + computeLogPower(0.5 * nu - 1, y === Infinity ? 0 : Math.log(y)) - 0.5 * y,
    nu,
  );
}

function computeChiSquareTail(y: number, nu: number, side: int): number {
  checkDegreesOfFreedom(nu);
  return computeGammaTail(y, 0.5 * nu, 0.5, side);
}

export function chi_square_lcdf(y: number, nu: number): number {
  return computeChiSquareTail(y, nu, LOWER);
}

export function chi_square_lccdf(y: number, nu: number): number {
  return computeChiSquareTail(y, nu, UPPER);
}

export function inv_chi_square_lpdf(y: number, nu: number): number {
  checkNotNaN("variate", y);
  checkDegreesOfFreedom(nu);
  const x = replaceNonPositive(y);
  return selectStableForm(
    isLargeShape(0.5 * nu),
    computeStableInvGamma(y, 0.5 * nu, 0.5 / x, -Math.LN2),
    summand(y > 0 ? 0 : -Infinity, y, nu) + computeChiSquareConstant(nu) - (0.5 * nu + 1) * Math.log(x) - 0.5 / x,
    nu,
  );
}

function computeInvChiSquareTail(y: number, nu: number, side: int): number {
  checkDegreesOfFreedom(nu);
  return computeInvGammaTail(y, 0.5 * nu, 0.5, side);
}

export function inv_chi_square_lcdf(y: number, nu: number): number {
  return computeInvChiSquareTail(y, nu, LOWER);
}

export function inv_chi_square_lccdf(y: number, nu: number): number {
  return computeInvChiSquareTail(y, nu, UPPER);
}

export function scaled_inv_chi_square_lpdf(y: number, nu: number, s: number): number {
  checkNotNaN("variate", y);
  checkDegreesOfFreedom(nu);
  checkPositiveFinite("scale", s);
  const x = replaceNonPositive(y);
  const half = 0.5 * nu;
  return selectStableForm(
    isLargeShape(half),
    computeStableInvGamma(y, half, half * (s * (s / x)), Math.log(half) + 2 * Math.log(s)),
    summand(y > 0 ? 0 : -Infinity, y, nu, s) +
      half * Math.log(half) -
      lgamma(half) +
      nu * Math.log(s) -
      (half + 1) * Math.log(x) -
      half * s * (s / x),
    nu,
  );
}

function computeScaledInvChiSquareTail(y: number, nu: number, s: number, side: int): number {
  checkNonNegative("variate", y);
  checkDegreesOfFreedom(nu);
  checkPositiveFinite("scale", s);
  const logX = Math.log(0.5 * nu) + 2 * Math.log(s) - Math.log(y);
  return computeStandardGammaTail(0.5 * nu, 0.5 * nu * s * (s / y), logX, -side);
}

export function scaled_inv_chi_square_lcdf(y: number, nu: number, s: number): number {
  return computeScaledInvChiSquareTail(y, nu, s, LOWER);
}

export function scaled_inv_chi_square_lccdf(y: number, nu: number, s: number): number {
  return computeScaledInvChiSquareTail(y, nu, s, UPPER);
}

export function beta_lpdf(y: number, alpha: number, beta: number): number {
  checkProbability("variate", y);
  checkShapes(alpha, beta);
  return selectStableForm(
    isLargeShape(alpha + beta),
    computeStableBeta(alpha, beta, beta * y - alpha * (1 - y), Math.log(y), Math.log1p(-y)),
    lgammaPositive(alpha + beta) -
      lgammaPositive(alpha) -
      lgammaPositive(beta) +
      computeLogPower(alpha - 1, Math.log(y)) +
      computeLogPower(beta - 1, Math.log1p(-y)),
    alpha,
    beta,
  );
}

function computeBetaTail(y: number, alpha: number, beta: number, side: int): number {
  checkProbability("variate", y);
  checkShapes(alpha, beta);
  return logBetaTail(alpha, beta, logit(y), side);
}

export function beta_lcdf(y: number, alpha: number, beta: number): number {
  return computeBetaTail(y, alpha, beta, LOWER);
}

export function beta_lccdf(y: number, alpha: number, beta: number): number {
  return computeBetaTail(y, alpha, beta, UPPER);
}

export function checkProportion(mu: number, kappa: number): void {
  checkOpenUnitInterval("location", mu);
  checkPositiveFinite("precision", kappa);
}

export function beta_proportion_lpdf(y: number, mu: number, kappa: number): number {
  checkProbability("variate", y);
  checkProportion(mu, kappa);
  const alpha = mu * kappa;
  const beta = (1 - mu) * kappa;
  return selectStableForm(
    isLargeShape(kappa),
    computeStableBeta(alpha, beta, kappa * (y - mu), Math.log(y), Math.log1p(-y)),
    lgammaPositive(kappa) -
      lgammaPositive(alpha) -
      lgammaPositive(beta) +
      computeLogPower(alpha - 1, Math.log(y)) +
      computeLogPower(beta - 1, Math.log1p(-y)),
    mu,
    kappa,
  );
}

function computeBetaProportionTail(y: number, mu: number, kappa: number, side: int): number {
  checkProportion(mu, kappa);
  return computeBetaTail(y, mu * kappa, (1 - mu) * kappa, side);
}

export function beta_proportion_lcdf(y: number, mu: number, kappa: number): number {
  return computeBetaProportionTail(y, mu, kappa, LOWER);
}

export function beta_proportion_lccdf(y: number, mu: number, kappa: number): number {
  return computeBetaProportionTail(y, mu, kappa, UPPER);
}
