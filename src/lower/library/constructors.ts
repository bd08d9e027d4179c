// Containers whose elements are a function of their indices. They are computed where they are read.
import { int, real, type Node } from "../../ir/node.js";
import * as op from "../../ir/operators.js";
import type { Emitter } from "../emitter.js";
import {
  asScalar,
  createMatrix,
  createMatrixShape,
  createTensor,
  createVectorShape,
  getLeaves,
  mapLeaves,
  type Tensor,
} from "../value.js";
import { getResultKind } from "./broadcast.js";
import type { Lowerer, LowererTable } from "./call.js";
import { getOrientation } from "./sizes.js";
import { selectCheckedIndex } from "./slicing.js";
import { createAffineView } from "./views.js";

const lowerRepeat: Lowerer = ({ emitter, args: [source, ...others], type }) => {
  const counts = others.map(asScalar);
  return mapLeaves(source, (leaf) => {
    const shape = { dims: [...counts, ...leaf.dims], isMatrix: leaf.isMatrix || type.kind.endsWith("matrix") };
    emitter.checkSizes("the result", shape.dims);
    return createAffineView(emitter, emitter.materialize(leaf), shape, (...indices) => indices.slice(counts.length));
  });
};

const lowerRepeatMatrix: Lowerer = (call) => {
  const { emitter, args, typedArgs } = call;
  if (args.length === 3 || getOrientation(typedArgs[0].type) === "row") return lowerRepeat(call);
  const shape = createMatrixShape(getLeaves(args[0])[0].dims[0], asScalar(args[1]));
  emitter.checkSizes("the result", shape.dims);
  return mapLeaves(args[0], (leaf) => createAffineView(emitter, emitter.materialize(leaf), shape, (i) => [i]));
};

/**
 * `define` checks the arguments, of which the first is the size, and returns a function from an index to its element.
 */
const createSequenceLowerer =
  (define: (emitter: Emitter, args: Node[]) => (k: Node) => Node): Lowerer =>
  (call) => {
    const [args, kind] = [call.args.map(asScalar), getResultKind(call)];
    call.emitter.checkSizes("the result", [args[0]]);
    const at = define(call.emitter, args);
    return createTensor(kind, createVectorShape(args[0]), (k) => op.convertKind(at(k), kind));
  };

const createConstantLowerer = (value: number): Lowerer => createSequenceLowerer(() => () => int(value));

const lowerOneHot = createSequenceLowerer((emitter, [size, index]) => {
  const { start } = selectCheckedIndex(emitter, "element", size, index);
  return (k) => op.eq(k, start);
});

function checkOrderedEnds(emitter: Emitter, low: Node, high: Node): void {
  emitter.checkValue(op.ge(high, low), "the upper end", [], high, "at least the lower end, ", low);
}

const lowerLinspaced = createSequenceLowerer((emitter, [size, low, high]) => {
  emitter.checkValue(op.isFiniteReal(low), "the lower end", [], low, "finite");
  emitter.checkValue(op.isFiniteReal(high), "the upper end", [], high, "finite");
  checkOrderedEnds(emitter, low, high);
  const last = op.sub(size, 1);
  const step = op.div(op.sub(high, low), op.max(last, 1));
  // Counting from the end that is nearer zero minimizes rounding error. Both ends are exact, and a single element is
  // the upper end.
  const countsDown = op.lt(op.abs(high), op.abs(low));
  return (k) => {
    const interior = op.select(countsDown, op.sub(high, op.mul(op.sub(last, k), step)), op.add(low, op.mul(k, step)));
    return op.select(op.eq(k, last), high, op.select(op.eq(k, 0), low, interior));
  };
});

/**
 * The step is an integer, so the last element may be below the upper end. If there are more elements than values, each
 * value is repeated.
 */
const lowerLinspacedInts = createSequenceLowerer((emitter, [size, low, high]) => {
  checkOrderedEnds(emitter, low, high);
  // The width is a real, since it could overflow an int.
  const width = op.sub(op.toReal(high), low);
  const divideFloor = (a: op.Operand, b: op.Operand): Node => op.applyMath("floor", op.div(a, b));
  const step = divideFloor(width, op.max(op.sub(size, 1), 1));
  const repeatCount = divideFloor(op.add(size, width), op.add(width, 1));
  return (k) =>
    op.select(
      op.eq(size, 1),
      high,
      op.add(low, op.select(op.eq(step, 0), divideFloor(k, repeatCount), op.mul(k, step))),
    );
});

export function createDiagonalMatrix(emitter: Emitter, diagonal: Tensor): Tensor {
  const [size] = diagonal.dims;
  emitter.checkSizes("the result", [size, size]);
  return createMatrix(size, size, (i, j) => op.select(op.eq(i, j), diagonal.at(j), 0));
}

export const createIdentityMatrix = (emitter: Emitter, size: Node): Tensor =>
  createDiagonalMatrix(
    emitter,
    createTensor("real", createVectorShape(size), () => real(1)),
  );

const defineContainerVariants = (prefix: string, lowerer: Lowerer, intLowerer = lowerer): LowererTable => ({
  [`${prefix}_array`]: lowerer,
  [`${prefix}_int_array`]: intLowerer,
  [`${prefix}_vector`]: lowerer,
  [`${prefix}_row_vector`]: lowerer,
});

export const constructors: LowererTable = {
  rep_array: lowerRepeat,
  rep_vector: lowerRepeat,
  rep_row_vector: lowerRepeat,
  rep_matrix: lowerRepeatMatrix,
  ...defineContainerVariants("zeros", createConstantLowerer(0)),
  ...defineContainerVariants("ones", createConstantLowerer(1)),
  ...defineContainerVariants("one_hot", lowerOneHot),
  ...defineContainerVariants("linspaced", lowerLinspaced, lowerLinspacedInts),
  uniform_simplex: createSequenceLowerer((emitter, [size]) => {
    emitter.emitFatalCheck(op.gt(size, 0), "the size is ", size, ", but must be positive");
    return () => op.div(1, size);
  }),
  identity_matrix: ({ emitter, args }) => createIdentityMatrix(emitter, asScalar(args[0])),
  diag_matrix: ({ emitter, args }) =>
    mapLeaves(args[0], (leaf) => createDiagonalMatrix(emitter, emitter.materialize(leaf))),
};
