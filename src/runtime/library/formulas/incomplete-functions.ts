// Stan's incomplete gamma and beta functions, and the partials of their log tails.
import { checkNonNegativeFinite, checkProbability, checkShapes } from "../../../math/formulas/checks.js";
import { LOWER, UPPER } from "../../../math/formulas/constants.js";
import { inv_logit, logit } from "../../../math/formulas/log-scale.js";
import { checkDomain, type int } from "../../../math/intrinsics.js";
import {
  betaLogitQuantile,
  logBetaOrderPartial,
  logBetaTail,
  logBetaTailPartial,
  logGammaTail,
  logGammaTailPartial,
} from "../../../math/special/index.js";

export function logGammaTail_partials(a: number, x: number, side: int, _result: number): number[] {
  return [logGammaTailPartial(0, a, x, side), logGammaTailPartial(1, a, x, side), 0];
}

export function logBetaTail_partials(a: number, b: number, t: number, side: int, _result: number): number[] {
  return [
    logBetaTailPartial(0, a, b, t, side),
    logBetaTailPartial(1, a, b, t, side),
    logBetaTailPartial(2, a, b, t, side),
    0,
  ];
}

function computeIncompleteGamma(a: number, z: number, side: int): number {
  checkDomain(!(a <= 0), "shape", a, "positive");
  checkDomain(!(z < 0), "limit", z, "zero or more");
  return Math.exp(logGammaTail(a, z, side));
}

export function gamma_p(a: number, z: number): number {
  return computeIncompleteGamma(a, z, LOWER);
}

export function gamma_q(a: number, z: number): number {
  return computeIncompleteGamma(a, z, UPPER);
}

export function inc_beta(a: number, b: number, x: number): number {
  checkNonNegativeFinite("first shape", a);
  checkNonNegativeFinite("second shape", b);
  checkDomain(a + b > 0, "the sum of the shapes", a + b, "positive");
  checkProbability("limit", x);
  // A shape of zero puts all the mass at one end.
  return a === 0 ? 1 : b === 0 ? 0 : Math.exp(logBetaTail(a, b, logit(x), LOWER));
}

export function inv_inc_beta(a: number, b: number, p: number): number {
  checkShapes(a, b);
  checkProbability("probability", p);
  return inv_logit(betaLogitQuantile(a, b, p));
}

export function betaLogitQuantile_partials(a: number, b: number, p: number, t: number): number[] {
  const byT = logBetaTailPartial(2, a, b, t, LOWER);
  return [-logBetaTailPartial(0, a, b, t, LOWER) / byT, -logBetaTailPartial(1, a, b, t, LOWER) / byT, 1 / (p * byT)];
}

export function logBetaOrder_partials(a: number, b: number, c: int, d: number, side: int, _result: number): number[] {
  return [
    logBetaOrderPartial(0, a, b, c, d, side),
    logBetaOrderPartial(1, a, b, c, d, side),
    0,
    logBetaOrderPartial(3, a, b, c, d, side),
    0,
  ];
}
