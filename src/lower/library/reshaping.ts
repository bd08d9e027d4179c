// Conversions between containers, and joining them.
import { int, type Node } from "../../ir/node.js";
import { add, eq, lt, max, min, mul, neg, or, select, sum, toBool } from "../../ir/operators.js";
import type { Emitter } from "../emitter.js";
import { sliceTensor } from "../indexing.js";
import {
  asScalar,
  countElements,
  createComplex,
  createMatrix,
  createMatrixShape,
  createTensor,
  createVectorShape,
  getLeaves,
  mapLeaves,
  zipLeaves,
  type Tensor,
  type Value,
} from "../value.js";
import type { LibraryCall, Lowerer, LowererTable } from "./call.js";
import { asMatrix, transposeTensor } from "./operators.js";
import { getOrientation } from "./sizes.js";
import { createAffineView, flattenTensor } from "./views.js";

const createLeafLowerer =
  (convert: (emitter: Emitter, leaf: Tensor) => Tensor): Lowerer =>
  ({ emitter, args }) =>
    mapLeaves(args[0], (leaf) => convert(emitter, leaf));

const lowerFlatten = createLeafLowerer((emitter, leaf) => flattenTensor(emitter, leaf));
const toArrayOfRows = (source: Tensor): Tensor => ({ ...source, isMatrix: false });

function reshapeMatrix(emitter: Emitter, source: Tensor, [rows, columns, byColumn = int(1)]: Node[]): Tensor {
  emitter.checkSizes("the result", [rows, columns]);
  emitter.checkSameSize("rows times columns", mul(rows, columns), "the number of elements", countElements(source));
  const [rowStep, columnStep] = [select(toBool(byColumn), 1, columns), select(toBool(byColumn), rows, 1)];
  return createAffineView(emitter, flattenTensor(emitter, source), createMatrixShape(rows, columns), (i, j) => [
    add(mul(rowStep, i), mul(columnStep, j)),
  ]);
}

function toMatrix({ emitter, args: [source, ...others], typedArgs: [{ type }] }: LibraryCall): Value {
  return mapLeaves(source, (leaf) => {
    if (others.length > 0) return reshapeMatrix(emitter, leaf, others.map(asScalar));
    if (type.kind !== "array") return asMatrix(emitter, leaf, getOrientation(type));
    const byRow = { ...leaf, isMatrix: true };
    return /^(complex_)?vector/.test(type.element.kind) ? transposeTensor(emitter, byRow) : byRow;
  });
}

/** Concatenates `tensors` along `axis`. Their other sizes are those of `dims`, unless they have no elements. */
function joinAlongAxis(emitter: Emitter, tensors: readonly Tensor[], axis: number, dims = tensors[0].dims): Tensor {
  const shape = {
    dims: dims.with(axis, sum(tensors.map((tensor) => tensor.dims[axis]))),
    isMatrix: tensors[0].isMatrix,
  };
  const result = emitter.allocate("joined", shape, tensors[0].kind);
  let start = int(0);
  for (const tensor of tensors) {
    const axes = tensor.dims.map((length, k) => ({ start: k === axis ? start : int(0), length }));
    emitter.fill(sliceTensor(emitter, result, axes), tensor);
    start = add(start, tensor.dims[axis]);
  }
  return result;
}

/** Concatenates one-dimensional tensors and scalars. */
export function concatenateSequences(emitter: Emitter, tensors: readonly Tensor[]): Tensor {
  const asSequence = (x: Tensor): Tensor =>
    x.dims.length > 0 ? x : createTensor(x.kind, createVectorShape(int(1)), () => x.at());
  return joinAlongAxis(emitter, tensors.map(asSequence), 0);
}

/** `append_row` joins along axis 0, and `append_col` along axis 1. */
const createAppendLowerer =
  (axis: 0 | 1): Lowerer =>
  ({ emitter, args, type }) =>
    zipLeaves(args, (...leaves) => {
      if (!type.kind.endsWith("matrix")) return concatenateSequences(emitter, leaves);
      const [a, b] = leaves.map((leaf) => asMatrix(emitter, leaf, axis === 0 ? "row" : "column"));
      const name = `the number of ${axis === 0 ? "columns" : "rows"} of argument 1`;
      emitter.checkSameSize(name, a.dims[1 - axis], "that of argument 2", b.dims[1 - axis]);
      return joinAlongAxis(emitter, [a, b], axis);
    });

/** An empty array is compatible with elements of any size. */
function appendArrays(emitter: Emitter, first: Tensor, second: Tensor): Tensor {
  const [firstIsEmpty, secondIsEmpty] = [eq(first.dims[0], 0), eq(second.dims[0], 0)];
  const dims = first.dims.map((size, axis) => {
    if (axis === 0) return size;
    const other = second.dims[axis];
    const tensors = [`size ${axis + 1} of argument 1 is `, size, ", but that of argument 2 is ", other];
    emitter.emitFatalCheck(or(eq(size, other), firstIsEmpty, secondIsEmpty), ...tensors, ", and they must match");
    return select(firstIsEmpty, other, size);
  });
  return joinAlongAxis(emitter, [first, second], 0, dims);
}

function lowerSymmetrize({ emitter, args: [source] }: LibraryCall): Value {
  const [[rows, columns]] = getLeaves(source).map((leaf) => leaf.dims);
  emitter.checkSameSize("the number of rows", rows, "that of columns", columns);
  const mirrorLeaf = (leaf: Tensor, mapUpper = (x: Node) => x): Tensor => {
    const lower = emitter.materialize(leaf);
    return createMatrix(rows, rows, (i, j) => {
      const element = lower.at(max(i, j), min(i, j));
      return select(lt(i, j), mapUpper(element), element);
    });
  };
  const [re, im] = getLeaves(source);
  // A complex matrix becomes Hermitian, as in Stan.
  return im ? createComplex(mirrorLeaf(re), mirrorLeaf(im, neg)) : mirrorLeaf(re);
}

export const reshaping: LowererTable = {
  to_vector: lowerFlatten,
  to_row_vector: lowerFlatten,
  to_array_1d: lowerFlatten,
  to_array_2d: createLeafLowerer((_, leaf) => toArrayOfRows(leaf)),
  to_row_vector_array: createLeafLowerer((_, leaf) => toArrayOfRows(leaf)),
  to_vector_array: createLeafLowerer((emitter, leaf) => toArrayOfRows(transposeTensor(emitter, leaf))),
  to_matrix: toMatrix,
  append_row: createAppendLowerer(0),
  append_col: createAppendLowerer(1),
  append_array: ({ emitter, args }) => zipLeaves(args, (first, second) => appendArrays(emitter, first, second)),
  symmetrize_from_lower_tri: lowerSymmetrize,
};
