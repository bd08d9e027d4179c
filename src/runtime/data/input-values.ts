// Input values, which are nested lists, and the source locations that file readers record for them.

/** The text of a table's field, before it was parsed as a number. */
export interface FieldText {
  readonly text: string;
  /** In quotes in a CSV, or a string in a list of rows. */
  readonly isQuoted: boolean;
}

/** Whether a column's categories will be numbered, so that a reader must keep its `FieldText`s. */
export type LabelColumnFilter = (name: string) => boolean;

export interface ValueOrigin {
  /** Such as a file's path. */
  readonly source: string;
  /** Set only for a table's columns. Formats a field's location, such as "line 4, column 2", from its indices. */
  readonly locate?: (indices: readonly number[]) => string;
  /** By row. Only the columns that a `LabelColumnFilter` selects have this. */
  readonly texts?: readonly (FieldText | undefined)[];
}

/** A side table, so that parsed lists stay ordinary arrays and can be spread into other objects. */
export const valueOrigins = new WeakMap<object, ValueOrigin>();

export const getValueOrigin = (value: unknown): ValueOrigin | undefined => valueOrigins.get(value as object);

/** A placeholder for an ambiguous value, which is an error only if the program declares the variable. */
export class AmbiguousValue {
  /** `reason` follows the variable's name in a message. */
  constructor(readonly reason: string) {}
}

/**
 * A rectangular array of numbers, the last index varying fastest. A complex element adds a last dimension of size 2.
 */
export class DenseArray {
  constructor(
    readonly sizes: readonly number[],
    readonly numbers: Float64Array,
    /** Whether `numbers` are known to be 32-bit integers. */
    readonly hasInts = false,
  ) {}

  map(apply: (number: number, offset: number) => number): DenseArray {
    return new DenseArray(this.sizes, this.numbers.map(apply));
  }

  /** `count` items of the first axis from `first`, as nested lists. */
  toLists(first = 0, count = this.sizes[0], map: (number: number) => unknown = Number): unknown[] {
    const { sizes, numbers } = this;
    let offset = (first * numbers.length) / sizes[0];
    const buildList = (axis: number, length: number): unknown[] => {
      const list: unknown[] = [];
      while (list.length < length)
        list.push(axis === sizes.length - 1 ? map(numbers[offset++]) : buildList(axis + 1, sizes[axis + 1]));
      return list;
    };
    return buildList(0, count);
  }
}

export const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);

export const isRecord = (value: unknown): value is Readonly<Record<string, unknown>> =>
  typeof value === "object" && value !== null && !isList(value);

/** Never an inherited property, such as `constructor`. */
export const getOwnProperty = (record: unknown, name: string): unknown =>
  isRecord(record) && Object.hasOwn(record, name) ? record[name] : undefined;

/** Of a column whose categories were numbered: the label of 1, of 2, and so on. */
export const getLabels = (value: unknown): readonly unknown[] | undefined =>
  Array.isArray(value) && "labels" in value && Array.isArray(value.labels) ? value.labels : undefined;

export const isMissing = (value: unknown): boolean =>
  value === null || (typeof value === "string" && /^(|n\/?a|#n\/a|null|\.)$/i.test(value));

/** `TextDecoder` gives U+FFFD for each invalid byte sequence. */
export const isUndecodable = (value: unknown): boolean => typeof value === "string" && value.includes("\uFFFD");

export const ENCODING_ADVICE =
  "The file has bytes that are invalid in the encoding that it was read with, which is UTF-8 by default. Save it as UTF-8, or name its encoding, such as shift_jis or latin1, with --encoding or the option encoding.";

/** Greater than the rank of any Stan value. It also ends the recursion on a cyclic value. */
const MAX_RANK = 100;

/** Infers each size from the first element at that depth. */
export function inferShape(value: unknown): readonly number[] {
  if (value instanceof DenseArray) return value.sizes;
  const shape: number[] = [];
  for (; isList(value) && shape.length < MAX_RANK; value = value[0]) shape.push(value.length);
  return shape;
}

export function areValuesEqual(first: unknown, second: unknown, depth = 0): boolean {
  if (Object.is(first, second) || first === second) return true;
  if (depth > MAX_RANK || first instanceof AmbiguousValue) return false;
  if (isList(first) && isList(second)) {
    const isEqualAt = (item: unknown, k: number): boolean => areValuesEqual(item, second[k], depth + 1);
    return first.length === second.length && Array.prototype.every.call(first, isEqualAt);
  }
  if (!isRecord(first) || !isRecord(second)) return false;
  const keys = Object.keys({ ...first, ...second });
  return keys.every((key) => areValuesEqual(getOwnProperty(first, key), getOwnProperty(second, key), depth + 1));
}

export const formatShape = (sizes: readonly (number | string)[]): string => `[${sizes.join(", ")}]`;

export function describeValue(value: unknown): string {
  if (isList(value)) return `a list of ${value.length}`;
  if (value === "" || value === "NA") return value || "empty";
  if (typeof value === "string") return `the text ${JSON.stringify(value.slice(0, 40))}`;
  if (typeof value === "function") return "a function";
  return value === undefined ? "missing" : isRecord(value) ? "an object" : String(value);
}

/** Returns the start of `text` for a message, with invisible characters shown as code points. */
export const formatExcerpt = (text: string): string =>
  text
    .slice(0, 30)
    .replace(
      /(?! )[\p{C}\s]/gu,
      (character) => `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`,
    );

const NON_FINITE_PATTERN = /^[+-]?(inf|infinity|nan)$/i;

/** Parses a keyword such as "-Inf" or "NaN". */
export const parseNonFinite = (text: string): number | undefined =>
  !NON_FINITE_PATTERN.test(text) ? undefined : /nan/i.test(text) ? NaN : text[0] === "-" ? -Infinity : Infinity;

/** Parses a boolean or non-finite keyword in a table's field. */
export const parseNumericKeyword = (text: string): number | undefined =>
  /^(true|false)$/i.test(text) ? Number(text.length === 4) : parseNonFinite(text);
