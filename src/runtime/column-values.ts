// Converts between a variable's range of columns and its value in the structure of CmdStan's JSON.
import type { OutputShape } from "../abi/output-shape.js";
import { countColumns } from "./output-shape.js";
import { readNumbers, type DataPath } from "./data/read-numbers.js";
import type { Values } from "./model.js";

/** The number of columns of one array element. */
const countElementColumns = ([, element]: OutputShape): number => countColumns([[], element]);

/**
 * Returns the first column of each element, the last index varying fastest, of arrays whose first columns are `starts`.
 */
function computeElementOffsets(starts: number[], shape: OutputShape): number[] {
  let stride = countElementColumns(shape);
  for (const size of shape[0]) {
    starts = starts.flatMap((start) => Array.from({ length: size }, (_, k) => start + k * stride));
    stride *= size;
  }
  return starts;
}

/**
 * Copies the value at `path` to the columns of `row` that begin at `starts`. Throws a `DataError` unless it has
 * `shape`.
 */
export function writeColumns(
  values: Values,
  path: DataPath,
  shape: OutputShape,
  row: Float64Array,
  starts: number[],
): void {
  const [dims, element] = shape;
  let offsets = computeElementOffsets(starts, shape);
  if (!element) return readNumbers(values, [...path, ...dims], false).forEach((x, k) => (row[offsets[k]] = x));
  const components: readonly OutputShape[] = element === "complex" ? [[[]], [[]]] : element;
  components.forEach((component, k) => {
    const key = element === "complex" ? ["real", "imag"][k] : String(k + 1);
    writeColumns(values, [...path, ...dims, key], component, row, offsets);
    offsets = offsets.map((offset) => offset + countColumns(component));
  });
}

/** The value whose columns begin at `start`. */
export function readColumns(row: ArrayLike<number>, start: number, shape: OutputShape): unknown {
  const [dims, element] = shape;
  const read = (axis: number, offset: number, stride: number): unknown => {
    if (axis < dims.length)
      return Array.from({ length: dims[axis] }, (_, k) => read(axis + 1, offset + k * stride, stride * dims[axis]));
    if (!element) return row[offset];
    if (element === "complex") return [row[offset], row[offset + 1]];
    const components: Record<string, unknown> = {};
    element.forEach((component, k) => {
      components[k + 1] = readColumns(row, offset, component);
      offset += countColumns(component);
    });
    return components;
  };
  return read(0, start, countElementColumns(shape));
}
