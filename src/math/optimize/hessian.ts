// The negative Hessian of a log density, by central differences of its gradient.
import { getPackedRowOffset } from "../linalg/cholesky.js";
import { addScaled, norm } from "../linalg/vector.js";
import type { Objective } from "./optimizer.js";

/** The cube root of machine epsilon, which balances rounding against truncation error in a central difference. */
const RELATIVE_STEP = 6e-6;
/** In conditional standard deviations. A larger step would not measure the curvature at the point. */
const MAX_STEP = 0.01;
/** A matrix from finite differences has too few digits to tell a smaller pivot from zero. */
export const MIN_PIVOT = 1e-9;

/** Adds half of a column to the symmetric matrix, whose row of that number gets the other half from other columns. */
function addColumn(packedMatrix: Float64Array, k: number, column: Float64Array, factor: number): void {
  const row = getPackedRowOffset(k);
  for (let j = 0; j <= k; j++) packedMatrix[row + j] += 0.5 * factor * column[j];
  for (let i = k; i < column.length; i++) packedMatrix[getPackedRowOffset(i) + k] += 0.5 * factor * column[i];
}

/** A packed symmetric matrix, or the first coordinate along which the objective is undefined next to the point. */
export type PrecisionEstimate = { readonly packedMatrix: Float64Array } | { readonly undefinedCoordinate: number };

/** Yields after each column. */
export function* estimatePrecision(
  objective: Objective,
  center: Float64Array,
): Generator<void, PrecisionEstimate, unknown> {
  const packedMatrix = new Float64Array(getPackedRowOffset(center.length));
  const [position, gradientDifference, upperGradient] = [center.slice(), center.slice(), center.slice()];
  /**
   * Sets `gradientDifference` to the gradient at -step minus that at +step. Returns their distance after rounding, or NaN
   * if either is undefined.
   */
  const computeCentralDifference = (k: number, step: number): number => {
    const [low, high] = [center[k] - step, center[k] + step];
    position[k] = low;
    const lowValue = objective(position, gradientDifference);
    position[k] = high;
    const highValue = objective(position, upperGradient);
    position[k] = center[k];
    addScaled(gradientDifference, gradientDifference, -1, upperGradient);
    return Number.isFinite(lowValue + highValue + norm(gradientDifference)) ? high - low : NaN;
  };
  for (let k = 0; k < center.length; k++) {
    let width = computeCentralDifference(k, RELATIVE_STEP * Math.max(1, Math.abs(center[k])));
    const sd = Math.sqrt(width / Math.abs(gradientDifference[k]));
    if (width > MAX_STEP * sd)
      width = computeCentralDifference(k, Math.max(0.1 * MAX_STEP * sd, 1e-12 * Math.abs(center[k])));
    if (Number.isNaN(width)) return { undefinedCoordinate: k };
    addColumn(packedMatrix, k, gradientDifference, 1 / width);
    yield;
  }
  return { packedMatrix };
}
