// Sums of exponentials, each shifted by the largest exponent so that none overflows.
import { int, type Node } from "../../ir/node.js";
import * as op from "../../ir/operators.js";
import { toOneBased, type Emitter } from "../emitter.js";
import { applyFormula } from "../formulas/call.js";
import { getSubtensor } from "../indexing.js";
import { asTensor, createScalar, createVector, mapElements, type Tensor } from "../value.js";
import type { Lowerer, LowererTable } from "./call.js";
import { createReductionLowerer, foldElements, sumElements } from "./reductions.js";

/** The maximum cancels from each result, so it is detached. */
const findMaximum = (emitter: Emitter, x: Tensor): Node =>
  op.detach(foldElements(emitter, mapElements(x, op.detach), "largest", -Infinity, op.max));

/** Returns `exponent - largest`, but 0 if `exponent` is Infinity, and -Infinity if it is -Infinity. */
function subtractMaximum(exponent: Node, largest: Node): Node {
  return op.select(op.eq(exponent, Infinity), 0, op.sub(exponent, op.max(largest, -Number.MAX_VALUE)));
}

/** log_sum_exp of a stored tensor, as its largest element and a remainder. Adding them may round the remainder away. */
function splitLogSumExp(emitter: Emitter, x: Tensor): [largest: Node, remainder: Node] {
  const largest = findMaximum(emitter, x);
  return [largest, op.log(emitter.emitSum(x, (...indices) => op.exp(subtractMaximum(x.at(...indices), largest))))];
}

/** A vector of size 2 needs only one exponential. */
const isPair = (x: Tensor): boolean => x.dims.length === 1 && x.dims[0] === int(2);

function computeLogSumExp(emitter: Emitter, x: Tensor): Node {
  if (isPair(x)) return applyFormula(emitter, "log_sum_exp", [x.at(int(0)), x.at(int(1))]);
  return op.add(...splitLogSumExp(emitter, emitter.materialize(x)));
}

/** `check` is given the largest element, which is NaN if any is. */
export function computeSoftmax(emitter: Emitter, source: Tensor, check?: (largest: Node) => void): Tensor {
  const x = emitter.materialize(source);
  const largest = findMaximum(emitter, x);
  check?.(largest);
  const weights = emitter.copy(
    mapElements(x, (element) => op.exp(subtractMaximum(element, largest))),
    "weights",
  );
  const total = sumElements(emitter, weights);
  return mapElements(weights, (weight) => op.div(weight, total));
}

/** `check` is given the largest element, which is NaN if any is. */
export function computeLogSoftmax(emitter: Emitter, source: Tensor, check?: (largest: Node) => void): Tensor {
  if (isPair(source)) {
    const [first, second] = [source.at(int(0)), source.at(int(1))];
    check?.(op.max(first, second));
    const gap = op.select(op.eq(op.min(first, second), Infinity), 0, op.sub(first, second));
    return createVector(int(2), (k) =>
      applyFormula(emitter, "log_inv_logit", [op.select(op.eq(k, 0), gap, op.neg(gap))]),
    );
  }
  const [largest, remainder] = splitLogSumExp(emitter, emitter.materialize(source));
  check?.(largest);
  // Reading one element of `source` again is cheaper than indexing the copy, which could then not stay in registers.
  return mapElements(source, (element) => op.sub(subtractMaximum(element, largest), remainder));
}

/** Lowers `apply` on a vector, or on each vector of an array. */
const createPerVectorLowerer =
  (apply: (emitter: Emitter, x: Tensor) => Tensor): Lowerer =>
  ({ emitter, args }) => {
    const x = asTensor(args[0]);
    if (x.dims.length === 1) return apply(emitter, x);
    const result = emitter.allocate("result", x);
    emitter.ir.loop(x.dims[0], (n) =>
      emitter.fill(getSubtensor(emitter, result, n), apply(emitter, getSubtensor(emitter, x, n))),
    );
    return result;
  };

/** Below the exponent at which `exp` overflows. */
const MAX_EXPONENT = 709;

/** `outer` holds the indices of `densities` in its array, for messages. */
function computeLogMixture(emitter: Emitter, weights: Tensor, densities: Tensor, outer: Node[]): Node {
  const x = emitter.materialize(densities);
  emitter.forEach(x, (k) =>
    emitter.checkValue(op.not(op.isNaNReal(x.at(k))), "log density", toOneBased([...outer, k]), x.at(k), "a number"),
  );
  // A component of weight 0 must neither set the scale nor overflow.
  const largest = findMaximum(
    emitter,
    createVector(x.dims[0], (k) => op.select(op.gt(weights.at(k), 0), x.at(k), -Infinity)),
  );
  const total = emitter.emitSum(x, (k) =>
    op.mul(weights.at(k), op.exp(op.min(subtractMaximum(x.at(k), largest), MAX_EXPONENT))),
  );
  return op.add(largest, op.log(total));
}

const lowerLogMix: Lowerer = ({ emitter, args }) => {
  if (args.length !== 2) return undefined;
  const [weights, densities] = [emitter.materialize(asTensor(args[0])), asTensor(args[1])];
  emitter.checkSameSize(
    "the number of mixing proportions",
    weights.dims[0],
    "that of log densities",
    densities.dims.at(-1)!,
  );
  emitter.forEach(weights, (k) => {
    const weight = weights.at(k);
    emitter.checkValue(
      op.and(op.ge(weight, 0), op.le(weight, 1)),
      "mixing proportion",
      toOneBased([k]),
      weight,
      "from 0 to 1",
    );
  });
  const outer = { dims: densities.dims.slice(0, -1), isMatrix: false };
  return createScalar(
    emitter.emitSum(outer, (...n) => computeLogMixture(emitter, weights, getSubtensor(emitter, densities, ...n), n)),
  );
};

export const exponentialSums: LowererTable = {
  log_sum_exp: (call) => createReductionLowerer(computeLogSumExp)(call),
  softmax: createPerVectorLowerer(computeSoftmax),
  log_softmax: createPerVectorLowerer((emitter, x) => computeLogSoftmax(emitter, emitter.materialize(x))),
  log_mix: lowerLogMix,
};
