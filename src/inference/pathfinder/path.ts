// One path of Pathfinder: L-BFGS from an initial point, with a normal approximation at each iterate.
import { Lbfgs } from "../../math/optimize/lbfgs.js";
import type { Rng } from "../../math/random/rng.js";
import { runSilently } from "../../runtime/line-printer.js";
import { ProgramError, StantsError } from "../../support/errors.js";
import { createAlgorithmRng, fillNormal, findInitialPosition } from "../common/setup.js";
import type { Task } from "../common/task.js";
import type { LogDensity } from "../density/log-density.js";
import { createOptimizerProgress } from "../optimize/progress.js";
import { BfgsNormal, updateVariances, type NormalFactors } from "./bfgs-normal.js";
import type { PathfinderSettings } from "./options.js";

export interface Path {
  /** Counts from `pathId`. */
  readonly id: number;
  readonly start: Float64Array;
  /** The ELBO after each iteration. */
  readonly elbos: readonly number[];
  /** The iteration with the highest ELBO, or 0 if none is finite. The path has then failed. */
  readonly bestIteration: number;
  readonly elbo: number;
  readonly normal: BfgsNormal;
  readonly gradientCount: number;
  /** Each draw's random stream is derived from this one. */
  readonly stream: Rng;
  /** Whether it reached `maxLbfgsIters` while its ELBO was still improving. */
  readonly isTruncated: boolean;
  /** Whether its final log density is far above that of its best iterate, as in a funnel's neck. */
  readonly hasOvershot: boolean;
  /** The point at which L-BFGS converged. Undefined if it did not, or if `hasOvershot`. */
  readonly mode: { readonly position: Float64Array; readonly value: number } | undefined;
}

/** On the unconstrained scale. */
export interface PathIterate {
  /** 0 at the initial point, which has no approximation. */
  readonly iteration: number;
  readonly position: Float64Array;
  readonly gradient: Float64Array;
  /** The number of steps from which the curvature is estimated. */
  readonly historySize: number;
  readonly elbo?: number;
  readonly normal?: NormalFactors;
}

class PathOptimizer extends Lbfgs {
  private readonly variances = new Float64Array(this.position.length).fill(1);

  /** Takes a step, and fits `normal` at the new iterate. Returns false if there is no step. */
  advance(normal: BfgsNormal): boolean {
    const { history, variances } = this;
    const previousCurvature = history.at(-1)?.sy;
    if (!this.step()) return false;
    const latestPair = history.at(-1);
    if (latestPair && latestPair.sy !== previousCurvature) updateVariances(variances, latestPair);
    normal.fit(this.position, this.gradient, variances, history);
    return true;
  }
}

function estimateElbo(
  density: LogDensity,
  normal: BfgsNormal,
  noise: readonly Float64Array[],
  position: Float64Array,
): number {
  let total = 0;
  for (let k = 0; k < noise.length && total > -Infinity; k++) {
    position.set(noise[k]);
    const logApproximation = normal.transformNoise(position);
    total += density.computeValue(position, false) - logApproximation;
  }
  return total / noise.length;
}

/** A path that has no valid initial point. */
export interface FailedStart {
  readonly id: number;
  readonly startError: StantsError;
}

export function* runPath(density: LogDensity, settings: PathfinderSettings, id: number): Task<Path | FailedStart> {
  const { seed, pathId, numPaths, maxLbfgsIters, onProgress } = settings;
  const { dimension } = density.model;
  const initialGradientCount = density.gradientCount;
  const rng = createAlgorithmRng(seed, id);
  let start: Float64Array;
  try {
    start = findInitialPosition(density, settings, rng, id - pathId, numPaths);
  } catch (error) {
    // An error in the program ends the whole run.
    if (!(error instanceof StantsError) || error instanceof ProgramError) throw error;
    return { id, startError: error };
  }
  const optimizer = new PathOptimizer(density.computeGradient, start, settings);
  // Common random numbers reduce the variance of the differences between iterates' ELBOs.
  const noise = Array.from({ length: settings.numElboDraws }, () => fillNormal(new Float64Array(dimension), rng));
  const drawPosition = start.slice();
  const elbos: number[] = [];
  let [best, candidate] = [new BfgsNormal(dimension), new BfgsNormal(dimension)];
  let [bestElbo, bestValue, bestIteration] = [-Infinity, NaN, 0];
  const reportProgress = (isFinal: boolean): void =>
    onProgress?.({
      ...createOptimizerProgress(optimizer, elbos.length, density.gradientCount - initialGradientCount),
      path: id,
      elbo: elbos.at(-1) ?? NaN,
      bestElbo,
      bestIteration,
      isFinal,
    });
  let hasEnded = false;
  reportProgress(false);
  while (!hasEnded && elbos.length < maxLbfgsIters && optimizer.advance(candidate)) {
    hasEnded = optimizer.checkConvergence() !== undefined;
    const elbo = estimateElbo(density, candidate, noise, drawPosition);
    elbos.push(elbo);
    if (elbo > bestElbo && elbo < Infinity)
      [best, candidate, bestElbo, bestValue, bestIteration] = [candidate, best, elbo, optimizer.value, elbos.length];
    reportProgress(false);
    yield;
  }
  reportProgress(true);
  const { position, value } = optimizer;
  const hasOvershot = value - bestValue >= dimension;
  return {
    id,
    start,
    elbos,
    bestIteration,
    elbo: bestElbo,
    normal: best,
    gradientCount: density.gradientCount - initialGradientCount,
    stream: createAlgorithmRng(seed, id),
    isTruncated: !hasEnded && bestIteration > 0.9 * maxLbfgsIters,
    hasOvershot,
    mode: hasEnded && !hasOvershot ? { position, value } : undefined,
  };
}

/** Repeats the path's steps, which are deterministic. To store its iterates instead could take gigabytes. */
export function* replayPath(density: LogDensity, settings: PathfinderSettings, path: Path): Generator<PathIterate> {
  const optimizer = runSilently(() => new PathOptimizer(density.computeGradient, path.start, settings));
  const normal = new BfgsNormal(path.start.length);
  const createIterate = (iteration: number): PathIterate => ({
    iteration,
    position: optimizer.position.slice(),
    gradient: optimizer.gradient.slice(),
    historySize: optimizer.history.length,
  });
  yield createIterate(0);
  for (const [index, elbo] of path.elbos.entries()) {
    runSilently(() => optimizer.advance(normal));
    yield { ...createIterate(index + 1), elbo, normal: normal.computeFactors() };
  }
}
