// Collects draws from unconstrained points. As in a sampler's fit, large generated quantities are recomputed on demand.
import { dataOrigins, getModelOrigin } from "../../posterior/draws/data-origin.js";
import { Draws, type ChainDraws, type ColumnLayout } from "../../posterior/draws/draws.js";
import type { FailureCount } from "../../posterior/draws/failure-counter.js";
import { getParameterNames, RowBuilder, selectRecomputedVariables } from "../../posterior/draws/output-rows.js";
import { allocateDrawTable, gatherColumns } from "../../posterior/draws/row-major.js";
import { Fit } from "../../posterior/fit.js";
import { createMismatchWarnings } from "../../posterior/miscompilation.js";
import { selectColumnsExcluding } from "../../runtime/column-names.js";
import type { Model } from "../../runtime/model.js";
import { Rejection } from "../../support/errors.js";

export interface TableLayout extends ColumnLayout {
  readonly model: Model;
  readonly seed: number;
  /** The number of the algorithm's own columns, which precede the model's. */
  readonly leadingColumnCount: number;
  readonly recomputedVariables: readonly string[];
}

/** `leading` names the algorithm's own columns. `draws` is the total over all chains. */
export function createTableLayout(model: Model, leading: readonly string[], draws: number, seed: number): TableLayout {
  const recomputedVariables = selectRecomputedVariables(model, { chains: 1, draws });
  const columns = [...leading, ...model.columns];
  return {
    model,
    seed,
    leadingColumnCount: leading.length,
    recomputedVariables,
    columns,
    storedColumns: selectColumnsExcluding(columns, recomputedVariables),
  };
}

export class DrawTable implements ChainDraws {
  readonly stored: Float64Array;
  /** The unconstrained draws. Undefined if no variable is recomputed. */
  private readonly positions: Float64Array | undefined;
  private readonly row: Float64Array;
  private readonly rowBuilder: RowBuilder;
  private failureCounts: readonly FailureCount[] | undefined;
  private addedCount = 0;
  /** The first, middle and last unconstrained draws. */
  readonly validationPoints: Float64Array[] = [];

  constructor(
    private readonly layout: TableLayout,
    readonly drawCount: number,
    private readonly chain = 1,
  ) {
    const { model, seed, recomputedVariables, columns, storedColumns } = layout;
    this.stored = allocateDrawTable(drawCount, storedColumns.length);
    this.positions = recomputedVariables.length > 0 ? allocateDrawTable(drawCount, model.dimension) : undefined;
    this.row = new Float64Array(columns.length);
    this.rowBuilder = new RowBuilder(model, seed, chain, recomputedVariables);
  }

  get failures(): readonly FailureCount[] {
    return (this.failureCounts ??= this.rowBuilder.failures.drain());
  }

  /** Returns the draw's row, which is reused. */
  addDraw(leading: readonly number[], position: Float64Array): Float64Array {
    const { storedColumns } = this.layout;
    const draw = this.addedCount++;
    for (let k = 0; k < leading.length; k++) this.row[k] = leading[k];
    this.fillRow(this.rowBuilder, position, draw);
    gatherColumns(this.row, 0, storedColumns, this.stored, draw * storedColumns.length);
    this.positions?.set(position, draw * position.length);
    if (draw === 0 || draw === this.drawCount >> 1 || draw === this.drawCount - 1)
      this.validationPoints.push(position.slice());
    return this.row;
  }

  replay(_from: number, _to: number, visit: (row: Float64Array) => void): void {
    const { model, seed, leadingColumnCount, storedColumns } = this.layout;
    const { positions, stored, row } = this;
    const rowBuilder = new RowBuilder(model, seed, this.chain);
    const copiedCount = positions ? leadingColumnCount : storedColumns.length;
    for (let draw = 0; draw < this.drawCount; draw++) {
      const start = draw * storedColumns.length;
      for (let k = 0; k < copiedCount; k++) row[k] = stored[start + k];
      if (positions)
        this.fillRow(rowBuilder, positions.subarray(draw * model.dimension, (draw + 1) * model.dimension), draw);
      visit(row);
    }
    if (positions) this.failureCounts = rowBuilder.failures.drain();
  }

  /** If the transformed parameters reject `position`, the model's columns are NaN. */
  private fillRow(rowBuilder: RowBuilder, position: Float64Array, draw: number): void {
    try {
      rowBuilder.fillRow(position, draw);
      this.row.set(rowBuilder.modelValues, this.layout.leadingColumnCount);
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      rowBuilder.failures.record(error);
      this.row.fill(NaN, this.layout.leadingColumnCount);
    }
  }
}

/** A fit that can give its draws row by row, to be saved. */
export class TabledFit<Name extends string = string> extends Fit<Name> {
  /** The generated quantities that are too large to keep in memory, and that the default summary leaves out. */
  readonly large: readonly string[];
  /** Set if the draws come from the reference form: how the optimised form differed from it. */
  readonly mismatch: string | undefined;
  readonly #tables: readonly DrawTable[];

  constructor(layout: TableLayout, tables: readonly DrawTable[]) {
    const { model, seed, recomputedVariables } = layout;
    const [parameters, warnings] = [getParameterNames(model), createMismatchWarnings(model.mismatch)];
    super(new Draws(layout, tables), {
      seed,
      maxTreedepth: NaN,
      parameters,
      largeVariables: recomputedVariables,
      chainStatistics: [],
      warnings,
    });
    this.large = recomputedVariables;
    this.mismatch = model.mismatch;
    this.#tables = tables;
    dataOrigins.set(this, getModelOrigin(model));
  }

  getValidationPoints(): Float64Array[] {
    return this.#tables[0].validationPoints;
  }

  /** The failures of generated quantities. Those of recomputed ones are known once `forEachRow` has run. */
  getFailures(): FailureCount[] {
    return this.#tables.flatMap(({ failures }) => failures);
  }

  /** Visits each draw of a chain, counted from 0, with a value for each of `columns`. The array is reused. */
  forEachRow(visit: (row: Float64Array) => void, chain = 0): void {
    this.#tables[chain].replay(0, this.columns.length, visit);
  }
}
