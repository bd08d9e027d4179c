// Translates the arguments of `sample` to the sampler's settings, and back to the values that the CSV header must state.
import { availableParallelism } from "node:os";
import { SAMPLE_OPTIONS } from "../../inference/mcmc/options.js";
import { resolveSampleOptions, type Settings } from "../../inference/mcmc/settings.js";
import { readTunings } from "../../platform/node/metric-file.js";
import type { MethodRun } from "./method-run.js";
import type { ArgumentValue } from "./tree.js";

const METRICS = { unit_e: "unit", diag_e: "diagonal", dense_e: "dense" } as const;
const [METRIC, METRIC_FILE, STEP_SIZE, MAX_DEPTH] = ["metric", "metric_file", "stepsize", "engine=nuts max_depth"].map(
  (path) => `algorithm=hmc ${path}`,
);
/** The sampler's limit. No run reaches it, so a larger `max_depth` means the same. */
const MAX_TREE_DEPTH = 30;

export async function readSamplerSettings(run: MethodRun): Promise<Settings> {
  const { args } = run;
  const chains = args.getNumber("num_chains");
  const fixedParam = args.getText("algorithm") === "fixed_param";
  const isAdapting = args.getBoolean("adapt engaged");
  const metricPaths = args.isGiven(METRIC_FILE) ? run.listInputPaths(args.getText(METRIC_FILE), chains) : [];
  const options = args.readOptions(SAMPLE_OPTIONS, (path) =>
    ["num_samples", METRIC, MAX_DEPTH].includes(path) ? "" : path,
  );
  const tuning = metricPaths.length > 0 ? await readTunings(metricPaths) : undefined;
  const choosesStepSize = isAdapting || [tuning].flat().some((each) => each?.stepSize !== undefined);
  return resolveSampleOptions({
    ...options,
    ...(await run.readInit(chains)),
    chains,
    chainId: run.id,
    engine: args.getText("algorithm=hmc engine") as "nuts" | "static",
    seed: run.seed,
    fixedParam,
    saveLatentDynamics: run.globalArgs.isGiven("output diagnostic_file"),
    // CmdStan counts iterations, and keeps the first of every `thin`.
    draws: Math.ceil(args.getNumber("num_samples") / args.getNumber("thin")),
    maxTreedepth: args.isGiven(MAX_DEPTH) ? Math.min(args.getNumber(MAX_DEPTH), MAX_TREE_DEPTH) : undefined,
    metric: args.isGiven(METRIC) ? METRICS[args.getText(METRIC) as keyof typeof METRICS] : undefined,
    tuning,
    adaptation: isAdapting ? undefined : "none",
    // The clients cannot pass an argument that CmdStan lacks, but their environment reaches the executable.
    reparameterize: !process.env.STANTS_DISABLE_REPARAMETERIZATION,
    stepSize: options.stepSize ?? (choosesStepSize ? undefined : args.getNumber(STEP_SIZE)),
  });
}

/** Undefined for one thread for each core. */
export function getThreadCount({ globalArgs }: MethodRun, { chains }: Settings): number | undefined {
  if (!globalArgs.isGiven("num_threads")) return chains === 1 ? 1 : Math.min(chains, availableParallelism());
  const threadCount = globalArgs.getNumber("num_threads");
  return threadCount === -1 ? undefined : threadCount;
}

/** Readers split a CSV's rows by `save_warmup`, and read its inverse metric by `metric`. */
export function getHeaderOverrides(settings: Settings, chain: number): Record<string, ArgumentValue> {
  const { fixedParam, metric, tuning = [], chainId } = settings;
  const tunings = [tuning].flat();
  const stepSize = settings.stepSize ?? (tunings[chain - chainId] ?? tunings[0])?.stepSize;
  return {
    id: chain,
    ...(fixedParam && { "method=sample save_warmup": false }),
    ...(metric === "dense" && { [`method=sample ${METRIC}`]: "dense_e" }),
    ...(stepSize !== undefined && { [`method=sample ${STEP_SIZE}`]: stepSize }),
  };
}
