// The panels and tails that cover a range, and the operations that refine them. All are pooled between integrals.

import { IntegrandEvaluator } from "./evaluator.js";
import { CENTER_INDEX, LAST_INDEX } from "./gauss-kronrod.js";
import { Panel } from "./panel.js";
import { detectUnresolvedPeak, findCutsAroundPeak } from "./peaks.js";
import { Tail } from "./tail.js";

/** On a half line, linear spacing ends at this distance from the limit. A round number might be a singular point. */
const LINEAR_EXTENT = 1.13;
/** The logs of the ratios that the next panels span. They extend to a distance of 1e6, however small the integrand. */
const INITIAL_LOG_STEPS = [2.4, 5.4, 6];
const MAX_LOG_STEP = 64;
const MIN_LOG_STEP = 0.1;
const MIN_OFFSET = 1e-305;
const MAX_OFFSET = 1e305;

export class Mesh {
  readonly evaluator = new IntegrandEvaluator();
  /** Only the first `panelCount` and `tailCount` are in use. */
  readonly panels: Panel[] = [];
  readonly tails: Tail[] = [];
  panelCount = 0;
  tailCount = 0;
  /** The panel being split, which is no longer in `panels`. */
  private parent = new Panel();
  private readonly cuts = new Float64Array(8);

  /** Discards the mesh and builds the initial one. As in Stan, zero is an edge, since it is often singular. */
  coverRange(lower: number, upper: number): void {
    this.panelCount = this.tailCount = 0;
    if (lower < 0 && upper > 0) {
      this.coverOneSign(lower, 0);
      this.coverOneSign(0, upper);
    } else this.coverOneSign(lower, upper);
  }

  private coverOneSign(lower: number, upper: number): void {
    if (upper === Infinity) this.coverHalfLine(lower, 1);
    else if (lower === -Infinity) this.coverHalfLine(upper, -1);
    else this.coverOpenInterval(lower, upper, 0);
  }

  private coverOpenInterval(low: number, high: number, depth: number, isGraded = false): void {
    const panel = this.addPanel(0, low, high, isGraded, depth);
    panel.isLowOpen = panel.isHighOpen = true;
    this.samplePanel(panel);
  }

  private coverHalfLine(limit: number, direction: number): void {
    const edge = limit + direction * LINEAR_EXTENT * Math.max(1, 1e-6 * Math.abs(limit));
    if (!this.evaluator.evaluate(0, edge)) throw this.evaluator.getFailure();
    const tail = this.addTail(limit, edge - limit, 1);
    const panel = this.addPanel(0, Math.min(limit, edge), Math.max(limit, edge), false, 0);
    this.storeSample(panel, direction > 0 ? LAST_INDEX : 0);
    panel.isLowOpen = direction > 0;
    panel.isHighOpen = direction < 0;
    this.samplePanel(panel);
    for (let k = 0; k < INITIAL_LOG_STEPS.length && !tail.failure; k++) {
      tail.logStep = INITIAL_LOG_STEPS[k];
      this.advanceTail(tail);
    }
    tail.estimateError(this.evaluator);
  }

  /** Bisects a panel, or cuts it around a narrow peak. Panels before `index` keep their indices. */
  splitPanel(index: number, tolerance: number): void {
    this.replacePanel(index, this.cuts, findCutsAroundPeak(this.panels[index], tolerance, this.cuts));
  }

  /** Cuts a panel at those of `offsets` that are inside it, which must be increasing. Returns false if none is. */
  cutPanel(index: number, offsets: readonly number[]): boolean {
    const { offsets: points, isDivisible } = this.panels[index];
    const cuts = offsets.filter((offset) => offset > points[0] && offset < points[LAST_INDEX]);
    if (cuts.length === 0 || !isDivisible) return false;
    this.replacePanel(index, cuts, cuts.length);
    return true;
  }

  /** Cuts a panel at `breakpoints`, which are increasing values of x inside it, and makes each an open edge. */
  cutAtBreakpoints(index: number, breakpoints: readonly number[]): void {
    const { base, offsets, isGraded, depth } = this.removePanel(index);
    const edges = [base + offsets[0], ...breakpoints, base + offsets[LAST_INDEX]];
    for (let k = 1; k < edges.length; k++) {
      const [low, high] = [edges[k - 1], edges[k]];
      // Logarithmic spacing is now relative to zero, so it needs edges of one sign.
      this.coverOpenInterval(low, high, depth, isGraded && Math.sign(low) * Math.sign(high) > 0);
    }
  }

  /** Returns the index of a panel that contains x, or -1. */
  findPanel(x: number): number {
    for (let index = 0; index < this.panelCount; index++) {
      const { base, offsets } = this.panels[index];
      if (x - base >= offsets[0] && x - base <= offsets[LAST_INDEX]) return index;
    }
    return -1;
  }

  /** Extends the tail that contains x, if any, until a panel contains x or the tail is exhausted. */
  extendToPoint(x: number): void {
    for (const tail of this.tails.slice(0, this.tailCount)) {
      const containsPoint = (): boolean => {
        const ratio = (x - tail.base) / tail.offset;
        return tail.logStep > 0 ? ratio >= 1 : ratio > 0 && ratio <= 1;
      };
      while (!tail.isExhausted && containsPoint()) this.extendTail(tail);
    }
  }

  /** The result is valid until the next call. */
  private removePanel(index: number): Panel {
    const parent = this.panels[index];
    const last = --this.panelCount;
    this.panels[index] = this.panels[last];
    this.panels[last] = this.parent;
    this.parent = parent;
    return parent;
  }

  /** Cuts a panel at the first `count` offsets in `cuts`, or at its center if `count` is 0. */
  private replacePanel(index: number, cuts: ArrayLike<number>, count: number): void {
    const parent = this.removePanel(index);
    const { evaluator } = this;
    const { output } = evaluator;
    let low = parent.offsets[0];
    let lowFactor = parent.factors[0];
    let lowExponent = parent.exponents[0];
    const childCount = Math.max(count, 1) + 1;
    for (let k = 0; k < childCount; k++) {
      const isLast = k === childCount - 1;
      const high = isLast ? parent.offsets[LAST_INDEX] : count === 0 ? parent.offsets[CENTER_INDEX] : cuts[k];
      if (isLast || count === 0) {
        output[0] = parent.factors[isLast ? LAST_INDEX : CENTER_INDEX];
        output[1] = parent.exponents[isLast ? LAST_INDEX : CENTER_INDEX];
      } else if (!evaluator.evaluate(parent.base, high)) continue;
      const panel = this.addPanel(parent.base, low, high, parent.isGraded, parent.depth + 1);
      panel.isLowOpen = parent.isLowOpen && low === parent.offsets[0];
      panel.isHighOpen = parent.isHighOpen && isLast;
      panel.factors[0] = lowFactor;
      panel.exponents[0] = lowExponent;
      this.storeSample(panel, LAST_INDEX);
      low = high;
      lowFactor = output[0];
      lowExponent = output[1];
      if (count === 0 && panel.isLowOpen && isSingular(parent, parent.lowResidual, parent.highResidual))
        this.gradePanel(panel, 0);
      else if (count === 0 && panel.isHighOpen && isSingular(parent, parent.highResidual, parent.lowResidual)) {
        this.gradePanel(panel, LAST_INDEX);
      } else this.samplePanel(panel);
    }
  }

  /** Adds one panel at the tail's edge. */
  extendTail(tail: Tail): void {
    this.advanceTail(tail);
    tail.estimateError(this.evaluator);
  }

  private advanceTail(tail: Tail): void {
    const { evaluator } = this;
    const { base, offset } = tail;
    let next: number;
    for (; ; tail.logStep /= 2) {
      tail.isExhausted = Math.abs(tail.logStep) < MIN_LOG_STEP;
      if (tail.isExhausted) return;
      next = offset * Math.exp(tail.logStep);
      if (tail.logStep < 0 ? Math.abs(next) < MIN_OFFSET : Math.abs(next) > MAX_OFFSET) continue;
      if (evaluator.tryEvaluate(base, next)) break;
      tail.failure = evaluator.getFailure();
    }
    const panel = this.addPanel(base, Math.min(offset, next), Math.max(offset, next), true, 0);
    const near = offset < next ? 0 : LAST_INDEX;
    panel.factors[near] = tail.factor;
    panel.exponents[near] = tail.exponent;
    this.storeSample(panel, LAST_INDEX - near);
    tail.offset = next;
    tail.factor = evaluator.output[0];
    tail.exponent = evaluator.output[1];
    if (!tail.failure && Math.abs(tail.logStep) < MAX_LOG_STEP) tail.logStep *= 1.5;
    this.samplePanel(panel);
  }

  /**
   * Replaces the newest panel by panels spaced by the log of the distance from `edge`, which makes a singularity
   * there smooth. A tail covers the remaining interval.
   */
  private gradePanel(panel: Panel, edge: number): void {
    const far = LAST_INDEX - edge;
    const base = panel.offsets[edge];
    const span = panel.offsets[far] - base;
    const tail = this.addTail(base, span, -1);
    tail.factor = panel.factors[far];
    tail.exponent = panel.exponents[far];
    this.panelCount--;
    const minOffset = 2 * Math.abs(getInwardOffset(base, span));
    for (tail.logStep = -3; Math.abs(tail.offset) > minOffset && !tail.failure && !tail.isExhausted;) {
      tail.logStep = Math.max(tail.logStep, Math.log(minOffset / 2 / Math.abs(tail.offset)));
      this.advanceTail(tail);
    }
    if (!tail.failure) tail.logStep = -12;
    tail.estimateError(this.evaluator);
  }

  /** Samples the newest panel, whose closed edges already have samples. */
  private samplePanel(panel: Panel): void {
    const { evaluator } = this;
    const low = panel.offsets[0];
    const high = panel.offsets[LAST_INDEX];
    const isLowFinite = !panel.isLowOpen || this.probeEdge(panel, 0, high - low);
    const isHighFinite = !panel.isHighOpen || this.probeEdge(panel, LAST_INDEX, low - high);
    if (!isLowFinite || !isHighFinite) {
      if (panel.isLowOpen && panel.isHighOpen) this.bisectOpenPanel(panel);
      else this.gradePanel(panel, isLowFinite ? LAST_INDEX : 0);
      return;
    }
    const failedIndex = panel.sampleNodes(evaluator);
    if (failedIndex === 0) {
      panel.estimateIntegral();
      detectUnresolvedPeak(panel);
      return;
    }
    // An isolated non-finite point, such as that of sin(x - 1) / (x - 1), becomes an open edge.
    const { base, depth } = panel;
    const x = base + panel.offsets[failedIndex];
    if (!(base + low < x && x < base + high) || this.tailCount > 100 || depth > 100) throw evaluator.getFailure();
    this.panelCount--;
    this.coverOpenInterval(base + low, x, depth + 1);
    this.coverOpenInterval(x, base + high, depth + 1);
  }

  /** Splits the newest panel, which is unsampled, so that each part has one open edge. */
  private bisectOpenPanel(panel: Panel): void {
    const low = panel.offsets[0];
    const high = panel.offsets[LAST_INDEX];
    const middle = low + (high - low) / LINEAR_EXTENT / 2;
    const depth = panel.depth + 1;
    this.panelCount--;
    for (let closed = 0; closed <= LAST_INDEX; closed += LAST_INDEX) {
      if (!this.evaluator.evaluate(0, middle)) throw this.evaluator.getFailure();
      const half = closed ? this.addPanel(0, low, middle, false, depth) : this.addPanel(0, middle, high, false, depth);
      half.isLowOpen = closed === LAST_INDEX;
      half.isHighOpen = closed === 0;
      this.storeSample(half, closed);
      this.samplePanel(half);
    }
  }

  private probeEdge(panel: Panel, edge: number, span: number): boolean {
    const base = panel.offsets[edge];
    const isFinite = this.evaluator.tryEvaluate(base, getInwardOffset(base, span));
    this.storeSample(panel, edge);
    return isFinite;
  }

  private storeSample(panel: Panel, j: number): void {
    panel.factors[j] = this.evaluator.output[0];
    panel.exponents[j] = this.evaluator.output[1];
  }

  private addPanel(base: number, low: number, high: number, isGraded: boolean, depth: number): Panel {
    if (this.panelCount === this.panels.length) this.panels.push(new Panel());
    const panel = this.panels[this.panelCount++];
    panel.setBounds(base, low, high, isGraded);
    panel.isLowOpen = panel.isHighOpen = false;
    panel.depth = depth;
    return panel;
  }

  /** Its edge sample is the evaluator's latest. */
  private addTail(base: number, offset: number, logStep: number): Tail {
    if (this.tailCount === this.tails.length) this.tails.push(new Tail());
    const tail = this.tails[this.tailCount++];
    tail.base = base;
    tail.offset = offset;
    tail.factor = this.evaluator.output[0];
    tail.exponent = this.evaluator.output[1];
    tail.logStep = logStep;
    tail.isExhausted = false;
    tail.failure = undefined;
    return tail;
  }
}

/** Returns the offset from `edge` to a point just inside, which is a different double if the panel is wide enough. */
function getInwardOffset(edge: number, span: number): number {
  const width = Math.abs(span);
  const distance = Math.max(Number.EPSILON * Math.abs(edge), 1e-15 * Math.min(width, 1));
  return Math.sign(span) * Math.min(distance, 1e-3 * width);
}

/** Whether the panel's error is concentrated at the edge with this `residual`, where bisection converges slowly. */
function isSingular(panel: Panel, residual: number, otherResidual: number): boolean {
  return (
    residual > 100 * otherResidual ||
    (panel.depth >= 2 && residual > 3 * otherResidual) ||
    (panel.depth >= 3 && panel.mass === 0)
  );
}
