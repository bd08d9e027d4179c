// Solves a system that has switching functions, by ending a segment at each event and restarting the solver after it.
// The gradient reverses the segments, and applies each event's jump to the adjoint between them.

import { Rejection } from "../../../support/errors.js";
import { axpy, dot } from "../../linalg/vector.js";
import { checkAllFinite, checkProblem, type Controls } from "../controls.js";
import { ExplicitSolver } from "../explicit.js";
import { ImplicitSolver } from "../implicit.js";
import type { Adjoints, DifferentialMethod, DifferentialSolver, Recording } from "../solver.js";
import type { SteppingSolver } from "../stepping-solver.js";
import { differentiateSystem, type System } from "../system.js";
import { Tape } from "../tape.js";
import { SwitchedProblem } from "./problem.js";
import { appendArray, appendSegment, readSegments, splitArrays, type Segment } from "./segments.js";
import { StateMonitor } from "./state-monitor.js";
import { SwitchedSystem } from "./switched-system.js";
import { TimeSchedule } from "./time-events.js";
import type { Point, SystemTracer } from "./traces.js";
import { crossEvent } from "./transition.js";

/** The maximum number of events between consecutive output times. */
const MAX_EVENT_COUNT = 100_000;

/** After this many events between output times, a kink is no reason to restart. */
const MAX_KINK_RESTART_COUNT = 8;

/** A Runge-Kutta step that crosses a threshold has an error of up to 70 times its estimate. */
const KINK_TOLERANCE_FACTOR = 0.2;

const EMPTY = new Float64Array(0);

/** An `EventSolver` serves one call, so its tape belongs to the solver that is reused. */
const tapes = new WeakMap<SteppingSolver, Tape>();

/** Returns the index of the first of `times`, from `start` on, that is after t. */
function findOutputEnd(times: Float64Array, start: number, t: number): number {
  while (start < times.length && times[start] <= t) start++;
  return start;
}

/** Returns the output times from `start` to `end`, followed by the segment's last time unless they include it. */
function getSegmentTimes(times: Float64Array, start: number, end: number, lastTime: number): Float64Array {
  if (end > start && times[end - 1] === lastTime) return times.subarray(start, end);
  const segmentTimes = new Float64Array(end - start + 1).fill(lastTime);
  segmentTimes.set(times.subarray(start, end));
  return segmentTimes;
}

export class EventSolver implements DifferentialSolver {
  readonly system: System;
  private slidingSolver: SteppingSolver | undefined;
  /** False until a Runge-Kutta step crosses a threshold on the state. That segment is then solved again. */
  private needsKinkTolerance = false;

  /** `solver` has the system, and for a DAE the initial derivative. */
  constructor(
    private readonly solver: SteppingSolver,
    private readonly method: DifferentialMethod,
    private readonly tracer: SystemTracer,
  ) {
    this.system = solver.system;
  }

  solve(y0: Float64Array, t0: number, times: Float64Array, controls: Controls, states: Float64Array): void {
    this.integrateForward(y0, t0, times, controls, states, undefined);
  }

  solveAndRecord(
    y0: Float64Array,
    t0: number,
    times: Float64Array,
    controls: Controls,
    states: Float64Array,
  ): Recording {
    const tape = tapes.getOrInsertComputed(this.solver, () => new Tape(1));
    tape.length = 0;
    this.integrateForward(y0, t0, times, controls, states, tape);
    return tape.data.subarray(0, tape.length);
  }

  private selectSolver(system: SwitchedSystem): SteppingSolver {
    const { method } = this;
    if (system.surfaces.length === 0) return this.solver;
    if (this.slidingSolver?.system !== system)
      this.slidingSolver =
        method === "bdf" || method === "dae" ? new ImplicitSolver(system) : new ExplicitSolver(system, method);
    this.slidingSolver.limiter = this.solver.limiter;
    return this.slidingSolver;
  }

  private createInitialPoint(y0: Float64Array, t0: number): Point {
    const point = new Float64Array(this.system.input.length);
    point[0] = t0;
    point.set(y0, 1);
    if (this.method === "dae" && this.solver instanceof ImplicitSolver) {
      checkAllFinite("initial state derivative", this.solver.initialDerivative);
      point.set(this.solver.initialDerivative, 1 + y0.length);
    }
    return point;
  }

  private integrateForward(
    y0: Float64Array,
    t0: number,
    times: Float64Array,
    controls: Controls,
    states: Float64Array,
    tape: Tape | undefined,
  ): void {
    checkProblem(y0, t0, times, controls);
    const n = y0.length;
    const end = times[times.length - 1];
    const system = new SwitchedSystem(this.system, this.tracer, end - t0);
    const problem = new SwitchedProblem(system, controls, t0, end);
    const isRungeKutta = this.method === "rk45" || this.method === "ckrk";
    const maxEventCount = Math.min(controls.maxSteps, MAX_EVENT_COUNT);
    let point = this.createInitialPoint(y0, t0);
    let schedule = new TimeSchedule(problem, point);
    // A switch at the initial time is no event, since nothing is integrated before it.
    const startsAtEvent = schedule.startsAtEvent() && times[0] > t0 + problem.resolution;
    const start = startsAtEvent ? problem.makeConsistent(point.with(0, t0 + problem.resolution), 1) : point;
    if (startsAtEvent) schedule = new TimeSchedule(problem, start);
    if (tape) appendArray(tape, start);
    let timeEvent = schedule.findNextEvent();
    // If the solver does not restart, its own error control handles the switch at the initial time.
    if (timeEvent || schedule.needsMonitor || !problem.isOde) point = start;

    for (let k = 0, eventCount = 0, nextLimit = Infinity; ;) {
      const limit = Math.max(Math.min(timeEvent?.[0] ?? end, nextLimit, end), point[0]);
      const createMonitor = (): StateMonitor =>
        new StateMonitor(problem, point, limit, times[k], eventCount < MAX_KINK_RESTART_COUNT, this.solver.limiter);
      let monitor = schedule.needsMonitor ? createMonitor() : undefined;
      if (monitor) monitor.stopsAtCrossing = isRungeKutta && !this.needsKinkTolerance;
      const { surfaces } = system;
      let segment = this.solveSegment(problem, point, limit, times, k, states, monitor, tape !== undefined);
      if (monitor?.stopsAtCrossing && monitor.hasCrossed) {
        this.needsKinkTolerance = true;
        monitor = createMonitor();
        segment = this.solveSegment(problem, point, limit, times, k, states, monitor, tape !== undefined);
      }
      if (eventCount === 0 && !startsAtEvent && !timeEvent && !monitor?.event && !monitor?.hasCrossed) {
        if (tape) appendArray(tape, segment.recording);
        return;
      }
      const event = monitor?.event;
      const lastPoint = event?.lastPoint ?? segment.lastPoint;
      const solvedOutputEnd = findOutputEnd(times, k, lastPoint[0]);
      const isFinished = solvedOutputEnd === times.length;
      const left = isFinished ? lastPoint : problem.makeConsistent(event?.left ?? lastPoint, -1);
      const lastDerivative = isFinished ? EMPTY : problem.computeDerivative(left);
      const tangent = problem.createTangent(left, lastDerivative);
      const rightTime = event?.right[0] ?? (timeEvent && timeEvent[0] <= limit ? timeEvent[1] : limit);
      const outputEnd = findOutputEnd(times, solvedOutputEnd, rightTime);
      for (let index = solvedOutputEnd; index < outputEnd; index++)
        states.set(tangent(times[index]).subarray(1, 1 + n), index * n);
      const transition =
        outputEnd < times.length
          ? crossEvent(problem, left, event?.right ?? tangent(rightTime), lastDerivative, tape !== undefined)
          : undefined;
      if (tape) {
        const recording = lastPoint[0] > point[0] ? segment.recording : EMPTY;
        const [eulerStepSize, terms] = [(transition ? rightTime : left[0]) - lastPoint[0], transition?.terms ?? []];
        const breakpoints = monitor?.breakpoints ?? EMPTY;
        appendSegment(tape, {
          solvedOutputEnd,
          outputEnd,
          eulerStepSize,
          breakpoints,
          surfaces,
          lastPoint,
          lastDerivative,
          terms,
          recording,
        });
      }
      if (!transition) return;

      eventCount = outputEnd > k ? 1 : eventCount + 1;
      if (eventCount > maxEventCount) {
        const reason = `the system switches more than ${maxEventCount} times between two output times`;
        throw new Rejection(`${reason}, at time ${rightTime}`, reason);
      }
      k = outputEnd;
      ({ point } = transition);
      nextLimit = event?.nextLimit ?? Infinity;
      schedule = new TimeSchedule(problem, point);
      timeEvent = schedule.findNextEvent();
    }
  }

  /** Solves from `start` to the time `limit` or the monitor's event, and writes the outputs from index `k` on. */
  private solveSegment(
    problem: SwitchedProblem,
    start: Point,
    limit: number,
    times: Float64Array,
    k: number,
    states: Float64Array,
    monitor: StateMonitor | undefined,
    isRecorded: boolean,
  ): { lastPoint: Point; recording: Recording } {
    if (monitor?.event || !(limit > start[0])) return { lastPoint: start, recording: EMPTY };
    const n = problem.size;
    const solver = this.selectSolver(problem.system);
    const outputEnd = findOutputEnd(times, k, limit);
    const segmentTimes = getSegmentTimes(times, k, outputEnd, limit);
    const isWhole = k === 0 && limit === problem.end;
    const segmentStates = isWhole ? states : new Float64Array(segmentTimes.length * n);
    if (solver instanceof ImplicitSolver) solver.initialDerivative.set(start.subarray(1 + n));
    const factor = monitor && this.needsKinkTolerance ? KINK_TOLERANCE_FACTOR : 1;
    const { relativeTolerance, absoluteTolerance, maxSteps } = problem.controls;
    const controls = {
      relativeTolerance: factor * relativeTolerance,
      absoluteTolerance: factor * absoluteTolerance,
      maxSteps,
    };
    solver.monitor = monitor;
    try {
      const solve = isRecorded ? "solveAndRecord" : "solve";
      const recording = solver[solve](start.slice(1, 1 + n), start[0], segmentTimes, controls, segmentStates);
      if (!isWhole) states.set(segmentStates.subarray(0, (outputEnd - k) * n), k * n);
      const lastPoint = start.with(0, limit);
      lastPoint.set(segmentStates.subarray(-n), 1);
      return { lastPoint, recording: recording ?? EMPTY };
    } finally {
      solver.monitor = undefined;
      // Every later segment starts from a state that depends on the parameters.
      if (solver instanceof ImplicitSolver) solver.initialStateVaries = true;
    }
  }

  backpropagate(recording: Recording, times: Float64Array, stateAdjoints: Float64Array, adjoints: Adjoints): void {
    const n = this.system.output.length;
    const [start, ...arrays] = splitArrays(recording);
    // A solve that had no event recorded only its start and the solver's own recording.
    if (arrays.length === 1) return this.solver.backpropagate(arrays[0], times, stateAdjoints, adjoints);
    const segments = readSegments(arrays);
    const system = new SwitchedSystem(this.system, this.tracer, times[times.length - 1] - start[0]);
    /** The adjoints of the state at the current time, then those of the parameters. */
    const gradient = new Float64Array(n + system.parameterAdjoint.length);
    for (let index = segments.length - 1; index >= 0; index--) {
      const segment = segments[index];
      system.surfaces = segment.surfaces;
      this.reverseEvent(system, segment, stateAdjoints, adjoints, gradient);
      if (segment.recording.length === 0) continue;
      const [k, outputEnd] = [index > 0 ? segments[index - 1].outputEnd : 0, segment.solvedOutputEnd];
      const segmentTimes = getSegmentTimes(times, k, outputEnd, segment.lastPoint[0]);
      const seeds = new Float64Array(segmentTimes.length * n);
      seeds.set(stateAdjoints.subarray(k * n, outputEnd * n));
      const stateAdjoint = gradient.subarray(0, n);
      const timeAdjoints = adjoints.times && new Float64Array(segmentTimes.length);
      axpy(seeds, 1, stateAdjoint, n, seeds.length - n);
      stateAdjoint.fill(0);
      const solver = this.selectSolver(system);
      const y0 = index > 0 || adjoints.y0 || adjoints.t0 ? stateAdjoint : undefined;
      solver.backpropagate(segment.recording, segmentTimes, seeds, { y0, times: timeAdjoints }, segment.breakpoints);
      axpy(gradient.subarray(n), 1, solver.system.parameterAdjoint);
      if (timeAdjoints) axpy(adjoints.times!.subarray(k, outputEnd), 1, timeAdjoints);
    }
    system.surfaces = [];
    if (adjoints.t0 && this.method !== "dae") adjoints.t0[0] -= dot(system.computeOutput(start), gradient);
    if (adjoints.y0) axpy(adjoints.y0, 1, gradient);
    this.system.parameterAdjoint.set(gradient.subarray(n));
  }

  /** Carries `gradient` back across the event that ends `segment`, to the segment's last point. */
  private reverseEvent(
    system: SwitchedSystem,
    segment: Segment,
    stateAdjoints: Float64Array,
    adjoints: Adjoints,
    gradient: Float64Array,
  ): void {
    const n = system.output.length;
    const weights = segment.terms.map(({ jump }) => dot(jump, gradient));
    for (const [index, weight] of weights.entries())
      if (weight !== 0) axpy(gradient, weight, segment.terms[index].velocity);
    for (let k = segment.solvedOutputEnd; k < segment.outputEnd; k++) {
      const seed = stateAdjoints.subarray(k * n, (k + 1) * n);
      axpy(gradient, 1, seed, n);
      if (adjoints.times && this.method !== "dae") adjoints.times[k] += dot(seed, segment.lastDerivative);
    }
    // A DAE's Euler step is so short that it changes the sensitivities by less than the tolerance.
    if (segment.eulerStepSize === 0 || this.method === "dae") return;
    system.input.set(segment.lastPoint);
    system.outputAdjoint.set(gradient.subarray(0, n));
    differentiateSystem(system);
    axpy(gradient, segment.eulerStepSize, system.inputAdjoint.subarray(1), n);
    axpy(gradient.subarray(n), segment.eulerStepSize, system.parameterAdjoint);
  }
}
