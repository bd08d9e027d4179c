// The Laplace approximation: a normal on the unconstrained scale, with the posterior's mode and its curvature there.
import { PackedCholesky, reorderBySparsity } from "../../math/linalg/cholesky.js";
import { dot, norm } from "../../math/linalg/vector.js";
import { estimatePrecision, MIN_PIVOT } from "../../math/optimize/hessian.js";
import type { Warning } from "../../posterior/diagnostics/warning.js";
import type { Model } from "../../runtime/model.js";
import { StantsError } from "../../support/errors.js";
import { resolveOptions } from "../../support/options.js";
import { createApproximationWarnings } from "../common/approximation.js";
import { checkDenseDimension } from "../common/dense-limit.js";
import { createTableLayout, DrawTable } from "../common/draw-table.js";
import { computeImportanceWeights } from "../common/importance-sampling.js";
import { unconstrainSavedPoint } from "../common/saved-point.js";
import { createAlgorithmDensity, createAlgorithmRng, fillNormal } from "../common/setup.js";
import type { Task } from "../common/task.js";
import { runValidatedTask } from "../common/validated-task.js";
import { createCoordinateNamer } from "../density/coordinate-names.js";
import type { LogDensity } from "../density/log-density.js";
import { maximizeFromInitialPoint, Optimum } from "../optimize/optimize.js";
import { LaplaceFit } from "./laplace-fit.js";
import { LAPLACE_OPTIONS, type LaplaceOptions, type LaplaceSettings } from "./options.js";

/** In standard deviations. A point further from the mode gives a warning. */
const MAX_MODE_DISTANCE = 0.2;

/** Returns the negative Hessian, as a packed symmetric matrix. */
function* computePrecision(density: LogDensity, mode: Float64Array): Task<Float64Array> {
  const estimate = yield* estimatePrecision(density.computeGradient, mode);
  if ("packedMatrix" in estimate) return estimate.packedMatrix;
  throw new StantsError(
    `There is no Laplace approximation: the density or its gradient is undefined next to the mode, along ${createCoordinateNamer(density.model, mode)(estimate.undefinedCoordinate)}.${density.rejectionNote}`,
  );
}

function addPermutedOffset(out: Float64Array, mode: Float64Array, offset: Float64Array, order: Int32Array): void {
  for (let k = 0; k < out.length; k++) out[order[k]] = mode[order[k]] + offset[k];
}

export function createJacobianMismatchError(usedJacobian: boolean): StantsError {
  return new StantsError(
    `The mode was found ${usedJacobian ? "with" : "without"} the Jacobian, but the Laplace approximation is ${usedJacobian ? "without" : "with"} it. Give both the same setting of jacobian.`,
  );
}

function* findMode(
  density: LogDensity,
  settings: LaplaceSettings,
): Task<{ position: Float64Array; warnings: readonly Warning[] }> {
  const { mode, jacobian } = settings;
  if (!mode) return yield* maximizeFromInitialPoint(density, settings);
  if (!(mode instanceof Optimum)) return { position: unconstrainSavedPoint(density.model, mode), warnings: [] };
  if (mode.settings.jacobian !== jacobian) throw createJacobianMismatchError(!jacobian);
  return { position: mode.position, warnings: mode.warnings.filter(({ code }) => code === "not-converged") };
}

function* runLaplace<Name extends string>(model: Model<Name>, settings: LaplaceSettings): Task<LaplaceFit<Name>> {
  const { draws, seed, calculateLp, onProgress } = settings;
  const density = createAlgorithmDensity(model, "approximate", settings.jacobian);
  checkDenseDimension(model.dimension, "A Laplace approximation", "Pathfinder");
  const layout = createTableLayout(model, ["log_p__", "log_q__"], draws, seed);
  const table = new DrawTable(layout, draws);
  const modeResult = yield* findMode(density, settings);
  const [mode, warnings] = [modeResult.position, [...modeResult.warnings]];

  onProgress?.({ phase: "hessian" });
  const precision = yield* computePrecision(density, mode);
  onProgress?.({ phase: "factorization" });
  const { data: packedMatrix, order } = reorderBySparsity(precision, mode.length);
  const factor = new PackedCholesky(packedMatrix, MIN_PIVOT);
  for (let k = 0; k < mode.length; k++) {
    if (!factor.factorNextRow()) {
      const problem = `There is no Laplace approximation: the Hessian is not negative definite, as first shows at ${createCoordinateNamer(model, mode)(order[k])}. Either the point is not a maximum, or the data and priors leave a direction undetermined.`;
      throw new StantsError([problem, ...warnings.map(({ message }) => message)].join("\n"));
    }
    yield;
  }
  const [position, gradient] = [mode.slice(), mode.slice()];
  const lp = density.computeGradient(mode, gradient);
  const offset = gradient.map((_, k) => gradient[order[k]]);
  const distance = norm(factor.solve(offset));
  if (!(distance <= MAX_MODE_DISTANCE))
    warnings.push({
      code: "not-converged",
      message: `The approximation is not centred on a mode: by the gradient there, the mode is ${Number(distance.toPrecision(2))} standard deviations away. Optimise with the same data and the same setting of jacobian, and with a smaller tolRelGrad.`,
    });

  const rng = createAlgorithmRng(seed, 1);
  const logRatios = new Float64Array(calculateLp ? draws : 0);
  for (let draw = 0; draw < draws; draw++) {
    onProgress?.({ phase: "draw", draw });
    const logQ = -0.5 * dot(fillNormal(offset, rng), offset);
    addPermutedOffset(position, mode, factor.solveTransposed(offset), order);
    const logP = calculateLp ? density.computeValue(position, true) : NaN;
    if (calculateLp) logRatios[draw] = logP - logQ;
    table.addDraw([logP, logQ], position);
    yield;
  }
  const { paretoK } = computeImportanceWeights(logRatios);
  warnings.push(
    ...createApproximationWarnings(
      density,
      logRatios,
      paretoK,
      "The posterior is not normal enough for this: use sample.",
    ),
  );
  const outcome = { settings, paretoK, warnings, gradientEvaluations: density.gradientCount };
  return new LaplaceFit(layout, table, outcome, { position: mode, lp, gradient }, precision);
}

export async function laplace<Name extends string>(
  model: Model<Name>,
  options: LaplaceOptions = {},
): Promise<LaplaceFit<Name>> {
  const settings = resolveOptions(LAPLACE_OPTIONS, options);
  const { mode, jacobian, calculateLp } = settings;
  const usage = {
    start: mode ? undefined : settings,
    jacobian,
    logDensity: calculateLp ? { propto: true } : undefined,
  };
  return runValidatedTask(model, settings, usage, (form) => runLaplace(form, settings));
}
