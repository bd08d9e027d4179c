import type { Values } from "../../runtime/model.js";
import { BOOLEAN, createType, isObject, POSITIVE_INTEGER } from "../../support/option-types.js";
import { defineOption, setCmdStanGroup, type InputOptions, type ResolvedOptions } from "../../support/options.js";
import { defineProgressOption } from "../common/progress-option.js";
import type { Optimum } from "../optimize/optimize.js";
import { MODE_SEARCH_OPTIONS, type ModeSearchOptions } from "../optimize/options.js";

type Mode = Optimum | Values | Float64Array;

/** The step that is about to start. `draw` counts from 0. */
export type LaplaceProgress =
  { readonly phase: "hessian" | "factorization" } | { readonly phase: "draw"; readonly draw: number };

export const LAPLACE_OPTIONS = {
  // These apply if there is no `mode`. CmdStan's laplace does not optimise, and so lacks them.
  ...setCmdStanGroup(MODE_SEARCH_OPTIONS, undefined),
  /** False approximates the penalised likelihood, not the posterior on the unconstrained scale. */
  jacobian: defineOption(BOOLEAN, {
    default: true,
    help: "leave the Jacobian out, for the spread of a penalised maximum likelihood estimate",
    cmdStan: "jacobian",
  }),
  /** The result of `optimize`, or what `Model.unconstrain` takes. The default is to find it. */
  mode: defineOption(createType<Mode>("the result of optimize, or an object of values by parameter name", isObject), {
    flag: { placeholder: "FILE" },
    defaultText: "found by the optimiser",
    help: "the mode: a CSV from optimize, or JSON",
    cmdStan: "mode",
  }),
  draws: defineOption(POSITIVE_INTEGER, { default: 1000, help: "how many draws", cmdStan: "draws" }),
  /** False leaves `log_p__` NaN, and so the approximation unchecked. */
  calculateLp: defineOption(BOOLEAN, {
    default: true,
    help: "skip the log density of each draw, and so every check of the approximation",
    cmdStan: "calculate_lp",
  }),
  onProgress: defineProgressOption<LaplaceProgress>(),
};

export type LaplaceOptions = InputOptions<typeof LAPLACE_OPTIONS> & Omit<ModeSearchOptions, "jacobian">;
export type LaplaceSettings = ResolvedOptions<typeof LAPLACE_OPTIONS>;
