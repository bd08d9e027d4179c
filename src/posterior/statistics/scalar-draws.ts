// The draws of one scalar quantity, sorted once, and the estimates and diagnostics that follow from them.

import { normalQuantile } from "../../math/special/index.js";
import { MixingStatistics, splitChains, type SplitChains } from "./convergence.js";
import { mean, variance } from "./moments.js";
import { quantile, sortWithIndices, type SortedValues } from "./order-statistics.js";

/** No draw may be NaN. */
export class ScalarDraws {
  readonly size: number;
  readonly mean: number;
  readonly sd: number;
  readonly isConstant: boolean;
  private readonly split: SplitChains;
  private readonly sorted: SortedValues;
  /** Holds a transform of each draw in the half chains. */
  private readonly scratch: Float64Array;

  constructor(chains: readonly Float64Array[]) {
    this.split = splitChains(chains);
    const { draws, splitDrawCount } = this.split;
    this.size = draws.length;
    this.sorted = sortWithIndices(draws);
    this.isConstant = this.size > 0 && this.sorted.values[0] === this.sorted.values[this.size - 1];
    this.mean = this.isConstant ? draws[0] : mean(draws);
    this.sd = this.isConstant ? 0 : Math.sqrt(variance(draws, this.mean));
    this.scratch = new Float64Array(splitDrawCount);
  }

  quantile(probability: number): number {
    return quantile(this.sorted.values, probability);
  }

  computeMeanEss(): number {
    this.scratch.set(this.split.draws.subarray(0, this.scratch.length));
    return this.computeScratchMixing().computeEss();
  }

  computeQuantileEss(probability: number): number {
    fillIndicators(this.split.draws, this.quantile(probability), this.scratch);
    return this.computeScratchMixing().computeEss();
  }

  /** Returns the ESS of the variance, and the standard error that the estimated sd would have with an ESS of 1. */
  computeSdPrecision(): { ess: number; unitError: number } {
    const squares = this.split.draws.map((draw) => (draw - this.mean) ** 2);
    this.scratch.set(squares.subarray(0, this.scratch.length));
    return { ess: this.computeScratchMixing().computeEss(), unitError: Math.sqrt(variance(squares)) / (2 * this.sd) };
  }

  /** The mixing of the rank-normalised draws. */
  computeBulkMixing(): MixingStatistics {
    return this.computeRankMixing(this.sorted);
  }

  /** The mixing of the rank-normalised distances from the median, which detects chains that differ in scale. */
  computeFoldedMixing(): MixingStatistics {
    const folded = { values: new Float64Array(this.size), indices: new Int32Array(this.size) };
    sortDistances(this.sorted.values, this.sorted.indices, this.quantile(0.5), folded.values, folded.indices);
    return this.computeRankMixing(folded);
  }

  private computeRankMixing({ values, indices }: SortedValues): MixingStatistics {
    const { scratch } = this;
    const scores = getNormalScores(scratch.length);
    const isUsed = (_: number, rank: number): boolean => indices[rank] < scratch.length;
    if (scratch.length < this.size) scoreRanks(values.filter(isUsed), indices.filter(isUsed), scores, scratch);
    else scoreRanks(values, indices, scores, scratch);
    return this.computeScratchMixing();
  }

  private computeScratchMixing(): MixingStatistics {
    return new MixingStatistics(this.scratch, this.split.halfLength);
  }
}

function fillIndicators(draws: Float64Array, threshold: number, indicators: Float64Array): void {
  for (let i = 0; i < indicators.length; i++) indicators[i] = +(draws[i] <= threshold);
}

/**
 * Sorts the distances of the sorted `values` from `center`. The largest remaining distance is always at one of the two
 * ends.
 */
function sortDistances(
  values: Float64Array,
  indices: Int32Array,
  center: number,
  distances: Float64Array,
  distanceIndices: Int32Array,
): void {
  for (let rank = values.length - 1, low = 0; rank >= 0; rank--) {
    const takeLow = +(center - values[low] > values[low + rank] - center);
    const next = low + (1 - takeLow) * rank;
    distances[rank] = Math.abs(values[next] - center);
    distanceIndices[rank] = indices[next];
    low += takeLow;
  }
}

function scoreRanks(values: Float64Array, indices: Int32Array, scores: Float64Array, out: Float64Array): void {
  for (let start = 0, end = 0; start < values.length;) {
    do end++;
    while (end < values.length && values[end] === values[start]);
    for (const score = scores[start + end - 1]; start < end; start++) out[indices[start]] = score;
  }
}

/** Every column of a run has the same size, so a cache of one table suffices. */
let cachedScores = new Float64Array(0);

/** Blom's scores for the ranks 1, 1.5, 2, ..., since ties share their mean rank. */
function getNormalScores(size: number): Float64Array {
  if (cachedScores.length !== 2 * size) {
    cachedScores = new Float64Array(2 * size);
    for (let i = 0; i < size; i++) {
      const score = normalQuantile((i / 2 + 5 / 8) / (size + 1 / 4));
      cachedScores[2 * size - 2 - i] = -score;
      cachedScores[i] = score;
    }
  }
  return cachedScores;
}
