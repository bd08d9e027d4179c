// Finds the statement after which the target is first not finite.
import type { Model } from "../runtime/model.js";
import { EvaluationError } from "../support/errors.js";
import { NON_FINITE_TARGET_MESSAGE } from "../transform/finite-check-message.js";

/** Returns the statement's source location at `q`, if any. `model` must be compiled with `hasFiniteChecks`. */
export function locateNonFiniteTarget(model: Model, q: ArrayLike<number>): string | undefined {
  try {
    model.logDensity(q);
    return undefined;
  } catch (error) {
    if (!(error instanceof EvaluationError)) throw error;
    return error.message.startsWith(NON_FINITE_TARGET_MESSAGE) ? error.sourceLocation : undefined;
  }
}
