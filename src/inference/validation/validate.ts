// Translation validation: an algorithm compares the optimised form of its model with the reference form, at its start and
// at a few points of its result. If they differ, it runs again on the reference form.
import { runSilently } from "../../runtime/line-printer.js";
import type { Model } from "../../runtime/model.js";
import { StantsError } from "../../support/errors.js";
import { findMismatch, isResourceError, type ModelUsage } from "./compare.js";

/** The message says how the two forms differ. It never reaches the user as an error. */
export class MismatchError extends Error {
  override name = "MismatchError";
}

/**
 * Returns the first form's initial point that exists. If only the reference has one, comparing the forms there shows
 * why.
 */
function findAnyStart(forms: readonly Model[], findStart: (model: Model) => Float64Array): Float64Array[] {
  for (const form of forms) {
    try {
      return [findStart(form)];
    } catch (error) {
      // The algorithm itself reports it.
      if (!(error instanceof StantsError)) throw error;
    }
  }
  return [];
}

/** The reference form stores more than the optimised one. Where it exceeds a limit, the optimised form runs unchecked. */
function tryWithinLimits<T>(work: () => T): T | undefined {
  try {
    return runSilently(work);
  } catch (error) {
    if (!isResourceError(error)) throw error;
    return undefined;
  }
}

/** Its methods throw a `MismatchError`. They do nothing for a model that has no other form. */
export class Validator {
  private readonly reference: Model | undefined;

  constructor(
    private readonly model: Model,
    private readonly usage: ModelUsage = {},
  ) {
    this.reference = tryWithinLimits(() => model.bindReference?.());
  }

  /**
   * `findStart` throws a `StantsError` if there is no initial point. As in Stan, no generated quantities are computed
   * there: a rejection sampler among them might never end.
   */
  validateStart(findStart: (model: Model) => Float64Array): void {
    const { model, reference } = this;
    if (reference) this.validatePoints(tryWithinLimits(() => findAnyStart([model, reference], findStart)) ?? [], true);
  }

  validateResult(points: readonly Float64Array[]): void {
    this.validatePoints(points, false);
  }

  private validatePoints(points: readonly Float64Array[], isStart: boolean): void {
    const { model, reference, usage } = this;
    for (const point of reference ? points : []) {
      const mismatch = tryWithinLimits(() => findMismatch(model, reference!, point, usage, isStart));
      if (mismatch !== undefined) throw new MismatchError(mismatch);
    }
  }
}
