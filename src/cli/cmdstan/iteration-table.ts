// The table that an optimiser logs: a row every `refresh` iterations, and one for the last.
import type { OptimizerProgress } from "../../inference/optimize/progress.js";
import { formatGeneral } from "../../io/number-format.js";
import type { MethodRun } from "./method-run.js";

export type TableColumn<Progress> = readonly [heading: string, format: (progress: Progress) => string];

export const OPTIMIZER_COLUMNS: readonly TableColumn<OptimizerProgress>[] = [
  ["Iter", ({ iteration }) => String(iteration)],
  ["log prob", ({ lp }) => formatGeneral(lp)],
  ["||dx||", ({ stepLength }) => formatGeneral(stepLength)],
  ["||grad||", ({ gradientNorm }) => formatGeneral(gradientNorm)],
  ["alpha", ({ alpha }) => formatGeneral(alpha, 4)],
  ["alpha0", ({ initialAlpha }) => formatGeneral(initialAlpha, 4)],
  ["# evals", ({ gradientEvaluations }) => String(gradientEvaluations)],
];

const formatLine = (fields: readonly string[]): string =>
  fields.map((field, index) => field.padStart(index === 0 ? 8 : 13)).join(" ");

export class IterationTable<Progress extends OptimizerProgress> {
  private hasHeading = false;
  /** The latest row, unless it has been logged. */
  private pendingRow: Progress | undefined;

  constructor(
    private readonly run: MethodRun,
    private readonly columns: readonly TableColumn<Progress>[],
  ) {}

  addRow(progress: Progress): void {
    const { refresh } = this.run;
    if (refresh === 0) return;
    this.pendingRow = progress;
    if (progress.iteration % refresh === 0) this.logPendingRow();
  }

  /** Logs the last row. A later row starts a new table. */
  end(): void {
    this.logPendingRow();
    this.hasHeading = false;
  }

  private logPendingRow(): void {
    const { run, columns, pendingRow } = this;
    if (!pendingRow) return;
    if (!this.hasHeading) run.log(formatLine(columns.map(([heading]) => heading)));
    run.log(formatLine(columns.map(([, format]) => format(pendingRow))));
    this.hasHeading = true;
    this.pendingRow = undefined;
  }
}
