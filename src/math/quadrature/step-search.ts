// Locates a step from the integrand's values alone, for an opaque integrand whose comparison has no signal.

import type { IntegrandEvaluator } from "./evaluator.js";
import { LAST_INDEX } from "./gauss-kronrod.js";
import { getBreakpointRadius } from "./signals.js";
import type { Panel } from "./panel.js";

/** A step is suspected where the slope between two samples deviates this many times more than anywhere else. */
const MIN_DEVIATION_RATIO = 8;

/** Returns NaN where the integrand is undefined. The result is in units of exp(shift). */
export function evaluateScaled(evaluator: IntegrandEvaluator, x: number, shift: number): number {
  if (!(x > evaluator.lower && x < evaluator.upper && evaluator.tryEvaluate(0, x))) return NaN;
  return evaluator.output[0] * Math.exp(evaluator.output[1] - shift);
}

/** Bisects `[low, high]` to the step of `getValue`. Returns undefined unless the difference stays about constant. */
export function bisectToStep(
  getValue: (x: number) => number,
  low: number,
  high: number,
  range: number,
): number | undefined {
  let [lowValue, highValue] = [getValue(low), getValue(high)];
  const initialDifference = highValue - lowValue;
  while (high - low > getBreakpointRadius(0, range) / 8) {
    const middle = 0.5 * low + 0.5 * high;
    if (middle === low || middle === high) break;
    const value = getValue(middle);
    if (Math.abs(value - lowValue) > Math.abs(highValue - value)) [high, highValue] = [middle, value];
    else [low, lowValue] = [middle, value];
    const ratio = (highValue - lowValue) / initialDifference;
    if (!(ratio > 0.4 && ratio < 2.5)) return undefined;
  }
  return high;
}

/** Returns the abscissa of a step inside `panel`, if its samples indicate exactly one. */
export function findStep(evaluator: IntegrandEvaluator, panel: Panel): number | undefined {
  const { base, offsets, factors, exponents, shift } = panel;
  const values = factors.map((factor, j) => factor * Math.exp(exponents[j] - shift));
  const slopes = values.subarray(1).map((value, j) => (value - values[j]) / (offsets[j + 1] - offsets[j]));
  const trend = slopes.toSorted()[LAST_INDEX / 2];
  const deviations = slopes.map((slope, j) => Math.abs(slope - trend) * (offsets[j + 1] - offsets[j]));
  const [second, largest] = deviations.toSorted().subarray(-2);
  if (!(largest > MIN_DEVIATION_RATIO * second)) return undefined;
  const index = deviations.indexOf(largest);
  const range = evaluator.upper - evaluator.lower;
  const [start, end] = [base + offsets[0], base + offsets[LAST_INDEX]];
  // The margin excludes a known step at an edge.
  const margin = 2 * getBreakpointRadius(Math.max(-start, end), range);
  const low = Math.max(base + offsets[index], start + margin);
  const high = Math.min(base + offsets[index + 1], end - margin);
  if (!(high - low > 1e3 * margin)) return undefined;
  const getDetrended = (x: number): number => evaluateScaled(evaluator, x, shift) - trend * (x - low);
  if (!(Math.abs(getDetrended(high) - getDetrended(low)) > 0.5 * largest)) return undefined;
  return bisectToStep(getDetrended, low, high, range);
}
