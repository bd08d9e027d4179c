// Single, multiple and range indices, on either side of an assignment.
import { int, type Node } from "../ir/node.js";
import { add, and, ge, le, lt, max, mul, or, sub } from "../ir/operators.js";
import type { Emitter } from "./emitter.js";
import { createTensor, mapLeaves, type Shape, type Tensor, type Value } from "./value.js";

/** One-based, and not yet checked. */
export type Selector =
  | { readonly kind: "single"; readonly index: Node }
  | { readonly kind: "multiple"; readonly indices: Tensor }
  | { readonly kind: "range"; readonly from?: Node; readonly to?: Node };

/**
 * Zero-based and checked. It selects `length` elements from `start`, or the single element `start` if there is no
 * `length`. `getSourceIndex`, if present, maps each index of the result to one of the source instead.
 */
export interface AxisSelection {
  readonly start: Node;
  readonly length?: Node;
  readonly getSourceIndex?: (resultIndex: Node) => Node;
}

function checkAxis(emitter: Emitter, name: string, selector: Selector, size: Node): AxisSelection {
  const isInside = (index: Node): Node => and(ge(index, 1), le(index, size));
  const checkIndex = (condition: Node, index: Node): void =>
    emitter.emitFatalCheck(condition, "index ", index, ` is out of range for ${name}, which runs from 1 to `, size);
  if (selector.kind === "single") {
    checkIndex(isInside(selector.index), selector.index);
    return { start: sub(selector.index, 1) };
  }
  if (selector.kind === "range") {
    const { from = int(1), to = size } = selector;
    const isEmpty = lt(to, from);
    checkIndex(or(ge(from, 1), isEmpty), from);
    checkIndex(or(le(to, size), isEmpty), to);
    // A full range keeps the node `size`, so that passes can see that loops over it have equal counts.
    return { start: sub(from, 1), length: to === size && from === int(1) ? size : max(add(sub(to, from), 1), 0) };
  }
  const { indices } = selector;
  const getSourceIndex = (resultIndex: Node): Node => {
    const index = indices.at(resultIndex);
    checkIndex(isInside(index), index);
    return sub(index, 1);
  };
  // Every index is checked, even if few are read. Each read also repeats its own check, so that passes may move it.
  emitter.forEach(indices, getSourceIndex);
  return { start: int(0), length: indices.dims[0], getSourceIndex };
}

/** Returns the slice of `source` that `axes` select along its leading dimensions. */
export function sliceTensor(emitter: Emitter, source: Tensor, axes: readonly AxisSelection[]): Tensor {
  const allAxes = source.dims.map((length, k): AxisSelection => axes[k] ?? { start: int(0), length });
  const keptAxes = allAxes.flatMap((axis, k) => (axis.length ? [k] : []));
  const isMatrix = source.isMatrix && allAxes.slice(-2).every((axis) => axis.length);
  const shape: Shape = { dims: keptAxes.map((k) => allAxes[k].length!), isMatrix };
  const { storage, set } = source;
  if (storage && !allAxes.some((axis) => axis.getSourceIndex)) {
    const pointer = allAxes.reduce((sum, { start }, k) => add(sum, mul(storage.strides[k], start)), storage.pointer);
    return emitter.createView(source.kind, shape, {
      ...storage,
      pointer,
      strides: keptAxes.map((k) => storage.strides[k]),
    });
  }
  const toSourceIndices = (indices: readonly Node[]): Node[] =>
    allAxes.map(({ start, length, getSourceIndex }, k) => {
      const resultIndex = indices[keptAxes.indexOf(k)];
      return getSourceIndex ? getSourceIndex(resultIndex) : length ? add(start, resultIndex) : start;
    });
  return {
    ...createTensor(source.kind, shape, (...indices) => source.at(...toSourceIndices(indices))),
    set: set && ((indices, value, isIncrement) => set(toSourceIndices(indices), value, isIncrement)),
  };
}

/** The element of an array, or row of a matrix, at zero-based indices known to be in range. */
export const getSubtensor = (emitter: Emitter, source: Tensor, ...indices: Node[]): Tensor =>
  sliceTensor(
    emitter,
    source,
    indices.map((start) => ({ start })),
  );

/** Applies `selectors` to `source`. Messages refer to `source` as `name`. */
export function indexValue(emitter: Emitter, name: string, source: Value, selectors: readonly Selector[]): Value {
  let axes: AxisSelection[] | undefined;
  return mapLeaves(source, (leaf) => {
    const formatAxisName = (k: number): string => (leaf.dims.length > 1 ? `dimension ${k + 1} of ${name}` : name);
    axes ??= selectors.map((selector, k) => checkAxis(emitter, formatAxisName(k), selector, leaf.dims[k]));
    return sliceTensor(emitter, leaf, axes);
  });
}
