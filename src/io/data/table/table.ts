// A CSV table as data: each column is a variable, with an element for each row.
import { AmbiguousValue, type FieldText, type LabelColumnFilter } from "../../../runtime/data/input-values.js";
import { convertColumnsToVariables } from "../../../runtime/data/table-columns.js";
import type { Values } from "../../../runtime/model.js";
import { DataError } from "../../../support/errors.js";
import { formatCount } from "../../../support/format-text.js";
import { Column, type DecimalMark, type Field } from "./column.js";
import { findHeader, isCommentRecord, type Header } from "./header.js";
import { isBlank, RecordReader } from "./records.js";
import { findSummaryRow } from "./summary-row.js";

class Table {
  readonly columns: Column[];
  /** The line number of each row. */
  readonly lines: number[] = [];
  /** The number of columns, up to the last that has a name. */
  private readonly width: number;
  /** By column index, the original text of each field. Only columns of labels have it. */
  private readonly texts = new Map<number, FieldText[]>();

  constructor(
    private readonly header: Header,
    private readonly separator: string,
    private readonly source: string,
    isLabelColumn: LabelColumnFilter | undefined,
  ) {
    this.width = header.fields.findLastIndex((name) => name !== "") + 1;
    this.columns = Array.from({ length: this.width }, () => new Column());
    for (let k = 0; k < this.width; k++) if (isLabelColumn?.(header.fields[k])) this.texts.set(k, []);
  }

  private throwRowError(line: number, message: string): never {
    throw new DataError(`${this.source}, line ${line}: ${message}.`);
  }

  /** In a row with a different number of fields, the fields may be under the wrong names. */
  private checkWidth(fields: readonly string[], line: number): void {
    const { header, width, separator } = this;
    const matchesFirstRow = fields.length === header.rowWidth && fields.length >= width;
    if (matchesFirstRow && fields.slice(header.fields.length).every(isBlank)) return;
    const advice =
      fields.length < header.fields.length
        ? "Complete it, or delete it if it is a note"
        : separator === ","
          ? 'Put quotes around a field that has a comma, as in "1,5", and give each column a name'
          : "Give each column a name. In R, write the table with row.names = FALSE";
    const description = `this row has ${formatCount(fields.length, "field")}`;
    this.throwRowError(
      line,
      `${description}, but the header on line ${header.line} has ${header.fields.length}. ${advice}`,
    );
  }

  read(records: RecordReader): void {
    const { header, columns, lines } = this;
    // Checks the limit on values before parsing. The rows of matrices count towards it, and the header alone determines
    // them.
    const emptyColumns = header.fields.map((name, k) => ({ name, columnNumber: k + 1, values: [] }));
    if (records.fieldCount > 0)
      convertColumnsToVariables(
        emptyColumns,
        Math.floor(records.fieldCount / header.fields.length) - header.line,
        this.source,
        String,
      );
    let blankLines: number[] = [];
    const addRow = (fields: readonly string[], line: number, isQuoted?: readonly boolean[]): void => {
      lines.push(line);
      if (isQuoted)
        for (const [k, texts] of this.texts)
          texts[lines.length - 1] = { text: fields[k].trim(), isQuoted: isQuoted[k] };
      for (let k = 0; k < columns.length; k++) columns[k].add(fields[k]);
    };
    const visitRecord = (fields: readonly string[], line: number, isQuoted?: readonly boolean[]): void => {
      if (line <= header.line || isCommentRecord(fields, header.fields.length)) return;
      // In a table of one column, an empty field is saved as a blank line between rows.
      if (fields.every(isBlank)) {
        if (header.fields.length === 1) blankLines.push(line);
        return;
      }
      if (fields.length !== header.fields.length) this.checkWidth(fields, line);
      if (blankLines.length > 0) {
        for (const blankLine of blankLines) addRow([""], blankLine);
        blankLines = [];
      }
      addRow(fields, line, isQuoted);
    };
    if (this.texts.size > 0) records.forEachWithQuotes(visitRecord);
    else records.forEach(visitRecord);
    const summaryRow = findSummaryRow(
      columns.map(({ fields }) => fields),
      lines.length,
    );
    if (summaryRow) this.throwRowError(lines[summaryRow.row], summaryRow.reason);
  }

  /**
   * The decimal mark on which the numeric columns agree. If none determines it, it is a point, unless the separator is
   * a semicolon or an ambiguous field has a comma.
   */
  private inferDecimalMark(): DecimalMark | undefined {
    const marks = new Set(this.columns.flatMap(({ marks, hasWords }) => (hasWords ? [] : [...marks.keys()])));
    if (marks.size > 0) return marks.size === 1 ? [...marks][0] : undefined;
    const hasComma = ({ fields, ambiguousRows, hasWords }: Column): boolean =>
      !hasWords && ambiguousRows.some((row) => String(fields[row]).includes(","));
    return this.separator === ";" || this.columns.some(hasComma) ? undefined : ".";
  }

  createVariables(): Values {
    const { source, lines } = this;
    const [mark, conventionalMark] = [this.inferDecimalMark(), this.separator === ";" ? "," : "."];
    const resolveFields = (column: Column, number: number): readonly Field[] | AmbiguousValue => {
      const [point, comma] = [column.marks.get("."), column.marks.get(",")];
      if (point !== undefined && comma !== undefined)
        return new AmbiguousValue(
          `mixes decimal marks in ${source}, column ${number}: line ${lines[point]} needs a point, and line ${lines[comma]} a comma.`,
        );
      // Other columns may not be numbers at all, such as lists "1,2". So an unconventional `mark` from them is not
      // enough to treat this column's mark as a thousands separator.
      const isSafe =
        mark === conventionalMark ||
        column.ambiguousRows.every((row) => mark && String(column.fields[row]).includes(mark));
      if (column.resolveAmbiguousRows(isSafe ? mark : undefined)) return column.fields;
      const [row] = column.ambiguousRows;
      return new AmbiguousValue(
        `is ambiguous at ${source}, line ${lines[row]}, column ${number}: the mark in ${column.fields[row]} could be for ` +
          "decimals or for thousands. Save the table with commas between fields, decimal points and no marks for thousands.",
      );
    };
    const namedColumns = this.columns.map((column, k) => ({
      name: this.header.fields[k],
      columnNumber: k + 1,
      values: resolveFields(column, k + 1),
      texts: this.texts.get(k),
    }));
    return convertColumnsToVariables(
      namedColumns,
      lines.length,
      source,
      (row, column) => `line ${lines[row]}, column ${column}`,
    );
  }
}

export function parseTable(text: string, source: string, isLabelColumn?: LabelColumnFilter): Values {
  try {
    const records = new RecordReader(text, source);
    const table = new Table(findHeader(records.readSampleRecords(), source), records.separator, source, isLabelColumn);
    table.read(records);
    return table.createVariables();
  } catch (error) {
    // A regular expression has overflowed the stack.
    throw error instanceof RangeError ? new DataError(`${source} holds a field that is too long.`) : error;
  }
}
