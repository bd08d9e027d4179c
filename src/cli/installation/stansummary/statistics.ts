// The rows of stansummary's table.
import type { Fit } from "../../../posterior/fit.js";
import { Autocovariances } from "../../../posterior/statistics/autocovariance.js";
import { summarizeColumn } from "../../../posterior/statistics/column-summary.js";
import { mean } from "../../../posterior/statistics/moments.js";
import { quantile } from "../../../posterior/statistics/order-statistics.js";
import { getVariableName, isSamplerColumn, selectColumns, toColumnName } from "../../../runtime/column-names.js";
import { poolChains, toCmdStanName } from "../chain-files.js";

/** Makes the median absolute deviation of a normal distribution equal to its standard deviation. */
const MAD_SCALE = 1.4826;

export const getHeadings = (percentiles: readonly string[]): string[] => [
  ...["Mean", "MCSE", "StdDev", "MAD"],
  ...percentiles.map((percentile) => `${percentile}%`),
  ...["ESS_bulk", "ESS_tail", "ESS_bulk/s", "R_hat"],
];

/** In the order of `getHeadings`. Diagnostics are NaN for a constant, and for a setting of each chain's sampler. */
export function computeStatistics(
  fit: Fit,
  column: string,
  probabilities: number[],
  samplingSeconds: number,
): number[] {
  const chains = fit.draws(column);
  const summary = summarizeColumn(chains, [0.5, ...probabilities]);
  const [median, ...quantiles] = summary.quantiles;
  const deviations = poolChains(chains).map((draw) => Math.abs(draw - median));
  const isFixed = summary.constant || (isSamplerColumn(column) && summary.stuckChains.length === chains.length);
  const { mcse, essBulk, essTail, rhat } = isFixed ? { mcse: NaN, essBulk: NaN, essTail: NaN, rhat: NaN } : summary;
  const mad = MAD_SCALE * quantile(deviations.sort(), 0.5);
  return [summary.mean, mcse, summary.sd, mad, ...quantiles, essBulk, essTail, essBulk / samplingSeconds, rhat];
}

/** Each variable's elements with the last index varying fastest. In a CSV, the first does. */
function sortRowMajor(columns: readonly string[]): string[] {
  const toKey = (column: string): number[] => column.match(/(?<=[.:])\d+/g)?.map(Number) ?? [];
  const compareKeys = (a: number[], b: number[]): number => {
    const k = a.findIndex((index, position) => index !== b[position]);
    return k < 0 ? 0 : a[k] - b[k];
  };
  return [...Map.groupBy(columns, getVariableName).values()].flatMap((elements) =>
    elements
      .map((column) => ({ column, key: toKey(column) }))
      .sort((a, b) => compareKeys(a.key, b.key))
      .map(({ column }) => column),
  );
}

/** The program's columns that `requestedNames` select, or all of them if it is empty. */
export function selectModelColumns({ columns }: Fit, requestedNames: readonly string[]): string[] {
  const modelColumns = columns.filter((column) => !isSamplerColumn(column));
  if (requestedNames.length === 0) return sortRowMajor(modelColumns);
  const findColumns = (name: string): string[] => {
    const exact = modelColumns.filter((column) => column === toColumnName(name) || toCmdStanName(column) === name);
    return exact.length > 0 ? exact : Array.from(selectColumns(columns, name), (index) => columns[index]);
  };
  const selected = new Set(requestedNames.flatMap(findColumns));
  return modelColumns.filter((column) => selected.has(column));
}

/** At every lag, from 0. */
export function computeAutocorrelations(chain: Float64Array): Float64Array {
  const center = mean(chain);
  const autocovariances = new Autocovariances(
    chain.map((draw) => draw - center),
    chain.length,
  );
  const variance = autocovariances.at(0);
  return chain.map((_, lag) => autocovariances.at(lag) / variance);
}
