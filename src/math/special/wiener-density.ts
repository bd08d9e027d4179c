// The density of the time at which a Wiener diffusion first hits its upper boundary, with a normally distributed drift.
// It is a driftless density on the unit interval (Navarro and Fuss, J. Math. Psych. 53, 2009) times a factor for the
// drift (Blurton, Kesselmeier and Gondan, J. Math. Psych. 76, 2017).
import { HALF_LOG_TWO_PI } from "../formulas/constants.js";
import { sinPi } from "./elementary.js";
import { CachedEvaluation } from "./evaluation.js";

/** At this scaled time, both series need about five terms. */
export const MIN_FOURIER_TIME = 0.4;

const driftless = /* @__PURE__ */ new CachedEvaluation();

/** The sum over mirror images of the start, which is a distance s from the boundary. */
function sumImages(u: number, s: number): void {
  let sum = s;
  let partialU = s * s * s;
  let partialS = u - s * s;
  for (let k = -2, weight = 1; weight > 1e-19; k = k < 0 ? -k : -k - 2) {
    const x = s + k;
    weight = Math.exp((-0.5 * k * (x + s)) / u);
    sum += weight * x;
    partialU += weight * x * x * x;
    partialS += weight * (u - x * x);
  }
  const value = Math.log(sum / (u * Math.sqrt(u))) - HALF_LOG_TWO_PI - (0.5 * s * s) / u;
  driftless.set(value, ((0.5 * partialU) / (u * sum) - 1.5) / u, partialS / (u * sum));
}

/** The Fourier series. */
function sumFourierSeries(u: number, s: number): void {
  const rate = 0.5 * Math.PI * Math.PI;
  const sin = sinPi(s);
  const cos = Math.cos(Math.PI * s);
  const q = Math.exp(-rate * u);
  let sum = 0;
  let partialU = 0;
  let partialS = 0;
  for (let k = 1, weight = 1, ratio = q, sinK = sin, cosK = cos; weight > 1e-19; k++) {
    sum += weight * k * sinK;
    partialU += weight * k * k * k * sinK;
    partialS += weight * k * k * cosK;
    weight *= ratio *= q * q;
    const nextSin = sinK * cos + cosK * sin;
    cosK = cosK * cos - sinK * sin;
    sinK = nextSin;
  }
  driftless.set(Math.log(Math.PI * sum) - rate * u, (-rate * partialU) / sum, (Math.PI * partialS) / sum);
}

/** Sets the log density at decision time t, and its partials in t, a, w, v and sv. */
export function evaluateWienerDensity(
  result: CachedEvaluation,
  t: number,
  a: number,
  w: number,
  v: number,
  sv: number,
): void {
  const u = t / (a * a);
  if (u < MIN_FOURIER_TIME) sumImages(u, 1 - w);
  else sumFourierSeries(u, 1 - w);
  const distance = a * (1 - w);
  const varianceFactor = 1 + sv * sv * t;
  // The drift's mean given this passage time, and its difference from v, divided by sv².
  const drift = (v + distance * sv * sv) / varianceFactor;
  const scaledResidual = (distance - v * t) / varianceFactor;
  const logDrift = 0.5 * (distance * drift + v * scaledResidual) - Math.log(a * a * Math.sqrt(varianceFactor));
  const partialU = driftless.partials[0];
  result.set(
    driftless.value + logDrift,
    partialU / (a * a) - 0.5 * (drift * drift + (sv * sv) / varianceFactor),
    (1 - w) * drift - (2 * (1 + u * partialU)) / a,
    -driftless.partials[1] - a * drift,
    scaledResidual,
  );
  result.partials[4] = sv * (scaledResidual * scaledResidual - t / varianceFactor);
}
