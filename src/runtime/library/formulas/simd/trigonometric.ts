// SIMD forms of the trigonometric and hyperbolic functions. Each is within 4 units in the last place.
import { oneMinusExp } from "../../../../math/formulas/series.js";
import { selectFastPath } from "../../../../math/intrinsics.js";
import { evaluatePolynomial } from "../../../../math/special/elementary.js";
import { computeCosine, computeSine } from "../../../../math/special/index.js";

/** pi / 2 in three parts. The first two have 33 bits, so that their products with a count below 2^20 are exact. */
const HALF_PI_HIGH = 1.5707963267341256;
const HALF_PI_MIDDLE = 6.077100506303966e-11;
const HALF_PI_LOW = 2.0222662487959506e-21;
const MAX_REDUCED_ANGLE = 1e6;

/** (sin(x) - x) / x³ and (cos(x) - 1) / x² in x², for |x| <= pi / 4. */
const SINE_COEFFICIENTS = [
  -0.16666666666666666, 0.008333333333330948, -0.00019841269836758528, 2.7557316102528646e-6, -2.5051131840044124e-8,
  1.5918128937554457e-10,
];
const COSINE_COEFFICIENTS = [
  -0.5, 0.04166666666666664, -0.0013888888888880775, 2.4801587293693378e-5, -2.755731556631401e-7, 2.087588673362748e-9,
  -1.1367998393498882e-11,
];
/** (atan(x) - x) / x³ in x², for |x| <= tan(pi / 8). */
const ARCTANGENT_COEFFICIENTS = [
  -0.3333333333333333, 0.1999999999999552, -0.142857142846665, 0.11111111015253014, -0.09090904577987899,
  0.07692183187666538, -0.06664511402876551, 0.05858148526183487, -0.05085447714773134, 0.03923159984722041,
  -0.019176815538986532,
];

/** The sum has no bits for a fraction. Unlike `Math.floor`, this does not make the optimiser keep `x` exact. */
function roundToInteger(x: number): number {
  return x + 6755399441055744 - 6755399441055744;
}

/** sin(x + quarterTurns pi / 2). Calls with the same `x` share its reduction and both polynomials. */
export function computeShiftedSine(x: number, quarterTurns: number): number {
  const count = roundToInteger(x * (2 / Math.PI));
  const r = x - count * HALF_PI_HIGH - count * HALF_PI_MIDDLE - count * HALF_PI_LOW;
  const sinR = r + r * (r * r) * evaluatePolynomial(SINE_COEFFICIENTS, r * r);
  const cosR = 1 + r * r * evaluatePolynomial(COSINE_COEFFICIENTS, r * r);
  // `quadrant` is from -2 to 2, and these are exactly the cosine and sine of that many quarter turns.
  const quadrant = count - 4 * roundToInteger(0.25 * count);
  const cosQuadrant = 1 - Math.abs(quadrant);
  const sinQuadrant = quadrant * (2 - Math.abs(quadrant));
  return quarterTurns === 0 ? sinR * cosQuadrant + cosR * sinQuadrant : cosR * cosQuadrant - sinR * sinQuadrant;
}

export function sin_simd(x: number): number {
  return selectFastPath(Math.abs(x) < MAX_REDUCED_ANGLE, computeShiftedSine(x, 0), computeSine(x));
}

export function sin_simd_partials(x: number, _result: number): number[] {
  return [cos_simd(x)];
}

export function cos_simd(x: number): number {
  return selectFastPath(Math.abs(x) < MAX_REDUCED_ANGLE, computeShiftedSine(x, 1), computeCosine(x));
}

export function cos_simd_partials(x: number, _result: number): number[] {
  return [-sin_simd(x)];
}

export function tan_simd(x: number): number {
  return sin_simd(x) / cos_simd(x);
}

export function tan_simd_partials(_x: number, result: number): number[] {
  return [1 + result * result];
}

/** atan(rise / run) for non-negative arguments, after a rotation by the nearest multiple of pi / 4. */
function computeAcuteAngle(rise: number, run: number): number {
  const isShallow = rise < (Math.SQRT2 - 1) * run;
  const isSteep = rise > (Math.SQRT2 + 1) * run;
  const t = (isShallow ? rise : isSteep ? -run : rise - run) / (isShallow ? run : isSteep ? rise : rise + run);
  const rotation = isShallow ? 0 : isSteep ? Math.PI / 2 : Math.PI / 4;
  return rotation + (t + t * (t * t) * evaluatePolynomial(ARCTANGENT_COEFFICIENTS, t * t));
}

function applySign(magnitude: number, x: number): number {
  return x < 0 ? -magnitude : magnitude;
}

export function atan_simd(x: number): number {
  return applySign(computeAcuteAngle(Math.abs(x), 1), x);
}

export function atan_simd_partials(x: number, _result: number): number[] {
  return [1 / (1 + x * x)];
}

/** sqrt(1 - x²) */
function computeCofunction(x: number): number {
  return Math.sqrt((1 - x) * (1 + x));
}

export function asin_simd(x: number): number {
  return applySign(computeAcuteAngle(Math.abs(x), computeCofunction(x)), x);
}

export function asin_simd_partials(x: number, _result: number): number[] {
  return [1 / computeCofunction(x)];
}

export function acos_simd(x: number): number {
  const angle = computeAcuteAngle(computeCofunction(x), Math.abs(x));
  return x < 0 ? Math.PI - angle : angle;
}

export function acos_simd_partials(x: number, _result: number): number[] {
  return [-1 / computeCofunction(x)];
}

/** exp(|x|) `factor` / 2, which overflows only where the result does. */
function scaleByHalfExp(x: number, factor: number): number {
  const root = Math.exp(0.5 * Math.abs(x));
  return 0.5 * factor * root * root;
}

export function sinh_simd(x: number): number {
  return applySign(scaleByHalfExp(x, oneMinusExp(-2 * Math.abs(x))), x);
}

export function sinh_simd_partials(x: number, _result: number): number[] {
  return [cosh_simd(x)];
}

export function cosh_simd(x: number): number {
  return scaleByHalfExp(x, 1 + Math.exp(-2 * Math.abs(x)));
}

export function cosh_simd_partials(x: number, _result: number): number[] {
  return [sinh_simd(x)];
}

export function asinh_simd(x: number): number {
  // Above 1e9, the root in log(x + sqrt(x² + 1)) equals x. Then log(2x) is split, so that it cannot overflow.
  const isLarge = Math.abs(x) > 1e9;
  const excess = isLarge ? Math.abs(x) - 1 : Math.abs(x) + (x * x) / (1 + Math.sqrt(1 + x * x));
  return applySign(Math.log1p(excess) + (isLarge ? Math.LN2 : 0), x);
}

export function asinh_simd_partials(x: number, _result: number): number[] {
  return [1 / (Math.abs(x) > 1e9 ? Math.abs(x) : Math.sqrt(1 + x * x))];
}

export function atanh_simd(x: number): number {
  return applySign(0.5 * Math.log1p((2 * Math.abs(x)) / (1 - Math.abs(x))), x);
}

export function atanh_simd_partials(x: number, _result: number): number[] {
  return [1 / ((1 - x) * (1 + x))];
}
