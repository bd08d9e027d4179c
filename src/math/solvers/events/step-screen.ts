// The first test of `CrossingSearch` on a step of an ODE, in buffers that are reused. Nearly every step passes it.

import { SPLIT_FRACTION } from "../../../support/numerics/signals.js";
import type { Trace } from "../../quadrature/signal-search.js";
import type { Interpolant } from "../solver.js";
import { isResolved } from "./crossing-search.js";
import type { Point, SystemTracer } from "./traces.js";

interface TraceBuffer {
  x: number;
  readonly values: number[];
}

export class StepScreen {
  private readonly point: Point;
  private readonly middle: TraceBuffer = { x: NaN, values: [] };
  /** The trace at the end of one step is that at the start of the next, so two buffers alternate. */
  private readonly ends: readonly TraceBuffer[] = [
    { x: NaN, values: [] },
    { x: NaN, values: [] },
  ];

  constructor(
    private readonly tracer: SystemTracer,
    start: Point,
  ) {
    this.point = start.slice();
  }

  /** Returns the trace at the step's `end` if no threshold is near. It is overwritten by the call after the next. */
  traceClearStep(start: Trace, end: number, interpolate: Interpolant): Trace | undefined {
    const { middle, ends } = this;
    const last = start === ends[0] ? ends[1] : ends[0];
    this.traceInto(middle, start.x + SPLIT_FRACTION * (end - start.x), interpolate);
    this.traceInto(last, end, interpolate);
    return isResolved(start, middle, last) ? last : undefined;
  }

  private traceInto(trace: TraceBuffer, t: number, interpolate: Interpolant): void {
    const { point } = this;
    trace.x = point[0] = t;
    interpolate(t, point, 1);
    this.tracer.readSignals(point, trace.values);
  }
}
