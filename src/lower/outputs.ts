// Writes variables to a row of output, in the order of CmdStan's columns: the first index varies fastest.
import { int, type Node } from "../ir/node.js";
import { add, product, sum } from "../ir/operators.js";
import type { Literal, Variable } from "../ir/statement.js";
import { getLayoutShape, isComplexLayout, type Layout } from "./declarations.js";
import type { Emitter } from "./emitter.js";
import { computeStrides, createComplex, createTuple, getLeaves, type Tensor, type Value } from "./value.js";

const getOutputDims = (layout: Layout): readonly Node[] =>
  layout.kind === "tuple" ? layout.arrayDims : getLayoutShape(layout).dims;

function countColumnsPerElement(layout: Layout): Node {
  return layout.kind === "tuple" ? sum(layout.parts.map(countColumns)) : int(isComplexLayout(layout) ? 2 : 1);
}

export const countColumns = (layout: Layout): Node =>
  product([...getOutputDims(layout), countColumnsPerElement(layout)]);

/** Returns the variable's `OutputShape` (see abi/output-shape.ts), with nodes for its sizes. */
export function describeOutputShape(layout: Layout): Literal {
  const element =
    layout.kind === "tuple" ? [layout.parts.map(describeOutputShape)] : isComplexLayout(layout) ? ["complex"] : [];
  return [getOutputDims(layout), ...element];
}

/** A variable's columns, which start at `pointer`, as a value that can be read and set. */
export function createOutputView(
  emitter: Emitter,
  layout: Layout,
  row: Variable,
  pointer: Node,
  outer: { dims: readonly Node[]; strides: readonly Node[] } = { dims: [], strides: [] },
): Value {
  const dims = getOutputDims(layout);
  const firstFastest = dims.map((_, axis) => axis).reverse();
  const strides = [
    ...outer.strides,
    ...computeStrides({ dims, isMatrix: false }, countColumnsPerElement(layout), firstFastest),
  ];
  if (layout.kind === "tuple") {
    const inner = { dims: [...outer.dims, ...dims], strides };
    const getOffset = (k: number): Node => sum(layout.parts.slice(0, k).map(countColumns));
    return createTuple(
      ...layout.parts.map((element, k) => createOutputView(emitter, element, row, add(pointer, getOffset(k)), inner)),
    );
  }
  const viewComponent = (k: number): Tensor =>
    emitter.createView("real", getLayoutShape(layout, outer.dims), {
      variable: row,
      pointer: add(pointer, k),
      strides,
    });
  return isComplexLayout(layout) ? createComplex(viewComponent(0), viewComponent(1)) : viewComponent(0);
}

export function writeOutput(emitter: Emitter, layout: Layout, value: Value, row: Variable, pointer: Node): void {
  const columns = getLeaves(createOutputView(emitter, layout, row, pointer));
  getLeaves(value).forEach((viewComponent, k) =>
    emitter.fill({ ...columns[k], dims: viewComponent.dims }, viewComponent),
  );
}
