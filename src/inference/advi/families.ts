// ADVI's two families of normal distributions. A distribution's `parameters` are one vector: its mean, then its scale.
import { getPackedRowOffset } from "../../math/linalg/cholesky.js";
import { dot } from "../../math/linalg/vector.js";
import { checkDenseDimension } from "../common/dense-limit.js";

export interface VariationalFamily {
  /** Returns the parameters for `mean` and unit variances. */
  createParameters(mean: Float64Array): Float64Array;
  /** Sets `out` to the draw that standard normal `noise` gives. */
  transformNoise(parameters: Float64Array, noise: Float64Array, out: Float64Array): void;
  /** The log determinant of the scale matrix, which is the entropy up to a constant. */
  computeLogDeterminant(parameters: Float64Array): number;
  /** Adds `weight` times one draw's estimate of the ELBO's gradient, from the log density's `gradient` at that draw. */
  addGradient(
    parameters: Float64Array,
    noise: Float64Array,
    gradient: Float64Array,
    weight: number,
    out: Float64Array,
  ): void;
}

function allocateParameters(mean: Float64Array, scaleCount: number): Float64Array {
  const parameters = new Float64Array(mean.length + scaleCount);
  parameters.set(mean);
  return parameters;
}

/** Its scale parameters are the log standard deviations. */
export class MeanField implements VariationalFamily {
  constructor(private readonly dimension: number) {}

  createParameters(mean: Float64Array): Float64Array {
    return allocateParameters(mean, this.dimension);
  }

  transformNoise(parameters: Float64Array, noise: Float64Array, out: Float64Array): void {
    const { dimension } = this;
    for (let i = 0; i < dimension; i++) out[i] = parameters[i] + Math.exp(parameters[dimension + i]) * noise[i];
  }

  computeLogDeterminant(parameters: Float64Array): number {
    let total = 0;
    for (let i = 0; i < this.dimension; i++) total += parameters[this.dimension + i];
    return total;
  }

  addGradient(
    parameters: Float64Array,
    noise: Float64Array,
    gradient: Float64Array,
    weight: number,
    out: Float64Array,
  ): void {
    const { dimension } = this;
    for (let i = 0; i < dimension; i++) {
      out[i] += weight * gradient[i];
      out[dimension + i] += weight * (gradient[i] * noise[i] * Math.exp(parameters[dimension + i]) + 1);
    }
  }
}

/** Its scale parameters are a packed lower triangular matrix, whose diagonal may have either sign. */
export class FullRank implements VariationalFamily {
  constructor(private readonly dimension: number) {
    checkDenseDimension(dimension, "Full-rank ADVI", "meanfield");
  }

  createParameters(mean: Float64Array): Float64Array {
    const { dimension } = this;
    const parameters = allocateParameters(mean, getPackedRowOffset(dimension));
    for (let i = 0; i < dimension; i++) parameters[dimension + getPackedRowOffset(i) + i] = 1;
    return parameters;
  }

  transformNoise(parameters: Float64Array, noise: Float64Array, out: Float64Array): void {
    const { dimension } = this;
    for (let i = 0, row = dimension; i < dimension; row += ++i)
      out[i] = parameters[i] + dot(parameters, noise, i + 1, row, 0);
  }

  computeLogDeterminant(parameters: Float64Array): number {
    let total = 0;
    for (let i = 0, row = this.dimension; i < this.dimension; row += ++i)
      total += Math.log(Math.abs(parameters[row + i]));
    return total;
  }

  addGradient(
    parameters: Float64Array,
    noise: Float64Array,
    gradient: Float64Array,
    weight: number,
    out: Float64Array,
  ): void {
    const { dimension } = this;
    for (let i = 0, row = dimension; i < dimension; row += ++i) {
      const weightedPartial = weight * gradient[i];
      out[i] += weightedPartial;
      for (let j = 0; j <= i; j++) out[row + j] += weightedPartial * noise[j];
      out[row + i] += weight / parameters[row + i];
    }
  }
}
