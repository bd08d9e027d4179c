// Covariance functions for Gaussian processes.
//
// A stationary one is computed in three steps: the squared distance of each pair of points, which usually depends only
// on data; the covariance of each pair, in one long SIMD loop; and the matrix.
import { real, type Node } from "../../../ir/node.js";
import * as op from "../../../ir/operators.js";
import type { Emitter } from "../../emitter.js";
import { asTensor, createMatrixShape, createVectorShape, mapElements, type Tensor } from "../../value.js";
import type { LibraryCall, Lowerer, LowererTable } from "../call.js";
import { checkElements, type Domain } from "../domains.js";
import { asMatrix, transposeTensor } from "../operators.js";
import { computeRootOfSquares, foldElements } from "../reductions.js";
import { createAffineView } from "../views.js";
import { allocateZeros, isRowMajor } from "./kernels/blocks.js";
import { computeRowCrossProduct, multiplyMatrices } from "./product.js";

/** The one or two sets of points, each as a matrix with a row for each point, and the arguments after them. */
function readArguments({ emitter, args }: LibraryCall, domain: Domain): [Tensor[], Tensor[]] {
  const tensors = args.map((arg) => emitter.materialize(asTensor(arg)));
  const count = tensors[1].dims.length > 0 ? 2 : 1;
  const sets = tensors.slice(0, count).map((x, k) => {
    checkElements(emitter, count === 1 ? "x" : `x${k + 1}`, x, domain);
    if (x.dims.length === 1) return asMatrix(emitter, x, "column");
    return createAffineView(emitter, x, createMatrixShape(x.dims[0], x.dims[1]), (i, d) => [i, d]);
  });
  emitter.checkSizes("the result", [sets[0].dims[0], sets.at(-1)!.dims[0]]);
  if (count === 2) checkDimension(emitter, sets, "x2's vectors have size ", sets[1].dims[1]);
  return [sets, tensors.slice(count)];
}

/** Checks that the points have dimension `size`, unless a set of points is empty. */
function checkDimension(emitter: Emitter, sets: readonly Tensor[], phrase: string, size: Node): void {
  const [, dimension] = sets[0].dims;
  const condition = op.or(op.eq(size, dimension), ...sets.map(({ dims }) => op.eq(dims[0], 0)));
  emitter.emitFatalCheck(
    condition,
    phrase,
    size,
    `, but ${sets.length === 1 ? "x" : "x1"}'s vectors have size `,
    dimension,
  );
}

/** `slot` is the pair's linear index. Within one set, each pair is visited once, and no point is paired with itself. */
function forEachPair({ ir }: Emitter, sets: readonly Tensor[], body: (i: Node, j: Node, slot: Node) => void): void {
  const [rows] = sets[0].dims;
  ir.loop(sets.at(-1)!.dims[0], (j) => {
    const start = sets.length === 1 ? countPairs(j) : op.mul(rows, j);
    ir.loop(sets.length === 1 ? j : rows, (i) => body(i, j, op.add(start, i)));
  });
}

const countPairs = (count: Node): Node => op.quotient(op.mul(count, op.sub(count, 1)), 2);

/** A unit of length in which squared distances stay in the range of doubles: 1, unless the coordinates are extreme. */
function chooseUnit(emitter: Emitter, sets: readonly Tensor[]): Node {
  const magnitudes = sets.map((x) => mapElements(x, (coordinate) => op.abs(op.detach(coordinate))));
  const largest = op.detach(magnitudes.map((x) => foldElements(emitter, x, "largest", 0, op.max)).reduce(op.max));
  const isExtreme = op.or(op.lt(largest, 1e-30), op.gt(largest, 1e30));
  return op.select(op.and(isExtreme, op.gt(largest, 0), op.isFiniteReal(largest)), largest, 1);
}

/** `getUnit` gives the unit of length along a dimension. */
function computeSquaredDistances(
  emitter: Emitter,
  sets: readonly Tensor[],
  getUnit: (dimension: Node) => Node,
): Tensor {
  // The innermost loop runs over the first set's points.
  const [x, y] = [isRowMajor(sets[0]) ? emitter.copy(sets[0], "points") : sets[0], sets.at(-1)!];
  const count = sets.length === 1 ? countPairs(x.dims[0]) : op.mul(x.dims[0], y.dims[0]);
  const squares = allocateZeros(emitter, "squared_distances", createVectorShape(count));
  emitter.ir.loop(x.dims[1], (d) => {
    const unit = getUnit(d);
    forEachPair(emitter, sets, (i, j, slot) =>
      squares.set([slot], op.square(op.div(op.sub(x.at(i, d), y.at(j, d)), unit)), true),
    );
  });
  return squares;
}

/** `squared` is a squared distance, and `others` are any further arguments. */
type Correlation = (squared: Node, lengthScale: Node, ...others: Node[]) => Node;

/** `domain` is "positive" for the functions whose scales Stan allows to be infinite. */
const createStationaryLowerer =
  (correlation: Correlation, domain: Domain): Lowerer =>
  (call) => {
    const { emitter } = call;
    const [sets, [magnitude, lengthScale, ...others]] = readArguments(call, "a number");
    const period = others.at(0);
    const isByDimension = lengthScale.dims.length > 0;
    [magnitude, lengthScale, ...others].forEach((x, k) =>
      checkElements(
        emitter,
        ["magnitude", "length scale", "period"][k],
        x,
        isByDimension ? "positive and finite" : domain,
      ),
    );
    if (isByDimension) checkDimension(emitter, sets, "the number of length scales is ", lengthScale.dims[0]);
    const unit = isByDimension ? real(1) : chooseUnit(emitter, sets);
    const squares = computeSquaredDistances(emitter, sets, (d) => (isByDimension ? lengthScale.at(d) : unit));
    // The period is a length, and the length scale of a periodic kernel is dimensionless.
    const scales: [Node, ...Node[]] = period
      ? [lengthScale.at(), op.div(period.at(), unit)]
      : [isByDimension ? real(1) : op.div(lengthScale.at(), unit)];
    const variance = op.square(magnitude.at());
    const pairs = emitter.copy(
      mapElements(squares, (squared) => op.mul(variance, correlation(squared, ...scales))),
      "covariances",
    );
    const [rows, columns] = [sets[0].dims[0], sets.at(-1)!.dims[0]];
    if (sets.length === 2)
      return createAffineView(emitter, pairs, createMatrixShape(rows, columns), (i, j) => [op.add(op.mul(rows, j), i)]);
    const result = emitter.allocate("covariance", createMatrixShape(rows, rows));
    forEachPair(emitter, sets, (i, j, slot) => {
      const value = pairs.at(slot);
      result.set([i, j], value);
      result.set([j, i], value);
    });
    emitter.ir.loop(rows, (i) => result.set([i, i], variance));
    return result;
  };

/** A polynomial in r times exp(-r), where r is the distance in length scales times the root of 2 nu. */
const createMaternCorrelation =
  (twiceNu: number, polynomial: (r: Node) => op.Operand): Correlation =>
  (squared, lengthScale) => {
    const r = op.mul(op.div(Math.sqrt(twiceNu), lengthScale), computeRootOfSquares(squared));
    return op.mul(polynomial(r), op.exp(op.neg(r)));
  };

/** The exponential of `factor` times `squared` over the squared length scale. */
function computeSquaredExponential(factor: number, squared: Node, lengthScale: Node): Node {
  // The bound keeps the product with a distance of 0 from being NaN.
  const precision = op.min(op.square(op.div(1, lengthScale)), 1e307);
  return op.exp(op.mul(op.mul(factor, precision), squared));
}

export const covariances: LowererTable = {
  gp_exp_quad_cov: createStationaryLowerer(
    (squared, lengthScale) => computeSquaredExponential(-0.5, squared, lengthScale),
    "positive",
  ),
  gp_exponential_cov: createStationaryLowerer(
    createMaternCorrelation(1, () => 1),
    "positive and finite",
  ),
  gp_matern32_cov: createStationaryLowerer(
    createMaternCorrelation(3, (r) => op.add(1, r)),
    "positive and finite",
  ),
  gp_matern52_cov: createStationaryLowerer(
    createMaternCorrelation(5, (r) => op.add(op.add(1, r), op.mul(1 / 3, op.square(r)))),
    "positive and finite",
  ),
  gp_periodic_cov: createStationaryLowerer((squared, lengthScale, period) => {
    const sine = op.applyMath("sin", op.mul(op.div(Math.PI, period), computeRootOfSquares(squared)));
    return computeSquaredExponential(-2, op.square(sine), lengthScale);
  }, "positive"),
  gp_dot_prod_cov: (call) => {
    const { emitter } = call;
    const [[x, y], [sigma]] = readArguments(call, "finite");
    checkElements(emitter, "sigma", sigma, "finite and zero or more");
    const variance = op.square(sigma.at());
    const products = y ? multiplyMatrices(emitter, x, transposeTensor(emitter, y)) : computeRowCrossProduct(emitter, x);
    return mapElements(products, (product) => op.add(variance, product));
  },
};
