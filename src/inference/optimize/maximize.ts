// Maximises a log density by L-BFGS, BFGS or Newton's method, and checks that the result is a maximum.
//
// Stan's tolerances can be met far from the mode if the parameters' scales differ widely. So the optimiser runs in
// rounds, each on coordinates rescaled by the curvature at its start, until a round no longer increases the density.
import { Bfgs } from "../../math/optimize/bfgs.js";
import { Lbfgs, type LbfgsSettings } from "../../math/optimize/lbfgs.js";
import { Newton } from "../../math/optimize/newton.js";
import type { Convergence, Objective, Optimizer } from "../../math/optimize/optimizer.js";
import type { Warning } from "../../posterior/diagnostics/warning.js";
import type { Task } from "../common/task.js";
import { createCoordinateNamer } from "../density/coordinate-names.js";
import type { LogDensity } from "../density/log-density.js";
import { createOptimizerProgress, type OptimizerProgress } from "./progress.js";

/** The tolerance that was met, the iteration limit, or a failed line search. */
export type Termination = Convergence | "iter" | "lineSearch";

export interface MaximizeResult {
  readonly position: Float64Array;
  readonly lp: number;
  readonly iterations: number;
  readonly termination: Termination;
  readonly warnings: readonly Warning[];
}

const OPTIMIZERS = { lbfgs: Lbfgs, bfgs: Bfgs, newton: Newton };

export interface MaximizeSettings extends LbfgsSettings {
  readonly algorithm: keyof typeof OPTIMIZERS;
  readonly iter: number;
}

/** Called at the initial point, and after each iteration. `position` is reused. */
export type IterateObserver = (progress: OptimizerProgress, position: Float64Array) => void;

/** An increase in log density below this affects no inference. */
const NEGLIGIBLE_GAIN = 1e-3;
/** The scales are estimated again after this many iterations, since the curvature changes along the path. */
const MAX_ROUND_ITERATIONS = 200;
/**
 * A later round starts where a tolerance is already met, and needs a few steps to find the direction of a ridge. Newton's
 * method needs one.
 */
const MIN_ROUND_ITERATIONS = 5;
/** Above this dimension, each probe perturbs every MAX_PROBE_COUNT-th coordinate at once. */
const MAX_PROBE_COUNT = 30;

/** Estimates each coordinate's conditional standard deviation, by finite differences of the gradient. */
function* estimateScales(objective: Objective, position: Float64Array): Task<Float64Array> {
  const [gradient, probePosition, probeGradient] = [position.slice(), position.slice(), position.slice()];
  const scales = new Float64Array(position.length).fill(1);
  objective(position, gradient);
  for (let probe = 0; probe < Math.min(position.length, MAX_PROBE_COUNT); probe++) {
    for (let k = probe; k < probePosition.length; k += MAX_PROBE_COUNT)
      probePosition[k] += 1e-6 * Math.max(1, Math.abs(probePosition[k]));
    const isDefined = Number.isFinite(objective(probePosition, probeGradient));
    for (let k = probe; k < probePosition.length; k += MAX_PROBE_COUNT) {
      const scale = Math.sqrt(Math.abs((probePosition[k] - position[k]) / (probeGradient[k] - gradient[k])));
      if (isDefined && scale > 0 && scale < Infinity) scales[k] = scale;
      probePosition[k] = position[k];
    }
    yield;
  }
  return scales;
}

/**
 * Runs the optimiser from `position`, and updates it in place. `termination` is "iter" after `maxIterations`.
 * `onIterate` takes the number of this round's iterations, starting with 0.
 */
function* runRound(
  objective: Objective,
  position: Float64Array,
  scales: Float64Array | undefined,
  settings: MaximizeSettings,
  maxIterations: number,
  onIterate?: (optimizer: Optimizer, iterations: number) => void,
): Task<{ gain: number; lp: number; iterations: number; termination: Termination }> {
  const origin = position.slice();
  const setPosition = (offset: Float64Array): void => {
    for (let k = 0; k < position.length; k++) position[k] = origin[k] + offset[k] * (scales ? scales[k] : 1);
  };
  const scaledObjective: Objective = (offset, gradient) => {
    setPosition(offset);
    const value = objective(position, gradient);
    if (scales) for (let k = 0; k < gradient.length; k++) gradient[k] *= scales[k];
    return value;
  };
  const optimizer: Optimizer = new OPTIMIZERS[settings.algorithm](
    scaledObjective,
    new Float64Array(position.length),
    scales ? { ...settings, initAlpha: 1 } : settings,
  );
  const initialValue = optimizer.value;
  let iterations = 0;
  let convergence = optimizer.checkConvergence();
  const minIterations = !scales ? 0 : settings.algorithm === "newton" ? 1 : MIN_ROUND_ITERATIONS;
  onIterate?.(optimizer, 0);
  while (iterations < maxIterations && !(convergence && (convergence === "tolGrad" || iterations >= minIterations))) {
    if (optimizer.prepareStep) yield* optimizer.prepareStep();
    if (!optimizer.step()) break;
    iterations++;
    convergence = optimizer.checkConvergence();
    if (onIterate) {
      setPosition(optimizer.position);
      onIterate(optimizer, iterations);
    }
    yield;
  }
  setPosition(optimizer.position);
  const termination = convergence ?? (iterations === maxIterations ? "iter" : "lineSearch");
  return { gain: optimizer.value - initialValue, lp: optimizer.value, iterations, termination };
}

/**
 * Returns a steep coordinate, unless a step along it lowers the density as it would at a maximum. An optimiser's steps
 * also shrink at a boundary of the support and at a singularity, so its tolerances are not enough.
 */
function findAscentCoordinate(objective: Objective, position: Float64Array): number | undefined {
  const [gradient, probeGradient] = [position.slice(), position.slice()];
  const value = objective(position, gradient);
  const findLargest = (x: Float64Array): number =>
    x.reduce((best, element, k) => (Math.abs(element) > Math.abs(x[best]) ? k : best), 0);
  // In a funnel's neck, the group effects are the steepest coordinates, but are near 0 and at their maxima. The one
  // that can still rise is the log of their scale, which is the steepest relative to its own magnitude.
  const candidates = new Set([findLargest(gradient), findLargest(gradient.map((partial, k) => partial * position[k]))]);
  // On a parabola, a step whose linear prediction is `gain` raises the density only if the maximum is over `gain / 4`
  // higher.
  const gain = 40 * NEGLIGIBLE_GAIN;
  return candidates.values().find((k) => {
    if (Math.abs(gradient[k]) < gain) return false;
    const probeValue = objective(position.with(k, position[k] + gain / gradient[k]), probeGradient);
    return !(probeValue < value && probeValue > -Infinity);
  });
}

function* createConvergenceWarnings(
  density: LogDensity,
  position: Float64Array,
  termination: Termination,
  iterations: number,
  algorithm: MaximizeSettings["algorithm"],
): Generator<Warning> {
  const createWarning = (problem: string, advice = "Try another seed, or initial values."): Warning => ({
    code: "not-converged",
    message: `The optimiser ${problem}, so this may not be a maximum. ${advice} There is none if the density grows without limit, as when a hierarchical scale can go to zero.${density.rejectionNote}`,
  });
  if (termination === "iter")
    yield createWarning(
      `had not converged after ${iterations} iterations`,
      algorithm === "lbfgs" ? "Raise iter or historySize." : "Raise iter.",
    );
  else if (termination === "lineSearch") yield createWarning("met no tolerance, but could find no higher point");
  else {
    const coordinate = findAscentCoordinate(density.computeGradient, position);
    if (coordinate !== undefined)
      yield createWarning(
        `stopped where the log density still rises along ${createCoordinateNamer(density.model, position)(coordinate)}`,
      );
  }
}

export function* maximizeDensity(
  density: LogDensity,
  start: Float64Array,
  settings: MaximizeSettings,
  observer?: IterateObserver,
): Task<MaximizeResult> {
  const { iter, tolObj, tolRelObj, tolRelGrad } = settings;
  const position = start.slice();
  let [iterations, termination]: [number, Termination] = [0, "iter"];
  for (let scales: Float64Array | undefined; ; scales = yield* estimateScales(density.computeGradient, position)) {
    const round = yield* runRound(
      density.computeGradient,
      position,
      scales,
      settings,
      Math.min(MAX_ROUND_ITERATIONS, iter - iterations),
      observer &&
        ((optimizer, roundIterations) => {
          // A later round starts at the point where the previous one ended.
          if (roundIterations === 0 && scales) return;
          const iteration = iterations + roundIterations;
          observer(createOptimizerProgress(optimizer, iteration, density.gradientCount, scales), position);
        }),
    );
    const { gain, lp } = round;
    iterations += round.iterations;
    const gainTolerance = NEGLIGIBLE_GAIN + tolObj + (tolRelObj + tolRelGrad) * Number.EPSILON * Math.abs(lp);
    const hasStalled = scales !== undefined && gain < gainTolerance;
    // A stalled round confirms the tolerance that the previous round met.
    if (!hasStalled || termination === "iter" || termination === "lineSearch") termination = round.termination;
    if (iterations === iter || (hasStalled && termination !== "iter"))
      return {
        position,
        lp,
        iterations,
        termination,
        warnings: [...createConvergenceWarnings(density, position, termination, iterations, settings.algorithm)],
      };
  }
}
