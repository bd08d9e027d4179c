// Backward differentiation formulas of orders 1 to 5, with fully variable coefficients, by divided differences. At
// order k, y' at the new time is the derivative of the polynomial through the new point and the last k.
//
// For a gradient, each step also integrates a probe: the sensitivity along one generic direction in parameter space.
// Its error is controlled like the state's, which keeps the steps short enough for every sensitivity at the cost of
// one.

import { Rejection } from "../../support/errors.js";
import { solveLu } from "../linalg/lu.js";
import type { i32 } from "../portable.js";
import { MIN_RELATIVE_TOLERANCE, StepFloor, type Controls } from "./controls.js";
import { getProbeWeight, type Residual } from "./residual.js";

export const MAX_BDF_ORDER = 5;
const LEVEL_COUNT = MAX_BDF_ORDER + 2;
/** Newton's method stops when its remaining error is this fraction of the tolerance. */
const NEWTON_TOLERANCE = 0.05;
const MAX_NEWTON_ITERATIONS = 4;

export class BdfStepper {
  t = NaN;
  /** The order of the last step taken. */
  lastOrder: i32 = 1;
  /** Whether the probe's direction also perturbs the initial state. */
  probesInitialState = false;
  private order: i32 = 1;
  private h = NaN;
  private stepCount: i32 = 0;
  private stepsSinceChange: i32 = 0;
  private hasProbe = false;
  private relativeTolerance = NaN;
  private absoluteTolerance = NaN;
  private readonly stepFloor = new StepFloor();
  /** Past times, latest first. The initial time appears twice, to represent the initial derivative. */
  private readonly times = new Float64Array(LEVEL_COUNT);
  /** For each component of the state and then of the probe, its divided differences over `times`. */
  private readonly differences: Float64Array;
  /**
   * At the end of the attempted step: the product of (t - times[m]) for m < j, its derivative, and 1 / (t - times[j]).
   */
  private readonly products = new Float64Array(LEVEL_COUNT + 1);
  private readonly productDerivatives = new Float64Array(LEVEL_COUNT + 1);
  private readonly inverseGaps = new Float64Array(LEVEL_COUNT);
  /** The partial derivative of the new y' with respect to the new y. */
  private alpha = NaN;
  /** For the state and then the probe: the solution minus its prediction, and 1 / tolerance. */
  private readonly correction: Float64Array;
  private readonly weights: Float64Array;
  private readonly probe: Float64Array;
  private readonly probeDerivative: Float64Array;
  private readonly maxProbe: Float64Array;
  private readonly work: Float64Array;
  /**
   * The Newton matrix's alpha, the number of steps since its Jacobians were evaluated, and its last contraction rate.
   */
  private factoredAlpha = NaN;
  private jacobianAge: i32 = 0;
  private contraction = NaN;

  constructor(private readonly residual: Residual) {
    const n = residual.size;
    this.differences = new Float64Array(2 * n * LEVEL_COUNT);
    this.correction = new Float64Array(2 * n);
    this.weights = new Float64Array(2 * n);
    this.probe = new Float64Array(n);
    this.probeDerivative = new Float64Array(n);
    this.maxProbe = new Float64Array(n);
    this.work = new Float64Array(n);
  }

  /** Starts from the residual's point at time `t`. `span` is the distance to the first output time. */
  start(t: number, span: number, controls: Controls, hasProbe: boolean): void {
    const { differences } = this;
    const { y, derivative, size: n } = this.residual;
    this.t = t;
    this.hasProbe = hasProbe;
    this.relativeTolerance = Math.max(controls.relativeTolerance, MIN_RELATIVE_TOLERANCE);
    this.absoluteTolerance = controls.absoluteTolerance;
    this.order = 1;
    this.stepCount = this.stepsSinceChange = 0;
    this.jacobianAge = 1000;
    this.contraction = 1;
    this.times.fill(t);
    this.stepFloor.reset(span);
    this.maxProbe.fill(0);
    differences.fill(0);
    let derivativeNorm: number = 0;
    for (let i = 0; i < n; i++) {
      differences[i * LEVEL_COUNT] = y[i];
      differences[i * LEVEL_COUNT + 1] = derivative[i];
      if (this.probesInitialState) differences[(n + i) * LEVEL_COUNT] = getProbeWeight(1000 + i);
      derivativeNorm = Math.max(
        derivativeNorm,
        Math.abs(derivative[i]) / (this.absoluteTolerance + this.relativeTolerance * Math.abs(y[i])),
      );
    }
    // The probe has no error estimate until the third step, so the first two must be short whatever the state does.
    const sqrtTolerance = Math.sqrt(Math.min(this.relativeTolerance, 1e-2));
    this.h = Math.min(1e-3 * sqrtTolerance * span, 0.01 / (sqrtTolerance * derivativeNorm) || span);
  }

  /** Takes one step toward `limit`, and stores the new point and its Newton matrix in the residual. */
  advance(limit: number): void {
    const { t, stepFloor } = this;
    const minStep = stepFloor.getMinStep(t);
    for (let failureCount = 0; ; failureCount++) {
      const h = Math.max(this.h, minStep);
      const next = t + 1.05 * h >= limit ? limit : t + h;
      const error = this.attemptStep(next);
      if (!(error <= 1)) {
        if (h > minStep) {
          if (failureCount >= 2) this.order = 1;
          else if (this.order > 1 && this.estimateError(this.order - 1) < error) this.order--;
          const factor = error < Infinity ? computeStepFactor(error, this.order) : 0.25;
          this.h = (next - t) * Math.min(Math.max(factor, 0.1), failureCount > 0 ? 0.25 : 0.9);
          this.stepsSinceChange = 0;
          continue;
        }
        if (this.stepCount === 0 && !this.residual.isOde) {
          throw new Rejection(
            "the DAE cannot be started: its initial values are inconsistent, or its index is above 1",
          );
        }
        stepFloor.forceStep(t, error);
      }
      stepFloor.recordStep(t, next - t);
      this.acceptStep(next, error);
      return;
    }
  }

  /** Writes the state at a time within the last step. */
  interpolate(t: number, target: Float64Array, offset: i32): void {
    const { differences, times, lastOrder } = this;
    for (let i = 0; i < this.residual.size; i++) {
      let value: number = 0;
      for (let j = lastOrder; j >= 0; j--) value = value * (t - times[j]) + differences[i * LEVEL_COUNT + j];
      target[offset + i] = value;
    }
  }

  /** Returns the error divided by the tolerance, or NaN if the step's equation could not be solved. */
  private attemptStep(next: number): number {
    const { products, productDerivatives, inverseGaps, times, order, residual } = this;
    products[0] = 1;
    let alpha: number = 0;
    for (let j = 0; j < LEVEL_COUNT; j++) {
      const gap = next - times[j];
      inverseGaps[j] = 1 / gap;
      products[j + 1] = products[j] * gap;
      productDerivatives[j + 1] = productDerivatives[j] * gap + products[j];
      if (j < order) alpha += inverseGaps[j];
    }
    this.alpha = alpha;

    // A gradient needs the Jacobians of every step. Otherwise they are reused until Newton's method fails with them.
    if (this.hasProbe || this.jacobianAge > 30 || !this.correct(next, false)) {
      if (!this.correct(next, true)) {
        this.jacobianAge = 1000;
        return NaN;
      }
    }
    if (this.hasProbe) {
      const { probe, work, correction, weights, maxProbe } = this;
      const n = residual.size;
      this.predict(n, probe, this.probeDerivative);
      residual.applyJacobians(probe, this.probeDerivative, work);
      solveLu(residual.lu, n, work);
      for (let i = 0; i < n; i++) {
        correction[n + i] = -work[i];
        probe[i] -= work[i];
        const magnitude = Math.max(maxProbe[i], Math.abs(probe[i]));
        weights[n + i] = 1 / (this.absoluteTolerance + this.relativeTolerance * magnitude);
      }
    }
    return this.estimateError(order);
  }

  /** Extrapolates the components from `first` on. */
  private predict(first: i32, y: Float64Array, derivative: Float64Array): void {
    const { differences, products, productDerivatives, order } = this;
    for (let i = 0, offset = first * LEVEL_COUNT; i < y.length; i++, offset += LEVEL_COUNT) {
      let increment: number = 0;
      let derivativeSum: number = 0;
      for (let j = order; j > 0; j--) {
        increment += differences[offset + j] * products[j];
        derivativeSum += differences[offset + j] * productDerivatives[j];
      }
      y[i] = differences[offset] + increment;
      derivative[i] = derivativeSum;
    }
  }

  /** Solves the step's equation by Newton's method with a fixed matrix, and returns whether it converged. */
  private correct(next: number, updatesJacobians: boolean): boolean {
    const { residual, correction, weights, alpha } = this;
    const { y, derivative, value, lu, size: n } = residual;
    this.predict(0, y, derivative);
    for (let i = 0; i < n; i++) {
      correction[i] = 0;
      weights[i] = 1 / (this.absoluteTolerance + this.relativeTolerance * Math.abs(this.differences[i * LEVEL_COUNT]));
    }
    if (updatesJacobians) {
      residual.evaluateJacobians(next);
      this.jacobianAge = 0;
    } else residual.evaluate(next);
    const alphaChange = updatesJacobians ? 0 : Math.abs(alpha / this.factoredAlpha - 1);
    if (updatesJacobians || alphaChange > 0.1) {
      this.factoredAlpha = alpha;
      if (!residual.factorNewtonMatrix(alpha)) return false;
    } else this.contraction = Math.max(this.contraction, alphaChange);
    // Only a second iteration measures the contraction rate, so an old measurement is inflated at each step.
    this.contraction = Math.min(1, 2 * this.contraction + 1e-4);

    for (let iteration = 0, previousNorm: number = 0; iteration < MAX_NEWTON_ITERATIONS; iteration++) {
      if (iteration > 0) residual.evaluate(next);
      solveLu(lu, n, value);
      let correctionNorm: number = 0;
      for (let i = 0; i < n; i++) {
        y[i] -= value[i];
        derivative[i] -= alpha * value[i];
        correction[i] -= value[i];
        correctionNorm = Math.max(correctionNorm, Math.abs(value[i]) * weights[i]);
      }
      if (iteration > 0) this.contraction = correctionNorm / previousNorm;
      if (correctionNorm * Math.min(this.contraction, 1) <= NEWTON_TOLERANCE) return true;
      if (!(correctionNorm < Infinity) || (iteration > 0 && correctionNorm > previousNorm)) break;
      previousNorm = correctionNorm;
    }
    this.contraction = 1;
    return false;
  }

  /**
   * Returns the attempted step's local error at `order`, divided by the tolerance. `order` is within 1 of the current
   * one.
   */
  private estimateError(order: i32): number {
    const { correction, weights, differences, products } = this;
    // The probe's initial value need not satisfy a DAE's constraints, so it counts only once the history excludes it.
    const count = this.residual.size * (this.hasProbe && this.stepCount > order ? 2 : 1);
    const level = Math.max(order, this.order);
    const weight = (this.order - order) * products[level];
    let maxError: number = 0;
    for (let i = 0; i < count; i++) {
      maxError = Math.max(
        maxError,
        Math.abs(correction[i] + weight * differences[i * LEVEL_COUNT + level]) * weights[i],
      );
    }
    // The second factor is the one for equal steps. The first tends to zero with the step, even across a discontinuity.
    return maxError * Math.max(products[1] * this.inverseGaps[order], 1 / (order + 1));
  }

  private acceptStep(next: number, error: number): void {
    const { differences, inverseGaps, times, probe, maxProbe, order } = this;
    const { y, size: n } = this.residual;
    this.lastOrder = order;
    this.chooseNextStep(next - this.t, error);
    const levelCount = Math.min(this.stepCount + 2, LEVEL_COUNT - 1);
    for (let i = 0; i < (this.hasProbe ? 2 * n : n); i++) {
      let difference = i < n ? y[i] : probe[i - n];
      for (let j = 0, offset = i * LEVEL_COUNT; j < levelCount; j++, offset++) {
        const previousDifference = differences[offset];
        differences[offset] = difference;
        difference = (difference - previousDifference) * inverseGaps[j];
      }
      differences[i * LEVEL_COUNT + levelCount] = difference;
    }
    for (let i = 0; this.hasProbe && i < n; i++) maxProbe[i] = Math.max(maxProbe[i], Math.abs(probe[i]));
    for (let m = LEVEL_COUNT - 1; m > 0; m--) times[m] = times[m - 1];
    times[0] = this.t = next;
    this.stepCount++;
    this.jacobianAge++;
  }

  /** Frequent changes would make the formulas unstable, so the step grows only after `order` steps without a change. */
  private chooseNextStep(h: number, error: number): void {
    const { order } = this;
    this.h = h;
    if (++this.stepsSinceChange <= order || this.stepCount < 2) {
      if (error > 0.5) this.h *= Math.max(computeStepFactor(error, order), 0.5);
      return;
    }
    let factor = computeStepFactor(error, order);
    let bestOrder = order;
    for (let otherOrder = order - 1; otherOrder <= order + 1; otherOrder += 2) {
      if (otherOrder < 1 || otherOrder > MAX_BDF_ORDER || otherOrder >= this.stepCount) continue;
      const otherFactor = computeStepFactor(this.estimateError(otherOrder), otherOrder);
      if (otherFactor > factor) {
        factor = otherFactor;
        bestOrder = otherOrder;
      }
    }
    this.order = bestOrder;
    this.h *= Math.min(Math.max(factor, 0.5), bestOrder < 3 ? 10 : 3);
    this.stepsSinceChange = 0;
  }
}

/** Targets an error of a sixth of the tolerance, since a rejected step costs a multistep method several steps. */
function computeStepFactor(error: number, order: i32): number {
  return Math.exp(-Math.log(6 * error + 1e-30) / (order + 1));
}
