// Bounds the number of values in a text before it is parsed, by counting the delimiters between them.
import { checkValueCount, MAX_VALUE_COUNT } from "../../runtime/data/limits.js";

export const JSON_DELIMITERS = ",[{";

const CHUNK_LENGTH = 1 << 16;
const tables = new Map<string, Uint8Array>();

/** For each 16-bit word, how many of its two bytes are `delimiters`. */
function createCountTable(delimiters: string): Uint8Array {
  const byteCounts = Array.from({ length: 256 }, (_, byte) => Number(delimiters.includes(String.fromCharCode(byte))));
  return new Uint8Array(1 << 16).map((_, word) => byteCounts[word & 255] + byteCounts[word >> 8]);
}

function countInWords(words: Int32Array, table: Uint8Array): number {
  let count = 0;
  for (let k = 0; k < words.length; k++) count += table[words[k] & 0xffff] + table[words[k] >>> 16];
  return count;
}

/** The number of delimiters that follow a byte that is not a delimiter. */
function countRuns(bytes: Uint8Array, table: Uint8Array): number {
  let count = 0;
  for (let k = 1; k < bytes.length; k++) count += table[bytes[k]] & ~table[bytes[k - 1]];
  return count;
}

/**
 * Counts the ASCII `delimiters`, or runs of them if they include a space. It stops at the first chunk that exceeds the
 * limit on values.
 */
export function countDelimiters(contents: string | Uint8Array, delimiters: string): number {
  if (!tables.has(delimiters)) tables.set(delimiters, createCountTable(delimiters));
  const [table, encoder] = [tables.get(delimiters)!, new TextEncoder()];
  // A UTF-16 unit takes up to three bytes.
  const words = new Int32Array(CHUNK_LENGTH);
  const bytes = new Uint8Array(words.buffer);
  const overlap = Number(delimiters.includes(" "));
  let count = 0;
  for (let start = 0; start < contents.length && count <= MAX_VALUE_COUNT; start += CHUNK_LENGTH - overlap) {
    let length = Math.min(CHUNK_LENGTH, contents.length - start);
    if (typeof contents === "string") length = encoder.encodeInto(contents.slice(start, start + length), bytes).written;
    else bytes.set(contents.subarray(start, start + length));
    bytes.fill(0, length, length + 3);
    count += overlap
      ? countRuns(bytes.subarray(0, length), table)
      : countInWords(words.subarray(0, (length + 3) >> 2), table);
  }
  return count;
}

/**
 * Throws if `contents`, with one of `delimiters` for each value, has too many values. Returns their count, or 0 if
 * `contents` is too short to exceed the limit.
 */
export function checkDelimiterCount(contents: string | Uint8Array, delimiters: string, source: string): number {
  const count = contents.length > MAX_VALUE_COUNT ? countDelimiters(contents, delimiters) : 0;
  checkValueCount(count, source);
  return count;
}
