// Reads the CSVs that CmdStan's arguments name as input.
import { DrawsCsv } from "../../io/run/draws-csv.js";
import { poolOrigins, resolveCsvOrigin } from "../../io/run/data-origin.js";
import { rebindModel } from "../../platform/node/saved-run.js";
import type { DataOrigin } from "../../posterior/draws/data-origin.js";
import { Draws } from "../../posterior/draws/draws.js";
import { DataError } from "../../support/errors.js";

/** Holds the columns for which `isStored` is true, and reads any other from the files when it is needed. */
export function readDraws(csvs: readonly DrawsCsv[], isStored: (column: string) => boolean): Draws {
  const [{ columns, path }] = csvs;
  const other = csvs.find((csv) => csv.columns.join() !== columns.join());
  if (other) throw new DataError(`${path} and ${other.path} have different columns.`);
  const storedColumns = Int32Array.from(columns.keys().filter((index) => isStored(columns[index])));
  const chains = csvs.map((csv) => {
    const { table, drawCount } = csv.read(storedColumns);
    const replay = (from: number, to: number, visit: (row: Float64Array) => void): void =>
      void csv.scan(drawCount, from, to, visit);
    return { stored: table, drawCount, replay };
  });
  return new Draws({ columns, storedColumns }, chains);
}

/** Opens a CSV for each chain, in which every row counts as a draw. `origin` is that of their transformed data. */
export async function openSavedDraws(paths: readonly string[]): Promise<{ csvs: DrawsCsv[]; origin: DataOrigin }> {
  const csvs = paths.map((path) => new DrawsCsv(path, { includesAllRows: true }));
  const origins = csvs.map(
    async ({ path, configuration }) => [path, await resolveCsvOrigin(path, configuration, rebindModel)] as const,
  );
  return { csvs, origin: poolOrigins(await Promise.all(origins)) };
}
