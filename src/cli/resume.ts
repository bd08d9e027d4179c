import { EXECUTION_OPTIONS } from "../inference/mcmc/options.js";
import { sumChainProfiles } from "../inference/mcmc/run/sample.js";
import { resolveSampleOptions } from "../inference/mcmc/settings.js";
import { backUpCsv, findDamagedChains, removeRedundantBackups } from "../io/run/integrity.js";
import { reacquireLock, releaseLock } from "../io/run/lock.js";
import { isFinished, readManifest, type Manifest } from "../io/run/manifest.js";
import { removeCheckpoints } from "../io/run/writer.js";
import { rebindModel } from "../platform/node/saved-run.js";
import type { CommandHandler } from "./commands.js";
import { parseDeclaredOptions } from "./declared-options.js";
import { ProgressLine } from "./progress.js";
import { checkRequestedVariables } from "./sampling.js";
import { parseSummaryOptions, printRun, runInDirectory } from "./saved-run.js";

function cleanUpBackups(directory: string, manifest: Manifest): void {
  for (const path of removeRedundantBackups(directory, manifest))
    console.error(
      `${path} is kept, because it has rows that the repaired chain lacks: they are corrupt or edited, or are from another release of stants or another platform.\n`,
    );
}

export const runCommand: CommandHandler = async ([directory], options) => {
  const { threads } = parseDeclaredOptions(EXECUTION_OPTIONS, options);
  const { variables = [] } = parseSummaryOptions(options);
  const manifest = readManifest(directory);
  const damagedChains = await findDamagedChains(directory, manifest, rebindModel);
  if (isFinished(manifest) && damagedChains.length === 0) {
    removeCheckpoints(directory, manifest);
    cleanUpBackups(directory, manifest);
    releaseLock(directory);
    console.error(`The run in ${directory} has already finished.\n`);
    return printRun({ directory, manifest }, options);
  }

  // A manifest without `reparameterize` is from a release that never reparameterised.
  const settings = resolveSampleOptions({
    ...manifest.settings,
    reparameterize: manifest.settings.reparameterize === true,
  });
  const progress = new ProgressLine(settings.chains);
  const model = await rebindModel(directory, manifest, (line) => {
    progress.clear();
    (options.json ? console.error : console.log)(line);
  });
  checkRequestedVariables(model, settings, variables);
  reacquireLock(directory);
  for (const { chain, message } of damagedChains) {
    console.error(`${message}\nChain ${chain} is damaged, and is run again.\n`);
    backUpCsv(directory, chain);
  }
  const intactReports = manifest.reports?.filter(({ chain }) => !damagedChains.some((other) => other.chain === chain));
  const startTime = performance.now();
  const outcome = await runInDirectory(
    { model, settings, threads, progress },
    { directory, manifest },
    false,
    intactReports,
  );
  cleanUpBackups(directory, manifest);
  return printRun(
    { directory, manifest },
    options,
    (performance.now() - startTime) / 1000,
    undefined,
    sumChainProfiles(outcome),
  );
};
