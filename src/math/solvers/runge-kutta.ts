// Step control and dense output for the Runge-Kutta pairs. The stages of a step come from a `Stages`.

import type { Tableau } from "../../support/numerics/tableaux.js";
import type { i32 } from "../portable.js";
import { Stepper, type RightHandSide } from "./stepper.js";
import type { System } from "./system.js";

/**
 * One whole step, as a function. Its input is t, h, y and f(t, y). Its output is the new y, f there, the error estimate,
 * and the dense output's term in s²(1 - s)². Generated code supplies one with the user's system inlined.
 */
export type Stages = Pick<System, "input" | "output" | "evaluate">;

/** The stages for a right-hand side that is not generated code, such as an adjoint system. */
export class TableauStages implements Stages {
  readonly input: Float64Array;
  readonly output: Float64Array;
  /** The derivatives at stages 2 to 7. */
  private readonly k: Float64Array[];

  constructor(
    private readonly rightHandSide: RightHandSide,
    private readonly tableau: Tableau,
  ) {
    this.input = new Float64Array(2 + 2 * rightHandSide.size);
    this.output = new Float64Array(4 * rightHandSide.size);
    this.k = Array.from({ length: 6 }, () => new Float64Array(rightHandSide.size));
  }

  evaluate(): void {
    const { rightHandSide, input: u, output, k } = this;
    const { a, c, d, e } = this.tableau;
    const { state, size } = rightHandSide;
    const k2 = k[0];
    const k3 = k[1];
    const k4 = k[2];
    const k5 = k[3];
    const k6 = k[4];
    const k7 = k[5];
    const n = state.length;
    const t = u[0];
    const h = u[1];
    const k1 = 2 + size;
    for (let i = 0; i < n; i++) state[i] = u[2 + i] + h * a[0] * u[k1 + i];
    rightHandSide.evaluate(t + c[0] * h, k2);
    for (let i = 0; i < n; i++) state[i] = u[2 + i] + h * (a[1] * u[k1 + i] + a[2] * k2[i]);
    rightHandSide.evaluate(t + c[1] * h, k3);
    for (let i = 0; i < n; i++) state[i] = u[2 + i] + h * (a[3] * u[k1 + i] + a[4] * k2[i] + a[5] * k3[i]);
    rightHandSide.evaluate(t + c[2] * h, k4);
    for (let i = 0; i < n; i++)
      state[i] = u[2 + i] + h * (a[6] * u[k1 + i] + a[7] * k2[i] + a[8] * k3[i] + a[9] * k4[i]);
    rightHandSide.evaluate(t + c[3] * h, k5);
    for (let i = 0; i < n; i++) {
      state[i] = u[2 + i] + h * (a[10] * u[k1 + i] + a[11] * k2[i] + a[12] * k3[i] + a[13] * k4[i] + a[14] * k5[i]);
    }
    rightHandSide.evaluate(t + c[4] * h, k6);
    for (let i = 0; i < size; i++) {
      output[i] = u[2 + i] + h * (a[15] * u[k1 + i] + a[17] * k3[i] + a[18] * k4[i] + a[19] * k5[i] + a[20] * k6[i]);
    }
    for (let i = 0; i < n; i++) state[i] = output[i];
    rightHandSide.evaluate(t + h, k7);
    for (let i = 0; i < size; i++) {
      const s1 = u[k1 + i];
      const s3 = k3[i];
      const s4 = k4[i];
      const s5 = k5[i];
      const s6 = k6[i];
      const s7 = k7[i];
      output[size + i] = s7;
      output[2 * size + i] = h * (e[0] * s1 + e[2] * s3 + e[3] * s4 + e[4] * s5 + e[5] * s6 + e[6] * s7);
      output[3 * size + i] = h * (d[0] * s1 + d[2] * s3 + d[3] * s4 + d[4] * s5 + d[5] * s6 + d[6] * s7);
    }
  }
}

export class RungeKuttaStepper extends Stepper {
  constructor(
    rightHandSide: RightHandSide,
    private readonly stages: Stages,
  ) {
    super(rightHandSide, 5);
  }

  protected attemptStep(next: number): number {
    const { stages, y, derivative, relativeTolerance, absoluteTolerances } = this;
    const { input, output } = stages;
    const n = y.length;
    input[0] = this.t;
    input[1] = next - this.t;
    for (let i = 0; i < n; i++) {
      input[2 + i] = y[i];
      input[2 + n + i] = derivative[i];
    }
    stages.evaluate();
    let error: number = 0;
    for (let i = 0; i < n; i++) {
      const tolerance = absoluteTolerances[i] + relativeTolerance * Math.max(Math.abs(y[i]), Math.abs(output[i]));
      // The last term is NaN if the new point is not finite, and otherwise 0.
      error = Math.max(error, Math.abs(output[2 * n + i]) / tolerance + 0 * (tolerance + output[n + i]));
    }
    return error;
  }

  protected rejectStep(error: number, _previousFailureCount: i32): number {
    return Math.max(0.1, computeStepFactor(error));
  }

  protected acceptStep(error: number, failureCount: i32): number {
    const { y, derivative } = this;
    const { output } = this.stages;
    for (let i = 0; i < y.length; i++) {
      y[i] = output[i];
      derivative[i] = output[y.length + i];
    }
    return Math.min(computeStepFactor(error), failureCount > 0 ? 1 : 5);
  }

  writePolynomial(target: Float64Array, offset: i32): i32 {
    const { input, output } = this.stages;
    const n = this.y.length;
    const h = this.lastStepSize;
    for (let i = 0; i < n; i++, offset += 5) {
      const increment = output[i] - input[2 + i];
      const first = h * input[2 + n + i];
      const last = h * output[n + i];
      const quarticTerm = output[3 * n + i];
      target[offset] = input[2 + i];
      target[offset + 1] = first;
      target[offset + 2] = 3 * increment - 2 * first - last + quarticTerm;
      target[offset + 3] = first + last - 2 * increment - 2 * quarticTerm;
      target[offset + 4] = quarticTerm;
    }
    return 5;
  }
}

/** The error is proportional to the fifth power of the step. The power 3/16 approximates 1/5 with only square roots. */
function computeStepFactor(error: number): number {
  const fourthRoot = Math.sqrt(Math.sqrt(error + 1e-10));
  return (0.85 * Math.sqrt(Math.sqrt(fourthRoot))) / fourthRoot;
}
