// SIMD loops over vectors, two doubles at a time. Every vector is padded with a zero to an even length.
import type { i32 } from "../../../../math/portable.js";
import { changetype, f64x2, type StaticArray, type v128 } from "../../../../math/built-ins.js";

export function roundUpToEven(length: i32): i32 {
  return length + (length & 1);
}

export function viewAsF64x2(vector: Float64Array): StaticArray<v128> {
  return changetype<StaticArray<v128>>(vector);
}

export function sumLanes(lanes: v128): number {
  return f64x2.extract_lane(lanes, 0) + f64x2.extract_lane(lanes, 1);
}

/** `sum + a * b`. */
export function addProduct(sum: v128, a: v128, b: v128): v128 {
  return f64x2.add(sum, f64x2.mul(a, b));
}

/** Multiplies `a[0 : length]` with `b[offset : offset + length]`. `offset` and `length` must be even. */
export function dot(a: Float64Array, b: Float64Array, offset: i32, length: i32): number {
  let sum = f64x2.splat(0);
  for (let i = 0, j = offset >> 1; i < length >> 1; i++, j++)
    sum = addProduct(sum, viewAsF64x2(a)[i], viewAsF64x2(b)[j]);
  return sumLanes(sum);
}

/** Sets `out` to `a + factor * b`, over the same elements as `dot`. */
export function addScaled(
  out: Float64Array,
  a: Float64Array,
  factor: number,
  b: Float64Array,
  offset: i32,
  length: i32,
): void {
  const factors = f64x2.splat(factor);
  for (let i = 0, j = offset >> 1; i < length >> 1; i++, j++)
    viewAsF64x2(out)[i] = addProduct(viewAsF64x2(a)[i], factors, viewAsF64x2(b)[j]);
}
