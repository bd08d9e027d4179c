// The Gaussian dynamic linear model, whose density the Kalman filter gives.
import { int, real, type Node } from "../../../ir/node.js";
import { abs, add, detach, mul, sub } from "../../../ir/operators.js";
import type { Emitter, WritableTensor } from "../../emitter.js";
import {
  createMatrix,
  createMatrixShape,
  createScalar,
  createVector,
  createVectorShape,
  mapElements,
  type Shape,
  type Tensor,
} from "../../value.js";
import type { LibraryCall, LowererTable } from "../call.js";
import { CONSTRAINT_TOLERANCE } from "../constraints/structure.js";
import { checkElements } from "../domains.js";
import { addToDiagonal } from "../dot-products.js";
import {
  computeCholeskyFactor,
  computeLogDeterminantByFactor,
  factorizeSymmetric,
} from "../linear-algebra/cholesky.js";
import { computeCrossProduct, multiplyMatrices } from "../linear-algebra/product.js";
import { solveLowerTriangular } from "../linear-algebra/triangular.js";
import { transposeTensor } from "../operators.js";
import { sumElements, sumSquares } from "../reductions.js";
import { getDiagonal } from "../views.js";
import { getArgumentIndices, materializeArguments } from "./arguments.js";
import { HALF_LOG_TWO_PI } from "./constants.js";

/** The normal distribution of the state, given the observations so far. */
interface KalmanState {
  readonly mean: WritableTensor;
  readonly covariance: WritableTensor;
}

/** Checks that `a` is positive definite after adding a tolerance to its diagonal. */
function checkSemidefinite(emitter: Emitter, name: string, a: Tensor): void {
  const detached = mapElements(a, detach);
  const trace = sumElements(emitter, mapElements(getDiagonal(emitter, detached), abs));
  computeCholeskyFactor(
    emitter,
    name,
    addToDiagonal(emitter, detached, createScalar(add(mul(CONSTRAINT_TOLERANCE, trace), 1e-300))),
  );
}

function predictState(emitter: Emitter, { mean, covariance }: KalmanState, g: Tensor, w: Tensor): void {
  emitter.fill(mean, multiplyMatrices(emitter, g, mean));
  const propagated = multiplyMatrices(emitter, multiplyMatrices(emitter, g, covariance), transposeTensor(emitter, g));
  // Symmetrizing stops rounding errors from accumulating between the two triangles.
  emitter.fill(covariance, { at: (i, j) => add(mul(0.5, add(propagated.at(i, j), propagated.at(j, i))), w.at(i, j)) });
}

/** Conditions the state on y ~ normal(F' state, V), and returns the log density of y without its constant. */
function updateState(emitter: Emitter, { mean, covariance }: KalmanState, y: Tensor, f: Tensor, v: Tensor): Node {
  const [size] = y.dims;
  const loadings = transposeTensor(emitter, f);
  const crossCovariance = multiplyMatrices(emitter, loadings, covariance);
  const explained = multiplyMatrices(emitter, crossCovariance, f);
  const variance = createMatrix(size, size, (i, j) => add(explained.at(i, j), v.at(i, j)));
  const factor = factorizeSymmetric(emitter, "the covariance of a forecast", variance);
  const forecast = multiplyMatrices(emitter, loadings, mean);
  const error = createVector(size, (i) => sub(y.at(i), forecast.at(i)));
  const [z, gain] = [
    solveLowerTriangular(emitter, factor, error),
    solveLowerTriangular(emitter, factor, crossCovariance),
  ];
  const [step, reduction] = [
    multiplyMatrices(emitter, transposeTensor(emitter, gain), z),
    computeCrossProduct(emitter, gain),
  ];
  emitter.fill(mean, { at: (i) => add(mean.at(i), step.at(i)) });
  emitter.fill(covariance, { at: (i, j) => sub(covariance.at(i, j), reduction.at(i, j)) });
  return mul(-0.5, add(computeLogDeterminantByFactor(emitter, factor), sumSquares(emitter, z)));
}

function lowerDynamicLinearModel(call: LibraryCall): Tensor {
  const { emitter } = call;
  const { ir } = emitter;
  const [y, f, g, v, w, m0, c0] = materializeArguments(call);
  const [[seriesCount, timeCount], [stateCount]] = [y.dims, g.dims];
  const stateShape = createMatrixShape(stateCount, stateCount);
  const expected: [string, Tensor, Shape][] = [
    ["y", y, y],
    ["F", f, createMatrixShape(stateCount, seriesCount)],
    ["G", g, stateShape],
    ["V", v, v.isMatrix ? createMatrixShape(seriesCount, seriesCount) : createVectorShape(seriesCount)],
    ["W", w, stateShape],
    ["m0", m0, createVectorShape(stateCount)],
    ["C0", c0, stateShape],
  ];
  for (const [name, input, shape] of expected) {
    emitter.checkSameShape(name, input, `a ${name} that matches y and G`, shape);
    checkElements(emitter, name, input, "finite");
  }
  if (v.isMatrix) checkSemidefinite(emitter, "V", v);
  else checkElements(emitter, "V", v, "zero or more");
  checkSemidefinite(emitter, "W", w);
  checkSemidefinite(emitter, "C0", c0);

  const runFilter = (): Node => {
    const state = { mean: emitter.copy(m0, "mean"), covariance: emitter.copy(c0, "covariance") };
    // With independent errors the series can be taken one at a time, and no matrix is factored.
    const updateWithSeries = (t: Node, k: Node): Node => {
      const one = int(1);
      const loading = emitter.copy(createMatrix(stateCount, one, (i) => f.at(i, k)));
      const [value, variance] = [createVector(one, () => y.at(k, t)), createMatrix(one, one, () => v.at(k))];
      return updateState(emitter, state, value, loading, variance);
    };
    return ir.sum(timeCount, (t) => {
      predictState(emitter, state, g, w);
      const column = createVector(seriesCount, (k) => y.at(k, t));
      return v.isMatrix
        ? updateState(emitter, state, column, f, v)
        : ir.sum(seriesCount, (k) => updateWithSeries(t, k));
    });
  };
  const computeConstant = (): Node => mul(mul(real(-HALF_LOG_TWO_PI), seriesCount), timeCount);
  return createScalar(
    add(call.lowerSummand(computeConstant, []), call.lowerSummand(runFilter, getArgumentIndices(call))),
  );
}

export const stateSpace: LowererTable = { gaussian_dlm_obs_lpdf: lowerDynamicLinearModel };
