// Restarts a DAE after a discontinuity, at which its algebraic variables and its derivatives may jump.

import { Rejection } from "../../../support/errors.js";
import { solveLu } from "../../linalg/lu.js";
import type { Controls } from "../controls.js";
import { Residual } from "../residual.js";
import type { System } from "../system.js";
import type { Point } from "./traces.js";

const MAX_NEWTON_ITERATIONS = 50;

/** Takes an implicit Euler step of size h from the residual's y, with its y' as the guess. `t` is the step's end. */
function takeEulerStep(residual: Residual, t: number, h: number, controls: Controls): void {
  const { y, derivative, value, lu, size: n } = residual;
  for (let i = 0; i < n; i++) y[i] += h * derivative[i];
  for (let iteration = 0, hadConverged = false; iteration < MAX_NEWTON_ITERATIONS; iteration++) {
    residual.evaluateJacobians(t);
    if (!residual.factorNewtonMatrix(1 / h)) break;
    solveLu(lu, n, value);
    let hasConverged = true;
    for (let i = 0; i < n; i++) {
      y[i] -= value[i];
      derivative[i] -= value[i] / h;
      const tolerance = controls.absoluteTolerance + controls.relativeTolerance * Math.abs(y[i]);
      hasConverged &&=
        Math.abs(value[i]) <= tolerance &&
        Math.abs(value[i] / h) <=
          1e-6 * Math.abs(derivative[i]) + (1e-14 * Math.abs(y[i]) + 1e-8 * tolerance) / Math.abs(h);
    }
    if (hasConverged && hadConverged) return;
    hadConverged = hasConverged;
  }
  throw createRestartRejection(t);
}

export function createRestartRejection(t: number): Rejection {
  const reason = "the DAE has no consistent state on one side of its discontinuity";
  return new Rejection(`${reason} at time ${t}`, reason);
}

/**
 * Returns the point that has the differential variables of `point` and satisfies the DAE. It takes three short steps of
 * about `stepSize`, which is negative for the side before a discontinuity. The first absorbs the jump of the algebraic
 * variables, and the derivative is extrapolated from the other two.
 */
export function computeConsistentPoint(system: System, point: Point, stepSize: number, controls: Controls): Point {
  const residual = new Residual(system);
  const { derivative, size: n } = residual;
  const [t] = point;
  const h = t + stepSize - t;
  system.input.set(point);
  takeEulerStep(residual, t + h, h, controls);
  const firstDerivative = derivative.slice();
  derivative.set(point.subarray(1 + n));
  takeEulerStep(residual, t + 2 * h, h, controls);
  const secondDerivative = derivative.slice();
  takeEulerStep(residual, t + 3 * h, h, controls);
  const state = derivative.map((third, i) => point[1 + i] + h * (firstDerivative[i] - 2 * secondDerivative[i] + third));
  return Float64Array.of(t, ...state, ...derivative.map((third, i) => 3 * secondDerivative[i] - 2 * third));
}
