// The tolerances and argument checks of the differential equation solvers, and their failures.

import { Rejection } from "../../support/errors.js";
import { checkFinite, checkPositive, checkPositiveFinite } from "../formulas/checks.js";
import { checkDomain } from "../intrinsics.js";
import type { i32 } from "../portable.js";

export interface Controls {
  relativeTolerance: number;
  absoluteTolerance: number;
  /** The maximum number of steps between consecutive output times. */
  maxSteps: number;
}

/** Below this, an error estimate is mostly rounding. */
export const MIN_RELATIVE_TOLERANCE = 1e-14;

export function checkAllFinite(name: string, values: Float64Array): void {
  for (let i = 0; i < values.length; i++) {
    if (!Number.isFinite(values[i])) checkFinite(`${name}[${i + 1}]`, values[i]);
  }
}

export function checkNonEmpty(name: string, values: Float64Array): void {
  if (values.length === 0) throw new Rejection(`${name} has size 0, but must have at least one element`);
  checkAllFinite(name, values);
}

export function checkProblem(y0: Float64Array, t0: number, times: Float64Array, controls: Controls): void {
  checkNonEmpty("initial state", y0);
  checkFinite("initial time", t0);
  checkNonEmpty("times", times);
  for (let k = 1; k < times.length; k++) {
    if (times[k] < times[k - 1]) checkDomain(false, `times[${k + 1}]`, times[k], "at least the time before it");
  }
  checkDomain(t0 < times[0], "initial time", t0, "less than the first of the times");
  checkPositiveFinite("relative tolerance", controls.relativeTolerance);
  checkPositiveFinite("absolute tolerance", controls.absoluteTolerance);
  checkPositive("max_num_steps", controls.maxSteps);
}

export function createMaxStepsRejection(time: number, maxSteps: number): Rejection {
  return new Rejection(
    `failed to reach the output time ${time} within max_num_steps, ${maxSteps}`,
    "failed to reach the next output time within max_num_steps",
  );
}

function createStepRejection(t: number, error: number): Rejection {
  const reason = error < Infinity ? "the solution changes too fast to follow" : "the system is NaN or infinite";
  return new Rejection(`${reason} at time ${t}`, reason);
}

/** The lower bound on a stepper's step size. */
export class StepFloor {
  private minAbsoluteStep = NaN;
  private forcedStepCount: i32 = 0;

  reset(span: number): void {
    this.minAbsoluteStep = 1e-40 * Math.abs(span);
    this.forcedStepCount = 0;
  }

  /** Returns the smallest step that changes `t`. */
  getMinStep(t: number): number {
    return 1e-15 * Math.abs(t) + this.minAbsoluteStep;
  }

  /**
   * Called when the smallest step fails its error test. Returns if the step should be accepted anyway, since a
   * discontinuity such as a dose cannot be located more precisely. Throws if that recurs, as it does at a singularity.
   */
  forceStep(t: number, error: number): void {
    if (error < Infinity && ++this.forcedStepCount <= 20) return;
    throw createStepRejection(t, error);
  }

  /** Called after a step of size h is taken. */
  recordStep(t: number, h: number): void {
    if (this.forcedStepCount > 0 && Math.abs(h) > 1000 * this.getMinStep(t)) this.forcedStepCount = 0;
  }
}
