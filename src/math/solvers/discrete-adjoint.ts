// The gradient of a Runge-Kutta solve, by reverse-mode differentiation of its steps.
//
// The step sizes were chosen for the state alone, and may be too large for the gradient: a system at equilibrium allows
// any step. So a second sweep differentiates the steps' error estimates, each weighted by the adjoint at its step. That
// estimates the gradient's error, and if it is too large no gradient is returned.

import { copyElements, fillZero } from "../linalg/vector.js";
import type { i32 } from "../portable.js";
import type { Recording } from "./solver.js";
import { differentiateAgain, differentiateSystem, type System } from "./system.js";
import { HEADER_LENGTH, STEP_HEADER_LENGTH } from "./trajectory.js";

/** The error estimate is for the pair's lower order, while the gradient has the higher order. */
const ERROR_TOLERANCE_FACTOR = 4;

/** The ODE's right-hand side, from generated code that takes whole steps: a step of size 0 returns f(t, y). */
export class StepDerivativeSystem implements System {
  readonly input: Float64Array;
  readonly output: Float64Array;
  readonly inputAdjoint: Float64Array;
  readonly outputAdjoint: Float64Array;
  readonly parameterAdjoint: Float64Array;

  constructor(private readonly step: System) {
    const n = step.output.length >> 2;
    this.input = new Float64Array(1 + n);
    this.inputAdjoint = new Float64Array(1 + n);
    this.output = new Float64Array(n);
    this.outputAdjoint = new Float64Array(n);
    this.parameterAdjoint = step.parameterAdjoint;
  }

  evaluate(): void {
    const { step, input, output } = this;
    const n = output.length;
    fillZero(step.input);
    step.input[0] = input[0];
    copyElements(input, 1, step.input, 2, n);
    step.evaluate();
    copyElements(step.output, n, output, 0, n);
  }

  pullback(): void {
    const { step } = this;
    const n = this.output.length;
    fillZero(step.outputAdjoint);
    copyElements(this.outputAdjoint, 0, step.outputAdjoint, n, n);
    step.pullback();
    copyElements(step.inputAdjoint, 2, this.inputAdjoint, 1, n);
  }
}

/** The adjoints of y, of f(t, y) and of the parameters, at the sweep's current step. */
class ReverseSweep {
  readonly derivativeAdjoint: Float64Array;
  /** The adjoints of y, then those of the parameters. */
  readonly adjoints: Float64Array;

  constructor(n: i32, parameterCount: i32) {
    this.adjoints = new Float64Array(n + parameterCount);
    this.derivativeAdjoint = new Float64Array(n);
  }

  /** Reads the result of a step's pullback. */
  readPullback(step: System): void {
    const { inputAdjoint, parameterAdjoint } = step;
    const { adjoints, derivativeAdjoint } = this;
    const n = derivativeAdjoint.length;
    for (let i = 0; i < n; i++) {
      adjoints[i] = inputAdjoint[2 + i];
      derivativeAdjoint[i] = inputAdjoint[2 + n + i];
    }
    for (let j = 0; j < parameterAdjoint.length; j++) adjoints[n + j] += parameterAdjoint[j];
  }

  /** Propagates the adjoint of f(t0, y0). The system's input must be the initial time and state. */
  reverseInitialDerivative(system: StepDerivativeSystem): void {
    const { adjoints, derivativeAdjoint } = this;
    const n = derivativeAdjoint.length;
    copyElements(derivativeAdjoint, 0, system.outputAdjoint, 0, n);
    system.evaluate();
    system.pullback();
    for (let i = 0; i < n; i++) adjoints[i] += system.inputAdjoint[1 + i];
    for (let j = n; j < adjoints.length; j++) adjoints[j] += system.parameterAdjoint[j - n];
  }
}

export class DiscreteAdjoint {
  private readonly gradient: ReverseSweep;
  private readonly error: ReverseSweep;
  /** For each element of `gradient.adjoints`, the sum of its magnitudes over the steps. */
  private readonly adjointMagnitudes: Float64Array;
  /** The contributions of a step's outputs to the adjoints of its initial y and f(t, y), and to the error's weight. */
  private readonly outputContributions: Float64Array;

  constructor(
    private readonly step: System,
    private readonly system: StepDerivativeSystem,
    private readonly stride: i32,
  ) {
    const n = system.output.length;
    this.gradient = new ReverseSweep(n, step.parameterAdjoint.length);
    this.error = new ReverseSweep(n, step.parameterAdjoint.length);
    this.adjointMagnitudes = new Float64Array(this.gradient.adjoints.length);
    this.outputContributions = new Float64Array(3 * n);
  }

  /**
   * Returns the adjoints of the initial state, then those of the parameters, or undefined if their error is too large.
   */
  computeGradient(
    recording: Recording,
    times: Float64Array,
    stateAdjoints: Float64Array,
    needsInitialAdjoint: boolean,
  ): Float64Array | undefined {
    const { step, system, gradient, error, adjointMagnitudes, outputContributions, stride } = this;
    const { input, outputAdjoint: seed } = step;
    const { adjoints, derivativeAdjoint } = gradient;
    const n = derivativeAdjoint.length;
    fillZero(adjoints);
    fillZero(derivativeAdjoint);
    fillZero(error.adjoints);
    fillZero(error.derivativeAdjoint);
    fillZero(adjointMagnitudes);
    for (let offset = recording.length - stride, k = times.length - 1; offset >= HEADER_LENGTH; offset -= stride) {
      const t = recording[offset];
      const h = recording[offset + 1];
      input[0] = t;
      input[1] = h;
      for (let i = 0; i < n; i++) {
        input[2 + i] = recording[offset + STEP_HEADER_LENGTH + 5 * i];
        input[2 + n + i] = recording[offset + STEP_HEADER_LENGTH + 5 * i + 1] / h;
        seed[i] = outputContributions[2 * n + i] = adjoints[i];
        seed[n + i] = derivativeAdjoint[i];
        seed[2 * n + i] = seed[3 * n + i] = outputContributions[i] = outputContributions[n + i] = 0;
      }
      for (; k >= 0 && times[k] > t; k--) this.reverseOutput((times[k] - t) / h, stateAdjoints, k * n);
      differentiateSystem(step);
      gradient.readPullback(step);

      for (let i = 0; i < n; i++) {
        adjoints[i] += outputContributions[i];
        derivativeAdjoint[i] += outputContributions[n + i];
        seed[i] = error.adjoints[i];
        seed[n + i] = error.derivativeAdjoint[i];
        seed[2 * n + i] = outputContributions[2 * n + i];
        seed[3 * n + i] = 0;
        adjointMagnitudes[i] += Math.abs(outputContributions[2 * n + i]);
      }
      for (let j = n; j < adjoints.length; j++) adjointMagnitudes[j] += Math.abs(adjoints[j]);
      differentiateAgain(step);
      error.readPullback(step);
    }
    system.input[0] = recording[HEADER_LENGTH];
    copyElements(input, 2, system.input, 1, n);
    gradient.reverseInitialDerivative(system);
    error.reverseInitialDerivative(system);
    return this.isAccurate(recording[0], recording[1], needsInitialAdjoint) ? adjoints : undefined;
  }

  /** The transpose of the dense output at the fraction s of the step. */
  private reverseOutput(s: number, stateAdjoints: Float64Array, start: i32): void {
    const { outputContributions, step } = this;
    const seed = step.outputAdjoint;
    const n = this.gradient.derivativeAdjoint.length;
    const h = step.input[1];
    const hermiteWeight = s * s * (3 - 2 * s);
    const quadratic = s * (1 - s);
    for (let i = 0; i < n; i++) {
      const adjoint = stateAdjoints[start + i];
      seed[i] += hermiteWeight * adjoint;
      seed[n + i] -= h * quadratic * s * adjoint;
      seed[3 * n + i] += quadratic * quadratic * adjoint;
      outputContributions[i] += (1 - hermiteWeight) * adjoint;
      outputContributions[n + i] += h * quadratic * (1 - s) * adjoint;
      outputContributions[2 * n + i] += adjoint;
    }
  }

  /** Stan lets each step add `absoluteTolerance + relativeTolerance * magnitude` to the error of each sensitivity. */
  private isAccurate(relativeTolerance: number, absoluteTolerance: number, needsInitialAdjoint: boolean): boolean {
    const { adjointMagnitudes } = this;
    const errors = this.error.adjoints;
    const n = this.gradient.derivativeAdjoint.length;
    let weight: number = 0;
    for (let i = 0; i < n; i++) weight += adjointMagnitudes[i];
    for (let j = needsInitialAdjoint ? 0 : n; j < adjointMagnitudes.length; j++) {
      const maxError = ERROR_TOLERANCE_FACTOR * (absoluteTolerance * weight + relativeTolerance * adjointMagnitudes[j]);
      if (!(Math.abs(errors[j]) <= maxError && maxError < Infinity)) return false;
    }
    return true;
  }
}
