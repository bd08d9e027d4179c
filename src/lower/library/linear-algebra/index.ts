// Stan's functions of dense real matrices: their argument checks, and their definitions in terms of simpler operations.
import type { Node } from "../../../ir/node.js";
import { add, ge, isFiniteReal, mul } from "../../../ir/operators.js";
import { toOneBased, type Emitter } from "../../emitter.js";
import { asScalar, asTensor, createMatrix, createScalar, mapElements, type Tensor, type Value } from "../../value.js";
import type { Lowerer, LowererTable } from "../call.js";
import { transposeTensor } from "../operators.js";
import { checkLowerTriangular, checkMultipliable, checkSquare, checkSymmetric } from "./checks.js";
import { computeCholeskyFactor, computeLogDeterminantByFactor, invertByFactor, solveByFactor } from "./cholesky.js";
import { computeDeterminant, computeLogDeterminant, invertMatrix, solveLinearSystem } from "./lu.js";
import { computeMatrixExponential, computeMatrixPower } from "./matrix-functions.js";
import { computeCrossProduct, computeRowCrossProduct, multiplyLowerByTranspose, multiplyMatrices } from "./product.js";
import { solveLowerTransposed, solveLowerTriangular } from "./triangular.js";

type LinearSolver = (emitter: Emitter, a: Tensor, b: Tensor) => Tensor;

/** Materializes the arguments, since nearly all these functions read each element more than once. */
const createDenseLowerer =
  (lower: (emitter: Emitter, ...args: Tensor[]) => Value): Lowerer =>
  ({ emitter, args }) =>
    lower(emitter, ...args.map((arg) => emitter.materialize(asTensor(arg))));

const createSquareLowerer = (lower: (emitter: Emitter, ...args: Tensor[]) => Value): Lowerer =>
  createDenseLowerer((emitter, a, ...others) => {
    checkSquare(emitter, "the matrix", a);
    return lower(emitter, a, ...others);
  });

const createLeftDivisionLowerer = (divide: LinearSolver): Lowerer =>
  createDenseLowerer((emitter, a, b) => {
    checkSquare(emitter, "the divisor", a);
    checkMultipliable(emitter, "the divisor", a, "the dividend", b);
    return divide(emitter, a, b);
  });

/** B A⁻¹ is the transpose of A'⁻¹ B'. */
const createRightDivisionLowerer = (divideByTransposed: LinearSolver): Lowerer =>
  createDenseLowerer((emitter, b, a) => {
    checkSquare(emitter, "the divisor", a);
    checkMultipliable(emitter, "the dividend", b, "the divisor", a);
    return transposeTensor(emitter, divideByTransposed(emitter, a, transposeTensor(emitter, b)));
  });

const solveDefinite: LinearSolver = (emitter, a, b) =>
  solveByFactor(emitter, computeCholeskyFactor(emitter, "the divisor", a), b);

const sumProducts = (emitter: Emitter, a: Tensor, b: Tensor): Node =>
  emitter.emitSum(a, (...indices) => mul(a.at(...indices), b.at(...indices)));

/** A B, where A is square. */
function multiplyBySquareMatrix(emitter: Emitter, a: Tensor, b: Tensor): Tensor {
  checkSquare(emitter, "A", a);
  checkMultipliable(emitter, "A", a, "B", b);
  return multiplyMatrices(emitter, a, b);
}

const computeQuadraticFormTrace = (emitter: Emitter, a: Tensor, b: Tensor): Tensor =>
  createScalar(sumProducts(emitter, b, multiplyBySquareMatrix(emitter, a, b)));

const computeQuadraticForm = (emitter: Emitter, a: Tensor, b: Tensor): Tensor =>
  b.isMatrix
    ? multiplyMatrices(emitter, transposeTensor(emitter, b), multiplyBySquareMatrix(emitter, a, b))
    : computeQuadraticFormTrace(emitter, a, b);

function multiplyByExponential(emitter: Emitter, a: Tensor, b: Tensor): Tensor {
  checkSquare(emitter, "A", a);
  return multiplyBySquareMatrix(emitter, computeMatrixExponential(emitter, a), b);
}

export const linearAlgebra: LowererTable = {
  crossprod: createDenseLowerer((emitter, a) => computeCrossProduct(emitter, a)),
  tcrossprod: createDenseLowerer((emitter, a) => computeRowCrossProduct(emitter, a)),
  multiply_lower_tri_self_transpose: ({ emitter, args }) => multiplyLowerByTranspose(emitter, asTensor(args[0])),

  quad_form: createDenseLowerer(computeQuadraticForm),
  quad_form_sym: createDenseLowerer((emitter, a, b) => {
    checkSymmetric(emitter, "A", a);
    const form = computeQuadraticForm(emitter, a, b);
    return b.isMatrix
      ? createMatrix(b.dims[1], b.dims[1], (i, j) => mul(0.5, add(form.at(i, j), form.at(j, i))))
      : form;
  }),
  quad_form_diag: createSquareLowerer((emitter, a, v) => {
    emitter.checkSameSize("the number of rows of the matrix", a.dims[0], "the size of the vector", v.dims[0]);
    // This grouping keeps a symmetric matrix exactly symmetric.
    return createMatrix(a.dims[0], a.dims[1], (i, j) => mul(a.at(i, j), mul(v.at(i), v.at(j))));
  }),
  trace_quad_form: createDenseLowerer(computeQuadraticFormTrace),
  trace_gen_quad_form: createDenseLowerer((emitter, d, a, b) => {
    checkSquare(emitter, "D", d);
    checkMultipliable(emitter, "B", b, "D", d);
    return createScalar(
      sumProducts(
        emitter,
        multiplyBySquareMatrix(emitter, a, b),
        multiplyMatrices(emitter, b, transposeTensor(emitter, d)),
      ),
    );
  }),
  trace_dot: ({ emitter, args }) => {
    const [a, b] = args.map(asTensor);
    checkMultipliable(emitter, "A", a, "B", b);
    checkMultipliable(emitter, "B", b, "A", a);
    return createScalar(sumProducts(emitter, a, transposeTensor(emitter, b)));
  },

  mdivide_left: createLeftDivisionLowerer((emitter, a, b) => solveLinearSystem(emitter, a, b)),
  mdivide_right: createRightDivisionLowerer((emitter, a, b) =>
    solveLinearSystem(emitter, transposeTensor(emitter, a), b),
  ),
  mdivide_left_spd: createLeftDivisionLowerer(solveDefinite),
  mdivide_right_spd: createRightDivisionLowerer(solveDefinite),
  mdivide_left_tri_low: createLeftDivisionLowerer((emitter, l, b) => solveLowerTriangular(emitter, l, b)),
  mdivide_right_tri_low: createRightDivisionLowerer((emitter, l, b) => solveLowerTransposed(emitter, l, b)),

  cholesky_decompose: createDenseLowerer((emitter, a) => computeCholeskyFactor(emitter, "the matrix", a)),
  inverse: createSquareLowerer((emitter, a) => invertMatrix(emitter, a)),
  inverse_spd: createDenseLowerer((emitter, a) =>
    invertByFactor(emitter, computeCholeskyFactor(emitter, "the matrix", a)),
  ),
  chol2inv: createSquareLowerer((emitter, l) => {
    checkLowerTriangular(emitter, "L", l);
    return invertByFactor(emitter, l);
  }),
  determinant: createSquareLowerer((emitter, a) => createScalar(computeDeterminant(emitter, a))),
  log_determinant: createSquareLowerer((emitter, a) => createScalar(computeLogDeterminant(emitter, a))),
  log_determinant_spd: createDenseLowerer((emitter, a) =>
    createScalar(computeLogDeterminantByFactor(emitter, computeCholeskyFactor(emitter, "the matrix", a))),
  ),

  matrix_exp: createSquareLowerer((emitter, a) => computeMatrixExponential(emitter, a)),
  matrix_exp_multiply: createDenseLowerer(multiplyByExponential),
  scale_matrix_exp_multiply: createDenseLowerer((emitter, t, a, b) => {
    const scaled = mapElements(a, (x) => mul(t.at(), x));
    return multiplyByExponential(emitter, scaled, b);
  }),
  matrix_power: createSquareLowerer((emitter, a, n) => {
    const exponent = asScalar(n);
    emitter.checkValue(ge(exponent, 0), "the power", [], exponent, "at least 0");
    emitter.forEach(a, (i, j) =>
      emitter.checkValue(isFiniteReal(a.at(i, j)), "A", toOneBased([i, j]), a.at(i, j), "finite"),
    );
    return computeMatrixPower(emitter, a, exponent);
  }),
};
