// What the algorithms other than MCMC start from: a random number generator, a log density and an initial position.
import { Rng } from "../../math/random/rng.js";
import type { Model, Values } from "../../runtime/model.js";
import { StantsError } from "../../support/errors.js";
import type { StartSettings } from "../common-options.js";
import { initializePoint } from "../density/initial-point.js";
import { LogDensity } from "../density/log-density.js";
import { createPoint } from "../density/point.js";

/** The stream key that separates these algorithms' random numbers from those of chains and of transformed data. */
const ALGORITHM_STREAM = -2;

export const createAlgorithmRng = (seed: number, ...keys: number[]): Rng => new Rng(seed, ALGORITHM_STREAM, ...keys);

export function fillNormal(out: Float64Array, rng: Rng): Float64Array {
  for (let i = 0; i < out.length; i++) out[i] = rng.normal();
  return out;
}

/** Throws if `model` has no parameters. `verb` completes the message's "so there is nothing to". */
export function createAlgorithmDensity(model: Model, verb: string, jacobian = true): LogDensity {
  if (model.dimension === 0) throw new StantsError(`The program has no parameters, so there is nothing to ${verb}.`);
  return new LogDensity(model, { jacobian });
}

/** Returns a position at which the log density and its gradient are finite. `pathIndex` selects from a list `init`. */
export function findInitialPosition(
  density: LogDensity,
  { init, initRadius }: StartSettings,
  rng: Rng,
  pathIndex = 0,
  pathCount = 1,
): Float64Array {
  const inits = [init].flat() as (Values | undefined)[];
  if (inits.length !== 1 && inits.length !== pathCount)
    throw new StantsError(
      `There are ${inits.length} sets of initial values. Give one${pathCount > 1 ? `, or one for each of the ${pathCount} paths` : ""}.`,
    );
  const point = createPoint(density.model.dimension);
  // The search's rejections stay out of `density.rejectionNote`.
  const searchDensity = new LogDensity(density.model);
  initializePoint(point, searchDensity, rng, { radius: initRadius, values: inits[pathIndex % inits.length] });
  density.gradientCount += searchDensity.gradientCount;
  return point.position;
}
