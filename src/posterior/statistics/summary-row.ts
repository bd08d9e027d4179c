// The summary of one column, with its name and labelled quantiles.
import type { ColumnSummary } from "./column-summary.js";

export interface SummaryRow extends Omit<ColumnSummary, "quantiles"> {
  /** Such as "theta[1,2]". */
  readonly name: string;
  /** By percentage, such as "2.5%". */
  readonly quantiles: Readonly<Record<string, number>>;
}

export function createSummaryRow(name: string, summary: ColumnSummary, probabilities: readonly number[]): SummaryRow {
  const entries = probabilities.map((p, i) => [`${Number((100 * p).toPrecision(12))}%`, summary.quantiles[i]]);
  return { name, ...summary, quantiles: Object.fromEntries(entries) };
}
