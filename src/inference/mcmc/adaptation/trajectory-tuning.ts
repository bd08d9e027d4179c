// Chooses the length of trajectories, and how their steps are halved, from the draws of the terminal window.
//
// A good metric gives most directions the same frequency, so a trajectory makes its U-turn when they do. A parameter on a
// curved ridge, such as the scale of a hierarchy, has then barely moved. While its motion is a random walk, doubling the
// trajectory quadruples its effective draws.
import { dot } from "../../../math/linalg/vector.js";
import type { TrajectoryTuning } from "../../../posterior/draws/chain-statistics.js";
import { computeInverseMetricDiagonal } from "../metric.js";
import type { Settings } from "../settings.js";
import type { HamiltonianKernel } from "../transition-kernel.js";
import {
  computeLogDensityVarianceRatio,
  createCenteredRows,
  estimateMinEffectiveDraws,
  type DrawWindow,
} from "./draw-window.js";

/** Its tolerance is exceeded only by an unstable step. A tolerance of 2 costs a tenth of a normal posterior's efficiency. */
export const DEFAULT_TRAJECTORY: TrajectoryTuning = { energyTolerance: 8, minTreedepth: 0, stepMultiplier: 1 };

/** Fewer draws do not determine an autocorrelation. */
const MIN_DRAW_COUNT = 30;
/** Trajectories are lengthened if the slowest coordinate has fewer effective draws per draw than this. */
const MIN_EFFICIENCY = 0.5;
/**
 * Above this `computeLogDensityVarianceRatio`, as in a funnel, the chain is limited by its random walk in energy, which a
 * trajectory of any length conserves.
 */
const MAX_LOG_DENSITY_VARIANCE_RATIO = 3;
/** A slow coordinate is usually a scale, and the terminal window has not seen the higher curvature in its tail. */
const SLOW_STEP_SIZE_FACTOR = 0.8;
/** The integration time, per standard deviation of the widest coordinate in the metric's units. */
const TIME_PER_DEVIATION = 6;

// Where the curvature varies by orders of magnitude, a step of about one oscillation has an energy error that depends on
// its phase, and so is often irreversible. A step of many oscillations is not. So a trajectory is then a few long steps,
// each halved to a tight tolerance.
const LONG_STEP_FISHER_DIVERGENCE_PER_DIMENSION = 10;
const LONG_STEP_DEPTH = 3;
/** The tolerance, over `1 - adaptDelta`. */
const LONG_STEP_TOLERANCE = 5;

/** `window` has the terminal window's draws, and `fisherDivergence` is the estimate from the draws before them. */
export function selectTrajectory(
  { window, stepSize, fisherDivergence }: { window: DrawWindow; stepSize: number; fisherDivergence: number },
  kernel: HamiltonianKernel,
  { maxTreedepth, adaptDelta }: Settings,
): { readonly stepSize: number; readonly trajectory: TrajectoryTuning } {
  const unchanged = { stepSize, trajectory: DEFAULT_TRAJECTORY };
  const drawCount = window.draws.length;
  if (drawCount < MIN_DRAW_COUNT || computeLogDensityVarianceRatio(window) > MAX_LOG_DENSITY_VARIANCE_RATIO)
    return unchanged;
  const positions = createCenteredRows(window, "position");
  if (!(estimateMinEffectiveDraws(positions) < MIN_EFFICIENCY * drawCount * window.stride)) return unchanged;

  const variances = computeInverseMetricDiagonal(kernel.metric);
  const maxVariance = positions.reduce((max, row, i) => Math.max(max, dot(row, row) / drawCount / variances[i]), 0);
  const slowStepSize = SLOW_STEP_SIZE_FACTOR * stepSize;
  const depth = Math.round(Math.log2((TIME_PER_DEVIATION * Math.sqrt(maxVariance)) / slowStepSize));
  // This leaves room for longer trajectories, since one of depth `maxTreedepth` gives a warning.
  const minTreedepth = Math.max(0, Math.min(depth, maxTreedepth - 2));
  const maxFisherDivergence = Math.max(fisherDivergence, kernel.estimateFisherDivergence(window.draws));
  const usesLongSteps =
    minTreedepth > LONG_STEP_DEPTH &&
    maxFisherDivergence > LONG_STEP_FISHER_DIVERGENCE_PER_DIMENSION * variances.length;
  if (!usesLongSteps) return { stepSize: slowStepSize, trajectory: { ...DEFAULT_TRAJECTORY, minTreedepth } };
  const stepMultiplier = 2 ** (minTreedepth - LONG_STEP_DEPTH);
  const energyTolerance = LONG_STEP_TOLERANCE * (1 - adaptDelta);
  return { stepSize: slowStepSize, trajectory: { energyTolerance, minTreedepth, stepMultiplier } };
}
