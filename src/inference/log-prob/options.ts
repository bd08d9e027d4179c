import type { Values } from "../../runtime/model.js";
import { BOOLEAN, createType, isObject } from "../../support/option-types.js";
import { defineOption, type InputOptions, type ResolvedOptions } from "../../support/options.js";
import { RUN_OPTIONS } from "../common-options.js";

type OneOrMany<T> = T | readonly T[];

export const LOG_PROB_OPTIONS = {
  /** One unconstrained point, or a list of them. */
  unconstrainedParams: defineOption(
    createType<OneOrMany<ArrayLike<number>>>(
      "a list of numbers, or a list of such lists",
      (value) => Array.isArray(value) || ArrayBuffer.isView(value),
    ),
    {
      flag: { placeholder: "FILE" },
      help: "JSON whose params_r is one unconstrained point, or a list of them",
      cmdStan: "unconstrained_params",
    },
  ),
  /** What `Model.unconstrain` takes, or a list of such points. */
  constrainedParams: defineOption(
    createType<OneOrMany<Values | Float64Array>>(
      "an object of values by parameter name, or a list of such objects",
      (value) => [value].flat().every(isObject),
    ),
    {
      flag: { placeholder: "FILE" },
      help: "the parameters' values: JSON for one point, or a CSV with a row for each",
      cmdStan: "constrained_params",
    },
  ),
  /** False leaves the log Jacobian of the constraining transforms out. */
  jacobian: defineOption(BOOLEAN, { default: true, help: "leave the Jacobian out", cmdStan: "jacobian" }),
  signal: RUN_OPTIONS.signal,
};

export type LogProbOptions = InputOptions<typeof LOG_PROB_OPTIONS>;
export type LogProbSettings = ResolvedOptions<typeof LOG_PROB_OPTIONS>;
