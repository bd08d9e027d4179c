import { BOOLEAN, createIntegerType, NON_NEGATIVE_INTEGER, POSITIVE_INTEGER } from "../../support/option-types.js";
import { defineOption, type InputOptions, type ResolvedOptions } from "../../support/options.js";
import { START_OPTIONS, type StartOptions } from "../common-options.js";
import { defineProgressOption } from "../common/progress-option.js";
import { LBFGS_OPTIONS, type LbfgsOptions } from "../optimize/lbfgs-options.js";
import type { OptimizerProgress } from "../optimize/progress.js";

export interface PathfinderProgress extends OptimizerProgress {
  /** Counts from `pathId`. */
  readonly path: number;
  /** That of this iterate's approximation. NaN at the initial point. */
  readonly elbo: number;
  readonly bestElbo: number;
  /** 0 until an iteration has a finite ELBO. */
  readonly bestIteration: number;
  /** True in one more call when the path has ended. */
  readonly isFinal: boolean;
}

export const PATHFINDER_OPTIONS = {
  ...START_OPTIONS,
  numPaths: defineOption(createIntegerType(1, 10_000), { default: 4, help: "how many paths", cmdStan: "num_paths" }),
  /** The first path's number. A path with the same number and seed has the same random start wherever it runs. */
  pathId: defineOption(NON_NEGATIVE_INTEGER, { default: 1, help: "the number of the first path" }),
  /** The number of draws from each path. */
  numDraws: defineOption(POSITIVE_INTEGER, { default: 1000, help: "draws from each path", cmdStan: "num_draws" }),
  /** The number of draws that are resampled from those of all paths. */
  numPsisDraws: defineOption(POSITIVE_INTEGER, {
    default: 1000,
    help: "draws resampled from those of all paths",
    cmdStan: "num_psis_draws",
  }),
  /** The number of draws that estimate the ELBO of each approximation on a path. */
  numElboDraws: defineOption(createIntegerType(1, 10_000), {
    default: 25,
    help: "draws that estimate the ELBO of each approximation on a path",
    cmdStan: "num_elbo_draws",
  }),
  maxLbfgsIters: defineOption(POSITIVE_INTEGER, {
    default: 1000,
    help: "the maximum number of iterations of each path",
    cmdStan: "max_lbfgs_iters",
  }),
  /** False keeps every path's draws as they are. */
  psisResample: defineOption(BOOLEAN, {
    default: true,
    help: "keep every path's draws as they are",
    cmdStan: "psis_resample",
  }),
  /** False leaves `lp__` NaN, and so the draws neither checked nor resampled. */
  calculateLp: defineOption(BOOLEAN, {
    default: true,
    help: "skip the log density of each draw, and so every check of the approximation",
    cmdStan: "calculate_lp",
  }),
  /** True keeps each path's own draws and iterates, in `paths`. */
  saveSinglePaths: defineOption(BOOLEAN, {
    default: false,
    help: "also save each path's draws and iterates, in NAME_path_1.csv, NAME_path_1.json, ...",
    cmdStan: "save_single_paths",
  }),
  ...LBFGS_OPTIONS,
  /** Called at each path's initial point, after each iteration, and at its end. */
  onProgress: defineProgressOption<PathfinderProgress>(),
};

export type PathfinderOptions = InputOptions<typeof PATHFINDER_OPTIONS> & StartOptions & LbfgsOptions;
export type PathfinderSettings = ResolvedOptions<typeof PATHFINDER_OPTIONS>;
