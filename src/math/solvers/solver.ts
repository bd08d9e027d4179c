import type { i32 } from "../portable.js";
import type { Controls } from "./controls.js";
import type { System } from "./system.js";

export type DifferentialMethod = "rk45" | "ckrk" | "adams" | "bdf" | "dae";

/** The data that `backpropagate` needs from the forward solve. */
export type Recording = Float64Array;

/** `backpropagate` adds to each array that is present. */
export interface Adjoints {
  y0?: Float64Array;
  /** Of length 1. */
  t0?: Float64Array;
  times?: Float64Array;
}

/** Inspects each step of a solve, and may end the solve there. */
export interface StepMonitor {
  /**
   * Returns true to end the solve. `interpolate` writes the state at a time in the step to `target[offset]`. The monitor
   * may evaluate the system. `backpropagate` then takes any output times up to `end`.
   */
  checkStep(end: number, nextOutputTime: number, interpolate: Interpolant): boolean;
}

export type Interpolant = (t: number, target: Float64Array, offset: number) => void;

/** An ODE or DAE solver, with the workspace for one system. `states` has `y0.length` elements for each output time. */
export interface DifferentialSolver {
  readonly system: System;
  /** Fills `states`. Throws a Rejection if an argument is invalid or the integration fails. */
  solve(y0: Float64Array, t0: number, times: Float64Array, controls: Controls, states: Float64Array): void;
  /** Like `solve`, and returns a recording for `backpropagate`. The next solve overwrites the recording. */
  solveAndRecord(
    y0: Float64Array,
    t0: number,
    times: Float64Array,
    controls: Controls,
    states: Float64Array,
  ): Recording;
  /**
   * Propagates `stateAdjoints` backward: adds to `adjoints`, and sets `system.parameterAdjoint`. The system's
   * parameters must have the values that they had in `solveAndRecord`.
   */
  backpropagate(recording: Recording, times: Float64Array, stateAdjoints: Float64Array, adjoints: Adjoints): void;
}

/** Returns the dot product of an ODE's derivative, at its current input, and the vector at `weights[start]`. */
export function computeWeightedDerivative(system: System, weights: Float64Array, start: i32): number {
  const { output } = system;
  system.evaluate();
  let sum: number = 0;
  for (let i = 0; i < output.length; i++) if (weights[start + i] !== 0) sum += weights[start + i] * output[i];
  return sum;
}
