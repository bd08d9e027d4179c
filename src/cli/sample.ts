import { createSamplerFit, sumChainProfiles } from "../inference/mcmc/run/sample.js";
import type { RunOutcome } from "../inference/mcmc/run/scheduler.js";
import { RunWriter } from "../io/run/writer.js";
import { getParameterNames, selectRecomputedVariables } from "../posterior/draws/output-rows.js";
import { selectColumnsExcluding } from "../runtime/column-names.js";
import { StorageError } from "../support/errors.js";
import type { CommandHandler } from "./commands.js";
import type { LoadedModel } from "./load-model.js";
import { UsageError, type Options } from "./options.js";
import { prepareJob, type Job } from "./sampling.js";
import { parseSummaryOptions, printRun, runInDirectory } from "./saved-run.js";

/** 40 MB. Above it the draws are kept only on disk, and the summary reads them in blocks of columns. */
const MAX_VALUES_IN_MEMORY = 5e6;

export function fitsInMemory({ model, settings }: Job): boolean {
  const { length } = selectColumnsExcluding(model.columns, selectRecomputedVariables(model, settings));
  return settings.chains * settings.draws * length <= MAX_VALUES_IN_MEMORY;
}

export function createRunDirectory({ model, settings }: Job, loaded: LoadedModel, options: Options): RunWriter {
  const { sources, formatDataChunks, categories } = loaded;
  const largeVariables = selectRecomputedVariables(model, settings);
  return new RunWriter(
    {
      sources,
      includePaths: options["include-path"] ?? [],
      formatDataChunks,
      settings,
      large: largeVariables,
      unsaved: options.save === "all" ? [] : largeVariables,
      parameters: getParameterNames(model),
      categories,
      hasRandomData: model.hasRandomData,
    },
    options.output,
  );
}

/** The outcome has draws only if they fit in memory. A run that fails before its first draw leaves no directory. */
export function sampleInDirectory(job: Job, writer: RunWriter): Promise<RunOutcome> {
  return runInDirectory(job, writer, fitsInMemory(job)).catch((error: Error) => {
    if (!(error instanceof StorageError) && !writer.discardIfNoDraws())
      error.message += `\nThe draws so far are in ${writer.directory}.`;
    throw error;
  });
}

export const runCommand: CommandHandler = async ([path], options) => {
  const { save = "auto" } = options;
  if (save !== "auto" && save !== "all") throw new UsageError(`--save must be auto or all, but is ${save}.`);
  const job = await prepareJob(path, options, parseSummaryOptions(options).variables ?? []);
  const writer = createRunDirectory(job, job.loaded, options);
  const startTime = performance.now();
  const outcome = await sampleInDirectory(job, writer);
  const fit = createSamplerFit(job.settings, outcome);
  return printRun(writer, options, (performance.now() - startTime) / 1000, fit, sumChainProfiles(outcome));
};
