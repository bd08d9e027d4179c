// First passage through the upper boundary of a Wiener diffusion. The forms that take a precision for the derivatives
// ignore it: they are always computed in full.
import {
  checkFinite,
  checkNonNegativeFinite,
  checkOpenUnitInterval,
  checkPositive,
  checkPositiveFinite,
  checkProbability,
} from "../../../math/formulas/checks.js";
import { DENSITY, LOWER, UPPER } from "../../../math/formulas/constants.js";
import { checkDomain, type int } from "../../../math/intrinsics.js";
import { logWiener, logWienerPartial } from "../../../math/special/index.js";

function checkDiffusion(y: number, a: number, t0: number, v: number): void {
  checkPositiveFinite("boundary separation", a);
  checkNonNegativeFinite("non-decision time", t0);
  checkFinite("drift rate", v);
  checkDomain(y > t0 && y < Infinity, "variate", y, "finite and above the non-decision time");
}

function evaluateDiffusion(
  y: number,
  a: number,
  t0: number,
  w: number,
  v: number,
  sv: number,
  sw: number,
  st0: number,
  side: int,
): number {
  checkDiffusion(y, a, t0, v);
  checkOpenUnitInterval("bias", w);
  checkNonNegativeFinite("variability of the drift rate", sv);
  checkNonNegativeFinite("variability of the non-decision time", st0);
  checkDomain(
    sw >= 0 && 0.5 * sw < Math.min(w, 1 - w),
    "variability of the bias",
    sw,
    "zero or more, and keep the bias between 0 and 1",
  );
  const value = logWiener(y - t0, a, w, v, sv, sw, st0, side);
  checkDomain(!Number.isNaN(value), "variate", y, "near enough to the distribution's mass to integrate");
  return value;
}

export function logWiener_partials(
  t: number,
  a: number,
  w: number,
  v: number,
  sv: number,
  sw: number,
  st0: number,
  side: int,
  _result: number,
): number[] {
  return [
    logWienerPartial(0, t, a, w, v, sv, sw, st0, side),
    logWienerPartial(1, t, a, w, v, sv, sw, st0, side),
    logWienerPartial(2, t, a, w, v, sv, sw, st0, side),
    logWienerPartial(3, t, a, w, v, sv, sw, st0, side),
    logWienerPartial(4, t, a, w, v, sv, sw, st0, side),
    logWienerPartial(5, t, a, w, v, sv, sw, st0, side),
    logWienerPartial(6, t, a, w, v, sv, sw, st0, side),
    0,
  ];
}

export function wiener_lpdf(y: number, a: number, t0: number, w: number, v: number): number {
  checkDiffusion(y, a, t0, v);
  checkPositive("non-decision time", t0);
  checkProbability("bias", w);
  return logWiener(y - t0, a, w, v, 0, 0, 0, DENSITY);
}

export function wiener_lpdf$6(y: number, a: number, t0: number, w: number, v: number, sv: number): number {
  return evaluateDiffusion(y, a, t0, w, v, sv, 0, 0, DENSITY);
}

export function wiener_lpdf$7(
  y: number,
  a: number,
  t0: number,
  w: number,
  v: number,
  sv: number,
  _precision: number,
): number {
  return evaluateDiffusion(y, a, t0, w, v, sv, 0, 0, DENSITY);
}

export function wiener_lpdf$8(
  y: number,
  a: number,
  t0: number,
  w: number,
  v: number,
  sv: number,
  sw: number,
  st0: number,
): number {
  return evaluateDiffusion(y, a, t0, w, v, sv, sw, st0, DENSITY);
}

export function wiener_lpdf$9(
  y: number,
  a: number,
  t0: number,
  w: number,
  v: number,
  sv: number,
  sw: number,
  st0: number,
  _precision: number,
): number {
  return evaluateDiffusion(y, a, t0, w, v, sv, sw, st0, DENSITY);
}

export function wiener_lcdf_unnorm(y: number, a: number, t0: number, w: number, v: number): number {
  return evaluateDiffusion(y, a, t0, w, v, 0, 0, 0, LOWER);
}

export function wiener_lcdf_unnorm$6(
  y: number,
  a: number,
  t0: number,
  w: number,
  v: number,
  _precision: number,
): number {
  return evaluateDiffusion(y, a, t0, w, v, 0, 0, 0, LOWER);
}

export function wiener_lcdf_unnorm$8(
  y: number,
  a: number,
  t0: number,
  w: number,
  v: number,
  sv: number,
  sw: number,
  st0: number,
): number {
  return evaluateDiffusion(y, a, t0, w, v, sv, sw, st0, LOWER);
}

export function wiener_lcdf_unnorm$9(
  y: number,
  a: number,
  t0: number,
  w: number,
  v: number,
  sv: number,
  sw: number,
  st0: number,
  _precision: number,
): number {
  return evaluateDiffusion(y, a, t0, w, v, sv, sw, st0, LOWER);
}

export function wiener_lccdf_unnorm(y: number, a: number, t0: number, w: number, v: number): number {
  return evaluateDiffusion(y, a, t0, w, v, 0, 0, 0, UPPER);
}

export function wiener_lccdf_unnorm$6(
  y: number,
  a: number,
  t0: number,
  w: number,
  v: number,
  _precision: number,
): number {
  return evaluateDiffusion(y, a, t0, w, v, 0, 0, 0, UPPER);
}

export function wiener_lccdf_unnorm$8(
  y: number,
  a: number,
  t0: number,
  w: number,
  v: number,
  sv: number,
  sw: number,
  st0: number,
): number {
  return evaluateDiffusion(y, a, t0, w, v, sv, sw, st0, UPPER);
}

export function wiener_lccdf_unnorm$9(
  y: number,
  a: number,
  t0: number,
  w: number,
  v: number,
  sv: number,
  sw: number,
  st0: number,
  _precision: number,
): number {
  return evaluateDiffusion(y, a, t0, w, v, sv, sw, st0, UPPER);
}
