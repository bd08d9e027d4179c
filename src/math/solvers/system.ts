// The interface through which the solvers evaluate and differentiate the user's function.

import { fillZero } from "../linalg/vector.js";
import type { i32 } from "../portable.js";

/**
 * A function and its reverse-mode derivative, on fixed buffers. A solver may overwrite any of them.
 *
 * | system    | input          | output   |
 * | --------- | -------------- | -------- |
 * | ODE       | t, y..         | y'       |
 * | DAE       | t, y.., y'..   | residual |
 * | algebraic | y              | residual |
 */
export interface System {
  readonly input: Float64Array;
  readonly output: Float64Array;
  readonly inputAdjoint: Float64Array;
  readonly outputAdjoint: Float64Array;
  /** One element for each real parameter, possibly none. A solver's `backpropagate` stores its result here. */
  readonly parameterAdjoint: Float64Array;
  /** Computes `output` from `input`, without modifying `input`. */
  evaluate(): void;
  /**
   * Called at most once after each `evaluate`. Sets `inputAdjoint` and `parameterAdjoint` to the product of
   * `outputAdjoint` and the Jacobians. It may clear `outputAdjoint`, but does not modify `output`.
   */
  pullback(): void;
}

/** Evaluates the system at its input, and sets its adjoints to the product of `outputAdjoint` and the Jacobians. */
export function differentiateSystem(system: System): void {
  system.evaluate();
  system.pullback();
}

/**
 * `differentiateSystem` at the input of the call of it just before. WebAssembly omits the evaluation if the system's
 * pullback can be repeated.
 */
export function differentiateAgain(system: System): void {
  differentiateSystem(system);
}

/** Sets the system's adjoints to one row of its Jacobians. */
export function differentiateRow(system: System, row: i32): void {
  fillZero(system.outputAdjoint);
  system.outputAdjoint[row] = 1;
  differentiateSystem(system);
}
