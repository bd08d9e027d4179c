// The limits that all formats of data share.
import { DataError } from "../../support/errors.js";

/**
 * For one source, counting each list as a value. Well above this, a JavaScript engine aborts without an error message.
 */
export const MAX_VALUE_COUNT = 50_000_000;

/** Just under the longest string that V8 allows. */
const MAX_BYTE_COUNT = 500 * 2 ** 20;

const MAX_COLUMN_COUNT = 250_000;

export function checkByteCount(count: number, source: string): void {
  if (count > MAX_BYTE_COUNT) throw new DataError(`${source} is over the limit of ${MAX_BYTE_COUNT / 2 ** 20} MB.`);
}

export function checkValueCount(count: number, source: string): void {
  if (count > MAX_VALUE_COUNT)
    throw new DataError(`${source} holds more than ${MAX_VALUE_COUNT / 1e6} million values, which is the limit.`);
}

export function checkColumnCount(count: number, source: string): void {
  if (count > MAX_COLUMN_COUNT)
    throw new DataError(`${source} has more than ${MAX_COLUMN_COUNT} columns, which is the limit.`);
}

/** The number of lists in the nested representation of an array of `sizes`. */
export const countNestedLists = (sizes: readonly number[]): number =>
  sizes.slice(0, -1).reduceRight((inner, size) => 1 + size * inner, 1);
