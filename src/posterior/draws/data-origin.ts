// Identifies the `transformed data` that a result depends on. If they contain random numbers, each seed gives a
// different posterior.
import { StantsError } from "../../support/errors.js";
import type { Model } from "../../runtime/model.js";

export interface DataOrigin {
  /** Whether the program drew random numbers there. Undefined if the files do not record it. */
  readonly isRandom: boolean | undefined;
  /** The seed that the data were bound with. Undefined for another tool's draws, whose generator we do not have. */
  readonly seed: number | undefined;
}

/** Keyed by fit or score. A side table, so that a score has no extra fields. */
export const dataOrigins = new WeakMap<object, DataOrigin>();

/** Undefined unless `model` has random transformed data. */
export const getDataSeed = (model: Model): number | undefined => (model.hasRandomData ? model.seed : undefined);

export const getModelOrigin = (model: Model): DataOrigin => ({
  isRandom: model.hasRandomData,
  seed: model.seed,
});

/** Returns `result`, with `origin` recorded if it is known. */
export function attachDataOrigin<T extends object>(result: T, origin: DataOrigin | undefined): T {
  if (origin) dataOrigins.set(result, origin);
  return result;
}

export type NamedOrigin = readonly [name: string, origin: DataOrigin];

/** Throws unless all of `origins` have one seed. */
export function requireSameSeed(origins: readonly NamedOrigin[], action: "pooled" | "compared"): void {
  const other = origins.find(([, { seed }]) => seed !== origins[0][1].seed);
  if (!other) return;
  const formatOrigin = ([name, { seed }]: NamedOrigin): string =>
    `${name} (${seed === undefined ? "not from stants" : `seed ${seed}`})`;
  const fix = action === "pooled" ? "the same --seed and its own --chain-id" : "the same seed for its transformed data";
  throw new StantsError(
    `${formatOrigin(origins[0])} and ${formatOrigin(other)} cannot be ${action}: transformed data draws random numbers, so runs with different seeds were fitted to different data. Give each run ${fix}.`,
  );
}

/** Throws if `model` needs random transformed data that another tool drew. `subject` names that tool's result. */
export function requireReproducibleData(model: Model, origin: DataOrigin | undefined, subject: string): void {
  if (model.hasRandomData && origin && origin.seed === undefined)
    throw new StantsError(
      `The program draws random numbers in transformed data, and stants did not write ${subject}. CmdStan has another random number generator, so no seed reproduces the transformed data of that fit. Move those values to the data block, or fit the model again with stants.`,
    );
}
