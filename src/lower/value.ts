// The representation of Stan values during lowering.
//
// A scalar, vector, matrix or array of them is a tensor: its sizes, and a function from indices to an element. Elements
// are computed where they are read, so `a + b .* c` is one loop with no temporary. A tuple or a complex number is a
// composite of such values, in struct-of-arrays form: an array of pairs is a pair of arrays.
import type { Type } from "../checker/typed-tree.js";
import { int, type Node } from "../ir/node.js";
import { add, mul, product, toInt } from "../ir/operators.js";
import type { Variable } from "../ir/statement.js";

export type ElementKind = "int" | "real";

export interface Shape {
  /** Array sizes first, then rows and columns. */
  readonly dims: readonly Node[];
  /** Whether the last two dimensions are a matrix's, which is column-major. Arrays are row-major. */
  readonly isMatrix: boolean;
}

/** The heap location of a tensor's elements. If `variable` is undefined they are immutable, as data are. */
export interface Storage {
  readonly variable: Variable | undefined;
  readonly pointer: Node;
  readonly strides: readonly Node[];
}

export interface Tensor extends Shape {
  readonly form: "tensor";
  readonly kind: ElementKind;
  /** Returns the element at zero-based indices, unchecked. Without `storage`, each call emits its computation again. */
  at(...indices: Node[]): Node;
  /** Present only if the tensor is assignable. With `isIncrement`, it adds `value` to the element. */
  readonly set?: (indices: readonly Node[], value: Node, isIncrement?: boolean) => void;
  readonly storage?: Storage;
}

export interface CompositeValue {
  readonly form: "tuple" | "complex";
  /** A tuple's elements, or the real and imaginary parts of a complex value. */
  readonly parts: readonly Value[];
}

export type Value = Tensor | CompositeValue;

/** Thrown for a valid program that uses a feature which stants does not implement. */
export class UnsupportedFeatureError extends Error {}

export function createTensor(kind: ElementKind, { dims, isMatrix }: Shape, at: (...indices: Node[]) => Node): Tensor {
  return { form: "tensor", kind, dims, isMatrix, at };
}

export const createVectorShape = (length: Node): Shape => ({ dims: [length], isMatrix: false });
export const createMatrixShape = (rows: Node, columns: Node): Shape => ({ dims: [rows, columns], isMatrix: true });
export const SCALAR_SHAPE: Shape = { dims: [], isMatrix: false };

export function createScalar(node: Node): Tensor {
  const element = node.kind === "real" ? node : toInt(node);
  return createTensor(element.kind as ElementKind, SCALAR_SHAPE, () => element);
}

/** Creates a one-dimensional tensor of reals: a vector, a row vector or an array. */
export const createVector = (length: Node, at: (i: Node) => Node): Tensor =>
  createTensor("real", createVectorShape(length), at);
export const createMatrix = (rows: Node, columns: Node, at: (i: Node, j: Node) => Node): Tensor =>
  createTensor("real", createMatrixShape(rows, columns), at);
export const createTuple = (...parts: Value[]): CompositeValue => ({ form: "tuple", parts });
export const createComplex = (re: Tensor, im: Tensor): CompositeValue => ({ form: "complex", parts: [re, im] });

export function asTensor(value: Value): Tensor {
  if (value.form !== "tensor") throw new UnsupportedFeatureError(`for ${value.form} arguments`);
  return value;
}

export const asScalar = (value: Value): Node => asTensor(value).at();
export const getLeaves = (value: Value): Tensor[] =>
  value.form === "tensor" ? [value] : value.parts.flatMap(getLeaves);
export const countElements = ({ dims }: Shape): Node => product(dims);

/** Combines the corresponding tensors of `values`, which must have the same tuple structure. */
export function zipLeaves(values: readonly Value[], combine: (...leaves: Tensor[]) => Tensor): Value {
  const [first] = values;
  if (first.form === "tensor") return combine(...(values as Tensor[]));
  const parts = first.parts.map((_, k) =>
    zipLeaves(
      values.map((value) => (value as CompositeValue).parts[k]),
      combine,
    ),
  );
  return { form: first.form, parts };
}

export const mapLeaves = (value: Value, map: (leaf: Tensor) => Tensor): Value => zipLeaves([value], map);

export function mapElements(source: Tensor, map: (element: Node) => Node, kind: ElementKind = "real"): Tensor {
  return evaluateIfScalar(createTensor(kind, source, (...indices) => map(source.at(...indices))));
}

/** Evaluates a scalar eagerly, so that it is computed once and later assignments do not change it. */
export const evaluateIfScalar = (leaf: Tensor): Tensor => (leaf.dims.length === 0 ? createScalar(leaf.at()) : leaf);

/** The type of one tensor of a value. */
export interface LeafType {
  readonly kind: ElementKind;
  readonly rank: number;
  readonly isMatrix: boolean;
}

/** Creates a value of `type`, calling `createLeaf` for each of its tensors in order. */
export function createValueOfType(type: Type, createLeaf: (leaf: LeafType) => Tensor, arrayRank = 0): Value {
  if (type.kind === "array") return createValueOfType(type.element, createLeaf, arrayRank + 1);
  if (type.kind === "tuple")
    return createTuple(...type.elements.map((part) => createValueOfType(part, createLeaf, arrayRank)));
  const isMatrix = type.kind.endsWith("matrix");
  const rank = arrayRank + (isMatrix ? 2 : Number(type.kind.endsWith("vector")));
  const leaf: LeafType = { kind: type.kind === "int" ? "int" : "real", rank, isMatrix };
  return type.kind.startsWith("complex") ? createComplex(createLeaf(leaf), createLeaf(leaf)) : createLeaf(leaf);
}

/** The dimensions from the slowest varying in memory to the fastest. */
export function getMemoryOrder({ dims, isMatrix }: Shape): number[] {
  const order = dims.map((_, axis) => axis);
  return isMatrix ? [...order.slice(0, -2), dims.length - 1, dims.length - 2] : order;
}

/** Returns the strides of elements that are `step` apart, with the last axis of `order` varying fastest. */
export function computeStrides(shape: Shape, step: Node = int(1), order = getMemoryOrder(shape)): Node[] {
  const strides: Node[] = [];
  for (const axis of order.toReversed()) {
    strides[axis] = step;
    step = mul(step, shape.dims[axis]);
  }
  return strides;
}

export function computeAddress(
  { pointer, strides }: Pick<Storage, "pointer" | "strides">,
  indices: readonly Node[],
): Node {
  return indices.reduce((address, index, axis) => add(address, mul(strides[axis], index)), pointer);
}

export function isDense(leaf: Tensor): boolean {
  const dense = computeStrides(leaf);
  return leaf.storage?.strides.every((stride, axis) => stride === dense[axis]) ?? false;
}
