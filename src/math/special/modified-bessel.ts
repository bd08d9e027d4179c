// Modified Bessel functions. Both are sums of positive terms, so nothing cancels at any order or argument.
import { computeStirlingRemainder } from "../formulas/stirling.js";
import type { int } from "../intrinsics.js";
import { log1pmx } from "./elementary.js";
import { CachedEvaluation } from "./evaluation.js";
import { computeStirlingRemainderDifference, logGamma1p } from "./gamma.js";
import { evaluateBesselSeries } from "./kernels/bessel.js";
import { digamma } from "./polygamma.js";

/** If the index of the series' largest term exceeds this, the first terms are negligible. */
const MAX_DIRECT_PEAK_INDEX = 150;

const besselIResult = /* @__PURE__ */ new CachedEvaluation();

function sumFromStart(v: number, z: number): void {
  const [tailSum, meanK, meanHarmonic] = evaluateBesselSeries(v, z);
  const logHalfZ = Math.log(0.5 * z);
  const partialV = logHalfZ - digamma(v + 2) - meanHarmonic / (1 + tailSum);
  besselIResult.set(
    v * logHalfZ - logGamma1p(v) + Math.log1p(tailSum),
    partialV,
    (v + (2 * meanK) / (1 + tailSum)) / z,
  );
}

/** lgamma(x + step) - lgamma(x) - step log(x) */
function computeLogGammaExcess(x: number, step: number): number {
  return x * log1pmx(step / x) + (step - 0.5) * Math.log1p(step / x) + computeStirlingRemainderDifference(x, step);
}

/**
 * The terms are a smooth, nearly Gaussian function of k with mode k + 1 = peak, so two samples per standard deviation
 * give the sum to double precision.
 */
function sumAroundPeak(v: number, z: number, peak: number): void {
  const stride = 0.5 / Math.sqrt(1 / peak + 1 / (peak + v));
  let mass = 0;
  let meanStep = 0;
  let meanDigamma = 0;
  for (let i = -20; i <= 24; i++) {
    const step = i * stride;
    const term = Math.exp(-computeLogGammaExcess(peak, step) - computeLogGammaExcess(peak + v, step));
    mass += term;
    meanStep += term * step;
    meanDigamma += term * digamma(peak + v + step);
  }
  // By Stirling's formula, using peak (peak + v) = (z / 2)².
  const remainder = computeStirlingRemainder(peak) + computeStirlingRemainder(peak + v);
  const logPeak = 2 * peak + v - v * Math.asinh(v / z) - Math.log(Math.PI * z) - remainder;
  const partialZ = (v + 2 * (peak - 1 + meanStep / mass)) / z;
  besselIResult.set(logPeak + Math.log(mass * stride), Math.log(0.5 * z) - meanDigamma / mass, partialZ);
}

function evaluateBesselI(v: number, z: number): CachedEvaluation {
  if (besselIResult.checkCache(v, z)) return besselIResult;
  if (!(v >= -1 && z >= 0)) return besselIResult.set(NaN, NaN, NaN);
  if (v === -1) {
    // The value equals that of order 1, but the partial in v differs (DLMF 10.27.2).
    const { value, partials } = evaluateBesselI(1, z);
    besselIResult.checkCache(v, z);
    return besselIResult.set(value, 2 * integerBesselK(1, z) * Math.exp(-value) - partials[0], partials[1]);
  }
  if (z === 0) return besselIResult.set(v === 0 ? 0 : v > 0 ? -Infinity : Infinity);
  if (z === Infinity || v === Infinity) return besselIResult.set(z - v);
  const peak = 0.5 * z * (z / (Math.hypot(v, z) + v));
  if (z > MAX_DIRECT_PEAK_INDEX && peak > MAX_DIRECT_PEAK_INDEX) sumAroundPeak(v, z, peak);
  else sumFromStart(v, z);
  return besselIResult;
}

export function logBesselI(v: number, z: number): number {
  return evaluateBesselI(v, z).value;
}

export function logBesselIPartial(index: int, v: number, z: number): number {
  return evaluateBesselI(v, z).partials[index];
}

export function integerBesselI(n: int, z: number): number {
  return (z < 0 && n % 2 !== 0 ? -1 : 1) * Math.exp(logBesselI(Math.abs(n), Math.abs(z)));
}

/** Half the integral of exp(n t - z cosh t) over the line (DLMF 10.32.9), by the trapezoid rule from its peak. */
export function integerBesselK(n: int, z: number): number {
  if (!(z > 0 && z < Infinity)) return z === 0 ? Infinity : z > 0 ? 0 : NaN;
  const order = Math.abs(n);
  const radius = Math.hypot(order, z);
  const logPeak = order === 0 ? -z : order * Math.asinh(order / z) - radius;
  if (!(Math.abs(logPeak) < 800)) return Math.exp(logPeak);
  const stride = Math.min(0.15, 0.5 / Math.sqrt(radius));
  const excess = z * (z / (radius + order));
  let mass = 1;
  for (let direction = -1; direction <= 1; direction += 2) {
    for (let i = 1, height = 1; height > 1e-18; i++) {
      const u = direction * i * stride;
      const growth = order === 0 ? 0 : order * (Math.expm1(u) - u);
      height = Math.exp(-growth - 2 * excess * Math.sinh(0.5 * u) ** 2);
      mass += height;
    }
  }
  return 0.5 * mass * stride * Math.exp(logPeak);
}
