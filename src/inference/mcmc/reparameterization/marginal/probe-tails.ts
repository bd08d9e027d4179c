// A heavy-tailed map extrapolates far beyond the draws. If the tail turns light there, as a Cauchy prior's does under a
// weak likelihood, sinh would make it so stiff that trajectories diverge. So a few gradients along each tail find how
// far the slope may grow.
import type { Objective } from "../../../../math/optimize/optimizer.js";
import type { ShapeFit } from "./fit-shape.js";
import { HEAVY_TAILED, MAX_SLOPE } from "./shapes.js";

/** The ratio between the distances of consecutive probes. */
const DISTANCE_RATIO = 2;
/** The limit for the curvature in a tail, over the mean curvature in the draws. */
const MAX_RELATIVE_CURVATURE = 5;
/** With more tails than this, several share a gradient, so the number of gradients does not grow with the dimension. */
const MAX_BATCH_COUNT = 8;

export interface CoordinateFit extends ShapeFit {
  readonly coordinate: number;
}

interface Tail {
  readonly fit: CoordinateFit;
  /** The greatest slope that has been found safe. */
  slopeLimit: number;
  /** At that slope's distance, the gradient towards the center with respect to the shape's argument. */
  restoringGradient: number;
}

function probeBatch(computeGradient: Objective, origin: Float64Array, sign: number, batch: readonly Tail[]): void {
  const [position, gradient] = [origin.slice(), new Float64Array(origin.length)];
  let previousArgument = 0;
  for (let distance = DISTANCE_RATIO; distance <= MAX_SLOPE && batch.length > 0; distance *= DISTANCE_RATIO) {
    position.set(origin);
    for (const { fit } of batch) position[fit.coordinate] = fit.center + sign * fit.width * distance;
    if (!Number.isFinite(computeGradient(position, gradient))) return;
    const [argument, slope] = [Math.asinh(distance), Math.hypot(1, distance)];
    batch = batch.filter((tail) => {
      const { coordinate, width, meanCurvature } = tail.fit;
      const restoringGradient = -sign * gradient[coordinate] * width * slope - distance / slope;
      const curvature = (restoringGradient - tail.restoringGradient) / (argument - previousArgument);
      const isSafe = curvature < MAX_RELATIVE_CURVATURE * meanCurvature;
      if (isSafe) [tail.slopeLimit, tail.restoringGradient] = [distance, restoringGradient];
      return isSafe;
    });
    previousArgument = argument;
  }
}

/** Returns the asymptotic slope of each of `fits` on the side of `sign`. Unprobed coordinates stay at `origin`. */
export function findAsymptoticSlopes(
  computeGradient: Objective,
  origin: Float64Array,
  fits: readonly CoordinateFit[],
  sign: 1 | -1,
): Float64Array {
  const tails = fits.map((fit): Tail => ({ fit, slopeLimit: 1, restoringGradient: 0 }));
  const heavyTails = tails.filter(({ fit }) => fit.shape === HEAVY_TAILED);
  for (const batch of Map.groupBy(heavyTails, (_, j) => j % MAX_BATCH_COUNT).values())
    probeBatch(computeGradient, origin, sign, batch);
  return Float64Array.from(tails, ({ fit, slopeLimit }) =>
    fit.shape === HEAVY_TAILED ? slopeLimit : sign < 0 ? fit.leftSlope : fit.rightSlope,
  );
}
