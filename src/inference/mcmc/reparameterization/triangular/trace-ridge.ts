// A chain that is confined to a narrow ridge has seen little of it, and a map that left the ridge beyond those draws
// would hinder it there. So the ridge is followed outwards by continuation, which gives more points to fit the map to.
import { addScaled, dot, norm } from "../../../../math/linalg/vector.js";
import type { Objective } from "../../../../math/optimize/optimizer.js";
import { createPoint, type Point } from "../../../density/point.js";
import type { Draw } from "../standardized-sample.js";
import { transformPoint } from "../transform-draws.js";
import { TriangularMap, type TriangularSpec } from "./triangular-map.js";

const MAX_STEP_COUNT = 12;
/** In standard deviations of the parent. */
const FIRST_STEP = 0.25;
const STEP_GROWTH_FACTOR = 1.2;
/** The ridge is followed until its log mass is this far below that at the outermost draw. */
const MAX_LOG_MASS_DROP = 5;
const LINE_SEARCH_COUNT = 2;

/** Evaluates the density in the coordinates of a map. `draw` is the same point in the map's output coordinates. */
type Evaluator = (position: Float64Array) => Point & { readonly draw: Draw };

const addMultiple = (position: Float64Array, factor: number, direction: Float64Array): Float64Array => {
  const result = new Float64Array(position.length);
  addScaled(result, position, factor, direction);
  return result;
};

/**
 * Maximises the density over the coordinates with nonzero `scales`, by secant steps along the preconditioned gradient.
 * Also returns the ridge's width relative to `scales`. The density is not finite if it is not concave there.
 */
function findRidge(evaluate: Evaluator, start: Float64Array, scales: Float64Array): { point: Point; width: number } {
  let point = evaluate(start);
  let width = NaN;
  for (let search = 0; search < LINE_SEARCH_COUNT && Number.isFinite(point.logDensity); search++) {
    const { position, gradient } = point;
    const whitened = gradient.map((partial, i) => partial * scales[i]);
    const length = norm(whitened);
    const direction = length > 0 ? whitened.map((value, i) => (value * scales[i]) / length) : scales;
    const trial = evaluate(addMultiple(position, 1, direction));
    const curvature = length - dot(trial.gradient, direction);
    if (!(curvature > 0 && Number.isFinite(trial.logDensity))) return { point: { ...point, logDensity: NaN }, width };
    width = 1 / Math.sqrt(curvature);
    point = evaluate(addMultiple(position, length / curvature, direction));
  }
  return { point, width };
}

/** `step` is the first change in the parent. Each step extrapolates the previous one, and then returns to the ridge. */
function traceFrom(
  evaluate: Evaluator,
  start: Float64Array,
  scales: Float64Array,
  parent: number,
  step: number,
): Draw[] {
  const draws: Draw[] = [];
  let [position, previous] = [start, start];
  let minLogMass = -Infinity;
  for (let count = 0; count <= MAX_STEP_COUNT; count++, step *= STEP_GROWTH_FACTOR) {
    const { point, width } = findRidge(evaluate, position, scales);
    const logMass = point.logDensity + Math.log(width);
    if (!(logMass > minLogMass)) break;
    // Points on both sides of the ridge determine its width.
    for (const sign of [-1, 1]) {
      const side = evaluate(addMultiple(point.position, sign * width, scales));
      if (side.logDensity > point.logDensity - MAX_LOG_MASS_DROP) draws.push(side.draw);
    }
    if (count === 0) [minLogMass, previous] = [logMass - MAX_LOG_MASS_DROP, point.position];
    position = point.position.map((value, i) => value + STEP_GROWTH_FACTOR * (value - previous[i]));
    position[parent] = point.position[parent] + step;
    previous = point.position;
  }
  return draws;
}

/** Returns points near the ridge of `spec` beyond both ends of `draws`, in the same coordinates as those. */
export function traceRidge(spec: TriangularSpec, draws: readonly Draw[], computeGradient: Objective): Draw[] {
  const map = new TriangularMap(spec);
  const scales = new Float64Array(draws[0].position.length);
  const positions = draws.map((draw) => {
    const { position, gradient } = transformPoint(map, { ...draw, logDensity: 0 });
    for (const i of spec.children) scales[i] += gradient[i] ** 2 / draws.length;
    return position;
  });
  // The mean square of a gradient is the precision given all other coordinates.
  for (const i of spec.children) scales[i] **= -0.5;
  const { parent, width } = spec;
  positions.sort((a, b) => a[parent] - b[parent]);
  const evaluate: Evaluator = (position) => {
    const draw = createPoint(position.length);
    draw.position.set(position);
    map.apply(draw.position);
    draw.logDensity = computeGradient(draw.position, draw.gradient);
    return { ...transformPoint(map, draw, position), draw };
  };
  return [
    ...traceFrom(evaluate, positions[0], scales, parent, -FIRST_STEP * width),
    ...traceFrom(evaluate, positions.at(-1)!, scales, parent, FIRST_STEP * width),
  ];
}
