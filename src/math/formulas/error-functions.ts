// The error function and the standard normal's distribution function, all from one branch-free polynomial.
import { checkNotNaN } from "./checks.js";
import { INV_SQRT_TWO_PI, TWO_OVER_SQRT_PI } from "./constants.js";
import { inv_logit, log1m_exp } from "./log-scale.js";
import { evaluateCubic } from "./series.js";

/** exp(x²) erfc(x) for x >= 0. The change of variable is Shepherd and Laframboise's (Math. Comp. 36, 1981). */
export function scaledErfc(x: number): number {
  const u = 4 / (x + 4);
  const t = 2 * u - 1;
  const t4 = t * t * (t * t);
  const p0 = evaluateCubic(t, 0.27399891525012277, 0.2441371822702205, 0.19330217556630763, 0.13521345782830899);
  const p1 = evaluateCubic(t, 0.08271289696958106, 0.04350273430997378, 0.0190953787258951, 0.00659251333528659);
  const p2 = evaluateCubic(
    t,
    0.001528013927356252,
    7.023971404404158e-5,
    -0.00011376324412131493,
    -4.420318895616758e-5,
  );
  const p3 = evaluateCubic(
    t,
    -9.085474539335742e-7,
    4.715155967402764e-6,
    1.1730894595205767e-6,
    -3.5587254786027525e-7,
  );
  const p4 = evaluateCubic(
    t,
    -2.1090510064839227e-7,
    1.858538071376256e-8,
    3.062640513773187e-8,
    7.955304769237317e-11,
  );
  const p5 = evaluateCubic(
    t,
    -3.8163851917190945e-9,
    -1.8056061492473584e-10,
    3.0140315157436664e-10,
    1.9860046213777094e-11,
  );
  return u * (p0 + t4 * (p1 + t4 * (p2 + t4 * (p3 + t4 * (p4 + t4 * p5)))));
}

export function logScaledErfc(x: number): number {
  return Math.log(scaledErfc(x));
}

export function logScaledErfc_partials(x: number, _result: number): number[] {
  // The exact form cancels, so for x >= 30 this uses the asymptotic series.
  const w = 0.5 / (x * x);
  const series = 1 - 3 * w * (1 - 5 * w * (1 - 7 * w * (1 - 9 * w * (1 - 11 * w))));
  const scaled = scaledErfc(x);
  return [(x < 30 ? 2 * x * scaled - TWO_OVER_SQRT_PI : -series) / (x < 30 ? scaled : x * (1 - w * series))];
}

export function erfc(x: number): number {
  const tail = Math.exp(-x * x) * scaledErfc(Math.abs(x));
  return x < 0 ? 2 - tail : tail;
}

export function erfc_partials(x: number, _result: number): number[] {
  return [-TWO_OVER_SQRT_PI * Math.exp(-x * x)];
}

export function erf_partials(x: number, _result: number): number[] {
  return [TWO_OVER_SQRT_PI * Math.exp(-x * x)];
}

export function evaluateGaussian(z: number): number {
  return Math.exp(-0.5 * z * z);
}

/** Phi(-|z|) exp(z² / 2) */
export function scaledNormalTail(z: number): number {
  return 0.5 * scaledErfc(Math.abs(z) * Math.SQRT1_2);
}

/** The logarithm of `scaledNormalTail`, for z <= 0. */
export function logScaledNormalTail(z: number): number {
  return logScaledErfc(Math.abs(z) * Math.SQRT1_2) - Math.LN2;
}

export function Phi(x: number): number {
  checkNotNaN("x", x);
  const tail = evaluateGaussian(x) * scaledNormalTail(x);
  return x < 0 ? tail : 1 - tail;
}

export function Phi_partials(x: number, _result: number): number[] {
  return [INV_SQRT_TWO_PI * evaluateGaussian(x)];
}

export function logPhi(z: number): number {
  // One logarithm covers both signs of z. Above zero, the last term corrects the rounding error of 1 - tail.
  const tail = evaluateGaussian(z) * scaledNormalTail(z);
  const scaledPhi = computeScaledPhi(z);
  return Math.log(scaledPhi) + (z < 0 ? -0.5 * z * z : (1 - scaledPhi - tail) * (1 / scaledPhi));
}

/** Phi(z), but without its Gaussian factor below zero. */
export function computeScaledPhi(z: number): number {
  return z < 0 ? scaledNormalTail(z) : 1 - evaluateGaussian(z) * scaledNormalTail(z);
}

/** The derivative of log Phi. */
export function inverseMills(z: number): number {
  return INV_SQRT_TWO_PI * (z < 0 ? 1 : evaluateGaussian(z)) * (1 / computeScaledPhi(z));
}

export function logPhi_partials(z: number, _result: number): number[] {
  return [inverseMills(z)];
}

export function inverseMills_partials(z: number, result: number): number[] {
  return [-result * (result + z)];
}

/** log(Phi(upper) - Phi(lower)). `width` is upper - lower, from before the ends were shifted and rounded. */
export function logNormalInterval(lower: number, upper: number, width: number): number {
  return subtractLogPhis(getLargerEnd(lower, upper), getSmallerEnd(lower, upper), width);
}

/** An interval in the upper tail is reflected into the lower one, where Phi has full relative precision. */
export function getLargerEnd(lower: number, upper: number): number {
  return lower > -upper ? -lower : upper;
}

export function getSmallerEnd(lower: number, upper: number): number {
  return lower > -upper ? -upper : lower;
}

export function subtractLogPhis(larger: number, smaller: number, width: number): number {
  // The two logarithms cancel if the interval is narrow. Two terms of Taylor's series then give their difference.
  const mills = inverseMills(larger);
  const series = -width * mills * (1 + 0.5 * width * Math.max(mills + larger, 0));
  const difference = logPhi(smaller) - logPhi(larger);
  const logRatio = width < 1e-5 * (1 - larger) ? series : difference;
  return logPhi(larger) + (logPhi(larger) === -Infinity ? 0 : log1m_exp(logRatio));
}

export function Phi_approx(x: number): number {
  return inv_logit(x * (0.07056 * x * x + 1.5976));
}
