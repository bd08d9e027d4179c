// Checks a value's numbers against the bounds of its type.
import type { DataType, Term } from "../../abi/data-block.js";
import { DenseArray } from "./input-values.js";
import { unravelOffset, DataMismatch, type ElementPath } from "./read-dense.js";
import { formatTerm, evaluateTerm, type ValidatedValues } from "./terms.js";

/** Returns one bound, or one for each element. A bound of another shape is left for the generated code to report. */
function evaluateBound(
  term: Term | undefined,
  { sizes }: DenseArray,
  validated: ValidatedValues,
): Float64Array | undefined {
  const bound = evaluateTerm(term, validated);
  if (!(bound instanceof DenseArray)) return bound === undefined ? undefined : Float64Array.of(bound);
  return sizes.join() === bound.sizes.join() ? bound.numbers : undefined;
}

/** Returns the offset of the first of `numbers` from `start` that is outside its bounds, or -1. */
function findOutOfBounds(numbers: Float64Array, min: Float64Array, max: Float64Array, start: number): number {
  const [minStride, maxStride] = [Number(min.length > 1), Number(max.length > 1)];
  for (let k = start; k < numbers.length; k++)
    if (!(numbers[k] >= min[k * minStride] && numbers[k] <= max[k * maxStride])) return k;
  return -1;
}

/** Throws a `DataMismatch`. */
export function checkBounds(path: ElementPath, value: DenseArray, type: DataType, validated: ValidatedValues): void {
  const [lower, upper] = [evaluateBound(type.lower, value, validated), evaluateBound(type.upper, value, validated)];
  if (!lower && !upper) return;
  const { sizes, numbers } = value;
  const [min, max] = [lower ?? Float64Array.of(-Infinity), upper ?? Float64Array.of(Infinity)];
  const firstOffset = findOutOfBounds(numbers, min, max, 0);
  if (firstOffset < 0) return;

  const isBelow = lower !== undefined && !(numbers[firstOffset] >= min[firstOffset % min.length]);
  const [term, limits] = isBelow ? [type.lower!, min] : [type.upper!, max];
  const limit = limits[firstOffset % limits.length];
  const bound =
    typeof term === "number"
      ? limit
      : limits.length > 1
        ? `${limit}, its bound in ${formatTerm(term)}`
        : `${formatTerm(term)} = ${limit}`;
  const elementPath = [...path, ...unravelOffset(firstOffset, sizes)];
  const mismatch = new DataMismatch(
    elementPath,
    `is ${numbers[firstOffset]}`,
    `must be at ${isBelow ? "least" : "most"} ${bound}`,
  );
  for (let k = firstOffset; (k = findOutOfBounds(numbers, min, max, k + 1)) >= 0;) mismatch.additionalCount++;
  throw mismatch;
}
