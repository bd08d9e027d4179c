// The full Hessian, by differences of the gradient. Scales for single coordinates misjudge the volume of a mode with
// strong correlations, and L-BFGS is slow to reach its maximum.
import { getPackedRowOffset, PackedCholesky } from "../../../math/linalg/cholesky.js";
import { dot } from "../../../math/linalg/vector.js";
import type { LogDensity } from "../../density/log-density.js";
import { createPoint, type Point } from "../../density/point.js";

/** A Hessian costs `dimension` gradients, and its factorisation O(dimension³) operations. */
const MAX_DIMENSION = 100;

export interface Curvature {
  /** Half the log determinant of the covariance of the normal approximation. */
  readonly logVolume: number;
  /** The maximum of the quadratic approximation. `predictedGain` is its increase in log density. */
  readonly newtonPosition: Float64Array;
  readonly predictedGain: number;
}

/**
 * `steps` are the finite-difference steps. Undefined above MAX_DIMENSION, or unless the Hessian is negative definite.
 */
export function measureCurvature(
  density: LogDensity,
  { position, gradient }: Pick<Point, "position" | "gradient">,
  steps: Float64Array,
): Curvature | undefined {
  const dimension = position.length;
  if (dimension > MAX_DIMENSION) return undefined;
  const packedMatrix = new Float64Array(getPackedRowOffset(dimension));
  const cholesky = new PackedCholesky(packedMatrix);
  const probe = createPoint(dimension);
  let logVolume = 0;
  for (let i = 0; i < dimension; i++) {
    probe.position.set(position);
    probe.position[i] += steps[i];
    if (!density.evaluate(probe)) return undefined;
    for (let j = 0; j <= i; j++)
      packedMatrix[getPackedRowOffset(i) + j] = (gradient[j] - probe.gradient[j]) / (probe.position[i] - position[i]);
    if (!cholesky.factorNextRow()) return undefined;
    logVolume -= Math.log(packedMatrix[getPackedRowOffset(i) + i]);
  }
  const newtonStep = cholesky.solveTransposed(cholesky.solve(gradient.slice()));
  const newtonPosition = position.map((x, i) => x + newtonStep[i]);
  return { logVolume, newtonPosition, predictedGain: dot(gradient, newtonStep) / 2 };
}
