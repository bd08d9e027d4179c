// Dot products and distances, and arithmetic with a diagonal.
import { real, type Node } from "../../ir/node.js";
import { mul, square, sub } from "../../ir/operators.js";
import type { Emitter } from "../emitter.js";
import { asTensor, createMatrix, createScalar, createTensor, createVector, zipLeaves, type Tensor } from "../value.js";
import { getBroadcastElement, getBroadcastShape } from "./broadcast.js";
import type { LibraryCall, Lowerer, LowererTable } from "./call.js";
import { asMatrix } from "./operators.js";
import { computeNorm, sumElements } from "./reductions.js";
import { getOrientation } from "./sizes.js";
import { getDiagonal } from "./views.js";

/** Applies `combine` to the corresponding elements of two containers, or to each element of one and itself. */
function zipArguments({ emitter, args }: LibraryCall, combine: (a: Node, b: Node) => Node): Tensor {
  const tensors = args.map(asTensor);
  return createTensor("real", getBroadcastShape(emitter, tensors), (...indices) => {
    const [a, b = a] = tensors.map((x) => x.at(...indices));
    return combine(a, b);
  });
}

export function sumColumns(emitter: Emitter, x: Tensor): Tensor {
  const [rows, columns] = x.dims;
  return emitter.copy(
    createVector(columns, (j) => emitter.ir.sum(rows, (i) => x.at(i, j))),
    "sums",
  );
}

export function sumRows(emitter: Emitter, x: Tensor): Tensor {
  const sums = emitter.copy(
    createVector(x.dims[0], () => real(0)),
    "sums",
  );
  emitter.forEach(x, (i, j) => sums.set([i], x.at(i, j), true));
  return sums;
}

const lowerDotProduct: Lowerer = (call) => createScalar(sumElements(call.emitter, zipArguments(call, mul)));

const createAxisDotLowerer =
  (sumAlongAxis: (emitter: Emitter, products: Tensor) => Tensor): Lowerer =>
  (call) =>
    sumAlongAxis(call.emitter, asMatrix(call.emitter, zipArguments(call, mul), getOrientation(call.typedArgs[0].type)));

const computeSquaredDistance = (call: LibraryCall): Node =>
  sumElements(
    call.emitter,
    zipArguments(call, (a, b) => square(sub(a, b))),
  );

/** The matrix with each row (axis 0) or column (axis 1) multiplied by its factor. */
export function scaleAlongAxis(emitter: Emitter, source: Tensor, axis: 0 | 1, factors: Tensor): Tensor {
  const name = `the number of ${axis === 0 ? "rows" : "columns"} of the matrix`;
  emitter.checkSameSize("the size of the vector", factors.dims[0], name, source.dims[axis]);
  const stored = emitter.materialize(factors);
  return createMatrix(source.dims[0], source.dims[1], (...indices) =>
    mul(stored.at(indices[axis]), source.at(...indices)),
  );
}

export function addToDiagonal(emitter: Emitter, source: Tensor, addend: Tensor): Tensor {
  const result = emitter.copy(source);
  const diagonal = getDiagonal(emitter, result);
  emitter.checkSameShape("argument 2", addend, "the diagonal", diagonal);
  emitter.forEach(diagonal, (k) => result.set([k, k], getBroadcastElement(addend, k), true));
  return result;
}

export const dotProducts: LowererTable = {
  dot_product: lowerDotProduct,
  dot_self: lowerDotProduct,
  columns_dot_product: createAxisDotLowerer(sumColumns),
  columns_dot_self: createAxisDotLowerer(sumColumns),
  rows_dot_product: createAxisDotLowerer(sumRows),
  rows_dot_self: createAxisDotLowerer(sumRows),
  squared_distance: (call) =>
    call.typedArgs[0].type.kind === "real" ? undefined : createScalar(computeSquaredDistance(call)),
  distance: (call) => createScalar(computeNorm(call.emitter, call.emitter.materialize(zipArguments(call, sub)))),
  diag_pre_multiply: ({ emitter, args }) => scaleAlongAxis(emitter, asTensor(args[1]), 0, asTensor(args[0])),
  diag_post_multiply: ({ emitter, args }) => scaleAlongAxis(emitter, asTensor(args[0]), 1, asTensor(args[1])),
  add_diag: ({ emitter, args }) => zipLeaves(args, (source, addend) => addToDiagonal(emitter, source, addend)),
};
