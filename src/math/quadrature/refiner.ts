// Chooses the panels and tails to refine, and tests for convergence.

import { Rejection } from "../../support/errors.js";
import { CENTER_INDEX, LAST_INDEX } from "./gauss-kronrod.js";
import type { FeatureLocator } from "./locator.js";
import { Mesh } from "./mesh.js";
import type { Contribution, Panel } from "./panel.js";
import { findStep } from "./step-search.js";
import { cutAtBreakpoints, probeDistantTails, resolveFeatures, subdivideUniformly } from "./subdivision.js";
import type { Tail } from "./tail.js";

const MAX_PANEL_COUNT = 20_000;
/** Limits the splits of peaks that are significant only if their tails are much heavier than a Gaussian's. */
const MAX_SPECULATIVE_SPLITS = 200;
/** An integrand that is zero at every sample is searched with this many panels before the result is 0. */
const SEARCH_PANEL_COUNT = 512;
/** The count if there is an absolute tolerance, which indicates that zero integrals are expected. */
const SHORT_SEARCH_PANEL_COUNT = 32;
/** The search covers distances from a limit whose logs have up to this magnitude. */
const SEARCH_LOG_RANGE = 40;
/** In a finite range, a panel in which the integrand underflows is at most the range divided by this. */
const UNDERFLOW_PANEL_COUNT = 16;
/** The rounding error of a larger exponent exceeds 1e-4, and soon hides the growth of a divergent integrand. */
const MAX_SHIFT = 1e12;

export class Refiner {
  readonly mesh = new Mesh();
  /** The abscissas of the steps that were located without a signal. */
  readonly sampledSteps: number[] = [];
  /** The totals, in units of exp(shift). */
  shift = NaN;
  value = NaN;
  mass = NaN;
  private error = NaN;
  private maxContributionError = NaN;
  private relativeTolerance = NaN;
  private remainingSpeculativeSplits = 0;
  private isOpaque = false;
  private locator: FeatureLocator | undefined;

  /** `needsDerivatives` resolves features whose amplitude is zero, since their derivatives need not be. */
  refineMesh(
    relativeTolerance: number,
    absoluteTolerance: number,
    isOpaque: boolean,
    locator: FeatureLocator | undefined,
    needsDerivatives: boolean,
  ): void {
    const { mesh } = this;
    this.relativeTolerance = relativeTolerance;
    this.remainingSpeculativeSplits = MAX_SPECULATIVE_SPLITS;
    this.locator = locator;
    this.isOpaque = isOpaque;
    this.sampledSteps.length = 0;
    mesh.coverRange(mesh.evaluator.lower, mesh.evaluator.upper);
    if (locator) cutAtBreakpoints(mesh, locator.breakpoints);
    let hasProbed = false;
    for (;;) {
      this.computeTotals();
      const absolute = absoluteTolerance > 0 ? Math.exp(Math.log(absoluteTolerance) - this.shift) : 0;
      const maxError = Math.max(this.relativeTolerance * this.mass, absolute);
      if (this.error > maxError && mesh.panelCount <= MAX_PANEL_COUNT && this.reduceError(maxError)) continue;
      if (!hasProbed) {
        // The probes follow the first convergence, when the interpolants are accurate and most features are resolved.
        hasProbed = true;
        const logMaxError = Math.log(maxError) + this.shift;
        if (locator) resolveFeatures(mesh, locator.features, logMaxError, needsDerivatives);
        if (isOpaque) subdivideUniformly(mesh);
        else probeDistantTails(mesh, logMaxError);
      } else if (this.error > maxError) this.throwNotConverged(maxError);
      else if (!this.refineUnresolvedPeaks(maxError) && !(this.mass === 0 && this.searchForSupport(absoluteTolerance)))
        return this.checkDivergence();
      else if (mesh.panelCount > 2 * MAX_PANEL_COUNT) this.throwNotConverged(maxError);
    }
  }

  /** Rejects a total whose exponent is so large that rounding has absorbed the logs of the error estimates. */
  private checkDivergence(): void {
    if (this.shift < MAX_SHIFT) return;
    const { tails, tailCount } = this.mesh;
    const tail = tails.slice(0, tailCount).find(({ isGrowing }) => isGrowing);
    throw tail ? createTailRejection(tail) : new Rejection("the integral diverges, or its log is too large to compute");
  }

  /** Cuts a panel at a breakpoint that the initial scan did not find, or else splits it. */
  private refinePanel(index: number): void {
    const { mesh } = this;
    const { base, offsets } = mesh.panels[index];
    let breakpoint = this.locator?.findBreakpoint(base + offsets[0], base + offsets[LAST_INDEX]);
    if (breakpoint === undefined && this.isOpaque) {
      breakpoint = findStep(mesh.evaluator, mesh.panels[index]);
      if (breakpoint !== undefined) this.sampledSteps.push(breakpoint);
    }
    if (breakpoint === undefined) mesh.splitPanel(index, this.relativeTolerance);
    else mesh.cutAtBreakpoints(index, [breakpoint]);
  }

  private computeTotals(): void {
    const { panels, panelCount, tails, tailCount } = this.mesh;
    let shift = -Infinity;
    for (let i = 0; i < panelCount; i++) if (panels[i].shift > shift) shift = panels[i].shift;
    this.shift = shift > -Infinity ? shift : 0;
    this.value = this.mass = this.error = this.maxContributionError = 0;
    for (let i = 0; i < panelCount; i++) this.addContribution(panels[i]);
    for (let i = 0; i < tailCount; i++) this.addContribution(tails[i]);
    if (!(this.mass < Infinity) || Number.isNaN(this.error)) throw new Rejection("the integral overflows");
  }

  private addContribution(contribution: Contribution): void {
    const scale = contribution.shift === this.shift ? 1 : Math.exp(Math.min(contribution.shift - this.shift, 700));
    contribution.scale = scale;
    this.value += scale * contribution.value;
    this.mass += scale * contribution.mass;
    this.error += scale * contribution.error;
    this.maxContributionError = Math.max(this.maxContributionError, scale * contribution.error);
  }

  /** Refines the largest contributions to the error. Returns false if the error cannot be reduced to `maxError`. */
  private reduceError(maxError: number): boolean {
    const { mesh } = this;
    let irreducibleError = 0;
    let largestReducible = 0;
    for (let i = 0; i < mesh.panelCount; i++) {
      const { error, scale, isDivisible } = mesh.panels[i];
      if (isDivisible) largestReducible = Math.max(largestReducible, error * scale);
      else irreducibleError += error * scale;
    }
    for (let i = 0; i < mesh.tailCount; i++) {
      const { scale, isExhausted } = mesh.tails[i];
      if (isExhausted) irreducibleError += scale;
      else largestReducible = Math.max(largestReducible, scale);
    }
    // The mass, and `maxError` with it, may still grow by about the reducible error.
    if (
      largestReducible === 0 ||
      (irreducibleError > maxError && largestReducible < 0.01 * irreducibleError && largestReducible < 0.01 * this.mass)
    )
      return false;
    const tailCount = mesh.tailCount;
    for (let i = mesh.panelCount - 1; i >= 0; i--) {
      const panel = mesh.panels[i];
      if (panel.error * panel.scale >= largestReducible / 4 && panel.isDivisible) this.refinePanel(i);
    }
    for (let i = 0; i < tailCount; i++) {
      const tail = mesh.tails[i];
      if (tail.scale >= largestReducible / 4 && !tail.isExhausted) mesh.extendTail(tail);
    }
    return true;
  }

  /** Refines wherever the samples indicate unsampled mass, and returns whether there was any such panel or tail. */
  private refineUnresolvedPeaks(maxError: number): boolean {
    const { mesh } = this;
    const logMaxError = Math.log(maxError) + this.shift;
    let hasRefined = false;
    for (let i = mesh.panelCount - 1; i >= 0; i--) {
      if (!this.mayHaveUnsampledMass(mesh.panels[i], logMaxError)) continue;
      mesh.splitPanel(i, this.relativeTolerance);
      hasRefined = true;
    }
    for (let i = 0; i < mesh.tailCount; i++) {
      const tail = mesh.tails[i];
      if (!tail.isGrowing || tail.isExhausted) continue;
      mesh.extendTail(tail);
      hasRefined = true;
    }
    return hasRefined;
  }

  private mayHaveUnsampledMass(panel: Panel, logMaxError: number): boolean {
    const { peakLogMass, peakLogDrop } = panel;
    if (peakLogDrop > 0 && panel.isDivisible) {
      // With evenly spaced nodes, a Gaussian's log exceeds its highest sample by at most an eighth of the log drop.
      if (peakLogDrop < Infinity && peakLogMass + peakLogDrop / 2 > logMaxError) return true;
      if (peakLogMass + 4 * peakLogDrop + 14 > logMaxError && this.remainingSpeculativeSplits-- > 0) return true;
    }
    const { lower, upper } = this.mesh.evaluator;
    return (
      panel.width > (upper - lower) / UNDERFLOW_PANEL_COUNT && panel.isDivisible && panel.exponents.includes(-Infinity)
    );
  }

  /** Splits the coarsest panels of an integrand that is zero at every sample. Returns false at the panel limit. */
  private searchForSupport(absoluteTolerance: number): boolean {
    const { mesh } = this;
    const initialCount = mesh.panelCount;
    if (initialCount >= (absoluteTolerance > 0 ? SHORT_SEARCH_PANEL_COUNT : SEARCH_PANEL_COUNT)) return false;
    const range = mesh.evaluator.upper - mesh.evaluator.lower;
    let maxCoarseness = 0;
    for (let i = 0; i < initialCount; i++)
      maxCoarseness = Math.max(maxCoarseness, getCoarseness(mesh.panels[i], range));
    for (let i = initialCount - 1; i >= 0; i--) {
      if (getCoarseness(mesh.panels[i], range) > 0.7 * maxCoarseness) mesh.splitPanel(i, this.relativeTolerance);
    }
    for (let i = 0; i < mesh.tailCount; i++) {
      const tail = mesh.tails[i];
      if (!tail.isExhausted && Math.abs(Math.log(Math.abs(tail.offset))) < SEARCH_LOG_RANGE) mesh.extendTail(tail);
    }
    return mesh.panelCount > initialCount;
  }

  private throwNotConverged(maxError: number): never {
    const { panels, panelCount, tails, tailCount } = this.mesh;
    const hasLargestError = (contribution: Contribution): boolean =>
      contribution.error * contribution.scale === this.maxContributionError;
    const tail = tails.slice(0, tailCount).find(hasLargestError);
    if (tail) throw createTailRejection(tail);
    const panel = panels.slice(0, panelCount).find(hasLargestError) ?? panels[0];
    const reason = panel.isDivisible
      ? "the integrand oscillates too much, or is too noisy, for the tolerance"
      : "the integrand changes too sharply for the tolerance, and may not be integrable";
    const x = (panel.base + panel.offsets[CENTER_INDEX]).toPrecision(6);
    const excess = (this.error / maxError).toPrecision(2);
    throw new Rejection(`${reason}: the error is ${excess} times too large, and is largest near x = ${x}`, reason);
  }
}

/** Divides the search between linear spacing over a finite range, and logarithmic spacing from a limit. */
function getCoarseness({ isDivisible, isGraded, offsets, depth, width }: Panel, range: number): number {
  if (!isDivisible) return 0;
  const logFraction = isGraded
    ? Math.abs(Math.log(offsets[LAST_INDEX] / offsets[0])) / (2 * SEARCH_LOG_RANGE)
    : 2 ** -depth;
  return Math.max(logFraction, (4 * width) / range);
}

function createTailRejection({ base, offset, logStep, failure }: Tail): Rejection {
  const end = logStep > 0 ? offset * Infinity : base;
  if (!failure) {
    const reason = "the integral diverges, or converges too slowly,";
    return new Rejection(`${reason} as x approaches ${end}`, `${reason} at an end`);
  }
  if (logStep > 0 || base + offset / 16 !== base) return failure;
  const reason = "the integral diverges, or x has too few digits,";
  return new Rejection(
    `${reason} as x approaches ${end}; near a limit, write the integrand with xc`,
    `${reason} at an end`,
  );
}
