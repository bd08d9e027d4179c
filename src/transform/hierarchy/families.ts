// The normal approximation of each univariate family, on the scale on which its variate is usually unconstrained.
// A precision is the Fisher information for the location on that scale, or the inverse variance where that is simpler.
import type { Expression } from "../../checker/typed-tree.js";
import {
  add,
  applyElementwise,
  divide,
  isLiteral,
  log,
  multiply,
  square,
  subtract,
  type Operand,
} from "./expressions.js";

export interface Approximation {
  readonly link: "identity" | "log" | "logit";
  /** The link applies to the variate minus this. */
  readonly shift?: Expression;
  readonly location: Operand;
  readonly precision: Operand;
  /** For a symmetric family on the real line: the approximation for a variate that is restricted to be positive. */
  readonly positive?: Approximation;
}

/** Takes the arguments that follow the variate. */
type Family = (...args: Expression[]) => Approximation;

const approximateLog = (location: Operand, precision: Operand, shift?: Expression): Approximation => ({
  link: "log",
  location,
  precision,
  shift,
});

/**
 * `information` is that for the location at unit scale. `halfPrecision` is that for the log scale of the family's
 * positive half, and is given only for a symmetric family.
 */
function approximateLocationScale(
  location: Expression,
  scale: Expression,
  information: Operand,
  halfPrecision?: Operand,
): Approximation {
  const precision = divide(information, square(scale));
  if (halfPrecision === undefined) return { link: "identity", location, precision };
  // The log of a positive normal variate has this mode, and the curvature (mode / scale)^2 + 1 there.
  const mode = divide(add(location, applyElementwise("sqrt", add(square(location), multiply(4, square(scale))))), 2);
  const positive = isLiteral(location, 0)
    ? approximateLog(log(scale), halfPrecision)
    : approximateLog(log(mode), add(halfPrecision, multiply(precision, multiply(mode, location))));
  return { link: "identity", location, precision, positive };
}

const negate = (value: Expression): Expression => applyElementwise("minus", value);

export const FAMILIES: Readonly<Record<string, Family>> = {
  std_normal: () => ({ link: "identity", location: 0, precision: 1, positive: approximateLog(0, 2) }),
  normal: (mu, sigma) => approximateLocationScale(mu, sigma, 1, 2),
  student_t: (nu, mu, sigma) =>
    approximateLocationScale(mu, sigma, divide(add(nu, 1), add(nu, 3)), divide(multiply(2, nu), add(nu, 3))),
  cauchy: (mu, sigma) => approximateLocationScale(mu, sigma, 1 / 2, 1 / 2),
  logistic: (mu, sigma) => approximateLocationScale(mu, sigma, 1 / 3, (3 + Math.PI ** 2) / 9),
  double_exponential: (mu, sigma) => approximateLocationScale(mu, sigma, 1, 1),
  gumbel: (mu, beta) => approximateLocationScale(mu, beta, 1),
  skew_normal(xi, omega, alpha) {
    const deltaSquared = divide(square(alpha), add(1, square(alpha)));
    return approximateLocationScale(xi, omega, divide(1, subtract(1, multiply(2 / Math.PI, deltaSquared))));
  },
  skew_double_exponential: (mu, sigma, tau) =>
    approximateLocationScale(mu, sigma, multiply(multiply(4, tau), subtract(1, tau))),
  exp_mod_normal: (mu, sigma, lambda) => ({
    link: "identity",
    location: add(mu, divide(1, lambda)),
    precision: divide(1, add(square(sigma), divide(1, square(lambda)))),
  }),

  lognormal: (mu, sigma) => approximateLog(mu, divide(1, square(sigma))),
  loglogistic: (alpha, beta) => approximateLog(log(alpha), divide(square(beta), 3)),
  exponential: (beta) => approximateLog(negate(log(beta)), 1),
  weibull: (alpha, sigma) => approximateLog(log(sigma), square(alpha)),
  frechet: (alpha, sigma) => approximateLog(log(sigma), square(alpha)),
  rayleigh: (sigma) => approximateLog(log(sigma), 4),
  pareto: (minimum, alpha) => approximateLog(log(divide(minimum, alpha)), divide(alpha, add(alpha, 2)), minimum),
  pareto_type_2: (mu, lambda, alpha) => approximateLog(log(divide(lambda, alpha)), divide(alpha, add(alpha, 2)), mu),
  gamma: (alpha, beta) => approximateLog(log(divide(alpha, beta)), alpha),
  inv_gamma: (alpha, beta) => approximateLog(log(divide(beta, alpha)), alpha),
  chi_square: (nu) => approximateLog(log(nu), divide(nu, 2)),
  inv_chi_square: (nu) => approximateLog(negate(log(nu)), divide(nu, 2)),
  scaled_inv_chi_square: (nu, scale) => approximateLog(multiply(2, log(scale)), divide(nu, 2)),

  beta: (a, b) => ({ link: "logit", location: log(divide(a, b)), precision: divide(multiply(a, b), add(a, b)) }),
  beta_proportion: (mu, kappa) => ({
    link: "logit",
    location: applyElementwise("logit", mu),
    precision: multiply(kappa, multiply(mu, subtract(1, mu))),
  }),
};
