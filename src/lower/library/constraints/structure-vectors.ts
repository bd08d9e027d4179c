// The constrained vector types, and the matrices whose rows or columns are such vectors.
import { bool, int, real, type Node } from "../../../ir/node.js";
import {
  abs,
  add,
  and,
  detach,
  div,
  eq,
  exp,
  ge,
  gt,
  isFiniteReal,
  le,
  log,
  max,
  mul,
  not,
  select,
  sqrt,
  sub,
  toReal,
} from "../../../ir/operators.js";
import type { Emitter } from "../../emitter.js";
import { createMatrixShape, createVector, createVectorShape, mapElements, type Tensor } from "../../value.js";
import { foldElements, sumElements, sumSquares } from "../reductions.js";
import { createAffineView } from "../views.js";
import { CONSTRAINT_TOLERANCE, type StructureTransform, type ValueLabel } from "./structure.js";

/** Replaces a positive number that was rounded to zero. */
const MIN_POSITIVE_ELEMENT = 1e-300;

/** Returns the column (`axis` 0) or row (`axis` 1) of a matrix at `index`. */
const getAxisSlice = (emitter: Emitter, source: Tensor, axis: number, index: Node): Tensor =>
  createAffineView(emitter, source, createVectorShape(source.dims[axis]), (k) =>
    axis === 0 ? [k, index] : [index, k],
  );

/** Views a vector as a column-major matrix. */
const reshapeToMatrix = (emitter: Emitter, source: Tensor, [rows, columns]: readonly Node[]): Tensor =>
  createAffineView(emitter, source, createMatrixShape(rows, columns), (i, j) => [add(i, mul(rows, j))]);

function decrementSize(emitter: Emitter, type: string, size: Node): Node {
  emitter.emitFatalCheck(ge(size, 1), `a size of a ${type} is `, size, ", but must be at least 1");
  return sub(size, 1);
}

function checkSum(emitter: Emitter, name: ValueLabel, problem: string, total: Node, expected: number): void {
  emitter.emitDomainCheck(
    le(abs(sub(total, expected)), CONSTRAINT_TOLERANCE),
    ...name,
    ` ${problem} to `,
    total,
    `, but must sum to ${expected}`,
  );
}

function checkIncreasing(emitter: Emitter, name: ValueLabel, value: Tensor): void {
  emitter.ir.loop(sub(value.dims[0], 1), (k) => {
    const [previous, next] = [value.at(k), value.at(add(k, 1))];
    emitter.emitDomainCheck(
      gt(next, previous),
      ...name,
      " is not ordered: element ",
      add(k, 2),
      " is ",
      next,
      ", after ",
      previous,
    );
  });
}

/** The first element is unconstrained, or positive if `isPositive`. The differences between elements are positive. */
const createOrderedTransform = (isPositive: boolean): StructureTransform => ({
  getUnconstrainedSize: (_, [size]) => size,
  constrain({ ir }, unconstrained, out, addLogJacobian) {
    const cumulativeSum = ir.declareScalar("cumulative_sum", real(0));
    ir.loop(out.dims[0], (k) => {
      const isGap = ge(k, isPositive ? 0 : 1);
      const value = add(ir.read(cumulativeSum), select(isGap, exp(unconstrained.at(k)), unconstrained.at(k)));
      ir.write(cumulativeSum, value);
      out.set!([k], value);
      addLogJacobian(select(isGap, unconstrained.at(k), 0));
    });
  },
  unconstrain(emitter, value, unconstrained, isRounded = bool(false)) {
    const at = (k: Node): Node => {
      const first = isPositive ? log(value.at(k)) : value.at(k);
      const gap = sub(value.at(k), value.at(max(sub(k, 1), 0)));
      // Rounding can make adjacent elements equal.
      const minGap = max(mul(abs(value.at(k)), 4 * Number.EPSILON), MIN_POSITIVE_ELEMENT);
      return select(eq(k, 0), first, log(select(isRounded, max(gap, minGap), gap)));
    };
    emitter.fill(unconstrained, { at });
  },
  validate(emitter, name, value) {
    if (isPositive)
      emitter.ir.branch(gt(value.dims[0], 0), () => {
        const first = value.at(int(0));
        emitter.emitDomainCheck(ge(first, 0), ...name, " is not positive: its first element is ", first);
      });
    checkIncreasing(emitter, name, value);
  },
});

// The vectors that sum to zero have the orthonormal Helmert basis, whose n-th vector is (1, ..., 1, -n, 0, ...),
// scaled.
const computeHelmertScale = (n: Node): Node => div(1, sqrt(mul(toReal(n), add(toReal(n), 1))));

function expandHelmertBasis({ ir }: Emitter, coordinates: Tensor, out: Tensor): void {
  const suffixSum = ir.declareScalar("suffix_sum", real(0));
  ir.loop(coordinates.dims[0], (k) => {
    const n = sub(coordinates.dims[0], k);
    const weight = mul(coordinates.at(sub(n, 1)), computeHelmertScale(n));
    out.set!([n], sub(ir.read(suffixSum), mul(n, weight)));
    ir.increment(suffixSum, weight);
  });
  out.set!([int(0)], ir.read(suffixSum));
}

/** The result is invariant to adding a constant to every element of `value`. */
function projectOntoHelmertBasis({ ir }: Emitter, value: Tensor, coordinates: Tensor): void {
  const prefixSum = ir.declareScalar("prefix_sum", real(0));
  ir.loop(coordinates.dims[0], (k) => {
    const n = add(k, 1);
    ir.increment(prefixSum, value.at(k));
    coordinates.set!([k], mul(sub(ir.read(prefixSum), mul(n, value.at(n))), computeHelmertScale(n)));
  });
}

function checkZeroSum(emitter: Emitter, name: ValueLabel, value: Tensor): void {
  emitter.emitFatalCheck(and(...value.dims.map((size) => gt(size, 0))), ...name, " is empty, so it cannot sum to zero");
  checkSum(emitter, name, "sums", sumElements(emitter, value), 0);
}

export function checkSimplex(emitter: Emitter, name: ValueLabel, value: Tensor): void {
  emitter.emitFatalCheck(gt(value.dims[0], 0), ...name, " is empty, so it is not a simplex");
  checkSum(emitter, name, "is not a simplex: it sums", sumElements(emitter, value), 1);
  emitter.forEach(value, (k) =>
    emitter.emitDomainCheck(ge(value.at(k), 0), ...name, " is not a simplex: element ", add(k, 1), " is ", value.at(k)),
  );
}

export function checkUnitVector(emitter: Emitter, name: ValueLabel, value: Tensor): void {
  const squares = sumSquares(emitter, value);
  checkSum(emitter, name, "is not a unit vector: its squares sum", squares, 1);
}

/** The softmax of a vector that sums to zero. */
const simplex: StructureTransform = {
  getUnconstrainedSize: (emitter, [size]) => decrementSize(emitter, "simplex", size),
  constrain(emitter, unconstrained, out, addLogJacobian) {
    const [size] = out.dims;
    const logits = emitter.allocate("logits", createVectorShape(size));
    expandHelmertBasis(emitter, unconstrained, logits);
    const largest = detach(foldElements(emitter, mapElements(logits, detach), "largest", 0, max));
    const weights = emitter.copy(createVector(size, (k) => exp(sub(logits.at(k), largest))));
    const total = sumElements(emitter, weights);
    emitter.fill(out, { at: (k) => div(weights.at(k), total) });
    addLogJacobian(sub(mul(0.5, log(size)), mul(size, add(largest, log(total)))));
  },
  unconstrain(emitter, value, unconstrained, isRounded = bool(false)) {
    const logits = mapElements(value, (proportion) =>
      log(select(isRounded, max(proportion, MIN_POSITIVE_ELEMENT), proportion)),
    );
    projectOntoHelmertBasis(emitter, emitter.copy(logits), unconstrained);
  },
  validate: checkSimplex,
};

const unitVector: StructureTransform = {
  getUnconstrainedSize(emitter, [size]) {
    emitter.emitFatalCheck(ge(size, 2), "the size of a unit_vector parameter is ", size, ", but must be at least 2");
    return size;
  },
  constrain(emitter, unconstrained, out, addLogJacobian) {
    const squares = sumSquares(emitter, unconstrained);
    const subject = "the squared length of an unconstrained unit vector";
    emitter.checkValue(and(gt(squares, 0), isFiniteReal(squares)), subject, [], squares, "positive and finite");
    emitter.fill(out, { at: (k) => div(unconstrained.at(k), sqrt(squares)) });
    // This is not a true Jacobian: it gives a proper distribution to the norm, which the direction does not identify.
    addLogJacobian(mul(-0.5, squares));
  },
  unconstrain: (emitter, value, unconstrained) => emitter.fill(unconstrained, value),
  validate: checkUnitVector,
};

const sumToZeroVector: StructureTransform = {
  getUnconstrainedSize: (emitter, [size]) => decrementSize(emitter, "sum_to_zero_vector", size),
  constrain: expandHelmertBasis,
  unconstrain: projectOntoHelmertBasis,
  validate: checkZeroSum,
};

/** Along each axis, a sum-to-zero matrix has last the element that a sum-to-zero vector has first. */
function rotateLastToFirst(source: Tensor): Tensor {
  const getSourceIndex = (k: Node): Node => sub(select(eq(k, 0), source.dims[0], k), 1);
  return {
    ...createVector(source.dims[0], (k) => source.at(getSourceIndex(k))),
    set: ([k], value) => source.set!([getSourceIndex(k)], value),
  };
}

/** Fills `out` by applying `transform` to each column of `source`, and then to each row. */
function applyAlongBothAxes(
  emitter: Emitter,
  source: Tensor,
  out: Tensor,
  transform: (from: Tensor, to: Tensor) => void,
): void {
  const intermediate = emitter.allocate("intermediate", createMatrixShape(out.dims[0], source.dims[1]));
  emitter.ir.loop(intermediate.dims[1], (j) =>
    transform(getAxisSlice(emitter, source, 0, j), getAxisSlice(emitter, intermediate, 0, j)),
  );
  emitter.ir.loop(intermediate.dims[0], (i) =>
    transform(getAxisSlice(emitter, intermediate, 1, i), getAxisSlice(emitter, out, 1, i)),
  );
}

const getUnconstrainedDims = ({ dims }: Tensor): Node[] => dims.map((size) => sub(size, 1));

const sumToZeroMatrix: StructureTransform = {
  getUnconstrainedSize: (emitter, sizes) =>
    sizes.map((size) => decrementSize(emitter, "sum_to_zero_matrix", size)).reduce(mul),
  constrain: (emitter, unconstrained, out) =>
    applyAlongBothAxes(emitter, reshapeToMatrix(emitter, unconstrained, getUnconstrainedDims(out)), out, (from, to) =>
      expandHelmertBasis(emitter, from, rotateLastToFirst(to)),
    ),
  unconstrain(emitter, value, unconstrained, isRounded = bool(false)) {
    // Like Stan, `validate` checks only the total. Unless rows and columns are checked too, the projection would
    // silently change `value`.
    emitter.ir.branch(not(isRounded), () => {
      for (const axis of [0, 1])
        forEachAxisSlice(emitter, value, axis, (slice, k) =>
          checkZeroSum(emitter, formatAxisSliceName(["the matrix"], axis, k), slice),
        );
    });
    applyAlongBothAxes(
      emitter,
      value,
      reshapeToMatrix(emitter, unconstrained, getUnconstrainedDims(value)),
      (from, to) => projectOntoHelmertBasis(emitter, rotateLastToFirst(from), to),
    );
  },
  validate: checkZeroSum,
};

function forEachAxisSlice(
  emitter: Emitter,
  source: Tensor,
  axis: number,
  visit: (slice: Tensor, index: Node) => void,
): void {
  emitter.ir.loop(source.dims[1 - axis], (index) => visit(getAxisSlice(emitter, source, axis, index), index));
}

const formatAxisSliceName = (name: ValueLabel, axis: number, index: Node): ValueLabel => [
  axis === 0 ? "column " : "row ",
  add(index, 1),
  " of ",
  ...name,
];

/** Each column (axis 0) or row (axis 1) is a simplex. */
function createStochasticTransform(axis: number): StructureTransform {
  const getUnconstrainedSlice = (emitter: Emitter, unconstrained: Tensor, { dims }: Tensor, index: Node): Tensor =>
    getAxisSlice(emitter, reshapeToMatrix(emitter, unconstrained, dims.with(axis, sub(dims[axis], 1))), axis, index);
  return {
    getUnconstrainedSize: (emitter, sizes) =>
      mul(decrementSize(emitter, "stochastic matrix", sizes[axis]), sizes[1 - axis]),
    constrain: (emitter, unconstrained, out, addLogJacobian) =>
      forEachAxisSlice(emitter, out, axis, (slice, k) =>
        simplex.constrain(emitter, getUnconstrainedSlice(emitter, unconstrained, out, k), slice, addLogJacobian),
      ),
    unconstrain: (emitter, value, unconstrained, isRounded) =>
      forEachAxisSlice(emitter, value, axis, (slice, k) =>
        simplex.unconstrain(emitter, slice, getUnconstrainedSlice(emitter, unconstrained, value, k), isRounded),
      ),
    validate: (emitter, name, value) =>
      forEachAxisSlice(emitter, value, axis, (slice, k) =>
        checkSimplex(emitter, formatAxisSliceName(name, axis, k), slice),
      ),
  };
}

export const vectorTransforms = {
  ordered: createOrderedTransform(false),
  positive_ordered: createOrderedTransform(true),
  simplex,
  unit_vector: unitVector,
  sum_to_zero_vector: sumToZeroVector,
  sum_to_zero_matrix: sumToZeroMatrix,
  column_stochastic_matrix: createStochasticTransform(0),
  row_stochastic_matrix: createStochasticTransform(1),
};
