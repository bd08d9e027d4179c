// Finds an initial point, at random or from the caller's values, or reports why there is none.
import type { Rng } from "../../math/random/rng.js";
import { getParameterNames } from "../../posterior/draws/output-rows.js";
import { toDisplayName } from "../../runtime/column-names.js";
import type { Model, Values } from "../../runtime/model.js";
import { DataError, Rejection, InitializationError, StantsError } from "../../support/errors.js";
import { formatList } from "../../support/format-text.js";
import { createCoordinateNamer } from "./coordinate-names.js";
import type { LogDensity } from "./log-density.js";
import type { Point } from "./point.js";

const MAX_ATTEMPTS = 100;
/** After this many failed attempts, each one shrinks the radius, since large values often overflow. */
const ATTEMPTS_AT_FULL_RADIUS = 50;
const RADIUS_SHRINK_FACTOR = 0.8;

export interface InitialPointOptions {
  /** Parameters without a value are drawn within this distance of 0, on the unconstrained scale. */
  readonly radius?: number;
  readonly values?: Values;
}

const BOUNDS_FIX =
  "Declare each parameter with the bounds that its uses need, such as <lower=0> for a scale, or the limits of a uniform prior";
const FIXES = {
  rejected: `${BOUNDS_FIX}, and check the values that reach that statement.`,
  zero: `${BOUNDS_FIX}, and check that the data are possible under the model.`,
  undefined:
    "Look for a variable that is read before it is assigned, a division by zero, or the log or square root of a negative number.",
  values: "Each value must have its parameter's declared shape, and lie strictly within its bounds.",
  gradient: "Look for a function of it with no finite derivative there, such as a square root or a power at zero.",
};
type FailureCause = keyof typeof FIXES;

/** Returns a suffix for a message, with the first non-finite variable and its source location, where they are known. */
function describeNonFiniteSource(model: Model, position: Float64Array): string {
  const sourceLocation = model.locateNonFiniteTarget?.(position);
  const outputs = model.constrain(position, { generated: false });
  const column = outputs.findIndex((value) => !Number.isFinite(value));
  const variable = column < 0 ? "" : `, and ${toDisplayName(model.columns[column])} is ${outputs[column]}`;
  return `${variable}${sourceLocation ? ` (${sourceLocation})` : ""}`;
}

/**
 * Applies `values` to `point` and evaluates it. If it is invalid, records why in `density.rejections` and returns the
 * cause.
 */
function findFailureCause(point: Point, density: LogDensity, values: Values | undefined): FailureCause | undefined {
  const { model } = density;
  const { position } = point;
  const recordFailure = (cause: FailureCause, message: string): FailureCause => {
    density.rejections.record(new Rejection(message, cause === "values" ? cause : message));
    return cause;
  };
  try {
    if (values) position.set(model.unconstrain(values, { from: position }));
  } catch (error) {
    // Bounds may depend on a random parameter, so `values` may be valid in another attempt.
    if (error instanceof DataError) return recordFailure("values", error.message);
    throw error;
  }
  if (!density.evaluate(point)) return "rejected";
  if (point.logDensity === -Infinity)
    return recordFailure("zero", `the density is zero${describeNonFiniteSource(model, position)}`);
  if (!Number.isFinite(point.logDensity))
    return recordFailure(
      "undefined",
      `the log density is ${point.logDensity}${describeNonFiniteSource(model, position)}`,
    );
  const coordinate = point.gradient.findIndex((value) => !Number.isFinite(value));
  if (coordinate < 0) return undefined;
  return recordFailure(
    "gradient",
    `the gradient for ${createCoordinateNamer(model, position)(coordinate)} is not finite`,
  );
}

/** As `initializePoint`, with fewer attempts. Returns false if they all fail. */
export function tryInitializePoint(point: Point, density: LogDensity, rng: Rng, radius: number): boolean {
  return searchValidPoint(point, density, rng, { radius }, MAX_ATTEMPTS / 10) === undefined;
}

/** Returns the causes of failure, if every attempt fails. */
function searchValidPoint(
  point: Point,
  density: LogDensity,
  rng: Rng,
  options: InitialPointOptions,
  attemptCount: number,
): Set<FailureCause> | undefined {
  const { position } = point;
  const causes = new Set<FailureCause>();
  for (let attempt = 0, { radius = 2 } = options; attempt < attemptCount; attempt++) {
    if (attempt >= ATTEMPTS_AT_FULL_RADIUS) radius *= RADIUS_SHRINK_FACTOR;
    for (let i = 0; i < position.length; i++) position[i] = radius * (2 * rng.uniform() - 1);
    const cause = findFailureCause(point, density, options.values);
    if (cause === undefined) return undefined;
    causes.add(cause);
  }
  return causes;
}

/** Fills `point` with a position at which the log density and its gradient are finite. */
export function initializePoint(
  point: Point,
  density: LogDensity,
  rng: Rng,
  { radius = 2, values }: InitialPointOptions = {},
): void {
  const { dimension } = density.model;
  const parameterNames = getParameterNames(density.model);
  const providedNames = parameterNames.filter((name) => values?.[name] !== undefined);
  if (providedNames.length === 0 && parameterNames.length > 0 && Object.keys(values ?? {}).length > 0)
    throw new StantsError(`The starting values name none of the parameters, which are ${formatList(parameterNames)}.`);
  const isRandom = dimension > 0 && radius > 0 && providedNames.length < parameterNames.length;
  const attemptCount = isRandom ? MAX_ATTEMPTS : 1;
  const causes = searchValidPoint(point, density, rng, { radius, values }, attemptCount);
  const mostFrequent = density.rejections.drain().slice(0, 5);
  if (!causes) return;

  const radiusNote = `${providedNames.length > 0 ? "Parameters without a given value were" : "Each was"} drawn between -${radius} and ${radius} on the unconstrained scale.`;
  let heading = `No starting point was found: all ${attemptCount} attempts failed. ${radiusNote}`;
  if (!isRandom || (causes.size === 1 && causes.has("values"))) heading = "The starting values cannot be used.";
  if (dimension === 0) heading = "The program has no parameters, and fails on its data.";
  const failures = mostFrequent.map(
    ({ count, example }) => `  ${isRandom ? `${count} of ${attemptCount}: ` : ""}${example}`,
  );
  throw new InitializationError([heading, ...failures, ...[...causes].map((cause) => FIXES[cause])].join("\n"));
}
