// The Wishart and inverse Wishart distributions, of matrices and of their Cholesky factors.
import { real, type Node } from "../../../ir/node.js";
import { add, and, gt, isFiniteReal, log, mul, neg, sqrt, square, sub, sum } from "../../../ir/operators.js";
import type { Emitter } from "../../emitter.js";
import { applyFormula } from "../../formulas/call.js";
import { emitRandomDraw } from "../../formulas/inline.js";
import { emitDensitySum, type StableForm } from "../../formulas/stable-form.js";
import { asTensor, createMatrix, createScalar, type Tensor } from "../../value.js";
import type { LibraryCall, Lowerer, LowererTable } from "../call.js";
import { computeLogDeterminantByFactor } from "../linear-algebra/cholesky.js";
import { computeRowCrossProduct, multiplyMatrices } from "../linear-algebra/product.js";
import { invertLowerTriangular, solveLowerTriangular } from "../linear-algebra/triangular.js";
import { sumElements } from "../reductions.js";
import { readRealScalar } from "./arguments.js";
import { LOG_PI } from "./constants.js";
import {
  createFactorOperator,
  factorizeCovariance,
  validateSquareFactor,
  type Factorizer,
} from "./covariance-operator.js";

interface WishartParameters {
  readonly size: Node;
  readonly nu: Node;
  /** The Cholesky factor of the scale matrix. */
  readonly scale: Tensor;
}

/** Checks and returns the parameters, which are the call's last two arguments. */
function getParameters({ emitter, args }: LibraryCall, factorize: Factorizer): WishartParameters {
  const [degreesOfFreedom, input] = args.slice(-2).map(asTensor);
  const [nu, [size]] = [readRealScalar(degreesOfFreedom), input.dims];
  const minDegrees = sub(size, 1);
  emitter.checkValue(
    and(gt(nu, minDegrees), isFiniteReal(nu)),
    "degrees of freedom",
    [],
    nu,
    "finite and above ",
    minDegrees,
  );
  return { size, nu, scale: factorize(emitter, "the scale matrix", input) };
}

/** The summands of either log density. Each call of a function emits IR. */
interface DensityTerms extends Record<
  "computeLogGammaTerm" | "computeLogTwoTerm" | "computeScaleTerm" | "computeTraceTerm",
  () => Node
> {
  readonly size: Node;
  /** The Cholesky factor of the variate. */
  readonly variate: Tensor;
  /** Twice the exponent of the variate's determinant. */
  readonly power: Node;
  /** The stable form of the density of the matrix, and not of its factor. */
  readonly stableForm: StableForm;
}

/**
 * By Bartlett's decomposition, `ratio` has independent elements: roots of chi-square variates on the diagonal, and
 * standard normal ones below it. Returns the log density, except for its term in the variate's determinant.
 */
function computeStableKernel(emitter: Emitter, nu: Node, ratio: Tensor): Node {
  return emitter.ir.sum(ratio.dims[0], (k) => {
    const shape = mul(0.5, sub(nu, k));
    const diagonal = ratio.at(k, k);
    const logX = sub(mul(2, log(diagonal)), Math.LN2);
    return sum([
      applyFormula(emitter, "logGammaDensity", [shape, sub(mul(0.5, square(diagonal)), shape), logX]),
      mul(add(mul(0.5, k), 1), logX),
      mul(
        -0.5,
        emitter.ir.sum(k, (j) => add(square(ratio.at(k, j)), LOG_PI)),
      ),
    ]);
  });
}

function createDensityTerms(call: LibraryCall, factorize: Factorizer, isInverse: boolean): DensityTerms {
  const { emitter } = call;
  const { size, nu, scale } = getParameters(call, factorize);
  const input = asTensor(call.args[0]);
  emitter.checkSameShape("the variate", input, "the scale matrix", scale);
  const variate = factorize(emitter, "the variate", input);
  const applySign = (x: Node): Node => (isInverse ? neg(x) : x);
  const [numerator, denominator] = isInverse ? [scale, variate] : [variate, scale];
  return {
    size,
    variate,
    power: sub(applySign(nu), add(size, 1)),
    computeLogGammaTerm: () => neg(applyFormula(emitter, "lmgamma", [size, mul(0.5, nu)])),
    computeLogTwoTerm: () => mul(mul(-0.5 * Math.LN2, size), nu),
    computeScaleTerm: () => applySign(mul(mul(-0.5, nu), computeLogDeterminantByFactor(emitter, scale))),
    computeTraceTerm: () =>
      mul(-0.5, sumElements(emitter, createFactorOperator(emitter, denominator).computeMahalanobisTerms(numerator))),
    stableForm: {
      computeCondition: () => applyFormula(emitter, "isLargeShape", [mul(0.5, nu)]),
      computeValue: () =>
        sub(
          computeStableKernel(emitter, nu, solveLowerTriangular(emitter, denominator, numerator)),
          mul(mul(0.5, add(size, 1)), computeLogDeterminantByFactor(emitter, variate)),
        ),
      argumentIndices: [1],
    },
  };
}

const createMatrixDensityLowerer =
  (isInverse: boolean): Lowerer =>
  (call) => {
    const { variate, power, stableForm, computeLogGammaTerm, computeLogTwoTerm, computeScaleTerm, computeTraceTerm } =
      createDensityTerms(call, factorizeCovariance, isInverse);
    const computeVariateTerm = (): Node => mul(mul(0.5, power), computeLogDeterminantByFactor(call.emitter, variate));
    // Stan's inverse Wishart keeps two summands if the scale is a parameter, although they do not depend on it.
    const scaleIndices = isInverse ? [2] : [];
    const summands = [
      { computeTerm: computeLogGammaTerm, argumentIndices: [1] },
      { computeTerm: computeLogTwoTerm, argumentIndices: [1, ...scaleIndices] },
      { computeTerm: computeScaleTerm, argumentIndices: [1, 2] },
      { computeTerm: computeVariateTerm, argumentIndices: [0, 1, ...scaleIndices] },
      { computeTerm: computeTraceTerm, argumentIndices: [0, 2] },
    ];
    return createScalar(emitDensitySum(call.emitter, call.lowerSummand, summands, stableForm));
  };

/** The Jacobian of L L' is 2ᴷ times the product of L[k, k] to the power K - k, counting from 0. */
const createFactorDensityLowerer =
  (isInverse: boolean): Lowerer =>
  (call) => {
    const {
      size,
      variate,
      power,
      stableForm,
      computeLogGammaTerm,
      computeLogTwoTerm,
      computeScaleTerm,
      computeTraceTerm,
    } = createDensityTerms(call, validateSquareFactor, isInverse);
    const computeVariateTerm = (): Node =>
      call.emitter.ir.sum(size, (k) => mul(add(power, sub(size, k)), log(variate.at(k, k))));
    const computeLogJacobian = (): Node =>
      call.emitter.ir.sum(size, (k) => add(Math.LN2, mul(sub(size, k), log(variate.at(k, k)))));
    const summands = [
      {
        computeTerm: () => sum([computeLogGammaTerm(), computeLogTwoTerm(), mul(Math.LN2, size)]),
        argumentIndices: [1],
      },
      {
        computeTerm: () => sum([computeScaleTerm(), computeVariateTerm(), computeTraceTerm()]),
        argumentIndices: [0, 1, 2],
      },
    ];
    return createScalar(
      emitDensitySum(call.emitter, call.lowerSummand, summands, {
        ...stableForm,
        computeValue: () => add(stableForm.computeValue(), computeLogJacobian()),
      }),
    );
  };

/**
 * Draws the lower triangular Bartlett factor: normal variates below the diagonal, and roots of chi-square variates on
 * it.
 */
function drawBartlett(emitter: Emitter, size: Node, degreesOfFreedom: (k: Node) => Node): Tensor {
  const { ir } = emitter;
  const bartlettFactor = emitter.copy(createMatrix(size, size, () => real(0)));
  ir.loop(size, (i) => {
    ir.loop(i, (j) => bartlettFactor.set([i, j], emitRandomDraw(emitter, "std_normal_rng", [])));
    bartlettFactor.set([i, i], sqrt(emitRandomDraw(emitter, "chi_square_rng", [degreesOfFreedom(i)])));
  });
  return bartlettFactor;
}

/**
 * For a Bartlett factor B, B B' is standard Wishart if the degrees of freedom decrease along the diagonal, and B' B is
 * if they increase.
 */
function drawFactor(call: LibraryCall, factorize: Factorizer, isInverse: boolean): Tensor {
  const { emitter } = call;
  const { size, nu, scale } = getParameters(call, factorize);
  const bartlettFactor = drawBartlett(emitter, size, (k) => sub(nu, isInverse ? sub(sub(size, 1), k) : k));
  return multiplyMatrices(emitter, scale, isInverse ? invertLowerTriangular(emitter, bartlettFactor) : bartlettFactor);
}

export const wishartDistributions: LowererTable = {
  wishart_lpdf: createMatrixDensityLowerer(false),
  inv_wishart_lpdf: createMatrixDensityLowerer(true),
  wishart_cholesky_lpdf: createFactorDensityLowerer(false),
  inv_wishart_cholesky_lpdf: createFactorDensityLowerer(true),
  wishart_rng: (call) => computeRowCrossProduct(call.emitter, drawFactor(call, factorizeCovariance, false)),
  inv_wishart_rng: (call) => computeRowCrossProduct(call.emitter, drawFactor(call, factorizeCovariance, true)),
  wishart_cholesky_rng: (call) => drawFactor(call, validateSquareFactor, false),
  inv_wishart_cholesky_rng: (call) => drawFactor(call, validateSquareFactor, true),
};
