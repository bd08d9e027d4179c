// Operations on vectors. A vector is a whole Float64Array, or `length` elements of one from a start index.
import type { i32 } from "../portable.js";

/** The smallest positive double with full precision. */
export const MIN_NORMAL = 2 ** -1022;

/** Uses four accumulators, so that the additions overlap in the processor's pipeline. */
export function dot(a: Float64Array, b: Float64Array, length = a.length, aStart = 0, bStart = 0): number {
  let s0 = 0;
  let s1 = 0;
  let s2 = 0;
  let s3 = 0;
  const end = aStart + length;
  let i = aStart;
  let j = bStart;
  for (; i + 3 < end; i += 4, j += 4) {
    s0 += a[i] * b[j];
    s1 += a[i + 1] * b[j + 1];
    s2 += a[i + 2] * b[j + 2];
    s3 += a[i + 3] * b[j + 3];
  }
  for (; i < end; i++, j++) s0 += a[i] * b[j];
  return s0 + s1 + (s2 + s3);
}

/**
 * `dot`, summed in index order. The decompositions use it: stored runs recompute their generated quantities, and another
 * order would change the rounding of those.
 */
export function dotInOrder(a: Float64Array, b: Float64Array, length: number, aStart: number, bStart: number): number {
  let sum = 0;
  for (let i = 0; i < length; i++) sum += a[aStart + i] * b[bStart + i];
  return sum;
}

export const norm = (x: Float64Array): number => Math.sqrt(dot(x, x));

/** The largest absolute value, or NaN if an element is NaN. */
export function maxNorm(x: Float64Array, length = x.length, start = 0): number {
  let max = 0;
  for (let i = 0; i < length; i++) max = Math.max(max, Math.abs(x[start + i]));
  return max;
}

/** The Euclidean norm, scaled by `maxNorm` so that no square overflows. */
export function computeScaledNorm(x: Float64Array): number {
  const max = maxNorm(x);
  if (max === 0) return 0;
  let sumOfSquares = 0;
  for (let i = 0; i < x.length; i++) sumOfSquares += (x[i] / max) * (x[i] / max);
  return max * Math.sqrt(sumOfSquares);
}

/** Adds `factor * x` to `y`. */
export function axpy(
  y: Float64Array,
  factor: number,
  x: Float64Array,
  length = y.length,
  yStart = 0,
  xStart = 0,
): void {
  for (let i = 0; i < length; i++) y[yStart + i] += factor * x[xStart + i];
}

/** Sets `result` to `a + factor * b`. `result` may alias `a` or `b`. */
export function addScaled(result: Float64Array, a: Float64Array, factor: number, b: Float64Array): void {
  for (let i = 0; i < result.length; i++) result[i] = a[i] + factor * b[i];
}

export function scaleVector(x: Float64Array, factor: number, length = x.length, start = 0): void {
  for (let i = 0; i < length; i++) x[start + i] *= factor;
}

// For a few elements, these two loops are several times faster than `fill` and `set`.

export function fillZero(x: Float64Array): void {
  for (let i = 0; i < x.length; i++) x[i] = 0;
}

export function copyElements(
  source: Float64Array,
  sourceStart: i32,
  target: Float64Array,
  targetStart: i32,
  length: i32,
): void {
  for (let i = 0; i < length; i++) target[targetStart + i] = source[sourceStart + i];
}

// The remaining functions take their vectors as addresses in one array, `data`.

export function swapVectors(data: Float64Array, a: number, b: number, length: number): void {
  for (let i = 0; i < length; i++) {
    const saved = data[a + i];
    data[a + i] = data[b + i];
    data[b + i] = saved;
  }
}

/** Replaces the vectors a and b by c a - s b and s a + c b. Their elements are `stride` apart. */
export function rotateVectors(
  data: Float64Array,
  a: number,
  b: number,
  length: number,
  c: number,
  s: number,
  stride = 1,
): void {
  for (let i = 0, end = length * stride; i < end; i += stride) {
    const first = data[a + i];
    const second = data[b + i];
    data[a + i] = c * first - s * second;
    data[b + i] = s * first + c * second;
  }
}

/** Sets `target` to `source` divided by its `maxNorm`, so that squares stay in range. Returns the divisor. */
export function copyNormalized(data: Float64Array, target: number, source: number, length: number): number {
  const max = maxNorm(data, length, source);
  const divisor = max === 0 ? 1 : max;
  for (let i = 0; i < length; i++) data[target + i] = data[source + i] / divisor;
  return divisor;
}

/**
 * Returns the first index in [start, end) at which `vector` has its maximum (`sign` is 1) or minimum (`sign` is -1).
 */
export function findExtremeIndex(data: Float64Array, vector: number, start: number, end: number, sign: number): number {
  let best = start;
  for (let i = start + 1; i < end; i++) if (sign * data[vector + i] > sign * data[vector + best]) best = i;
  return best;
}
