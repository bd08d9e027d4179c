// Covariance and correlation matrices, and their Cholesky factors.
import { real, type Node } from "../../../ir/node.js";
import {
  abs,
  add,
  applyMath,
  div,
  eq,
  exp,
  ge,
  gt,
  le,
  log,
  min,
  mul,
  quotient,
  select,
  sqrt,
  square,
  sub,
} from "../../../ir/operators.js";
import type { Emitter } from "../../emitter.js";
import { createVector, type Shape, type Tensor } from "../../value.js";
import { checkLowerTriangular } from "../linear-algebra/checks.js";
import { computeCholeskyFactor, factorizeSymmetric } from "../linear-algebra/cholesky.js";
import { computeRowCrossProduct } from "../linear-algebra/product.js";
import { checkUnitVector } from "./structure-vectors.js";
import { CONSTRAINT_TOLERANCE, type StructureTransform, type ValueLabel } from "./structure.js";

/** Returns the number of elements below the diagonal of a square matrix. */
const countBelowDiagonal = (size: Node): Node => quotient(mul(size, sub(size, 1)), 2);
const fillWithZeros = (emitter: Emitter, out: Tensor): void => emitter.fill(out, { at: () => real(0) });

export function checkCholeskyFactor(emitter: Emitter, name: ValueLabel, value: Tensor): void {
  const [rows, columns] = value.dims;
  emitter.emitFatalCheck(ge(rows, columns), ...name, " has more columns than rows, so it is not a Cholesky factor");
  checkLowerTriangular(emitter, name, value);
  emitter.ir.loop(columns, (k) => {
    const element = value.at(k, k);
    emitter.emitDomainCheck(
      gt(element, 0),
      ...name,
      " is not a Cholesky factor: diagonal element ",
      add(k, 1),
      " is ",
      element,
    );
  });
}

/** Returns the Cholesky factor. */
export function checkCorrelationMatrix(emitter: Emitter, name: ValueLabel, value: Tensor): Tensor {
  const factor = computeCholeskyFactor(emitter, name, value);
  emitter.ir.loop(value.dims[0], (k) => {
    const element = value.at(k, k);
    const problem = " is not a correlation matrix: diagonal element ";
    emitter.emitDomainCheck(
      le(abs(sub(element, 1)), CONSTRAINT_TOLERANCE),
      ...name,
      problem,
      add(k, 1),
      " is ",
      element,
    );
  });
  return factor;
}

/**
 * Returns the row-major index of (i, j) in the lower triangle with its diagonal. There may be more rows than columns.
 */
function getRowMajorIndex({ dims: [, columns] }: Shape, i: Node, j: Node): Node {
  const inTriangle = min(i, columns);
  return add(add(countBelowDiagonal(add(inTriangle, 1)), mul(sub(i, inTriangle), columns)), j);
}

function forEachBelowDiagonal(
  { ir }: Emitter,
  { dims: [rows, columns] }: Shape,
  body: (i: Node, j: Node) => void,
): void {
  ir.loop(rows, (i) => ir.loop(min(i, columns), (j) => body(i, j)));
}

/** The diagonal of `unconstrained` is on the log scale, and `visitLogDiagonal` is called with each of its elements. */
function fillFactor(
  emitter: Emitter,
  unconstrained: Tensor,
  out: Tensor,
  visitLogDiagonal: (k: Node, value: Node) => void,
): void {
  fillWithZeros(emitter, out);
  forEachBelowDiagonal(emitter, out, (i, j) => out.set!([i, j], unconstrained.at(getRowMajorIndex(out, i, j))));
  emitter.ir.loop(out.dims[1], (k) => {
    const value = unconstrained.at(getRowMajorIndex(out, k, k));
    out.set!([k, k], exp(value));
    visitLogDiagonal(k, value);
  });
}

const choleskyFactorCov: StructureTransform = {
  getUnconstrainedSize(emitter, [rows, columns]) {
    emitter.emitFatalCheck(ge(rows, columns), "a Cholesky factor of ", rows, " rows cannot have ", columns, " columns");
    return sub(mul(rows, columns), countBelowDiagonal(columns));
  },
  constrain: (emitter, unconstrained, out, addLogJacobian) =>
    fillFactor(emitter, unconstrained, out, (_, value) => addLogJacobian(value)),
  unconstrain(emitter, value, unconstrained) {
    forEachBelowDiagonal(emitter, value, (i, j) => unconstrained.set!([getRowMajorIndex(value, i, j)], value.at(i, j)));
    emitter.ir.loop(value.dims[1], (k) => unconstrained.set!([getRowMajorIndex(value, k, k)], log(value.at(k, k))));
  },
  validate: checkCholeskyFactor,
};

const covMatrix: StructureTransform = {
  getUnconstrainedSize: (_, [size]) => countBelowDiagonal(add(size, 1)),
  constrain(emitter, unconstrained, out, addLogJacobian) {
    const [size] = out.dims;
    const factor = emitter.allocate("factor", out);
    fillFactor(emitter, unconstrained, factor, (k, value) => addLogJacobian(mul(add(sub(size, k), 1), value)));
    addLogJacobian(mul(size, Math.LN2));
    emitter.fill(out, computeRowCrossProduct(emitter, factor));
  },
  unconstrain: (emitter, value, unconstrained) =>
    choleskyFactorCov.unconstrain(emitter, factorizeSymmetric(emitter, "the matrix", value), unconstrained),
  validate: (emitter, name, value) => void computeCholeskyFactor(emitter, name, value),
};

/**
 * Fills the Cholesky factor of the correlation matrix whose partial correlations are tanh(`getUnconstrained`(i, j)).
 * Each element is its tanh times the remaining length of its row, which is then divided by the cosh. That product
 * avoids the cancellation in 1 minus a sum of squares.
 */
export function fillCorrelationFactor(
  emitter: Emitter,
  out: Tensor,
  getUnconstrained: (i: Node, j: Node) => Node,
  logCosh?: (i: Node, j: Node, value: Node) => void,
): void {
  const { ir } = emitter;
  fillWithZeros(emitter, out);
  ir.loop(out.dims[0], (i) => {
    const remainingLength = ir.declareScalar("remaining_length", real(1));
    ir.loop(i, (j) => {
      const angle = getUnconstrained(i, j);
      const cosh = applyMath("cosh", angle);
      out.set!([i, j], mul(applyMath("tanh", angle), ir.read(remainingLength)));
      ir.write(remainingLength, div(ir.read(remainingLength), cosh));
      logCosh?.(i, j, log(cosh));
    });
    out.set!([i, i], ir.read(remainingLength));
  });
}

function unconstrainCorrelationFactor(
  { ir }: Emitter,
  factor: Tensor,
  set: (i: Node, j: Node, value: Node) => void,
): void {
  ir.loop(factor.dims[0], (i) => {
    const trailingSquares = ir.declareScalar("trailing_squares", square(factor.at(i, i)));
    ir.loop(i, (k) => {
      const j = sub(sub(i, 1), k);
      set(i, j, applyMath("asinh", div(factor.at(i, j), sqrt(ir.read(trailingSquares)))));
      ir.increment(trailingSquares, square(factor.at(i, j)));
    });
  });
}

/** Its unconstrained values are in row-major order. */
const choleskyFactorCorr: StructureTransform = {
  getUnconstrainedSize: (_, [size]) => countBelowDiagonal(size),
  constrain: (emitter, unconstrained, out, addLogJacobian) =>
    fillCorrelationFactor(
      emitter,
      out,
      (i, j) => unconstrained.at(add(countBelowDiagonal(i), j)),
      (i, j, logCosh) => addLogJacobian(mul(sub(j, add(i, 1)), logCosh)),
    ),
  unconstrain: (emitter, value, unconstrained) =>
    unconstrainCorrelationFactor(emitter, value, (i, j, angle) =>
      unconstrained.set!([add(countBelowDiagonal(i), j)], angle),
    ),
  validate(emitter, name, value) {
    checkCholeskyFactor(emitter, name, value);
    emitter.ir.loop(value.dims[0], (i) => {
      const row = createVector(add(i, 1), (j) => value.at(i, j));
      checkUnitVector(emitter, ["row ", add(i, 1), " of ", ...name], row);
    });
  },
};

/** Returns the column-major index of (i, j) in the strict lower triangle. */
const getColumnMajorIndex = ({ dims: [size] }: Shape, i: Node, j: Node): Node =>
  add(sub(countBelowDiagonal(size), countBelowDiagonal(sub(size, j))), sub(sub(i, j), 1));

const corrMatrix: StructureTransform = {
  getUnconstrainedSize: (_, [size]) => countBelowDiagonal(size),
  constrain(emitter, unconstrained, out, addLogJacobian) {
    const factor = emitter.allocate("factor", out);
    fillCorrelationFactor(
      emitter,
      factor,
      (i, j) => unconstrained.at(getColumnMajorIndex(out, i, j)),
      (_, j, logCosh) => addLogJacobian(mul(sub(j, out.dims[0]), logCosh)),
    );
    const product = computeRowCrossProduct(emitter, factor);
    emitter.fill(out, { at: (i, j) => select(eq(i, j), 1, product.at(i, j)) });
  },
  unconstrain: (emitter, value, unconstrained) =>
    unconstrainCorrelationFactor(emitter, factorizeSymmetric(emitter, "the matrix", value), (i, j, angle) =>
      unconstrained.set!([getColumnMajorIndex(value, i, j)], angle),
    ),
  validate: (emitter, name, value) => void checkCorrelationMatrix(emitter, name, value),
};

export const matrixTransforms = {
  cholesky_factor_cov: choleskyFactorCov,
  cov_matrix: covMatrix,
  cholesky_factor_corr: choleskyFactorCorr,
  corr_matrix: corrMatrix,
};
