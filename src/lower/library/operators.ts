// Stan's operators on ints, reals and their containers.
import type { Node } from "../../ir/node.js";
import * as op from "../../ir/operators.js";
import type { Emitter } from "../emitter.js";
import {
  asTensor,
  createMatrix,
  createMatrixShape,
  createTensor,
  createVector,
  createVectorShape,
  mapLeaves,
  type Tensor,
} from "../value.js";
import { applyElementwise } from "./broadcast.js";
import type { Lowerer, LowererTable } from "./call.js";
import { multiplyContainers } from "./linear-algebra/product.js";

const createOperatorLowerer =
  (apply: (a: Node, b: Node) => Node): Lowerer =>
  (call) =>
    applyElementwise(call, ([a, b]) => apply(a, b));

const createDivisionLowerer =
  (divideInts: (a: Node, b: Node) => Node): Lowerer =>
  (call) =>
    applyElementwise(call, ([a, b]) => {
      if (a.kind === "real" || b.kind === "real") return op.div(a, b);
      call.emitter.emitDomainCheck(op.not(op.eq(b, 0)), "the int ", a, " is divided by zero");
      return divideInts(a, b);
    });

export function transposeTensor(emitter: Emitter, source: Tensor): Tensor {
  if (!source.isMatrix) return source;
  const shape = createMatrixShape(source.dims[1], source.dims[0]);
  if (source.storage)
    return emitter.createView(source.kind, shape, { ...source.storage, strides: source.storage.strides.toReversed() });
  return createTensor(source.kind, shape, (i, j) => source.at(j, i));
}

export function computeDotProduct(emitter: Emitter, a: Tensor, b: Tensor): Node {
  return emitter.emitSum(a, (k) => op.mul(a.at(k), b.at(k)));
}

/** A vector as a matrix of one column, or of one row. */
export function asMatrix(emitter: Emitter, source: Tensor, orientation: "column" | "row"): Tensor {
  if (source.isMatrix) return source;
  const { storage } = source;
  const shape = createMatrixShape(source.dims[0], op.toInt(1));
  const column = storage
    ? emitter.createView(source.kind, shape, { ...storage, strides: [storage.strides[0], source.dims[0]] })
    : createMatrix(source.dims[0], op.toInt(1), (i) => source.at(i));
  return orientation === "column" ? column : transposeTensor(emitter, column);
}

/** A matrix of one column or row as a vector. */
export function asVector(emitter: Emitter, source: Tensor, orientation: "column" | "row"): Tensor {
  const column = orientation === "column" ? source : transposeTensor(emitter, source);
  const { storage } = column;
  if (storage)
    return emitter.createView(column.kind, createVectorShape(column.dims[0]), {
      ...storage,
      strides: [storage.strides[0]],
    });
  return createVector(column.dims[0], (i) => column.at(i, op.toInt(0)));
}

const lowerMultiply: Lowerer = (call) =>
  call.args.some((arg) => asTensor(arg).dims.length === 0)
    ? createOperatorLowerer(op.mul)(call)
    : multiplyContainers(call);

export const operators: LowererTable = {
  add: createOperatorLowerer(op.add),
  subtract: createOperatorLowerer(op.sub),
  multiply: lowerMultiply,
  elt_multiply: createOperatorLowerer(op.mul),
  divide: createDivisionLowerer(op.quotient),
  elt_divide: createDivisionLowerer(op.quotient),
  modulus: createDivisionLowerer(op.mod),
  minus: createOperatorLowerer(op.neg),
  plus: ({ args }) => args[0],
  transpose: ({ emitter, args }) => mapLeaves(args[0], (leaf) => transposeTensor(emitter, leaf)),
  logical_eq: createOperatorLowerer(op.eq),
  logical_neq: createOperatorLowerer((a, b) => op.not(op.eq(a, b))),
  logical_lt: createOperatorLowerer(op.lt),
  logical_lte: createOperatorLowerer(op.le),
  logical_gt: createOperatorLowerer(op.gt),
  logical_gte: createOperatorLowerer(op.ge),
  logical_negation: createOperatorLowerer((a) => op.eq(a, 0)),
  logical_and: createOperatorLowerer((a, b) => op.and(op.toBool(a), op.toBool(b))),
  logical_or: createOperatorLowerer((a, b) => op.or(op.toBool(a), op.toBool(b))),
};
