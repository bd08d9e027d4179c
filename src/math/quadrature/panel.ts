// One subinterval of the range: its samples, and the estimates of its integral and error.

import type { IntegrandEvaluator } from "./evaluator.js";
import { FOLDED_RULES, interpolateSamples, LAST_INDEX, NODES, POINT_COUNT } from "./gauss-kronrod.js";

/** With these weights, the estimate exceeds the rule's error for a step or kink at any position. */
const COEFFICIENT_WEIGHT = 4;
const RESIDUAL_WEIGHT = 0.3;

/** The largest distance between adjacent nodes, as a fraction of the panel. */
const MAX_NODE_GAP = 0.104;

/** A term of the integral. `value`, `mass` and `error` are in units of exp(shift). */
export class Contribution {
  shift = NaN;
  value = NaN;
  /** The integral of the absolute value. */
  mass = NaN;
  error = NaN;
  /** exp(shift), in the units of the total. */
  scale = NaN;
}

const terms = new Float64Array(POINT_COUNT);

/** Covers x from base + offsets[0] to base + offsets[LAST_INDEX]. */
export class Panel extends Contribution {
  base = NaN;
  readonly offsets = new Float64Array(POINT_COUNT);
  readonly factors = new Float64Array(POINT_COUNT);
  readonly exponents = new Float64Array(POINT_COUNT);
  /** True if it adjoins a singular or infinite limit, so that the distance from `base` sets the scale. */
  isGraded = false;
  /** log(high offset / low offset) if the nodes are spaced by the log of the offset, and otherwise 0. */
  logRatio = NaN;
  /** The integrand may be undefined at an open edge, so that edge's sample is taken just inside the panel. */
  isLowOpen = false;
  isHighOpen = false;
  /** The number of splits that produced it. */
  depth = 0;
  /** The absolute difference between the nodes' interpolant and the sample at each edge. */
  lowResidual = NaN;
  highResidual = NaN;
  /** The log of the sampled mass of a peak that the nodes do not resolve, and the log drop to its neighbors. */
  peakLogMass = NaN;
  peakLogDrop = NaN;

  setBounds(base: number, low: number, high: number, isGraded: boolean): void {
    const { offsets } = this;
    const nodes = NODES;
    this.base = base;
    this.isGraded = isGraded;
    // Within a ratio of 3, linear spacing is as accurate, and its nodes have less rounding error.
    const logRatio = isGraded && (high / low > 3 || low / high > 3) ? Math.log(high / low) : 0;
    this.logRatio = logRatio;
    if (logRatio === 0) for (let j = 0; j < 16; j++) offsets[j] = low + (high - low) * nodes[j];
    else for (let j = 0; j < 16; j++) offsets[j] = low * Math.exp(logRatio * nodes[j]);
    offsets[16] = high;
  }

  get width(): number {
    return this.offsets[16] - this.offsets[0];
  }

  /** Returns dx/dt at point j, where t runs from 0 to 1. */
  getJacobian(j: number): number {
    return this.logRatio === 0 ? this.width : this.offsets[j] * this.logRatio;
  }

  /** Returns the offset at t. */
  getOffset(t: number): number {
    const low = this.offsets[0];
    return this.logRatio === 0 ? low + this.width * t : low * Math.exp(this.logRatio * t);
  }

  /** Returns the largest distance between adjacent nodes, at the scale that applies at `offset`. */
  getNodeSpacing(offset: number): number {
    return MAX_NODE_GAP * (this.logRatio === 0 ? this.width : offset * this.logRatio);
  }

  /**
   * Returns the log of the mass that a deviation of this sample from the nodes' interpolant could add between nodes.
   */
  getLogDeviation(offset: number, factor: number, exponent: number): number {
    const { factors, exponents, offsets, logRatio } = this;
    let shift = exponent;
    for (let j = 0; j < POINT_COUNT; j++) if (exponents[j] > shift) shift = exponents[j];
    if (shift === -Infinity) return shift;
    for (let j = 0; j < POINT_COUNT; j++)
      terms[j] = factors[j] * Math.exp(exponents[j] - shift) * (logRatio === 0 ? 1 : offsets[j] / offset);
    const t = logRatio === 0 ? (offset - offsets[0]) / this.width : Math.log(offset / offsets[0]) / logRatio;
    const deviation = Math.abs(factor * Math.exp(exponent - shift) - interpolateSamples(terms, t));
    return shift + Math.log(deviation) + Math.log(this.getNodeSpacing(offset));
  }

  /** Returns the index of the node whose sample is not finite, or 0 if there is none. Throws if there are two. */
  sampleNodes(evaluator: IntegrandEvaluator): number {
    const { base, offsets, factors, exponents } = this;
    const { output, batch } = evaluator;
    if (batch) {
      for (let j = 1; j < 16; j++) batch.setPoint(j - 1, base + offsets[j], evaluator.getComplement(base, offsets[j]));
      batch.evaluateBatch(15);
    }
    let failedIndex = 0;
    for (let j = 1; j < 16; j++) {
      batch?.readResult(j - 1, output);
      if (!(batch ? evaluator.checkSample(base + offsets[j]) : evaluator.evaluate(base, offsets[j]))) {
        if (failedIndex > 0) throw evaluator.getFailure();
        failedIndex = j;
      }
      factors[j] = output[0];
      exponents[j] = output[1];
    }
    return failedIndex;
  }

  estimateIntegral(): void {
    const { factors, exponents } = this;
    const scaled = terms;
    let shift = -Infinity;
    for (let j = 0; j < 17; j++) if (exponents[j] > shift) shift = exponents[j];
    this.shift = shift;
    this.value = this.mass = this.error = this.lowResidual = this.highResidual = 0;
    if (shift === -Infinity) return;

    const negligible = -50 - Math.abs(this.logRatio);
    let isUnscaled = true;
    for (let j = 0; j < 17; j++) {
      const logRatio = exponents[j] - shift;
      if (factors[j] !== 0 && exponents[j] !== 0) isUnscaled = false;
      scaled[j] = factors[j] * this.getJacobian(j);
      if (logRatio < 0) scaled[j] *= logRatio < negligible && factors[j] === 1 ? 0 : Math.exp(logRatio);
    }
    this.applyRules(scaled);
    if (!(this.mass + this.error < 1e300)) {
      for (let j = 0; j < 17; j++) {
        scaled[j] = factors[j] * 1e-170 * (this.getJacobian(j) * 1e-170) * Math.exp(exponents[j] - shift);
      }
      this.applyRules(scaled);
      shift += 340 * Math.LN10;
      isUnscaled = false;
    }

    // Refinement cannot reduce the rounding error of large exponents or of denormal values.
    const noise = isUnscaled ? 1e-321 * (1 + this.width) : 1e-15 * Math.abs(shift) * this.mass;
    if (this.error <= noise) this.error = 0;
    const size = this.mass + this.error;
    if (size === 0) this.shift = -Infinity;
    else if (!isUnscaled) {
      this.shift = shift + Math.log(size);
      const unit = Math.exp(shift - this.shift);
      this.value *= unit;
      this.mass *= unit;
      this.error *= unit;
    }
  }

  private applyRules(scaled: Float64Array): void {
    const rules = FOLDED_RULES;
    // The rules are symmetric or antisymmetric, so the points are summed in pairs. The center is paired with itself.
    let value = 0;
    let mass = 0;
    let odd = 0;
    let even = 0;
    let residualSum = 0;
    let residualDifference = 0;
    for (let j = 0, row = 0; j <= 8; j++, row += 5) {
      const low = scaled[j];
      const high = scaled[16 - j];
      value += rules[row] * (low + high);
      mass += rules[row] * (Math.abs(low) + Math.abs(high));
      odd += rules[row + 1] * (low - high);
      even += rules[row + 2] * (low + high);
      residualSum += rules[row + 3] * (low + high);
      residualDifference += rules[row + 4] * (low - high);
    }
    this.value = value;
    this.mass = mass;
    this.lowResidual = Math.abs(residualSum + residualDifference);
    this.highResidual = Math.abs(residualSum - residualDifference);
    this.error =
      COEFFICIENT_WEIGHT * Math.max(Math.abs(odd), Math.abs(even)) +
      RESIDUAL_WEIGHT * (this.lowResidual + this.highResidual);
  }

  /** Whether its nodes would still be distinct numbers after a split. */
  get isDivisible(): boolean {
    const low = this.offsets[0];
    const high = this.offsets[LAST_INDEX];
    return high - low > 1e-15 * Math.max(Math.abs(low), Math.abs(high), 1e-290);
  }
}
