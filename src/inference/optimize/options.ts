import { BOOLEAN, createChoiceType, POSITIVE_INTEGER } from "../../support/option-types.js";
import { defineOption, setCmdStanGroup, type InputOptions, type ResolvedOptions } from "../../support/options.js";
import { START_OPTIONS, type StartOptions } from "../common-options.js";
import { defineProgressOption } from "../common/progress-option.js";
import { LBFGS_OPTIONS, type LbfgsOptions } from "./lbfgs-options.js";
import type { OptimizerProgress } from "./progress.js";

/** The options of the search for a mode, which `laplace` also takes. */
export const MODE_SEARCH_OPTIONS = {
  ...START_OPTIONS,
  /** True finds the mode on the unconstrained scale, as a Laplace approximation needs. */
  jacobian: defineOption(BOOLEAN, {
    default: false,
    help: "include the Jacobian, for the mode on the unconstrained scale",
    cmdStan: "jacobian",
  }),
  /** "bfgs" and "newton" store a dense matrix, and so take at most 5,000 parameters. */
  algorithm: defineOption(createChoiceType("NAME", "lbfgs", "bfgs", "newton"), {
    default: "lbfgs",
    help: "the optimiser: lbfgs, or with a dense matrix bfgs or newton",
    cmdStan: "algorithm",
  }),
  /** The maximum number of iterations. */
  iter: defineOption(POSITIVE_INTEGER, {
    default: 2000,
    help: "the maximum number of iterations of the optimiser",
    cmdStan: "iter",
  }),
  ...setCmdStanGroup(LBFGS_OPTIONS, "algorithm=lbfgs"),
};

export const OPTIMIZE_OPTIONS = {
  ...MODE_SEARCH_OPTIONS,
  /** True keeps the initial point and the point after each iteration, in `iterates`. */
  saveIterations: defineOption(BOOLEAN, {
    default: false,
    help: "save a row for the initial point and for each iteration",
    cmdStan: "save_iterations",
  }),
  /** Called at the initial point, and after each iteration. */
  onProgress: defineProgressOption<OptimizerProgress>(),
};

export type ModeSearchOptions = InputOptions<typeof MODE_SEARCH_OPTIONS> & StartOptions & LbfgsOptions;
export type ModeSearchSettings = ResolvedOptions<typeof MODE_SEARCH_OPTIONS>;
export type OptimizeOptions = InputOptions<typeof OPTIMIZE_OPTIONS> & ModeSearchOptions;
export type OptimizeSettings = ResolvedOptions<typeof OPTIMIZE_OPTIONS>;
