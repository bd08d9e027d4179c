// Finds the first time along a path at which a switching function selects another branch.
//
// A sign change between two traces is narrowed to its root. Without one the interval is subdivided until its signals
// are resolved, since a signal may cross a threshold and return.

import { Rejection } from "../../../support/errors.js";
import { haveSameSignals, SPLIT_FRACTION } from "../../../support/numerics/signals.js";
import { isBranchSignal, SIGNAL_KIND_MASK, SignalKind, TRACE_ENTRY_LENGTH } from "../../../support/numerics/signals.js";
import { narrowRootBracket, type Trace, type TraceFunction } from "../../quadrature/signal-search.js";
import { getBranchIndex } from "../../quadrature/signals.js";
import { listCrossings, readDistance, type Crossing } from "./traces.js";

export type Bracket = readonly [low: Trace, high: Trace];

const MAX_SPLIT_COUNT = 1e6;
/** For each interval that the argument signals resolve. Rounding error has an extremum in every interval. */
const MAX_EXTREMUM_SPLIT_COUNT = 200;

const estimateRootFraction = ({ before, after }: Crossing): number => before / (before - after);

/**
 * Whether the parabola through three distances from a threshold has a minimum that its own error could put between them
 * and beyond the threshold. That error is taken as a quarter of its quadratic term.
 */
function approachesThreshold(low: number, middle: number, high: number): boolean {
  const curvature = (high - middle) / (1 - SPLIT_FRACTION) - (middle - low) / SPLIT_FRACTION;
  const vertex = (curvature + low - high) / (2 * curvature);
  return curvature > 0 && Math.abs(vertex - 0.5) < 0.75 && low - curvature * vertex * vertex < 0.25 * curvature;
}

/**
 * Whether three traces show that no threshold is crossed between them. `middle` is at `SPLIT_FRACTION`.
 * `extremumSplits` counts the false results that only a nearby extremum caused, and limits them.
 */
export function isResolved(low: Trace, middle: Trace, high: Trace, extremumSplits?: { count: number }): boolean {
  if (!haveSameSignals(low.values, middle.values) || !haveSameSignals(low.values, high.values)) return false;
  for (let offset = 0; offset < low.values.length; offset += TRACE_ENTRY_LENGTH) {
    const kind = low.values[offset + 1];
    const a = low.values[offset + 2];
    const b = middle.values[offset + 2];
    const c = high.values[offset + 2];
    if (!isBranchSignal(kind)) {
      const variation = Math.max(Math.abs(b - a), Math.abs(c - b));
      if (!(variation > 1)) continue;
      if (extremumSplits) extremumSplits.count = 0;
      return false;
    }
    const branch = getBranchIndex(kind, a);
    if (Math.abs(getBranchIndex(kind, b) - branch) > 0 || Math.abs(getBranchIndex(kind, c) - branch) > 0) return false;
    // The branch lies between the levels `branch` and `branch + 1`, of which only 0 is a threshold of a sign.
    const isInteger = (kind & SIGNAL_KIND_MASK) === SignalKind.integer;
    const hasExtremum =
      ((isInteger || branch === 0) && approachesThreshold(a - branch, b - branch, c - branch)) ||
      ((isInteger || branch < 0) && approachesThreshold(branch + 1 - a, branch + 1 - b, branch + 1 - c));
    if (hasExtremum && (!extremumSplits || ++extremumSplits.count <= MAX_EXTREMUM_SPLIT_COUNT)) return false;
  }
  return true;
}

export class CrossingSearch {
  private splitCount = 0;
  private readonly extremumSplits = { count: 0 };

  /** The search does not distinguish times that are within `resolution`. */
  constructor(
    private readonly traceAt: TraceFunction,
    private readonly resolution: number,
  ) {}

  /** Returns two traces on either side of the first crossing between `low` and `high`, if there is one. */
  findFirstCrossing(low: Trace, high: Trace): Bracket | undefined {
    const { traceAt, resolution } = this;
    const crossings = listCrossings(low, high);
    const width = high.x - low.x;
    if (!(width > resolution)) return crossings.length > 0 ? [low, high] : undefined;
    if (crossings.length > 0) {
      const first = crossings.reduce((a, b) => (estimateRootFraction(b) < estimateRootFraction(a) ? b : a));
      const bracket = narrowRootBracket(
        traceAt,
        ({ values }) => readDistance(values, first),
        [low, high],
        resolution,
        -1,
      );
      if (bracket) return this.findFirstCrossing(low, bracket[0]) ?? bracket;
    }
    if (++this.splitCount > MAX_SPLIT_COUNT) {
      const reason = "a comparison in the system oscillates too fast to follow";
      throw new Rejection(`${reason} at time ${low.x}`, reason);
    }
    const middle = traceAt(low.x + SPLIT_FRACTION * width);
    if (crossings.length === 0 && isResolved(low, middle, high, this.extremumSplits)) return undefined;
    return this.findFirstCrossing(low, middle) ?? this.findFirstCrossing(middle, high);
  }
}
