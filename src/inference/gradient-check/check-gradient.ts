// Compares the compiled gradient with finite differences of the log density, at one point.
import type { Model } from "../../runtime/model.js";
import type { ProfileTiming } from "../../runtime/profile/timing.js";
import { resolveOptions } from "../../support/options.js";
import { profileTask } from "../common/profiled-task.js";
import { createAlgorithmDensity, createAlgorithmRng, findInitialPosition } from "../common/setup.js";
import { runTask, type Task } from "../common/task.js";
import { createCoordinateNamer } from "../density/coordinate-names.js";
import type { LogDensity } from "../density/log-density.js";
import { GRADIENT_CHECK_OPTIONS, type GradientCheckOptions, type GradientCheckSettings } from "./options.js";

export interface GradientRow {
  /** The element that this unconstrained coordinate sets, or its variable. */
  readonly name: string;
  readonly value: number;
  readonly gradient: number;
  readonly finiteDifference: number;
  readonly error: number;
  readonly passed: boolean;
}

export interface GradientCheck {
  readonly passed: boolean;
  readonly lp: number;
  /** One for each unconstrained coordinate. */
  readonly rows: readonly GradientRow[];
  readonly settings: GradientCheckSettings;
  readonly profiles: readonly ProfileTiming[];
}

/** The rounding error of a long sum, relative to its total. */
const RELATIVE_ROUNDING_ERROR = 16 * Number.EPSILON;

function* compareGradients(density: LogDensity, settings: GradientCheckSettings): Task<GradientCheck> {
  const position = findInitialPosition(density, settings, createAlgorithmRng(settings.seed));
  const gradients = position.slice();
  const lp = density.computeGradient(position, gradients);
  const getName = createCoordinateNamer(density.model, position.slice());
  const rows: GradientRow[] = [];
  for (const [k, value] of position.entries()) {
    const sides = [value - settings.epsilon, value + settings.epsilon];
    const [below, above] = sides.map((side) => ((position[k] = side), density.computeValue(position, true)));
    position[k] = value;
    const [gradient, finiteDifference] = [gradients[k], (above - below) / (sides[1] - sides[0])];
    const error = gradient - finiteDifference;
    const tolerance =
      settings.error * Math.max(1, Math.abs(gradient)) + (RELATIVE_ROUNDING_ERROR * Math.abs(lp)) / settings.epsilon;
    rows.push({ name: getName(k), value, gradient, finiteDifference, error, passed: Math.abs(error) <= tolerance });
    yield;
  }
  return { passed: rows.every(({ passed }) => passed), lp, rows, settings, profiles: [] };
}

export async function checkGradient(model: Model, options: GradientCheckOptions = {}): Promise<GradientCheck> {
  const settings = resolveOptions(GRADIENT_CHECK_OPTIONS, options);
  const task = compareGradients(createAlgorithmDensity(model, "differentiate"), settings);
  return runTask(profileTask(model, task), settings.signal);
}
