// `sample`. Each chain streams its rows to its CSV. In the direct form they go through a run directory instead, if that
// can hold them, so that "stants resume" can finish a run that is stopped.
import { rmSync, writeFileSync } from "node:fs";
import type { RunOutcome } from "../../../inference/mcmc/run/scheduler.js";
import { formatMetricJson } from "../../../io/metric-json.js";
import { runFileAction } from "../../../io/run/files.js";
import { getCsvPath, getLatentDynamicsPath } from "../../../io/run/paths.js";
import { getChainNumbers } from "../../../posterior/draws/chain-layout.js";
import type { LoadedModel } from "../../load-model.js";
import { runJob, type Job } from "../../sampling.js";
import { printChainMessages } from "../chain-messages.js";
import type { MethodHandler, MethodRun } from "../method-run.js";
import { isStream } from "../output-files.js";
import { reportThreadProfiles } from "../profile-file.js";
import { SamplerLog } from "../sampler-log.js";
import { getHeaderOverrides, getThreadCount, readSamplerSettings } from "../sampler-settings.js";

type FormattedJob = Job & Required<Pick<Job, "csvFormat">>;

interface ChainOutputs {
  readonly draws: string[];
  /** Empty without `diagnostic_file`. */
  readonly dynamics: string[];
}

interface SampledChains {
  readonly outcome: RunOutcome;
  /** The CSV of each of `outcome.results`, until the run's files are moved. */
  readonly csvPaths: string[];
  readonly directory?: string;
}

async function streamChains(run: MethodRun, job: FormattedJob, outputs: ChainOutputs): Promise<SampledChains> {
  const { model, settings, csvFormat } = job;
  const [paths, dynamicsPaths] = [outputs.draws, outputs.dynamics].map((list) =>
    list.map((path) => run.files.prepareWrite(path)),
  );
  // As with CmdStan, a new CSV has its comments while the chain warms up, and if it fails.
  for (const [index, path] of outputs.draws.entries())
    if (path === paths[index] && !isStream(path))
      runFileAction(`write ${path}`, () => writeFileSync(path, csvFormat.headers[index]));

  const hasFixedWarmup = model.dimension === 0 && settings.saveWarmup && !settings.fixedParam;
  const warmupDrawCount = hasFixedWarmup ? Math.ceil(run.args.getNumber("num_warmup") / settings.thin) : 0;
  const inMemory = run.isDirect && model.dimension > 0 && (await import("../../sample.js")).fitsInMemory(job);
  const outcome = await runJob(
    { ...job, settings: { ...settings, draws: settings.draws + warmupDrawCount } },
    { paths, dynamicsPaths, csvFormat, inMemory, warmupDrawCount },
  );
  if (outcome.results.length === 0) throw outcome.failures[0].error;
  return { outcome, csvPaths: outcome.results.map(({ statistics }) => paths[statistics.chain - run.id]) };
}

async function sampleResumably(
  run: MethodRun,
  job: Job,
  loaded: LoadedModel,
  outputs: ChainOutputs,
): Promise<SampledChains> {
  const { createRunDirectory, sampleInDirectory } = await import("../../sample.js");
  const directory = outputs.draws[0] + run.files.stagingSuffix;
  const writer = createRunDirectory(job, loaded, { ...run.flags, save: "all", output: directory });
  const outcome = await sampleInDirectory(job, writer);
  outputs.draws.forEach((path, index) => run.files.stage(path, getCsvPath(directory, run.id + index)));
  outputs.dynamics.forEach((path, index) => run.files.stage(path, getLatentDynamicsPath(directory, run.id + index)));
  const csvPaths = outcome.results.map(({ statistics }) => getCsvPath(directory, statistics.chain));
  return { outcome, csvPaths, directory };
}

export const runMethod: MethodHandler = async (run) => {
  const { args, files } = run;
  const settings = await readSamplerSettings(run);
  const { chains: count, fixedParam } = settings;
  const outputs = {
    draws: run.listOutputPaths({ count }),
    dynamics: settings.saveLatentDynamics
      ? run.listPaths(run.globalArgs.getText("output diagnostic_file"), { count })
      : [],
  };
  const csvOutputs = [...outputs.draws, ...outputs.dynamics];
  const savesMetric = args.getBoolean("adapt save_metric") && !fixedParam;
  const metricPaths = savesMetric ? run.listOutputPaths({ count, tag: "_metric", extension: ".json" }) : [];
  files.reserve([...csvOutputs, ...metricPaths]);

  const loaded = await run.loadProgram();
  const { model } = loaded;
  const warmupCount = fixedParam ? 0 : args.getNumber("num_warmup");
  const plan = { chainCount: count, warmupCount, sampleCount: args.getNumber("num_samples"), refresh: run.refresh };
  const log = new SamplerLog(plan, run.log);
  const headers = getChainNumbers(settings).map((chain) => run.formatHeader(getHeaderOverrides(settings, chain)));
  const csvFormat = { headers, significantDigits: run.significantDigits };
  const job = { model, settings, threads: getThreadCount(run, settings), progress: log, csvFormat };

  const isResumable = run.isDirect && !fixedParam && model.dimension > 0 && !csvOutputs.some(isStream);
  const { outcome, csvPaths, directory } = isResumable
    ? await sampleResumably(run, job, loaded, outputs)
    : await streamChains(run, job, outputs);

  if (!run.isDirect) await printChainMessages(run, outcome, settings, csvPaths);
  for (const { statistics } of outcome.results) {
    if (savesMetric) files.writeText(metricPaths[statistics.chain - run.id], formatMetricJson(statistics));
    log.finishChain(statistics);
  }
  if (run.isDirect) {
    const { printSamplerSummary } = await import("../direct-summary.js");
    await printSamplerSummary(settings, outcome, directory ? [directory] : csvPaths, outputs.draws);
  }
  reportThreadProfiles(
    run,
    outcome.results.map(({ statistics, profiles = [] }) => ({ threadId: statistics.chain, profiles })),
  );
  if (directory) {
    files.commit();
    runFileAction(`remove ${directory}`, () => rmSync(directory, { recursive: true }));
  }
  return outcome.failures.length === 0;
};
