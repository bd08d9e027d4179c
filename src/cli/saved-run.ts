// The steps that `sample` and `resume` share: running chains into a run directory, and printing the result.
import { parse } from "node:path";
import type { RunOutcome } from "../inference/mcmc/run/scheduler.js";
import { usesReparameterization } from "../inference/mcmc/settings-queries.js";
import { formatMetricJson } from "../io/metric-json.js";
import { runStorageAction } from "../io/run/append-only-file.js";
import { replaceFile } from "../io/run/durable-files.js";
import { releaseLock } from "../io/run/lock.js";
import type { Manifest } from "../io/run/manifest.js";
import { getMetricPath } from "../io/run/paths.js";
import { recordMismatch, recordOutcome } from "../io/run/writer.js";
import { formatWarmupRejections } from "../posterior/diagnostics/failures.js";
import { describeRunStructure } from "../posterior/diagnostics/run-structure.js";
import type { ChainStatistics } from "../posterior/draws/chain-statistics.js";
import type { Fit, SummaryOptions } from "../posterior/fit.js";
import type { ProfileTiming } from "../runtime/profile/timing.js";
import { StantsError, StorageError } from "../support/errors.js";
import { formatCount, formatList, formatTable } from "../support/format-text.js";
import { parseProbabilities, parseVariables, type Options } from "./options.js";
import { printNotes, printSummary } from "./output.js";
import { getProfileFields, printProfileTable } from "./profile-table.js";
import { runJob, type Job } from "./sampling.js";

export interface SavedRun {
  readonly directory: string;
  readonly manifest: Manifest;
}

/** After this long, a run prints how to resume it. There is no SIGINT handler, so Ctrl-C ends the process at once. */
const RESUME_HINT_DELAY_MS = 5000;

export const parseSummaryOptions = (options: Options): SummaryOptions => ({
  variables: parseVariables(options),
  probabilities: parseProbabilities(options),
});

function saveMetric(directory: string, statistics: ChainStatistics): void {
  const path = getMetricPath(directory, statistics.chain);
  // A chain with fixed parameters has no tuning.
  if (statistics.stepSize > 0) runStorageAction(path, () => replaceFile(path, formatMetricJson(statistics)));
}

/**
 * `directory` must be locked. The outcome has draws only if `inMemory`. Throws if every chain failed. The chains of
 * `intactReports` are not run again.
 */
export async function runInDirectory(
  job: Job,
  { directory, manifest }: SavedRun,
  inMemory: boolean,
  intactReports: readonly ChainStatistics[] = [],
): Promise<RunOutcome> {
  const resumeCommand = `"stants resume ${directory}"`;
  const hintTimer = setTimeout(() => {
    job.progress.clear();
    console.error(`Saving to ${directory}. If this run is stopped, ${resumeCommand} continues it.`);
  }, RESUME_HINT_DELAY_MS);
  try {
    const { program, unsaved: omittedVariables } = manifest;
    const skippedChains = intactReports.map(({ chain }) => chain);
    const modelName = parse(program.main).name;
    const outcome = await runJob(
      job,
      { directory, modelName, omittedVariables, inMemory, csvFormat: job.csvFormat },
      skippedChains,
      (mismatch) => {
        if (skippedChains.length > 0)
          throw new StantsError(
            `The run in ${directory} cannot be repaired, since its optimised code is wrong: ${mismatch}. Sample again.`,
          );
        manifest = recordMismatch(directory, manifest, mismatch);
      },
    );
    for (const { statistics } of outcome.results) saveMetric(directory, statistics);
    const reports = [...intactReports, ...outcome.results.map(({ statistics }) => statistics)];
    const { failures } = outcome;
    const structure =
      reports.length > 0 ? describeRunStructure(outcome.model, usesReparameterization(job.settings)) : undefined;
    recordOutcome(directory, { ...manifest, structure }, reports, failures);
    if (reports.length === 0) throw failures[0].error;
    return outcome;
  } catch (error) {
    if (error instanceof StorageError) error.message += `\nOnce that is fixed, ${resumeCommand} finishes the run.`;
    throw error;
  } finally {
    clearTimeout(hintTimer);
    releaseLock(directory);
  }
}

const formatTuningTable = (reports: readonly ChainStatistics[]): string =>
  formatTable([
    ["chain", "warmup", "step_size", "metric"],
    ...reports.map(({ chain, warmupIterations, stepSize, metric }) =>
      [chain, warmupIterations, stepSize.toPrecision(3), metric].map(String),
    ),
  ]);

/** If `fit` is undefined, it is read from `directory`. Resolves to true if every chain finished. */
export async function printRun(
  { directory, manifest }: SavedRun,
  options: Options,
  seconds?: number,
  fit?: Fit,
  profiles: readonly ProfileTiming[] = [],
): Promise<boolean> {
  const { settings, unsaved: omittedVariables } = manifest;
  const summaryOptions = parseSummaryOptions(options);
  fit ??= await (
    await import("../platform/node/saved-run.js")
  ).readFit(directory, { variables: summaryOptions.variables ?? [] });
  const { chains, gradientEvaluations } = fit;
  const runFields = {
    directory,
    ...settings,
    tuning: undefined,
    chains,
    gradientEvaluations,
    unsaved: omittedVariables,
    ...getProfileFields(profiles),
  };
  if (settings.draws === 0 && !options.json) {
    console.log(formatTuningTable(fit.reports));
    printNotes(fit.notes);
  } else printSummary(fit.summary(summaryOptions), options.json, runFields, !summaryOptions.variables);
  printProfileTable(profiles);
  const note = formatWarmupRejections(fit.reports);
  if (note) console.error(`\n${note}`);
  const size = `${formatCount(chains, "chain")} of ${formatCount(settings.draws, "draw")}`;
  const time = seconds === undefined ? "" : `, in ${seconds.toFixed(2)} s`;
  console.error(`\nSaved in ${directory}: ${size}, with seed ${settings.seed}${time}.`);
  if (omittedVariables.length > 0)
    console.error(
      `The generated quantities would take over 100 MB, so the CSVs leave out ${formatList(omittedVariables, Infinity)}. ` +
        "The summary, loo and verify commands recompute what they need; --save all keeps everything.",
    );
  return chains === settings.chains;
}
