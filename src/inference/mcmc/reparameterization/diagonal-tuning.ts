// The diagonal metric that draws suggest, and the highest frequency of the dynamics with it, which limits the step size.
import { Rng } from "../../../math/random/rng.js";
import type { Point } from "../../density/point.js";
import { estimateObservedFrequency } from "../tuning/step-size-ratio.js";
import { computeMoments } from "./moments.js";

export function estimateDiagonalTuning(draws: readonly Readonly<Point>[]): {
  scales: Float64Array;
  maxFrequency: number;
} {
  const positions = computeMoments(draws.map(({ position }) => position));
  const gradients = computeMoments(draws.map(({ gradient }) => gradient));
  const scales = positions.deviations.map((deviation, i) => {
    const scale = Math.sqrt(deviation / gradients.deviations[i]);
    return scale > 0 && scale < Infinity ? scale : deviation || 1;
  });
  const rng = new Rng(0);
  const start = scales.map(() => rng.normal());
  return { scales, maxFrequency: estimateObservedFrequency(scales, draws, start) };
}
