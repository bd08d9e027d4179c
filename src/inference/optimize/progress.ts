import type { Optimizer } from "../../math/optimize/optimizer.js";
import { norm } from "../../math/linalg/vector.js";

export interface OptimizerProgress {
  /** The number of completed iterations: 0 at the initial point. */
  readonly iteration: number;
  /** The log density, without its constants. */
  readonly lp: number;
  /** The norm of the latest step, on the unconstrained scale. */
  readonly stepLength: number;
  readonly gradientNorm: number;
  /** The latest line search's accepted multiple of its direction. */
  readonly alpha: number;
  /** The multiple that it tried first. */
  readonly initialAlpha: number;
  /** The total so far. */
  readonly gradientEvaluations: number;
}

/** `scales` are those by which the optimiser's coordinates were divided, if they were. */
export function createOptimizerProgress(
  { value, gradient, positionChange, alpha, initialAlpha }: Optimizer,
  iteration: number,
  gradientEvaluations: number,
  scales?: Float64Array,
): OptimizerProgress {
  return {
    iteration,
    lp: value,
    stepLength: norm(scales ? positionChange.map((change, k) => change * scales[k]) : positionChange),
    gradientNorm: norm(scales ? gradient.map((partial, k) => partial / scales[k]) : gradient),
    alpha,
    initialAlpha,
    gradientEvaluations,
  };
}
