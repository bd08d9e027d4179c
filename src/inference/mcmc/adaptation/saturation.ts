// Detects points at which a constraining transform loses a coordinate to rounding. With a multiplier of 1e-20, offset +
// multiplier * x does not depend on x. So x has zero gradient and drifts, which then keeps the multiplier small.
import type { Model } from "../../../runtime/model.js";
import { EvaluationError } from "../../../support/errors.js";
import type { LogDensity } from "../../density/log-density.js";
import { createPoint, type Point } from "../../density/point.js";

/** Unconstrained values beyond this are extreme: a scale below 5e-5, or a probability as near to its bound. */
const MAX_MAGNITUDE = 10;
const RESET_MAGNITUDE = 2;
/** A coordinate is saturated if a step of this size changes no constrained value. */
const PROBE_STEP = 1e-8;
const MAX_PROBE_COUNT = 200;

function hasSaturatedCoordinate(model: Model, position: Float64Array): boolean {
  const values = model.constrain(position, { generated: false });
  const stride = Math.ceil(position.length / MAX_PROBE_COUNT);
  for (let i = 0; i < position.length; i += stride) {
    const probed = model.constrain(position.with(i, position[i] + PROBE_STEP), { generated: false });
    if (probed.every((value, column) => Object.is(value, values[column]))) return true;
  }
  return false;
}

/**
 * If some coordinate of `current` is saturated, returns it with the extreme ones reset, provided that this raises the
 * density. Both points are in the model's coordinates.
 */
export function resetSaturatedPoint(
  density: LogDensity,
  current: Readonly<Omit<Point, "gradient">>,
): Point | undefined {
  const isExtreme = (value: number): boolean => Math.abs(value) > MAX_MAGNITUDE;
  if (!current.position.some(isExtreme)) return undefined;
  const reset = createPoint(current.position.length);
  reset.position.set(current.position.map((value) => (isExtreme(value) ? RESET_MAGNITUDE * Math.sign(value) : value)));
  try {
    density.evaluateProbe(reset);
    const isBetter = reset.logDensity > current.logDensity && reset.gradient.every(Number.isFinite);
    if (!isBetter || !hasSaturatedCoordinate(density.model, current.position)) return undefined;
  } catch (error) {
    // The program failed at a probe, which the chain may never visit.
    if (error instanceof EvaluationError) return undefined;
    throw error;
  }
  return reset;
}
