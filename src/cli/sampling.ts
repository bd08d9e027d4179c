// The steps that the sampling commands share: creating a job from the command line, and running its chains.
import { SAMPLE_OPTIONS } from "../inference/mcmc/options.js";
import { createSamplerFit } from "../inference/mcmc/run/sample.js";
import { runChains, type RunOutcome } from "../inference/mcmc/run/scheduler.js";
import { resolveSampleOptions, type SampleOptions, type Settings } from "../inference/mcmc/settings.js";
import type { CsvFormat } from "../platform/node/chain-writer.js";
import type { ChainStorage } from "../platform/node/platform.js";
import { readTunings } from "../platform/node/metric-file.js";
import { NODE_WORKER_PROVIDER } from "../platform/node/worker-provider.js";
import { getRowColumns } from "../posterior/draws/output-rows.js";
import type { Fit } from "../posterior/fit.js";
import { selectColumns } from "../runtime/column-names.js";
import type { Model } from "../runtime/model.js";
import { parseDeclaredOptions } from "./declared-options.js";
import { readInitOptions } from "./init.js";
import { loadModel, type LoadedModel } from "./load-model.js";
import type { Options } from "./options.js";
import { ProgressLine } from "./progress.js";

export interface Job {
  readonly model: Model;
  readonly settings: Settings;
  readonly threads: number | undefined;
  readonly progress: Pick<ProgressLine, "update" | "clear">;
  /** For a run directory whose CSVs will be moved to the paths of CmdStan's arguments. */
  readonly csvFormat?: CsvFormat;
}

/** Throws before the run if one of `names` is not a variable or element of `model`. */
export function checkRequestedVariables(model: Model, settings: Settings, names: readonly string[]): void {
  const columns = getRowColumns(model, settings);
  for (const name of names) selectColumns(columns, name);
}

/** `requestedVariables` are the names that will be read from the fit. */
export async function prepareJob(
  path: string,
  options: Options,
  requestedVariables: readonly string[],
  defaults: SampleOptions = {},
): Promise<Job & { readonly loaded: LoadedModel }> {
  const { threads, ...input } = parseDeclaredOptions(SAMPLE_OPTIONS, options);
  const tuning = options["metric-file"] && (await readTunings(options["metric-file"]));
  const settings = resolveSampleOptions({ ...defaults, ...input, ...(await readInitOptions(options)), tuning });
  const progress = new ProgressLine(settings.chains);
  const loaded = await loadModel(path, options, settings.seed, () => progress.clear());
  checkRequestedVariables(loaded.model, settings, requestedVariables);
  return { model: loaded.model, settings, threads, progress, loaded };
}

export function runJob(
  { model, settings, threads, progress }: Job,
  storage?: ChainStorage,
  skippedChains?: readonly number[],
  onRestart?: (mismatch: string) => void,
): Promise<RunOutcome> {
  const outcome = runChains(
    NODE_WORKER_PROVIDER,
    { model, settings, storage, skippedChains },
    { threads, onProgress: progress.update },
    onRestart,
  );
  return outcome.finally(() => progress.clear());
}

export async function sampleInMemory(job: Job): Promise<Fit> {
  const outcome = await runJob(job);
  if (outcome.failures.length > 0) throw outcome.failures[0].error;
  return createSamplerFit(job.settings, outcome) as Fit;
}
