// Writes data as CmdStan JSON that parses to identical doubles.
import { completeData } from "../../runtime/data/complete.js";
import { DenseArray } from "../../runtime/data/input-values.js";
import { checkByteCount, checkValueCount, countNestedLists } from "../../runtime/data/limits.js";
import type { Program } from "../../runtime/model.js";

const SUBJECT = "The JSON of all the data";

/** Numbers per call of JSON.stringify: enough to amortize the call, and few enough for minor garbage collection. */
const BATCH_SIZE = 4096;

/** JSON.stringify would write null for NaN and the infinities, and drop the sign of a zero. */
function toJsonNumber(number: number): number | string {
  if (Number.isFinite(number)) return Object.is(number, -0) ? "-0.0" : number;
  return Number.isNaN(number) ? "NaN" : number > 0 ? "Inf" : "-Inf";
}

const stringifyValue = (value: unknown): string => JSON.stringify(value).replaceAll('"-0.0"', "-0.0");

function* formatDenseChunks(dense: DenseArray): Generator<string> {
  const { sizes, numbers } = dense;
  const step = Math.ceil((BATCH_SIZE * sizes[0]) / numbers.length);
  for (let row = 0; row < sizes[0] && numbers.length > 0; row += step)
    yield (
      (row > 0 ? "," : "") +
      stringifyValue(dense.toLists(row, Math.min(step, sizes[0] - row), toJsonNumber)).slice(1, -1)
    );
}

function* formatEntryChunks(record: object, separator: string): Generator<string> {
  for (const [k, [name, value]] of Object.entries(record).entries()) {
    yield `${k > 0 ? separator : ""}${JSON.stringify(name)}: `;
    yield* formatValueChunks(value);
  }
}

function* formatValueChunks(value: unknown): Generator<string> {
  if (typeof value === "number") return yield stringifyValue(toJsonNumber(value));
  const isRecord = !(value instanceof DenseArray) && !Array.isArray(value);
  yield isRecord ? "{" : "[";
  if (value instanceof DenseArray) yield* formatDenseChunks(value);
  else if (isRecord) yield* formatEntryChunks(value as object, ", ");
  else
    for (const [k, item] of (value as unknown[]).entries())
      yield [k > 0 ? "," : "", ...formatValueChunks(item)].join("");
  yield isRecord ? "}" : "]";
}

/** Counts as the parsers do: a list is one value in addition to its elements, and an empty list is two. */
function countValues(value: unknown): number {
  if (typeof value === "number") return 1;
  if (value instanceof DenseArray)
    return value.numbers.length + (value.numbers.length > 0 ? countNestedLists(value.sizes) : 2);
  return Math.max(
    2,
    Object.values(value as object).reduce((count: number, element) => count + countValues(element), 1),
  );
}

/** The text of `formatData` in chunks, so that it is never in memory all at once. */
export function* formatDataChunks({ dataBlock }: Pick<Program, "dataBlock">, data: object): Generator<string> {
  const values = completeData(dataBlock, data);
  if (Object.keys(values).length === 0) return yield "{}\n";
  // Merged sources can exceed the limit for one file, which could then not be read back.
  checkValueCount(countValues(values), SUBJECT);
  let byteCount = 0;
  let pending = "{\n  ";
  for (const chunk of formatEntryChunks(values, ",\n  ")) {
    checkByteCount((byteCount += chunk.length), SUBJECT);
    if ((pending += chunk).length < 16 * BATCH_SIZE) continue;
    yield pending;
    pending = "";
  }
  yield `${pending}\n}\n`;
}

/** The variables of the data block, including inferred sizes, and no others: one variable to a line. */
export const formatData = (program: Pick<Program, "dataBlock">, data: object): string =>
  [...formatDataChunks(program, data)].join("");
