// Reads one chain's draws from a CSV: ours, CmdStan's, or any table of numbers under a header.
import { csvParseRows } from "d3-dsv";
import { allocateDrawTable, gatherColumns } from "../../posterior/draws/row-major.js";
import { toColumnName } from "../../runtime/column-names.js";
import { StantsError } from "../../support/errors.js";
import { readDecimal } from "../decimal.js";
import { FileWindow } from "./file-window.js";
import { readLines } from "./files.js";

const SPACE = 32;
const QUOTE = 34;
const COMMA = 44;
const MINUS = 45;
const NINE = 57;
/** Enough for any double and its comma. */
const TYPICAL_FIELD_BYTES = 26;

/** A draw's byte range in the file, and a cursor in it, so that reading consecutive blocks of columns is one pass. */
interface Row {
  readonly line: number;
  readonly start: number;
  readonly end: number;
  column: number;
  /** The file offset at which `column` starts. */
  columnOffset: number;
}

function findFieldEnd(bytes: Uint8Array, start: number, end: number): number {
  let offset = start;
  for (let isQuoted = false; offset < end && (isQuoted || bytes[offset] !== COMMA); offset++)
    if (bytes[offset] === QUOTE) isQuoted = !isQuoted;
  return offset;
}

/** A spreadsheet's #N/A or #DIV/0! in the first column is a bad value, not a comment. */
const isComment = (line: string): boolean => line.startsWith("#") && !/^#(N\/A|[A-Z/0]+[!?])/.test(line);
const isBlank = (line: string): boolean => /^[\s,]*$/.test(line);

/** NaN and the infinities, as C++, R, Python and JavaScript spell them. */
function parseNonFinite(field: string): number | undefined {
  const match = /^\s*([-+]?)(?:(nan?)|inf(?:inity)?)\s*$/i.exec(field);
  if (!match) return undefined;
  return match[2] ? NaN : match[1] === "-" ? -Infinity : Infinity;
}

/** The `name = value` comments above a CSV's header. Of a repeated name, the first. */
export function readConfiguration(path: string): Map<string, string> {
  const configuration = new Map<string, string>();
  for (const line of readLines(path)) {
    if (!isComment(line) && !isBlank(line)) break;
    const [, name, value] = /^#\s*(\w+)\s*=\s*(\S+)/.exec(line) ?? [];
    if (name && !configuration.has(name)) configuration.set(name, value);
  }
  return configuration;
}

export class DrawsCsv {
  readonly columns: readonly string[];
  readonly configuration: ReadonlyMap<string, string>;
  /** True once a read has found, and skipped, a truncated last row. */
  isTruncated = false;
  private readonly headerLine: number;
  /** R and pandas write row names in a first column with no name. */
  private readonly firstField: number;
  /** The rows at the time of the first read. The file may still be growing. */
  private rows: Row[] | undefined;
  private readonly includesAllRows: boolean;

  /** With `includesAllRows`, saved warmup, the mean of a variational fit and an optimiser's rows count as draws. */
  constructor(
    readonly path: string,
    { includesAllRows = false } = {},
  ) {
    this.includesAllRows = includesAllRows;
    this.configuration = readConfiguration(path);
    let header: string[] | undefined;
    this.headerLine = 0;
    for (const line of readLines(path)) {
      this.headerLine++;
      if (/\r[^\r\n]/.test(line))
        throw new StantsError(`${path} ends its lines with CR alone. Save it with LF or CRLF.`);
      if (isComment(line) || isBlank(line)) continue;
      [header] = csvParseRows(line);
      break;
    }
    if (!header) throw new StantsError(`${path} has no header, and no draws.`);
    this.firstField = header[0].trim() === "" ? 1 : 0;
    this.columns = header.slice(this.firstField).map(toColumnName);
    this.checkHeader(header);
  }

  private checkHeader(header: readonly string[]): void {
    const throwHeaderError = (message: string): never => this.throwLineError(this.headerLine, message);
    const visitedNames = new Set<string>();
    if (/[\0\uFFFD]/.test(header[0])) throwHeaderError("this is not UTF-8 text");
    if (header.some((name) => /[;\t|]/.test(name))) throwHeaderError("the names are not separated by commas");
    if (this.configuration.get("method") === "optimize" && !this.includesAllRows)
      throwHeaderError("this is the result of an optimiser, not draws");
    for (const column of this.columns) {
      if (/^(\.chain|chain|chain__)$/.test(column) && !this.configuration.has("method"))
        throwHeaderError(`the column "${column}" suggests several chains in one file. Give one file for each chain`);
      if (!/^\.?[\p{L}_]/u.test(column))
        throwHeaderError(`expected a header of names, but found "${column.slice(0, 30)}"`);
      if (visitedNames.has(column)) throwHeaderError(`there are two columns named ${column}`);
      visitedNames.add(column);
    }
  }

  /** The rows that come before the draws: saved warmup, or the mean of a variational fit. */
  private get leadingRowCount(): number {
    const getSetting = (name: string): string => this.configuration.get(name) ?? "";
    if (getSetting("method") === "variational") return 1;
    if (!/^(1|true)$/.test(getSetting("save_warmup")) || getSetting("algorithm") === "fixed_param") return 0;
    return Math.ceil(Number(getSetting("num_warmup") || getSetting("warmup")) / Number(getSetting("thin") || 1));
  }

  private findRows(file: FileWindow): Row[] {
    const rows: Row[] = [];
    let line = 0;
    file.forEachLine((from, to) => {
      const { bytes, position } = file;
      if (++line <= this.headerLine) return;
      // Only a line that does not start like a number need be decoded.
      if (bytes[from] < MINUS || bytes[from] > NINE) {
        const text = bytes.toString("utf8", from, to);
        if (isComment(text) || isBlank(text)) return;
      }
      // Samplers end every row with a line feed, so a row without one may have lost digits.
      if (to === bytes.length && this.configuration.has("method")) this.isTruncated = true;
      // A block of zeros can replace commas, which would shift the columns after it.
      else if (bytes.subarray(from, to).includes(0))
        this.throwLineError(line, "the row has zero bytes, so the file is corrupt");
      else
        rows.push({
          line,
          start: position + from,
          end: position + to,
          column: -this.firstField,
          columnOffset: position + from,
        });
    });
    return this.includesAllRows ? rows : rows.slice(this.leadingRowCount);
  }

  countRows(): number {
    this.scan(0, 0, 0, () => {});
    return this.rows!.length;
  }

  /** The number of draws that a sampler's comments announce, or else NaN. */
  get expectedRowCount(): number {
    const { configuration } = this;
    if (configuration.get("method") !== "sample") return NaN;
    return Math.ceil(Number(configuration.get("num_samples")) / Number(configuration.get("thin") ?? 1));
  }

  /** Visits the first `count` draws, parsing only the columns from `from` up to `to`. Returns the number visited. */
  scan(count: number, from: number, to: number, visit: (row: Float64Array, draw: number) => void): number {
    const values = new Float64Array(this.columns.length);
    const file = new FileWindow(this.path);
    try {
      const rows = (this.rows ??= this.findRows(file)).slice(0, count);
      rows.forEach((row, draw) => {
        if (row.column > from) [row.column, row.columnOffset] = [-this.firstField, row.start];
        const estimatedEnd = Math.min(row.end, row.columnOffset + TYPICAL_FIELD_BYTES * (to - row.column));
        if (!this.parseRow(file, row, estimatedEnd, from, to, values))
          this.parseRow(file, row, row.end, from, to, values);
        visit(values, draw);
      });
      return rows.length;
    } finally {
      file.close();
    }
  }

  /**
   * Continues from `row.column`. Returns false, with `row` unchanged, if the columns extend past the file offset
   * `limit`.
   */
  private parseRow(file: FileWindow, row: Row, limit: number, from: number, to: number, values: Float64Array): boolean {
    let offset = file.loadRange(row.columnOffset, limit);
    const { bytes, position } = file;
    const end = limit - position;
    const isEndOfRow = limit === row.end;
    for (let column = row.column; column < to; column++) {
      if (offset > end) this.throwRowLengthError(file, row);
      // CmdStan's Pathfinder writes a space after each comma.
      if (offset < end && bytes[offset] === SPACE) offset++;
      let fieldEnd = column >= from ? readDecimal(bytes, offset, values, column) : -1;
      if (fieldEnd < 0 || (fieldEnd !== end && bytes[fieldEnd] !== COMMA)) {
        fieldEnd = findFieldEnd(bytes, offset, end);
        if (column >= from && (isEndOfRow || fieldEnd < end))
          values[column] = this.parseGeneralField(bytes.toString("utf8", offset, fieldEnd), row, column);
      }
      if (fieldEnd >= end && !isEndOfRow) return false;
      offset = fieldEnd + 1;
    }
    if (to === values.length && offset <= end) this.throwRowLengthError(file, row);
    row.column = to;
    row.columnOffset = position + offset;
    return true;
  }

  private parseGeneralField(field: string, row: Row, column: number): number {
    const text = field.trim().replace(/^"(.*)"$/, "$1");
    const value = text.trim() === "" ? NaN : Number(text);
    if (!Number.isNaN(value)) return value;
    return (
      parseNonFinite(text) ??
      this.throwLineError(row.line, `${this.columns[column]} is "${text.slice(0, 30)}", not a number`)
    );
  }

  private throwRowLengthError(file: FileWindow, { start, end, line }: Row): never {
    const offset = file.loadRange(start, end);
    const [{ length }] = csvParseRows(file.bytes.toString("utf8", offset, offset + end - start));
    this.throwLineError(
      line,
      `the row has ${length} values, but the header has ${this.columns.length + this.firstField} names`,
    );
  }

  private throwLineError(line: number, message: string): never {
    throw new StantsError(`${this.path}:${line}: ${message}.`);
  }

  /** The values of `columns` in every draw, in row-major order. */
  read(columns: Int32Array): { table: Float64Array; drawCount: number } {
    const width = columns.length;
    let table: Float64Array | undefined;
    const drawCount = this.scan(Infinity, columns[0] ?? 0, (columns.at(-1) ?? -1) + 1, (row, draw) =>
      gatherColumns(row, 0, columns, (table ??= allocateDrawTable(this.rows!.length, width)), draw * width),
    );
    return { table: table ?? allocateDrawTable(0, width), drawCount };
  }
}
