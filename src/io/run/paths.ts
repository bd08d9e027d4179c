// The files of a run directory. docs/runs.md specifies them.
import { join } from "node:path";

/** The parent of the results for which the user gives no path. */
export const DEFAULT_OUTPUT_DIRECTORY = "stants-runs";

export const getManifestPath = (directory: string): string => join(directory, "run.json");
export const getDataPath = (directory: string): string => join(directory, "data.json");
export const getLockPath = (directory: string): string => join(directory, "run.lock");
export const getCsvPath = (directory: string, chain: number): string => join(directory, `chain-${chain}.csv`);
export const getPositionsPath = (directory: string, chain: number): string => join(directory, `chain-${chain}.f64`);
/** In a subdirectory, so that "*.csv" names only draws. */
export const getLatentDynamicsPath = (directory: string, chain: number): string =>
  getCsvPath(join(directory, "latent-dynamics"), chain);
export const getMetricPath = (directory: string, chain: number): string => join(directory, `metric-${chain}.json`);
export const getCheckpointPath = (directory: string, chain: number): string => join(directory, `chain-${chain}.state`);
