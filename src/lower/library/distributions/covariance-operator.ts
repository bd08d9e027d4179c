// The matrix argument of an elliptical distribution: a covariance, its Cholesky factor or its inverse.
import type { Node } from "../../../ir/node.js";
import { mul, neg, square } from "../../../ir/operators.js";
import type { Emitter } from "../../emitter.js";
import { createTensor, mapElements, type Tensor } from "../../value.js";
import { checkCholeskyFactor } from "../constraints/structure-matrices.js";
import { checkSquare } from "../linear-algebra/checks.js";
import { computeCholeskyFactor, computeLogDeterminantByFactor, invertByFactor } from "../linear-algebra/cholesky.js";
import { multiplyMatrices } from "../linear-algebra/product.js";
import { solveLowerTriangular } from "../linear-algebra/triangular.js";

/** The operations that a density needs on a covariance Σ. Each call of a method emits IR. */
export interface CovarianceOperator {
  computeLogDeterminant(): Node;
  computeInverse(): Tensor;
  /** A matrix whose sum down each column is r' Σ⁻¹ r, for that column r of `residuals`. */
  computeMahalanobisTerms(residuals: Tensor): Tensor;
}

/** Checks a matrix argument, and returns the Cholesky factor of the matrix that it represents. */
export type Factorizer = (emitter: Emitter, name: string, input: Tensor) => Tensor;

export const factorizeCovariance: Factorizer = (emitter, name, input) => computeCholeskyFactor(emitter, name, input);

export const validateSquareFactor: Factorizer = (emitter, name, input) => {
  const factor = emitter.materialize(input);
  checkSquare(emitter, name, factor);
  checkCholeskyFactor(emitter, [name], factor);
  return factor;
};

export const createFactorOperator = (emitter: Emitter, factor: Tensor): CovarianceOperator => ({
  computeLogDeterminant: () => computeLogDeterminantByFactor(emitter, factor),
  computeInverse: () => invertByFactor(emitter, factor),
  computeMahalanobisTerms: (residuals) => mapElements(solveLowerTriangular(emitter, factor, residuals), square),
});

export function createPrecisionOperator(emitter: Emitter, name: string, input: Tensor): CovarianceOperator {
  const precision = emitter.materialize(input);
  const factor = computeCholeskyFactor(emitter, name, precision);
  return {
    computeLogDeterminant: () => neg(computeLogDeterminantByFactor(emitter, factor)),
    computeInverse: () => precision,
    computeMahalanobisTerms(lazy) {
      const residuals = emitter.materialize(lazy);
      const weighted = multiplyMatrices(emitter, precision, residuals);
      return createTensor("real", residuals, (i, n) => mul(residuals.at(i, n), weighted.at(i, n)));
    },
  };
}
