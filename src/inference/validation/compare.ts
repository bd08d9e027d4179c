// Compares a model's optimised form with its reference form at one point.
//
// The two round differently, and an ill-conditioned program amplifies that. So a difference counts only if it is also far
// larger than the change in the reference itself when the point is perturbed in its last bits.
import { Rng } from "../../math/random/rng.js";
import { toDisplayName } from "../../runtime/column-names.js";
import type { Model } from "../../runtime/model.js";
import { OutOfMemoryError } from "../../runtime/wasm-backend.js";
import { EvaluationError, ResourceLimitError } from "../../support/errors.js";

/** What an algorithm uses of a model, apart from `lp__`, its gradient and the transformed parameters. */
export interface ModelUsage {
  readonly jacobian?: boolean;
  /** The options with which it calls `model.logDensity`, if it does. */
  readonly logDensity?: { readonly propto: boolean };
  /** False if it evaluates no gradient. */
  readonly gradient?: boolean;
  /** False if it computes no generated quantities. */
  readonly generated?: boolean;
}

/** A difference below `TOLERANCE * (1 + |value|)` is far below any Monte Carlo error. */
const TOLERANCE = 1e-7;
/** Only differences of log densities matter, so their tolerance grows more slowly with their magnitude. */
const LOG_DENSITY_RELATIVE_TOLERANCE = 1e-10;
/** Relative to a coordinate, or to MIN_PERTURBED_MAGNITUDE if that is larger: 256 units in the last place. */
const PERTURBATION = 2 ** -44;
const MIN_PERTURBED_MAGNITUDE = 2 ** -4;
const PERTURBATION_COUNT = 6;
/** A few perturbations underestimate the reference's rounding error by less than this factor. */
const SENSITIVITY_FACTOR = 32;

interface Quantity {
  /** The name of the quantity as a whole, for messages. */
  readonly name: string;
  /** Whether `values[0]` is a log density. The others are then its gradient. */
  readonly isDensity: boolean;
  compute(model: Model, point: Float64Array): Float64Array;
  getValueName(index: number): string;
}

function* listQuantities(model: Model, usage: ModelUsage, generated: boolean): Generator<Quantity> {
  const { jacobian = true, logDensity, gradient = true } = usage;
  const name = "the log density";
  if (gradient)
    yield {
      name,
      isDensity: true,
      compute(form, point) {
        const values = new Float64Array(1 + point.length);
        values[0] = form.gradient(point, values.subarray(1), jacobian);
        return values;
      },
      getValueName: (index) => (index === 0 ? name : `the gradient for unconstrained parameter ${index}`),
    };
  if (logDensity)
    yield {
      name,
      isDensity: true,
      compute: (form, point) => Float64Array.of(form.logDensity(point, { ...logDensity, jacobian })),
      getValueName: () => name,
    };
  yield {
    name: generated ? "the generated quantities" : "the transformed parameters",
    isDensity: false,
    compute: (form, point) => form.constrain(point, { generated, seed: 1 }),
    getValueName: (index) => toDisplayName(model.columns[index]),
  };
}

type Outcome = Float64Array | EvaluationError;

/** Throws a failure that says nothing about the program's meaning, such as a lack of memory. */
function evaluateQuantity({ compute, isDensity }: Quantity, model: Model, point: Float64Array): Outcome {
  try {
    const values = compute(model, point);
    // Every algorithm treats a density that is not finite as zero, and ignores its gradient.
    return isDensity && !Number.isFinite(values[0]) ? Float64Array.of(-Infinity) : values;
  } catch (error) {
    if (!(error instanceof EvaluationError) || error instanceof ResourceLimitError) throw error;
    return error;
  }
}

const hasFailed = (outcome: Outcome, { isDensity }: Quantity): boolean =>
  outcome instanceof EvaluationError || (isDensity && outcome[0] === -Infinity);

function findDifferentIndices(actual: Float64Array, expected: Float64Array, isDensity: boolean): number[] {
  const indices: number[] = [];
  expected.forEach((value, index) => {
    // The reference's gradient can overflow in an intermediate value that the optimised form does not compute.
    if (Object.is(actual[index], value) || (isDensity && !Number.isFinite(value))) return;
    const relativeTolerance = isDensity && index === 0 ? LOG_DENSITY_RELATIVE_TOLERANCE : TOLERANCE;
    const tolerance = Number.isFinite(value) ? TOLERANCE + relativeTolerance * Math.abs(value) : 0;
    if (!(Math.abs(actual[index] - value) <= tolerance)) indices.push(index);
  });
  return indices;
}

function* evaluateNearby(quantity: Quantity, reference: Model, point: Float64Array): Generator<Outcome> {
  const rng = new Rng(0);
  const perturb = (x: number): number =>
    x + (2 * rng.uniform() - 1) * PERTURBATION * Math.max(Math.abs(x), MIN_PERTURBED_MAGNITUDE);
  for (let count = 0; count < PERTURBATION_COUNT; count++)
    yield evaluateQuantity(quantity, reference, point.map(perturb));
}

function compareQuantity(
  quantity: Quantity,
  model: Model,
  reference: Model,
  point: Float64Array,
  isStart: boolean,
): string | undefined {
  const [actual, expected] = [model, reference].map((form) => evaluateQuantity(quantity, form, point));
  const [hasActualFailed, hasExpectedFailed] = [actual, expected].map((outcome) => hasFailed(outcome, quantity));
  if (hasActualFailed && hasExpectedFailed) return undefined;
  if (hasActualFailed || hasExpectedFailed) {
    // An initial point can be so extreme that only the reference underflows, as in log(exp(x)).
    if (isStart && hasExpectedFailed && !(expected instanceof EvaluationError)) return undefined;
    // The point may lie on the boundary of the support, to rounding.
    if (evaluateNearby(quantity, reference, point).some((nearby) => hasFailed(nearby, quantity) === hasActualFailed))
      return undefined;
    const failure = hasActualFailed ? actual : expected;
    const cause = failure instanceof EvaluationError ? failure.message : "the value is not finite";
    return `only the ${hasActualFailed ? "optimised" : "unoptimised"} code fails in ${quantity.name}: ${cause}`;
  }

  const [actualValues, expectedValues] = [actual, expected] as Float64Array[];
  let indices = findDifferentIndices(actualValues, expectedValues, quantity.isDensity);
  if (indices.length === 0) return undefined;
  for (const nearby of evaluateNearby(quantity, reference, point)) {
    if (hasFailed(nearby, quantity)) continue;
    const getDistance = (values: Float64Array, index: number): number =>
      Object.is(values[index], expectedValues[index]) ? 0 : Math.abs(values[index] - expectedValues[index]) || Infinity;
    indices = indices.filter(
      (index) => getDistance(actualValues, index) > SENSITIVITY_FACTOR * getDistance(nearby as Float64Array, index),
    );
    if (indices.length === 0) return undefined;
  }
  const [index] = indices;
  return `${quantity.getValueName(index)} is ${actualValues[index]} optimised and ${expectedValues[index]} unoptimised`;
}

export const isResourceError = (error: unknown): boolean =>
  error instanceof ResourceLimitError || error instanceof OutOfMemoryError;

/** Describes the first difference between the two forms at `point`, if there is one. `isStart` tells an initial point. */
export function findMismatch(
  model: Model,
  reference: Model,
  point: Float64Array,
  usage: ModelUsage,
  isStart = false,
): string | undefined {
  for (const quantity of listQuantities(model, usage, !isStart && usage.generated !== false)) {
    const mismatch = compareQuantity(quantity, model, reference, point, isStart);
    if (mismatch !== undefined) return mismatch;
  }
  return undefined;
}
