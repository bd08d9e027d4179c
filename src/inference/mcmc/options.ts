// The options of `sample`. The defaults that depend on other options are resolved in settings.ts.
import { DEFAULT_WARMUP_LENGTH } from "../../posterior/draws/chain-layout.js";
import type { MetricCorrelations } from "../../posterior/draws/chain-statistics.js";
import {
  BOOLEAN,
  createAutoType,
  createChoiceType,
  createIntegerType,
  createNumberType,
  createType,
  isObject,
  NON_NEGATIVE_INTEGER,
  POSITIVE_NUMBER,
} from "../../support/option-types.js";
import { defineOption } from "../../support/options.js";
import { INIT_OPTIONS, RUN_OPTIONS } from "../common-options.js";
import { STAN_CONSTANTS } from "./stan-constants.js";

export interface Progress {
  /** Counts from `chainId`. */
  readonly chain: number;
  /** The number of completed iterations. */
  readonly iteration: number;
  /** The total, of which the first `warmup` are warmup. Both decrease if an automatic warmup converges early. */
  readonly iterations: number;
  readonly warmup: number;
  /** The thread that runs the chain: 0 is the calling thread. */
  readonly thread: number;
}

type InverseMetric = ArrayLike<number> | readonly ArrayLike<number>[];

/** A chain's step size and metric. Each of a fit's `reports` is one. */
export interface Tuning {
  readonly stepSize?: number;
  /** Its diagonal, or all its rows. */
  readonly inverseMetric?: InverseMetric;
  /** What a diagonal `inverseMetric` omits. `metric: "diagonal"` ignores them. */
  readonly correlations?: MetricCorrelations;
}

/** The defaults that `engine: "static"` selects. CmdStan has no limit on its steps, so the depth is rarely reached. */
export const STATIC_HMC_DEFAULTS = { integrationTime: 2 * Math.PI, maxTreedepth: 16 };

/** The options that the draws depend on. A run directory stores them. */
export const CHAIN_OPTIONS = {
  chains: defineOption(createIntegerType(1, 10_000), { default: 4, help: "how many chains", cmdStan: "num_chains" }),
  /** The first chain's number. A chain with the same number and seed is the same wherever it runs. */
  chainId: defineOption(NON_NEGATIVE_INTEGER, {
    default: 1,
    help: "run chain N alone, or with --chains those from N on, as on any other machine",
  }),
  /** Retained iterations of each chain. With 0, a run only tunes the sampler. */
  draws: defineOption(NON_NEGATIVE_INTEGER, {
    default: 1000,
    help: "kept draws of each chain",
    cmdStan: "num_samples",
  }),
  /** Iterations of each chain that tune the sampler. "auto" stops once the tuning has converged, or at 1000. */
  warmup: defineOption(createAutoType(NON_NEGATIVE_INTEGER), {
    default: "auto",
    defaultText: `auto: until it converges, at most ${DEFAULT_WARMUP_LENGTH}`,
    help: "warmup iterations of each chain",
    cmdStan: "num_warmup",
  }),
  saveWarmup: defineOption(BOOLEAN, {
    default: false,
    help: `write warmup to the CSVs too, which makes an auto warmup ${DEFAULT_WARMUP_LENGTH} long`,
    cmdStan: "save_warmup",
  }),
  /** Keeps each saved iteration's unconstrained position, momentum and gradient, as `fit.latentDynamics`. */
  saveLatentDynamics: defineOption(BOOLEAN, {
    default: false,
    help: "write each draw's unconstrained position, momentum and gradient, as CmdStan's diagnostic_file",
  }),
  /** One iteration in this many is retained. */
  thin: defineOption(createIntegerType(1, 1e6), {
    default: 1,
    help: "keep one iteration in N; --draws counts those kept",
    cmdStan: "thin",
  }),
  seed: RUN_OPTIONS.seed,
  /** How warmup tunes: from draws and gradients, as Stan does, or not at all. */
  adaptation: defineOption(createChoiceType("METHOD", "fisher", "stan", "none"), {
    default: "fisher",
    help: "how warmup tunes: fisher, stan or none",
  }),
  /** Whether warmup may choose other coordinates to sample in. `usesReparameterization` has the other conditions. */
  reparameterize: defineOption(BOOLEAN, {
    default: true,
    help: "sample in the program's own coordinates, even where others would mix better",
  }),
  /** The target mean acceptance. Nearer to 1 gives smaller steps and fewer divergences. */
  adaptDelta: defineOption(
    createNumberType("a number above 0 and below 1", (value) => value > 0 && value < 1),
    { default: 0.8, help: "the target acceptance; raise it against divergences", cmdStan: "adapt delta" },
  ),
  /** The no-U-turn sampler, or Hamiltonian Monte Carlo with a fixed `integrationTime`. */
  engine: defineOption(createChoiceType("ENGINE", "nuts", "static"), {
    default: "nuts",
    help: "nuts, or static for trajectories of a fixed integration time",
  }),
  /** The step size times the step count of a static trajectory. It selects `engine: "static"`. The default is 2π. */
  integrationTime: defineOption(POSITIVE_NUMBER, {
    defaultText: "2 pi",
    help: "the integration time of the static engine, which this selects",
    cmdStan: "algorithm=hmc engine=static int_time",
  }),
  /** A draw takes fewer than 2 to this power leapfrog steps. */
  maxTreedepth: defineOption(createIntegerType(1, 30), {
    default: 10,
    help: "a draw takes fewer than 2^N steps",
    cmdStan: "algorithm=hmc engine=nuts max_depth",
  }),
  metric: defineOption(createChoiceType("KIND", "auto", "diagonal", "low-rank", "dense", "unit"), {
    default: "auto",
    help: "auto, diagonal, low-rank, dense or unit",
    cmdStan: "algorithm=hmc metric",
  }),
  /** The initial inverse metric: its diagonal, or all its rows. */
  inverseMetric: defineOption(
    createType<InverseMetric>("a list of numbers, or of rows", (value) => isObject(value) && "length" in value),
  ),
  /** The initial step size and metric of every chain, or a list with those of each, such as an earlier fit's `reports`. */
  tuning: defineOption(
    createType<Tuning | readonly Tuning[]>("an object with stepSize or inverseMetric, or a list of them", (value) =>
      [value].flat().every(isObject),
    ),
    {
      flag: { name: "metric-file", placeholder: "FILE|DIR", isRepeatable: true },
      help: "the initial metric and step size, in one file, one for each chain, or an earlier run",
      cmdStan: "algorithm=hmc metric_file",
    },
  ),
  /** The initial step size. */
  stepSize: defineOption(POSITIVE_NUMBER, { help: "the initial step size", cmdStan: "algorithm=hmc stepsize" }),
  /** After warmup, each step size is drawn within this fraction of the tuned one. */
  stepSizeJitter: defineOption(
    createNumberType("a number from 0 to 1", (value) => value >= 0 && value <= 1),
    { default: 0, help: "vary each draw's step size by up to this fraction", cmdStan: "algorithm=hmc stepsize_jitter" },
  ),
  ...INIT_OPTIONS,
  /** The parameters stay at their initial values, and each draw runs only the generated quantities. */
  fixedParam: defineOption(BOOLEAN, {
    default: false,
    help: "hold the parameters at their initial values, and run only the generated quantities",
  }),
};

/** The constants of Stan's warmup. Passing any of them selects that warmup, so settings hold only those passed. */
export const STAN_WARMUP_OPTIONS = {
  /** The shrinkage of dual averaging. It selects Stan's warmup. */
  gamma: defineOption(POSITIVE_NUMBER, {
    default: STAN_CONSTANTS.gamma,
    help: "the shrinkage of Stan's warmup, which this or any of the next five selects",
    cmdStan: "adapt gamma",
  }),
  /** The decay exponent of dual averaging's weights. It selects Stan's warmup. */
  kappa: defineOption(POSITIVE_NUMBER, {
    default: STAN_CONSTANTS.kappa,
    help: "how fast the weight of early step sizes decays",
    cmdStan: "adapt kappa",
  }),
  /** The damping of dual averaging's first iterations. It selects Stan's warmup. */
  t0: defineOption(POSITIVE_NUMBER, {
    default: STAN_CONSTANTS.t0,
    help: "the damping of its first iterations",
    cmdStan: "adapt t0",
  }),
  /** The iterations before the windows that estimate the metric. It selects Stan's warmup. */
  initBuffer: defineOption(NON_NEGATIVE_INTEGER, {
    default: STAN_CONSTANTS.initBuffer,
    help: "its iterations before the metric's windows",
    cmdStan: "adapt init_buffer",
  }),
  /** The iterations after the windows that estimate the metric. It selects Stan's warmup. */
  termBuffer: defineOption(NON_NEGATIVE_INTEGER, {
    default: STAN_CONSTANTS.termBuffer,
    help: "its iterations after them",
    cmdStan: "adapt term_buffer",
  }),
  /** The length of the first window that estimates the metric, or 0 to tune only the step size. It selects Stan's warmup. */
  window: defineOption(NON_NEGATIVE_INTEGER, {
    default: STAN_CONSTANTS.window,
    help: "the length of its first window, or 0 to keep the metric",
    cmdStan: "adapt window",
  }),
};

/** The options that do not affect the draws. */
export const EXECUTION_OPTIONS = {
  /** How many chains may run at once. The default is one for each core. */
  threads: defineOption(createIntegerType(1, 10_000), {
    defaultText: "one for each core",
    help: "how many chains run at once",
  }),
  /** Called many times a second for each running chain, and when it ends. */
  onProgress: defineOption(
    createType<(progress: Progress) => void>("a function", (value) => typeof value === "function"),
  ),
  /** Stops the run, which rejects with an `AbortError` that holds the draws so far. */
  signal: RUN_OPTIONS.signal,
};

export const SAMPLE_OPTIONS = { ...CHAIN_OPTIONS, ...EXECUTION_OPTIONS, ...STAN_WARMUP_OPTIONS };
