// Runs an algorithm under translation validation.
import { bindReplacement } from "../../posterior/miscompilation.js";
import type { Model } from "../../runtime/model.js";
import type { RunSettings, StartSettings } from "../common-options.js";
import { LogDensity } from "../density/log-density.js";
import type { ModelUsage } from "../validation/compare.js";
import { MismatchError, Validator } from "../validation/validate.js";
import { profileTask } from "./profiled-task.js";
import { createAlgorithmRng, findInitialPosition } from "./setup.js";
import { runTask, type Task } from "./task.js";

/** Without `start`, as when a mode or draws are given, only the result is validated. */
export async function runValidatedTask<Name extends string, Result extends { getValidationPoints(): Float64Array[] }>(
  model: Model<Name>,
  { seed, signal }: RunSettings,
  { start, ...usage }: ModelUsage & { readonly start?: StartSettings },
  createTask: (model: Model<Name>) => Task<Result>,
): Promise<Result> {
  signal?.throwIfAborted();
  try {
    const validator = new Validator(model, usage);
    if (start) {
      const firstStart = { ...start, init: [start.init].flat()[0] };
      validator.validateStart((form) =>
        findInitialPosition(new LogDensity(form), firstStart, createAlgorithmRng(seed)),
      );
    }
    const result = await runTask(profileTask(model, createTask(model)), signal);
    validator.validateResult(result.getValidationPoints());
    return result;
  } catch (error) {
    if (!(error instanceof MismatchError)) throw error;
    return runTask(createTask(bindReplacement(model, error.message)), signal);
  }
}
