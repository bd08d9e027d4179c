import { BOOLEAN, createChoiceType, POSITIVE_INTEGER, POSITIVE_NUMBER } from "../../support/option-types.js";
import { defineOption, type InputOptions, type ResolvedOptions } from "../../support/options.js";
import { START_OPTIONS, type StartOptions } from "../common-options.js";
import { defineProgressOption } from "../common/progress-option.js";

/** An estimate of the ELBO during an ascent. */
export interface ElboEstimate {
  readonly iteration: number;
  /** Since the ascent started. */
  readonly seconds: number;
  readonly elbo: number;
  /** The mean of the ELBO's recent relative changes, which is compared with `tolRelObj`. */
  readonly meanChange: number;
  /** Their median, which is also compared with it. */
  readonly medianChange: number;
}

/** The end of a trial run, the start of an ascent, an estimate during one, or the start of the draws. */
export type VariationalProgress = { readonly eta: number } & (
  | { readonly phase: "trial"; readonly elbo: number }
  | { readonly phase: "ascent" | "draws" }
  | ({ readonly phase: "estimate" } & ElboEstimate)
);

export const VARIATIONAL_OPTIONS = {
  ...START_OPTIONS,
  algorithm: defineOption(createChoiceType("NAME", "meanfield", "fullrank"), {
    default: "meanfield",
    help: "meanfield, or fullrank to allow for correlations",
    cmdStan: "algorithm",
  }),
  /** The maximum number of iterations. */
  iter: defineOption(POSITIVE_INTEGER, { default: 10_000, help: "the maximum number of iterations", cmdStan: "iter" }),
  /** The number of draws for each estimate of the gradient. */
  gradSamples: defineOption(POSITIVE_INTEGER, {
    default: 1,
    help: "draws for each estimate of the gradient",
    cmdStan: "grad_samples",
  }),
  /** The number of draws for each estimate of the ELBO. */
  elboSamples: defineOption(POSITIVE_INTEGER, {
    default: 100,
    help: "draws for each estimate of the ELBO",
    cmdStan: "elbo_samples",
  }),
  /** The scale of the step sizes. */
  eta: defineOption(POSITIVE_NUMBER, {
    default: 1,
    defaultText: "chosen by trial runs",
    help: "the scale of the step sizes",
    cmdStan: "eta",
  }),
  /** Whether short trial runs choose `eta`. The default is true unless `eta` is given. */
  adaptEngaged: defineOption(BOOLEAN, { default: true, cmdStan: "adapt engaged" }),
  /** The number of iterations of each trial run. */
  adaptIter: defineOption(POSITIVE_INTEGER, {
    default: 50,
    help: "iterations of each trial run",
    cmdStan: "adapt iter",
  }),
  /** It has converged when the mean or median of the ELBO's recent relative changes is below this. */
  tolRelObj: defineOption(POSITIVE_NUMBER, {
    default: 0.01,
    help: "stop when the ELBO's recent relative changes are smaller",
    cmdStan: "tol_rel_obj",
  }),
  /** The number of iterations from one estimate of the ELBO to the next. */
  evalElbo: defineOption(POSITIVE_INTEGER, {
    default: 100,
    help: "iterations from one estimate of the ELBO to the next",
    cmdStan: "eval_elbo",
  }),
  outputSamples: defineOption(POSITIVE_INTEGER, { default: 1000, help: "how many draws", cmdStan: "output_samples" }),
  onProgress: defineProgressOption<VariationalProgress>(),
};

export type VariationalOptions = InputOptions<typeof VARIATIONAL_OPTIONS> & StartOptions;
export type VariationalSettings = ResolvedOptions<typeof VARIATIONAL_OPTIONS>;
