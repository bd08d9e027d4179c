// Reads saved step sizes and metrics.
import { existsSync, statSync } from "node:fs";
import type { Tuning } from "../../inference/mcmc/settings.js";
import { CORRELATIONS_KEY } from "../../io/metric-json.js";
import { readManifest } from "../../io/run/manifest.js";
import { getMetricPath } from "../../io/run/paths.js";
import { StantsError } from "../../support/errors.js";
import { readData } from "./read-data.js";

async function readMetricFile(path: string): Promise<Tuning> {
  const { stepsize, inv_metric: values, [CORRELATIONS_KEY]: correlations } = await readData(path);
  if (values === undefined) throw new StantsError(`${path} has no inv_metric.`);
  // R writes a vector of length 1 as a number.
  return { stepSize: stepsize, inverseMetric: typeof values === "number" ? [values] : values, correlations } as Tuning;
}

function listMetricFiles(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const files = (readManifest(path).reports ?? []).map(({ chain }) => getMetricPath(path, chain));
  if (files.length === 0 || !files.every(existsSync))
    throw new StantsError(`${path} has no metric files. A run writes metric-N.json for each chain when it finishes.`);
  return files;
}

/**
 * Returns a value for the option `tuning` of `sample`. Each path is a file with `inv_metric`, as for CmdStan, or a run
 * directory, which gives one tuning for each of its chains. A single file gives one tuning for all chains.
 */
export async function readTunings(paths: string | readonly string[]): Promise<Tuning | Tuning[]> {
  const inputs = [paths].flat();
  const files = inputs.flatMap(listMetricFiles);
  const tunings = await Promise.all(files.map(readMetricFile));
  return files.length === 1 && files[0] === inputs[0] ? tunings[0] : tunings;
}
