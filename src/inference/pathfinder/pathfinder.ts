// Pathfinder (Zhang, Carpenter, Gelman and Vehtari 2022). Each path runs L-BFGS, fits a normal approximation at each
// iterate, and keeps the one with the highest ELBO. The paths' draws are then pooled by importance resampling.
import { Rng } from "../../math/random/rng.js";
import type { Warning } from "../../posterior/diagnostics/warning.js";
import { allocateDrawTable } from "../../posterior/draws/row-major.js";
import type { Model } from "../../runtime/model.js";
import { StantsError } from "../../support/errors.js";
import { formatList } from "../../support/format-text.js";
import { resolveOptions } from "../../support/options.js";
import { Approximation, createApproximationWarnings } from "../common/approximation.js";
import { createTableLayout, DrawTable } from "../common/draw-table.js";
import { computeImportanceWeights, resampleIndices } from "../common/importance-sampling.js";
import { createAlgorithmDensity, createAlgorithmRng, fillNormal } from "../common/setup.js";
import { runLoop, type LoopBody, type Task } from "../common/task.js";
import { runValidatedTask } from "../common/validated-task.js";
import type { LogDensity } from "../density/log-density.js";
import { maximizeDensity } from "../optimize/maximize.js";
import { PATHFINDER_OPTIONS, type PathfinderOptions, type PathfinderSettings } from "./options.js";
import { replayPath, runPath, type FailedStart, type Path } from "./path.js";
import { PathfinderFit, type SinglePath } from "./pathfinder-fit.js";

type PathOutcome = Path | FailedStart;

const hasStarted = (path: PathOutcome): path is Path => !("startError" in path);
const selectSuccesses = (paths: readonly PathOutcome[]): Path[] =>
  paths.filter(hasStarted).filter(({ bestIteration }) => bestIteration > 0);

/** A restart's radius, as a multiple of `initRadius`. */
const RESTART_RADIUS_FACTOR = 4;

/**
 * Near zero a hierarchy's group effects are nearly equal, so every path can enter its funnel, far from the posterior's
 * mass. If all paths have overshot, the one with the lowest ELBO restarts with a larger radius.
 */
function* runPaths(density: LogDensity, settings: PathfinderSettings): Task<PathOutcome[]> {
  const { numPaths, pathId, init, initRadius } = settings;
  const paths: PathOutcome[] = [];
  for (let id = pathId; id < pathId + numPaths; id++) paths.push(yield* runPath(density, settings, id));
  const successes = selectSuccesses(paths);
  if (init || initRadius === 0 || successes.length === 0 || !successes.every(({ hasOvershot }) => hasOvershot))
    return paths;
  const worst = successes.reduce((worst, path) => (path.elbo < worst.elbo ? path : worst));
  const restarted = yield* runPath(density, { ...settings, initRadius: RESTART_RADIUS_FACTOR * initRadius }, worst.id);
  return hasStarted(restarted) && restarted.elbo > worst.elbo ? paths.with(paths.indexOf(worst), restarted) : paths;
}

/** Enough iterations for `maximizeDensity`, which rescales, to leave a plateau. */
const PLATEAU_ITERATIONS = 20;

/** Pareto k can miss a plateau, on which the draws all have about the same density. */
function* createPlateauWarnings(
  density: LogDensity,
  paths: readonly Path[],
  settings: PathfinderSettings,
): Task<Warning[]> {
  const { mode } = paths.reduce((best, path) => (path.elbo > best.elbo ? path : best));
  if (!mode) return [];
  const gain =
    (yield* maximizeDensity(density, mode.position, { ...settings, algorithm: "lbfgs", iter: PLATEAU_ITERATIONS })).lp -
    mode.value;
  const message = `The best path stopped on a plateau, at least ${Math.floor(gain)} below the maximum of the log density, so the draws may be in the wrong region. Bring the parameters to similar scales, or use laplace or sample.`;
  return gain > 1 ? [{ code: "not-converged", message }] : [];
}

function* createPathWarnings(
  density: LogDensity,
  outcomes: readonly PathOutcome[],
  { numPaths, maxLbfgsIters }: PathfinderSettings,
): Generator<Warning> {
  const paths = selectSuccesses(outcomes);
  const failedStarts = outcomes.filter((path) => "startError" in path);
  if (paths.length === 0 && failedStarts.length > 0) throw failedStarts[0].startError;
  for (const { id, startError } of failedStarts)
    yield { code: "approximation", message: `Path ${id} is omitted. ${startError.message}` };
  const failure = `found no approximation: either the optimiser could not move from its start, or every approximation had draws where the density is zero. Try other initial values, and declare each parameter with the bounds that its uses need.${density.rejectionNote}`;
  if (paths.length === 0) throw new StantsError(`Pathfinder ${failure}`);
  const failureCount = numPaths - paths.length - failedStarts.length;
  if (failureCount > 0) yield { code: "approximation", message: `${failureCount} of ${numPaths} paths ${failure}` };
  const truncatedPaths = paths.filter(({ isTruncated }) => isTruncated).map(({ id }) => id);
  if (truncatedPaths.length > 0)
    yield {
      code: "not-converged",
      message: `${truncatedPaths.length > 1 ? "Paths" : "Path"} ${formatList(truncatedPaths)} had not stopped improving after ${maxLbfgsIters} iterations. Raise maxLbfgsIters or historySize, or bring the parameters to similar scales.`,
    };
}

/** The draws of all paths. Each is reproducible from its index, so only its densities are stored. */
class DrawPool implements LoopBody {
  readonly position: Float64Array;
  readonly logDensities: Float64Array;
  /** Empty unless `calculateLp` is set. */
  readonly logRatios: Float64Array;
  private readonly rng = new Rng();

  constructor(
    private readonly density: LogDensity,
    private readonly paths: readonly Path[],
    private readonly settings: PathfinderSettings,
  ) {
    const total = paths.length * settings.numDraws;
    this.position = new Float64Array(density.model.dimension);
    this.logDensities = allocateDrawTable(total, 1).fill(NaN);
    this.logRatios = allocateDrawTable(settings.calculateLp ? total : 0, 1);
  }

  getPath(draw: number): Path {
    return this.paths[Math.floor(draw / this.settings.numDraws)];
  }

  /** Writes the draw to `position`, and returns the approximation's log density there. */
  generateDraw(draw: number): number {
    const { normal, stream } = this.getPath(draw);
    return normal.transformNoise(fillNormal(this.position, this.rng.branchFrom(stream, draw % this.settings.numDraws)));
  }

  runIteration(draw: number): void {
    const logApproximation = this.generateDraw(draw);
    this.logDensities[draw] = this.density.computeValue(this.position, false);
    this.logRatios[draw] = this.logDensities[draw] - logApproximation;
  }
}

class DrawSelection implements LoopBody {
  constructor(
    private readonly pool: DrawPool,
    private readonly selectedIndices: Int32Array,
    private readonly table: DrawTable,
  ) {}

  runIteration(index: number): void {
    const { pool } = this;
    const draw = this.selectedIndices[index];
    this.table.addDraw([pool.generateDraw(draw), pool.logDensities[draw], pool.getPath(draw).id], pool.position);
  }
}

const LEADING_COLUMNS = ["lp_approx__", "lp__", "path__"];
const ADVICE = "Raise historySize, or use the draws only as initial values for sample.";

/** `paths` includes those that failed, which are not in `pool`. */
function* createSinglePaths<Name extends string>(
  density: LogDensity,
  paths: readonly PathOutcome[],
  pool: DrawPool,
  settings: PathfinderSettings,
): Task<SinglePath<Name>[]> {
  const { numDraws, seed } = settings;
  const layout = createTableLayout(density.model, LEADING_COLUMNS, pool.logDensities.length, seed);
  const singlePaths: SinglePath<Name>[] = [];
  let firstDraw = 0;
  for (const path of paths) {
    if (!hasStarted(path)) {
      singlePaths.push({ id: path.id, elbo: -Infinity, bestIteration: 0, fit: undefined, *getIterates() {} });
      continue;
    }
    let fit: SinglePath<Name>["fit"];
    if (path.bestIteration > 0) {
      // Chain 1 is that of the pooled draws, so each path's generated quantities have their own seeds.
      const table = new DrawTable(layout, numDraws, 2 + path.id);
      const indices = new Int32Array(numDraws).map((_, draw) => firstDraw + draw);
      yield* runLoop(numDraws, new DrawSelection(pool, indices, table));
      const logRatios = pool.logRatios.subarray(firstDraw, (firstDraw += numDraws));
      const { paretoK } = computeImportanceWeights(logRatios);
      const warnings = [...createApproximationWarnings(density, logRatios, paretoK, ADVICE)];
      fit = new Approximation(layout, table, { settings, paretoK, warnings, gradientEvaluations: path.gradientCount });
    }
    const { id, elbo, bestIteration } = path;
    singlePaths.push({ id, elbo, bestIteration, fit, getIterates: () => replayPath(density.fork(), settings, path) });
  }
  return singlePaths;
}

function* runPathfinder<Name extends string>(
  model: Model<Name>,
  settings: PathfinderSettings,
): Task<PathfinderFit<Name>> {
  const { seed } = settings;
  const density = createAlgorithmDensity(model, "approximate");
  const allPaths = yield* runPaths(density, settings);
  const paths = selectSuccesses(allPaths);
  const warnings = [
    ...createPathWarnings(density, allPaths, settings),
    ...(yield* createPlateauWarnings(density, paths, settings)),
  ];

  const pool = new DrawPool(density, paths, settings);
  const { logRatios } = pool;
  yield* runLoop(logRatios.length, pool);
  const { weights, paretoK } = computeImportanceWeights(logRatios);
  const isResampled = settings.psisResample && settings.numPaths > 1 && weights.some((weight) => weight > 0);
  const selectedIndices = isResampled
    ? resampleIndices(weights, settings.numPsisDraws, createAlgorithmRng(seed))
    : Int32Array.from(pool.logDensities.keys());
  const distinctCountNote = isResampled
    ? `The ${selectedIndices.length} resampled draws have ${new Set(selectedIndices).size} different values. `
    : "";
  warnings.push(...createApproximationWarnings(density, logRatios, paretoK, distinctCountNote + ADVICE));

  const layout = createTableLayout(model, LEADING_COLUMNS, selectedIndices.length, seed);
  const table = new DrawTable(layout, selectedIndices.length);
  yield* runLoop(selectedIndices.length, new DrawSelection(pool, selectedIndices, table));
  const singlePaths = settings.saveSinglePaths ? yield* createSinglePaths<Name>(density, allPaths, pool, settings) : [];
  const outcome = { settings, paretoK, warnings, gradientEvaluations: density.gradientCount };
  return new PathfinderFit(layout, table, outcome, singlePaths);
}

export async function pathfinder<Name extends string>(
  model: Model<Name>,
  options: PathfinderOptions = {},
): Promise<PathfinderFit<Name>> {
  const settings = resolveOptions(PATHFINDER_OPTIONS, options);
  const usage = { start: settings, logDensity: { propto: false } };
  return runValidatedTask(model, settings, usage, (form) => runPathfinder(form, settings));
}
