// Detects a table's separator, and splits its text into records.
import { dsvFormat } from "d3-dsv";
import { checkColumnCount } from "../../../runtime/data/limits.js";
import { DataError } from "../../../support/errors.js";
import { checkDelimiterCount } from "../delimiter-count.js";

export interface TableRecord {
  readonly fields: readonly string[];
  /** The record's first line, counted from 1. */
  readonly line: number;
}

/** In order of preference. The comma is last, since it may be a decimal mark. */
const SEPARATORS = ["\t", ";", "|", ","];
const SAMPLE_LINES = 100;
const SAMPLE_LENGTH = 2 ** 22;
const CHUNK_LENGTH = 2 ** 16;
const LINE_END = /[\r\n]/g;
const LINE_BREAKS = /\r\n?|\n/g;

const countLineBreaks = (text: string): number => text.match(LINE_BREAKS)?.length ?? 0;

export const isBlank = (field: string): boolean => field.trim() === "";

/** The first `SAMPLE_LINES` lines, from which the layout is detected. */
function extractSample(text: string): string {
  const lines = /[^\r\n]+/g;
  // A comment counts as 0.01 lines, so that a long run of them does not fill the sample.
  for (let count = 0, line; count < SAMPLE_LINES && (line = lines.exec(text));) count += line[0][0] === "#" ? 0.01 : 1;
  return lines.lastIndex > 0 ? text.slice(0, lines.lastIndex) : text;
}

/** The largest number of lines that `separator` splits into the same number of fields, or 0 if no two lines agree. */
function scoreSeparator(sample: string, separator: string): number {
  const lines = sample.replace(/"[^"]*"/g, "quoted").split(LINE_BREAKS);
  const records = lines.map((line) => line.split(separator)).filter((fields) => !fields.every(isBlank));
  const counts = new Map<number, number>();
  for (const { length: width } of records) if (width > 1) counts.set(width, (counts.get(width) ?? 0) + 1);
  const maxCount = Math.max(0, ...counts.values());
  return maxCount >= Math.min(2, records.length) ? maxCount : 0;
}

/** Converts columns that are aligned with spaces to fields separated by one space. */
function collapseSpaces(text: string): string {
  const chunks: string[] = [];
  // One replacement over millions of fields would abort V8. Each chunk ends at a line break outside quotes.
  for (let [start, end] = [0, 0]; start < text.length; start = end) {
    let quoteCount = 0;
    do {
      const from = end;
      LINE_END.lastIndex = from + (quoteCount > 0 ? 0 : CHUNK_LENGTH);
      end = LINE_END.test(text) ? LINE_END.lastIndex : text.length;
      quoteCount += text.slice(from, end).split('"').length - 1;
    } while (quoteCount % 2 === 1 && end < text.length);
    const chunk = text.slice(start, end).replace(/("[^"]*")|( ) +/g, "$1$2");
    chunks.push(chunk.replace(/^ | $/gm, ""));
  }
  return chunks.join("");
}

export class RecordReader {
  readonly separator: string;
  /** Approximate, and 0 for a text that is too short to exceed the limit on values. */
  readonly fieldCount: number;
  private readonly text: string;
  private hasMultilineFields = false;

  constructor(
    text: string,
    private readonly source: string,
  ) {
    // Excel's directive that declares the separator.
    const [directive, declaredSeparator] = /^"?sep=([\t ,;|:])"?(?=[\r\n])/i.exec(text) ?? [""];
    text = text.slice(directive.length);
    const sample = extractSample(text.slice(0, SAMPLE_LENGTH)).replace(/^# .*/gm, "");
    const scores = SEPARATORS.map((separator) => scoreSeparator(sample, separator));
    const bestScore = Math.max(...scores);
    const isSpaced = bestScore === 0 && /\d +[-+\d]/.test(sample) && scoreSeparator(collapseSpaces(sample), " ") > 0;
    this.separator =
      declaredSeparator ?? (bestScore > 0 ? SEPARATORS[scores.indexOf(bestScore)] : isSpaced ? " " : ",");
    this.fieldCount = checkDelimiterCount(text, this.separator + (text.includes("\n") ? "\n" : "\r"), source);
    if (this.separator === " ") text = collapseSpaces(text);
    this.text = text.includes('"') ? this.normalizeQuotes(text) : text;
  }

  /**
   * Throws on an unclosed quote, which d3-dsv would extend to the end of the file, and removes the spaces around
   * quotes, which d3-dsv does not allow.
   */
  private normalizeQuotes(text: string): string {
    const [end, padding] = [`[${this.separator}\\r\\n]`, this.separator === " " ? "" : " *"];
    const rest = `([^"]*(?:""[^"]*)*)("${padding}(?=${end}|$))?`;
    let isPadded = false;
    // The lookbehind follows the quote, so that it is evaluated only at quotes.
    for (const match of text.matchAll(new RegExp(`"(?<=(?:^|${end})(${padding})")${rest}`, "g"))) {
      const { 1: opening, 2: contents, 3: closing, index } = match;
      if (!closing)
        throw new DataError(
          `${this.source}, line ${countLineBreaks(text.slice(0, index)) + 1}: a field starts with a quote, but does not end with one. Inside quotes, write a quote twice.`,
        );
      isPadded ||= opening !== "" || closing.length > 1;
      this.hasMultilineFields ||= /[\r\n]/.test(contents);
    }
    return isPadded ? text.replace(new RegExp(`(?<=^|${end}) *"${rest}`, "g"), '"$1"') : text;
  }

  private visitRecords(text: string, visit: (fields: readonly string[], line: number) => void): void {
    let line = 1;
    dsvFormat(this.separator).parseRows(text, (fields) => {
      visit(fields, line);
      line += this.hasMultilineFields ? 1 + countLineBreaks(fields.join()) : 1;
      return undefined;
    });
  }

  forEach(visit: (fields: readonly string[], line: number) => void): void {
    this.visitRecords(this.text, visit);
  }

  /** As `forEach`, and also passes which fields were quoted, which d3-dsv does not report. */
  forEachWithQuotes(visit: (fields: readonly string[], line: number, isQuoted: readonly boolean[]) => void): void {
    const { text } = this;
    let offset = 0;
    this.forEach((fields, line) => {
      const isQuoted = fields.map((field) => {
        const hasQuotes = text[offset] === '"';
        // The enclosing quotes, and the second of each inner pair.
        offset += field.length + (hasQuotes ? 1 + field.split('"').length : 0);
        offset += text.startsWith("\r\n", offset) ? 2 : 1;
        return hasQuotes;
      });
      visit(fields, line, isQuoted);
    });
  }

  readSampleRecords(): TableRecord[] {
    const records: TableRecord[] = [];
    this.visitRecords(extractSample(this.text), (fields, line) => {
      checkColumnCount(fields.findLastIndex((field) => !isBlank(field)) + 1, this.source);
      if (!fields.every(isBlank)) records.push({ fields, line });
    });
    return records;
  }
}
