// Gauss's hypergeometric function, with its partials in a, b and c. A `Jet` is a value followed by those three.
import type { int } from "../intrinsics.js";
import { sinPi } from "./elementary.js";
import { CachedEvaluation } from "./evaluation.js";
import { logGammaRatio } from "./gamma.js";
import { digammaDifference } from "./polygamma.js";

type Jet = number[];

const MAX_SERIES_ARGUMENT = 0.9;
const MAX_TERMS = 2e5;
const NAN_JET = [NaN, NaN, NaN, NaN];

const gaussResult = /* @__PURE__ */ new CachedEvaluation();

const computeJetNorm = (jet: Jet): number => Math.abs(jet[0]) + Math.abs(jet[1]) + Math.abs(jet[2]) + Math.abs(jet[3]);

function isNonPositiveInteger(x: number): boolean {
  return x <= 0 && Number.isInteger(x);
}

/** Returns the power series, and z times its derivative. Both are NaN if cancellation would lose half the digits. */
function sumGaussSeries(a: number, b: number, c: number, z: number): [Jet, Jet] {
  let term = [1, 0, 0, 0];
  const sum = [1, 0, 0, 0];
  const moment = [0, 0, 0, 0];
  let maxTerm = 1;
  for (let n = 0; n < MAX_TERMS && maxTerm < Infinity; n++) {
    const step = z / ((c + n) * (n + 1));
    const ratio = (a + n) * (b + n) * step;
    const [value, partialA, partialB, partialC] = term;
    term = [
      value * ratio,
      partialA * ratio + value * (b + n) * step,
      partialB * ratio + value * (a + n) * step,
      (partialC - value / (c + n)) * ratio,
    ];
    // Outside the unit disk, or at a pole of c, a polynomial has no partial in the argument that terminates it.
    const isTerminated = (a + n === 0 || b + n === 0) && (Math.abs(z) >= 1 || isNonPositiveInteger(c));
    if (isTerminated) sum[a + n === 0 ? 1 : 2] = NaN;
    for (let i = 0; i < 4 && !isTerminated; i++) {
      sum[i] += term[i];
      moment[i] += (n + 1) * term[i];
    }
    maxTerm = Math.max(maxTerm, Math.abs(term[0]));
    const hasConverged =
      c + n > 0 &&
      Math.abs(ratio) < 1 &&
      (n + 1) * computeJetNorm(term) <= 1e-17 * Math.abs(1 - z) * computeJetNorm(sum);
    if (!isTerminated && !hasConverged) continue;
    if (maxTerm > 1e6 && maxTerm > 1e8 * Math.abs(sum[0])) break;
    return [sum, moment];
  }
  return [NAN_JET, NAN_JET];
}

/** Continues the function to z = 1 - oneMinusZ, by Taylor steps of its differential equation (DLMF 15.10.1). */
function continueTowardOne(a: number, b: number, c: number, oneMinusZ: number): Jet {
  let [sum, moment] = sumGaussSeries(a, b, c, MAX_SERIES_ARGUMENT);
  // Short steps keep the other solution, a power of 1 - z, from amplifying rounding errors.
  const stride = Math.min(0.5, 4 / Math.abs(c - a - b));
  for (let y = 1 - MAX_SERIES_ARGUMENT, lastStep = MAX_SERIES_ARGUMENT, termCount = 0; y > oneMinusZ;) {
    if (++termCount > MAX_TERMS || Number.isNaN(sum[0])) return NAN_JET;
    const z = 1 - y;
    const next = Math.max(oneMinusZ, y - stride * y);
    const h = y - next;
    let secondLast = sum;
    let last = moment.map((x) => (x * h) / lastStep);
    sum = sum.map((x, i) => x + last[i]);
    moment = [...last];
    for (let k = 0; k * computeJetNorm(last) + computeJetNorm(secondLast) > 1e-17 * computeJetNorm(sum); k++) {
      if (++termCount > MAX_TERMS) return NAN_JET;
      const p = ((h / y) * h * secondLast[0]) / (z * (k + 1) * (k + 2));
      const q = ((h / y) * last[0]) / (z * (k + 2));
      const secondLastWeight = ((k + a) * (k + b) * (h / y) * h) / (z * (k + 1) * (k + 2));
      const lastWeight = ((a + b + 1 - c + k - (a + b + 1 + 2 * k) * y) * h) / y / (z * (k + 2));
      const source = [0, (k + b) * p + z * q, (k + a) * p + z * q, -q];
      [secondLast, last] = [last, source.map((x, i) => x + secondLastWeight * secondLast[i] + lastWeight * last[i])];
      for (let i = 0; i < 4; i++) {
        sum[i] += last[i];
        moment[i] += (k + 2) * last[i];
      }
    }
    [y, lastStep] = [next, h];
  }
  return sum;
}

/** Gauss's sum at z = 1 (DLMF 15.4.20). */
function evaluateAtOne(a: number, b: number, c: number): Jet {
  const sign = [c, c - a, c - b].reduce((product, x) => (x < 0 ? Math.sign(sinPi(x)) * product : product), 1);
  const value = sign * Math.exp(logGammaRatio(c - a, a) - logGammaRatio(c - a - b, a));
  const partialA = digammaDifference(c - a - b, b);
  return [
    value,
    value * partialA,
    value * digammaDifference(c - a - b, a),
    value * (digammaDifference(c - b, b) - partialA),
  ];
}

/** For z from 0 to 1, or a polynomial. */
function computeGaussJet(a: number, b: number, c: number, z: number, oneMinusZ: number): Jet {
  const isPolynomial = isNonPositiveInteger(a) || isNonPositiveInteger(b);
  if (z <= MAX_SERIES_ARGUMENT || (isPolynomial && (oneMinusZ <= 0 || oneMinusZ > 1e-4)))
    return sumGaussSeries(a, b, c, z)[0];
  if (oneMinusZ > 0) return continueTowardOne(a, b, c, oneMinusZ);
  return oneMinusZ === 0 && c > a + b ? evaluateAtOne(a, b, c) : NAN_JET;
}

function evaluateGauss(a: number, b: number, c: number, z: number): CachedEvaluation {
  if (gaussResult.checkCache(a, b, c, z)) return gaussResult;
  if (!(z < 0) || isNonPositiveInteger(c)) {
    const [value, partialA, partialB, partialC] = computeGaussJet(a, b, c, z, 1 - z);
    return gaussResult.set(value, partialA, partialB, partialC);
  }
  // Pfaff's transformation (DLMF 15.8.1) keeps one upper argument. The smaller gives less cancellation.
  const keepsA = isNonPositiveInteger(a) === isNonPositiveInteger(b) ? a < b : isNonPositiveInteger(a);
  const [retained, other] = keepsA ? [a, b] : [b, a];
  const [value, partialRetained, partialOther, partialC] = computeGaussJet(
    retained,
    c - other,
    c,
    z / (z - 1),
    1 / (1 - z),
  ).map((x) => x * (1 - z) ** -retained);
  const totalRetained = partialRetained - value * Math.log1p(-z);
  return gaussResult.set(
    value,
    keepsA ? totalRetained : -partialOther,
    keepsA ? -partialOther : totalRetained,
    partialC + partialOther,
  );
}

export function gaussHypergeometric(a: number, b: number, c: number, z: number): number {
  return evaluateGauss(a, b, c, z).value;
}

export function gaussHypergeometricPartial(index: int, a: number, b: number, c: number, z: number): number {
  return evaluateGauss(a, b, c, z).partials[index];
}
