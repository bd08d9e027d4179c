// Locates the events that depend on the state, by inspecting each step that a solver takes.

import { isBranchSignal, TRACE_ENTRY_LENGTH } from "../../../support/numerics/signals.js";
import type { Trace } from "../../quadrature/signal-search.js";
import { getBranchIndex } from "../../quadrature/signals.js";
import type { Interpolant, StepMonitor } from "../solver.js";
import type { StepLimiter } from "../step-limiter.js";
import { CrossingSearch, type Bracket } from "./crossing-search.js";
import type { SwitchedProblem } from "./problem.js";
import { StepScreen } from "./step-screen.js";
import { EXIT_SIGNAL_KIND } from "./switched-system.js";
import { findEntry, listCrossings, readDistance, type Crossing, type Path, type Point } from "./traces.js";
import { findRoots } from "./transition.js";

export interface StateEvent {
  /** The last point of the solver's own solution. If it is before `left`, an Euler step connects the two. */
  readonly lastPoint: Point;
  /** The points just before and just after the event. */
  readonly left: Point;
  readonly right: Point;
  readonly crossings: readonly Crossing[];
  /** A time at which the next segment must end, so that its solver evaluates the system there. */
  readonly nextLimit?: number;
}

/** An Euler step to a nearby event is tried when the steps shorten near a threshold, and at this interval. */
const EXTRAPOLATION_INTERVAL = 16;
const INITIAL_STEP_COUNT = 3;
const MAX_UNCONFIRMED_COUNT = 16;

/** Whether a switching function would reach a threshold in a few more steps like the one between two traces. */
function isNearThreshold({ values: previous }: Trace, { values }: Trace): boolean {
  if (previous.length !== values.length) return true;
  for (let offset = 0; offset < values.length; offset += TRACE_ENTRY_LENGTH) {
    const kind = values[offset + 1];
    const value = values[offset + 2];
    const extrapolated = value + 8 * (value - previous[offset + 2]);
    if (isBranchSignal(kind) && Math.abs(getBranchIndex(kind, extrapolated) - getBranchIndex(kind, value)) > 0)
      return true;
  }
  return false;
}

export class StateMonitor implements StepMonitor {
  /** The event at which the solve ended. */
  event: StateEvent | undefined;
  /** If true, the solve also ends at the first step that crosses any threshold. */
  stopsAtCrossing = false;
  hasCrossed = false;
  /** The times before and after each threshold that a step has crossed by more than the tolerance. */
  private readonly crossingTimes: number[] = [];
  /** The events that steps have crossed, but so far by no more than the tolerance. */
  private unconfirmed: StateEvent[] = [];
  /** Kinks that the state crosses repeatedly without leaving them by more than its tolerance. */
  private ignored: Crossing[] = [];
  private readonly screen: StepScreen | undefined;
  private lastTrace: Trace;
  private lastStepSize = 0;
  private maxStepSize = 0;
  private stepCount = 0;

  /** Monitors a solve from `start` to the time `limit`. */
  constructor(
    private readonly problem: SwitchedProblem,
    start: Point,
    private readonly limit: number,
    private nextOutputTime: number,
    private readonly restartsAtKinks: boolean,
    private readonly limiter: StepLimiter | undefined,
  ) {
    this.lastTrace = problem.system.traceSignals(start);
    if (problem.isOde && problem.system.surfaces.length === 0)
      this.screen = new StepScreen(problem.system.tracer, start);
    const horizon = Math.max(problem.controls.relativeTolerance * problem.span, 2 * problem.resolution);
    this.event = this.extrapolateToEvent(start, this.lastTrace, Math.min(horizon, 1e-6 * problem.span));
  }

  checkStep(end: number, nextOutputTime: number, interpolate: Interpolant): boolean {
    const { problem } = this;
    const stepSize = end - this.lastTrace.x;
    const path = this.createPath(interpolate, stepSize);
    const previousTrace = this.lastTrace;
    const clearTrace =
      this.ignored.length === 0 ? this.screen?.traceClearStep(previousTrace, end, interpolate) : undefined;
    if (clearTrace) this.lastTrace = clearTrace;
    else this.event = this.scanStep(path, end);
    this.hasCrossed ||= this.unconfirmed.length > 0;
    if (this.hasCrossed && this.stopsAtCrossing) return true;
    this.maxStepSize = Math.max(this.maxStepSize, stepSize);
    this.stepCount++;
    // The sensitivities have no error estimate in an Euler step, so it must be far shorter than a normal step.
    const fraction = Math.min(Math.sqrt(problem.controls.relativeTolerance), 1e-2);
    const maxHorizon = (problem.isOde ? fraction : 10 * fraction * fraction) * problem.span;
    const horizon = Math.min(Math.max(4 * stepSize, fraction * this.maxStepSize), maxHorizon);
    // A step that crosses a jump is less accurate than an Euler step from its start.
    if (this.event && this.event.nextLimit === undefined && this.event.left[0] - previousTrace.x < horizon) {
      const event = this.extrapolateToEvent(path(previousTrace.x), previousTrace, horizon);
      if (event) this.unconfirmed.pop();
      this.event = event ?? this.event;
    }
    this.nextOutputTime = nextOutputTime;
    // A state often starts at a kink, such as that of fmax(y, 0). A restart leaves the remaining steps smooth.
    if (
      this.unconfirmed.length > 0 &&
      this.restartsAtKinks &&
      this.stepCount <= INITIAL_STEP_COUNT &&
      end < this.limit
    ) {
      const point = path(end);
      this.event ??= { lastPoint: point, left: point, right: point, crossings: [] };
    }
    this.confirmCrossings(path, end);
    const isNearing = stepSize < this.lastStepSize && isNearThreshold(previousTrace, this.lastTrace);
    if (!this.event && (isNearing || this.stepCount % EXTRAPOLATION_INTERVAL === 0)) {
      this.event = this.extrapolateToEvent(path(end), this.lastTrace, horizon);
    }
    this.lastStepSize = stepSize;
    this.hasCrossed ||= this.event !== undefined;
    return this.event !== undefined;
  }

  /** The times inside the steps at which the system is not smooth, in increasing order. */
  get breakpoints(): number[] {
    return this.crossingTimes.toSorted((a, b) => a - b);
  }

  /** A signal that is only rounding error, such as abs(y[1] + y[2] - 1) for a conserved sum, has no breakpoints. */
  private confirmCrossings(path: Path, end: number): void {
    if (this.unconfirmed.length === 0) return;
    const point = path(end);
    this.unconfirmed = this.unconfirmed.slice(-MAX_UNCONFIRMED_COUNT).filter(({ left, right, crossings }) => {
      if (!this.event && !this.isBeyondTolerance(point, crossings)) return true;
      this.crossingTimes.push(left[0], right[0]);
      return false;
    });
  }

  private createPath(interpolate: Interpolant, stepSize: number): Path {
    const { size, isOde, system, resolution } = this.problem;
    return (t) => {
      const point = new Float64Array(system.input.length);
      point[0] = t;
      interpolate(t, point, 1);
      if (isOde) return point;
      const earlier = t - Math.max(1e-4 * stepSize, resolution);
      interpolate(earlier, point, 1 + size);
      for (let i = 1; i <= size; i++) point[size + i] = (point[i] - point[size + i]) / (t - earlier);
      return point;
    };
  }

  /**
   * Returns the first event in the step at which the solver must restart. A single kink is not one, since the step's
   * error estimate has seen both of its sides. The interval between two kinks may have had no evaluation.
   */
  private scanStep(path: Path, end: number): StateEvent | undefined {
    const { system, resolution } = this.problem;
    if (this.ignored.length > 0) {
      const point = path(end);
      this.ignored = this.ignored.filter((crossing) => !this.isBeyondTolerance(point, [crossing]));
    }
    const { ignored } = this;
    const maskIgnored = (trace: Trace): Trace => {
      if (ignored.length === 0) return trace;
      const values = [...trace.values];
      for (const { key, kind } of ignored) {
        const offset = findEntry(values, key, kind);
        if (offset >= 0) values[offset + TRACE_ENTRY_LENGTH - 1] = NaN;
      }
      return { x: trace.x, values };
    };
    const traceAt = (t: number): Trace => maskIgnored(system.traceSignals(path(t)));
    const search = new CrossingSearch(traceAt, resolution);
    const start = this.lastTrace.x;
    let low = maskIgnored(this.lastTrace);
    this.lastTrace = system.traceSignals(path(end));
    for (let kink: StateEvent | undefined; low.x < end;) {
      const bracket = search.findFirstCrossing(low, maskIgnored(this.lastTrace));
      if (!bracket) break;
      const event = this.createEvent(path, bracket, start);
      this.unconfirmed.push(event);
      if (kink) {
        const middle = 0.5 * (kink.right[0] + event.left[0]);
        if (middle > kink.right[0] && this.isBeyondTolerance(path(middle), kink.crossings))
          return { ...kink, nextLimit: middle };
        ignored.push(...kink.crossings);
      }
      if (this.needsRestart(event)) return event;
      kink = event;
      low = traceAt(event.right[0]);
    }
    return undefined;
  }

  private createEvent(path: Path, bracket: Bracket, start: number): StateEvent {
    const [leftTime, rightTime] = this.problem.widenBracket(path, bracket);
    const left = path(Math.max(leftTime, start));
    return { lastPoint: left, left, right: path(rightTime), crossings: listCrossings(...bracket) };
  }

  /** Whether the state at `point` is further from one of the thresholds than its own tolerance. */
  private isBeyondTolerance(point: Point, crossings: readonly Crossing[]): boolean {
    const { problem } = this;
    const { values } = problem.system.traceSignals(point);
    return crossings.some((crossing) => {
      const gradient = problem.system.differentiateSignal(point, crossing);
      let tolerance = 0;
      for (let i = 1; gradient && i <= problem.size; i++)
        tolerance += Math.abs(gradient[i]) * problem.getTolerance(point[i]);
      return Math.abs(readDistance(values, crossing)) > tolerance;
    });
  }

  private needsRestart({ left, right, crossings }: StateEvent): boolean {
    const { problem } = this;
    if (crossings.some(({ kind }) => kind === EXIT_SIGNAL_KIND)) return true;
    // The limiter traces with the state at the start of the segment, so it has not seen the inputs of the other branch.
    if (this.restartsAtKinks && this.limiter?.hasDifferentInputs(left, right)) return true;
    if (!problem.hasJump(left, right)) return false;
    return findRoots(problem, left, right, problem.computeDerivative(problem.makeConsistent(left, -1))).some(
      ({ isTransversal }) => isTransversal,
    );
  }

  /**
   * Returns an event that an Euler step of at most `horizon` reaches within the tolerance. A solver shortens its steps
   * as it nears a jump, and none of them ends beyond a surface whose far side pushes the state back.
   */
  private extrapolateToEvent(point: Point, trace: Trace, horizon: number): StateEvent | undefined {
    const { problem } = this;
    const end = Math.min(point[0] + horizon, this.nextOutputTime, this.limit);
    if (!(end > point[0])) return undefined;
    const derivative = problem.computeDerivative(point);
    const path = problem.createTangent(point, derivative);
    const traceAt = (t: number): Trace => problem.system.traceSignals(path(t));
    const high = traceAt(end);
    if (listCrossings(trace, high).length === 0) return undefined;
    const bracket = new CrossingSearch(traceAt, problem.resolution).findFirstCrossing(trace, high);
    const event = bracket && this.createEvent(path, bracket, point[0]);
    if (!event) return undefined;
    const stepSize = event.left[0] - point[0];
    const isAccurate = problem
      .computeDerivative(event.left)
      .every((value, i) => stepSize * Math.abs(value - derivative[i]) <= 0.1 * problem.getTolerance(point[1 + i]));
    return isAccurate && this.needsRestart(event) ? { ...event, lastPoint: point } : undefined;
  }
}
