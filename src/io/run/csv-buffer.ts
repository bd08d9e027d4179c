// The bytes of a CSV that have not been written yet. For a small model, formatting the draws takes as long as making them.
import { formatCsvLine } from "../csv-format.js";
import { formatRounded, MAX_SIGNIFICANT_DIGITS, writeRounded } from "../number-format.js";

const COMMA = 44;
const LINE_FEED = 10;
/** The longest text of a double, and its separator. */
const MAX_FIELD_BYTES = 26;

export class CsvBuffer {
  byteCount = 0;
  private bytes = Buffer.allocUnsafe(0);
  private readonly values: number[] = [];

  /** With `columnIndices`, only those values of a row are written. */
  constructor(
    private readonly significantDigits = MAX_SIGNIFICANT_DIGITS,
    private readonly columnIndices?: Int32Array,
  ) {}

  private reserve(byteCount: number): void {
    const requiredCount = this.byteCount + byteCount;
    if (requiredCount <= this.bytes.length) return;
    const bytes = Buffer.allocUnsafe(2 * requiredCount);
    this.bytes.copy(bytes, 0, 0, this.byteCount);
    this.bytes = bytes;
  }

  appendText(text: string): void {
    this.reserve(Buffer.byteLength(text));
    this.byteCount += this.bytes.write(text, this.byteCount);
  }

  appendRow(row: Float64Array): void {
    const { columnIndices, values, significantDigits } = this;
    const { length } = columnIndices ?? row;
    this.reserve(length * MAX_FIELD_BYTES + 1);
    const { bytes } = this;
    let offset = this.byteCount;
    if (significantDigits >= MAX_SIGNIFICANT_DIGITS) {
      for (let k = 0; k < length; k++) values[k] = row[columnIndices ? columnIndices[k] : k];
      offset += bytes.write(formatCsvLine(values), offset, "latin1");
    } else {
      for (let k = 0; k < length; k++) {
        const value = row[columnIndices ? columnIndices[k] : k];
        if (k > 0) bytes[offset++] = COMMA;
        const end = writeRounded(bytes, offset, value, significantDigits);
        offset = end >= 0 ? end : offset + bytes.write(formatRounded(value, significantDigits), offset, "latin1");
      }
      bytes[offset++] = LINE_FEED;
    }
    this.byteCount = offset;
  }

  /** Empties the buffer. The result is valid until the next call that appends. */
  drain(): Buffer {
    const bytes = this.bytes.subarray(0, this.byteCount);
    this.byteCount = 0;
    return bytes;
  }
}

/** A chain's CSV. Its comments and column names precede the first text or row, so that until then it needs no file. */
export class ChainCsvBuffer extends CsvBuffer {
  private readonly headerByteCount: number;
  private isStarted: boolean;

  /** `isStarted` is true if the file already has its header. */
  constructor(
    comments: string,
    columns: readonly string[],
    columnIndices: Int32Array,
    significantDigits: number | undefined,
    isStarted = false,
  ) {
    super(significantDigits, columnIndices);
    if (!isStarted) this.appendText(`${comments}${Array.from(columnIndices, (index) => columns[index]).join(",")}\n`);
    this.headerByteCount = this.byteCount;
    this.isStarted = isStarted;
  }

  /** As `drain`, but undefined if nothing has been appended. */
  drainNew(): Buffer | undefined {
    if (this.byteCount === (this.isStarted ? 0 : this.headerByteCount)) return undefined;
    this.isStarted = true;
    return this.drain();
  }
}
