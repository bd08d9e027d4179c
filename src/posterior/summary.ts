// The summary of a run: a row for each variable, and the warnings that apply.
import type { SummaryRow } from "./statistics/summary-row.js";
import { getDecimalCount, formatNumber, formatTable, formatList } from "../support/format-text.js";
import type { Warning } from "./diagnostics/warning.js";

/**
 * All of a row's estimates have the decimal places that show three digits of its sd, or of its quantiles' range if
 * heavy tails inflate the sd.
 */
export function formatSummaryRow({
  name,
  mean,
  mcse,
  sd,
  quantiles,
  essBulk,
  essTail,
  rhat,
  constant,
}: SummaryRow): string[] {
  const range = Math.max(...Object.values(quantiles)) - Math.min(...Object.values(quantiles));
  const scale = range > 0 && range < Infinity && !(range > sd) ? range : sd;
  const decimals = getDecimalCount(scale, 3);
  const formatEstimate = (value: number): string =>
    scale > 0 || Number.isNaN(value) ? formatNumber(value, decimals) : String(Number(value.toPrecision(10)));
  const diagnostics = [
    formatNumber(essBulk, 0),
    formatNumber(essTail, 0),
    constant ? "constant" : formatNumber(rhat, 3),
  ];
  return [name, ...[mean, mcse, sd, ...Object.values(quantiles)].map(formatEstimate), ...diagnostics];
}

export class Summary {
  constructor(
    readonly rows: readonly SummaryRow[],
    /** The large generated quantities, which have rows only if they are requested by name. */
    readonly leftOut: readonly string[],
    /** About the run, and about these rows. */
    readonly warnings: readonly Warning[],
    /** As `Fit.notes`. */
    readonly notes: readonly string[] = [],
  ) {}

  get heading(): string[] {
    const quantiles = Object.keys(this.rows[0]?.quantiles ?? {});
    return ["variable", "mean", "mcse", "sd", ...quantiles, "ess_bulk", "ess_tail", "rhat"];
  }

  get table(): string {
    return formatTable([this.heading, ...this.rows.map(formatSummaryRow)]);
  }

  toString(): string {
    const leftOut =
      this.leftOut.length > 0
        ? [`Left out as too large, unless asked for by name: ${formatList(this.leftOut, Infinity)}.`]
        : [];
    return [this.table, ...leftOut, ...this.notes, ...this.warnings.map(({ message }) => `Warning: ${message}`)].join(
      "\n\n",
    );
  }

  /** So that `console.log(summary)` prints the table in Node. */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }
}
