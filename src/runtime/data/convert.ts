// Validates one value against its declared type, and converts it to the form that generated code reads fastest.
import { checkBounds } from "./bounds.js";
import type { DataType } from "../../abi/data-block.js";
import { getOwnProperty, getValueOrigin, inferShape, formatShape } from "./input-values.js";
import {
  requireList,
  DataMismatch,
  readDense,
  isEmptyContainer,
  requireTuple,
  type ElementPath,
} from "./read-dense.js";
import { evaluateSize, formatTerm, type ValidatedValues } from "./terms.js";

/** Such as "[N, K] = [3, 2]". */
function formatDeclaredShape({ sizes }: DataType, validated: ValidatedValues): string {
  const symbolic = formatShape(sizes.map(formatTerm));
  const evaluated = formatShape(sizes.map((term) => evaluateSize(term, validated) ?? formatTerm(term)));
  return evaluated === symbolic ? symbolic : `${symbolic} = ${evaluated}`;
}

export const formatDeclaredType = (type: DataType, validated: ValidatedValues): string =>
  type.sizes.length > 0
    ? `shape ${formatDeclaredShape(type, validated)}`
    : `a single ${typeof type.element === "string" ? type.element : "tuple"}`;

/**
 * Returns the declared sizes. A size that only the generated code can evaluate is taken from `value`, and checked
 * there.
 */
function resolveSizes(path: ElementPath, value: unknown, type: DataType, validated: ValidatedValues): number[] {
  const isComplex = type.element === "complex";
  let shape = inferShape(value);
  if (isComplex && shape.at(-1) === 2) shape = shape.slice(0, -1);
  const declared = type.sizes.map((term) => evaluateSize(term, validated));
  const sizes = declared.map((size, axis) => size ?? shape[axis] ?? (value === undefined || shape.includes(0) ? 0 : 1));
  const isNegative = sizes.some((size) => size < 0);
  // A scalar is accepted as a container of one element, and a list of one element as a scalar.
  const expected = sizes.length > 0 ? sizes : [1];
  const isMatch = shape.length <= expected.length && expected.every((size, axis) => size === (shape[axis] ?? 1));
  if (!isNegative && (isMatch || value === undefined || isEmptyContainer(value, sizes))) return sizes;

  const isTable = getValueOrigin(value)?.locate !== undefined;
  const advice = isNegative
    ? " A size cannot be negative."
    : shape.length === 2 && shape.join() === [...sizes].reverse().join()
      ? " It may be transposed: a matrix is given as a list of rows."
      : shape.length === 1 && sizes.length === 2
        ? isTable
          ? " A matrix takes numbered columns, such as X.1 and X.2."
          : " A matrix is given as a list of rows."
        : "";
  const found = shape.length > 0 ? `has shape ${formatShape(shape)}` : "is a single value";
  throw new DataMismatch(path, found, `the program declares ${formatDeclaredType(type, validated)}`, advice);
}

/** Returns a number, a `DenseArray`, or lists of tuples of these. Throws a `DataMismatch`. */
export function convertValue(path: ElementPath, value: unknown, type: DataType, validated: ValidatedValues): unknown {
  const { element } = type;
  const sizes = resolveSizes(path, value, type, validated);
  if (typeof element === "string") {
    const dense = readDense(path, value, sizes, element);
    checkBounds(path, dense, type, validated);
    return dense.sizes.length === 0 ? dense.numbers[0] : dense;
  }
  if (isEmptyContainer(value, sizes)) return [];
  const convertAxis = (itemPath: ElementPath, input: unknown, axis: number): unknown => {
    if (axis < sizes.length)
      return Array.from(requireList(itemPath, input, sizes[axis]), (item, k) =>
        convertAxis([...itemPath, k], item, axis + 1),
      );
    const tuple = requireTuple(itemPath, input);
    const keyedTypes = element.map((elementType, k) => [String(k + 1), elementType] as const);
    return Object.fromEntries(
      keyedTypes.map(([key, elementType]) => [
        key,
        convertValue([...itemPath, key], getOwnProperty(tuple, key), elementType, validated),
      ]),
    );
  };
  return convertAxis(path, value, 0);
}
