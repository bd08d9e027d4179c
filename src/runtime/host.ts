// The interface between generated code and the runtime: `Host` is the argument of `build`, and `Entries` its result.
import type { OutputShape } from "../abi/output-shape.js";
import type { UnconstrainedShape } from "../abi/unconstrained-shape.js";
import { appendColumnNames, countColumns } from "./output-shape.js";
import type { DataPath } from "./data/read-numbers.js";
import { ProgramError } from "../support/errors.js";
import type { Heap } from "./heap.js";
import type { OutputVariable } from "./model.js";
import type { AnyEntryName } from "../abi/entries.js";
import { TermTable } from "./term-table.js";

export interface Evaluator {
  /** Evaluates the point at `Host.pointAddress`. For `unconstrain`, the first flag is the option `repair`. */
  evaluate(propto: boolean, jacobian: boolean): number | void;
  /** The free variables of `evaluate`, in the order in which its WebAssembly function expects them. */
  readonly captured?: readonly (number | boolean)[];
  /** For the gradient: its estimated operation count. */
  readonly cost?: number;
  /** Whether `evaluate` can compute a single shard of the gradient. */
  readonly isSharded?: boolean;
  /** Whether `evaluate` can reach a `print` statement. */
  readonly hasPrint?: boolean;
}

/** Each entry precomputes its data-only values, which may throw, and returns the evaluator for the remaining work. */
export type Entries = Readonly<Partial<Record<AnyEntryName, () => Evaluator>>>;

/** Each column has a name, and all the names must fit in the JavaScript heap. */
const MAX_COLUMN_COUNT = 10_000_000;

export class Host {
  readonly variables: OutputVariable[] = [];
  dimension = 0;
  /** The length of the output row. */
  columnCount = 0;
  /** The heap addresses of the unconstrained point and of the output row. */
  pointAddress = 0;
  rowAddress = 0;
  /** Only a hierarchy form declares terms. */
  readonly termTable = new TermTable();

  constructor(
    readonly heap: Heap,
    private readonly read: (path: DataPath, isInt: boolean) => Float64Array,
  ) {}

  readInt(path: DataPath): number {
    return this.read(path, true)[0] | 0;
  }

  readReal(path: DataPath): number {
    return this.read(path, false)[0];
  }

  readInts(path: DataPath): number {
    const numbers = this.read(path, true);
    const address = this.heap.allocateInts(numbers.length);
    this.heap.ints.set(numbers, address);
    return address;
  }

  /** A matrix is row-major in the data, and column-major on the heap. */
  readReals(path: DataPath, isMatrix = false): number {
    const numbers = this.read(path, false);
    const { reals } = this.heap;
    const address = this.heap.allocate(numbers.length);
    const [rowCount, columns] = isMatrix
      ? path.filter((step) => typeof step === "number").slice(-2)
      : [numbers.length, 1];
    for (let start = 0; start < numbers.length; start += rowCount * columns)
      for (let i = 0; i < rowCount; i++)
        for (let j = 0; j < columns; j++) reals[address + start + i + j * rowCount] = numbers[start + i * columns + j];
    return address;
  }

  declareOutput(
    name: string,
    block: OutputVariable["block"],
    shape: OutputShape,
    unconstrainedShape?: UnconstrainedShape,
  ): void {
    const firstColumn = this.columnCount;
    const total = firstColumn + countColumns(shape);
    if (total > MAX_COLUMN_COUNT)
      throw new ProgramError(`With ${name}, a draw would have ${total} values, but the limit is ${MAX_COLUMN_COUNT}.`);
    this.columnCount = total;
    this.variables.push({ name, block, shape, unconstrainedShape, firstColumn, columnCount: total - firstColumn });
  }

  /** Millions of names take seconds to build, so this runs only after `declareOutput` has checked their count. */
  createColumnNames(): string[] {
    const columns: string[] = [];
    for (const { name, shape } of this.variables) appendColumnNames(columns, name, shape);
    return columns;
  }

  reserveParameters(dimension: number): number {
    this.dimension = dimension;
    return (this.pointAddress = this.heap.allocate(dimension));
  }

  reserveRow(): number {
    return (this.rowAddress = this.heap.allocate(this.columnCount));
  }

  declareTerm(siteIndex: number, blockCount: number, blockSize: number, precisionCount: number): void {
    this.termTable.addTerm(siteIndex, blockCount, blockSize, precisionCount);
  }

  /** Drops the site's terms, and returns false, if they have more than `maxValueCount` values. */
  limitSite(siteIndex: number, maxValueCount: number): boolean {
    return this.termTable.limitSite(siteIndex, maxValueCount);
  }

  countSiteOutputs(): number {
    return this.termTable.outputCount;
  }

  /** Reserves the buffer of a hierarchy form, which takes the address of the row. */
  reserveSiteBuffer(length: number): number {
    return (this.rowAddress = this.heap.allocate(length));
  }
}
