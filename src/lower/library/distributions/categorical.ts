// The categorical, multinomial and Dirichlet distributions.
import { int, real, type Node } from "../../../ir/node.js";
import { add, div, exp, gt, le, log, max, mul, select, sub, toInt, toReal } from "../../../ir/operators.js";
import type { Emitter } from "../../emitter.js";
import { applyFormula } from "../../formulas/call.js";
import { emitRandomDraw } from "../../formulas/inline.js";
import { emitDensitySum } from "../../formulas/stable-form.js";
import { asTensor, createScalar, createVector, mapElements, type Tensor } from "../../value.js";
import type { LibraryCall, Lowerer, LowererTable } from "../call.js";
import { checkSimplex } from "../constraints/structure-vectors.js";
import { checkElements } from "../domains.js";
import { computeCumulativeSum, sumElements } from "../reductions.js";
import { computeLogSoftmax, computeSoftmax } from "../softmax.js";
import {
  checkVectorSize,
  countVectorPairs,
  forEachVector,
  getCheckedOutcome,
  getVector,
  getVectorSize,
  isArrayOfVectors,
  materializeArguments,
} from "./arguments.js";
import {
  computeStableDirichlet,
  computeStableDirichletMultinomial,
  computeStableMultinomial,
  sumCounts,
} from "./stable-categorical.js";

const lgamma = (emitter: Emitter, x: Node): Node => applyFormula(emitter, "lgammaPositive", [x]);

function checkProbabilities(emitter: Emitter, theta: Tensor): Tensor {
  checkSimplex(emitter, ["the vector of probabilities"], theta);
  return theta;
}

/** Returns a check of the maximum logit. It rejects NaN, and -Infinity, where every probability would be 0. */
function createLogitCheck(emitter: Emitter, beta: Tensor): (largest: Node) => void {
  emitter.emitFatalCheck(gt(beta.dims[0], 0), "there must be at least one category");
  return (largest) =>
    emitter.checkValue(gt(largest, -Infinity), "the largest log odds", [], largest, "above -Infinity");
}

export const convertLogitsToLogProbabilities = (emitter: Emitter, beta: Tensor): Tensor =>
  computeLogSoftmax(emitter, beta, createLogitCheck(emitter, beta));

function checkConcentrations(emitter: Emitter, alpha: Tensor): Tensor {
  checkElements(emitter, "concentration", alpha, "positive and finite");
  return alpha;
}

/** Counts each category. For data this runs once, in the setup, so the density has no cost per observation. */
function countCategories(emitter: Emitter, variate: Tensor, categories: Node): Tensor {
  const counts = emitter.copy(
    createVector(categories, () => real(0)),
    "counts",
  );
  emitter.forEach(variate, (n) =>
    counts.set([sub(getCheckedOutcome(emitter, variate, [n], 1, categories), 1)], real(1), true),
  );
  return counts;
}

const computeLogProbabilityKernel = (emitter: Emitter, counts: Tensor, logTheta: Tensor): Node =>
  emitter.emitSum(logTheta, (k) => applyFormula(emitter, "computeLogCountPower", [counts.at(k), logTheta.at(k)]));

const computeProbabilityKernel = (emitter: Emitter, counts: Tensor, theta: Tensor): Node =>
  computeLogProbabilityKernel(emitter, counts, mapElements(theta, log));

function computeConcentrationKernel(emitter: Emitter, counts: Tensor, alpha: Tensor): Node {
  const computeLogRising = (x: Node, n: Node): Node => applyFormula(emitter, "logRisingFactorial", [x, n]);
  const element = emitter.emitSum(alpha, (k) => computeLogRising(alpha.at(k), counts.at(k)));
  return select(
    gt(alpha.dims[0], 0),
    sub(element, computeLogRising(sumElements(emitter, alpha), sumElements(emitter, counts))),
    0,
  );
}

/** `argumentIndices` are those of the call's arguments on which `beta` depends. */
export function lowerCategoricalLogit(
  call: LibraryCall,
  variate: Tensor,
  beta: Tensor,
  argumentIndices: number[],
): Node {
  const { emitter } = call;
  const [categories] = beta.dims;
  const logTheta = convertLogitsToLogProbabilities(emitter, variate.dims.length > 0 ? emitter.materialize(beta) : beta);
  if (variate.dims.length > 0) {
    const counts = countCategories(emitter, variate, categories);
    return call.lowerSummand(() => computeLogProbabilityKernel(emitter, counts, logTheta), argumentIndices);
  }
  const k = sub(getCheckedOutcome(emitter, variate, [], 1, categories), 1);
  return call.lowerSummand(() => logTheta.at(k), argumentIndices);
}

/** Checks a parameter, and returns it in the form that the density or generator uses. */
type ParameterConversion = (emitter: Emitter, parameter: Tensor) => Tensor;

/** Of the multinomial coefficient, Stan's Dirichlet-multinomial `~` drops only log N - sum(log n), over counts above 0. */
function computeDroppedCoefficient(emitter: Emitter, counts: Tensor): Node {
  const computeLogCount = (n: Node): Node => log(max(n, real(1)));
  return sub(
    computeLogCount(sumElements(emitter, counts)),
    emitter.emitSum(counts, (k) => computeLogCount(counts.at(k))),
  );
}

interface CountsDensity {
  readonly convertParameter: ParameterConversion;
  readonly computeKernel: (emitter: Emitter, counts: Tensor, parameter: Tensor) => Node;
  readonly computeStable: (emitter: Emitter, counts: Tensor, parameter: Tensor) => Node;
  /** Returns the part of the log multinomial coefficient that `~` drops. By default it drops all of it. */
  readonly computeDropped?: (emitter: Emitter, counts: Tensor) => Node;
}

const createCountsDensityLowerer =
  ({ convertParameter, computeKernel, computeStable, computeDropped }: CountsDensity): Lowerer =>
  (call) => {
    const { emitter } = call;
    const [counts, parameter] = materializeArguments(call);
    emitter.checkSameSize("the number of counts", counts.dims[0], "that of categories", parameter.dims[0]);
    checkElements(emitter, "count", counts, "zero or more");
    const checked = convertParameter(emitter, parameter);
    const computeLogFactorial = (n: Node): Node => applyFormula(emitter, "lgamma", [add(n, real(1))]);
    const computeLogCoefficient = (): Node =>
      sub(
        computeLogFactorial(sumElements(emitter, counts)),
        emitter.emitSum(counts, (k) => computeLogFactorial(counts.at(k))),
      );
    const computeKeptCoefficient = (): Node =>
      computeDropped ? sub(computeLogCoefficient(), computeDropped(emitter, counts)) : real(0);
    const summands = [
      { computeTerm: () => computeDropped?.(emitter, counts) ?? computeLogCoefficient(), argumentIndices: [] },
      {
        computeTerm: () => add(computeKeptCoefficient(), computeKernel(emitter, counts, checked)),
        argumentIndices: [1],
      },
    ];
    return createScalar(
      emitDensitySum(emitter, call.lowerSummand, summands, {
        computeCondition: () => applyFormula(emitter, "isLargeCount", [sumCounts(emitter, counts)]),
        computeValue: () => computeStable(emitter, counts, checked),
        argumentIndices: computeDropped ? [1] : [],
      }),
    );
  };

/** Draws a zero-based category with probability proportional to `weights`. A category of weight 0 is never drawn. */
export function drawCategory(emitter: Emitter, weights: Tensor): Node {
  const sums = computeCumulativeSum(emitter, weights);
  const last = sub(weights.dims[0], 1);
  const point = mul(emitRandomDraw(emitter, "uniform_rng", [0, 1]), sums.at(last));
  return emitter.ir.sum(last, (k) => toInt(le(sums.at(k), point)), "int");
}

/** Draws multinomial counts as conditional binomials of the remaining trials, from the last category to the first. */
function drawCounts(emitter: Emitter, weights: Tensor, trials: Node): Tensor {
  const { ir } = emitter;
  const sums = computeCumulativeSum(emitter, weights);
  const getConditionalProbability = (k: Node): Node => select(gt(sums.at(k), 0), div(weights.at(k), sums.at(k)), 0);
  const counts = emitter.allocate("counts", weights, "int");
  const remainingTrials = ir.declareScalar("remaining_trials", trials);
  emitter.forEach(weights, (step) => {
    const k = sub(sub(weights.dims[0], 1), step);
    const count = toInt(
      emitRandomDraw(emitter, "binomial_rng", [ir.read(remainingTrials), getConditionalProbability(k)]),
    );
    counts.set([k], count);
    ir.decrement(remainingTrials, count);
  });
  return counts;
}

/** The gamma variates are on the log scale, since with small concentrations they could all underflow to 0. */
function drawDirichlet(emitter: Emitter, alpha: Tensor): Tensor {
  const logGammas = mapElements(checkConcentrations(emitter, alpha), (a) =>
    emitRandomDraw(emitter, "drawLogGamma", [a]),
  );
  return computeSoftmax(emitter, emitter.copy(logGammas));
}

const convertLogitsToProbabilities: ParameterConversion = (emitter, beta) =>
  computeSoftmax(emitter, beta, createLogitCheck(emitter, beta));

const createCategoryRngLowerer =
  (probabilities: ParameterConversion): Lowerer =>
  (call) =>
    createScalar(add(drawCategory(call.emitter, probabilities(call.emitter, materializeArguments(call)[0])), 1));

const createCountsRngLowerer =
  (probabilities: ParameterConversion): Lowerer =>
  (call) => {
    const [parameter, trials] = materializeArguments(call);
    checkElements(call.emitter, "number of trials", trials, "zero or more");
    return drawCounts(call.emitter, probabilities(call.emitter, parameter), trials.at());
  };

function lowerDirichlet(call: LibraryCall): Tensor {
  const { emitter } = call;
  const [theta, alpha] = materializeArguments(call);
  const count = countVectorPairs(emitter, theta, "concentration", alpha);
  const size = getVectorSize(isArrayOfVectors(alpha) ? theta : alpha);
  if (isArrayOfVectors(alpha)) checkVectorSize(emitter, "concentration", alpha, "that of the variate", size);
  else checkVectorSize(emitter, "variate", theta, "that of the concentration", size);
  checkConcentrations(emitter, alpha);
  forEachVector(emitter, "variate", theta, (name, element) => checkSimplex(emitter, name, element));

  const computeLogNormalizer = (n: Node): Node => {
    const a = getVector(emitter, alpha, n);
    return sub(
      lgamma(emitter, sumElements(emitter, a)),
      emitter.emitSum(a, (k) => lgamma(emitter, a.at(k))),
    );
  };
  const sumLogNormalizers = (): Node =>
    isArrayOfVectors(alpha) ? emitter.ir.sum(count, computeLogNormalizer) : mul(count, computeLogNormalizer(int(0)));
  const computeKernel = (n: Node): Node => {
    const [x, a] = [getVector(emitter, theta, n), getVector(emitter, alpha, n)];
    return emitter.ir.sum(size, (k) => applyFormula(emitter, "lmultiply", [sub(a.at(k), 1), x.at(k)]));
  };
  const hasLargeTotal = (n: Node): Node =>
    applyFormula(emitter, "isLargeShape", [sumElements(emitter, getVector(emitter, alpha, n))]);
  const computeStable = (n: Node): Node =>
    computeStableDirichlet(emitter, getVector(emitter, theta, n), getVector(emitter, alpha, n));
  const summands = [
    { computeTerm: sumLogNormalizers, argumentIndices: [1] },
    { computeTerm: () => emitter.ir.sum(count, computeKernel), argumentIndices: [0, 1] },
  ];
  return createScalar(
    emitDensitySum(emitter, call.lowerSummand, summands, {
      computeCondition: () =>
        isArrayOfVectors(alpha)
          ? gt(
              emitter.ir.sum(count, (n) => toReal(hasLargeTotal(n))),
              0,
            )
          : hasLargeTotal(int(0)),
      computeValue: () => emitter.ir.sum(count, computeStable),
      argumentIndices: [1],
    }),
  );
}

export const categoricalDistributions: LowererTable = {
  categorical_lpmf(call) {
    const { emitter } = call;
    const variate = asTensor(call.args[0]);
    const theta = checkProbabilities(emitter, emitter.materialize(asTensor(call.args[1])));
    if (variate.dims.length > 0) {
      const counts = countCategories(emitter, variate, theta.dims[0]);
      return createScalar(call.lowerSummand(() => computeProbabilityKernel(emitter, counts, theta), [1]));
    }
    const k = sub(getCheckedOutcome(emitter, variate, [], 1, theta.dims[0]), 1);
    return createScalar(call.lowerSummand(() => log(theta.at(k)), [1]));
  },
  categorical_logit_lpmf: (call) =>
    createScalar(lowerCategoricalLogit(call, asTensor(call.args[0]), asTensor(call.args[1]), [1])),
  categorical_rng: createCategoryRngLowerer(checkProbabilities),
  categorical_logit_rng: createCategoryRngLowerer(convertLogitsToProbabilities),

  multinomial_lpmf: createCountsDensityLowerer({
    convertParameter: checkProbabilities,
    computeKernel: computeProbabilityKernel,
    computeStable: (emitter, counts, theta) =>
      computeStableMultinomial(emitter, counts, theta, mapElements(theta, log)),
  }),
  multinomial_logit_lpmf: createCountsDensityLowerer({
    convertParameter: convertLogitsToLogProbabilities,
    computeKernel: computeLogProbabilityKernel,
    computeStable: (emitter, counts, logTheta) =>
      computeStableMultinomial(emitter, counts, mapElements(logTheta, exp), logTheta),
  }),
  dirichlet_multinomial_lpmf: createCountsDensityLowerer({
    convertParameter: checkConcentrations,
    computeKernel: computeConcentrationKernel,
    computeStable: computeStableDirichletMultinomial,
    computeDropped: computeDroppedCoefficient,
  }),
  multinomial_rng: createCountsRngLowerer(checkProbabilities),
  multinomial_logit_rng: createCountsRngLowerer(convertLogitsToProbabilities),
  dirichlet_multinomial_rng: createCountsRngLowerer(drawDirichlet),

  dirichlet_lpdf: lowerDirichlet,
  dirichlet_rng: (call) => drawDirichlet(call.emitter, materializeArguments(call)[0]),
};
