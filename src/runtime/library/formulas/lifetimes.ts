// Distributions of positive values whose hazard has a closed form.
import {
  checkFinite,
  checkNonNegative,
  checkNotNaN,
  checkPositive,
  checkPositiveFinite,
  checkShapeScale,
} from "../../../math/formulas/checks.js";
import { LOWER, UPPER } from "../../../math/formulas/constants.js";
import { computeLogPower, log1p_exp, log_inv_logit } from "../../../math/formulas/log-scale.js";
import { checkDomain, summand, type int } from "../../../math/intrinsics.js";
import { computeTailFromLogHazard, convertTail, getDegenerateTail, standardize } from "./families.js";

/** log((y / sigma)^alpha), as separate logarithms that the optimizer can hoist out of a loop. */
function computeLogScaledPower(y: number, alpha: number, sigma: number): number {
  return alpha * (Math.log(y) - Math.log(sigma));
}

export function weibull_lpdf(y: number, alpha: number, sigma: number): number {
  checkFinite("variate", y);
  checkShapeScale(alpha, sigma);
  const x = y < 0 ? 1 : y;
  return (
    summand(y < 0 ? -Infinity : 0, y, alpha, sigma) +
    Math.log(alpha) -
    alpha * Math.log(sigma) +
    computeLogPower(alpha - 1, Math.log(x)) -
    Math.exp(computeLogScaledPower(x, alpha, sigma))
  );
}

function computeWeibullTail(y: number, alpha: number, sigma: number, side: int): number {
  checkNonNegative("variate", y);
  checkShapeScale(alpha, sigma);
  return computeTailFromLogHazard(computeLogScaledPower(y, alpha, sigma), side);
}

export function weibull_lcdf(y: number, alpha: number, sigma: number): number {
  return computeWeibullTail(y, alpha, sigma, LOWER);
}

export function weibull_lccdf(y: number, alpha: number, sigma: number): number {
  return computeWeibullTail(y, alpha, sigma, UPPER);
}

export function frechet_lpdf(y: number, alpha: number, sigma: number): number {
  checkPositive("variate", y);
  checkShapeScale(alpha, sigma);
  return (
    Math.log(alpha) +
    alpha * Math.log(sigma) -
    (alpha + 1) * Math.log(y) -
    Math.exp(-computeLogScaledPower(y, alpha, sigma))
  );
}

function computeFrechetTail(y: number, alpha: number, sigma: number, side: int): number {
  checkPositive("variate", y);
  checkShapeScale(alpha, sigma);
  return computeTailFromLogHazard(-computeLogScaledPower(y, alpha, sigma), -side);
}

export function frechet_lcdf(y: number, alpha: number, sigma: number): number {
  return computeFrechetTail(y, alpha, sigma, LOWER);
}

export function frechet_lccdf(y: number, alpha: number, sigma: number): number {
  return computeFrechetTail(y, alpha, sigma, UPPER);
}

export function rayleigh_lpdf(y: number, sigma: number): number {
  checkPositive("variate", y);
  checkPositive("scale", sigma);
  const z = y / sigma;
  return Math.log(y) - 2 * Math.log(sigma) - 0.5 * (z * z);
}

function computeRayleighTail(y: number, sigma: number, side: int): number {
  checkNonNegative("variate", y);
  checkPositive("scale", sigma);
  return computeTailFromLogHazard(computeLogScaledPower(y, 2, sigma) - Math.LN2, side);
}

export function rayleigh_lcdf(y: number, sigma: number): number {
  return computeRayleighTail(y, sigma, LOWER);
}

export function rayleigh_lccdf(y: number, sigma: number): number {
  return computeRayleighTail(y, sigma, UPPER);
}

export function loglogistic_lpdf(y: number, alpha: number, beta: number): number {
  checkPositiveFinite("variate", y);
  checkShapeScale(beta, alpha);
  return (
    summand(Math.log(beta), alpha, beta) -
    beta * Math.log(alpha) +
    summand((beta - 1) * Math.log(y), y, alpha, beta) -
    2 * log1p_exp(computeLogScaledPower(y, beta, alpha))
  );
}

/** Not a Stan function, but `loglogistic_cdf` comes from it. */
export function loglogistic_lcdf(y: number, alpha: number, beta: number): number {
  checkNonNegative("variate", y);
  checkShapeScale(beta, alpha);
  return log_inv_logit(computeLogScaledPower(y, beta, alpha));
}

export function pareto_lpdf(y: number, yMin: number, alpha: number): number {
  checkNotNaN("variate", y);
  checkShapeScale(alpha, yMin);
  return (
    summand(y < yMin ? -Infinity : 0, y, yMin, alpha) +
    Math.log(alpha) +
    alpha * Math.log(yMin) -
    (alpha + 1) * Math.log(y > 0 ? y : 1)
  );
}

function computeParetoTail(y: number, yMin: number, alpha: number, side: int): number {
  checkNonNegative("variate", y);
  checkShapeScale(alpha, yMin);
  return y < yMin
    ? getDegenerateTail(UPPER, side)
    : convertTail(UPPER, -alpha * Math.log1p(standardize(y, yMin, yMin)), side);
}

export function pareto_lcdf(y: number, yMin: number, alpha: number): number {
  return computeParetoTail(y, yMin, alpha, LOWER);
}

export function pareto_lccdf(y: number, yMin: number, alpha: number): number {
  return computeParetoTail(y, yMin, alpha, UPPER);
}

function computeParetoLogDistance(y: number, mu: number, lambda: number, alpha: number): number {
  checkDomain(y >= mu, "variate", y, "at least the location");
  checkShapeScale(alpha, lambda);
  return Math.log1p(standardize(y, mu, lambda));
}

export function pareto_type_2_lpdf(y: number, mu: number, lambda: number, alpha: number): number {
  const logDistance = computeParetoLogDistance(y, mu, lambda, alpha);
  return Math.log(alpha) - Math.log(lambda) - (alpha + 1) * logDistance;
}

function computeParetoType2Tail(y: number, mu: number, lambda: number, alpha: number, side: int): number {
  return convertTail(UPPER, -alpha * computeParetoLogDistance(y, mu, lambda, alpha), side);
}

export function pareto_type_2_lcdf(y: number, mu: number, lambda: number, alpha: number): number {
  return computeParetoType2Tail(y, mu, lambda, alpha, LOWER);
}

export function pareto_type_2_lccdf(y: number, mu: number, lambda: number, alpha: number): number {
  return computeParetoType2Tail(y, mu, lambda, alpha, UPPER);
}
