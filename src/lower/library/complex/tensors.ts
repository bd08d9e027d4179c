// Complex values of any shape, as their two real tensors.
import { createPinned, int, isConstant, real, type Node } from "../../../ir/node.js";
import type { Emitter, WritableTensor } from "../../emitter.js";
import { stackValues } from "../../expressions.js";
import { getSubtensor } from "../../indexing.js";
import {
  createComplex,
  createScalar,
  createTensor,
  getLeaves,
  type CompositeValue,
  type Shape,
  type Tensor,
  type Value,
} from "../../value.js";
import { getBroadcastElement } from "../broadcast.js";
import type { ComplexScalar } from "./arithmetic.js";

export const createZeroTensor = (shape: Shape): Tensor => createTensor("real", shape, () => real(0));

/** The real and imaginary parts of a complex or real value. */
export function getComplexParts(value: Value): [re: Tensor, im: Tensor] {
  const [re, im = createZeroTensor(re)] = getLeaves(value);
  return [re, im];
}

export const getValueShape = (value: Value): Shape => getComplexParts(value)[0];

/** An element of a container, or the scalar itself. */
export function getComplexElement(value: Value, ...indices: Node[]): ComplexScalar {
  const [re, im] = getComplexParts(value).map((part) => getBroadcastElement(part, ...indices));
  return { re, im };
}

/**
 * Evaluates eagerly. Each part reads both parts of its operands, so lazy tensors would double the work at every level.
 */
export function tabulateComplex(
  emitter: Emitter,
  shape: Shape,
  at: (...indices: Node[]) => ComplexScalar,
): CompositeValue {
  if (shape.dims.length === 0) {
    const { re, im } = at();
    return createComplex(createScalar(re), createScalar(im));
  }
  const [re, im] = ["re", "im"].map((name) => emitter.allocate(name, shape));
  emitter.forEach(shape, (...indices) => {
    const element = at(...indices);
    re.set(indices, element.re);
    im.set(indices, element.im);
  });
  return createComplex(re, im);
}

/** Whether every element is the constant 0, as in the imaginary part of a promoted real. */
export function isKnownZero({ ir }: Emitter, part: Tensor): boolean {
  let isZero = false;
  // The nested block is discarded, along with any statements that reading the element emits.
  ir.buildNested(() => (isZero = isConstant(part.at(...part.dims.map(() => createPinned("int"))), 0)));
  return isZero;
}

// Primitives take and return a complex container as one tensor: its real part, then its imaginary part.

export const packComplex = (emitter: Emitter, value: Value): Tensor =>
  stackValues(emitter, getComplexParts(value)) as Tensor;

export const allocatePackedComplex = (emitter: Emitter, name: string, { dims, isMatrix }: Shape): WritableTensor =>
  emitter.allocate(name, { dims: [int(2), ...dims], isMatrix });

export const unpackComplex = (emitter: Emitter, both: Tensor): CompositeValue =>
  createComplex(getSubtensor(emitter, both, int(0)), getSubtensor(emitter, both, int(1)));
