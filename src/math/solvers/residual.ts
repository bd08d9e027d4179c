// An ODE or a DAE as the equation F(t, y, y') = 0, which is all that an implicit method needs. For an ODE, F = y' - f.

import { factorLu, getLuSize } from "../linalg/lu.js";
import { copyElements, fillZero } from "../linalg/vector.js";
import type { i32 } from "../portable.js";
import { differentiateRow, differentiateSystem, type System } from "./system.js";

export class Residual {
  readonly size: i32;
  readonly isOde: boolean;
  /** The point (y, y'), and the value of F there. */
  readonly y: Float64Array;
  readonly derivative: Float64Array;
  readonly value: Float64Array;
  /** dF/dy + alpha dF/dy', as an LU factorization. */
  readonly lu: Float64Array;
  /** The system's input at the last `evaluateJacobians`. */
  readonly jacobianInput: Float64Array;
  /** dF/dtheta times `direction`. */
  readonly parameterPartial: Float64Array;
  /** dF/dy and, for a DAE, dF/dy', in row-major order. */
  private readonly stateJacobian: Float64Array;
  private readonly derivativeJacobian: Float64Array;
  private readonly direction: Float64Array;

  constructor(private readonly system: System) {
    const n = system.output.length;
    this.size = n;
    this.isOde = system.input.length === n + 1;
    this.y = system.input.subarray(1, n + 1);
    this.derivative = this.isOde ? new Float64Array(n) : system.input.subarray(n + 1, 2 * n + 1);
    this.value = new Float64Array(n);
    this.lu = new Float64Array(getLuSize(n));
    this.jacobianInput = new Float64Array(system.input.length);
    this.parameterPartial = new Float64Array(n);
    this.stateJacobian = new Float64Array(n * n);
    this.derivativeJacobian = new Float64Array(this.isOde ? 0 : n * n);
    this.direction = new Float64Array(system.parameterAdjoint.length);
    for (let j = 0; j < this.direction.length; j++) this.direction[j] = getProbeWeight(j);
  }

  evaluate(t: number): void {
    this.system.input[0] = t;
    this.system.evaluate();
    this.readValue();
  }

  private readValue(): void {
    const { value, derivative, size } = this;
    const { output } = this.system;
    if (this.isOde) for (let i = 0; i < size; i++) value[i] = derivative[i] - output[i];
    else copyElements(output, 0, value, 0, size);
  }

  /** Evaluates F and its Jacobians. */
  evaluateJacobians(t: number): void {
    const { system, size: n, stateJacobian, direction, isOde } = this;
    const { inputAdjoint, parameterAdjoint } = system;
    const sign: number = isOde ? -1 : 1;
    system.input[0] = t;
    copyElements(system.input, 0, this.jacobianInput, 0, system.input.length);
    for (let i = 0; i < n; i++) {
      differentiateRow(system, i);
      for (let j = 0; j < n; j++) stateJacobian[i * n + j] = sign * inputAdjoint[j + 1];
      if (!isOde) copyElements(inputAdjoint, n + 1, this.derivativeJacobian, i * n, n);
      let partial: number = 0;
      for (let j = 0; j < direction.length; j++) partial += parameterAdjoint[j] * direction[j];
      this.parameterPartial[i] = sign * partial;
    }
    this.readValue();
  }

  /** Returns false if the matrix is singular or not finite. */
  factorNewtonMatrix(alpha: number): boolean {
    const { lu, size: n, stateJacobian, derivativeJacobian } = this;
    if (this.isOde) {
      copyElements(stateJacobian, 0, lu, 0, n * n);
      for (let i = 0; i < n; i++) lu[i * n + i] += alpha;
    } else for (let i = 0; i < n * n; i++) lu[i] = stateJacobian[i] + alpha * derivativeJacobian[i];
    return factorLu(lu, n);
  }

  /** Sets `result` to the change in F for a change in y and y', and in theta along `direction`. */
  applyJacobians(dy: Float64Array, dDerivative: Float64Array, result: Float64Array): void {
    const { size: n, stateJacobian, derivativeJacobian, isOde } = this;
    for (let i = 0; i < n; i++) {
      let sum = this.parameterPartial[i];
      for (let j = 0; j < n; j++) sum += stateJacobian[i * n + j] * dy[j];
      if (isOde) sum += dDerivative[i];
      else for (let j = 0; j < n; j++) sum += derivativeJacobian[i * n + j] * dDerivative[j];
      result[i] = sum;
    }
  }

  /** Subtracts seed' dF/dtheta from `parameterAdjoint`, and replaces `seed` by seed' dF/dy'. */
  pullback(t: number, seed: Float64Array, parameterAdjoint: Float64Array): void {
    const { system, size: n, isOde } = this;
    if (isOde && parameterAdjoint.length === 0) return;
    system.input[0] = t;
    copyElements(seed, 0, system.outputAdjoint, 0, n);
    differentiateSystem(system);
    const sign: number = isOde ? 1 : -1;
    for (let j = 0; j < parameterAdjoint.length; j++) parameterAdjoint[j] += sign * system.parameterAdjoint[j];
    if (!isOde) copyElements(system.inputAdjoint, n + 1, seed, 0, n);
  }

  /** For an ODE, sets `derivative` to f(t, y). */
  computeDerivative(t: number): void {
    fillZero(this.derivative);
    this.evaluate(t);
    copyElements(this.system.output, 0, this.derivative, 0, this.size);
  }
}

/**
 * Returns weights of magnitude about 1 with no simple linear relation, so that weighted sensitivities do not cancel.
 */
export function getProbeWeight(index: i32): number {
  const root = Math.sqrt(Math.PI + index);
  return (0.5 + (root - Math.floor(root))) * (index % 2 ? -1 : 1);
}
