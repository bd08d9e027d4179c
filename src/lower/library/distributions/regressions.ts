// Generalized linear models: a density applied to x β + α.
import { real, type Node } from "../../../ir/node.js";
import { add, log, mul, neg, select, sub } from "../../../ir/operators.js";
import { toOneBased, type Emitter } from "../../emitter.js";
import { applyFormula } from "../../formulas/call.js";
import { emitRandomDraw } from "../../formulas/inline.js";
import { asTensor, createScalar, createTensor, createVector, type Shape, type Tensor } from "../../value.js";
import { getBroadcastElement } from "../broadcast.js";
import type { LibraryCall, Lowerer, LowererTable } from "../call.js";
import { checkMultipliable } from "../linear-algebra/checks.js";
import { multiplyMatrices } from "../linear-algebra/product.js";
import { asMatrix, computeDotProduct, transposeTensor } from "../operators.js";
import { getCheckedOutcome } from "./arguments.js";
import { convertLogitsToLogProbabilities, lowerCategoricalLogit } from "./categorical.js";
import { lowerOrderedLogistic } from "./ordinal.js";

/** Returns x β, where x is the argument at `argumentIndex`. If x is a row vector, all observations share the result. */
function computeLinearTerm({ emitter, args, typedArgs }: LibraryCall, argumentIndex: number, beta: Tensor): Tensor {
  const input = asTensor(args[argumentIndex]);
  const x = typedArgs[argumentIndex].type.kind === "vector" ? asMatrix(emitter, input, "column") : input;
  checkMultipliable(emitter, "the predictors", x, "the coefficients", beta);
  if (x.isMatrix) return multiplyMatrices(emitter, x, beta);
  return beta.isMatrix
    ? multiplyMatrices(emitter, transposeTensor(emitter, beta), x)
    : createScalar(computeDotProduct(emitter, x, beta));
}

/**
 * Returns the common shape of the containers, with one element per observation. Each key names a count, for messages.
 */
function getObservationShape(emitter: Emitter, shapesByName: Record<string, Shape | undefined>): Shape {
  const containers = Object.entries(shapesByName).filter(([, shape]) => shape?.dims.length) as [string, Shape][];
  for (const [name, { dims }] of containers.slice(1))
    emitter.checkSameSize(`the number of ${name}`, dims[0], `that of ${containers[0][0]}`, containers[0][1].dims[0]);
  return { dims: containers[0]?.[1].dims.slice(0, 1) ?? [], isMatrix: false };
}

/**
 * The call's arguments are those of the scalar `density`, with (x, α, β) replacing the one at `argumentIndex`.
 * `computeProptoCorrection` returns a term that is added for each observation if `~` drops constants.
 */
const createGlmLowerer =
  (
    density: string,
    argumentIndex: number,
    computeProptoCorrection?: (call: LibraryCall, elements: Node[]) => Node,
  ): Lowerer =>
  (call) => {
    const { emitter } = call;
    const args = call.args.map(asTensor);
    const [alpha, beta, dispersion] = args.slice(argumentIndex + 1);
    const linear = computeLinearTerm(call, argumentIndex, beta);
    const shape = getObservationShape(emitter, {
      "rows of the predictors": linear,
      variates: args[0],
      "numbers of trials": argumentIndex > 1 ? args[1] : undefined,
      intercepts: alpha,
      "scales or precisions": dispersion,
    });
    const predictor = createTensor("real", shape, (...n) =>
      add(getBroadcastElement(linear, ...n), getBroadcastElement(alpha, ...n)),
    );
    const input = args.toSpliced(argumentIndex, 3, predictor);
    const toCallIndices = (k: number): number[] =>
      k < argumentIndex ? [k] : k === argumentIndex ? [k, k + 1, k + 2] : [k + 2];
    const term = (...n: Node[]): Node => {
      const elements = input.map((arg) => getBroadcastElement(arg, ...n));
      const value = applyFormula(emitter, density, elements, {
        elementIndices: input.map(({ dims }) => (dims.length > 0 ? toOneBased(n) : undefined)),
        lowerSummand: (computeTerm, argumentIndices) =>
          call.lowerSummand(computeTerm, argumentIndices.flatMap(toCallIndices)),
      });
      return computeProptoCorrection
        ? add(value, select(call.context.propto, computeProptoCorrection(call, elements), 0))
        : value;
    };
    return createScalar(emitter.emitSum(shape, term));
  };

/** Stan splits this density into different summands from `neg_binomial_2_log`: log n! and φ log φ are separate. */
function regroupNegativeBinomial({ emitter, typedArgs }: LibraryCall, [n, , phi]: Node[]): Node {
  if (!typedArgs[4].isData) return applyFormula(emitter, "lgamma", [add(n, 1)]);
  return typedArgs.every(({ isData }) => isData) ? real(0) : neg(mul(phi, log(phi)));
}

function lowerCategoricalGlm(call: LibraryCall): Tensor {
  const { emitter } = call;
  const [y, x, intercepts, beta] = call.args.map(asTensor);
  const alpha = emitter.materialize(intercepts);
  const [categories] = alpha.dims;
  emitter.checkSameSize("the number of intercepts", categories, "that of columns of the coefficients", beta.dims[1]);
  const linear = computeLinearTerm(call, 1, beta);
  const getLogits = (...n: Node[]): Tensor => createVector(categories, (k) => add(linear.at(...n, k), alpha.at(k)));
  if (!x.isMatrix) return createScalar(lowerCategoricalLogit(call, y, getLogits(), [1, 2, 3]));
  const term = (n: Node): Node => {
    const k = sub(getCheckedOutcome(emitter, y, [n], 1, categories), 1);
    const logTheta = convertLogitsToLogProbabilities(emitter, getLogits(n));
    return call.lowerSummand(() => logTheta.at(k), [1, 2, 3]);
  };
  return createScalar(
    emitter.emitSum(getObservationShape(emitter, { "rows of the predictors": x, variates: y }), term),
  );
}

export const regressions: LowererTable = {
  bernoulli_logit_glm_lpmf: createGlmLowerer("bernoulli_logit_lpmf", 1),
  binomial_logit_glm_lpmf: createGlmLowerer("binomial_logit_lpmf", 2),
  poisson_log_glm_lpmf: createGlmLowerer("poisson_log_lpmf", 1),
  neg_binomial_2_log_glm_lpmf: createGlmLowerer("neg_binomial_2_log_lpmf", 1, regroupNegativeBinomial),
  normal_id_glm_lpdf: createGlmLowerer("normal_lpdf", 1),
  categorical_logit_glm_lpmf: lowerCategoricalGlm,

  ordered_logistic_glm_lpmf(call) {
    const { emitter } = call;
    const [y, , beta, cuts] = call.args.map(asTensor);
    const linear = computeLinearTerm(call, 1, beta);
    getObservationShape(emitter, { "rows of the predictors": linear, variates: y });
    return createScalar(lowerOrderedLogistic(call, y, linear, emitter.materialize(cuts)));
  },

  bernoulli_logit_glm_rng(call) {
    const { emitter } = call;
    const [, alpha, beta] = call.args.map(asTensor);
    const linear = computeLinearTerm(call, 0, beta);
    const shape = getObservationShape(emitter, { "rows of the predictors": linear, intercepts: alpha });
    const draw = (n: Node): Node =>
      emitRandomDraw(emitter, "bernoulli_logit_rng", [add(getBroadcastElement(linear, n), alpha.at(n))]);
    return emitter.copy(createTensor("int", shape, draw));
  },
};
