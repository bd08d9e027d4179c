// A fit of independent draws from an approximation to the posterior, with its diagnostics.
import type { Warning } from "../../posterior/diagnostics/warning.js";
import type { SummaryOptions } from "../../posterior/fit.js";
import type { SummaryRow } from "../../posterior/statistics/summary-row.js";
import { Summary } from "../../posterior/summary.js";
import { formatNumber, formatTable, getDecimalCount } from "../../support/format-text.js";
import type { LogDensity } from "../density/log-density.js";
import { TabledFit, type DrawTable, type TableLayout } from "./draw-table.js";

/** Above this, importance sampling needs impractically many draws, so the approximation misses much of the posterior. */
const MAX_PARETO_K = 0.7;

export function* createApproximationWarnings(
  density: LogDensity,
  logRatios: Float64Array,
  paretoK: number,
  advice: string,
): Generator<Warning> {
  const zeroDensityCount = logRatios.includes(-Infinity) ? logRatios.filter((ratio) => ratio === -Infinity).length : 0;
  if (zeroDensityCount > 0)
    yield {
      code: "rejections",
      message: `${zeroDensityCount} of the approximation's ${logRatios.length} draws are where the posterior's density is zero. Declare each parameter with the bounds that its uses need.${density.rejectionNote}`,
    };
  if (paretoK > MAX_PARETO_K)
    yield {
      code: "pareto-k",
      message: `Pareto k is ${paretoK < 100 ? paretoK.toFixed(2) : "over 100"}, above ${MAX_PARETO_K}: the approximation is far from the posterior, so do not trust its spreads or intervals. ${advice}`,
    };
}

class ApproximateSummary extends Summary {
  override get table(): string {
    const formatRow = ({ name, mean, sd, quantiles }: SummaryRow): string[] => [
      name,
      ...[mean, sd, ...Object.values(quantiles)].map((value) => formatNumber(value, getDecimalCount(sd || mean, 3))),
    ];
    return formatTable([
      ["variable", "mean", "sd", ...Object.keys(this.rows[0]?.quantiles ?? {})],
      ...this.rows.map(formatRow),
    ]);
  }
}

/** The codes of the warnings that do not assume a Markov chain. */
const VALUE_WARNING_CODES: readonly Warning["code"][] = ["generated-quantities", "non-finite", "miscompilation"];

export interface ApproximationOutcome<Settings> {
  readonly settings: Settings;
  readonly gradientEvaluations: number;
  readonly paretoK: number;
  readonly warnings: readonly Warning[];
}

/**
 * A fit with one chain. R-hat and effective sample sizes do not apply to independent draws, so its summary omits them.
 */
export class Approximation<Name extends string = string, Settings = unknown> extends TabledFit<Name> {
  /** The options, with their defaults filled in. */
  readonly settings: Settings;
  override readonly gradientEvaluations: number;
  /**
   * The shape of the importance ratios' tail: below 0.5 is good, and above 0.7 is unreliable. NaN if it was not
   * estimated.
   */
  readonly paretoK: number;
  readonly #warnings: readonly Warning[];

  constructor(layout: TableLayout, table: DrawTable, outcome: ApproximationOutcome<Settings>) {
    super(layout, [table]);
    ({ settings: this.settings, gradientEvaluations: this.gradientEvaluations, paretoK: this.paretoK } = outcome);
    this.#warnings = outcome.warnings;
  }

  override get warnings(): readonly Warning[] {
    return this.summary({ variables: [] }).warnings;
  }

  override summary(options: SummaryOptions<Name> = {}): Summary {
    const { rows, leftOut, warnings } = super.summary(options);
    // ADVI's lp__ is a column of zeros, which only keeps CmdStan's layout.
    const visibleRows = options.variables ? rows : rows.filter(({ name, sd }) => name !== "lp__" || sd !== 0);
    return new ApproximateSummary(
      visibleRows.map((row) => ({ ...row, mcse: NaN, essBulk: NaN, essTail: NaN, rhat: NaN })),
      leftOut,
      [...this.#warnings, ...warnings.filter(({ code }) => VALUE_WARNING_CODES.includes(code))],
    );
  }
}
