// What the solvers that take the steps themselves share.

import { checkProblem, type Controls } from "./controls.js";
import type { Adjoints, DifferentialSolver, Interpolant, Recording, StepMonitor } from "./solver.js";
import type { StepLimiter } from "./step-limiter.js";
import { StepObserver } from "./step-observer.js";
import type { System } from "./system.js";
import type { Tape } from "./tape.js";

export interface InitialValueProblem {
  readonly y0: Float64Array;
  readonly t0: number;
  readonly times: Float64Array;
  readonly controls: Controls;
  readonly states: Float64Array;
}

export abstract class SteppingSolver implements DifferentialSolver {
  monitor: StepMonitor | undefined = undefined;
  /** Present if the system has input signals. */
  limiter: StepLimiter | undefined = undefined;
  protected abstract readonly interpolateLastStep: Interpolant;

  constructor(readonly system: System) {}

  solve(y0: Float64Array, t0: number, times: Float64Array, controls: Controls, states: Float64Array): void {
    this.checkAndIntegrate({ y0, t0, times, controls, states }, false);
  }

  solveAndRecord(
    y0: Float64Array,
    t0: number,
    times: Float64Array,
    controls: Controls,
    states: Float64Array,
  ): Recording {
    const tape = this.checkAndIntegrate({ y0, t0, times, controls, states }, true);
    return tape.data.subarray(0, tape.length);
  }

  private checkAndIntegrate(problem: InitialValueProblem, recordsSteps: boolean): Tape {
    const { y0, t0, times } = problem;
    this.checkArguments(problem);
    this.limiter?.start(y0, t0, times[times.length - 1]);
    const observer = new StepObserver(this.limiter, this.monitor, this.interpolateLastStep);
    return this.integrate(problem, recordsSteps, observer);
  }

  protected checkArguments({ y0, t0, times, controls }: InitialValueProblem): void {
    checkProblem(y0, t0, times, controls);
  }

  /** Fills `problem.states`, and returns the tape, which has the recording if `recordsSteps`. */
  protected abstract integrate(problem: InitialValueProblem, recordsSteps: boolean, observer: StepObserver): Tape;

  /** `breakpoints` are the times inside the steps, in increasing order, at which the system is not smooth. */
  abstract backpropagate(
    recording: Recording,
    times: Float64Array,
    stateAdjoints: Float64Array,
    adjoints: Adjoints,
    breakpoints?: ArrayLike<number>,
  ): void;
}
