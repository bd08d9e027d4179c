// run.json, the manifest of a run directory. docs/runs.md specifies it. A change of meaning needs a new version, and
// every older version must still be read.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import type { Settings } from "../../inference/mcmc/settings.js";
import type { RunStructure } from "../../posterior/diagnostics/run-structure.js";
import type { ChainStatistics } from "../../posterior/draws/chain-statistics.js";
import type { Model } from "../../runtime/model.js";
import { StantsError } from "../../support/errors.js";
import type { Labels } from "../data/categories.js";
import { parseJsonObject } from "../json.js";
import { readText } from "./files.js";
import { getManifestPath } from "./paths.js";

export const RUN_FORMAT = "stants-run";
export const RUN_FORMAT_VERSION = 1;

export interface Manifest {
  readonly format: typeof RUN_FORMAT;
  readonly version: typeof RUN_FORMAT_VERSION;
  readonly created: string;
  /** Paths are relative to the run directory, with forward slashes. */
  readonly program: { readonly main: string; readonly includePaths: readonly string[]; readonly digest: string };
  readonly data: { readonly digest: string };
  readonly settings: Settings;
  /** The generated quantities that are too large for the default summary. */
  readonly large: readonly string[];
  /** The variables of `large` that the CSVs omit. */
  readonly unsaved: readonly string[];
  /** The variables of the parameters block. */
  readonly parameters: readonly string[];
  /** The labels of the columns whose categories were encoded. */
  readonly categories?: Labels;
  /** Whether `transformed data` drew random numbers. If absent, the program must be bound to find out. */
  readonly hasRandomData?: boolean;
  /** Set if the run uses the program's reference form: how the optimised form differed from it. */
  readonly mismatch?: string;
  /** Once the run has ended, what the advice in its warnings is based on. */
  readonly structure?: RunStructure;
  /** By finished chain, the CRC-32 of its .f64 file, if it has one. */
  readonly positionChecksums?: Readonly<Record<number, number>>;
  /** Once the run has ended, each chain is in one of these. */
  readonly reports?: readonly ChainStatistics[];
  readonly failures?: readonly { readonly chain: number; readonly message: string }[];
}

/** Binds a run's program to its data. It needs the compiler, so the platform supplies it. */
export type ModelBinder = (directory: string, manifest: Manifest) => Promise<Model>;

export const isFinished = ({ reports, settings }: Manifest): boolean => reports?.length === settings.chains;

/** The SHA-256 of a sequence of texts, each given in chunks. */
export function computeChunkedDigest(texts: Iterable<Iterable<string>>): string {
  const hash = createHash("sha256");
  for (const chunks of texts) {
    for (const chunk of chunks) hash.update(chunk);
    hash.update("\0");
  }
  return hash.digest("hex");
}

/** Ignores byte-order marks and line endings, which copying between systems can change. */
export const computeDigest = (texts: Iterable<string>): string =>
  computeChunkedDigest(Array.from(texts, (text) => [text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n")]));

export function readManifest(directory: string): Manifest {
  const path = getManifestPath(directory);
  if (!existsSync(path))
    throw new StantsError(`${directory} is not a run directory: it has no run.json. To read CSV files, name them.`);
  const manifest = parseJsonObject(readText(path), path) as Partial<Manifest>;
  const { format, version, program, data, settings, large, unsaved, structure, reports = [], failures = [] } = manifest;
  const labels = Object.values(manifest.categories ?? {});
  if (format === RUN_FORMAT && Number(version) > RUN_FORMAT_VERSION)
    throw new StantsError(`${directory} is in run format ${version}, from a later stants. Upgrade stants to read it.`);
  const isValid =
    format === RUN_FORMAT &&
    [program?.main, program?.digest, data?.digest].every((text) => typeof text === "string") &&
    [settings?.chains, settings?.chainId, settings?.draws, settings?.seed].every(Number.isInteger) &&
    [program?.includePaths, large, unsaved, reports, failures, ...labels].every(Array.isArray) &&
    (!structure || [structure.tiedParameters, structure.latentGroups].every(Array.isArray)) &&
    [...reports, ...failures].every((entry) => Number.isInteger(entry?.chain));
  if (!isValid)
    throw new StantsError(`${path} is damaged, or is not from stants. The directory's CSVs can still be named.`);
  return manifest as Manifest;
}
