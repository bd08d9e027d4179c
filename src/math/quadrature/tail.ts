// The interval between the last panel and a singular or infinite limit. It adds to the error, never to the value.
// A power law decays exponentially in the log of the distance from the base, which bounds the remaining mass.

import type { Rejection } from "../../support/errors.js";
import { getLogMagnitude, type IntegrandEvaluator } from "./evaluator.js";
import { Contribution } from "./panel.js";

/** Log distances between the samples that measure decay. They are paired, since one may be a zero of an oscillation. */
const PAIR_GAP = 0.3;
const BASELINE = 1.4;

export class Tail extends Contribution {
  base = NaN;
  /** The offset of the last panel's outer edge, and the sample there. */
  offset = NaN;
  factor = NaN;
  exponent = NaN;
  /** The log of the ratio that the next panel is to span: positive toward infinity, negative toward the base. */
  logStep = NaN;
  /** True if the samples show no decay, so that the error is unknown. */
  isGrowing = false;
  /** True if it cannot be extended. `failure` is set if the cause is the integrand, not the range of doubles. */
  isExhausted = false;
  failure: Rejection | undefined;

  estimateError(evaluator: IntegrandEvaluator): void {
    const edge = getLogMagnitude(this.factor, this.exponent) + Math.log(Math.abs(this.offset));
    const outer = Math.max(edge, this.getLogDensity(evaluator, PAIR_GAP));
    const inner = Math.max(this.getLogDensity(evaluator, BASELINE), this.getLogDensity(evaluator, BASELINE + PAIR_GAP));
    const decay = (inner - outer) / BASELINE;
    this.value = this.mass = 0;
    this.error = 1;
    this.isGrowing = outer > -Infinity && !(decay > 1e-3);
    // The margin extends the tail further for the derivatives: that of x^p in p has an extra factor of log x.
    const margin = this.isExhausted ? 1 : 10 + Math.abs(Math.log(Math.abs(this.offset)));
    this.shift = outer + Math.log(margin / (decay > 1e-3 ? Math.min(decay, 1) : 1e-3));
  }

  /** Returns the log of the mass per unit of log distance, at `logDistance` from the edge. */
  private getLogDensity(evaluator: IntegrandEvaluator, logDistance: number): number {
    const offset = this.offset * Math.exp(-Math.sign(this.logStep) * logDistance);
    if (!evaluator.tryEvaluate(this.base, offset)) return -Infinity;
    return getLogMagnitude(evaluator.output[0], evaluator.output[1]) + Math.log(Math.abs(offset));
  }
}
