// The multivariate normal and Student t distributions. A matrix that many vectors share is factored once.
import { bool, int, real, type Node } from "../../../ir/node.js";
import { add, and, div, eq, gt, log, lt, mul, or, sqrt, square, sub, sum, toInt } from "../../../ir/operators.js";
import type { Emitter } from "../../emitter.js";
import { applyFormula } from "../../formulas/call.js";
import { emitRandomDraw } from "../../formulas/inline.js";
import { asTensor, createMatrix, createScalar, createVector, type Tensor } from "../../value.js";
import type { LibraryCall, Lowerer, LowererTable } from "../call.js";
import { checkElements } from "../domains.js";
import { sumColumns } from "../dot-products.js";
import { checkSquare } from "../linear-algebra/checks.js";
import { computeRowCrossProduct, multiplyMatrices } from "../linear-algebra/product.js";
import { solveLowerTriangular } from "../linear-algebra/triangular.js";
import { computeDotProduct, transposeTensor } from "../operators.js";
import { computeNorm, sumElements } from "../reductions.js";
import {
  checkVectorSize,
  countVectorPairs,
  countVectors,
  getVector,
  isArrayOfVectors,
  materializeArguments,
  readRealScalar,
} from "./arguments.js";
import { HALF_LOG_TWO_PI, LOG_PI } from "./constants.js";
import {
  createFactorOperator,
  createPrecisionOperator,
  factorizeCovariance,
  validateSquareFactor,
  type CovarianceOperator,
  type Factorizer,
} from "./covariance-operator.js";

const COVARIANCE_LABEL = "the covariance matrix";
const SCALE_LABEL = "the scale matrix";
const FACTOR_LABEL = "the Cholesky factor";

/** Checks the variates and locations, and returns their differences as the columns of a matrix. */
function computeResiduals(emitter: Emitter, y: Tensor, mu: Tensor, { dims: [size] }: Tensor): Tensor {
  const count = countVectorPairs(emitter, y, "location", mu);
  checkVectorSize(emitter, "variate", y, "that of the matrix", size);
  checkVectorSize(emitter, "location", mu, "that of the matrix", size);
  checkElements(emitter, "location", mu, "finite");
  checkElements(emitter, "variate", y, "a number");
  return createMatrix(size, count, (i, n) => sub(getVector(emitter, y, n).at(i), getVector(emitter, mu, n).at(i)));
}

/**
 * Returns the sum of (y - μ)' Σ⁻¹ (y - μ) over an array `y`, from its mean and scatter matrix, which are precomputed
 * for data.
 */
function sumDistancesByScatter(emitter: Emitter, covariance: CovarianceOperator, y: Tensor, mu: Tensor): Node {
  const [[count], [size]] = [y.dims, mu.dims];
  // The mean is taken about the first vector, so that its rounding error is relative to the spread, not the offset.
  const getShifted = (n: Node, i: Node): Node => sub(y.at(n, i), y.at(int(0), i));
  const total = (i: Node): Node => emitter.ir.sum(count, (n) => getShifted(n, i));
  const mean = emitter.copy(createVector(size, (i) => div(total(i), count)));
  const centered = createMatrix(size, count, (i, n) => sub(getShifted(n, i), mean.at(i)));
  const scatter = computeRowCrossProduct(emitter, centered);
  const offset = emitter.copy(createVector(size, (i) => add(sub(y.at(int(0), i), mu.at(i)), mean.at(i))));
  const inverse = covariance.computeInverse();
  return emitter.emitSum(scatter, (i, j) =>
    mul(inverse.at(i, j), add(scatter.at(i, j), mul(mul(count, offset.at(j)), offset.at(i)))),
  );
}

/** Whether each coordinate of `y` has a magnitude at which the scatter and a matching Σ⁻¹ stay in the range of doubles. */
function hasModerateScale({ ir }: Emitter, y: Tensor): Node {
  const [count, size] = y.dims;
  const isExtreme = (i: Node): Node => {
    const squares = ir.sum(count, (n) => square(y.at(n, i)));
    return toInt(or(lt(squares, 1e-200), gt(squares, 1e200)));
  };
  return eq(ir.sum(size, isExtreme, "int"), 0);
}

const createMultiNormalLowerer =
  (createOperator: (emitter: Emitter, matrix: Tensor, isSingle: boolean) => CovarianceOperator): Lowerer =>
  (call) => {
    const { emitter } = call;
    const [y, mu, matrix] = materializeArguments(call);
    const residuals = computeResiduals(emitter, y, mu, matrix);
    const [size, count] = residuals.dims;
    const covariance = createOperator(emitter, matrix, !isArrayOfVectors(y) && !isArrayOfVectors(mu));
    const sumDistances = (): Node => {
      const { ir } = emitter;
      const isPooled = call.typedArgs[0].isData && isArrayOfVectors(y) && !isArrayOfVectors(mu);
      const total = ir.declareScalar("distances", real(0));
      ir.branch(
        isPooled ? and(gt(count, size), hasModerateScale(emitter, y)) : bool(false),
        () => ir.increment(total, sumDistancesByScatter(emitter, covariance, y, mu)),
        () => ir.increment(total, sumElements(emitter, covariance.computeMahalanobisTerms(residuals))),
      );
      return ir.read(total);
    };
    return createScalar(
      sum([
        call.lowerSummand(() => mul(mul(-HALF_LOG_TWO_PI, size), count), []),
        call.lowerSummand(() => mul(mul(-0.5, count), covariance.computeLogDeterminant()), [2]),
        call.lowerSummand(() => mul(-0.5, sumDistances()), [0, 1, 2]),
      ]),
    );
  };

const createMultiStudentLowerer =
  (factorize: Factorizer, name: string): Lowerer =>
  (call) => {
    const { emitter } = call;
    const [y, degreesOfFreedom, mu, matrix] = materializeArguments(call);
    checkElements(emitter, "degrees of freedom", degreesOfFreedom, "positive and finite");
    const nu = readRealScalar(degreesOfFreedom);
    const residuals = computeResiduals(emitter, y, mu, matrix);
    const [size, count] = residuals.dims;
    const half = mul(0.5, size);
    const factor = factorize(emitter, name, matrix);
    const covariance = createFactorOperator(emitter, factor);
    const computeLogRatio = (): Node =>
      sub(applyFormula(emitter, "logGammaRatio", [mul(0.5, nu), half]), mul(half, log(nu)));
    const computeKernel = (): Node => {
      const whitened = solveLowerTriangular(emitter, factor, residuals);
      const logs = emitter.ir.sum(count, (n) => {
        const distance = computeNorm(
          emitter,
          createVector(size, (i) => whitened.at(i, n)),
        );
        return applyFormula(emitter, "computeWeightedLog1pSquare", [1, distance, nu]);
      });
      return mul(mul(-0.5, add(nu, size)), logs);
    };
    return createScalar(
      sum([
        call.lowerSummand(() => mul(mul(-LOG_PI, half), count), []),
        call.lowerSummand(() => mul(count, computeLogRatio()), [1]),
        call.lowerSummand(() => mul(mul(-0.5, count), covariance.computeLogDeterminant()), [3]),
        call.lowerSummand(computeKernel, [0, 1, 2, 3]),
      ]),
    );
  };

/** Row i of the variate is normal about zero, with covariance Σ / w[i]. */
const createMultiGpLowerer =
  (factorize: Factorizer, name: string): Lowerer =>
  (call) => {
    const { emitter } = call;
    const [y, matrix, w] = materializeArguments(call);
    const [count, size] = y.dims;
    emitter.checkSameSize("the number of rows of the variate", count, "that of inverse scales", w.dims[0]);
    emitter.checkSameSize("the number of columns of the variate", size, `the size of ${name}`, matrix.dims[0]);
    checkElements(emitter, "variate", y, "finite");
    checkElements(emitter, "inverse scale", w, "positive and finite");
    const covariance = createFactorOperator(emitter, factorize(emitter, name, matrix));
    const sumDistances = (): Node =>
      computeDotProduct(
        emitter,
        w,
        sumColumns(emitter, covariance.computeMahalanobisTerms(transposeTensor(emitter, y))),
      );
    const sumLogWeights = (): Node => emitter.emitSum(w, (n) => log(w.at(n)));
    return createScalar(
      sum([
        call.lowerSummand(() => mul(mul(-HALF_LOG_TWO_PI, size), count), []),
        call.lowerSummand(() => mul(mul(-0.5, count), covariance.computeLogDeterminant()), [1]),
        call.lowerSummand(() => mul(mul(0.5, size), sumLogWeights()), [2]),
        call.lowerSummand(() => mul(-0.5, sumDistances()), [0, 1, 2]),
      ]),
    );
  };

/**
 * The call's last two arguments are the locations and the matrix. Each draw's offset from its location is multiplied by
 * `drawScale()`.
 */
function drawElliptical(call: LibraryCall, factorize: Factorizer, name: string, drawScale: () => Node): Tensor {
  const { emitter } = call;
  const [mu, matrix] = materializeArguments(call).slice(-2);
  const [size] = matrix.dims;
  checkVectorSize(emitter, "location", mu, "that of the matrix", size);
  checkElements(emitter, "location", mu, "finite");
  const factor = factorize(emitter, name, matrix);
  const draws = emitter.allocate("draws", mu);
  emitter.ir.loop(countVectors(mu), (n) => {
    const normals = emitter.copy(createVector(size, () => emitRandomDraw(emitter, "std_normal_rng", [])));
    const [offset, scale] = [multiplyMatrices(emitter, factor, normals), drawScale()];
    emitter.fill(getVector(emitter, draws, n), {
      at: (i) => add(getVector(emitter, mu, n).at(i), mul(scale, offset.at(i))),
    });
  });
  return draws;
}

function drawStudent(call: LibraryCall, factorize: Factorizer, name: string): Tensor {
  const degreesOfFreedom = asTensor(call.args[0]);
  checkElements(call.emitter, "degrees of freedom", degreesOfFreedom, "positive and finite");
  const nu = readRealScalar(degreesOfFreedom);
  return drawElliptical(call, factorize, name, () =>
    sqrt(div(nu, emitRandomDraw(call.emitter, "chi_square_rng", [nu]))),
  );
}

export const ellipticalDistributions: LowererTable = {
  multi_normal_lpdf: createMultiNormalLowerer((emitter, matrix) =>
    createFactorOperator(emitter, factorizeCovariance(emitter, COVARIANCE_LABEL, matrix)),
  ),
  multi_normal_prec_lpdf: createMultiNormalLowerer((emitter, matrix) =>
    createPrecisionOperator(emitter, "the precision matrix", matrix),
  ),
  multi_normal_cholesky_lpdf: createMultiNormalLowerer((emitter, matrix, isSingle) => {
    // For a single vector Stan takes the lower triangle of any square matrix, and programs may rely on that.
    checkSquare(emitter, FACTOR_LABEL, matrix);
    return createFactorOperator(emitter, isSingle ? matrix : validateSquareFactor(emitter, FACTOR_LABEL, matrix));
  }),
  multi_student_t_lpdf: createMultiStudentLowerer(factorizeCovariance, SCALE_LABEL),
  multi_student_t_cholesky_lpdf: createMultiStudentLowerer(validateSquareFactor, FACTOR_LABEL),
  multi_gp_lpdf: createMultiGpLowerer(factorizeCovariance, "the kernel matrix"),
  multi_gp_cholesky_lpdf: createMultiGpLowerer(validateSquareFactor, FACTOR_LABEL),

  multi_normal_rng: (call) => drawElliptical(call, factorizeCovariance, COVARIANCE_LABEL, () => real(1)),
  multi_normal_cholesky_rng: (call) => drawElliptical(call, validateSquareFactor, FACTOR_LABEL, () => real(1)),
  multi_student_t_rng: (call) => drawStudent(call, factorizeCovariance, SCALE_LABEL),
  multi_student_t_cholesky_rng: (call) => drawStudent(call, validateSquareFactor, FACTOR_LABEL),
};
