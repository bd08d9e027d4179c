// Rearranges a tensor's elements without copying them, where its layout allows.
import { int, type Node } from "../../ir/node.js";
import { min, mul, sub, sum } from "../../ir/operators.js";
import type { Emitter } from "../emitter.js";
import {
  computeAddress,
  countElements,
  createTensor,
  createVectorShape,
  isDense,
  type Shape,
  type Tensor,
} from "../value.js";

/**
 * Returns the view whose element at some indices is that of `source` at `toSourceIndices` of them, an affine function.
 */
export function createAffineView(
  emitter: Emitter,
  source: Tensor,
  shape: Shape,
  toSourceIndices: (...indices: Node[]) => Node[],
): Tensor {
  const { storage } = source;
  if (!storage) return createTensor(source.kind, shape, (...indices) => source.at(...toSourceIndices(...indices)));
  const mapUnitIndex = (axis: number): Node[] => toSourceIndices(...shape.dims.map((_, k) => int(Number(k === axis))));
  const origin = mapUnitIndex(-1);
  const strides = shape.dims.map((_, axis) =>
    sum(mapUnitIndex(axis).map((index, k) => mul(storage.strides[k], sub(index, origin[k])))),
  );
  return emitter.createView(source.kind, shape, { ...storage, pointer: computeAddress(storage, origin), strides });
}

/** Returns the elements in one dimension: column-major for a matrix, and row-major for an array. */
export function flattenTensor(emitter: Emitter, source: Tensor): Tensor {
  if (source.dims.length === 1) return source;
  const storage = isDense(source) ? source.storage! : emitter.copy(source).storage;
  return emitter.createView(source.kind, createVectorShape(countElements(source)), { ...storage, strides: [int(1)] });
}

export const getDiagonal = (emitter: Emitter, source: Tensor): Tensor =>
  createAffineView(emitter, source, createVectorShape(min(source.dims[0], source.dims[1])), (k) => [k, k]);
