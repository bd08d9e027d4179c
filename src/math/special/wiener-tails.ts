// The tails of a Wiener diffusion with no variability between trials, by integrating the density's two series term by
// term (Blurton, Kesselmeier and Gondan, J. Math. Psych. 56, 2012). Partials are in t, a, w and v.
import { INV_SQRT_TWO_PI, LOWER, UPPER } from "../formulas/constants.js";
import { inverseMills, logPhi, scaledNormalTail } from "../formulas/error-functions.js";
import { log_diff_exp } from "../formulas/log-scale.js";
import type { int } from "../intrinsics.js";
import { log1pmx, sinPi } from "./elementary.js";
import { CachedEvaluation } from "./evaluation.js";
import { MIN_FOURIER_TIME } from "./wiener-density.js";

/** Sets the log probability of hitting the boundary by time t, by the method of images. */
function evaluateLowerTail(result: CachedEvaluation, t: number, a: number, w: number, v: number): void {
  const s = 1 - w;
  const sqrtTime = Math.sqrt(t);
  const speed = Math.abs(v);
  const logLeadingTerm = logPhi((speed * t - a * s) / sqrtTime) - speed * a * s;
  let [sum, partialT, partialA, partialS, partialSpeed] = [0, 0, 0, 0, 0];
  for (let k = 0, directTerm = 1; directTerm > 1e-19; k = k < 0 ? -k : -k - 2) {
    const sign = k < 0 ? -1 : 1;
    const r = a * Math.abs(s + k);
    const z = (speed * t - r) / sqrtTime;
    directTerm = Math.exp(logPhi(z) - speed * r - logLeadingTerm);
    const density = (directTerm * inverseMills(z)) / sqrtTime;
    const reflectedTerm = (density * sqrtTime * scaledNormalTail((speed * t + r) / sqrtTime)) / INV_SQRT_TWO_PI;
    const partialR = speed * (reflectedTerm - directTerm) - 2 * density;
    sum += sign * (directTerm + reflectedTerm);
    partialT += (sign * r * density) / t;
    partialA += (s + k) * partialR;
    partialS += a * partialR;
    partialSpeed += sign * r * (reflectedTerm - directTerm);
  }
  result.set(
    logLeadingTerm + Math.log(sum) + v * a * s,
    partialT / sum,
    v * s + partialA / sum,
    -v * a - partialS / sum,
    a * s + (Math.sign(v) * partialSpeed) / sum,
  );
}

/** Sets the log probability of hitting the boundary after time t, by the Fourier series. */
function evaluateUpperTail(result: CachedEvaluation, t: number, a: number, w: number, v: number): void {
  const s = 1 - w;
  const minRate = 0.5 * (Math.PI / a) ** 2;
  let [sum, partialT, partialA, partialS, partialV] = [0, 0, 0, 0, 0];
  for (let k = 1, weight = 1; weight > 1e-19; k++) {
    const rate = 0.5 * v * v + k * k * minRate;
    weight = Math.exp((1 - k * k) * minRate * t);
    const term = (weight * k * sinPi(k * s)) / rate;
    sum += term;
    partialT -= term * rate;
    partialA += term * (t + 1 / rate) * k * k;
    partialS += (weight * k * k * Math.cos(Math.PI * k * s)) / rate;
    partialV -= term * (t + 1 / rate);
  }
  const value = Math.log((Math.PI * sum) / (a * a)) + v * a * s - (0.5 * v * v + minRate) * t;
  result.set(
    value,
    partialT / sum,
    v * s + (2 * ((minRate * partialA) / sum - 1)) / a,
    -v * a - (Math.PI * partialS) / sum,
    a * s + (v * partialV) / sum,
  );
}

/** log((1 - exp(-x)) / x) */
function logMeanDecay(x: number): number {
  return x === 0 ? 0 : Math.max(-x, 0) + Math.log(-Math.expm1(-Math.abs(x)) / Math.abs(x));
}

function logMeanDecayDerivative(x: number): number {
  const change = Math.expm1(x);
  if (Math.abs(x) > 0.5) return 1 / change - 1 / x;
  return Math.abs(x) < 1e-20 ? -0.5 : log1pmx(change) / (x * change);
}

/**
 * Sets the tail on `side`. Returns false if it is inaccurate, being a small difference between the probability of ever
 * hitting the boundary and the other tail.
 */
export function tryEvaluateWienerTail(
  result: CachedEvaluation,
  t: number,
  a: number,
  w: number,
  v: number,
  side: int,
): boolean {
  const computedSide = t < MIN_FOURIER_TIME * a * a ? LOWER : UPPER;
  (computedSide === LOWER ? evaluateLowerTail : evaluateUpperTail)(result, t, a, w, v);
  if (computedSide === side) return true;
  const scaledDrift = 2 * v * a;
  const logHitProbability = Math.log(w) + logMeanDecay(scaledDrift * w) - logMeanDecay(scaledDrift);
  const partialScaledDrift = w * logMeanDecayDerivative(scaledDrift * w) - logMeanDecayDerivative(scaledDrift);
  const hitPartials = [
    0,
    2 * v * partialScaledDrift,
    1 / w + scaledDrift * logMeanDecayDerivative(scaledDrift * w),
    2 * a * partialScaledDrift,
  ];
  const odds = 1 / Math.expm1(logHitProbability - result.value);
  result.value = log_diff_exp(logHitProbability, result.value);
  for (let i = 0; i < 4; i++) result.partials[i] = hitPartials[i] + odds * (hitPartials[i] - result.partials[i]);
  return odds >= 0 && odds < 30;
}
