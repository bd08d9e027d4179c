// A fast path for JSON that holds only numbers and lists of them, as nearly all data do. It parses bytes, which for a
// large file takes less time and memory than JSON.parse. For any other input, valid or not, it returns undefined, and
// the general parser takes over.
import { DenseArray, parseNonFinite } from "../../runtime/data/input-values.js";
import { readDecimal } from "../decimal.js";
import { countDelimiters } from "./delimiter-count.js";

const [QUOTE, COMMA, MINUS, ZERO, COLON, OPEN_BRACKET, CLOSE_BRACKET, OPEN_BRACE, CLOSE_BRACE] = Array.from(
  '",-0:[]{}',
  (character) => character.charCodeAt(0),
);
const MAX_DEPTH = 100;
const MIN_PACKED_LENGTH = 10_000;
const MAX_TOKEN_LENGTH = 256;
const GENERAL_NUMBER = /^(?:(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?)|("?)([+-]?[a-z]+)\2)(?=[\s,\]}])/i;

const isDigit = (byte: number): boolean => byte >= ZERO && byte <= ZERO + 9;

export class NumericJsonParser {
  private offset = 0;
  private readonly number = new Float64Array(1);
  /** Each list is parsed into this buffer and then copied, so that its array has no unused capacity. */
  private readonly listBuffer = [0.5];
  private readonly decoder = new TextDecoder("utf-8", { ignoreBOM: true });

  constructor(
    private readonly bytes: Uint8Array,
    /** Whether a long rectangular list becomes a `Dense`, which takes a fraction of the memory. */
    private readonly isPacking = false,
  ) {}

  /** The next byte that is not a space. */
  private peek(): number {
    let byte = this.bytes[this.offset];
    while (byte === 32 || byte === 10 || byte === 13 || byte === 9) byte = this.bytes[++this.offset];
    return byte;
  }

  private accept(byte: number): boolean {
    if (this.peek() !== byte) return false;
    this.offset++;
    return true;
  }

  private match(pattern: RegExp): RegExpExecArray | null {
    // Each pattern matches only ASCII, so that its characters are bytes.
    const match = pattern.exec(this.decoder.decode(this.bytes.subarray(this.offset, this.offset + MAX_TOKEN_LENGTH)));
    this.offset += match?.[0].length ?? 0;
    return match;
  }

  /** Stores the value in `number[0]`. Returns false if there is no number at `offset`. */
  private readNumber(): boolean {
    const { bytes, number } = this;
    const first = this.peek() === MINUS ? this.offset + 1 : this.offset;
    if (isDigit(bytes[first]) && !(bytes[first] === ZERO && isDigit(bytes[first + 1]))) {
      const end = readDecimal(bytes, this.offset, number, 0);
      if (end > 0 && isDigit(bytes[end - 1])) {
        this.offset = end;
        return true;
      }
    }
    const [, digits, , word] = this.match(GENERAL_NUMBER) ?? [];
    const value = digits ? Number(digits) : parseNonFinite(word ?? "");
    number[0] = value ?? 0;
    return digits ? Number.isFinite(value) : value !== undefined;
  }

  private readNumbers(): number[] | undefined {
    const { listBuffer, number } = this;
    let length = 0;
    do {
      if (!this.readNumber()) return undefined;
      listBuffer[length++] = number[0];
    } while (this.accept(COMMA));
    return this.accept(CLOSE_BRACKET) ? listBuffer.slice(0, length) : undefined;
  }

  readList(depth = 0): unknown[] | undefined {
    if (depth > MAX_DEPTH || !this.accept(OPEN_BRACKET)) return undefined;
    if (this.accept(CLOSE_BRACKET)) return [];
    if (this.peek() !== OPEN_BRACKET) return this.readNumbers();
    const lists: unknown[] = [];
    do {
      const list = this.readList(depth + 1);
      if (!list) return undefined;
      lists.push(list);
    } while (this.accept(COMMA));
    return this.accept(CLOSE_BRACKET) ? lists : undefined;
  }

  /** An upper bound on the length of the list at `offset`, from the commas before the next key. */
  private countNumbers(): number {
    const colon = this.bytes.indexOf(COLON, this.offset);
    const list = this.bytes.subarray(this.offset, colon < 0 ? undefined : colon);
    return list.length < MIN_PACKED_LENGTH ? 0 : countDelimiters(list, ",") + 1;
  }

  /** Returns undefined, with `offset` unchanged, if the list is short or ragged. */
  private readPacked(): DenseArray | undefined {
    const [start, length] = [this.offset, this.countNumbers()];
    if (length < MIN_PACKED_LENGTH) return undefined;
    const numbers = new Float64Array(length);
    const sizes: number[] = [];
    let [valueCount, rank] = [0, 0];
    const readElement = (depth: number): boolean => {
      if (!this.accept(OPEN_BRACKET)) {
        if (depth !== (rank ||= depth) || !this.readNumber()) return false;
        numbers[valueCount++] = this.number[0];
        return true;
      }
      let size = 0;
      do if (depth >= (rank || MAX_DEPTH) || !readElement(depth + 1)) return false;
      while (++size && this.accept(COMMA));
      return this.accept(CLOSE_BRACKET) && size === (sizes[depth] ??= size);
    };
    if (readElement(0)) return new DenseArray(sizes, numbers.subarray(0, valueCount));
    this.offset = start;
    return undefined;
  }

  /** Parses all of `bytes` as one object. */
  readObject(): Record<string, unknown> | undefined {
    const entries = new Map<string, unknown>();
    if (!this.accept(OPEN_BRACE)) return undefined;
    do {
      const name = this.peek() === QUOTE ? this.match(/^"([\w.]+)"/)?.[1] : undefined;
      if (!name || entries.has(name) || !this.accept(COLON)) return undefined;
      const value =
        this.peek() === OPEN_BRACKET
          ? (this.isPacking && this.readPacked()) || this.readList()
          : this.readNumber()
            ? this.number[0]
            : undefined;
      if (value === undefined) return undefined;
      entries.set(name, value);
    } while (this.accept(COMMA));
    if (!this.accept(CLOSE_BRACE)) return undefined;
    this.peek();
    return this.offset === this.bytes.length ? Object.fromEntries(entries) : undefined;
  }
}
