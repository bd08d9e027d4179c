// The fast path for an integrand that the compiler has proved to be a constant times the exponential of a quadratic.
// If the limits truncate a negligible mass, the value has a closed form, and the trapezoid rule gives the derivatives.

import { MIN_QUADRATURE_TOLERANCE } from "../../support/numerics/solver-defaults.js";
import type { i32 } from "../portable.js";
import type { IntegrandEvaluator } from "./evaluator.js";

/** In standard deviations. The trapezoid rule's relative error is 2 exp(-2 pi² / NODE_SPACING²), or 1e-15. */
export const NODE_SPACING = 0.75;

/** exp(logHeight - ((x - center) / width)² / 2) */
export class GaussianFit {
  center = NaN;
  width = NaN;
  logHeight = NaN;

  /** Fits the points at `middle` - 1, `middle` and `middle` + 1, and returns whether `logs` is concave there. */
  fitPoints(xs: Float64Array, logs: Float64Array, middle: i32): boolean {
    const leftSlope = (logs[middle] - logs[middle - 1]) / (xs[middle] - xs[middle - 1]);
    const rightSlope = (logs[middle + 1] - logs[middle]) / (xs[middle + 1] - xs[middle]);
    const curvature = (2 * (leftSlope - rightSlope)) / (xs[middle + 1] - xs[middle - 1]);
    if (!(curvature > 0 && curvature < Infinity)) return false;
    this.center = 0.5 * (xs[middle - 1] + xs[middle]) + leftSlope / curvature;
    this.width = 1 / Math.sqrt(curvature);
    this.logHeight = logs[middle] + this.getLogDrop(xs[middle]);
    return true;
  }

  /** Returns `logHeight` minus the fitted log at x. */
  getLogDrop(x: number): number {
    const z = (x - this.center) / this.width;
    return 0.5 * z * z;
  }
}

export class GaussianRule extends GaussianFit {
  /** The nodes are `center + k * NODE_SPACING * width`, for k from `-maxNodeIndex` to `maxNodeIndex`. */
  maxNodeIndex = 0;
  /** The integral, in units of exp(logHeight). */
  value = NaN;
  private factor = NaN;
  private readonly xs = new Float64Array(3);
  private readonly logs = new Float64Array(3);

  constructor(private readonly evaluator: IntegrandEvaluator) {
    super();
  }

  /** Returns false if the quadratic is not concave, a limit truncates the peak, or rounding exceeds the tolerance. */
  tryIntegrate(relativeTolerance: number): boolean {
    const tolerance = Math.max(relativeTolerance, MIN_QUADRATURE_TOLERANCE);
    const { evaluator, xs, logs } = this;
    const { lower, upper } = evaluator;
    const start = lower > -Infinity ? lower : Math.min(upper, 2) - 4;
    const span = (upper < Infinity ? upper : start + 4) - start;
    const logTolerance = Math.min(0.01 * tolerance, 1e-7);
    for (let j = 0; j < 3; j++) xs[j] = start + span * (0.14 + 0.35 * j);
    if (!this.fitSamples()) return false;

    // The mass beyond the last node is a thousandth of the tolerance, which is a margin for the derivatives.
    this.maxNodeIndex = Math.ceil(Math.sqrt(-2 * Math.log(1e-3 * Math.min(tolerance, 1e-3))) / NODE_SPACING);
    if (!this.isWithinLimits()) return false;
    // A fit to distant samples loses precision to cancellation, so it is repeated at the peak.
    if (1e-13 * Math.max(Math.max(Math.abs(logs[0]), Math.abs(logs[1])), Math.abs(logs[2])) > logTolerance) {
      for (let j = 0; j < 3; j++) xs[j] = this.center + this.width * (4 * (j - 1));
      if (!this.fitSamples() || !this.isWithinLimits()) return false;
    }
    if (1e-15 * Math.abs(this.center) > tolerance * this.width) return false;

    this.value = this.factor * this.width * Math.sqrt(2 * Math.PI);
    // A fourth sample measures the rounding error of the fit.
    const x = this.center + this.width;
    if (!evaluator.tryEvaluate(0, x)) return false;
    const logDrop = this.getLogDrop(x);
    return Math.abs(this.logHeight - logDrop - evaluator.output[1]) <= logTolerance * (1 + logDrop);
  }

  private isWithinLimits(): boolean {
    const radius = (this.maxNodeIndex + 0.5) * NODE_SPACING * this.width;
    return this.center - radius > this.evaluator.lower && this.center + radius < this.evaluator.upper;
  }

  private fitSamples(): boolean {
    const { evaluator, xs, logs } = this;
    for (let j = 0; j < 3; j++) {
      if (!evaluator.tryEvaluate(0, xs[j])) return false;
      this.factor = evaluator.output[0];
      logs[j] = evaluator.output[1];
    }
    return this.fitPoints(xs, logs, 1);
  }
}
