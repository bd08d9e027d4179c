// The LKJ distribution of correlation matrices (Lewandowski, Kurowicka and Joe, J. Multivariate Analysis 100, 2009).
import type { Node } from "../../../ir/node.js";
import { add, div, log, max, mul, sqrt, sub, sum } from "../../../ir/operators.js";
import { toOneBased, type Emitter } from "../../emitter.js";
import { applyFormula } from "../../formulas/call.js";
import { emitRandomDraw } from "../../formulas/inline.js";
import { emitStableBranch } from "../../formulas/stable-form.js";
import { asTensor, createMatrix, createMatrixShape, createScalar, createVector, type Tensor } from "../../value.js";
import type { LibraryCall, LowererTable } from "../call.js";
import { checkCorrelationMatrix, fillCorrelationFactor } from "../constraints/structure-matrices.js";
import { checkElements } from "../domains.js";
import { checkSquare } from "../linear-algebra/checks.js";
import { computeLogDeterminantByFactor } from "../linear-algebra/cholesky.js";
import { computeRowCrossProduct } from "../linear-algebra/product.js";
import { materializeArguments, readRealScalar } from "./arguments.js";
import { LOG_PI } from "./constants.js";
import { validateSquareFactor } from "./covariance-operator.js";

/** Checks and returns the shape parameter, which is the call's last argument. */
function getShapeParameter({ emitter, args }: LibraryCall): Node {
  const shape = asTensor(args.at(-1)!);
  checkElements(emitter, "shape", shape, "positive and finite");
  return readRealScalar(shape);
}

function computeLogNormalizer(emitter: Emitter, size: Node, eta: Node): Node {
  const offDiagonalCount = max(sub(size, 1), 0);
  const maxShape = add(eta, mul(0.5, offDiagonalCount));
  const logFactor = sub(applyFormula(emitter, "lgamma", [maxShape]), 0.5 * LOG_PI);
  const direct = sub(
    mul(offDiagonalCount, logFactor),
    applyFormula(emitter, "lmgamma", [offDiagonalCount, sub(maxShape, 0.5)]),
  );
  const computeStable = (): Node =>
    emitter.ir.sum(offDiagonalCount, (k) => {
      const step = mul(0.5, add(k, 1));
      return sub(applyFormula(emitter, "logGammaRatio", [sub(maxShape, step), step]), mul(step, LOG_PI));
    });
  return emitStableBranch(emitter, applyFormula(emitter, "isLargeShape", [eta]), computeStable, direct);
}

/** `factor` is the Cholesky factor that derives from the call's first argument. */
function computeLogDensity(call: LibraryCall, factor: Tensor, computeKernel: (eta: Node) => Node): Node {
  const [eta, last] = [getShapeParameter(call), call.args.length - 1];
  return add(
    call.lowerSummand(() => computeLogNormalizer(call.emitter, factor.dims[0], eta), [last]),
    call.lowerSummand(() => computeKernel(eta), [0, last]),
  );
}

function computeCorrelationDensity(call: LibraryCall, correlations: Tensor): Node {
  const { emitter } = call;
  const factor = checkCorrelationMatrix(emitter, ["the variate"], correlations);
  return computeLogDensity(call, factor, (eta) => mul(sub(eta, 1), computeLogDeterminantByFactor(emitter, factor)));
}

/** The partial correlations are independent, with symmetric beta distributions. */
function drawFactor(call: LibraryCall): Tensor {
  const { emitter } = call;
  const [size, eta] = [asTensor(call.args[0]).at(), getShapeParameter(call)];
  emitter.checkSizes("the matrix", [size, size]);
  const factor = emitter.allocate("factor", createMatrixShape(size, size));
  fillCorrelationFactor(emitter, factor, (_, j) => {
    const shape = add(eta, mul(0.5, sub(sub(size, 2), j)));
    return mul(0.5, emitRandomDraw(emitter, "drawBetaLogit", [shape, shape]));
  });
  return factor;
}

export const correlationDistributions: LowererTable = {
  lkj_corr_lpdf: (call) => createScalar(computeCorrelationDensity(call, materializeArguments(call)[0])),

  lkj_corr_cholesky_lpdf(call) {
    const { emitter } = call;
    const factor = validateSquareFactor(emitter, "the variate", asTensor(call.args[0]));
    const [size] = factor.dims;
    const computeKernel = (eta: Node): Node =>
      emitter.ir.sum(sub(size, 1), (k) =>
        mul(add(mul(2, eta), sub(sub(size, k), 4)), log(factor.at(add(k, 1), add(k, 1)))),
      );
    return createScalar(computeLogDensity(call, factor, computeKernel));
  },

  /** As in Stan: lognormal standard deviations and LKJ correlations, with no Jacobian for the decomposition. */
  lkj_cov_lpdf(call) {
    const { emitter } = call;
    const [y, mu, sigma] = materializeArguments(call);
    const [size] = y.dims;
    checkSquare(emitter, "the variate", y);
    emitter.checkSameSize("the size of the variate", size, "the number of locations", mu.dims[0]);
    emitter.checkSameSize("the size of the variate", size, "the number of scales", sigma.dims[0]);
    checkElements(emitter, "variate", y, "finite");
    const sds = emitter.copy(createVector(size, (k) => sqrt(y.at(k, k))));
    const scaleDensity = emitter.emitSum(sds, (k) =>
      applyFormula(emitter, "lognormal_lpdf", [sds.at(k), mu.at(k), sigma.at(k)], {
        elementIndices: [[k, k], [k], [k]].map(toOneBased),
        lowerSummand: call.lowerSummand,
      }),
    );
    const correlations = emitter.copy(createMatrix(size, size, (i, j) => div(y.at(i, j), mul(sds.at(i), sds.at(j)))));
    return createScalar(sum([scaleDensity, computeCorrelationDensity(call, correlations)]));
  },

  lkj_corr_rng: (call) => computeRowCrossProduct(call.emitter, drawFactor(call)),
  lkj_corr_cholesky_rng: drawFactor,
};
