// Expresses warmup draws in the coordinates of a map, at the cost of no gradient of the model.
import type { Point } from "../../density/point.js";
import type { WarmupDraw } from "../adaptation/draw-window.js";
import type { CoordinateMap } from "./coordinate-map.js";

/** `preimage` is the position in the coordinates of `map`, if that is known. */
export function transformPoint(map: CoordinateMap, point: Readonly<Point>, preimage?: Float64Array): Point {
  const position = preimage ?? point.position.slice();
  if (!preimage) map.invert(position);
  // `gradient` is the scratch vector of `apply` first.
  const gradient = position.slice();
  const logDensity = point.logDensity + map.apply(gradient);
  gradient.set(point.gradient);
  map.pullBack(gradient);
  return { logDensity, position, gradient };
}

export const transformDraws = (map: CoordinateMap, draws: readonly WarmupDraw[]): WarmupDraw[] =>
  draws.map((draw) => {
    const { logDensity, position, gradient } = transformPoint(map, draw);
    return { iteration: draw.iteration, logDensity, position, gradient };
  });
