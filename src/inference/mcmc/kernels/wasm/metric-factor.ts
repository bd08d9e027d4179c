// Products with the factor L of an inverse metric L Lᵀ. See mcmc/metric.ts for its three forms.
import type { i32 } from "../../../../math/portable.js";
import { f64x2 } from "../../../../math/built-ins.js";
import { addProduct, addScaled, dot, roundUpToEven, viewAsF64x2 } from "./simd.js";

export class MetricFactor {
  readonly dimension: i32;
  readonly scales: Float64Array;
  /** Rows padded to even length: of the Cholesky factor, or the directions and then the standard deviations along them. */
  readonly data: Float64Array;
  isDense: boolean = false;
  rank: i32 = 0;

  constructor(dimension: i32, capacity: i32) {
    this.dimension = dimension;
    this.scales = new Float64Array(roundUpToEven(dimension));
    this.data = new Float64Array(capacity);
  }

  /** Sets `out` to `start + step * L momentum`. */
  updatePosition(out: Float64Array, start: Float64Array, step: number, momentum: Float64Array): void {
    if (this.isDense)
      for (let i = 0, rowOffset = 0; i < this.dimension; rowOffset += roundUpToEven(++i))
        out[i] = dot(momentum, this.data, rowOffset, roundUpToEven(i + 1));
    const velocity = viewAsF64x2(this.isDense ? out : this.applyLowRankFactor(out, momentum, false));
    const scales = viewAsF64x2(this.scales);
    const steps = f64x2.splat(step);
    for (let i = 0, count = scales.length; i < count; i++)
      viewAsF64x2(out)[i] = addProduct(viewAsF64x2(start)[i], f64x2.mul(steps, scales[i]), velocity[i]);
    // An infinite step would leave NaN in the padding element, which must stay 0.
    if (this.dimension & 1) out[this.dimension] = 0;
  }

  /** Sets `out` to Lᵀ `gradient`. */
  whitenGradient(out: Float64Array, gradient: Float64Array): void {
    const scales = this.scales;
    const count = scales.length >> 1;
    if (this.isDense) {
      for (let i = 0; i < count; i++) viewAsF64x2(out)[i] = f64x2.splat(0);
      for (let i = 0, rowOffset = 0; i < this.dimension; rowOffset += roundUpToEven(++i))
        addScaled(out, out, scales[i] * gradient[i], this.data, rowOffset, roundUpToEven(i + 1));
    } else {
      for (let i = 0; i < count; i++) viewAsF64x2(out)[i] = f64x2.mul(viewAsF64x2(scales)[i], viewAsF64x2(gradient)[i]);
      this.applyLowRankFactor(out, out, false);
    }
  }

  /** Multiplies `vector` by the inverse of L, in place. */
  whitenPosition(vector: Float64Array): void {
    for (let i = 0, rowOffset = 0; i < this.dimension; rowOffset += roundUpToEven(++i)) {
      const scaled = vector[i] / this.scales[i];
      // Forward substitution: zeroing element i excludes the diagonal term from the dot product.
      vector[i] = 0;
      vector[i] = this.isDense
        ? (scaled - dot(vector, this.data, rowOffset, roundUpToEven(i + 1))) / this.data[rowOffset + i]
        : scaled;
    }
    this.applyLowRankFactor(vector, vector, true);
  }

  /** Multiplies `vector` by the symmetric factor of a low-rank L, or its inverse. Returns `out`, or `vector` at rank 0. */
  private applyLowRankFactor(out: Float64Array, vector: Float64Array, isInverse: boolean): Float64Array {
    const data = this.data;
    const size = vector.length;
    let result = vector;
    for (let k = 0; k < this.rank; k++) {
      const deviation = data[this.rank * size + k];
      const change = ((isInverse ? 1 / deviation : deviation) - 1) * dot(result, data, k * size, size);
      addScaled(out, result, change, data, k * size, size);
      result = out;
    }
    return result;
  }
}
