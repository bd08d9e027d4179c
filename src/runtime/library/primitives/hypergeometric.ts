// The generalized hypergeometric function, from its series.
//
// A `Jet` holds the value, then its partials in each upper parameter, each lower one, and z.
import { Rejection } from "../../../support/errors.js";
import { implementAdjoint, implementPrimitive } from "./implement.js";

type Jet = Float64Array;

const MAX_TERMS = 4e6;
/** Terms this much larger than their sum leave only half its digits. */
const MAX_CANCELLATION = 1e8;
const EXTRAPOLATION_LEVELS = 9;

const sumValues = (xs: Float64Array): number => xs.reduce((sum, x) => sum + x, 0);
const sumMagnitudes = (xs: Float64Array): number => xs.reduce((sum, x) => sum + Math.abs(x), 0);

/** Returns the index of the last term before one of these parameters makes a factor zero, or Infinity. */
const findLastTerm = (xs: Float64Array): number =>
  Math.min(...xs.filter((x) => x <= 0 && Number.isInteger(x)).map(Math.abs));

class Series {
  readonly sum: Jet;
  readonly term: Jet;
  /** The index of the latest term. */
  n = 0;
  private largest = 1;

  constructor(
    readonly a: Float64Array,
    readonly b: Float64Array,
    readonly z: number,
  ) {
    this.sum = new Float64Array(a.length + b.length + 2).fill(1, 0, 1);
    this.term = this.sum.slice();
  }

  /** Adds the next term, and returns its ratio to the one before. */
  addTerm(): number {
    const { a, b, z, n, term, sum } = this;
    if (n >= MAX_TERMS) throw new Rejection(`the series does not converge within ${MAX_TERMS} terms`);
    let ratio = 1;
    // The product rule, one factor at a time, which stays exact where a factor is zero.
    const multiply = (factor: number, argument: number, derivative: number): void => {
      const value = term[0];
      for (let k = 0; k < term.length; k++) term[k] *= factor;
      term[argument] += value * derivative;
      ratio *= factor;
    };
    multiply(z / (n + 1), term.length - 1, 1 / (n + 1));
    for (let k = 0; k < Math.max(a.length, b.length); k++) {
      if (k < b.length) multiply(1 / (b[k] + n), 1 + a.length + k, -1 / (b[k] + n) ** 2);
      if (k < a.length) multiply(a[k] + n, 1 + k, 1);
    }
    for (let k = 0; k < term.length; k++) sum[k] += term[k];
    if (!Number.isFinite(sum[0])) throw new Rejection("the series overflows");
    this.largest = Math.max(this.largest, Math.abs(term[0]));
    this.n++;
    return ratio;
  }

  /** Rejects if the sum has cancelled. A sum near a root is accepted if its terms are small. */
  checkCancellation(result: Jet): Jet {
    if (this.largest > 1e6 && this.largest > MAX_CANCELLATION * Math.abs(result[0]))
      throw new Rejection("the terms of the series cancel too closely to give an accurate sum");
    return result;
  }
}

/** Sums a terminating series that would otherwise diverge. Its partial in a parameter that terminates it is NaN. */
function sumPolynomial(series: Series, degree: number): Jet {
  while (series.n < degree) series.addTerm();
  series.a.forEach((x, k) => x === -degree && (series.sum[1 + k] = NaN));
  return series.checkCancellation(series.sum);
}

function sumConvergent(series: Series): Jet {
  const { a, b, z, term, sum } = series;
  // Terms may grow again as a negative lower parameter passes zero.
  const minTermCount = -Math.min(0, ...b);
  const limitingRatio = a.length > b.length ? Math.abs(z) : 0;
  for (;;) {
    const gap = 1 - Math.max(Math.abs(series.addTerm()), limitingRatio);
    if (series.n > minTermCount && sumMagnitudes(term) <= 1e-17 * gap * sumMagnitudes(sum))
      return series.checkCancellation(sum);
  }
}

/**
 * At z = 1 or -1, the error after an even number N of terms is N^-power times a series in 1 / N. Richardson's
 * extrapolation removes its leading terms, from sums of N, 2N, 4N, ... terms.
 */
function sumByExtrapolation(series: Series, power: number): Jet {
  const { a, b, z, sum, term } = series;
  const last = sum.length - 1;
  const first = 2 * Math.ceil(16 + 4 * (sumMagnitudes(a) + sumMagnitudes(b)));
  let estimates = Array.from({ length: EXTRAPOLATION_LEVELS }, (_, level) => {
    while (series.n < first * 2 ** level) series.addTerm();
    // Alternating sums are taken halfway through their last term, which gains a power.
    return sum.map((x, k) => (z < 0 ? x - 0.5 * term[k] : x));
  });
  for (let order = power; estimates.length > 1; order++) {
    const weight = 1 / Math.expm1(Math.LN2 * order);
    const weightDerivative = -Math.LN2 * weight * (1 + weight);
    // The partial in z is a series whose error is one power larger.
    const zWeight = 1 / Math.expm1(Math.LN2 * (order - 1));
    estimates = estimates.slice(1).map((fine, level) => {
      const coarse = estimates[level];
      // The power decreases with each upper parameter, and increases with each lower one.
      const shift = weightDerivative * (fine[0] - coarse[0]);
      return fine.map((x, k) =>
        k === last
          ? x + zWeight * (x - coarse[k])
          : x + weight * (x - coarse[k]) + (k === 0 ? 0 : k <= a.length ? -shift : shift),
      );
    });
  }
  const [result] = estimates;
  if (power <= 1) result[last] = Math.sign(term[0]) * Infinity;
  return series.checkCancellation(result);
}

/** Kummer's transformation (DLMF 13.2.39), whose terms do not alternate. */
function sumByKummerTransformation(a: number, b: number, z: number): Jet {
  const series = new Series(Float64Array.of(b - a), Float64Array.of(b), -z);
  const [value, byRest, byB, byZ] = sumConvergent(series).map((x) => x * Math.exp(z));
  return Float64Array.of(value, -byRest, byB + byRest, value - byZ);
}

function evaluateJet(a: Float64Array, b: Float64Array, z: number): Jet {
  const series = new Series(a, b, z);
  const [degree, pole] = [findLastTerm(a), findLastTerm(b)];
  if (pole < Infinity && pole <= degree)
    throw new Rejection(`the lower parameter ${-pole} makes a term infinite`, "a term is infinite");
  if (a.length === 1 && b.length === 1 && z < 0 && degree === Infinity) return sumByKummerTransformation(a[0], b[0], z);
  const isBalanced = a.length === b.length + 1;
  if (pole === Infinity && (a.length <= b.length || z === 0 || (isBalanced && Math.abs(z) < 1)))
    return sumConvergent(series);
  if (degree < Infinity) return sumPolynomial(series, degree);
  const excess = sumValues(b) - sumValues(a);
  if (isBalanced && z === 1 && excess > 0) return sumByExtrapolation(series, excess);
  if (isBalanced && z === -1 && excess > -1) return sumByExtrapolation(series, excess + 2);
  throw new Rejection(
    `the series diverges for a = [${a.join(", ")}], b = [${b.join(", ")}] and z = ${z}`,
    "the series diverges",
  );
}

/** The tape is the jet. */
export const evaluateHypergeometric = implementPrimitive("evaluateHypergeometric", (heap, args) => {
  const { upperCount, lowerCount, operands, result } = args;
  const { reals } = heap;
  const lowerStart = operands + upperCount;
  const zAddress = lowerStart + lowerCount;
  const jet = evaluateJet(reals.subarray(operands, lowerStart), reals.subarray(lowerStart, zAddress), reals[zAddress]);
  const tape = heap.allocate(jet.length);
  reals.set(jet, tape);
  reals[result] = jet[0];
  return tape;
});

export const evaluateHypergeometricAdjoint = implementAdjoint("evaluateHypergeometric", ({ reals, adjoints }, args) => {
  const { upperCount, lowerCount, operands, result, tape } = args;
  if (adjoints[result] === 0) return;
  for (let k = 0; k <= upperCount + lowerCount; k++) adjoints[operands + k] += adjoints[result] * reals[tape + 1 + k];
});
