// Tests of whether two points, or two pilots' draws, are in different modes.
import { toDisplayName } from "../../../runtime/column-names.js";
import type { Model } from "../../../runtime/model.js";
import type { LogDensity } from "../../density/log-density.js";
import { createPoint, type Point } from "../../density/point.js";
import type { WarmupDraw } from "../adaptation/draw-window.js";

/**
 * Where the segment from the lower-density point to the higher is evaluated. Unevenly spaced, because modes may be
 * periodic.
 */
const BARRIER_FRACTIONS = [0.38, 0.11, 0.73, 0.02];
const MIN_BARRIER_DEPTH = 0.5;

type EvaluatedPosition = Pick<Point, "position" | "logDensity">;

/** Whether the log density between two points falls below that of both, as no log-concave density does. */
export function hasBarrier(density: LogDensity, first: EvaluatedPosition, second: EvaluatedPosition): boolean {
  const [lower, higher] = first.logDensity < second.logDensity ? [first, second] : [second, first];
  const probe = createPoint(first.position.length);
  for (const fraction of BARRIER_FRACTIONS) {
    for (let i = 0; i < probe.position.length; i++)
      probe.position[i] = lower.position[i] + fraction * (higher.position[i] - lower.position[i]);
    density.evaluate(probe);
    if (!(probe.logDensity >= lower.logDensity - MIN_BARRIER_DEPTH)) return true;
  }
  return false;
}

const isBelow = (draws: readonly WarmupDraw[], others: readonly WarmupDraw[]): boolean =>
  Math.max(...draws.map((draw) => draw.logDensity)) < Math.min(...others.map((draw) => draw.logDensity));

/** Pilots on one ridge need not overlap, so they must also differ in log density or have a barrier between them. */
export function areSeparated(
  density: LogDensity,
  first: readonly WarmupDraw[],
  second: readonly WarmupDraw[],
): boolean {
  if (first.length === 0 || second.length === 0) return false;
  if (isBelow(first, second) || isBelow(second, first)) return true;
  return (
    hasBarrier(density, first.at(-1)!, second.at(-1)!) &&
    findSeparatingRange(density.model, first, second) !== undefined
  );
}

/** The range of one pilot's draws in `variable`, which is "lp__" or an element of a parameter. */
export interface SeparatingRange {
  readonly variable: string;
  readonly lower: number;
  readonly upper: number;
}

/** Index 0 is the log density, and index 1 + k is column k of the model. */
function computeRanges(model: Model, draws: readonly WarmupDraw[], columnCount: number): [Float64Array, Float64Array] {
  const lower = new Float64Array(1 + columnCount).fill(Infinity);
  const upper = new Float64Array(1 + columnCount).fill(-Infinity);
  for (const { position, logDensity } of draws) {
    const values = model.constrain(position, { generated: false });
    for (let k = 0; k <= columnCount; k++) {
      const value = k === 0 ? logDensity : values[k - 1];
      lower[k] = Math.min(lower[k], value);
      upper[k] = Math.max(upper[k], value);
    }
  }
  return [lower, upper];
}

/** The range of `draws` whose gap from that of `reference` is largest relative to their widths, if any has a gap. */
export function findSeparatingRange(
  model: Model,
  draws: readonly WarmupDraw[],
  reference: readonly WarmupDraw[],
): SeparatingRange | undefined {
  const parameters = model.variables.filter(({ block }) => block === "parameters");
  const columnCount = parameters.reduce((sum, variable) => sum + variable.columnCount, 0);
  const [lower, upper] = computeRanges(model, draws, columnCount);
  const [referenceLower, referenceUpper] = computeRanges(model, reference, columnCount);
  let range: SeparatingRange | undefined;
  for (let k = 0, maxRatio = 0; k <= columnCount; k++) {
    const gap = Math.max(lower[k] - referenceUpper[k], referenceLower[k] - upper[k]);
    const ratio = gap / (upper[k] - lower[k] + referenceUpper[k] - referenceLower[k]);
    if (!(ratio > maxRatio && ratio < Infinity)) continue;
    maxRatio = ratio;
    range = { variable: k === 0 ? "lp__" : toDisplayName(model.columns[k - 1]), lower: lower[k], upper: upper[k] };
  }
  return range;
}
