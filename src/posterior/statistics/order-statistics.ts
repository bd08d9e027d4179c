// Sorting, selection and quantiles of draws. No value may be NaN.
//
// Here and in the other files that a summary uses, each loop over draws is a small function of its own. A small run is
// summarised before V8 has warmed up: it optimises such a function in a millisecond, but takes tens of milliseconds for
// a long one, and deoptimises that on reaching code that has not run yet.

/** Up to this many values, insertion sort is faster than another bucket pass. */
const MAX_INSERTION_SORT_SIZE = 24;

/** The values in ascending order, and the original index of each. */
export interface SortedValues {
  values: Float64Array;
  indices: Int32Array;
}

/** A bucket sort with as many buckets as values, which takes linear time on draws from a smooth density. */
export function sortWithIndices(draws: Float64Array): SortedValues {
  const values = draws.slice();
  const indices = fillWithIndices(new Int32Array(draws.length));
  distributeIntoBuckets(values, indices);
  sortByInsertion(values, indices);
  return { values, indices };
}

/** Reorders `values` and `indices` until each value is within `MAX_INSERTION_SORT_SIZE` of its sorted position. */
function distributeIntoBuckets(values: Float64Array, indices: Int32Array): void {
  const size = values.length;
  const min = -computeSignedMax(values, -1);
  const max = computeSignedMax(values, 1);
  if (!(min < max)) return;
  const scale = (size - 1) / (max - min);
  const unsorted = { values: values.slice(), indices: indices.slice() };
  if (scale === 0 || scale === Infinity) return sortByComparison(unsorted, values, indices);
  const starts = new Int32Array(size + 1);
  countBuckets(values, min, scale, starts);
  const maxBucketSize = computePrefixSums(starts);
  fillBuckets(unsorted.values, unsorted.indices, min, scale, starts, values, indices);
  if (maxBucketSize <= MAX_INSERTION_SORT_SIZE) return;
  for (let k = findOversizedBucket(starts, 0); k < size; k = findOversizedBucket(starts, k + 1))
    distributeIntoBuckets(values.subarray(starts[k], starts[k + 1]), indices.subarray(starts[k], starts[k + 1]));
}

/** For a range that cannot be divided into buckets, as when it is infinite. */
function sortByComparison(from: SortedValues, values: Float64Array, indices: Int32Array): void {
  const order = [...values.keys()].sort((i, j) => from.values[i] - from.values[j] || 0);
  values.set(order.map((i) => from.values[i]));
  indices.set(order.map((i) => from.indices[i]));
}

function fillWithIndices(indices: Int32Array): Int32Array {
  for (let i = 0; i < indices.length; i++) indices[i] = i;
  return indices;
}

function computeSignedMax(values: Float64Array, sign: number): number {
  let max = -Infinity;
  for (let i = 0; i < values.length; i++) if (sign * values[i] > max) max = sign * values[i];
  return max;
}

function countBuckets(values: Float64Array, min: number, scale: number, counts: Int32Array): void {
  for (let i = 0; i < values.length; i++) counts[((values[i] - min) * scale) | 0]++;
}

/** Replaces `counts` by their inclusive prefix sums, and returns the maximum count. */
function computePrefixSums(counts: Int32Array): number {
  let max = 0;
  for (let i = 0, total = 0; i < counts.length; i++) {
    if (counts[i] > max) max = counts[i];
    counts[i] = total += counts[i];
  }
  return max;
}

/** Each bucket fills from its end, so `ends` becomes their starts. */
function fillBuckets(
  sourceValues: Float64Array,
  sourceIndices: Int32Array,
  min: number,
  scale: number,
  ends: Int32Array,
  values: Float64Array,
  indices: Int32Array,
): void {
  for (let i = 0; i < values.length; i++) {
    const index = --ends[((sourceValues[i] - min) * scale) | 0];
    values[index] = sourceValues[i];
    indices[index] = sourceIndices[i];
  }
}

function findOversizedBucket(starts: Int32Array, from: number): number {
  let bucket = from;
  while (bucket + 1 < starts.length && starts[bucket + 1] - starts[bucket] <= MAX_INSERTION_SORT_SIZE) bucket++;
  return bucket;
}

function sortByInsertion(values: Float64Array, indices: Int32Array): void {
  for (let i = 1; i < values.length; i++) {
    const value = values[i];
    const index = indices[i];
    let j = i;
    for (; j > 0 && values[j - 1] > value; j--) {
      values[j] = values[j - 1];
      indices[j] = indices[j - 1];
    }
    values[j] = value;
    indices[j] = index;
  }
}

/** Moves the `count` smallest values to the front, in order (Hoare's selection), and returns them. */
export function selectSmallest(values: Float64Array, count: number): Float64Array {
  let left = 0;
  let right = values.length - 1;
  while (left < right) {
    const pivot = values[(left + right) >> 1];
    let i = left;
    let j = right;
    while (i <= j) {
      while (values[i] < pivot) i++;
      while (values[j] > pivot) j--;
      if (i > j) break;
      const swapped = values[i];
      values[i++] = values[j];
      values[j--] = swapped;
    }
    if (count <= j) right = j;
    else if (count >= i) left = i;
    else break;
  }
  return values.subarray(0, count).sort();
}

export const sortFiniteValues = (values: readonly number[]): Float64Array =>
  Float64Array.from(values.filter(Number.isFinite)).sort();

/** R's default quantile (type 7). */
export function quantile(sorted: Float64Array, probability: number): number {
  if (sorted.length === 0) return NaN;
  const position = (sorted.length - 1) * probability;
  const below = sorted[Math.floor(position)];
  const above = sorted[Math.ceil(position)];
  const fraction = position - Math.floor(position);
  return below === above ? below : (1 - fraction) * below + fraction * above;
}

function countBelow(sorted: Float64Array, value: number, orEqual: boolean): number {
  let min = 0;
  for (let max = sorted.length; min < max;) {
    const middle = (min + max) >> 1;
    if (sorted[middle] < value || (sorted[middle] === value && orEqual)) min = middle + 1;
    else max = middle;
  }
  return min;
}

/** The fraction of `sorted` that is below `value`, with ties counted as half. It is never 0 or 1. */
export const computePercentileRank = (sorted: Float64Array, value: number): number =>
  (countBelow(sorted, value, false) + countBelow(sorted, value, true) + 1) / (2 * sorted.length + 2);
