// Detects an improper posterior, along whose flat directions a chain drifts without limit, and names a parameter.
import type { Model } from "../../runtime/model.js";
import { EvaluationError } from "../../support/errors.js";
import { formatList } from "../../support/format-text.js";
import { createCoordinateNamer } from "../density/coordinate-names.js";
import type { LogDensity } from "../density/log-density.js";
import { createPoint, type Point } from "../density/point.js";
import { AdaptationError } from "./adaptation-error.js";
import type { TransitionKernel } from "./transition-kernel.js";

/** A coordinate is probed if its magnitude exceeds this, unless its gradient points back to zero. */
const MIN_DRIFT = 10;
/** The tolerance for `position[i] * gradient[i]`, which is 0 where the density is flat. */
const FLATNESS_TOLERANCE = 1e-3;
const MAX_PROBED_COORDINATES = 4;
/** Probing stops once the log density has fallen by this, to avoid extreme points of a proper posterior. */
const MAX_LOG_DENSITY_DROP = 5;
const MAX_DISTANCE = 1e100;

function throwImproper(model: Model, position: Float64Array, coordinates: readonly number[], evidence: string): never {
  const names = formatList([...new Set(coordinates.map(createCoordinateNamer(model, position)))]);
  throw new AdaptationError(
    `The posterior seems to be improper in ${names}: ${evidence}. Check that every parameter has a prior or is determined by the data.`,
  );
}

/** The message names the coordinate with the largest magnitude. */
export function throwImproperPosterior({ density, current: { position } }: TransitionKernel, evidence: string): never {
  const largestCoordinate = position.reduce(
    (best, value, i) => (Math.abs(value) > Math.abs(position[best]) ? i : best),
    0,
  );
  throwImproper(density.model, position, [largestCoordinate], evidence);
}

export const throwUnboundedDrift = (kernel: TransitionKernel): never =>
  throwImproperPosterior(kernel, "it drifted towards infinity in warmup");

/** Whether a constrained value has overflowed or underflowed at `position`, but not at `start`. */
function exceedsFloatRange(model: Model, start: Float64Array, position: Float64Array): boolean {
  const isInRange = (value: number): boolean => Number.isFinite(value) && value !== 0;
  const parameters = model.variables.findLast(({ block }) => block === "parameters")!;
  try {
    const [before, after] = [start, position].map((point) => model.constrain(point, { generated: false }));
    const values = after.subarray(0, parameters.firstColumn + parameters.columnCount);
    return values.some((value, column) => !isInRange(value) && isInRange(before[column]));
  } catch (error) {
    if (error instanceof EvaluationError) return false;
    throw error;
  }
}

/** Whether the density fails to decay as `coordinates` grow in proportion, to MAX_DISTANCE or the range of a double. */
function failsToDecay(density: LogDensity, start: Readonly<Point>, coordinates: readonly number[]): boolean {
  const probe = createPoint(start.position.length);
  probe.position.set(start.position);
  const magnitude = coordinates.reduce((max, i) => Math.max(max, Math.abs(start.position[i])), 0);
  let previousLogDensity = start.logDensity;
  let isDecaying = false;
  for (let distance = 1; distance < Math.max(MAX_DISTANCE, 1e3 * magnitude); distance *= distance < 1024 ? 2 : 10) {
    for (const i of coordinates) probe.position[i] = start.position[i] * (1 + distance / magnitude);
    density.evaluate(probe);
    if (!Number.isFinite(probe.logDensity))
      return !isDecaying && exceedsFloatRange(density.model, start.position, probe.position);
    if (probe.logDensity < start.logDensity - MAX_LOG_DENSITY_DROP) return false;
    isDecaying = probe.logDensity < previousLogDensity - 1e-9 * (1 + Math.abs(previousLogDensity));
    previousLogDensity = probe.logDensity;
  }
  return !isDecaying;
}

/** Throws if the chain has drifted along a coordinate, or a ray, on which the density cannot be integrated. */
export function checkPropriety({ density, current }: TransitionKernel): void {
  const { position, gradient } = current;
  const driftedCoordinates = [...position.keys()]
    .filter((i) => Math.abs(position[i]) > MIN_DRIFT && position[i] * gradient[i] > -FLATNESS_TOLERANCE)
    .sort((a, b) => Math.abs(position[b]) - Math.abs(position[a]));
  const directions = driftedCoordinates.slice(0, MAX_PROBED_COORDINATES).map((i) => [i]);
  // Separated data in a logistic regression leave a cone flat, which need contain no axis.
  const ray = driftedCoordinates.filter((i) => position[i] * gradient[i] < FLATNESS_TOLERANCE);
  if (ray.length > 1) directions.push(ray);
  const probeDensity = density.fork();
  const flatDirection = directions.find((coordinates) => failsToDecay(probeDensity, current, coordinates));
  density.gradientCount += probeDensity.gradientCount;
  if (flatDirection)
    throwImproper(
      density.model,
      position,
      flatDirection.slice(0, MAX_PROBED_COORDINATES),
      "the density does not decay as the unconstrained value tends to infinity",
    );
}
