// Standard variates, with no argument checks. Each takes bounded expected time, whatever its arguments.
import { inv_logit } from "../formulas/log-scale.js";
import type { int } from "../intrinsics.js";
import { log1pmx } from "../special/elementary.js";
import { logGammaRatio } from "../special/gamma.js";
import { computeLogGammaKernel } from "../special/incomplete-gamma.js";
import type { Rng } from "./rng.js";

/** Below this mean, inversion by sequential search from zero is faster than rejection sampling. */
const MAX_INVERSION_MEAN = 15;

/**
 * `exp`, for a parameter of a draw by inversion. WebAssembly substitutes its own, which is faster and may differ in the
 * last bit. That changes a count by 1 with probability under 1e-13, and does not change how far the stream advances.
 */
export function estimateExp(x: number): number {
  return Math.exp(x);
}

export function drawExponential(rng: Rng): number {
  return -Math.log(rng.uniform());
}

/** Unit rate, by Marsaglia and Tsang's method (ACM TOMS 26, 2000). */
export function drawGamma(rng: Rng, shape: number): number {
  if (shape < 1) return Math.exp(drawLogGamma(rng, shape));
  const d = shape - 1 / 3;
  const c = 1 / (3 * Math.sqrt(d));
  for (;;) {
    const z = rng.normal();
    const w = c * z;
    if (w <= -1) continue;
    const u = rng.uniform();
    // The log of the acceptance ratio is -3 d times the integral of t³ / (1 + t) from 0 to w, and log(u) <= u - 1. So the
    // first test implies the last, by a margin far above rounding. It decides all but a few percent of the proposals.
    const isAccepted =
      (1 - 1e-9 - u) * (1 + 0.5 * (w - Math.abs(w))) > 0.75 * d * (w * w) * (w * w) ||
      u < 1 - 0.0331 * (z * z) * (z * z) ||
      Math.log(u) < 0.5 * z * z + d * log1pmx(w * (3 + w * (3 + w)));
    if (isAccepted) return d * (1 + w) * (1 + w) * (1 + w);
  }
}

/** Draws the logarithm of a gamma variate, since at a small `shape` the variate itself underflows. */
export function drawLogGamma(rng: Rng, shape: number): number {
  if (shape >= 1) return Math.log(drawGamma(rng, shape));
  return Math.log(drawGamma(rng, shape + 1)) - drawExponential(rng) / shape;
}

/** The logit of a beta variate. */
export function drawBetaLogit(rng: Rng, a: number, b: number): number {
  const logit = drawLogGamma(rng, a) - drawLogGamma(rng, b);
  // With both shapes so small that even the logarithms overflow, all the mass is at the two ends.
  return Number.isNaN(logit) ? (rng.uniform() < a / (a + b) ? Infinity : -Infinity) : logit;
}

export function drawBeta(rng: Rng, a: number, b: number): number {
  if (a < 1 || b < 1) return inv_logit(drawBetaLogit(rng, a, b));
  return 1 / (1 + drawGamma(rng, b) / drawGamma(rng, a));
}

/** Inverts the cdf of a count with P(0) = first and P(k) / P(k - 1) = a + b / k. */
function drawByInversion(rng: Rng, zeroMass: number, a: number, b: number): int {
  for (;;) {
    let remainder = rng.uniform();
    let count = 0;
    // The exit is tested at every fourth term, since a mispredicted branch costs more than the extra terms.
    for (let k = 0, mass = zeroMass, nextTest = 3; mass > 1e-20; mass *= a + b / ++k) {
      remainder -= mass;
      count += Number(remainder > 0);
      if (k < nextTest) continue;
      if (remainder <= 0) break;
      nextTest += 4;
    }
    if (remainder <= 0) return count;
  }
}

/** `zeroMass` is exp(-mean). For large means, Hörmann's transformed rejection (Insurance: Mathematics and Economics 12, 1993). */
export function drawPoisson(rng: Rng, mean: number, zeroMass: number): int {
  if (mean < MAX_INVERSION_MEAN) return drawByInversion(rng, zeroMass, 0, mean);
  const b = 0.931 + 2.53 * Math.sqrt(mean);
  const a = -0.059 + 0.02483 * b;
  for (;;) {
    const u = rng.uniform() - 0.5;
    const v = rng.uniform();
    const edgeDistance = 0.5 - Math.abs(u);
    const k = Math.floor(((2 * a) / edgeDistance + b) * u + mean + 0.43);
    if (edgeDistance >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return k;
    const height = (v * (1.1239 + 1.1328 / (b - 3.4))) / (a / (edgeDistance * edgeDistance) + b);
    if (k >= 0 && Math.log(height * mean) <= computeLogGammaKernel(k + 1, mean)) return k;
  }
}

/** For large means, Hörmann's transformed rejection (Journal of Statistical Computation and Simulation 46, 1993). */
export function drawBinomial(rng: Rng, trials: int, p: number): int {
  if (p > 0.5) return trials - drawBinomial(rng, trials, 1 - p);
  const odds = p / (1 - p);
  if (trials * p < MAX_INVERSION_MEAN)
    return Math.min(trials, drawByInversion(rng, estimateExp(trials * Math.log1p(-p)), -odds, (trials + 1) * odds));
  const sd = Math.sqrt(trials * p * (1 - p));
  const b = 1.15 + 2.53 * sd;
  const a = -0.0873 + 0.0248 * b + 0.01 * p;
  const mode = Math.floor((trials + 1) * p);
  for (;;) {
    const u = rng.uniform() - 0.5;
    const v = rng.uniform();
    const edgeDistance = 0.5 - Math.abs(u);
    const k = Math.floor(((2 * a) / edgeDistance + b) * u + trials * p + 0.5);
    if (k < 0 || k > trials) continue;
    if (edgeDistance >= 0.07 && v <= 0.92 - 4.2 / b) return k;
    const height = (v * (2.83 + 5.1 / b) * sd) / (a / (edgeDistance * edgeDistance) + b);
    const step = k - mode;
    const logRatio = step * Math.log(odds) - logGammaRatio(mode + 1, step) - logGammaRatio(trials - mode + 1, -step);
    if (Math.log(height) <= logRatio) return k;
  }
}

/**
 * Draws from any log-concave distribution of integers, by Devroye's envelope (Computing 39, 1987), in under five trials
 * on average.
 */
export function drawLogConcave(rng: Rng, mode: int, getLogMass: (k: int) => number): int {
  const logPeak = getLogMass(mode);
  const peak = Math.exp(logPeak);
  const plateauWidth = 1 + peak / 2;
  for (;;) {
    const tailDistance = rng.uniform() * (plateauWidth + 1) < plateauWidth ? 0 : drawExponential(rng);
    const distance = Math.round(
      (tailDistance === 0 ? rng.uniform() * plateauWidth : plateauWidth + tailDistance) / peak,
    );
    const k = rng.uniform() < 0.5 ? mode - distance : mode + distance;
    if (Math.log(rng.uniform()) - tailDistance <= getLogMass(k) - logPeak) return k;
  }
}
