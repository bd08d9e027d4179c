// The log density and its gradient at given points, under translation validation.
import type { Warning } from "../../posterior/diagnostics/warning.js";
import { createMismatchWarnings } from "../../posterior/miscompilation.js";
import type { Model } from "../../runtime/model.js";
import type { ProfileTiming } from "../../runtime/profile/timing.js";
import { DataError, StantsError } from "../../support/errors.js";
import { formatCount } from "../../support/format-text.js";
import { resolveOptions } from "../../support/options.js";
import { unconstrainSavedPoint } from "../common/saved-point.js";
import type { Task } from "../common/task.js";
import { runValidatedTask } from "../common/validated-task.js";
import { LOG_PROB_OPTIONS, type LogProbOptions, type LogProbSettings } from "./options.js";

/** On the unconstrained scale. */
export interface LogProbRow {
  readonly position: Float64Array;
  /** The log density without its constants, as `lp__` is. */
  readonly lp: number;
  readonly gradient: Float64Array;
}

export interface LogProbResult {
  /** One for each point, in order. */
  readonly rows: readonly LogProbRow[];
  readonly warnings: readonly Warning[];
  readonly profiles: readonly ProfileTiming[];
}

/** A failed evaluation is an outcome too, so that validation can check that the reference form also fails there. */
interface Evaluation {
  readonly outcome: Omit<LogProbResult, "profiles"> | StantsError;
  readonly profiles?: readonly ProfileTiming[];
  getValidationPoints(): Float64Array[];
}

function checkPosition({ dimension }: Model, point: unknown): Float64Array {
  const values = Array.isArray(point) || ArrayBuffer.isView(point) ? Array.from(point as ArrayLike<unknown>) : [point];
  if (values.length !== dimension)
    throw new DataError(
      `The point has ${formatCount(values.length, "value")}, but the model has ${formatCount(dimension, "unconstrained parameter")}.`,
    );
  const index = values.findIndex((value) => !Number.isFinite(value));
  if (index < 0) return Float64Array.from(values as number[]);
  const text = typeof values[index] === "number" ? values[index] : JSON.stringify(values[index]);
  throw new DataError(`Unconstrained parameter ${index + 1} must be a finite number, but is ${text}.`);
}

/** Returns a function for each point, which converts it to an unconstrained one. */
function listPoints({ constrainedParams, unconstrainedParams }: LogProbSettings): ((model: Model) => Float64Array)[] {
  if (!constrainedParams === !unconstrainedParams)
    throw new StantsError("Give either constrainedParams or unconstrainedParams.");
  if (constrainedParams)
    return [constrainedParams].flat().map((values) => (model) => unconstrainSavedPoint(model, values));
  const isList = typeof unconstrainedParams![0] === "object";
  const points = isList ? (unconstrainedParams as readonly unknown[]) : [unconstrainedParams];
  return points.map((point) => (model) => checkPosition(model, point));
}

function* evaluatePoints(model: Model, settings: LogProbSettings): Task<Evaluation> {
  const points = listPoints(settings);
  if (points.length === 0) throw new DataError("There is no point at which to evaluate the log density.");
  const rows: LogProbRow[] = [];
  for (const getPosition of points) {
    let position: Float64Array | undefined;
    try {
      position = getPosition(model);
      const gradient = new Float64Array(model.dimension);
      rows.push({ position, lp: model.gradient(position, gradient, settings.jacobian), gradient });
    } catch (error) {
      if (!(error instanceof StantsError)) throw error;
      if (points.length > 1) error.message = `Point ${rows.length + 1} of ${points.length}: ${error.message}`;
      return { outcome: error, getValidationPoints: () => (position ? [position] : []) };
    }
    yield;
  }
  return {
    outcome: { rows, warnings: createMismatchWarnings(model.mismatch) },
    getValidationPoints: () => [...new Set([0, rows.length >> 1, rows.length - 1])].map((k) => rows[k].position),
  };
}

/** Rejects with a `Rejection` if the model rejects a point. */
export async function logProb(model: Model, options: LogProbOptions = {}): Promise<LogProbResult> {
  const settings = resolveOptions(LOG_PROB_OPTIONS, options);
  const { jacobian, signal } = settings;
  const usage = { jacobian, generated: false };
  const { outcome, profiles = [] } = await runValidatedTask(model, { seed: model.seed, signal }, usage, (form) =>
    evaluatePoints(form, settings),
  );
  if (outcome instanceof StantsError) throw outcome;
  return { ...outcome, profiles };
}
