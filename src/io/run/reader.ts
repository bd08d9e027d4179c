// Creates a fit from run directories, or from CSV files of draws.
import { existsSync, readFileSync, statSync } from "node:fs";
import { createFailedChainWarning } from "../../posterior/diagnostics/failed-chain.js";
import type { RunMetadata } from "../../posterior/diagnostics/run-metadata.js";
import type { Warning } from "../../posterior/diagnostics/warning.js";
import { getChainNumbers } from "../../posterior/draws/chain-layout.js";
import { dataOrigins, type DataOrigin, type NamedOrigin } from "../../posterior/draws/data-origin.js";
import { Draws, type ChainDraws } from "../../posterior/draws/draws.js";
import { getSamplerColumns } from "../../posterior/draws/output-rows.js";
import { RecomputedChain, type RecomputationInputs } from "../../posterior/draws/recomputed-chain.js";
import { Fit } from "../../posterior/fit.js";
import { createMismatchWarnings } from "../../posterior/miscompilation.js";
import {
  filterColumns,
  getVariableName,
  isSamplerColumn,
  selectColumnsExcluding,
  toColumnName,
} from "../../runtime/column-names.js";
import type { Model } from "../../runtime/model.js";
import { StantsError } from "../../support/errors.js";
import { formatCount, formatList } from "../../support/format-text.js";
import { getCsvOrigin, getRunOrigin, poolOrigins, resolveCsvOrigin, resolveRunOrigin } from "./data-origin.js";
import { DrawsCsv } from "./draws-csv.js";
import { readLines, runFileAction } from "./files.js";
import { checkCsv, checkPositions } from "./integrity.js";
import { readManifest, type Manifest, type ModelBinder } from "./manifest.js";
import { getCsvPath, getPositionsPath } from "./paths.js";

/** Larger CSVs, whose values would fill 40 MB or more, are read a block of columns at a time. */
const MAX_IN_MEMORY_CSV_BYTES = 1e8;

export interface ReadFitOptions {
  /** The variables that will be asked for. If any must be recomputed, the run's program is compiled. Default: all. */
  readonly variables?: readonly string[];
}

interface ChainFile {
  readonly csv: DrawsCsv;
  /** The run directory that it was found in. */
  readonly directory?: string;
  /** The inputs from which omitted variables are recomputed, if any is requested. */
  readonly origin?: RecomputationInputs;
}

const formatRepairHint = (directory: string): string =>
  `\nThe run is damaged. "stants resume ${directory}" repairs it. To read the draws that remain, name the CSV files.`;

/** Runs `action`, which reads files of the run in `directory`, and appends the repair hint to its error. */
function withRepairHint<T>(directory: string | undefined, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (error instanceof StantsError && directory !== undefined) error.message += formatRepairHint(directory);
    throw error;
  }
}

function readPositions(path: string): Float64Array {
  // A chain that stopped during saved warmup has a CSV, but no file of positions.
  if (!existsSync(path)) return new Float64Array(0);
  const bytes = runFileAction(`read ${path}`, () => readFileSync(path));
  const positions = new Float64Array(Math.floor(bytes.length / Float64Array.BYTES_PER_ELEMENT));
  bytes.copy(new Uint8Array(positions.buffer));
  return positions;
}

const hasSameNames = (a: readonly string[], b: readonly string[]): boolean => a.join() === b.join();

function selectInMemoryColumns(files: readonly ChainFile[], largeVariables: readonly string[]): Int32Array {
  const [{ csv, origin }] = files;
  const isSmall = files.reduce((bytes, file) => bytes + statSync(file.csv.path).size, 0) <= MAX_IN_MEMORY_CSV_BYTES;
  return isSmall || origin
    ? selectColumnsExcluding(csv.columns, largeVariables)
    : filterColumns(csv.columns, isSamplerColumn);
}

function assembleFit(files: readonly ChainFile[], metadata: RunMetadata, dataOrigin: DataOrigin): Fit {
  const inMemoryColumns = selectInMemoryColumns(files, metadata.largeVariables);
  const warnings = [...metadata.warnings];
  const [{ csv: first, origin }] = files;
  for (const { csv } of files)
    if (!hasSameNames(csv.columns, first.columns))
      throw new StantsError(`${first.path} and ${csv.path} have different columns, so are not chains of one model.`);
  const loadedFiles = files.map((file) => ({
    ...file,
    ...withRepairHint(file.directory, () => file.csv.read(inMemoryColumns)),
  }));

  for (const { csv, directory, drawCount, origin } of loadedFiles) {
    if (csv.isTruncated)
      warnings.push({ code: "incomplete", message: `The last row of ${csv.path} is cut off, and is left out.` });
    if (origin && origin.positions.length < drawCount * origin.model.dimension)
      throw new StantsError(`The unconstrained draws beside ${csv.path} are truncated.${formatRepairHint(directory!)}`);
  }
  const isWarmupOnly = loadedFiles.every(({ csv }) => csv.expectedRowCount === 0);
  const usableFiles = loadedFiles.filter(({ drawCount }) => drawCount > 0 || isWarmupOnly);
  if (usableFiles.length === 0) throw new StantsError(`${first.path} has no draws.`);
  const drawCounts = loadedFiles.map(({ drawCount }) => drawCount);
  if (new Set(drawCounts).size > 1) {
    const message = `The chains have ${formatList(drawCounts, Infinity)} draws. Estimates use them all, but R-hat and effective sizes only as many from each chain as the shortest has.`;
    warnings.push({ code: "incomplete", message });
  }

  const columns = origin
    ? [...first.columns.slice(0, origin.samplerColumnCount), ...origin.model.columns]
    : first.columns;
  const storedColumns = origin ? selectColumnsExcluding(columns, metadata.largeVariables) : inMemoryColumns;
  const storedNames = Array.from(storedColumns, (column) => columns[column]);
  if (origin && !hasSameNames(storedNames, first.columns))
    throw new StantsError(`The columns of ${first.path} are not those of the run's program.`);
  const chains = usableFiles.map(({ csv, table, drawCount, origin }): ChainDraws => {
    if (origin) return new RecomputedChain(table, origin, storedColumns.length);
    return { drawCount, stored: table, replay: (from, to, visit) => void csv.scan(drawCount, from, to, visit) };
  });
  const fit = new Fit(new Draws({ columns, storedColumns }, chains), { ...metadata, warnings });
  dataOrigins.set(fit, dataOrigin);
  return fit;
}

async function readCsvs(paths: readonly string[], bindModel: ModelBinder): Promise<Fit> {
  const files = paths.map((path) => ({ csv: new DrawsCsv(path) }));
  const origins = files.map(({ csv }): NamedOrigin => [csv.path, getCsvOrigin(csv.configuration)]);
  if (new Set(origins.map(([, { seed }]) => seed)).size > 1)
    for (const [k, { csv }] of files.entries())
      origins[k] = [csv.path, await resolveCsvOrigin(csv.path, csv.configuration, bindModel)];
  const warnings = files
    .filter(({ csv }) => csv.countRows() < csv.expectedRowCount)
    .map(({ csv }): Warning => ({
      code: "incomplete",
      message: `${csv.path} has ${formatCount(csv.countRows(), "draw")}, but its comments announce ${csv.expectedRowCount}.`,
    }));
  const { configuration } = files[0].csv;
  const [seed, maxTreedepth, delta] = ["seed", "max_depth", "delta"].map((name) => Number(configuration.get(name)));
  const metadata = {
    seed,
    maxTreedepth,
    adaptDelta: delta || undefined,
    largeVariables: [],
    chainStatistics: [],
    warnings,
  };
  return assembleFit(files, metadata, poolOrigins(origins));
}

function checkPoolable(directories: readonly string[], manifests: readonly Manifest[]): void {
  const [{ program, data, unsaved: omittedVariables }] = manifests;
  const directoriesByStream = new Map<string, string>();
  for (const [k, manifest] of manifests.entries()) {
    const directoryPair = `${directories[0]} and ${directories[k]}`;
    if (manifest.program.digest !== program.digest || manifest.data.digest !== data.digest)
      throw new StantsError(`${directoryPair} are runs of different programs or data.`);
    if (!hasSameNames(manifest.unsaved, omittedVariables))
      throw new StantsError(
        `${directoryPair} saved different generated quantities. Runs to be combined need the same --chains and --draws, or --save all.`,
      );
    for (const chain of getChainNumbers(manifest.settings)) {
      const stream = `${manifest.settings.seed} ${chain}`;
      if (directoriesByStream.has(stream))
        throw new StantsError(
          `${directoriesByStream.get(stream)} and ${directories[k]} share a seed and both have a chain ${chain}, so their chains are not independent. Give each run its own --chain-id or --seed.`,
        );
      directoriesByStream.set(stream, directories[k]);
    }
  }
}

/** Whether a chain's CSV has a complete header line. */
function hasHeader(path: string): boolean {
  if (existsSync(path)) for (const line of readLines(path)) if (!line.startsWith("#")) return line.endsWith("\n");
  return false;
}

async function readRunDirectories(
  directories: readonly string[],
  { variables }: ReadFitOptions,
  bindModel: ModelBinder,
): Promise<Fit> {
  const manifests = directories.map(readManifest);
  checkPoolable(directories, manifests);
  // The runs have one program and one data set, so either all of them draw random numbers or none does.
  const hasOneSeed = new Set(manifests.map(({ settings }) => settings.seed)).size === 1;
  const { isRandom } = hasOneSeed
    ? getRunOrigin(manifests[0])
    : await resolveRunOrigin(directories[0], manifests[0], bindModel);
  const dataOrigin = poolOrigins(manifests.map(({ settings: { seed } }, k) => [directories[k], { isRandom, seed }]));
  const [{ settings, large: largeVariables, unsaved: omittedVariables, parameters, structure }] = manifests;
  const needsRecomputation = omittedVariables.some(
    (name) => variables?.some((requested) => getVariableName(toColumnName(requested)) === name) ?? true,
  );
  const hasFinishedChain = manifests.some(({ reports }) => reports?.length);
  const models = new Map<number, Model>();
  const files: ChainFile[] = [];
  const warnings: Warning[] = createMismatchWarnings(manifests.find(({ mismatch }) => mismatch)?.mismatch);
  for (const [k, manifest] of manifests.entries()) {
    const directory = directories[k];
    const { seed } = manifest.settings;
    if (!manifest.reports)
      warnings.push({
        code: "incomplete",
        message: `The run in ${directory} has not finished. These are its draws so far. If it was stopped, "stants resume ${directory}" continues it.`,
      });
    if (needsRecomputation && !models.has(seed)) models.set(seed, await bindModel(directory, manifest));
    const model = models.get(seed);
    for (const chain of getChainNumbers(manifest.settings)) {
      const failure = manifest.failures?.find((entry) => entry.chain === chain);
      if (failure) warnings.push(createFailedChainWarning(chain, failure.message, hasFinishedChain));
      const isComplete = manifest.reports?.some((report) => report.chain === chain);
      if ((failure && hasFinishedChain) || (!isComplete && !hasHeader(getCsvPath(directory, chain)))) continue;
      withRepairHint(directory, () => {
        const csv = new DrawsCsv(getCsvPath(directory, chain));
        if (isComplete) checkCsv(csv, manifest, chain);
        if (isComplete && model) checkPositions(directory, manifest, chain, model.dimension);
        const origin = model && {
          model,
          seed,
          chain,
          positions: readPositions(getPositionsPath(directory, chain)),
          samplerColumnCount: getSamplerColumns(manifest.settings).length,
        };
        files.push({ csv, directory, origin });
      });
    }
  }
  if (files.length === 0)
    throw new StantsError(
      `${directories[0]} has no draws: its run has not finished warmup. If it was stopped, "stants resume ${directories[0]}" continues it.`,
    );
  const { seed, maxTreedepth, adaptDelta } = settings;
  const reports = manifests.flatMap((manifest) => manifest.reports ?? []);
  return assembleFit(
    files,
    {
      seed,
      maxTreedepth,
      adaptDelta,
      parameters,
      getStructure: structure && (() => structure),
      largeVariables,
      chainStatistics: reports,
      warnings,
    },
    dataOrigin,
  );
}

export const isDirectory = (path: string): boolean => runFileAction(`read ${path}`, () => statSync(path)).isDirectory();

/** `paths` are run directories of one program and its data, or one CSV file for each chain. */
export async function readSavedFit(
  paths: readonly string[],
  options: ReadFitOptions,
  bindModel: ModelBinder,
): Promise<Fit> {
  const directoryCount = paths.filter(isDirectory).length;
  if (paths.length === 0 || (directoryCount > 0 && directoryCount < paths.length))
    throw new StantsError("Give either run directories or CSV files.");
  const duplicate = paths.find((path, k) => paths.indexOf(path) < k);
  if (duplicate) throw new StantsError(`${duplicate} is given twice.`);
  return directoryCount > 0 ? readRunDirectories(paths, options, bindModel) : readCsvs(paths, bindModel);
}
