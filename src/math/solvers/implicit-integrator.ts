// The forward and reverse loops of BDF. The gradient is the exact reverse of the steps taken. Each step solved
//
//   F(t, y[n], alpha[0] y[n] + ... + alpha[k] y[n - k]) = 0,
//
// so its reverse is one solve with the transposed Newton matrix, which is recorded, and one pullback of F.

import { solveLuTransposed } from "../linalg/lu.js";
import { copyElements, fillZero } from "../linalg/vector.js";
import type { i32 } from "../portable.js";
import { BdfStepper, MAX_BDF_ORDER } from "./bdf.js";
import { createMaxStepsRejection, type Controls } from "./controls.js";
import { Residual } from "./residual.js";
import { computeWeightedDerivative, type Adjoints, type Recording } from "./solver.js";
import type { StepObserver } from "./step-observer.js";
import type { System } from "./system.js";
import { Tape } from "./tape.js";

// A recording has, for the initial point and each step: the time, the order, y, y', and the factorised Newton matrix.
const STEP_HEADER_LENGTH = 2;

export class ImplicitIntegrator {
  private readonly residual: Residual;
  readonly bdf: BdfStepper;
  readonly tape: Tape;
  /** The adjoints of the state at the step being reversed, and at each step before it that it used. */
  private readonly window: Float64Array;
  private readonly seed: Float64Array;
  private readonly parameterAdjoint: Float64Array;
  private readonly nodes = new Float64Array(MAX_BDF_ORDER + 1);

  constructor(private readonly system: System) {
    const n = system.output.length;
    this.residual = new Residual(system);
    this.bdf = new BdfStepper(this.residual);
    this.tape = new Tape(STEP_HEADER_LENGTH + 2 * n + this.residual.lu.length);
    this.window = new Float64Array((MAX_BDF_ORDER + 1) * n);
    this.seed = new Float64Array(n);
    this.parameterAdjoint = new Float64Array(system.parameterAdjoint.length);
  }

  /** Fills `states`, and if `recordsSteps` leaves the recording in `tape`. Only a DAE reads `initialDerivative`. */
  integrate(
    y0: Float64Array,
    initialDerivative: Float64Array,
    t0: number,
    times: Float64Array,
    controls: Controls,
    states: Float64Array,
    recordsSteps: boolean,
    observer: StepObserver,
  ): void {
    const { residual, bdf } = this;
    const n = y0.length;
    copyElements(y0, 0, residual.y, 0, n);
    if (residual.isOde) residual.computeDerivative(t0);
    else copyElements(initialDerivative, 0, residual.derivative, 0, n);
    bdf.start(t0, times[0] - t0, controls, recordsSteps);
    const end = times[times.length - 1];
    this.tape.length = 0;
    if (recordsSteps) this.recordStep(false);
    for (let k = 0, stepCount = 0; k < times.length;) {
      if (controls.maxSteps < ++stepCount) throw createMaxStepsRejection(times[k], controls.maxSteps);
      bdf.advance(observer.getStepLimit(bdf.t, end));
      if (recordsSteps) this.recordStep(observer.hasMonitor);
      for (; k < times.length && times[k] <= bdf.t; k++, stepCount = 0) bdf.interpolate(times[k], states, k * n);
      if (observer.hasMonitor && observer.checkStep(bdf.t, k < times.length ? times[k] : bdf.t)) return;
    }
  }

  private recordStep(mayHaveKink: boolean): void {
    const { y, derivative, lu, jacobianInput, size: n } = this.residual;
    const offset = this.tape.appendStep();
    const { data } = this.tape;
    data[offset] = this.bdf.t;
    data[offset + 1] = this.bdf.lastOrder;
    copyElements(y, 0, data, offset + STEP_HEADER_LENGTH, n);
    copyElements(derivative, 0, data, offset + STEP_HEADER_LENGTH + n, n);
    // Near a kink, the pullback must select the same branch as the Newton matrix, which was evaluated at the prediction.
    if (mayHaveKink) copyElements(jacobianInput, 1, data, offset + STEP_HEADER_LENGTH, jacobianInput.length - 1);
    copyElements(lu, 0, data, offset + STEP_HEADER_LENGTH + 2 * n, lu.length);
  }

  /** A DAE's times are data, so it ignores `adjoints.t0` and `adjoints.times`. */
  backpropagate(recording: Recording, times: Float64Array, stateAdjoints: Float64Array, adjoints: Adjoints): void {
    const { system, residual, window, seed, nodes, parameterAdjoint } = this;
    const { stride } = this.tape;
    const n = residual.size;
    fillZero(window);
    fillZero(parameterAdjoint);
    for (let offset = recording.length - stride, k = times.length - 1; offset > 0; offset -= stride) {
      const t = recording[offset];
      const order = recording[offset + 1] | 0;
      for (let j = 0; j <= order; j++) nodes[j] = recording[offset - j * stride];
      for (; k >= 0 && times[k] > nodes[1]; k--) {
        this.reverseOutput(recording, offset, times[k], stateAdjoints, k * n);
        if (adjoints.times && residual.isOde)
          adjoints.times[k] += computeWeightedDerivative(system, stateAdjoints, k * n);
      }

      copyElements(window, 0, seed, 0, n);
      solveLuTransposed(recording, offset + STEP_HEADER_LENGTH + 2 * n, n, seed);
      copyElements(recording, offset + STEP_HEADER_LENGTH, system.input, 1, system.input.length - 1);
      residual.pullback(t, seed, parameterAdjoint);
      this.shiftWindow(order);
    }

    if (adjoints.t0 && residual.isOde) {
      system.input[0] = recording[0];
      copyElements(recording, STEP_HEADER_LENGTH, system.input, 1, n);
      adjoints.t0[0] -= computeWeightedDerivative(system, window, 0);
    }
    for (let i = 0; adjoints.y0 && i < n; i++) adjoints.y0[i] += window[i];
    copyElements(parameterAdjoint, 0, system.parameterAdjoint, 0, parameterAdjoint.length);
  }

  /** Shifts the window back by one step, and subtracts `seed` times each of that step's coefficients alpha. */
  private shiftWindow(order: i32): void {
    const { window, nodes, seed } = this;
    const n = seed.length;
    for (let j = 1; j <= order; j++) {
      // The derivative, at the newest node, of the Lagrange polynomial that is 1 at node j and 0 at the others.
      let numerator: number = 1;
      let denominator = nodes[j] - nodes[0];
      for (let m = 1; m <= order; m++) {
        if (m === j) continue;
        numerator *= nodes[0] - nodes[m];
        denominator *= nodes[j] - nodes[m];
      }
      const alpha = numerator / denominator;
      for (let i = j * n, k = 0; k < n; i++, k++) window[i - n] = window[i] - alpha * seed[k];
    }
    const last = window.length - n;
    for (let i = order * n; i < last; i++) window[i] = window[i + n];
    for (let i = last; i < window.length; i++) window[i] = 0;
  }

  /**
   * Adds one output's adjoint to the steps from which it was interpolated, and sets the system's input to that output.
   */
  private reverseOutput(recording: Recording, offset: i32, t: number, stateAdjoints: Float64Array, start: i32): void {
    const { window, nodes } = this;
    const { y, size: n } = this.residual;
    const order = recording[offset + 1] | 0;
    this.system.input[0] = t;
    fillZero(y);
    for (let j = 0; j <= order; j++) {
      let weight: number = 1;
      for (let m = 0; m <= order; m++) if (m !== j) weight *= (t - nodes[m]) / (nodes[j] - nodes[m]);
      for (let i = 0; i < n; i++) {
        window[j * n + i] += weight * stateAdjoints[start + i];
        y[i] += weight * recording[offset - j * this.tape.stride + STEP_HEADER_LENGTH + i];
      }
    }
  }
}
