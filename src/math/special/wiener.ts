// The full diffusion model. Its density and both tails are integrals of one simpler density, over decision time and
// starting point. Each integral proceeds outward from the mode of a cheap envelope of its integrand, in panels over
// which the envelope is smooth.
import { DENSITY, LOWER, UPPER } from "../formulas/constants.js";
import type { int } from "../intrinsics.js";
import { CachedEvaluation } from "./evaluation.js";
import { getLegendreNodes } from "./legendre.js";
import { evaluateWienerDensity } from "./wiener-density.js";
import { tryEvaluateWienerTail } from "./wiener-tails.js";

const NODE_COUNT = 16;
/** The maximum change in the log of the envelope across one panel, and from its mode. */
const MAX_PANEL_LOG_DROP = 10;
const MAX_TOTAL_LOG_DROP = 42;
/** The limit for one evaluation. Only extreme arguments exceed it, and the result is then NaN. */
const MAX_PANELS = 50000;
let remainingPanelCount = 0;

// Partials in t, a, w, v, sv, sw and st0. While integrating, `total` holds linear-scale sums, relative to exp(logScale).
const total = /* @__PURE__ */ new CachedEvaluation(7);
const point = /* @__PURE__ */ new CachedEvaluation(5);

interface UnimodalEnvelope {
  low: number;
  high: number;
  peak: number;
  getLogHeight(x: number): number;
  getMaxPanelWidth(x: number): number;
}

function integrateUnimodal(envelope: UnimodalEnvelope, visit: (x: number, measure: number) => void): void {
  const minLogHeight = envelope.getLogHeight(envelope.peak) - MAX_TOTAL_LOG_DROP;
  for (const limit of [envelope.low, envelope.high]) {
    for (let x = envelope.peak; x !== limit && envelope.getLogHeight(x) >= minLogHeight;) {
      let width = Math.sign(limit - x) * Math.min(Math.abs(limit - x), envelope.getMaxPanelWidth(x));
      while (
        --remainingPanelCount > 0 &&
        Math.abs(envelope.getLogHeight(x + width) - envelope.getLogHeight(x)) > MAX_PANEL_LOG_DROP
      )
        width /= 2;
      if (remainingPanelCount <= 0) return;
      for (const { abscissa, weight } of getLegendreNodes(NODE_COUNT))
        visit(x + abscissa * width, weight * Math.abs(width));
      x = width === limit - x ? limit : x + width;
    }
  }
}

/** By ternary search. */
function findPeak(f: (x: number) => number, low: number, high: number): number {
  if (f(high) >= f(high - 1e-6)) return high;
  if (f(low) >= f(low + 1e-6)) return low;
  while (high - low > 1e-6) {
    const third = (high - low) / 3;
    if (f(low + third) < f(high - third)) low += third;
    else high -= third;
  }
  return low;
}

type DiffusionArguments = [t: number, a: number, w: number, v: number, sv: number, sw: number, st0: number, side: int];

function integrateWiener(...[t, a, w, v, sv, sw, st0, side]: DiffusionArguments): void {
  const sums = total.partials.fill(0);
  remainingPanelCount = MAX_PANELS;
  let mass = 0;
  let logScale = -Infinity;

  // `offset` is the starting point's position in its range, from -1/2 to 1/2.
  const getVarianceFactor = (time: number): number => 1 + sv * sv * time;
  const getLogGaussianFactor = (time: number, offset: number): number =>
    (-0.5 * (a * (1 - w - sw * offset) - v * time) ** 2) / (time * getVarianceFactor(time));
  const getModalOffset = (time: number): number =>
    sw === 0 ? 0 : Math.min(Math.max((1 - w - (v * time) / a) / sw, -0.5), 0.5);

  /**
   * Adds the density at `time`, weighted by `fraction`. `delay` is (t - time) / st0, and `fractionDerivative` is d
   * fraction / dt.
   */
  const addTime = (
    time: number,
    measure: number,
    fraction: number,
    delay: number,
    fractionDerivative: number,
  ): void => {
    const addStart = (offset: number, weight: number): void => {
      evaluateWienerDensity(point, time, a, w + sw * offset, v, sv);
      if (point.value > logScale) {
        const rescaling = Math.exp(logScale - point.value);
        mass *= rescaling;
        for (let i = 0; i < sums.length; i++) sums[i] *= rescaling;
        logScale = point.value;
      }
      const height = measure * weight * Math.exp(point.value - logScale);
      const partialTime = height * (side === DENSITY ? point.partials[0] : fractionDerivative);
      mass += height * fraction;
      sums[0] += partialTime;
      for (let i = 1; i < 5; i++) sums[i] += height * fraction * point.partials[i];
      sums[5] += height * fraction * offset * point.partials[2];
      sums[6] -= delay * partialTime;
    };
    if (sw === 0) return addStart(0, 1);
    const maxWidth = (4 * Math.sqrt(time * getVarianceFactor(time))) / (a * sw);
    const getLogHeight = (offset: number): number => getLogGaussianFactor(time, offset);
    integrateUnimodal(
      { low: -0.5, high: 0.5, peak: getModalOffset(time), getLogHeight, getMaxPanelWidth: () => maxWidth },
      addStart,
    );
  };

  /** Integrates over x = log(time / t), in which the density is unimodal. */
  const integrateTimes = (
    low: number,
    high: number,
    visit: (x: number, time: number, measure: number) => void,
  ): void => {
    const getTime = (x: number): number => t * Math.exp(x);
    const getLogHeight = (x: number): number => {
      const time = getTime(x);
      return getLogGaussianFactor(time, getModalOffset(time)) - (0.5 * Math.PI * Math.PI * time) / (a * a);
    };
    const getMaxPanelWidth = (x: number): number =>
      Math.min(1.5, (4 / Math.abs(v)) * Math.sqrt(sv * sv + 1 / getTime(x)));
    const peak = findPeak(getLogHeight, Math.max(low, Math.min(high, 0) - 100), Math.min(high, 100));
    integrateUnimodal({ low, high, peak, getLogHeight, getMaxPanelWidth }, (x, measure) =>
      visit(x, getTime(x), measure * getTime(x)),
    );
  };

  const earliest = st0 < t ? Math.log1p(-st0 / t) : -Infinity;
  const addWindow = (time: number, measure: number, delay: number): void =>
    addTime(time, measure, side === DENSITY ? 1 : st0 * (side === LOWER ? delay : 1 - delay), delay, side);
  if (st0 === 0) addWindow(t, 1, 0.5);
  else integrateTimes(earliest, 0, (x, time, measure) => addWindow(time, measure / st0, (-t * Math.expm1(x)) / st0));

  const addFullWeight = (_x: number, time: number, measure: number): void => addTime(time, measure, 1, 0, 0);
  if (side === LOWER && st0 < t) integrateTimes(-Infinity, earliest, addFullWeight);
  if (side === UPPER) integrateTimes(0, Infinity, addFullWeight);

  total.value = remainingPanelCount > 0 ? logScale + Math.log(mass) : NaN;
  for (let i = 0; i < sums.length; i++) sums[i] /= mass;
}

/** The log density, or the log probability of hitting the upper boundary before or after time t. */
export function logWiener(
  t: number,
  a: number,
  w: number,
  v: number,
  sv: number,
  sw: number,
  st0: number,
  side: int,
): number {
  if (total.checkCache(t, a, w, v, sv, sw, st0, side)) return total.value;
  if (!(Math.min(t, a) > 0 && Math.min(sv, sw, st0) >= 0 && Number.isFinite(t + a + w + v + sv + sw + st0)))
    return total.set(NaN).value;
  if (w - 0.5 * sw <= 0 || w + 0.5 * sw >= 1) return total.set(-Infinity).value;
  const hasFixedStart = sw === 0 && st0 === 0;
  total.partials.fill(0);
  if (hasFixedStart && side === DENSITY) evaluateWienerDensity(total, t, a, w, v, sv);
  else if (!(hasFixedStart && sv === 0 && tryEvaluateWienerTail(total, t, a, w, v, side)))
    integrateWiener(t, a, w, v, sv, sw, st0, side);
  // To first order, st0 delays the start by st0 / 2.
  if (hasFixedStart) total.partials[6] = -0.5 * total.partials[0];
  return total.value;
}

export function logWienerPartial(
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
  logWiener(t, a, w, v, sv, sw, st0, side);
  return total.partials[index];
}
