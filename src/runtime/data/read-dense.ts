// Reads the numbers of a value of nested lists, checking each list's length and each number's type.
import { DenseArray, describeValue, isList, isRecord, parseNonFinite, formatShape } from "./input-values.js";

/** Zero-based indices, and the keys of tuples' elements. */
export type ElementPath = readonly (number | string)[];

/** Thrown for an element that does not match its declaration. The catcher supplies the variable's name. */
export class DataMismatch {
  constructor(
    readonly path: ElementPath,
    /** Such as "is 2.5". */
    readonly found: string,
    /** Such as "the program declares an int". */
    readonly expected: string,
    readonly advice = "",
  ) {}

  /** The number of later elements that do not match either. */
  additionalCount = 0;
  /** The element, if it has the wrong type. */
  value: unknown;

  /** `location` is the element's location in its file. */
  formatMessage(name: string, location = ""): string {
    const steps = this.path.map((step) => (typeof step === "number" ? `[${step + 1}]` : `.${step}`));
    const additional =
      this.additionalCount > 0
        ? ` ${this.additionalCount} more of its values do${this.additionalCount > 1 ? "" : "es"} not match.`
        : "";
    return `${name}${steps.join("").replaceAll("][", ", ")} ${this.found}${location}, but ${this.expected}.${additional}${this.advice}`;
  }
}

export const createTypeMismatch = (path: ElementPath, value: unknown, declared: string): DataMismatch =>
  Object.assign(new DataMismatch(path, `is ${describeValue(value)}`, `the program declares ${declared}`), {
    value,
  });

/** The same as the limit on a variable in generated code. */
const MAX_ELEMENT_COUNT = 2 ** 28;

export const countElements = (sizes: readonly number[]): number => sizes.reduce((count, size) => count * size, 1);

const isEmpty = (value: unknown, depth: number): boolean =>
  depth > 0 && isList(value) && Array.prototype.every.call(value, (item) => isEmpty(item, depth - 1));

/** As in CmdStan, a container with no elements may be omitted, or be `[]` whatever its shape. */
export const isEmptyContainer = (value: unknown, sizes: readonly number[]): boolean =>
  sizes.includes(0) &&
  (value === undefined ||
    (value instanceof DenseArray ? value.numbers.length === 0 : isEmpty(value, sizes.length + 1)));

/** R writes a container of one element as a scalar. */
export function requireList(path: ElementPath, value: unknown, size: number): ArrayLike<unknown> {
  const list = isList(value) ? value : size === 1 && value !== undefined ? [value] : undefined;
  if (list?.length !== size) throw createTypeMismatch(path, value, `a list of ${size}`);
  return list;
}

export function requireTuple(path: ElementPath, value: unknown): unknown {
  const tuple = isList(value) && value.length === 1 ? value[0] : value;
  if (!isRecord(tuple)) throw createTypeMismatch(path, value, 'a tuple, written {"1": ..., "2": ...}');
  return tuple;
}

export function unravelOffset(offset: number, sizes: readonly number[]): number[] {
  return sizes.map((size, axis) => Math.floor(offset / countElements(sizes.slice(axis + 1))) % size);
}

function areExactInts(numbers: Float64Array): boolean {
  for (let k = 0; k < numbers.length; k++) if (!Object.is(numbers[k], numbers[k] | 0)) return false;
  return true;
}

function toNumber(value: unknown): number | undefined {
  if (typeof value === "bigint" || typeof value === "boolean") return Number(value);
  return typeof value === "string" ? parseNonFinite(value) : undefined;
}

/**
 * Copies valid numbers from `row[k]` on, and returns the index of the first other element. It is small, so that V8
 * optimises it early.
 */
function copyValidNumbers(
  row: ArrayLike<unknown>,
  k: number,
  out: Float64Array,
  start: number,
  isInt: boolean,
): number {
  for (; k < row.length; k++) {
    const input = row[k];
    if (typeof input !== "number" || (isInt && input !== (input | 0))) break;
    out[start + k] = isInt ? input | 0 : input;
  }
  return k;
}

/** `path` locates `value` within its variable. */
export function readDense(
  path: ElementPath,
  value: unknown,
  declared: readonly number[],
  element: "int" | "real" | "complex",
): DenseArray {
  const sizes = element === "complex" ? [...declared, 2] : declared;
  if (isEmptyContainer(value, declared)) return new DenseArray(sizes, new Float64Array(0));
  const isInt = element === "int";
  if (value instanceof DenseArray) {
    const hasSameShape = value.sizes.join() === sizes.join();
    if (hasSameShape && (!isInt || value.hasInts || areExactInts(value.numbers))) return value;
    if (!hasSameShape && value.sizes.length === sizes.length)
      throw new DataMismatch(
        path,
        `has shape ${formatShape(value.sizes)}`,
        `the program declares ${formatShape(sizes)}`,
      );
    value = value.toLists();
  }
  const indices: number[] = [];
  let numbers: Float64Array | undefined;
  let offset = 0;
  let firstMismatch: DataMismatch | undefined;

  const recordMismatch = (input: unknown, at: number): void => {
    if (firstMismatch) return void firstMismatch.additionalCount++;
    const type = !isInt
      ? "a real"
      : Number.isInteger(toNumber(input) ?? input)
        ? "an int, which has 32 bits"
        : "an int";
    firstMismatch = createTypeMismatch([...path, ...unravelOffset(at, sizes)], input, type);
  };
  const readRow = (row: ArrayLike<unknown>): void => {
    // Allocation waits until the lists' lengths have confirmed the declared sizes.
    if (!numbers && countElements(sizes) > MAX_ELEMENT_COUNT)
      throw new DataMismatch(path, `has ${countElements(sizes)} elements`, `the limit is ${MAX_ELEMENT_COUNT}`);
    const out = (numbers ??= new Float64Array(countElements(sizes)));
    const start = offset;
    for (let k = 0; (k = copyValidNumbers(row, k, out, start, isInt)) < row.length; k++) {
      const input = row[k];
      const number = toNumber(input);
      if (number === undefined || (isInt && number !== (number | 0))) recordMismatch(input, start + k);
      else out[start + k] = number;
    }
    offset += row.length;
  };
  const read = (item: unknown, axis: number): void => {
    const size = sizes[axis];
    const isLast = axis === sizes.length - 1;
    let list = item as ArrayLike<unknown>;
    if (!isList(item) || item.length !== size) {
      const at = [...path, ...indices.slice(0, axis)];
      if (isLast && element === "complex")
        throw createTypeMismatch(at, item, "a complex number, written [real, imaginary]");
      list = requireList(at, item, size);
    }
    if (isLast) return readRow(list);
    for (let k = 0; k < size; k++) {
      indices[axis] = k;
      read(list[k], axis + 1);
    }
  };

  // Some writers of JSON, such as R's jsonlite, put every scalar in a list.
  if (sizes.length === 0) readRow(isList(value) && value.length === 1 ? value : [value]);
  else read(value, 0);
  if (firstMismatch) throw firstMismatch;
  return new DenseArray(sizes, numbers ?? new Float64Array(0), isInt);
}
