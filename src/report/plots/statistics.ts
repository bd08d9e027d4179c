// The density estimates, histograms and ranges that the plots show.
import { variance } from "../../posterior/statistics/moments.js";
import { quantile, sortFiniteValues } from "../../posterior/statistics/order-statistics.js";

export type Chains = readonly (readonly number[])[];
export type Interval = readonly [low: number, high: number];

/** The range of `sorted` without its outliers, which would compress the rest of the plot. */
export function computeTrimmedRange(sorted: Float64Array): Interval {
  const [low, high] = [quantile(sorted, 0.02), quantile(sorted, 0.98)];
  const margin = (high - low) / 2 || Infinity;
  return [Math.max(sorted[0], low - margin), Math.min(sorted[sorted.length - 1], high + margin)];
}

/**
 * Whether `sorted` is positive and spans so many orders of magnitude that a linear axis would hide its small values.
 */
export const needsLogScale = (sorted: Float64Array): boolean =>
  sorted[0] > 0 &&
  quantile(sorted, 0.99) > 12 * quantile(sorted, 0.01) &&
  quantile(sorted, 0.99) > 2.5 * quantile(sorted, 0.5);

const GRID_SIZE = 120;

/** A Gaussian kernel estimate with Silverman's bandwidth, reflected at the ends so that a bound stays sharp. */
export function estimateDensity(values: readonly number[], [low, high]: Interval): [x: number, density: number][] {
  const sorted = sortFiniteValues(values);
  const binWidth = (high - low) / GRID_SIZE;
  const robustSd = Math.min(Math.sqrt(variance(sorted)), (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / 1.34);
  const bandwidth = Math.max((1.06 * robustSd * sorted.length ** -0.2) / binWidth || 0, 1);
  const counts = new Float64Array(GRID_SIZE);
  for (const value of sorted)
    if (value >= low && value <= high) counts[Math.min(Math.floor((value - low) / binWidth), GRID_SIZE - 1)]++;
  const kernel = (binDistance: number): number => Math.exp(-0.5 * (binDistance / bandwidth) ** 2);
  const scale = sorted.length * binWidth * bandwidth * Math.sqrt(2 * Math.PI);
  return Array.from(counts, (_, i) => [
    low + (i + 0.5) * binWidth,
    counts.reduce(
      (sum, count, j) => sum + count * (kernel(i - j) + kernel(i + j + 1) + kernel(2 * GRID_SIZE - 1 - i - j)),
      0,
    ) / scale,
  ]);
}

/**
 * Returns, for each chain, its fraction of draws in each bin of the pooled ranks, relative to a uniform distribution.
 */
export function computeRankHistograms(chains: Chains, binCount: number): number[][] {
  const draws = chains.flatMap((values, chain) => values.map((value, draw) => ({ value, chain, draw })));
  // Ties are broken by draw index, which distributes them evenly among the chains.
  draws.sort((a, b) => a.value - b.value || a.draw - b.draw);
  const histograms = chains.map(() => new Array<number>(binCount).fill(0));
  draws.forEach(
    ({ chain }, rank) =>
      (histograms[chain][Math.floor((binCount * rank) / draws.length)] += binCount / chains[chain].length),
  );
  return histograms;
}
