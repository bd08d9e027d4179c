// The step-size control that the explicit methods share.

import type { i32 } from "../portable.js";
import { StepFloor } from "./controls.js";

/** The right-hand side of y' = f(t, y). */
export interface RightHandSide {
  readonly size: i32;
  /** The input y. It is shorter than `size` if f does not read the last components, which are then quadratures. */
  readonly state: Float64Array;
  evaluate(t: number, out: Float64Array): void;
}

export abstract class Stepper {
  t = NaN;
  /** The size of the last step taken. It is negative when time runs backwards. */
  lastStepSize = NaN;
  readonly y: Float64Array;
  /** f(t, y) */
  readonly derivative: Float64Array;
  relativeTolerance = NaN;
  readonly absoluteTolerances: Float64Array;
  /** The size of the next step to try, without its sign. */
  protected h = NaN;
  private readonly stepFloor = new StepFloor();

  /** `coefficientCount` is the maximum number of coefficients that `writePolynomial` writes for each component. */
  constructor(
    protected readonly rightHandSide: RightHandSide,
    readonly coefficientCount: i32,
  ) {
    this.y = new Float64Array(rightHandSide.size);
    this.derivative = new Float64Array(rightHandSide.size);
    this.absoluteTolerances = new Float64Array(rightHandSide.size);
  }

  /** Starts from `y` at time `t`. `span` is the distance to the first output time. */
  start(t: number, span: number): void {
    this.t = t;
    this.stepFloor.reset(span);
    this.updateDerivative();
    let stateNorm: number = 1;
    let derivativeNorm: number = 0;
    for (let i = 0; i < this.y.length; i++) {
      const tolerance = this.absoluteTolerances[i] + this.relativeTolerance * Math.abs(this.y[i]);
      stateNorm = Math.max(stateNorm, Math.abs(this.y[i]) / tolerance);
      derivativeNorm = Math.max(derivativeNorm, Math.abs(this.derivative[i]) / tolerance);
    }
    // The bound by `span` keeps the first step from skipping the dynamics when the initial derivative is zero.
    this.h = Math.min(0.01 * span, Math.max((0.01 * stateNorm) / derivativeNorm, 1e-4 * span) || span);
  }

  /** Recomputes `derivative` from `y`. */
  updateDerivative(): void {
    const { state } = this.rightHandSide;
    for (let i = 0; i < state.length; i++) state[i] = this.y[i];
    this.rightHandSide.evaluate(this.t, this.derivative);
  }

  /** Takes one step toward `limit`, and not beyond it. */
  advance(limit: number): void {
    const { t, stepFloor } = this;
    const remaining = Math.abs(limit - t);
    const minStep = stepFloor.getMinStep(t);
    for (let failureCount = 0; ; failureCount++) {
      const stepSize = Math.max(this.h, minStep);
      const reachesLimit = stepSize * 1.05 >= remaining;
      const next = reachesLimit
        ? limit
        : t + Math.sign(limit - t) * (2 * stepSize > remaining ? remaining / 2 : stepSize);
      const error = this.attemptStep(next);
      if (!(error <= 1)) {
        if (stepSize > minStep) {
          this.h = Math.abs(next - t) * this.rejectStep(error < 1e10 ? error : 1e10, failureCount);
          continue;
        }
        stepFloor.forceStep(t, error);
      }
      this.lastStepSize = next - t;
      this.t = next;
      stepFloor.recordStep(t, next - t);
      const growth = this.acceptStep(error, failureCount);
      // A step that `limit` shortened is no reason to reduce the step size.
      this.h = Math.max(Math.abs(next - t) * growth, growth >= 1 ? stepSize : 0);
      return;
    }
  }

  /**
   * Writes the last step as a polynomial in s = (t - start) / step size. Each component has `coefficientCount`
   * elements, with the constant term first. Returns the number of coefficients used.
   */
  abstract writePolynomial(target: Float64Array, offset: i32): i32;

  /** Attempts a step to the time `next`, and returns its error divided by the tolerance. */
  protected abstract attemptStep(next: number): number;
  /** Returns the factor for the step size after a failed attempt. */
  protected abstract rejectStep(error: number, previousFailureCount: i32): number;
  /** Moves to the end of the last attempt, and returns the factor for the step size. */
  protected abstract acceptStep(error: number, failureCount: i32): number;
}
