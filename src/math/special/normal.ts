// erf, the standard normal's expected shortfall, and its quantiles by Wichura's rational approximations (Applied
// Statistics 37, 1988, AS 241).
import { TWO_OVER_SQRT_PI } from "../formulas/constants.js";
import { erfc, inverseMills, logPhi } from "../formulas/error-functions.js";
import { evaluatePolynomial } from "./elementary.js";

export function erf(x: number): number {
  if (!(Math.abs(x) < 0.75)) return Math.sign(x) * (1 - erfc(Math.abs(x)));
  // Near zero 1 - erfc cancels, and Taylor's series is short.
  let sum = 1;
  for (let k = 1, term = 1; Math.abs(term) > 1e-16; k++) {
    term *= (-x * x) / k;
    sum += term / (2 * k + 1);
  }
  return TWO_OVER_SQRT_PI * x * sum;
}

/** Below this, z + inverseMills(z) would lose more than five bits. */
const MAX_FRACTION_ARGUMENT = -5;

/** k / (x + (k + 1) / (x + ...)), from Laplace's continued fraction for Mills's ratio (DLMF 7.9.1). */
function evaluateLaplaceFraction(x: number, k: number): number {
  let fraction = 0;
  for (let n = 32; n >= k; n--) fraction = n / (x + fraction);
  return fraction;
}

/** E[z - Z | Z < z] for a standard normal Z, which is the derivative of log(Phi(z) exp(z² / 2)). */
export function normalShortfall(z: number): number {
  return z < MAX_FRACTION_ARGUMENT ? evaluateLaplaceFraction(-z, 1) : z + inverseMills(z);
}

export function normalShortfallDerivative(z: number): number {
  const shortfall = normalShortfall(z);
  return z < MAX_FRACTION_ARGUMENT
    ? shortfall * (evaluateLaplaceFraction(-z, 2) - shortfall)
    : 1 - inverseMills(z) * shortfall;
}

export const CENTER_NUMERATOR = [
  3.387132872796366608, 133.14166789178437745, 1971.5909503065514427, 13731.693765509461125, 45921.953931549871457,
  67265.770927008700853, 33430.575583588128105, 2509.0809287301226727,
];
export const CENTER_DENOMINATOR = [
  1, 42.313330701600911252, 687.1870074920579083, 5394.1960214247511077, 21213.794301586595867, 39307.89580009271061,
  28729.085735721942674, 5226.495278852854561,
];
export const NEAR_TAIL_NUMERATOR = [
  1.42343711074968357734, 4.6303378461565452959, 5.7694972214606914055, 3.64784832476320460504, 1.27045825245236838258,
  0.24178072517745061177, 0.0227238449892691845833, 7.7454501427834140764e-4,
];
export const NEAR_TAIL_DENOMINATOR = [
  1, 2.05319162663775882187, 1.6763848301838038494, 0.68976733498510000455, 0.14810397642748007459,
  0.0151986665636164571966, 5.475938084995344946e-4, 1.05075007164441684324e-9,
];
const FAR_TAIL_NUMERATOR = [
  6.6579046435011037772, 5.4637849111641143699, 1.7848265399172913358, 0.29656057182850489123, 0.026532189526576123093,
  0.0012426609473880784386, 2.71155556874348757815e-5, 2.01033439929228813265e-7,
];
const FAR_TAIL_DENOMINATOR = [
  1, 0.59983220655588793769, 0.13692988092273580531, 0.0148753612908506148525, 7.868691311456132591e-4,
  1.8463183175100546818e-5, 1.4215117583164458887e-7, 2.04426310338993978564e-15,
];

/** Returns the magnitude of the quantile of a tail probability below 0.075. */
function computeTailQuantile(logTail: number): number {
  const r = Math.sqrt(-logTail);
  if (r <= 5)
    return evaluatePolynomial(NEAR_TAIL_NUMERATOR, r - 1.6) / evaluatePolynomial(NEAR_TAIL_DENOMINATOR, r - 1.6);
  if (r <= 27) return evaluatePolynomial(FAR_TAIL_NUMERATOR, r - 5) / evaluatePolynomial(FAR_TAIL_DENOMINATOR, r - 5);
  // Past the fitted range, Newton's method corrects the leading term, until that alone is exact.
  let z = Math.SQRT2 * r;
  for (let i = 0; i < 4 && r < 1e9; i++) z += (logPhi(-z) - logTail) / inverseMills(-z);
  return z;
}

export function normalQuantile(p: number): number {
  const q = p - 0.5;
  if (Math.abs(q) > 0.425) return Math.sign(q) * computeTailQuantile(Math.log(Math.min(p, 1 - p)));
  const r = 0.180625 - q * q;
  return (q * evaluatePolynomial(CENTER_NUMERATOR, r)) / evaluatePolynomial(CENTER_DENOMINATOR, r);
}

export function normalLogQuantile(logP: number): number {
  if (logP < -3) return -computeTailQuantile(logP);
  return -normalQuantile(-Math.expm1(logP));
}
