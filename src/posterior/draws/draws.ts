// All the draws of a run, by column or by row. Some columns are stored in memory. The others are replayed on demand, by
// the model or from a file, so that memory stays bounded however many there are.
import type { FailureCount } from "./failure-counter.js";
import { toColumnName, selectColumns, getVariableName } from "../../runtime/column-names.js";
import { allocateDrawTable, extractColumn, gatherColumns } from "./row-major.js";

export interface ChainDraws {
  /** Chains differ in this if their run was interrupted. */
  readonly drawCount: number;
  /** A row of the stored columns for each draw. */
  readonly stored: Float64Array;
  /** The failures of generated quantities in the latest replay. */
  readonly failures?: readonly FailureCount[];
  /** Visits each draw's full row, in which only the columns in [`from`, `to`) need be valid. */
  replay(from: number, to: number, visit: (row: Float64Array) => void): void;
}

export interface ColumnLayout {
  readonly columns: readonly string[];
  /** Indices into `columns`, ascending. */
  readonly storedColumns: Int32Array;
}

/** 160 MB, which keeps a run's total memory under 500 MB. */
const MAX_BLOCK_VALUES = 2e7;

/** The adjacent columns [`from`, `to`) that are not stored, cached from the latest replay. */
interface ColumnBlock {
  readonly from: number;
  readonly to: number;
  readonly values: Float64Array;
}

export class Draws {
  readonly columns: readonly string[];
  /** Over all chains. */
  readonly totalDrawCount: number;
  private readonly storedWidth: number;
  /** Each column's index in a stored row, or -1. */
  private readonly storedIndices: Int32Array;
  private indexByName: Map<string, number> | undefined;
  private cachedBlock: ColumnBlock | undefined;

  constructor(
    { columns, storedColumns }: ColumnLayout,
    readonly chains: readonly ChainDraws[],
    private readonly maxBlockValues = MAX_BLOCK_VALUES,
  ) {
    this.columns = columns;
    this.totalDrawCount = chains.reduce((sum, { drawCount }) => sum + drawCount, 0);
    this.storedWidth = storedColumns.length;
    this.storedIndices = new Int32Array(columns.length).fill(-1);
    storedColumns.forEach((column, storedIndex) => (this.storedIndices[column] = storedIndex));
  }

  /** Returns the index of the column `name`, in CSV or display notation. */
  findColumn(name: string): number | undefined {
    this.indexByName ??= new Map(this.columns.map((column, index) => [column, index]));
    return this.indexByName.get(toColumnName(name));
  }

  selectColumns(name: string): Int32Array {
    const index = this.findColumn(name);
    return index === undefined ? selectColumns(this.columns, name) : Int32Array.of(index);
  }

  /** Returns a new array for each chain. Reading columns in order costs one replay for each block of them. */
  getColumn(index: number): Float64Array[] {
    const { storedIndices } = this;
    if (storedIndices[index] >= 0)
      return this.chains.map(({ stored, drawCount }) =>
        extractColumn(stored, drawCount, this.storedWidth, storedIndices[index]),
      );
    if (!this.cachedBlock || index < this.cachedBlock.from || index >= this.cachedBlock.to)
      this.cachedBlock = this.replayBlock(index);
    const { from, to, values } = this.cachedBlock;
    const width = to - from;
    let rowCount = 0;
    return this.chains.map(({ drawCount }) => {
      const table = values.subarray(rowCount * width);
      rowCount += drawCount;
      return extractColumn(table, drawCount, width, index - from);
    });
  }

  /** Visits each of one chain's draws, with the values of each group of columns in turn. The arrays are reused. */
  scanChain(
    chain: ChainDraws,
    groups: readonly Int32Array[],
    visit: (values: Float64Array, group: number) => void,
  ): void {
    const buffers = groups.map((columns) => new Float64Array(columns.length));
    const visitRow = (table: Float64Array, start: number, storedIndices: readonly Int32Array[]): void =>
      buffers.forEach((buffer, group) => {
        gatherColumns(table, start, storedIndices[group], buffer, 0);
        visit(buffer, group);
      });
    const storedIndices = groups.map((columns) => columns.map((column) => this.storedIndices[column]));
    if (storedIndices.some((group) => group.includes(-1))) {
      const from = Math.min(...groups.map((columns) => columns[0]));
      const to = Math.max(...groups.map((columns) => columns[columns.length - 1])) + 1;
      chain.replay(from, to, (row) => visitRow(row, 0, groups));
    } else {
      for (let draw = 0; draw < chain.drawCount; draw++) visitRow(chain.stored, draw * this.storedWidth, storedIndices);
    }
  }

  /** Blocks are aligned to the first column of the variable, so that it spans as few as possible. */
  private replayBlock(index: number): ColumnBlock {
    const { totalDrawCount, columns } = this;
    const width = Math.max(1, Math.min(columns.length, Math.floor(this.maxBlockValues / totalDrawCount)));
    const variable = getVariableName(columns[index]);
    const firstColumn = columns.findIndex((column) => getVariableName(column) === variable);
    const from = index - ((index - firstColumn) % width);
    const to = Math.min(from + width, columns.length);
    const values = this.cachedBlock?.values ?? allocateDrawTable(totalDrawCount, width);
    // A replay that throws must not leave the old block's bounds on new values.
    this.cachedBlock = undefined;
    let rowCount = 0;
    for (const chain of this.chains)
      chain.replay(from, to, (row) => values.set(row.subarray(from, to), rowCount++ * (to - from)));
    return { from, to, values };
  }
}
