// Creates a run directory, and records the outcome of its run. It never replaces a file that another run, or the user,
// has written.
import { appendFileSync, existsSync, readdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, parse, relative, resolve, sep } from "node:path";
import type { ChainFailure } from "../../inference/mcmc/run/scheduler.js";
import type { Settings } from "../../inference/mcmc/settings.js";
import { getChainNumbers } from "../../posterior/draws/chain-layout.js";
import type { ChainStatistics } from "../../posterior/draws/chain-statistics.js";
import { StantsError } from "../../support/errors.js";
import type { Labels } from "../data/categories.js";
import { createDirectory, replaceFile, syncDirectory, syncFile } from "./durable-files.js";
import { computeChecksum, runFileAction } from "./files.js";
import { acquireLock, releaseLock } from "./lock.js";
import { computeChunkedDigest, computeDigest, RUN_FORMAT, RUN_FORMAT_VERSION, type Manifest } from "./manifest.js";
import {
  DEFAULT_OUTPUT_DIRECTORY,
  getCheckpointPath,
  getCsvPath,
  getDataPath,
  getManifestPath,
  getPositionsPath,
} from "./paths.js";

export interface RunContents {
  /** Text by path: the program, then what it includes. */
  readonly sources: ReadonlyMap<string, string>;
  readonly includePaths: readonly string[];
  formatDataChunks(): Iterable<string>;
  readonly settings: Settings;
  readonly large: readonly string[];
  readonly unsaved: readonly string[];
  readonly parameters: readonly string[];
  readonly categories?: Labels;
  readonly hasRandomData?: boolean;
}

function findCommonAncestor(directories: readonly string[]): string {
  let ancestor = resolve(directories[0]);
  const isOutside = (directory: string): boolean => {
    const path = relative(ancestor, directory);
    return path.split(sep)[0] === ".." || isAbsolute(path);
  };
  while (directories.some(isOutside) && dirname(ancestor) !== ancestor) ancestor = dirname(ancestor);
  return ancestor;
}

/** Creates stants-runs/NAME-1, or the next number after the highest in use. */
function createNumberedDirectory(name: string): string {
  createDirectory(DEFAULT_OUTPUT_DIRECTORY);
  const numbers = readdirSync(DEFAULT_OUTPUT_DIRECTORY).map((entry) => /^(.*)-(\d{1,9})$/.exec(entry));
  const highest = numbers.reduce((max, match) => (match?.[1] === name ? Math.max(max, Number(match[2])) : max), 0);
  for (let number = highest + 1; ; number++) {
    const directory = join(DEFAULT_OUTPUT_DIRECTORY, `${name}-${number}`);
    // This returns false if another run has just taken the number.
    if (createDirectory(directory)) return directory;
  }
}

function writeManifest(directory: string, manifest: Manifest): void {
  const path = getManifestPath(directory);
  const toJsonValue = (_key: string, value: unknown): unknown => (value instanceof Float64Array ? [...value] : value);
  runFileAction(`write ${path}`, () => {
    // The entries of the files that the manifest covers.
    syncDirectory(directory);
    replaceFile(path, `${JSON.stringify(manifest, toJsonValue, 2)}\n`);
    syncDirectory(directory);
  });
}

const removeCheckpoint = (directory: string, chain: number): void =>
  ["", ".new"].forEach((suffix) => rmSync(getCheckpointPath(directory, chain) + suffix, { force: true }));

/**
 * A finished chain has synced its files with its last checkpoint. The checkpoints are kept if any chain failed, for
 * `resume`.
 */
export function recordOutcome(
  directory: string,
  manifest: Manifest,
  reports: readonly ChainStatistics[],
  failures: readonly ChainFailure[],
): void {
  const checksumEntries = reports
    .values()
    .map(({ chain }) => [chain, computeChecksum(getPositionsPath(directory, chain))]);
  writeManifest(directory, {
    ...manifest,
    positionChecksums: manifest.unsaved.length > 0 ? Object.fromEntries(checksumEntries) : undefined,
    reports: reports
      .map((report) => ({ ...report, inverseMetric: undefined, correlations: undefined }))
      .sort((a, b) => a.chain - b.chain),
    failures: failures.map(({ chain, error }) => ({ chain, message: error.message })),
  });
  if (failures.length === 0) removeCheckpoints(directory, manifest);
}

/**
 * Restarts every chain on the reference form. The checkpoints are removed first, so that none outlives the old
 * manifest.
 */
export function recordMismatch(directory: string, manifest: Manifest, mismatch: string): Manifest {
  removeCheckpoints(directory, manifest);
  const updated = { ...manifest, mismatch, reports: undefined, failures: undefined };
  writeManifest(directory, updated);
  return updated;
}

/** Only an unfinished run needs checkpoints. */
export function removeCheckpoints(directory: string, { settings }: Manifest): void {
  runFileAction(`remove the checkpoints in ${directory}`, () =>
    getChainNumbers(settings).forEach((chain) => removeCheckpoint(directory, chain)),
  );
}

export class RunWriter {
  readonly directory: string;
  readonly manifest: Manifest;
  private readonly ownsDirectory: boolean;
  /** The top-level entries that this run has made, other than its chains. */
  private readonly entries = new Set<string>();

  /** `output` must be new or empty. */
  constructor(
    {
      sources,
      includePaths,
      formatDataChunks,
      settings,
      large,
      unsaved,
      parameters,
      categories = {},
      hasRandomData,
    }: RunContents,
    output?: string,
  ) {
    const paths = [...sources.keys()];
    const usedIncludePaths = paths.length > 1 ? includePaths : [];
    // The files keep their paths relative to each other, so that each #include resolves to the same text.
    const root = findCommonAncestor([...paths.map(dirname), ...usedIncludePaths]);
    const toRelativePath = (path: string): string => relative(root, path).replaceAll(sep, "/") || ".";
    const modelName = parse(paths[0]).name;
    this.manifest = {
      format: RUN_FORMAT,
      version: RUN_FORMAT_VERSION,
      created: new Date().toISOString(),
      program: {
        main: toRelativePath(paths[0]),
        includePaths: usedIncludePaths.map(toRelativePath),
        digest: computeDigest(sources.values()),
      },
      data: { digest: "" },
      settings,
      large,
      unsaved,
      parameters,
      hasRandomData,
      ...(Object.keys(categories).length > 0 && { categories }),
    };

    if (output === undefined) {
      this.directory = runFileAction(`create a directory in ${DEFAULT_OUTPUT_DIRECTORY}`, () =>
        createNumberedDirectory(modelName),
      );
      this.ownsDirectory = true;
    } else {
      this.directory = output;
      this.ownsDirectory = runFileAction(`create the directory ${output}`, () => createDirectory(output));
      if (runFileAction(`read ${output}`, () => readdirSync(output)).length > 0)
        throw new StantsError(
          `${output} is not empty, and a run never writes over anything. Name a new directory${existsSync(getManifestPath(output)) ? `, or finish that run with "stants resume ${output}"` : ""}.`,
        );
    }
    // If two runs start in one directory at once, only the first acquires the lock.
    acquireLock(this.directory);
    try {
      this.manifest = {
        ...this.manifest,
        data: { digest: computeChunkedDigest([this.writeData(formatDataChunks())]) },
      };
    } catch (error) {
      this.discardIfNoDraws();
      throw error;
    }
    const copies = new Map([...sources].map(([path, text]) => [toRelativePath(path), text]));
    for (const [path, text] of copies) this.createFile(join(this.directory, path), text);
    // The manifest is written last, so that a directory with one has all that `resume` needs.
    writeManifest(this.directory, this.manifest);
    this.entries.add(relative(this.directory, getManifestPath(this.directory)));
  }

  /** Yields each chunk after writing it. */
  private *writeData(chunks: Iterable<string>): Generator<string> {
    const path = getDataPath(this.directory);
    this.createFile(path, "");
    for (const chunk of chunks) {
      runFileAction(`write ${path}`, () => appendFileSync(path, chunk));
      yield chunk;
    }
    runFileAction(`write ${path}`, () => syncFile(path));
  }

  private createFile(path: string, text: string): void {
    runFileAction(`write ${path}`, () => {
      createDirectory(dirname(path));
      writeFileSync(path, text, { flag: "wx", flush: text !== "" });
      if (resolve(dirname(path)) !== resolve(this.directory)) syncDirectory(dirname(path));
    });
    this.entries.add(relative(this.directory, path).split(sep)[0]);
  }

  /** After a failure, removes the files that this run created, unless it has draws. Returns true if it removed them. */
  discardIfNoDraws(): boolean {
    const { directory } = this;
    const files = getChainNumbers(this.manifest.settings).flatMap((chain) => [
      getCsvPath(directory, chain),
      getPositionsPath(directory, chain),
    ]);
    if (files.some(existsSync)) return false;
    removeCheckpoints(directory, this.manifest);
    releaseLock(directory);
    runFileAction(`remove ${directory}`, () => {
      for (const entry of this.entries) rmSync(join(directory, entry), { recursive: true });
      if (this.ownsDirectory && readdirSync(directory).length === 0) rmdirSync(directory);
    });
    return true;
  }
}
