// Slices of containers. Each is a view of its argument.
import { int, type Node } from "../../ir/node.js";
import { and, ge, le, sub } from "../../ir/operators.js";
import type { Emitter } from "../emitter.js";
import { sliceTensor, type AxisSelection } from "../indexing.js";
import { asScalar, getLeaves, mapLeaves } from "../value.js";
import type { Lowerer, LowererTable } from "./call.js";
import { createAffineView, getDiagonal } from "./views.js";

type Unit = "element" | "row" | "column";

/** The element, row or column at a one-based index. */
export function selectCheckedIndex(emitter: Emitter, unit: Unit, size: Node, index: Node): AxisSelection {
  emitter.emitFatalCheck(
    and(ge(index, 1), le(index, size)),
    `${unit} `,
    index,
    ` is out of range, since the ${unit}s run from 1 to `,
    size,
  );
  return { start: sub(index, 1) };
}

function checkCount(emitter: Emitter, unit: Unit, size: Node, count: Node): void {
  emitter.emitFatalCheck(
    and(ge(count, 0), le(count, size)),
    `the number of ${unit}s is `,
    count,
    ", but must be from 0 to ",
    size,
  );
}

/** Selects `count` units from the one-based index `first`. An empty range may start just past the end. */
function selectCheckedRange(emitter: Emitter, unit: Unit, size: Node, first: Node, count: Node): AxisSelection {
  checkCount(emitter, unit, size, count);
  const start = sub(first, 1);
  emitter.emitFatalCheck(
    and(ge(first, 1), le(start, sub(size, count))),
    count,
    ` ${unit}s starting at `,
    first,
    ` are out of range, since the ${unit}s run from 1 to `,
    size,
  );
  return { start, length: count };
}

const selectPrefix = (length: Node): AxisSelection => ({ start: int(0), length });

/** `selectAxes` receives the container's sizes and the other arguments. */
const createSliceLowerer =
  (selectAxes: (emitter: Emitter, dims: readonly Node[], args: Node[]) => AxisSelection[]): Lowerer =>
  ({ emitter, args: [source, ...others] }) => {
    const axes = selectAxes(emitter, getLeaves(source)[0].dims, others.map(asScalar));
    return mapLeaves(source, (leaf) => sliceTensor(emitter, leaf, axes));
  };

export const slicing: LowererTable = {
  head: createSliceLowerer((emitter, [size], [count]) => {
    checkCount(emitter, "element", size, count);
    return [selectPrefix(count)];
  }),
  tail: createSliceLowerer((emitter, [size], [count]) => {
    checkCount(emitter, "element", size, count);
    return [{ start: sub(size, count), length: count }];
  }),
  segment: createSliceLowerer((emitter, [size], [first, count]) => [
    selectCheckedRange(emitter, "element", size, first, count),
  ]),
  row: createSliceLowerer((emitter, [rows], [i]) => [selectCheckedIndex(emitter, "row", rows, i)]),
  col: createSliceLowerer((emitter, [rows, columns], [j]) => [
    selectPrefix(rows),
    selectCheckedIndex(emitter, "column", columns, j),
  ]),
  sub_row: createSliceLowerer((emitter, [rows, columns], [i, j, count]) => [
    selectCheckedIndex(emitter, "row", rows, i),
    selectCheckedRange(emitter, "column", columns, j, count),
  ]),
  sub_col: createSliceLowerer((emitter, [rows, columns], [i, j, count]) => [
    selectCheckedRange(emitter, "row", rows, i, count),
    selectCheckedIndex(emitter, "column", columns, j),
  ]),
  block: createSliceLowerer((emitter, [rows, columns], [i, j, height, width]) => [
    selectCheckedRange(emitter, "row", rows, i, height),
    selectCheckedRange(emitter, "column", columns, j, width),
  ]),
  diagonal: ({ emitter, args }) => mapLeaves(args[0], (leaf) => getDiagonal(emitter, leaf)),
  reverse: ({ emitter, args }) =>
    mapLeaves(args[0], (leaf) =>
      createAffineView(emitter, leaf, leaf, (k, ...rest) => [sub(sub(leaf.dims[0], 1), k), ...rest]),
    ),
};
