// The options of L-BFGS. It has converged when any one tolerance is met.
import { LBFGS_DEFAULTS } from "../../math/optimize/lbfgs.js";
import { createIntegerType, NON_NEGATIVE_NUMBER, POSITIVE_NUMBER } from "../../support/option-types.js";
import { defineOption, type InputOptions } from "../../support/options.js";

export const LBFGS_OPTIONS = {
  /** The length of the first trial step, as a multiple of the gradient. */
  initAlpha: defineOption(POSITIVE_NUMBER, {
    default: LBFGS_DEFAULTS.initAlpha,
    help: "the first trial step, as a multiple of the gradient",
    cmdStan: "init_alpha",
  }),
  /** The tolerance for the change in log density. */
  tolObj: defineOption(NON_NEGATIVE_NUMBER, {
    default: LBFGS_DEFAULTS.tolObj,
    help: "stop when the log density changes by less",
    cmdStan: "tol_obj",
  }),
  /** The tolerance for the relative change in log density, in machine epsilons. */
  tolRelObj: defineOption(NON_NEGATIVE_NUMBER, {
    default: LBFGS_DEFAULTS.tolRelObj,
    help: "stop when its relative change is smaller, in machine epsilons",
    cmdStan: "tol_rel_obj",
  }),
  /** The tolerance for the norm of the gradient. */
  tolGrad: defineOption(NON_NEGATIVE_NUMBER, {
    default: LBFGS_DEFAULTS.tolGrad,
    help: "stop when the gradient's norm is smaller",
    cmdStan: "tol_grad",
  }),
  /** The tolerance for the relative increase in log density that the curvature predicts, in machine epsilons. */
  tolRelGrad: defineOption(NON_NEGATIVE_NUMBER, {
    default: LBFGS_DEFAULTS.tolRelGrad,
    help: "stop when the predicted relative increase is smaller, in machine epsilons",
    cmdStan: "tol_rel_grad",
  }),
  /** The tolerance for the length of a step. */
  tolParam: defineOption(NON_NEGATIVE_NUMBER, {
    default: LBFGS_DEFAULTS.tolParam,
    help: "stop when a step is shorter",
    cmdStan: "tol_param",
  }),
  /** The number of steps from which the curvature is estimated. */
  historySize: defineOption(createIntegerType(1, 1000), {
    default: LBFGS_DEFAULTS.historySize,
    help: "how many steps L-BFGS estimates the curvature from",
    cmdStan: "history_size",
  }),
};

/** See `StartOptions`. */
export type LbfgsOptions = InputOptions<typeof LBFGS_OPTIONS>;
