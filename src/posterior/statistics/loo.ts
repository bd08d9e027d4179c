// Leave-one-out cross-validation by Pareto-smoothed importance sampling (Vehtari, Gelman and Gabry 2017), as R's `loo`.

import { StantsError } from "../../support/errors.js";
import { MixingStatistics, splitChains } from "./convergence.js";
import { mean, computeSumStandardError, sum } from "./moments.js";
import { EXP_TABLE, isInTableRange, computeTableExp } from "./table-exp.js";
import { selectSmallest } from "./order-statistics.js";
import { fitPareto, computeParetoQuantile } from "./pareto.js";

/** Fewer ratios than this cannot be fitted. */
const MIN_TAIL_LENGTH = 5;

/** One observation's result. It is structured-cloneable. */
export interface LooPoint {
  elpd: number;
  pLoo: number;
  /** Infinite if the tail is too short or too tied to fit. */
  paretoK: number;
  /** The Monte Carlo standard error of `elpd`. */
  mcse: number;
  /** The effective size of the weighted draws. */
  ess: number;
  draws: number;
  /** Draws left out because they are NaN, as when generated quantities failed. */
  failedDraws: number;
}

export interface Loo {
  /** On the deviance scale: -2 `elpd`. */
  looic: number;
  se: number;
  elpd: number;
  elpdSe: number;
  pLoo: number;
  pLooSe: number;
  /** The Monte Carlo standard error of `elpd`; NaN if any Pareto k is above the threshold. */
  mcse: number;
  /** Counts of observations with k up to the threshold for this many draws, up to 1, and above 1. */
  paretoK: { threshold: number; good: number; bad: number; veryBad: number };
  pointwise: Record<"elpd" | "pLoo" | "paretoK" | "mcse" | "ess", Float64Array>;
  draws: number;
  failedDraws: number;
}

/** `chains` holds one observation's log likelihood at every draw. An infinite value makes the estimates NaN. */
export function computeLooPoint(chains: readonly Float64Array[]): LooPoint {
  const { draws: logLik, halfLength, splitDrawCount } = splitChains(chains);
  const drawCount = logLik.length;
  let minLogLik = Infinity;
  let maxLogLik = -Infinity;
  let failedDraws = 0;
  for (let s = 0; s < drawCount; s++) {
    const value = logLik[s];
    if (value < minLogLik) minLogLik = value;
    if (value > maxLogLik) maxLogLik = value;
    if (value !== value) failedDraws++;
  }
  if (failedDraws > 0) return { ...computeLooPoint(chains.map((chain) => chain.filter((x) => x === x))), failedDraws };
  if (drawCount < 2 || !Number.isFinite(maxLogLik - minLogLik)) {
    return { elpd: NaN, pLoo: NaN, paretoK: Infinity, mcse: NaN, ess: NaN, draws: drawCount, failedDraws };
  }
  // The observation does not depend on the parameters, so the answer is exact and the ratios have no tail.
  if (minLogLik === maxLogLik)
    return { elpd: minLogLik, pLoo: 0, paretoK: -Infinity, mcse: 0, ess: drawCount, draws: drawCount, failedDraws };

  const likelihoods = new Float64Array(drawCount);
  exponentiate(likelihoods, logLik, maxLogLik, 1);
  const lpd = maxLogLik + Math.log(mean(likelihoods));
  const efficiency =
    new MixingStatistics(likelihoods.subarray(0, splitDrawCount), halfLength).computeEss() / drawCount || 1;

  // Ratios are 1 / likelihood, scaled so that the largest is 1. The tail comes first, largest first.
  const tailLength = Math.ceil(Math.min(0.2 * drawCount, 3 * Math.sqrt(drawCount / efficiency)));
  selectSmallest(logLik, tailLength + 1);
  const weights = likelihoods;
  exponentiate(weights, logLik, minLogLik, -1);
  const paretoK = smoothTail(weights.subarray(0, tailLength), weights[tailLength]);

  // Weight times likelihood, in units of exp(lowest + shift), is the same for every draw outside the tail.
  const logProducts = weights.slice(0, tailLength).map((weight, s) => Math.log(weight) + logLik[s] - minLogLik);
  const smoothed = Number.isFinite(paretoK) ? logProducts : logProducts.fill(0);
  const shift = smoothed.reduce((a, b) => Math.max(a, b), 0);
  const products = smoothed.map((logProduct) => Math.exp(logProduct - shift));
  const bodyProduct = Math.exp(-shift);
  const totalProduct = sum(products) + (drawCount - tailLength) * bodyProduct;
  const totalWeight = sum(weights);
  const elpd = minLogLik + shift + Math.log(totalProduct / totalWeight);

  const inverseTotalWeight = 1 / totalWeight;
  const inverseTotalProduct = 1 / totalProduct;
  let squaredWeights = 0;
  let relativeVariance = 0;
  for (let s = 0; s < drawCount; s++) {
    const weight = weights[s] * inverseTotalWeight;
    const deviation = (s < tailLength ? products[s] : bodyProduct) * inverseTotalProduct - weight;
    squaredWeights += weight * weight;
    relativeVariance += deviation * deviation;
  }
  const mcse = Math.sqrt(Math.log1p(relativeVariance / efficiency));
  return { elpd, pLoo: lpd - elpd, paretoK, mcse, ess: efficiency / squaredWeights, draws: drawCount, failedDraws };
}

function exponentiate(out: Float64Array, logs: Float64Array, reference: number, sign: number): void {
  const table = EXP_TABLE;
  for (let s = 0; s < logs.length; s++) {
    const d = sign * (logs[s] - reference);
    if (isInTableRange(d)) out[s] = computeTableExp(d, table);
    else out[s] = Math.exp(d);
  }
}

/** Replaces descending ratios by the order statistics of a Pareto fit, none above 1, and returns its shape. */
export function smoothTail(tail: Float64Array, cutoff: number): number {
  const n = tail.length;
  if (n < MIN_TAIL_LENGTH || tail[0] === tail[n - 1]) return Infinity;
  const fit = fitPareto(tail.map((ratio) => ratio - cutoff).reverse());
  if (fit.k === Infinity) return Infinity;
  for (let s = 0; s < n; s++) tail[s] = Math.min(1, cutoff + computeParetoQuantile((n - s - 0.5) / n, fit));
  return fit.k;
}

export function computeLoo(points: readonly LooPoint[]): Loo {
  if (points.length === 0) throw new StantsError("LOO needs at least one observation.");
  const collectField = (field: keyof LooPoint): Float64Array => Float64Array.from(points, (point) => point[field]);
  const [elpd, pLoo, paretoK, mcse, ess] = (["elpd", "pLoo", "paretoK", "mcse", "ess"] as const).map(collectField);
  const { draws: drawCount, failedDraws } = points.reduce((shortest, point) =>
    point.draws < shortest.draws ? point : shortest,
  );
  const threshold = Math.min(1 - 1 / Math.log10(drawCount), 0.7);
  const good = paretoK.filter((k) => k <= threshold).length;
  const veryBad = paretoK.filter((k) => k > 1).length;
  return {
    looic: -2 * sum(elpd),
    se: 2 * computeSumStandardError(elpd),
    elpd: sum(elpd),
    elpdSe: computeSumStandardError(elpd),
    pLoo: sum(pLoo),
    pLooSe: computeSumStandardError(pLoo),
    mcse: good === points.length ? Math.sqrt(sum(mcse.map((error) => error * error))) : NaN,
    paretoK: { threshold, good, bad: points.length - good - veryBad, veryBad },
    pointwise: { elpd, pLoo, paretoK, mcse, ess },
    draws: drawCount,
    failedDraws,
  };
}

export interface ModelComparison {
  /** The model's index in the input. */
  index: number;
  /** Its elpd minus the best model's. */
  elpdDifference: number;
  /** The standard error of that difference, from the paired observations. */
  se: number;
}

/** Ranks LOO or WAIC results for the same observations, best first. */
export function compareModels(results: readonly { pointwise: { elpd: Float64Array } }[]): ModelComparison[] {
  const terms = results.map((result) => result.pointwise.elpd);
  if (terms.some((elpd) => elpd.length !== terms[0].length)) {
    const sizes = terms.map((elpd) => elpd.length).join(", ");
    throw new StantsError(`Models can be compared only on the same observations, but these have ${sizes}.`);
  }
  const totals = terms.map(sum).map((total) => (Number.isNaN(total) ? -Infinity : total));
  const ranking = [...terms.keys()].sort((a, b) => totals[b] - totals[a]);
  return ranking.map((index) => {
    const differences = terms[index].map((elpd, i) => elpd - terms[ranking[0]][i]);
    return { index, elpdDifference: sum(differences), se: computeSumStandardError(differences) };
  });
}
