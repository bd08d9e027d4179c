// The gradient of an explicit solve by integrating, along the recorded solution,
//
//   a' = -(df/dy)' a        g' = -(df/dtheta)' a
//
// from the last time to the first, adding each output's adjoint to a on the way. It has its own error control, so it
// is accurate even where the forward steps are too long for the gradient.

import { TABLEAUX } from "../../support/numerics/tableaux.js";
import { fillZero } from "../linalg/vector.js";
import { createMaxStepsRejection } from "./controls.js";
import { RungeKuttaStepper, TableauStages } from "./runge-kutta.js";
import type { Recording } from "./solver.js";
import type { RightHandSide } from "./stepper.js";
import { differentiateSystem, type System } from "./system.js";
import { HEADER_LENGTH, interpolateStep, STEP_HEADER_LENGTH } from "./trajectory.js";

/** A backward step spans at most about this many forward steps, so that it cannot skip a pulse that they resolved. */
const MAX_FORWARD_STEPS_SPANNED = 4;

export class AdjointRightHandSide implements RightHandSide {
  readonly size: number;
  readonly state: Float64Array;
  private recording: Recording = new Float64Array(0);
  /** The offset in `recording` of the step that `seekTime` last used. */
  stepOffset = 0;

  constructor(
    private readonly system: System,
    private readonly coefficientCount: number,
    private readonly stride: number,
  ) {
    this.size = system.output.length + system.parameterAdjoint.length;
    this.state = system.outputAdjoint;
  }

  setRecording(recording: Recording): void {
    this.recording = recording;
    this.stepOffset = recording.length - this.stride;
  }

  /** Sets the system's input to the solution at time t. */
  seekTime(t: number): void {
    const { recording, stride } = this;
    const { input, output } = this.system;
    let { stepOffset } = this;
    while (stepOffset > HEADER_LENGTH && t <= recording[stepOffset]) stepOffset -= stride;
    while (stepOffset + stride < recording.length && t > recording[stepOffset + stride]) stepOffset += stride;
    this.stepOffset = stepOffset;
    input[0] = t;
    interpolateStep(recording, stepOffset, this.coefficientCount, t, input, 1, output.length);
  }

  evaluate(t: number, result: Float64Array): void {
    const { system } = this;
    const { inputAdjoint, parameterAdjoint } = system;
    const n = inputAdjoint.length - 1;
    this.seekTime(t);
    differentiateSystem(system);
    for (let i = 0; i < n; i++) result[i] = -inputAdjoint[i + 1];
    for (let j = 0; j < parameterAdjoint.length; j++) result[n + j] = -parameterAdjoint[j];
  }
}

export class ContinuousAdjoint {
  readonly rightHandSide: AdjointRightHandSide;
  private readonly stepper: RungeKuttaStepper;
  private readonly maxState: Float64Array;

  constructor(
    system: System,
    private readonly coefficientCount: number,
    private readonly stride: number,
  ) {
    this.rightHandSide = new AdjointRightHandSide(system, coefficientCount, stride);
    this.stepper = new RungeKuttaStepper(this.rightHandSide, new TableauStages(this.rightHandSide, TABLEAUX.rk45));
    this.maxState = new Float64Array(system.output.length);
  }

  /**
   * Returns the adjoints of the initial state, then those of the parameters. `rightHandSide` must have `recording` set.
   * No step crosses one of `breakpoints`, which are in increasing order.
   */
  computeGradient(
    recording: Recording,
    times: Float64Array,
    stateAdjoints: Float64Array,
    breakpoints: ArrayLike<number>,
  ): Float64Array {
    const { y } = this.stepper;
    fillZero(y);
    // Non-finite adjoints give a NaN gradient, which the sampler handles.
    const maxSeed = this.setTolerances(recording, times, stateAdjoints);
    if (!(maxSeed < Infinity)) y.fill(NaN);
    else if (maxSeed > 0) this.integrateBackward(recording, times, stateAdjoints, breakpoints);
    return y;
  }

  /**
   * Stan's tolerances apply to each sensitivity, so these scale with `stateAdjoints`. Returns their largest magnitude.
   */
  private setTolerances(recording: Recording, times: Float64Array, stateAdjoints: Float64Array): number {
    const { maxState, stepper, stride, coefficientCount } = this;
    const n = maxState.length;
    const relativeTolerance = recording[0];
    const absoluteTolerance = recording[1];
    let maxSeed = 0;
    // The error that the forward solve's tolerances permit in the weighted sum of the states.
    let maxError = 0;
    for (let i = 0; i < n; i++) {
      let max = 0;
      for (
        let stepOffset = HEADER_LENGTH + STEP_HEADER_LENGTH + i * coefficientCount;
        stepOffset < recording.length;
        stepOffset += stride
      ) {
        max = Math.max(max, Math.abs(recording[stepOffset]));
      }
      let seed = 0;
      for (let k = 0; k < times.length; k++) seed = Math.max(seed, Math.abs(stateAdjoints[k * n + i]));
      maxState[i] = max;
      maxSeed = Math.max(maxSeed, seed);
      maxError = Math.max(maxError, seed * (absoluteTolerance + relativeTolerance * max));
    }
    stepper.relativeTolerance = relativeTolerance;
    stepper.absoluteTolerances.fill(maxSeed * absoluteTolerance + 1e-3 * maxError + 1e-300);
    for (let i = 0; i < n; i++) stepper.absoluteTolerances[i] = maxError / Math.max(1, maxState[i]) + 1e-300;
    return maxSeed;
  }

  private integrateBackward(
    recording: Recording,
    times: Float64Array,
    stateAdjoints: Float64Array,
    breakpoints: ArrayLike<number>,
  ): void {
    const { rightHandSide, stepper } = this;
    const n = rightHandSide.state.length;
    const maxSpan = MAX_FORWARD_STEPS_SPANNED * this.stride;
    // The user's max_num_steps applies to the forward solve, so the backward solve has a larger limit.
    const maxSteps = Math.max(10 * recording[2], 1e4);
    const last = times.length - 1;
    for (let k = last, next = breakpoints.length - 1; k >= 0; k--) {
      for (let i = 0; i < n; i++) stepper.y[i] += stateAdjoints[k * n + i];
      const targetTime = k > 0 ? times[k - 1] : recording[HEADER_LENGTH];
      if (k === last) stepper.start(times[k], times[k] - recording[HEADER_LENGTH]);
      else stepper.updateDerivative();
      for (let stepCount = 0; stepper.t > targetTime; stepCount++) {
        if (stepCount > maxSteps) throw createMaxStepsRejection(targetTime, recording[2]);
        while (next >= 0 && breakpoints[next] >= stepper.t) next--;
        const limit = next >= 0 ? Math.max(targetTime, breakpoints[next]) : targetTime;
        stepper.advance(Math.max(limit, recording[Math.max(rightHandSide.stepOffset - maxSpan, HEADER_LENGTH)]));
      }
    }
  }
}
