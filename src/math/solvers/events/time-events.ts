// Locates the events that depend only on time, before the solver reaches them.

import { TRACE_ENTRY_LENGTH } from "../../../support/numerics/signals.js";
import type { Trace } from "../../quadrature/signal-search.js";
import { CrossingSearch } from "./crossing-search.js";
import type { SwitchedProblem } from "./problem.js";
import { dependsOnState, listCrossings, type Point } from "./traces.js";

/** The signals that depend only on time, with the state fixed at that of one point. */
export class TimeSchedule {
  /** True if a trace so far had a signal that depends on the state, or if the fixed state made the system fail. */
  needsMonitor = false;
  private readonly first: Trace;
  private hasSignals = false;

  constructor(
    private readonly problem: SwitchedProblem,
    private readonly point: Point,
  ) {
    this.first = this.traceAt(point[0]);
  }

  /** Whether a switch is at the point itself, as that of `t > 0` is at time 0. */
  startsAtEvent(): boolean {
    return listCrossings(this.first, this.traceAt(this.point[0] + this.problem.resolution)).length > 0;
  }

  /** Returns the times just before and just after the next event, which may be at the end of the solve. */
  findNextEvent(): [left: number, right: number] | undefined {
    const { problem, first } = this;
    if (first.values.length === 0) return undefined;
    const last = this.traceAt(problem.end);
    const bracket = new CrossingSearch(this.traceAt, problem.resolution).findFirstCrossing(first, last);
    return bracket && problem.widenBracket((t) => this.point.with(0, t), bracket);
  }

  private readonly traceAt = (t: number): Trace => {
    const entries = this.problem.system.traceSignals(this.point.with(0, t)).values;
    const values: number[] = [];
    for (let offset = 0; offset < entries.length; offset += TRACE_ENTRY_LENGTH) {
      if (dependsOnState(entries[offset + 1])) this.needsMonitor = true;
      else values.push(entries[offset], entries[offset + 1], entries[offset + 2]);
    }
    if (entries.length > 0) this.hasSignals = true;
    else if (this.hasSignals && t < this.problem.end) this.needsMonitor = true;
    return { x: t, values };
  };
}
