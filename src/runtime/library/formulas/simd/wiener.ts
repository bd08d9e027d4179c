// The SIMD form of the Wiener density with a fixed starting point and non-decision time. It has a fixed number of terms
// of both series of math/special/wiener-density.ts. Its error is 1e-12 plus 1e-14 of the largest term of the logarithm.
import { DENSITY, HALF_LOG_TWO_PI } from "../../../../math/formulas/constants.js";
import { selectFastPath, type int } from "../../../../math/intrinsics.js";
import { logWiener, logWienerPartial } from "../../../../math/special/index.js";
import { MIN_FOURIER_TIME } from "../../../../math/special/wiener-density.js";
import { computeShiftedSine } from "./trigonometric.js";

const FOURIER_RATE = 0.5 * Math.PI * Math.PI;

/** Nearer to a boundary, the series cancel. */
function isInWienerRange(
  t: number,
  a: number,
  w: number,
  v: number,
  sv: number,
  sw: number,
  st0: number,
  side: int,
): boolean {
  const isModerate = a > 1e-20 && a < 1e20 && sv >= 0 && sv < 1e20 && Math.abs(v) < 1e20 && t > 1e-20 && t < 1e20;
  return side === DENSITY && sw === 0 && st0 === 0 && w >= 0.001 && w <= 0.999 && isModerate;
}

function multiplyByPower(power: int, x: number, weight: number): number {
  return weight * (power === 1 ? x : power === 2 ? x * x : power === 3 ? x * x * x : 1);
}

/** The exponential factor of the second term of either series, relative to the first. */
function computeSecondWeight(u: number, s: number): number {
  return Math.exp(u < MIN_FOURIER_TIME ? -2 * (1 - s) * (1 / u) : -3 * FOURIER_RATE * u);
}

function computeThirdWeight(u: number, s: number): number {
  return Math.exp(u < MIN_FOURIER_TIME ? -2 * (1 + s) * (1 / u) : -8 * FOURIER_RATE * u);
}

/** The sum of x^`power` times its Gaussian weight, over the images x = s + k for even k from -6 to 4. */
function sumImages(power: int, u: number, s: number): number {
  const near = computeSecondWeight(u, s);
  const far = computeThirdWeight(u, s);
  const nextNear = near * near * (near * far);
  const outer =
    multiplyByPower(power, s - 6, nextNear * (near * far) * (near * far) * near) +
    multiplyByPower(power, s + 4, far * far * (near * far)) +
    multiplyByPower(power, s - 4, nextNear);
  return (
    outer + multiplyByPower(power, s + 2, far) + multiplyByPower(power, s - 2, near) + multiplyByPower(power, s, 1)
  );
}

/** The sum of k^`power` exp(-(k² - 1) pi² u / 2) times sin(k pi s), or cos(k pi s) if `power` is 2, for k from 1 to 4. */
function sumHarmonics(power: int, u: number, s: number): number {
  const cos = computeShiftedSine(Math.PI * s, 1);
  const first = power === 2 ? cos : computeShiftedSine(Math.PI * s, 0);
  const second = 2 * cos * first - (power === 2 ? 1 : 0);
  const third = 2 * cos * second - first;
  const fourth = 2 * cos * third - second;
  const q3 = computeSecondWeight(u, s);
  const q15 = q3 * q3 * (q3 * q3) * q3;
  const q8 = computeThirdWeight(u, s);
  return (
    q15 * multiplyByPower(power, 4, fourth) +
    q8 * multiplyByPower(power, 3, third) +
    q3 * multiplyByPower(power, 2, second) +
    first
  );
}

function sumWienerSeries(power: int, u: number, s: number): number {
  return u < MIN_FOURIER_TIME ? sumImages(power, u, s) : sumHarmonics(power, u, s);
}

/** The driftless log density at scaled time u and distance s, for `index` -1. For 0 and 1, its partials in u and s. */
function evaluateDriftless(index: int, u: number, s: number): number {
  const isEarly = u < MIN_FOURIER_TIME;
  const sum = sumWienerSeries(1, u, s);
  const logSum = Math.log(sum * (isEarly ? (1 / u) * Math.sqrt(1 / u) : Math.PI));
  const cubes = sumWienerSeries(3, u, s) * (1 / sum);
  const squares = sumWienerSeries(2, u, s);
  return index < 0
    ? logSum - (isEarly ? HALF_LOG_TWO_PI + 0.5 * s * s * (1 / u) : FOURIER_RATE * u)
    : index === 0
      ? isEarly
        ? (0.5 * cubes * (1 / u) - 1.5) * (1 / u)
        : -FOURIER_RATE * cubes
      : (isEarly ? sumImages(0, u, s) - squares * (1 / u) : Math.PI * squares) * (1 / sum);
}

/** The log density for `index` -1, and otherwise the partial that `logWienerPartial` returns. */
function evaluateWiener(index: int, t: number, a: number, w: number, v: number, sv: number): number {
  const u = t * (1 / (a * a));
  const distance = a * (1 - w);
  const variance = sv === 0 ? 1 : 1 + sv * sv * t;
  const drift = sv === 0 ? v : (v + distance * sv * sv) / variance;
  const residual = (distance - v * t) / variance;
  const partialU = evaluateDriftless(0, u, 1 - w);
  const partialT = partialU * (1 / (a * a)) - 0.5 * (drift * drift + (sv * sv) / variance);
  const logDrift = 0.5 * (distance * drift + v * residual) - Math.log(a * a * Math.sqrt(variance));
  return index < 0
    ? evaluateDriftless(-1, u, 1 - w) + logDrift
    : index === 0
      ? partialT
      : index === 1
        ? (1 - w) * drift - 2 * (1 + u * partialU) * (1 / a)
        : index === 2
          ? -evaluateDriftless(1, u, 1 - w) - a * drift
          : index === 3
            ? residual
            : index === 4
              ? sv * (residual * residual - t / variance)
              : index === 5
                ? 0
                : -0.5 * partialT;
}

export function logWiener_simd(
  t: number,
  a: number,
  w: number,
  v: number,
  sv: number,
  sw: number,
  st0: number,
  side: int,
): number {
  return selectFastPath(
    isInWienerRange(t, a, w, v, sv, sw, st0, side),
    evaluateWiener(-1, t, a, w, v, sv),
    logWiener(t, a, w, v, sv, sw, st0, side),
  );
}

export function logWienerPartial_simd(
  index: int,
  t: number,
  a: number,
  w: number,
  v: number,
  sv: number,
  sw: number,
  st0: number,
  side: int,
): number {
  return selectFastPath(
    isInWienerRange(t, a, w, v, sv, sw, st0, side),
    evaluateWiener(index, t, a, w, v, sv),
    logWienerPartial(index, t, a, w, v, sv, sw, st0, side),
  );
}
