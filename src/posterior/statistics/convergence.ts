// Effective sample size and R-hat, as in Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021) and R's `posterior`.

import { Autocovariances } from "./autocovariance.js";
import { variance } from "./moments.js";

/** All the draws of one quantity, laid out for diagnostics. */
export interface SplitChains {
  /**
   * The concatenated half chains, then the draws that belong to none, such as the middle one of a chain of odd length.
   */
  draws: Float64Array;
  /** The length of each half chain. */
  halfLength: number;
  /** The number of draws in the half chains. */
  splitDrawCount: number;
}

/** Chains of unequal length, as from an interrupted run, each give halves as long as the shortest chain's. */
export function splitChains(allChains: readonly Float64Array[]): SplitChains {
  const chains = allChains.filter((chain) => chain.length > 0);
  const halfLength = chains.length > 0 ? Math.min(...chains.map((chain) => chain.length >> 1)) : 0;
  const splitDrawCount = 2 * halfLength * chains.length;
  const draws = new Float64Array(chains.reduce((total, chain) => total + chain.length, 0));
  let remainderOffset = splitDrawCount;
  chains.forEach((chain, index) => {
    draws.set(chain.subarray(0, halfLength), 2 * index * halfLength);
    draws.set(chain.subarray(chain.length - halfLength), (2 * index + 1) * halfLength);
    draws.set(chain.subarray(halfLength, chain.length - halfLength), remainderOffset);
    remainderOffset += chain.length - 2 * halfLength;
  });
  return { draws, halfLength, splitDrawCount };
}

/** R-hat and ESS of a set of chains. Each is NaN if the draws are too few, all equal, or not all finite. */
export class MixingStatistics {
  private readonly autocovariances: Autocovariances;
  private readonly drawCount: number;
  private readonly withinVariance: number;
  private readonly pooledVariance: number;

  /** `draws` is the concatenation of chains of `chainLength`, and is overwritten. */
  constructor(
    draws: Float64Array,
    private readonly chainLength: number,
  ) {
    const means = new Float64Array(chainLength > 0 ? draws.length / chainLength : 0);
    for (let k = 0; k < means.length; k++) means[k] = subtractMean(draws, k * chainLength, (k + 1) * chainLength);
    this.drawCount = draws.length;
    this.autocovariances = new Autocovariances(draws, chainLength);
    const biasedWithin = this.autocovariances.at(0);
    this.withinVariance = (biasedWithin * chainLength) / (chainLength - 1);
    this.pooledVariance = biasedWithin + (means.length > 1 ? variance(means) : 0);
  }

  computeRhat(): number {
    return Math.sqrt(this.pooledVariance / this.withinVariance);
  }

  /** Sums autocorrelations in pairs for as long as Geyer's initial monotone sequence lasts. */
  computeEss(): number {
    if (this.chainLength < 3 || !(this.pooledVariance > 0 && this.pooledVariance < Infinity)) return NaN;
    let even = 1;
    let pair = even + this.computeAutocorrelation(1);
    let minPair = Infinity;
    let total = 0;
    let lag = 0;
    while (lag < this.chainLength - 5 && pair > 0) {
      minPair = Math.min(minPair, pair);
      total += minPair;
      lag += 2;
      even = this.computeAutocorrelation(lag);
      pair = even + this.computeAutocorrelation(lag + 1);
    }
    // The last even lag lowers the variance for antithetic chains. With no pair to sum, `posterior` takes 2.
    const autocorrelationTime = lag === 0 ? 2 : 2 * total - 1 + (even > 0 || pair >= 0 ? even : 0);
    return this.drawCount / Math.max(autocorrelationTime, 1 / Math.log10(this.drawCount));
  }

  private computeAutocorrelation(lag: number): number {
    return 1 - (this.withinVariance - this.autocovariances.at(lag)) / this.pooledVariance;
  }
}

/**
 * The energy's Bayesian fraction of missing information (Betancourt 2016): its mean squared change per draw over its
 * variance.
 */
export function computeEBfmi(energies: Float64Array): number {
  return sumSquaredDifferences(energies) / (energies.length - 1) / variance(energies);
}

function sumSquaredDifferences(values: Float64Array): number {
  let squares = 0;
  for (let i = 1; i < values.length; i++) squares += (values[i] - values[i - 1]) * (values[i] - values[i - 1]);
  return squares;
}

/** Subtracts the mean and returns it. Summing about the first draw leaves a constant chain exactly zero. */
function subtractMean(draws: Float64Array, start: number, end: number): number {
  const first = draws[start];
  let total = 0;
  for (let i = start; i < end; i++) total += draws[i] - first;
  const mean = first + total / (end - start);
  for (let i = start; i < end; i++) draws[i] -= mean;
  return mean;
}
