// Reads the files that give points in parameter space: the mode of `laplace`, and the points of `log-prob`.
import { createJacobianMismatchError } from "../../inference/laplace/laplace.js";
import { getCsvOrigin } from "../../io/run/data-origin.js";
import { DrawsCsv, readConfiguration } from "../../io/run/draws-csv.js";
import { readOptimum } from "../../io/run/result-csv.js";
import { readData } from "../../platform/node/read-data.js";
import { requireReproducibleData, type DataOrigin } from "../../posterior/draws/data-origin.js";
import { matchParameterColumns } from "../../posterior/draws/saved-parameters.js";
import type { Model, Values } from "../../runtime/model.js";
import { DataError } from "../../support/errors.js";

const isCsv = (path: string): boolean => /\.csv$/i.test(path);

/** The origin of the random transformed data, if `path` is a CSV with Stan's comments. */
export function readFileOrigin(path: string | undefined): DataOrigin | undefined {
  const configuration = path !== undefined && isCsv(path) ? readConfiguration(path) : undefined;
  return configuration?.has("method") ? getCsvOrigin(configuration) : undefined;
}

export async function readMode(path: string, model: Model, jacobian: boolean): Promise<Values | Float64Array> {
  if (!isCsv(path)) return readData(path);
  requireReproducibleData(model, readFileOrigin(path), `the mode in ${path}`);
  const optimum = readOptimum(path, model);
  if (optimum.jacobian === !jacobian) throw createJacobianMismatchError(optimum.jacobian);
  return optimum.row;
}

/** JSON has one point. Each row of a CSV is one, including saved warmup and ADVI's mean. */
export async function readConstrainedPoints(path: string, model: Model): Promise<Values | Float64Array[]> {
  if (!isCsv(path)) return readData(path);
  requireReproducibleData(model, readFileOrigin(path), `the points in ${path}`);
  const csv = new DrawsCsv(path, { includesAllRows: true });
  const indicesByName = new Map(csv.columns.map((name, index) => [name, index]));
  const indices = matchParameterColumns(model, csv.columns, path).map((name) => indicesByName.get(name)!);
  const points: Float64Array[] = [];
  csv.scan(Infinity, 0, csv.columns.length, (row) => points.push(Float64Array.from(indices, (index) => row[index])));
  if (csv.isTruncated) throw new DataError(`The last row of ${path} is incomplete.`);
  if (points.length === 0) throw new DataError(`${path} has no row of values.`);
  return points;
}

export async function readUnconstrainedPoints(path: string): Promise<number[] | number[][]> {
  const { params_r: points } = await readData(path);
  if (typeof points === "number") return [points];
  if (Array.isArray(points)) return points;
  throw new DataError(
    `${path} must have the variable params_r: a list of unconstrained values, or a list of such lists.`,
  );
}
