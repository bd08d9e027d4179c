// One draw from each continuous distribution.
import {
  checkDegreesOfFreedom,
  checkFinite,
  checkLocationScale,
  checkNonNegativeFinite,
  checkPositiveFinite,
  checkProbability,
  checkShapeRate,
  checkShapes,
  checkShapeScale,
} from "../../../math/formulas/checks.js";
import { logit } from "../../../math/formulas/log-scale.js";
import type { Rng } from "../../../math/random/rng.js";
import { drawBeta, drawExponential, drawGamma } from "../../../math/random/variates.js";
import { checkProportion } from "../formulas/gamma-family.js";
import { checkInterval } from "../formulas/location-scale.js";

export function std_normal_rng(rng: Rng): number {
  return rng.normal();
}

export function normal_rng(rng: Rng, mu: number, sigma: number): number {
  checkLocationScale(mu, sigma);
  return mu + sigma * rng.normal();
}

export function lognormal_rng(rng: Rng, mu: number, sigma: number): number {
  return Math.exp(normal_rng(rng, mu, sigma));
}

export function exp_mod_normal_rng(rng: Rng, mu: number, sigma: number, lambda: number): number {
  return normal_rng(rng, mu, sigma) + exponential_rng(rng, lambda);
}

export function skew_normal_rng(rng: Rng, mu: number, sigma: number, alpha: number): number {
  checkLocationScale(mu, sigma);
  checkFinite("shape", alpha);
  const z = rng.normal();
  return mu + sigma * (rng.normal() < alpha * z ? z : -z);
}

export function student_t_rng(rng: Rng, nu: number, mu: number, sigma: number): number {
  checkDegreesOfFreedom(nu);
  checkLocationScale(mu, sigma);
  return mu + sigma * rng.normal() * Math.sqrt((0.5 * nu) / drawGamma(rng, 0.5 * nu));
}

function drawCauchy(rng: Rng): number {
  return Math.tan(Math.PI * (rng.uniform() - 0.5));
}

export function cauchy_rng(rng: Rng, mu: number, sigma: number): number {
  checkLocationScale(mu, sigma);
  return mu + sigma * drawCauchy(rng);
}

export function logistic_rng(rng: Rng, mu: number, sigma: number): number {
  checkLocationScale(mu, sigma);
  return mu + sigma * logit(rng.uniform());
}

export function double_exponential_rng(rng: Rng, mu: number, sigma: number): number {
  return skew_double_exponential_rng(rng, mu, sigma, 0.5);
}

export function skew_double_exponential_rng(rng: Rng, mu: number, sigma: number, tau: number): number {
  checkLocationScale(mu, sigma);
  checkProbability("skewness", tau);
  return mu + (0.5 * sigma * drawExponential(rng)) / (rng.uniform() < tau ? tau - 1 : tau);
}

export function gumbel_rng(rng: Rng, mu: number, beta: number): number {
  checkLocationScale(mu, beta);
  return mu - beta * Math.log(drawExponential(rng));
}

export function uniform_rng(rng: Rng, alpha: number, beta: number): number {
  checkInterval(alpha, beta);
  // The offset is added in two halves, since beta - alpha may overflow.
  const halfOffset = (0.5 * beta - 0.5 * alpha) * rng.uniform();
  return Math.min(alpha + halfOffset + halfOffset, beta);
}

/** Best and Fisher's wrapped Cauchy envelope (Applied Statistics 28, 1979), in half angles, which do not cancel. */
export function von_mises_rng(rng: Rng, mu: number, kappa: number): number {
  checkFinite("location", mu);
  checkNonNegativeFinite("concentration", kappa);
  const minEnvelope = 0.5 + 0.25 / (Math.hypot(0.5, kappa) + kappa);
  const envelopeScale = Math.sqrt((0.5 * minEnvelope) / (0.5 * minEnvelope + kappa));
  // As in Stan, draws are within pi of the location reduced to [0, 2 pi).
  const center = mu - 2 * Math.PI * Math.floor(mu / (2 * Math.PI));
  for (;;) {
    const halfAngle = Math.atan(envelopeScale * drawCauchy(rng));
    const c = minEnvelope + 2 * (kappa * Math.sin(halfAngle) ** 2);
    if (rng.uniform() <= c * Math.exp(1 - c)) return center + 2 * halfAngle;
  }
}

export function exponential_rng(rng: Rng, beta: number): number {
  checkPositiveFinite("inverse scale", beta);
  return drawExponential(rng) / beta;
}

export function gamma_rng(rng: Rng, alpha: number, beta: number): number {
  checkShapeRate(alpha, beta);
  return drawGamma(rng, alpha) / beta;
}

export function inv_gamma_rng(rng: Rng, alpha: number, beta: number): number {
  checkShapeScale(alpha, beta);
  return beta / drawGamma(rng, alpha);
}

export function chi_square_rng(rng: Rng, nu: number): number {
  checkDegreesOfFreedom(nu);
  return 2 * drawGamma(rng, 0.5 * nu);
}

export function inv_chi_square_rng(rng: Rng, nu: number): number {
  return 1 / chi_square_rng(rng, nu);
}

export function scaled_inv_chi_square_rng(rng: Rng, nu: number, s: number): number {
  checkPositiveFinite("scale", s);
  return (nu / chi_square_rng(rng, nu)) * s * s;
}

export function beta_rng(rng: Rng, alpha: number, beta: number): number {
  checkShapes(alpha, beta);
  return drawBeta(rng, alpha, beta);
}

export function beta_proportion_rng(rng: Rng, mu: number, kappa: number): number {
  checkProportion(mu, kappa);
  return drawBeta(rng, mu * kappa, (1 - mu) * kappa);
}

export function weibull_rng(rng: Rng, alpha: number, sigma: number): number {
  checkShapeScale(alpha, sigma);
  return sigma * Math.exp(Math.log(drawExponential(rng)) / alpha);
}

export function frechet_rng(rng: Rng, alpha: number, sigma: number): number {
  checkShapeScale(alpha, sigma);
  return sigma / weibull_rng(rng, alpha, 1);
}

export function rayleigh_rng(rng: Rng, sigma: number): number {
  checkPositiveFinite("scale", sigma);
  return sigma * Math.sqrt(2 * drawExponential(rng));
}

export function loglogistic_rng(rng: Rng, alpha: number, beta: number): number {
  checkShapeScale(beta, alpha);
  return alpha * Math.exp(logit(rng.uniform()) / beta);
}

export function pareto_rng(rng: Rng, yMin: number, alpha: number): number {
  checkShapeScale(alpha, yMin);
  return yMin * Math.exp(drawExponential(rng) / alpha);
}

export function pareto_type_2_rng(rng: Rng, mu: number, lambda: number, alpha: number): number {
  checkFinite("location", mu);
  checkShapeScale(alpha, lambda);
  return mu + lambda * Math.expm1(drawExponential(rng) / alpha);
}
