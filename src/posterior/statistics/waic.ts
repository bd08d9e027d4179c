// WAIC (Watanabe 2010), as R's `loo` defines it, computed in one pass over the draws.
//
// Draws are summed in batches, relative to a reference that is one of the batch's own values, so that the sum of
// squares does not cancel and the sum of exponentials does not overflow. The batches' own WAICs give the Monte Carlo
// error.

import { StantsError } from "../../support/errors.js";
import { MixingStatistics } from "./convergence.js";
import { computeSumStandardError, sum, variance } from "./moments.js";
import { EXP_TABLE, isInTableRange, computeTableExp } from "./table-exp.js";

export const WAIC_BATCH_SIZE = 50;
/** Above this posterior variance of one observation's log likelihood, WAIC is unreliable (Vehtari et al. 2017). */
const MAX_RELIABLE_VARIANCE = 0.4;

/** The sufficient statistics of one chain. They are structured-cloneable. */
export interface WaicState {
  drawCount: number;
  /** Draws left out because all their values are NaN, as when generated quantities failed. */
  failedDrawCount: number;
  /** For each observation: a reference, the mean, the sum of squared deviations, the sum of exp(value - reference). */
  moments: Float64Array;
  /** WAIC and its standard error, as estimated from each full batch. */
  batches: { waic: number; se: number }[];
}

export interface Waic {
  /** On the deviance scale: -2 `elpd`. */
  waic: number;
  se: number;
  elpd: number;
  elpdSe: number;
  /** The effective number of parameters. */
  pWaic: number;
  pWaicSe: number;
  /** Monte Carlo standard errors of `waic` and `se`; NaN with fewer than four batches of 50 draws. */
  mcse: { waic: number; se: number };
  pointwise: { elpd: Float64Array; pWaic: Float64Array };
  /** How many observations have a `pWaic` above 0.4. If any do, prefer LOO. */
  unreliable: number;
  draws: number;
  failedDraws: number;
}

/** Takes the draws of one chain, in order. */
export class WaicAccumulator {
  private readonly total: WaicState;
  /** For each observation: a reference, then the sums of d, d² and exp(d), where d = value - reference. */
  private readonly batch: Float64Array;
  private batchDrawCount = 0;

  constructor(readonly observationCount: number) {
    this.total = createEmptyState(observationCount);
    this.batch = new Float64Array(4 * observationCount);
  }

  /** Adds one draw, whose log likelihoods start at `row[offset]`. */
  addDraw(row: Float64Array, offset = 0): void {
    const { batch, observationCount } = this;
    if (Number.isNaN(row[offset]) && row.subarray(offset, offset + observationCount).every(Number.isNaN)) {
      this.total.failedDrawCount++;
      return;
    }
    if (this.batchDrawCount === 0) {
      batch.fill(0);
      for (let i = 0; i < observationCount; i++) batch[4 * i] = row[offset + i];
    }
    for (let i = 0; (i = addInRangeValues(batch, row, offset, i)) < observationCount; i++) {
      addOutOfRangeValue(batch, 4 * i, row[offset + i], this.batchDrawCount);
    }
    if (++this.batchDrawCount === WAIC_BATCH_SIZE) this.closeBatch();
  }

  /** Returns a copy of the statistics of the draws added so far. */
  getState(): WaicState {
    if (this.batchDrawCount > 0) this.closeBatch();
    return structuredClone(this.total);
  }

  private closeBatch(): void {
    const { batch, total, batchDrawCount: drawCount } = this;
    for (let base = 0; base < batch.length; base += 4) {
      const offset = batch[base + 1] / drawCount;
      batch[base + 1] = batch[base] + offset;
      batch[base + 2] -= drawCount * offset * offset;
    }
    mergeMoments(total, batch, drawCount);
    this.batchDrawCount = 0;
    if (drawCount < WAIC_BATCH_SIZE) return;
    const terms = new Float64Array(this.observationCount);
    for (let i = 0, base = 0; i < terms.length; i++, base += 4) {
      // Deviations are from the running mean, so that they include a slow chain's drift between batches.
      const drift = batch[base + 1] - total.moments[base + 1];
      terms[i] =
        -2 * (batch[base] + Math.log(batch[base + 3] / drawCount) - batch[base + 2] / drawCount - drift * drift);
    }
    total.batches.push({ waic: sum(terms), se: computeSumStandardError(terms) });
  }
}

/**
 * Adds values from observation `from` on. Returns the index of the first whose difference from its reference is outside
 * the range of `computeTableExp`.
 */
function addInRangeValues(batch: Float64Array, row: Float64Array, offset: number, from: number): number {
  const table = EXP_TABLE;
  const observationCount = batch.length >> 2;
  for (let i = from; i < observationCount; i++) {
    const base = i << 2;
    const d = row[offset + i] - batch[base];
    if (!isInTableRange(d)) return i;
    batch[base + 1] += d;
    batch[base + 2] += d * d;
    batch[base + 3] += computeTableExp(d, table);
  }
  return observationCount;
}

/** A value far above the reference becomes the new reference. */
function addOutOfRangeValue(batch: Float64Array, base: number, value: number, previousDrawCount: number): void {
  const d = value - batch[base];
  if (d > 0) {
    batch[base] = value;
    batch[base + 2] += d * (previousDrawCount * d - 2 * batch[base + 1]);
    batch[base + 1] -= previousDrawCount * d;
    batch[base + 3] = batch[base + 3] * Math.exp(-d) + 1;
  } else {
    batch[base + 1] += d;
    batch[base + 2] += d * d;
    batch[base + 3] += Math.exp(d);
  }
}

function createEmptyState(observationCount: number): WaicState {
  return { drawCount: 0, failedDrawCount: 0, moments: new Float64Array(4 * observationCount), batches: [] };
}

/** The pairwise update of Chan, Golub and LeVeque. */
function mergeMoments(target: WaicState, other: Float64Array, drawCount: number): void {
  const { moments, drawCount: previousDrawCount } = target;
  target.drawCount += drawCount;
  if (previousDrawCount === 0) return moments.set(other);
  if (drawCount === 0) return;
  const weight = drawCount / target.drawCount;
  for (let base = 0; base < moments.length; base += 4) {
    const meanDifference = other[base + 1] - moments[base + 1];
    moments[base + 1] += meanDifference * weight;
    moments[base + 2] += other[base + 2] + meanDifference * meanDifference * previousDrawCount * weight;
    const referenceDifference = other[base] - moments[base];
    if (referenceDifference > 0) {
      moments[base] = other[base];
      moments[base + 3] = moments[base + 3] * Math.exp(-referenceDifference) + other[base + 3];
    } else moments[base + 3] += other[base + 3] * Math.exp(referenceDifference);
  }
}

/** Combines the chains. An observation with an infinite or NaN log likelihood makes its terms and the totals NaN. */
export function computeWaic(states: readonly WaicState[]): Waic {
  const observationCount = (states[0]?.moments.length ?? 0) / 4;
  const total = createEmptyState(observationCount);
  for (const state of states) {
    if (state.moments.length !== total.moments.length) {
      throw new StantsError("WAIC needs the same number of observations in every chain.");
    }
    mergeMoments(total, state.moments, state.drawCount);
    total.failedDrawCount += state.failedDrawCount;
  }
  const { moments, drawCount, failedDrawCount } = total;
  if (drawCount < 2) {
    const failures = failedDrawCount > 0 ? `, and ${failedDrawCount} whose log likelihoods are NaN` : "";
    throw new StantsError(`WAIC needs at least 2 draws, but has ${drawCount}${failures}.`);
  }
  const pWaic = new Float64Array(observationCount).map((_, i) => moments[4 * i + 2] / (drawCount - 1));
  const elpd = pWaic.map((penalty, i) => moments[4 * i] + Math.log(moments[4 * i + 3] / drawCount) - penalty);
  const batches = states.flatMap((state) => state.batches);
  const computeMcse = (statistic: "waic" | "se"): number =>
    computeBatchMeansError(
      Float64Array.from(batches, (batch) => batch[statistic]),
      drawCount,
    );
  return {
    waic: -2 * sum(elpd),
    se: 2 * computeSumStandardError(elpd),
    elpd: sum(elpd),
    elpdSe: computeSumStandardError(elpd),
    pWaic: sum(pWaic),
    pWaicSe: computeSumStandardError(pWaic),
    mcse: { waic: computeMcse("waic"), se: computeMcse("se") },
    pointwise: { elpd, pWaic },
    unreliable: pWaic.filter((penalty) => penalty > MAX_RELIABLE_VARIANCE).length,
    draws: drawCount,
    failedDraws: failedDrawCount,
  };
}

/** The batch-means standard error, inflated if adjacent batches are still correlated. */
function computeBatchMeansError(estimates: Float64Array, drawCount: number): number {
  const count = estimates.length;
  if (count < 4) return NaN;
  const batchVariance = variance(estimates);
  const autocorrelationTime = count / new MixingStatistics(estimates, count).computeEss();
  return Math.sqrt((batchVariance * (autocorrelationTime > 1 ? autocorrelationTime : 1) * WAIC_BATCH_SIZE) / drawCount);
}
