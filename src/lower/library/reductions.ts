// Sums, products, extremes and moments of a container's elements.
import { createConstant, int, type Node } from "../../ir/node.js";
import * as op from "../../ir/operators.js";
import type { Emitter } from "../emitter.js";
import { asScalar, asTensor, countElements, createScalar, mapElements, mapLeaves, type Tensor } from "../value.js";
import type { Lowerer, LowererTable } from "./call.js";
import { getDiagonal } from "./views.js";

/** A function of one container. Calls with more arguments are left to the scalar function of that name. */
export const createReductionLowerer =
  (reduce: (emitter: Emitter, x: Tensor) => Node): Lowerer =>
  ({ emitter, args }) =>
    args.length === 1 ? createScalar(reduce(emitter, asTensor(args[0]))) : undefined;

export const sumElements = (emitter: Emitter, x: Tensor): Node => emitter.emitSum(x, x.at, x.kind);

/** Combines the elements one by one, in memory order. */
export function foldElements(
  emitter: Emitter,
  x: Tensor,
  name: string,
  initial: number,
  combine: (a: Node, b: Node) => Node,
): Node {
  const { ir } = emitter;
  const result = ir.declareScalar(name, createConstant(x.kind, initial));
  emitter.forEach(x, (...indices) => {
    const element = x.at(...indices);
    ir.write(result, combine(ir.read(result), element));
  });
  return ir.read(result);
}

function checkNonEmpty(emitter: Emitter, x: Tensor): void {
  emitter.emitFatalCheck(op.gt(countElements(x), 0), "the argument is empty, but must have at least one element");
}

function findExtremum(emitter: Emitter, x: Tensor, extremum: "min" | "max"): Node {
  const isMin = extremum === "min";
  if (x.kind === "int") {
    checkNonEmpty(emitter, x);
    return foldElements(emitter, x, extremum, isMin ? 2 ** 31 - 1 : -(2 ** 31), op[extremum]);
  }
  // The first of equal elements is kept, and so receives the derivative.
  const isBetter = isMin ? op.lt : op.gt;
  return foldElements(emitter, x, extremum, isMin ? Infinity : -Infinity, (best, next) =>
    op.select(op.or(isBetter(next, best), op.isNaNReal(next)), next, best),
  );
}

const createExtremumLowerer =
  (extremum: "min" | "max"): Lowerer =>
  ({ emitter, args }) =>
    createScalar(
      args.length === 2
        ? op[extremum](asScalar(args[0]), asScalar(args[1]))
        : findExtremum(emitter, asTensor(args[0]), extremum),
    );

function computeMean(emitter: Emitter, x: Tensor): Node {
  checkNonEmpty(emitter, x);
  return op.div(sumElements(emitter, x), countElements(x));
}

/** The deviations from the mean. They sum to zero, so no derivative of a sum of their squares passes through the mean. */
function computeDeviations(emitter: Emitter, source: Tensor): Tensor {
  checkNonEmpty(emitter, source);
  const x = emitter.materialize(source);
  // The mean is taken about the first element, so that its rounding error is relative to the spread, not the offset.
  const origin = op.detach(op.toReal(x.at(...x.dims.map(() => int(0)))));
  const shifted = mapElements(x, (element) => op.sub(element, origin));
  const mean = op.detach(computeMean(emitter, shifted));
  return mapElements(shifted, (element) => op.sub(element, mean));
}

/** `estimate` is given the deviations from the mean, and their degrees of freedom. One element has a dispersion of 0. */
const createDispersion =
  (estimate: (emitter: Emitter, deviations: Tensor, degreesOfFreedom: Node) => Node) =>
  (emitter: Emitter, x: Tensor): Node => {
    const degreesOfFreedom = op.sub(countElements(x), 1);
    return op.select(
      op.eq(degreesOfFreedom, 0),
      0,
      estimate(emitter, computeDeviations(emitter, x), op.max(degreesOfFreedom, 1)),
    );
  };

const computeVariance = createDispersion((emitter, x, degreesOfFreedom) =>
  op.div(sumSquares(emitter, x), degreesOfFreedom),
);
const computeSd = createDispersion((emitter, x, degreesOfFreedom) => computeNorm(emitter, x, degreesOfFreedom));

/**
 * Returns the square root of a sum of squares. At zero it is not differentiable, and its derivative is defined as zero.
 */
export function computeRootOfSquares(squares: Node): Node {
  const root = op.sqrt(op.detach(squares));
  return op.withPartials(root, [[squares, op.select(op.eq(root, 0), 0, op.div(0.5, root))]]);
}

export const sumSquares = (emitter: Emitter, x: Tensor): Node =>
  emitter.emitSum(x, (...indices) => op.square(x.at(...indices)));

/** `x` times a factor at which its squares stay in the range of doubles. The factor is a power of two, and usually 1. */
export function rescaleTensor(emitter: Emitter, x: Tensor): [scaled: Tensor, factor: Node] {
  const squares = op.detach(sumSquares(emitter, mapElements(x, op.detach)));
  // Either factor brings any such sum back between 1e-290 and 1e270.
  const factor = op.select(op.lt(squares, 1e-250), 2 ** 600, op.select(op.gt(squares, 1e250), 2 ** -600, 1));
  return [mapElements(x, (element) => op.mul(element, factor)), factor];
}

/** The root of the sum of the squares of `x` over `divisor`. It reads each element twice. */
export function computeNorm(emitter: Emitter, x: Tensor, divisor: op.Operand = 1): Node {
  const [scaled, factor] = rescaleTensor(emitter, x);
  return op.div(computeRootOfSquares(op.div(sumSquares(emitter, scaled), divisor)), factor);
}

export function computeCumulativeSum(emitter: Emitter, x: Tensor): Tensor {
  const { ir } = emitter;
  const sums = emitter.allocate("sums", x, x.kind);
  const total = ir.declareScalar("total", createConstant(x.kind, 0));
  emitter.forEach(x, (k) => {
    ir.increment(total, x.at(k));
    sums.set([k], ir.read(total));
  });
  return sums;
}

export const reductions: LowererTable = {
  sum: ({ emitter, args }) => mapLeaves(args[0], (leaf) => createScalar(sumElements(emitter, leaf))),
  trace: ({ emitter, args }) =>
    mapLeaves(args[0], (leaf) => createScalar(sumElements(emitter, getDiagonal(emitter, leaf)))),
  cumulative_sum: ({ emitter, args }) => mapLeaves(args[0], (leaf) => computeCumulativeSum(emitter, leaf)),
  prod: createReductionLowerer((emitter, x) => foldElements(emitter, x, "product", 1, op.mul)),
  min: createExtremumLowerer("min"),
  max: createExtremumLowerer("max"),
  mean: createReductionLowerer(computeMean),
  variance: createReductionLowerer(computeVariance),
  sd: createReductionLowerer(computeSd),
  norm1: createReductionLowerer((emitter, x) => emitter.emitSum(x, (k) => op.abs(x.at(k)))),
  norm2: createReductionLowerer((emitter, x) => computeNorm(emitter, emitter.materialize(x))),
};
