// Evaluates a gradient in shards, however little work it has.
import type { Model } from "../../src/runtime/model.js";
import { EvaluationError } from "../../src/support/errors.js";
import { computeGradient } from "../stan.js";

/** Returns the log density followed by the gradient, or undefined if the program fails or the density is not finite. */
export function tryGradient(model: Model, q: ArrayLike<number>) {
  try {
    const { lp, gradient } = computeGradient(model, q);
    return Number.isFinite(lp) ? [lp, ...gradient] : undefined;
  } catch (error) {
    if (!(error instanceof EvaluationError)) throw error;
    return undefined;
  }
}

/** The sum of `tryGradient` over the shards, or undefined if it is for any of them. */
export function sumShards(model: Model, q: ArrayLike<number>, count: number) {
  const shards = Array.from({ length: count }, (_, k) => model.runInShard!(k, count, () => tryGradient(model, q)));
  return shards.includes(undefined) ? undefined : shards.reduce((sum, shard) => sum!.map((x, k) => x + shard![k]));
}

/** The cost of a shard with no rows, as a fraction of the unsharded cost. */
export function computeRepeatedFraction(model: Model, q: ArrayLike<number>) {
  tryGradient(model, q);
  if (!model.isSharded) return 1;
  return (
    model.runInShard!(2 ** 20 - 1, 2 ** 20, () => (tryGradient(model, q), model.gradientCost)) / model.gradientCost
  );
}
