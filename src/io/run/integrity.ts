// Checks the files of a finished chain against the manifest, and keeps a damaged CSV until it is known to be redundant.
import { existsSync, renameSync, rmSync, statSync } from "node:fs";
import { getChainNumbers } from "../../posterior/draws/chain-layout.js";
import { StantsError } from "../../support/errors.js";
import { formatCount } from "../../support/format-text.js";
import { DrawsCsv } from "./draws-csv.js";
import { computeChecksum, readLines, runFileAction } from "./files.js";
import type { Manifest, ModelBinder } from "./manifest.js";
import { getCsvPath, getPositionsPath } from "./paths.js";

export interface DamagedChain {
  readonly chain: number;
  readonly message: string;
}

export function checkCsv(csv: DrawsCsv, { settings }: Manifest, chain: number): void {
  for (const [name, expected] of Object.entries({ seed: settings.seed, id: chain })) {
    const actual = csv.configuration.get(name) ?? String(expected);
    if (actual !== String(expected))
      throw new StantsError(`${csv.path} has ${name} = ${actual}, but run.json records ${expected}.`);
  }
  const rowCount = csv.countRows();
  if (rowCount !== settings.draws)
    throw new StantsError(`${csv.path} has ${formatCount(rowCount, "draw")}, but run.json records ${settings.draws}.`);
}

/** `dimension` is the model's. Without it, only the checksum is compared. */
export function checkPositions(directory: string, manifest: Manifest, chain: number, dimension?: number): void {
  const path = getPositionsPath(directory, chain);
  const byteCount = runFileAction(`read ${path}`, () => statSync(path)).size;
  const expectedByteCount = manifest.settings.draws * (dimension ?? NaN) * Float64Array.BYTES_PER_ELEMENT;
  if (dimension !== undefined && byteCount !== expectedByteCount)
    throw new StantsError(`${path} has ${byteCount} bytes, but the draws in run.json take ${expectedByteCount}.`);
  const checksum = manifest.positionChecksums?.[chain];
  if (checksum !== undefined && checksum !== computeChecksum(path))
    throw new StantsError(`${path} does not have the checksum that run.json records.`);
}

/** Reads every value of the chains that the manifest records as finished. */
export async function findDamagedChains(
  directory: string,
  manifest: Manifest,
  bindModel: ModelBinder,
): Promise<DamagedChain[]> {
  const { reports = [], unsaved: omittedVariables, positionChecksums } = manifest;
  const needsModel = reports.length > 0 && omittedVariables.length > 0 && !positionChecksums;
  const dimension = needsModel ? (await bindModel(directory, manifest)).dimension : undefined;
  return reports.flatMap(({ chain }) => {
    try {
      const csv = new DrawsCsv(getCsvPath(directory, chain));
      checkCsv(csv, manifest, chain);
      csv.scan(Infinity, 0, csv.columns.length, () => {});
      if (omittedVariables.length > 0) checkPositions(directory, manifest, chain, dimension);
      return [];
    } catch (error) {
      if (!(error instanceof StantsError)) throw error;
      return [{ chain, message: error.message }];
    }
  });
}

const getBackupPath = (directory: string, chain: number): string => `${getCsvPath(directory, chain)}.damaged`;

/** An existing backup is from an earlier repair, so it is the original, and is kept. */
export function backUpCsv(directory: string, chain: number): void {
  const [path, backupPath] = [getCsvPath(directory, chain), getBackupPath(directory, chain)];
  if (existsSync(path) && !existsSync(backupPath)) runFileAction(`rename ${path}`, () => renameSync(path, backupPath));
}

const readCompleteRows = (path: string): IteratorObject<string> =>
  readLines(path)
    .filter((line) => line.endsWith("\n") && !line.startsWith("#") && !line.includes("\0"))
    .map((line) => line.trimEnd());

/** Whether the complete rows at `backupPath` all occur at `path`, in the same order. */
function isRedundant(backupPath: string, path: string): boolean {
  if (!existsSync(path)) return false;
  using backupRows = readCompleteRows(backupPath);
  let next = backupRows.next();
  for (const row of readCompleteRows(path)) if (row === next.value) next = backupRows.next();
  return next.done === true;
}

/** Removes the backups whose rows were all reproduced, and returns the paths of the others. */
export function removeRedundantBackups(directory: string, { settings }: Manifest): string[] {
  return getChainNumbers(settings).flatMap((chain) => {
    const backupPath = getBackupPath(directory, chain);
    if (!existsSync(backupPath)) return [];
    if (!isRedundant(backupPath, getCsvPath(directory, chain))) return [backupPath];
    runFileAction(`remove ${backupPath}`, () => rmSync(backupPath));
    return [];
  });
}
