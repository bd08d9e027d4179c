// Constants, arithmetic, rounding and the elementary functions. As in Stan, the domain checks here accept NaN.
import { checkFinite } from "../../../math/formulas/checks.js";
import { oneMinusExp } from "../../../math/formulas/series.js";
import { checkDomain, type int } from "../../../math/intrinsics.js";

export function pi(): number {
  return Math.PI;
}

export function e(): number {
  return Math.E;
}

export function sqrt2(): number {
  return Math.SQRT2;
}

export function not_a_number(): number {
  return NaN;
}

export function positive_infinity(): number {
  return Infinity;
}

export function negative_infinity(): number {
  return -Infinity;
}

export function machine_precision(): number {
  return 2.220446049250313e-16;
}

export function log2$0(): number {
  return Math.LN2;
}

export function log10$0(): number {
  return Math.LN10;
}

export function abs(x: number): number {
  return Math.abs(x);
}

export function floor(x: number): number {
  return Math.floor(x);
}

export function ceil(x: number): number {
  return Math.ceil(x);
}

export function trunc(x: number): number {
  return Math.trunc(x);
}

export function sqrt(x: number): number {
  return Math.sqrt(x);
}

export function cbrt(x: number): number {
  return Math.cbrt(x);
}

export function exp(x: number): number {
  return Math.exp(x);
}

export function expm1(x: number): number {
  return -oneMinusExp(x);
}

export function expm1_partials(x: number, _result: number): number[] {
  return [Math.exp(x)];
}

export function log(x: number): number {
  return Math.log(x);
}

export function log2(x: number): number {
  return Math.log2(x);
}

export function log10(x: number): number {
  return Math.log10(x);
}

export function sin(x: number): number {
  return Math.sin(x);
}

export function cos(x: number): number {
  return Math.cos(x);
}

export function tan(x: number): number {
  return Math.tan(x);
}

export function asin(x: number): number {
  return Math.asin(x);
}

export function acos(x: number): number {
  return Math.acos(x);
}

export function atan(x: number): number {
  return Math.atan(x);
}

export function sinh(x: number): number {
  return Math.sinh(x);
}

export function cosh(x: number): number {
  return Math.cosh(x);
}

export function tanh(x: number): number {
  const complement = oneMinusExp(-2 * Math.abs(x));
  const magnitude = complement / (2 - complement);
  return x < 0 ? -magnitude : magnitude;
}

export function tanh_partials(x: number, _result: number): number[] {
  const small = Math.exp(-2 * Math.abs(x));
  return [(4 * small) / ((1 + small) * (1 + small))];
}

export function asinh(x: number): number {
  return Math.asinh(x);
}

export function acosh(x: number): number {
  checkDomain(!(x < 1), "x", x, "1 or more");
  return Math.acosh(x);
}

export function atanh(x: number): number {
  checkDomain(!(Math.abs(x) > 1), "x", x, "from -1 to 1");
  return Math.atanh(x);
}

export function log1p(x: number): number {
  checkDomain(!(x < -1), "x", x, "-1 or more");
  return Math.log1p(x);
}

export function log1m(x: number): number {
  checkDomain(!(x > 1), "x", x, "at most 1");
  return Math.log1p(-x);
}

export function atan2(y: number, x: number): number {
  return Math.atan2(y, x);
}

export function hypot(x: number, y: number): number {
  return Math.hypot(x, y);
}

export function pow(x: number, y: number): number {
  return Math.pow(x, y);
}

export function exp2(x: number): number {
  return Math.pow(2, x);
}

export function ldexp(x: number, n: int): number {
  // In two steps, since 2^n alone may be out of range.
  const half = Math.trunc(0.5 * n);
  return x * Math.pow(2, half) * Math.pow(2, n - half);
}

export function square(x: number): number {
  return x * x;
}

export function inv(x: number): number {
  return 1 / x;
}

export function inv_sqrt(x: number): number {
  return 1 / Math.sqrt(x);
}

export function inv_square(x: number): number {
  return 1 / (x * x);
}

export function inv_square_partials(x: number, result: number): number[] {
  return [(-2 * result) / x];
}

export function fma(x: number, y: number, z: number): number {
  return x * y + z;
}

export function squared_distance(x: number, y: number): number {
  checkFinite("x", x);
  checkFinite("y", y);
  return square(x - y);
}

export function round(x: number): number {
  // Ties round away from zero. Adding exactly 0.5 would also round up the largest double below 0.5.
  return Math.trunc(x + (x < 0 ? -0.49999999999999994 : 0.49999999999999994));
}

export function fmax(x: number, y: number): number {
  return x > y || Number.isNaN(y) ? x : y;
}

export function fmin(x: number, y: number): number {
  return x < y || Number.isNaN(y) ? x : y;
}

export function fdim(x: number, y: number): number {
  return x <= y ? 0 : x - y;
}

export function fmod_partials(x: number, y: number, result: number): number[] {
  return [1, -round((x - result) / y)];
}

export function step(x: number): number {
  return x < 0 ? 0 : 1;
}

export function int_step(x: number): int {
  return x > 0 ? 1 : 0;
}

export function is_nan(x: number): int {
  return Number.isNaN(x) ? 1 : 0;
}

export function is_inf(x: number): int {
  return Math.abs(x) === Infinity ? 1 : 0;
}

export function binary_log_loss(y: int, p: number): number {
  if (y === 0) return -log1m(p);
  return -Math.log(p);
}
