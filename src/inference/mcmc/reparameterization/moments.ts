// Means and standard deviations of warmup draws.
import { axpy } from "../../../math/linalg/vector.js";
import { mean } from "../../../posterior/statistics/moments.js";

export interface Moments {
  readonly means: Float64Array;
  readonly deviations: Float64Array;
}

/** Of each element over `vectors`. */
export function computeMoments(vectors: readonly Float64Array[]): Moments {
  const means = new Float64Array(vectors[0].length);
  const squares = means.slice();
  for (const vector of vectors) axpy(means, 1 / vectors.length, vector);
  for (const vector of vectors)
    for (let i = 0; i < vector.length; i++) squares[i] += (vector[i] - means[i]) * (vector[i] - means[i]);
  return { means, deviations: squares.map((sum) => Math.sqrt(sum / vectors.length)) };
}

/** Returns the mean. */
export function subtractMean(values: Float64Array): number {
  const center = mean(values);
  for (let k = 0; k < values.length; k++) values[k] -= center;
  return center;
}
