// Writes and reads CmdStan's CSV files for the algorithms other than sampling. It never replaces a file.
import { closeSync, fsyncSync, openSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, parse } from "node:path";
import { csvParseRows } from "d3-dsv";
import { getDataSeed } from "../../posterior/draws/data-origin.js";
import { matchParameterColumns } from "../../posterior/draws/saved-parameters.js";
import type { Model } from "../../runtime/model.js";
import { DataError } from "../../support/errors.js";
import { formatComments, formatConfigurationComments, type Configuration } from "../csv-format.js";
import { CsvBuffer } from "./csv-buffer.js";
import { createDirectory, syncDirectory } from "./durable-files.js";
import { readText, runFileAction } from "./files.js";
import { requireNewFile } from "./new-file.js";
import { DEFAULT_OUTPUT_DIRECTORY } from "./paths.js";

const CHUNK_BYTES = 1 << 16;

/** What follows the comments at the start of a CSV. */
export interface CsvContents {
  readonly columns?: readonly string[];
  /** Comments between the columns' names and the rows. */
  readonly notes?: readonly string[];
  /** Comments after the rows. It is read once they are written. */
  readonly trailer?: readonly string[];
  forEachRow?(visit: (row: Float64Array) => void): void;
}

export interface ResultCsv extends Configuration, CsvContents {
  readonly columns: readonly string[];
  forEachRow(visit: (row: Float64Array) => void): void;
}

export function writeCsvContents(file: number, header: string, csv: CsvContents, significantDigits?: number): void {
  const { columns, notes = [] } = csv;
  const buffer = new CsvBuffer(significantDigits, columns && Int32Array.from(columns.keys()));
  buffer.appendText(`${header}${columns ? `${columns.join(",")}\n` : ""}${formatComments(notes)}`);
  csv.forEachRow?.((row) => {
    buffer.appendRow(row);
    if (buffer.byteCount >= CHUNK_BYTES) writeFileSync(file, buffer.drain());
  });
  buffer.appendText(formatComments(csv.trailer ?? []));
  writeFileSync(file, buffer.drain());
}

function writeRows(file: number, modelName: string, csv: ResultCsv): void {
  writeCsvContents(file, formatConfigurationComments(modelName, csv), csv);
  fsyncSync(file);
}

/** CmdStan's names for the files of several chains. */
function listChainPaths(path: string, chains: number): string[] {
  const { dir, name, ext } = parse(path);
  return chains === 1 ? [path] : Array.from({ length: chains }, (_, k) => join(dir, `${name}_${k + 1}${ext}`));
}

/** Throws, before the algorithm runs, if an output file already exists. */
export function requireNewFiles(output: string | undefined, chains = 1): void {
  for (const path of output ? listChainPaths(output, chains) : []) requireNewFile(path, "--output");
}

/** Creates the first file of stants-runs/STEM-1.csv, or of the next number after the highest in use. */
function createNumberedFile(stem: string, chains: number): [paths: string[], file: number] {
  createDirectory(DEFAULT_OUTPUT_DIRECTORY);
  const numbers = readdirSync(DEFAULT_OUTPUT_DIRECTORY).map((entry) => /^(.*)-(\d{1,9})(_\d+)?\.csv$/.exec(entry));
  for (
    let number = numbers.reduce((max, match) => (match?.[1] === stem ? Math.max(max, Number(match[2])) : max), 0);
    ;
  ) {
    const paths = listChainPaths(join(DEFAULT_OUTPUT_DIRECTORY, `${stem}-${++number}.csv`), chains);
    try {
      return [paths, openSync(paths[0], "wx")];
    } catch (error) {
      // Another run may have just taken the number.
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
  }
}

function createNamedFile(output: string, chains: number): [paths: string[], file: number] {
  createDirectory(dirname(output));
  const paths = listChainPaths(output, chains);
  return [paths, openSync(paths[0], "wx")];
}

/**
 * Returns the paths. If any file cannot be written completely, all are removed. `model` gives the seed of random
 * transformed data.
 */
export function writeResult(modelPath: string, csvs: readonly ResultCsv[], output?: string, model?: Model): string[] {
  const { name } = parse(modelPath);
  const [paths, first] = runFileAction(`write ${output ?? `in ${DEFAULT_OUTPUT_DIRECTORY}`}`, () =>
    output
      ? createNamedFile(output, csvs.length)
      : createNumberedFile(`${name}-${csvs[0].method.replace(/_.*/, "")}`, csvs.length),
  );
  const files = [first];
  const dataSeed = model && getDataSeed(model);
  try {
    paths.forEach((path, k) =>
      runFileAction(`write ${path}`, () =>
        writeRows((files[k] ??= openSync(path, "wx")), name, { ...csvs[k], dataSeed }),
      ),
    );
    runFileAction(`write ${paths[0]}`, () => syncDirectory(dirname(paths[0])));
    return paths;
  } catch (error) {
    files.forEach((_, k) => rmSync(paths[k]));
    throw error;
  } finally {
    files.forEach((file) => closeSync(file));
  }
}

/** The parameters in the last row of an optimiser's CSV, and whether it had the Jacobian, if it says. */
export function readOptimum(path: string, model: Model): { row: Float64Array; jacobian: boolean | undefined } {
  const text = readText(path);
  const getSetting = (name: string): string | undefined =>
    new RegExp(`^#\\s*${name}\\s*=\\s*(\\w+)`, "m").exec(text)?.[1];
  const [header, ...rows] = csvParseRows(text.replace(/^(#.*|\s*)$\r?\n?/gm, ""));
  const [method = "optimize", jacobian] = [getSetting("method"), getSetting("jacobian")];
  if (method !== "optimize") throw new DataError(`${path} is the result of ${method}, but a mode comes from optimize.`);
  const fields = rows.at(-1);
  if (!fields || fields.length !== header.length)
    throw new DataError(`${path} has no complete row of values under a header.`);
  const byName = new Map(header.map((name, k) => [name.trim(), fields[k].trim() || "NaN"]));
  const row = Float64Array.from(matchParameterColumns(model, [...byName.keys()], path), (name) =>
    Number(byName.get(name)),
  );
  return { row, jacobian: jacobian === undefined ? undefined : /^(1|true)$/.test(jacobian) };
}
