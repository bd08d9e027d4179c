// Stable forms of the Dirichlet and multinomial densities, as in runtime/library/formulas/stable-forms.ts. They take the
// sum of a simplex to be exactly 1: the direct forms multiply its rounding error by the total concentration or count.
import { real, type Node } from "../../../ir/node.js";
import { add, div, log, mul, sub, toReal } from "../../../ir/operators.js";
import type { Emitter } from "../../emitter.js";
import { applyFormula } from "../../formulas/call.js";
import { createVector, mapElements, type Tensor } from "../../value.js";
import { sumElements } from "../reductions.js";

/** The total is a real, since it could overflow an int. */
export const sumCounts = (emitter: Emitter, counts: Tensor): Node =>
  emitter.emitSum(counts, (k) => toReal(counts.at(k)));

/**
 * The log density at the simplex x whose logarithms are `logX`. `computeExcess` returns total x[k] - shapes[k], given k
 * and the total of `shapes`.
 */
function computeDirichletFromExcess(
  emitter: Emitter,
  shapes: Tensor,
  logX: Tensor,
  computeExcess: (k: Node, total: Node) => Node,
): Node {
  const total = sumElements(emitter, shapes);
  return add(
    emitter.emitSum(shapes, (k) =>
      applyFormula(emitter, "logGammaDensity", [shapes.at(k), computeExcess(k, total), add(log(total), logX.at(k))]),
    ),
    applyFormula(emitter, "computeStableDirichletOffset", [total, shapes.dims[0]]),
  );
}

export const computeStableDirichlet = (emitter: Emitter, x: Tensor, shapes: Tensor): Node =>
  computeDirichletFromExcess(emitter, shapes, mapElements(x, log), (k, total) =>
    sub(mul(total, x.at(k)), shapes.at(k)),
  );

/** The probability is a constant times the Dirichlet density of `theta`, with `counts` plus 1 as its shapes. */
export function computeStableMultinomial(emitter: Emitter, counts: Tensor, theta: Tensor, logTheta: Tensor): Node {
  const [size] = counts.dims;
  const shapes = createVector(size, (k) => add(toReal(counts.at(k)), 1));
  return sub(
    computeDirichletFromExcess(emitter, shapes, logTheta, (k, total) => sub(mul(total, theta.at(k)), shapes.at(k))),
    applyFormula(emitter, "logGammaRatio", [add(sumCounts(emitter, counts), 1), sub(size, 1)]),
  );
}

/** By Bayes' rule, likelihood times prior over posterior, at any simplex. This takes the posterior mean. */
export function computeStableDirichletMultinomial(emitter: Emitter, counts: Tensor, alpha: Tensor): Node {
  const [size] = counts.dims;
  const [trialCount, priorTotal] = [sumCounts(emitter, counts), sumElements(emitter, alpha)];
  const total = add(priorTotal, trialCount);
  const posterior = createVector(size, (k) => add(alpha.at(k), counts.at(k)));
  const mean = mapElements(posterior, (shape) => div(shape, total));
  const logMean = mapElements(posterior, (shape) => sub(log(shape), log(total)));
  const computePriorExcess = (k: Node): Node =>
    sub(mul(div(priorTotal, total), counts.at(k)), mul(div(alpha.at(k), total), trialCount));
  return add(
    computeStableMultinomial(emitter, counts, mean, logMean),
    sub(
      computeDirichletFromExcess(emitter, alpha, logMean, computePriorExcess),
      computeDirichletFromExcess(emitter, posterior, logMean, () => real(0)),
    ),
  );
}
