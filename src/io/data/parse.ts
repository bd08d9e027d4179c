// Parses data in any supported format. Nothing in this directory needs Node.
import {
  ENCODING_ADVICE,
  isUndecodable,
  valueOrigins,
  type LabelColumnFilter,
} from "../../runtime/data/input-values.js";
import { checkByteCount } from "../../runtime/data/limits.js";
import { isRowList, toVariables } from "../../runtime/data/table-rows.js";
import type { Values } from "../../runtime/model.js";
import { DataError } from "../../support/errors.js";
import { parseJson, requireObject } from "../json.js";
import { encodeCategories, selectLabelColumns, type Category } from "./categories.js";
import { checkDelimiterCount, JSON_DELIMITERS } from "./delimiter-count.js";
import { NumericJsonParser } from "./numeric-json.js";

export type DataFormat = "json" | "rdump" | "csv";

export interface ParseDataOptions {
  /** The name of the text in error messages, such as a file's path. Its extension is a hint of the format. */
  readonly source?: string;
  /** By default it is detected from the text and from `source`. */
  readonly format?: DataFormat;
  /** The encoding of bytes: a label that `TextDecoder` accepts, such as "shift_jis". The default is UTF-8. */
  readonly encoding?: string;
  /** The columns whose categories are to be numbered from 1. */
  readonly categories?: readonly Category[];
  /** Long lists in JSON become opaque values that only `bind` and `formatData` read, in far less memory. */
  readonly packed?: boolean;
}

function checkIsText(text: string, source: string): void {
  // Text may have a stray NUL too, but never in its first line.
  if (!/^[^\r\n]{0,64}\0/.test(text)) return;
  if (/^\uFFFD{0,2}\0?[^\0]\0[^\0]\0/.test(text))
    throw new DataError(
      `${source} is UTF-16, not UTF-8 text. Save the file as UTF-8, or give ${text.replace(/^\uFFFD+/, "")[0] === "\0" ? "utf-16be" : "utf-16le"} to --encoding or the option encoding.`,
    );
  const advice = /\.(rds|rda|rdata)$/i.test(source)
    ? "an R data file. From R, save the data with write.csv, dump or cmdstanr::write_stan_json"
    : /\.(xls[xmb]?|ods|numbers)$/i.test(source)
      ? "a spreadsheet. Save it as CSV"
      : "not text. Give the data as CmdStan JSON, an R dump or CSV, uncompressed";
  throw new DataError(`${source} is ${advice}.`);
}

function detectFormat(text: string, source: string): DataFormat {
  if (/\.[ct]sv$/i.test(source) && !/^\s*\{/.test(text)) return "csv";
  if (/\.json$/i.test(source) || /^\s*[{[]/.test(text)) return "json";
  if (/\.(r|rdump|dump)$/i.test(source)) return "rdump";
  const start = text.slice(0, 4096).replace(/^(#|\/\/|```).*/gm, "");
  if (/^\s*\{/.test(start)) return "json";
  return /^\s*((?!sep=)["'`]?[\w.]+["'`]?\s*(<-|=)|(structure|list)\()/.test(start) ? "rdump" : "csv";
}

function parseJsonData(text: string, source: string, isLabelColumn: LabelColumnFilter): Values {
  const value = parseJson(text, source);
  return isRowList(value) ? toVariables(value, source, isLabelColumn) : requireObject(value, source);
}

const PARSERS: Record<DataFormat, () => Promise<typeof parseJsonData>> = {
  json: async () => parseJsonData,
  rdump: async () => (await import("./r-dump.js")).parseRDump,
  csv: async () => (await import("./table/table.js")).parseTable,
};

async function parseText(text: string, source: string, { format, categories }: ParseDataOptions): Promise<Values> {
  checkIsText(text, source);
  if (!/\S/.test(text)) throw new DataError(`${source} is empty.`);
  const parse = await PARSERS[format ?? detectFormat(text, source)]();
  try {
    return parse(text, source, selectLabelColumns(categories));
  } catch (error) {
    if (error instanceof DataError && isUndecodable(text)) error.message += `\n${ENCODING_ADVICE}`;
    throw error;
  }
}

/** Below 8 MiB, JSON.parse finishes before the JIT has optimized `NumericJsonParser`. */
export const isLargeInput = (contents: string | Uint8Array): boolean => contents.length > 8 * 2 ** 20;

const toText = (contents: string | Uint8Array): string =>
  typeof contents === "string" ? contents.replace(/^\uFEFF/, "") : new TextDecoder().decode(contents);

function parseNumeric(contents: string | Uint8Array, source: string, packed?: boolean): Values | undefined {
  if (!/^\s*\{/.test(toText(contents.slice(0, 256)))) return undefined;
  checkDelimiterCount(contents, JSON_DELIMITERS, source);
  return new NumericJsonParser(
    typeof contents === "string" ? new TextEncoder().encode(contents) : contents,
    packed,
  ).readObject();
}

function decodeText(bytes: Uint8Array, encoding: string): string {
  try {
    return new TextDecoder(encoding).decode(bytes);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new DataError(
      `There is no encoding "${encoding}". Give a label that TextDecoder accepts, such as utf-8, latin1, shift_jis or utf-16le.`,
    );
  }
}

/** As `parseData`, but does not encode `categories`: the caller calls `encodeCategories`, perhaps after a merge. */
export async function parseValues(contents: string | Uint8Array, options: ParseDataOptions): Promise<Values> {
  const { source = "data", format, encoding, packed } = options;
  if (format !== undefined && !Object.hasOwn(PARSERS, format))
    throw new DataError(`There is no format of data "${format}". The formats are json, rdump and csv.`);
  if (typeof contents !== "string" && !ArrayBuffer.isView(contents))
    throw new DataError("parseData takes text or a Uint8Array. An object of values can go straight to bind.");
  checkByteCount(contents.length, source);
  if (encoding !== undefined && typeof contents !== "string") contents = decodeText(contents, encoding);
  const canBeNumeric = (format ?? "json") === "json" && (packed || isLargeInput(contents));
  const values =
    (canBeNumeric && parseNumeric(contents, source, packed)) || (await parseText(toText(contents), source, options));
  for (const value of [values, ...Object.values(values)])
    if (typeof value === "object" && value !== null && !valueOrigins.has(value)) valueOrigins.set(value, { source });
  return values;
}

/**
 * Reads CmdStan JSON, an R dump or a CSV table, from text or its bytes. The parsers of the last two are loaded when
 * first needed.
 */
export async function parseData<Data = Values>(
  contents: string | Uint8Array,
  options: ParseDataOptions = {},
): Promise<Data> {
  return encodeCategories(await parseValues(contents, options), options.categories) as Data;
}
