// Stan's Bessel, Lambert and hypergeometric functions: their checks, and the partials of what they call.
import { checkFinite, checkNonNegative, checkNotNaN } from "../../../math/formulas/checks.js";
import { MAX_BESSEL_ORDER } from "../../../math/formulas/constants.js";
import { checkDomain, type int } from "../../../math/intrinsics.js";
import {
  gaussHypergeometric,
  gaussHypergeometricPartial,
  integerBesselI,
  integerBesselJ,
  integerBesselK,
  integerBesselY,
  lambertW,
  logBesselI,
  logBesselIPartial,
} from "../../../math/special/index.js";

function checkBesselOrder(v: int): void {
  checkDomain(Math.abs(v) <= MAX_BESSEL_ORDER, "order", v, "within a million of zero");
}

function checkNonNegativeOrNaN(z: number): void {
  checkDomain(!(z < 0), "z", z, "zero or more");
}

export function bessel_first_kind(v: int, z: number): number {
  checkBesselOrder(v);
  checkNotNaN("z", z);
  return integerBesselJ(v, z);
}

export function integerBesselJ_partials(v: int, z: number, _result: number): number[] {
  return [0, 0.5 * (integerBesselJ(v - 1, z) - integerBesselJ(v + 1, z))];
}

export function bessel_second_kind(v: int, z: number): number {
  checkBesselOrder(v);
  checkNonNegativeOrNaN(z);
  return integerBesselY(v, z);
}

export function integerBesselY_partials(v: int, z: number, _result: number): number[] {
  return [0, 0.5 * (integerBesselY(v - 1, z) - integerBesselY(v + 1, z))];
}

export function modified_bessel_first_kind(v: int, z: number): number {
  checkNotNaN("z", z);
  return integerBesselI(v, z);
}

export function integerBesselI_partials(v: int, z: number, _result: number): number[] {
  return [0, 0.5 * (integerBesselI(v - 1, z) + integerBesselI(v + 1, z))];
}

export function modified_bessel_second_kind(v: int, z: number): number {
  checkNonNegativeOrNaN(z);
  return integerBesselK(v, z);
}

export function integerBesselK_partials(v: int, z: number, _result: number): number[] {
  return [0, -0.5 * (integerBesselK(v - 1, z) + integerBesselK(v + 1, z))];
}

export function log_modified_bessel_first_kind(v: number, z: number): number {
  checkDomain(v >= -1, "order", v, "-1 or more");
  checkNonNegative("z", z);
  return logBesselI(v, z);
}

export function logBesselI_partials(v: number, z: number, _result: number): number[] {
  return [logBesselIPartial(0, v, z), logBesselIPartial(1, v, z)];
}

export function lambert_w0(x: number): number {
  checkDomain(x >= -1 / Math.E, "x", x, "-1/e or more");
  return lambertW(x, 0);
}

export function lambert_wm1(x: number): number {
  checkDomain(x >= -1 / Math.E && x <= 0, "x", x, "from -1/e to 0");
  return lambertW(x, -1);
}

export function lambertW_partials(x: number, branch: int, w: number): number[] {
  return [x === 0 && branch === 0 ? 1 : w / (1 + w) / x, 0];
}

export function hypergeometric_1F0(a: number, z: number): number {
  checkDomain(Math.abs(z) < 1, "z", z, "above -1 and below 1");
  return Math.exp(-a * Math.log1p(-z));
}

export function hypergeometric_2F1(a: number, b: number, c: number, z: number): number {
  checkFinite("a1", a);
  checkFinite("a2", b);
  checkFinite("b1", c);
  checkFinite("z", z);
  const value = gaussHypergeometric(a, b, c, z);
  checkDomain(
    !Number.isNaN(value),
    "z",
    z,
    "where the series converges, and keeps half its digits, for these a1, a2 and b1",
  );
  return value;
}

export function gaussHypergeometric_partials(a: number, b: number, c: number, z: number, _result: number): number[] {
  return [
    gaussHypergeometricPartial(0, a, b, c, z),
    gaussHypergeometricPartial(1, a, b, c, z),
    gaussHypergeometricPartial(2, a, b, c, z),
    a * b === 0 ? 0 : ((a * b) / c) * gaussHypergeometric(a + 1, b + 1, c + 1, z),
  ];
}
