// Parses one column's fields as numbers. Whether "1,234" has a decimal comma is inferred from other fields, and is
// otherwise ambiguous.
import { parseNumericKeyword } from "../../../runtime/data/input-values.js";
import { readDecimal } from "../../decimal.js";

/** A field that is not a number stays text, which `bind` reports if the program uses it. */
export type Field = number | string;
export type DecimalMark = "." | ",";

const POINT = ".".charCodeAt(0);
const [scratchBytes, scratchNumber] = [new Uint8Array(32), new Float64Array(1)];

const createNumberPattern = (mark: string, thousands: string): RegExp =>
  new RegExp(
    String.raw`^[+-]?(?:(?:\d+|[1-9]\d{0,2}([ '’${thousands}])\d{3}(?:\1\d{3})*)(?:[${mark}]\d*)?|[${mark}]\d+)(?:[eE][+-]?\d+)?$`,
  );
const NUMBER_PATTERNS: Record<DecimalMark, RegExp> = {
  ".": createNumberPattern(".", ","),
  ",": createNumberPattern(",", "."),
};

function parseNumber(mark: DecimalMark, text: string): number | undefined {
  if (!NUMBER_PATTERNS[mark].test(text)) return undefined;
  const number = Number(mark === "." ? text.replace(/[ '’,]/g, "") : text.replace(/[ '’.]/g, "").replace(",", "."));
  return Number.isFinite(number) ? number : undefined;
}

/** Replaces typographic minus signs, spaces and full-width digits with ASCII. */
const normalizeNumeral = (text: string): string =>
  /^[ -~]*$/.test(text)
    ? text
    : text
        .replace(/[！-～]/g, (fullWidth) => fullWidth.normalize("NFKC"))
        .replace(/\s/g, " ")
        .replace(/[−–]/g, "-");

export const isNumeral = (field: string): boolean => {
  const text = normalizeNumeral(field.trim());
  return NUMBER_PATTERNS["."].test(text) || NUMBER_PATTERNS[","].test(text);
};

export class Column {
  readonly fields: Field[] = [];
  /** For each decimal mark, the first row that can be parsed only with that mark. */
  readonly marks = new Map<DecimalMark, number>();
  /** The rows whose value depends on the decimal mark. */
  readonly ambiguousRows: number[] = [];
  hasWords = false;
  /** The decimal mark of the first field that can be parsed with only one mark. */
  private mark: DecimalMark | undefined;

  add(field: string): void {
    if (this.readBareNumber(field)) this.fields.push(scratchNumber[0]);
    else this.fields.push(this.read(field.trim()));
  }

  /**
   * A fast path for a bare number with the column's decimal mark or none. It stores the value in `scratchNumber[0]`.
   */
  private readBareNumber(field: string): boolean {
    if (field.length >= scratchBytes.length) return false;
    const mark = this.mark?.charCodeAt(0);
    for (let k = 0; k < field.length; k++) {
      const code = field.charCodeAt(k);
      if (code > 127 || (code === POINT && code !== mark)) return false;
      scratchBytes[k] = code === mark ? POINT : code;
    }
    scratchBytes[field.length] = 0;
    return readDecimal(scratchBytes, 0, scratchNumber, 0) === field.length;
  }

  private read(field: string): Field {
    if (/^[a-z]/i.test(field)) return this.readWord(field, field);
    const text = normalizeNumeral(field);
    const knownValue = this.mark && parseNumber(this.mark, text);
    if (knownValue !== undefined) return knownValue;
    const [point, comma] = [parseNumber(".", text), parseNumber(",", text)];
    if (point === undefined && comma === undefined) return this.readWord(field, text);
    if (point === comma) return point!;
    if (point !== undefined && comma !== undefined) {
      this.ambiguousRows.push(this.fields.length);
      return text;
    }
    const mark = point === undefined ? "," : ".";
    if (!this.marks.has(mark)) this.marks.set(mark, this.fields.length);
    this.mark ??= mark;
    return (point ?? comma)!;
  }

  private readWord(field: string, text: string): Field {
    const number = parseNumericKeyword(text);
    this.hasWords ||= number === undefined && text !== "" && text !== "NA";
    return number ?? field;
  }

  /** Parses `ambiguousRows` with the column's own mark, or else `tableMark`. Returns false if they remain ambiguous. */
  resolveAmbiguousRows(tableMark: DecimalMark | undefined): boolean {
    const mark = this.mark ?? tableMark;
    if (mark) for (const row of this.ambiguousRows) this.fields[row] = parseNumber(mark, this.fields[row] as string)!;
    return mark !== undefined || this.ambiguousRows.length === 0;
  }
}
