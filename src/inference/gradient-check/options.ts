import { POSITIVE_NUMBER } from "../../support/option-types.js";
import { defineOption, type InputOptions, type ResolvedOptions } from "../../support/options.js";
import { START_OPTIONS, type StartOptions } from "../common-options.js";

export const GRADIENT_CHECK_OPTIONS = {
  ...START_OPTIONS,
  /** The step of the central differences. */
  epsilon: defineOption(POSITIVE_NUMBER, {
    default: 1e-6,
    help: "the step of the finite differences",
    cmdStan: "test=gradient epsilon",
  }),
  /** The tolerance: absolute, or relative where the gradient is larger than 1. */
  error: defineOption(POSITIVE_NUMBER, {
    default: 1e-6,
    help: "the tolerance: absolute, or relative where the gradient is above 1",
    cmdStan: "test=gradient error",
  }),
};

export type GradientCheckOptions = InputOptions<typeof GRADIENT_CHECK_OPTIONS> & StartOptions;
export type GradientCheckSettings = ResolvedOptions<typeof GRADIENT_CHECK_OPTIONS>;
