// A model's log density as every inference algorithm evaluates it: gradients are counted, and a `Rejection` is recorded
// and gives a log density of -Infinity. Any other error propagates.
import type { Objective } from "../../math/optimize/optimizer.js";
import { FailureCounter } from "../../posterior/draws/failure-counter.js";
import type { Model } from "../../runtime/model.js";
import { Rejection } from "../../support/errors.js";
import type { Point } from "./point.js";

/** The model itself, or a `ShardedGradient` of it. */
export interface GradientSource {
  gradient(position: Float64Array, out: Float64Array, jacobian: boolean): number;
}

export class LogDensity {
  gradientCount = 0;
  readonly rejections = new FailureCounter();
  private latestRejection: Rejection | undefined;
  private readonly source: GradientSource;
  private readonly jacobian: boolean;

  /** `jacobian` includes the log Jacobian of the constraining transforms. */
  constructor(
    readonly model: Model,
    { source = model, jacobian = true }: { readonly source?: GradientSource; readonly jacobian?: boolean } = {},
  ) {
    this.source = source;
    this.jacobian = jacobian;
  }

  /** The estimated operation count of `evaluate`. */
  get gradientCost(): number {
    return this.model.gradientCost;
  }

  /** Returns the same density, with `gradientCount` and `rejections` of its own. */
  fork(): LogDensity {
    return new LogDensity(this.model, { source: this.source, jacobian: this.jacobian });
  }

  /** Sets `point.logDensity` and `point.gradient` from `point.position`. Returns false if the model rejected it. */
  evaluate(point: Point): boolean {
    this.gradientCount++;
    try {
      point.logDensity = this.source.gradient(point.position, point.gradient, this.jacobian);
      return true;
    } catch (error) {
      point.logDensity = this.recordRejection(error);
      return false;
    }
  }

  /** As `evaluate` on a `fork`, so a rejection is not recorded, but the gradient is counted here. */
  evaluateProbe(point: Point): void {
    this.gradientCount++;
    this.fork().evaluate(point);
  }

  /** Writes the gradient at `position` to `out`, and returns the log density. */
  readonly computeGradient: Objective = (position, out) => {
    const point = { position, gradient: out, logDensity: NaN };
    this.evaluate(point);
    return point.logDensity;
  };

  /** Returns a finite value or -Infinity. `propto` drops the constant terms. */
  computeValue(position: Float64Array, propto: boolean): number {
    try {
      const value = this.model.logDensity(position, { propto, jacobian: this.jacobian });
      return Number.isFinite(value) ? value : -Infinity;
    } catch (error) {
      return this.recordRejection(error);
    }
  }

  /** A sentence to append to a message, with a leading space. Empty if there has been no rejection. */
  get rejectionNote(): string {
    return this.latestRejection ? ` The last point that the model rejected gave: ${this.latestRejection.message}.` : "";
  }

  /** Returns -Infinity, or rethrows `error` if it is not a `Rejection`. */
  private recordRejection(error: unknown): number {
    if (!(error instanceof Rejection)) throw error;
    this.rejections.record(error);
    this.latestRejection = error;
    return -Infinity;
  }
}
