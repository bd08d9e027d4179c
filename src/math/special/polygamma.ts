// Derivatives of lgamma: a recurrence into the range of an asymptotic series, and reflection below zero.
import { computeDigammaRemainder } from "../formulas/stirling.js";
import { evaluatePolynomial, sinPi } from "./elementary.js";

const MIN_ASYMPTOTIC_ARGUMENT = 10;

/** digamma's positive root, as the sum of two doubles. */
const ROOT = 1.4616321449683622;
const ROOT_LOW = 9.549995429965697e-17;

/** x digamma(x) / (x - ROOT) at x = 3/2 + t, for |t| <= 1/2. */
const NEAR_ROOT_COEFFICIENTS = [
  1.4265838140477494, 0.31561474410964213, -0.06281369492027987, 0.01793509965991083, -0.005921836374572329,
  0.0021055245453552008, -0.0007808823631135956, 0.00029713867777156263, -0.00011492420647282236, 4.49254461497353e-5,
  -1.7687150435234557e-5, 6.997232589214956e-6, -2.7791592082028367e-6, 1.1056508971126337e-6, -4.3348675603916483e-7,
  1.729202868870817e-7, -8.414843249408442e-8, 3.361752226974453e-8,
];

function cotPi(x: number): number {
  const offset = x - Math.round(x);
  return sinPi(0.5 - Math.abs(offset)) / sinPi(offset);
}

export function digamma(x: number): number {
  if (x >= MIN_ASYMPTOTIC_ARGUMENT) return Math.log(x) - 0.5 / x - computeDigammaRemainder(x);
  if (!(x > 0)) return x < 0 && !Number.isInteger(x) ? digamma(1 - x) - Math.PI * cotPi(x) : NaN;
  if (x < 1) return digamma(x + 1) - 1 / x;
  // The sum of reciprocals is kept as one fraction, to divide once.
  let numerator = 0;
  let denominator = 1;
  while (x > 2) {
    numerator = numerator * --x + denominator;
    denominator *= x;
  }
  return ((x - ROOT - ROOT_LOW) * evaluatePolynomial(NEAR_ROOT_COEFFICIENTS, x - 1.5)) / x + numerator / denominator;
}

/** log(x) - digamma(x) */
export function computeDigammaDeficit(x: number): number {
  return x < MIN_ASYMPTOTIC_ARGUMENT ? Math.log(x) - digamma(x) : 0.5 / x + computeDigammaRemainder(x);
}

/** digamma(x + n) - digamma(x) */
export function digammaDifference(x: number, n: number): number {
  if (n === 0) return 0;
  if (!(x > 0 && x + n > 0 && n < Infinity)) return digamma(x + n) - digamma(x);
  let sum = 0;
  if (n > 0 && n <= 16 && Number.isInteger(n)) {
    for (let k = 0; k < n; k++) sum += 1 / (x + k);
    return sum;
  }
  // For a tiny n, the midpoint rule avoids cancellation.
  if (Math.abs(n) < 1e-6 * x && x < 1e3) return n * trigamma(x + 0.5 * n);
  // For n > x, the two values do not cancel.
  if (n > x) return digamma(x + n) - digamma(x);
  for (; Math.min(x, x + n) < MIN_ASYMPTOTIC_ARGUMENT; x++) sum += n / (x + n) / x;
  return (
    sum + Math.log1p(n / x) + (0.5 * n) / (x + n) / x + (computeDigammaRemainder(x) - computeDigammaRemainder(x + n))
  );
}

/** The Bernoulli numbers B2 to B14. The differentiated series needs a larger argument: 2 * MIN_ASYMPTOTIC_ARGUMENT. */
const BERNOULLI = [
  0.16666666666666666, -0.03333333333333333, 0.023809523809523808, -0.03333333333333333, 0.07575757575757576,
  -0.2531135531135531, 1.1666666666666667,
];

export function trigamma(x: number): number {
  if (x <= 0) return (Math.PI / sinPi(x)) ** 2 - trigamma(1 - x);
  let sum = 0;
  for (; x < 2 * MIN_ASYMPTOTIC_ARGUMENT; x++) sum += 1 / (x * x);
  const r = 1 / x;
  return sum + r * (1 + r * (0.5 + r * evaluatePolynomial(BERNOULLI, r * r)));
}

export function tetragamma(x: number): number {
  if (x <= 0) return tetragamma(1 - x) - (2 * Math.PI ** 3 * cotPi(x)) / sinPi(x) ** 2;
  let sum = 0;
  for (; x < 2 * MIN_ASYMPTOTIC_ARGUMENT; x++) sum += 2 / (x * x * x);
  const w = 1 / (x * x);
  const series = BERNOULLI.reduceRight((rest, b, k) => rest * w + (2 * k + 3) * b, 0);
  return -sum - w * (1 + 1 / x + w * series);
}
