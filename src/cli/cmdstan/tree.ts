// CmdStan 2.39's argument tree, in its order and with its defaults. The parser, the help, the echo on standard output
// and the CSV header all derive from it.
import {
  BOOLEAN,
  createIntegerType,
  createNumberType,
  createType,
  NON_NEGATIVE_INTEGER,
  NON_NEGATIVE_NUMBER,
  POSITIVE_INTEGER,
  POSITIVE_NUMBER,
  type OptionType,
} from "../../support/option-types.js";

export type ArgumentValue = string | number | boolean;

export interface Argument {
  /** A group takes no value, and a choice takes the name of one of its children. */
  readonly kind: "group" | "choice" | "value";
  readonly description: string;
  readonly children?: Arguments;
  readonly type?: OptionType<ArgumentValue>;
  readonly default?: ArgumentValue;
}
export type Arguments = Readonly<Record<string, Argument>>;

/** CmdStan's seeds are below this. */
export const SEED_COUNT = 2 ** 32;

const TEXT = createType<string>("any text", (value) => typeof value === "string");
const CHAIN_COUNT = createIntegerType(1, 10_000);
const FRACTION = createNumberType("a number from 0 to 1", (value) => value >= 0 && value <= 1);
export const THREAD_COUNT: OptionType<number> = {
  ...createNumberType("a positive integer, or -1", (value) => value === -1 || CHAIN_COUNT.accepts(value)),
  placeholder: "N",
};

/** A choice's group without `children` has no line of its own in the echo. */
const defineGroup = (description: string, children?: Arguments): Argument => ({ kind: "group", description, children });

const defineChoice = (description: string, defaultName: string, children: Arguments): Argument => ({
  kind: "choice",
  description,
  children,
  default: defaultName,
});

const defineValue = <T extends ArgumentValue>(type: OptionType<T>, value: T, description: string): Argument => ({
  kind: "value",
  description,
  type,
  default: value,
});

const SAMPLE = defineGroup("Draw from the posterior by Markov chain Monte Carlo", {
  num_samples: defineValue(NON_NEGATIVE_INTEGER, 1000, "Iterations after warmup"),
  num_warmup: defineValue(NON_NEGATIVE_INTEGER, 1000, "Warmup iterations. If absent, warmup ends once it converges"),
  save_warmup: defineValue(BOOLEAN, false, "Write the warmup iterations too"),
  thin: defineValue(POSITIVE_INTEGER, 1, "Write one iteration in this many"),
  adapt: defineGroup("How warmup tunes. Giving gamma, kappa, t0, a buffer or window selects Stan's algorithm", {
    engaged: defineValue(BOOLEAN, true, "Tune the step size and the metric"),
    gamma: defineValue(POSITIVE_NUMBER, 0.05, "The shrinkage of dual averaging"),
    delta: defineValue(FRACTION, 0.8, "The target mean acceptance"),
    kappa: defineValue(POSITIVE_NUMBER, 0.75, "The decay exponent of dual averaging's weights"),
    t0: defineValue(POSITIVE_NUMBER, 10, "The damping of dual averaging's first iterations"),
    init_buffer: defineValue(NON_NEGATIVE_INTEGER, 75, "Iterations before the windows that estimate the metric"),
    term_buffer: defineValue(NON_NEGATIVE_INTEGER, 50, "Iterations after those windows"),
    window: defineValue(NON_NEGATIVE_INTEGER, 25, "The length of the first window"),
    save_metric: defineValue(BOOLEAN, false, "Write the tuned step size and inverse metric as JSON"),
  }),
  algorithm: defineChoice("The sampler", "hmc", {
    hmc: defineGroup("Hamiltonian Monte Carlo", {
      engine: defineChoice("How a trajectory's length is chosen", "nuts", {
        static: defineGroup("A fixed integration time", {
          int_time: defineValue(POSITIVE_NUMBER, 2 * Math.PI, "The integration time of each trajectory"),
        }),
        nuts: defineGroup("By the no-U-turn criterion", {
          max_depth: defineValue(POSITIVE_INTEGER, 10, "A draw takes fewer than 2 to this power leapfrog steps"),
        }),
      }),
      metric: defineChoice("The form of the metric. If absent, warmup chooses it", "diag_e", {
        unit_e: defineGroup("The identity"),
        diag_e: defineGroup("A diagonal matrix"),
        dense_e: defineGroup("A dense matrix"),
      }),
      metric_file: defineValue(TEXT, "", "A file with the initial inverse metric, as inv_metric"),
      stepsize: defineValue(POSITIVE_NUMBER, 1, "The initial step size"),
      stepsize_jitter: defineValue(FRACTION, 0, "Vary each draw's step size by up to this fraction"),
    }),
    fixed_param: defineGroup("Hold the parameters at their initial values, and run only the generated quantities", {}),
  }),
  num_chains: defineValue(CHAIN_COUNT, 1, "How many chains"),
});

const BFGS_ARGUMENTS: Arguments = {
  init_alpha: defineValue(POSITIVE_NUMBER, 0.001, "The first trial step, as a multiple of the gradient"),
  tol_obj: defineValue(NON_NEGATIVE_NUMBER, 1e-12, "Stop when the log density changes by less"),
  tol_rel_obj: defineValue(NON_NEGATIVE_NUMBER, 1e4, "Stop when its relative change is smaller, in machine epsilons"),
  tol_grad: defineValue(NON_NEGATIVE_NUMBER, 1e-8, "Stop when the gradient's norm is smaller"),
  tol_rel_grad: defineValue(NON_NEGATIVE_NUMBER, 1e7, "Stop when the predicted relative increase is smaller, likewise"),
  tol_param: defineValue(NON_NEGATIVE_NUMBER, 1e-8, "Stop when a step is shorter"),
};
const LBFGS_ARGUMENTS: Arguments = {
  ...BFGS_ARGUMENTS,
  history_size: defineValue(POSITIVE_INTEGER, 5, "How many steps the curvature is estimated from"),
};

const defineJacobian = (value: boolean): Argument =>
  defineValue(BOOLEAN, value, "Add the log Jacobian of the constraining transforms");
const CALCULATE_LP = defineValue(BOOLEAN, true, "Compute the log density of each draw");

const OPTIMIZE = defineGroup("Find a mode", {
  algorithm: defineChoice("The optimiser", "lbfgs", {
    bfgs: defineGroup("Quasi-Newton, with a dense estimate of the Hessian", BFGS_ARGUMENTS),
    lbfgs: defineGroup("Quasi-Newton, with limited memory", LBFGS_ARGUMENTS),
    newton: defineGroup("Steps by the Hessian", {}),
  }),
  jacobian: defineJacobian(false),
  iter: defineValue(POSITIVE_INTEGER, 2000, "The maximum number of iterations"),
  save_iterations: defineValue(BOOLEAN, false, "Write a row for every iteration"),
});

const VARIATIONAL = defineGroup("Approximate the posterior by ADVI", {
  algorithm: defineChoice("The family of approximations", "meanfield", {
    meanfield: defineGroup("Independent normals", {}),
    fullrank: defineGroup("A multivariate normal", {}),
  }),
  iter: defineValue(POSITIVE_INTEGER, 10_000, "The maximum number of iterations"),
  grad_samples: defineValue(POSITIVE_INTEGER, 1, "Draws for each estimate of the gradient"),
  elbo_samples: defineValue(POSITIVE_INTEGER, 100, "Draws for each estimate of the ELBO"),
  eta: defineValue(POSITIVE_NUMBER, 1, "The scale of the step sizes, unless trial runs choose it"),
  adapt: defineGroup("The trial runs that choose eta", {
    engaged: defineValue(BOOLEAN, true, "Make trial runs"),
    iter: defineValue(POSITIVE_INTEGER, 50, "Iterations of each trial run"),
  }),
  tol_rel_obj: defineValue(POSITIVE_NUMBER, 0.01, "Stop when the ELBO's recent relative changes are smaller"),
  eval_elbo: defineValue(POSITIVE_INTEGER, 100, "Iterations from one estimate of the ELBO to the next"),
  output_samples: defineValue(NON_NEGATIVE_INTEGER, 1000, "How many draws"),
});

const DIAGNOSE = defineGroup("Test the model at its initial values", {
  test: defineChoice("The test", "gradient", {
    gradient: defineGroup("Compare the gradient with finite differences", {
      epsilon: defineValue(POSITIVE_NUMBER, 1e-6, "The step of the finite differences"),
      error: defineValue(POSITIVE_NUMBER, 1e-6, "The tolerance"),
    }),
  }),
});

const GENERATE_QUANTITIES = defineGroup("Run the generated quantities on saved draws", {
  fitted_params: defineValue(TEXT, "", "The CSV of draws. Several chains add _ID to the name, or take a list"),
  num_chains: defineValue(CHAIN_COUNT, 1, "How many chains"),
});

const PATHFINDER = defineGroup("Approximate the posterior by normals along L-BFGS paths", {
  ...LBFGS_ARGUMENTS,
  num_psis_draws: defineValue(POSITIVE_INTEGER, 1000, "Draws resampled from those of all paths"),
  num_paths: defineValue(CHAIN_COUNT, 4, "How many paths"),
  save_single_paths: defineValue(BOOLEAN, false, "Write each path's draws and iterations to files of its own"),
  psis_resample: defineValue(BOOLEAN, true, "Resample the draws by their importance weights"),
  calculate_lp: CALCULATE_LP,
  max_lbfgs_iters: defineValue(POSITIVE_INTEGER, 1000, "The maximum number of iterations of each path"),
  num_draws: defineValue(POSITIVE_INTEGER, 1000, "Draws from each path"),
  num_elbo_draws: defineValue(POSITIVE_INTEGER, 25, "Draws that estimate the ELBO of each approximation on a path"),
});

const LOG_PROB = defineGroup("Evaluate the log density and its gradient at given points", {
  unconstrained_params: defineValue(TEXT, "", "A file with the unconstrained points, as params_r"),
  constrained_params: defineValue(TEXT, "", "A file with the parameters' values, or a CSV of draws"),
  jacobian: defineJacobian(true),
});

const LAPLACE = defineGroup("Approximate the posterior by a normal at a mode", {
  mode: defineValue(TEXT, "", "A file with the mode: a CSV from optimize, or JSON"),
  jacobian: defineJacobian(true),
  draws: defineValue(NON_NEGATIVE_INTEGER, 1000, "How many draws"),
  calculate_lp: CALCULATE_LP,
});

export const METHODS = {
  sample: SAMPLE,
  optimize: OPTIMIZE,
  variational: VARIATIONAL,
  diagnose: DIAGNOSE,
  generate_quantities: GENERATE_QUANTITIES,
  pathfinder: PATHFINDER,
  log_prob: LOG_PROB,
  laplace: LAPLACE,
};
export type MethodName = keyof typeof METHODS;

/** The arguments that a run reports. */
export const REPORTED_ARGUMENTS: Arguments = {
  method: defineChoice('The algorithm. "method=" may be left out', "sample", METHODS),
  id: defineValue(NON_NEGATIVE_INTEGER, 1, "The first chain's number. Each number has its own random stream"),
  data: defineGroup("The input", { file: defineValue(TEXT, "", "The data, as JSON, an R dump or a table") }),
  init: defineValue(TEXT, "2", "A file of initial values, or the radius of random ones on the unconstrained scale"),
  random: defineGroup("The random numbers", {
    seed: defineValue(createIntegerType(-1, SEED_COUNT - 1), -1, "The seed, or -1 for a random one"),
  }),
  output: defineGroup("The output", {
    file: defineValue(TEXT, "output.csv", "The CSV. Several chains add _ID to the name, or take a list"),
    diagnostic_file: defineValue(TEXT, "", "A file for the algorithm's internal state"),
    refresh: defineValue(NON_NEGATIVE_INTEGER, 100, "Iterations from one progress line to the next, or 0 for none"),
    sig_figs: defineValue(createIntegerType(-1, 18), 8, "Significant digits in the CSVs. -1 gives 6"),
    profile_file: defineValue(TEXT, "profile.csv", "A CSV for the timings of profile blocks"),
    save_cmdstan_config: defineValue(BOOLEAN, false, "Write these arguments as JSON, beside the CSV"),
  }),
  num_threads: defineValue(THREAD_COUNT, 1, "Threads, or -1 for one for each core. If absent, STAN_NUM_THREADS"),
};

export const ARGUMENT_TREE: Arguments = {
  ...REPORTED_ARGUMENTS,
  opencl: defineGroup("Ignored: stants does not use OpenCL", {
    device: defineValue(createIntegerType(-1), -1, "Ignored"),
    platform: defineValue(createIntegerType(-1), -1, "Ignored"),
  }),
};

export interface ArgumentNode {
  /** The words that lead to the argument's group, each followed by a space. */
  readonly groupPath: string;
  readonly name: string;
  readonly argument: Argument;
}

/** Yields every argument in `children` and below. The groups of a choice appear only in paths. */
export function* walkArguments(children: Arguments = ARGUMENT_TREE, groupPath = ""): Generator<ArgumentNode> {
  for (const [name, argument] of Object.entries(children)) {
    yield { groupPath, name, argument };
    if (argument.kind === "group") yield* walkArguments(argument.children, `${groupPath}${name} `);
    else if (argument.kind === "choice")
      for (const [choice, group] of Object.entries(argument.children!))
        yield* walkArguments(group.children ?? {}, `${groupPath}${name}=${choice} `);
  }
}

/** Completes "Valid values: ". */
export function describeValidValues({ type, children = {} }: Argument): string {
  return type === BOOLEAN ? "0, 1, false, true" : (type?.expected ?? Object.keys(children).join(", "));
}
