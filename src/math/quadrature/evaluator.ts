// Calls the integrand. A point is a base plus an offset, so that its distance from a limit keeps full precision.

import { Rejection } from "../../support/errors.js";

/** Sets `output[0]` to a factor and `output[1]` to an exponent. The integrand's value is factor * exp(exponent). */
export type Integrand = (x: number, xc: number, output: Float64Array) => void;

/** An integrand that evaluates several points in one call, which share the work that does not depend on x. */
export interface BatchIntegrand {
  /** Sets a point of the next batch. `index` is below `INTEGRAND_BATCH_SIZE`. */
  setPoint(index: number, x: number, xc: number): void;
  evaluateBatch(count: number): void;
  /** Sets `output` as an `Integrand` does. */
  readResult(index: number, output: Float64Array): void;
}

/** Returns Stan's `xc`: the nearest limit minus x, where zero is also a limit if the range contains it. */
export function computeComplement(lower: number, upper: number, base: number, offset: number): number {
  if (lower === -Infinity || upper === Infinity) return NaN;
  const x = base + offset;
  if (lower < 0 && upper > 0) {
    if (x < 0) upper = 0;
    else lower = 0;
  }
  return (x < 0.5 * lower + 0.5 * upper ? lower : upper) - base - offset;
}

/** Returns whether the integrand's `output` is finite, and gives a zero factor the exponent -Infinity. */
export function normalizeSample(output: Float64Array): boolean {
  if (!(output[0] - output[0] === 0 && output[1] < Infinity)) return false;
  if (output[0] === 0) output[1] = -Infinity;
  return true;
}

export class IntegrandEvaluator {
  /** The factor and exponent of the latest sample. A zero factor always has the exponent -Infinity. */
  readonly output = new Float64Array(2);
  integrand: Integrand = () => {};
  /** The same function, if it has that form. */
  batch: BatchIntegrand | undefined = undefined;
  lower = NaN;
  upper = NaN;
  /** The abscissa of the latest non-finite sample, and its value or the rejection that it threw. */
  private failureX = NaN;
  private failureValue: number | Rejection = NaN;

  getComplement(base: number, offset: number): number {
    return computeComplement(this.lower, this.upper, base, offset);
  }

  /** Samples the integrand into `output`, and returns whether the value is finite. */
  evaluate(base: number, offset: number): boolean {
    this.integrand(base + offset, this.getComplement(base, offset), this.output);
    return this.checkSample(base + offset);
  }

  /** Returns whether `output`, which is the sample at x, is finite. */
  checkSample(x: number): boolean {
    const { output } = this;
    if (normalizeSample(output)) return true;
    this.failureX = x;
    this.failureValue = output[0] * Math.exp(output[1]);
    return false;
  }

  /** Like `evaluate`, but returns false on a rejection, which overflow can cause where the integrand is negligible. */
  tryEvaluate(base: number, offset: number): boolean {
    try {
      return this.evaluate(base, offset);
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      this.failureValue = error;
      return false;
    }
  }

  /** Returns the rejection that describes the latest non-finite sample. */
  getFailure(): Rejection {
    if (this.failureValue instanceof Rejection) return this.failureValue;
    const reason = `the integrand is ${Number.isNaN(this.failureValue) ? "NaN" : "infinite"}`;
    return new Rejection(`${reason} at x = ${this.failureX}`, reason);
  }
}

export function getLogMagnitude(factor: number, exponent: number): number {
  return factor === 1 || factor === 0 ? exponent : exponent + Math.log(Math.abs(factor));
}
