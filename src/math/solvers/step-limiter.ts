// Keeps a solver from stepping over a narrow smooth input, which its error estimate cannot show if no stage samples it.
//
// The range is subdivided, ahead of the solver, until each of the system's input signals changes little in each interval.
// The signals are on a logarithmic scale away from zero, so the intervals shrink geometrically towards a pulse.

import { haveSameSignals, SPLIT_FRACTION, TRACE_ENTRY_LENGTH } from "../../support/numerics/signals.js";
import type { Trace } from "../quadrature/signal-search.js";
import type { SystemTracer } from "./events/traces.js";

/** The minimum width of an interval, as a fraction of the range. It ends the subdivision at a pole or a jump. */
const MIN_WIDTH_FRACTION = 1e-12;

/** The maximum change of a signal in each of the two parts of an interval. */
const MAX_SIGNAL_CHANGE = 0.7;

function isResolved(low: Trace, middle: Trace, high: Trace): boolean {
  if (!haveSameSignals(low.values, middle.values) || !haveSameSignals(low.values, high.values)) return false;
  for (let offset = TRACE_ENTRY_LENGTH - 1; offset < low.values.length; offset += TRACE_ENTRY_LENGTH) {
    const value = middle.values[offset];
    if (
      Math.abs(value - low.values[offset]) > MAX_SIGNAL_CHANGE ||
      Math.abs(high.values[offset] - value) > MAX_SIGNAL_CHANGE
    )
      return false;
  }
  return true;
}

export class StepLimiter {
  /** The system's input, with the state at the start of the solve. */
  private readonly point: Float64Array;
  /** The traces at the ends of the intervals that are not yet resolved, latest first. */
  private pending: Trace[] = [];
  /** The trace at the end of the last resolved interval, the time at its start, and that of the interval before it. */
  private frontier!: Trace;
  private lastIntervalStart = NaN;
  private previousIntervalStart = NaN;
  private minWidth = NaN;

  constructor(
    private readonly tracer: SystemTracer,
    pointLength: number,
  ) {
    this.point = new Float64Array(pointLength);
  }

  start(y0: Float64Array, t0: number, end: number): void {
    this.point.set(y0, 1);
    this.minWidth = Math.max(MIN_WIDTH_FRACTION * (end - t0), 64 * Number.EPSILON * Math.max(-t0, end));
    this.frontier = this.traceAt(t0);
    this.lastIntervalStart = t0;
    this.pending = [this.traceAt(end)];
  }

  /** Returns the latest time at which a step from t may end: the point of the next interval that corresponds to t. */
  getLimit(t: number): number {
    const { pending } = this;
    while (this.lastIntervalStart <= t && pending.length > 0) {
      const low = this.frontier;
      const high = pending[pending.length - 1];
      const width = high.x - low.x;
      const middle = width > this.minWidth ? this.traceAt(low.x + SPLIT_FRACTION * width) : undefined;
      if (middle && !isResolved(low, middle, high)) pending.push(middle);
      else {
        this.previousIntervalStart = this.lastIntervalStart;
        this.lastIntervalStart = low.x;
        this.frontier = pending.pop()!;
      }
    }
    const { previousIntervalStart, lastIntervalStart, frontier } = this;
    if (t >= lastIntervalStart) return frontier.x;
    const fraction = (t - previousIntervalStart) / (lastIntervalStart - previousIntervalStart);
    const limit = lastIntervalStart + fraction * (frontier.x - lastIntervalStart);
    // A step must not leave a remainder that is only rounding error.
    return frontier.x - limit > this.minWidth ? limit : frontier.x;
  }

  /** Whether the system computes different inputs at two points, as it may on the two sides of a threshold. */
  hasDifferentInputs(left: Float64Array, right: Float64Array): boolean {
    return !haveSameSignals(this.tracer.readSignals(left, []), this.tracer.readSignals(right, []));
  }

  private traceAt(t: number): Trace {
    this.point[0] = t;
    return { x: t, values: this.tracer.readSignals(this.point, []) };
  }
}
