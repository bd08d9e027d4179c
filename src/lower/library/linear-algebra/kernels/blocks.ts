// Blocks of stored matrices, and loops over tiles and panels of rows or columns.
import { int, isConstant, real, type Node } from "../../../../ir/node.js";
import { add, eq, ge, min, mul, quotient, select, sub, type Operand } from "../../../../ir/operators.js";
import type { Emitter, WritableTensor } from "../../../emitter.js";
import { sliceTensor } from "../../../indexing.js";
import type { Shape, Tensor } from "../../../value.js";
import { flattenTensor } from "../../views.js";

/** A contiguous range of rows or columns. */
export interface IndexRange {
  readonly start: Node;
  readonly length: Node;
}

export const createFullRange = (length: Node): IndexRange => ({ start: int(0), length });
export const createRange = (start: Node, end: Node): IndexRange => ({ start, length: sub(end, start) });
export const getRangeBefore = ({ start }: IndexRange): IndexRange => createFullRange(start);
export const getRangeAfter = ({ start, length }: IndexRange, end: Node): IndexRange =>
  createRange(add(start, length), end);

export const getBlock = <T extends Tensor>(
  emitter: Emitter,
  a: T,
  rows: IndexRange,
  columns = createFullRange(a.dims[1]),
): T => sliceTensor(emitter, a, [rows, columns]) as T;

/** Whether the rows of a matrix, rather than its columns, are contiguous. */
export const isRowMajor = ({ storage }: Tensor): boolean =>
  storage !== undefined && isConstant(storage.strides[1], 1) && !isConstant(storage.strides[0], 1);

export const listIndices = (start: Operand, count: number): Node[] =>
  Array.from({ length: count }, (_, k) => add(start, k));

/** Covers 0 to `count` - 1 with tiles of the first width while they fit, then at most one of each other width. */
export function forEachTile(
  { ir }: Emitter,
  count: Node,
  widths: readonly number[],
  body: (indices: Node[]) => void,
): void {
  const [widest, ...others] = widths;
  const tiles = quotient(count, widest);
  ir.loop(tiles, (tile) => body(listIndices(mul(widest, tile), widest)));
  let coveredCount = mul(widest, tiles);
  for (const width of others) {
    const hasCapacity = ge(sub(count, coveredCount), width);
    ir.branch(hasCapacity, () => body(listIndices(coveredCount, width)));
    coveredCount = add(coveredCount, select(hasCapacity, width, 0));
  }
}

/** A triangle of this size fits in registers. */
export const PANEL_WIDTH = 4;

export const fitsInRegisters = (size: Node): boolean => isConstant(size) && size.value <= PANEL_WIDTH;

export function forEachPanel(
  { ir }: Emitter,
  count: Node,
  order: "forwards" | "backwards",
  body: (panel: IndexRange) => void,
  width = PANEL_WIDTH,
): void {
  const panels = quotient(add(count, width - 1), width);
  ir.loop(panels, (step) => {
    const start = mul(width, order === "forwards" ? step : sub(sub(panels, 1), step));
    body({ start, length: min(width, sub(count, start)) });
  });
}

/** Emits `body` for each width that the panel can have. */
export function unrollPanel({ ir }: Emitter, { start, length }: IndexRange, body: (indices: Node[]) => void): void {
  const emitFromWidth = (width: number): void => {
    const emit = (): void => body(listIndices(start, width));
    if (width === 1) emit();
    else ir.branch(eq(length, width), emit, () => emitFromWidth(width - 1));
  };
  emitFromWidth(PANEL_WIDTH);
}

export function forEachInRange({ ir }: Emitter, { start, length }: IndexRange, body: (index: Node) => void): void {
  ir.loop(length, (offset) => body(add(start, offset)));
}

/** Visits the lower triangle of a square matrix, including the diagonal. */
export function forEachInLowerTriangle(emitter: Emitter, size: Node, body: (i: Node, j: Node) => void): void {
  emitter.ir.loop(size, (j) => forEachInRange(emitter, createRange(j, size), (i) => body(i, j)));
}

// These flatten their dense tensors, which replaces many short loops by one long loop.
export const clearTensor = (emitter: Emitter, dense: Tensor): void =>
  emitter.fill(flattenTensor(emitter, dense), { at: () => real(0) });

export const copyTensor = (emitter: Emitter, target: Tensor, source: Tensor): void =>
  emitter.fill(flattenTensor(emitter, target), flattenTensor(emitter, source));

export function accumulateTensor(emitter: Emitter, target: Tensor, source: Tensor): void {
  const [to, emitFromWidth] = [flattenTensor(emitter, target), flattenTensor(emitter, source)];
  emitter.forEach(to, (k) => to.set!([k], emitFromWidth.at(k), true));
}

export function allocateZeros(emitter: Emitter, name: string, shape: Shape): WritableTensor {
  const result = emitter.allocate(name, shape);
  clearTensor(emitter, result);
  return result;
}
