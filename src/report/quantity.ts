// The draws of one quantity, thinned and rounded to the resolution of a plot.
import { quantile, sortFiniteValues } from "../posterior/statistics/order-statistics.js";
import type { Fit } from "../posterior/fit.js";
import { toColumnName } from "../runtime/column-names.js";
import { getDecimalCount } from "../support/format-text.js";

export interface Quantity {
  readonly name: string;
  /** The draws of each chain whose zero-based index is a multiple of `thinning`. */
  readonly chains: readonly (readonly number[])[];
  readonly thinning: number;
  /** Stored separately so that thinning loses none. Every quantity of a fit lists the same zero-based draws. */
  readonly divergences: readonly (readonly [draw: number, value: number])[];
}

const MAX_DRAW_COUNT = 4000;
const MAX_DIVERGENCE_COUNT = 400;

/**
 * Rounds to a thousandth of the interquartile range, but to at least three digits, so that small values can go on a log
 * scale.
 */
function createRounder(values: readonly number[]): (value: number) => number {
  const sorted = sortFiniteValues(values);
  const scale = quantile(sorted, 0.75) - quantile(sorted, 0.25) || quantile(sorted, 1) - quantile(sorted, 0);
  return (value) => {
    const digits = getDecimalCount(scale / 2, 3) - getDecimalCount(value, 0);
    return Number.isInteger(value) ? value : Number(value.toPrecision(Math.min(Math.max(digits, 3), 17)));
  };
}

function selectDivergentDraws(fit: Fit): (readonly [chain: number, draw: number])[] {
  const flags = fit.columns.includes("divergent__") ? fit.draws("divergent__") : [];
  const all = flags.flatMap((chain, k) =>
    [...chain.keys()].filter((draw) => chain[draw] === 1).map((draw) => [k, draw] as const),
  );
  const step = Math.ceil(all.length / MAX_DIVERGENCE_COUNT);
  return all.filter((_, k) => k % step === 0);
}

/** With `contiguous`, a long chain is truncated instead of thinned, so that consecutive draws stay consecutive. */
export function extractQuantities(fit: Fit, names: readonly string[], { contiguous = false } = {}): Quantity[] {
  const divergent = selectDivergentDraws(fit);
  const quantities = new Map<string, Quantity>();
  const requested = new Map(names.map((name) => [toColumnName(name), name]));
  // In column order, since the columns that a fit does not store are replayed in blocks.
  for (const column of fit.columns) {
    const name = requested.get(column);
    if (name === undefined) continue;
    const all = fit.draws(column);
    const maxChainLength = Math.ceil(MAX_DRAW_COUNT / all.length);
    const thinning = contiguous ? 1 : Math.ceil(Math.max(...all.map((chain) => chain.length)) / maxChainLength);
    const chains = all.map((chain) => [
      ...chain.filter((_, draw) => draw % thinning === 0).subarray(0, maxChainLength),
    ]);
    const round = createRounder(chains.flat());
    const divergences = divergent.map(([chain, draw]) => [draw, round(all[chain][draw])] as const);
    quantities.set(name, { name, chains: chains.map((chain) => chain.map(round)), thinning, divergences });
  }
  // For a name that is not one element, `fit.draws` throws the error.
  for (const name of names) if (!quantities.has(name)) fit.draws(name);
  return names.map((name) => quantities.get(name)!);
}
