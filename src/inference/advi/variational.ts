// Automatic differentiation variational inference (Kucukelbir, Tran, Ranganath, Gelman and Blei 2017): the choice of a
// step size, CmdStan's test of convergence, and the draws.
import type { Warning } from "../../posterior/diagnostics/warning.js";
import type { Model } from "../../runtime/model.js";
import { StantsError } from "../../support/errors.js";
import { formatCount } from "../../support/format-text.js";
import { resolveOptions } from "../../support/options.js";
import { Approximation, createApproximationWarnings, type ApproximationOutcome } from "../common/approximation.js";
import { createTableLayout, DrawTable, type TableLayout } from "../common/draw-table.js";
import { computeImportanceWeights } from "../common/importance-sampling.js";
import { createAlgorithmDensity, createAlgorithmRng, findInitialPosition } from "../common/setup.js";
import type { Task } from "../common/task.js";
import { runValidatedTask } from "../common/validated-task.js";
import { FullRank, MeanField } from "./families.js";
import { ELBO_NOISE, GradientAscent } from "./gradient-ascent.js";
import {
  VARIATIONAL_OPTIONS,
  type ElboEstimate,
  type VariationalOptions,
  type VariationalSettings,
} from "./options.js";

const CANDIDATE_ETAS = [100, 10, 1, 0.1, 0.01];
/** A larger relative drop from the best ELBO gives a warning. */
const MAX_RELATIVE_ELBO_DROP = 0.05;

type CreateAscent = (eta: number) => GradientAscent;

/**
 * Tries decreasing values of `eta`, until one does worse than an earlier one that improved on the initial ELBO. Values
 * down to 1 are always tried, since large steps that end at the parameters' bounds can also improve on it.
 */
function* selectEta(
  createAscent: CreateAscent,
  { adaptIter, onProgress }: VariationalSettings,
): Task<{ eta: number; elbo: number }> {
  const initialElbo = yield* createAscent(0).estimateElbo();
  let best = { eta: CANDIDATE_ETAS[CANDIDATE_ETAS.length - 1], elbo: -Infinity };
  for (const eta of CANDIDATE_ETAS) {
    const ascent = createAscent(eta);
    const elbo = (yield* ascent.runUntil(adaptIter)) ? yield* ascent.estimateElbo() : -Infinity;
    onProgress?.({ phase: "trial", eta, elbo });
    if (elbo > best.elbo) best = { eta, elbo };
    else if (eta <= 1 && best.elbo > initialElbo) break;
  }
  return best;
}

interface AscentResult {
  readonly ascent: GradientAscent;
  /** -Infinity if the ascent reached a region of zero density. */
  readonly elbo: number;
  readonly bestElbo: number;
  readonly converged: boolean;
  readonly elboTrace: readonly ElboEstimate[];
}

function* runAscent(ascent: GradientAscent, settings: VariationalSettings): Task<AscentResult> {
  const { iter, evalElbo, tolRelObj, onProgress } = settings;
  const { eta } = ascent;
  onProgress?.({ phase: "ascent", eta });
  const startTime = performance.now();
  const elboTrace: ElboEstimate[] = [];
  const historyLength = Math.max(Math.floor((0.1 * iter) / evalElbo), 2);
  const changes: number[] = [];
  let [elbo, bestElbo] = [0, -Infinity];
  while (yield* ascent.runUntil(Math.min(iter, ascent.iterations + evalElbo))) {
    const isDue = ascent.iterations % evalElbo === 0;
    const previous = elbo;
    elbo = yield* ascent.estimateElbo();
    if (elbo === -Infinity) break;
    bestElbo = Math.max(bestElbo, elbo);
    if (changes.push(Math.abs((elbo - previous) / elbo)) > historyLength) changes.shift();
    const mean = changes.reduce((sum, change) => sum + change) / changes.length;
    const median = changes.toSorted((a, b) => a - b)[changes.length >> 1];
    const seconds = (performance.now() - startTime) / 1000;
    const estimate = { iteration: ascent.iterations, seconds, elbo, meanChange: mean, medianChange: median };
    elboTrace.push(estimate);
    onProgress?.({ phase: "estimate", eta, ...estimate });
    const converged = isDue && Math.min(mean, median) < tolRelObj;
    if (converged || ascent.iterations === iter)
      return { ascent, elbo: yield* ascent.selectFinalIterate(elbo), bestElbo, converged, elboTrace };
    ascent.restartAverage();
  }
  return { ascent, elbo: -Infinity, bestElbo, converged: false, elboTrace };
}

/** A short trial can select too large an `eta` by chance, so a poor ascent is repeated with a smaller one. */
function* runAdaptiveAscent(createAscent: CreateAscent, settings: VariationalSettings): Task<AscentResult> {
  const trial = yield* selectEta(createAscent, settings);
  let best: AscentResult | undefined;
  for (const eta of CANDIDATE_ETAS.filter((eta) => eta <= trial.eta)) {
    const result = yield* runAscent(createAscent(eta), settings);
    if (best && best.elbo > result.elbo) {
      if (eta <= 1) break;
      continue;
    }
    best = result;
    // The largest `eta` can pass the convergence test while the parameters are at their bounds.
    const isReliable = eta <= 1 || (result.converged && eta < CANDIDATE_ETAS[0]);
    if (isReliable && result.elbo > trial.elbo - ELBO_NOISE) break;
  }
  return best!;
}

function* createAscentWarnings(
  { elbo, bestElbo, converged }: AscentResult,
  { iter }: VariationalSettings,
): Generator<Warning> {
  if (!converged)
    yield {
      code: "not-converged",
      message: `The ELBO had not converged after ${iter} iterations, so this may not be the best approximation. Raise iter, or gradSamples and elboSamples against noise.`,
    };
  else if (bestElbo - elbo > Math.max(MAX_RELATIVE_ELBO_DROP * Math.abs(bestElbo), 3 * ELBO_NOISE))
    yield {
      code: "not-converged",
      message: `The ELBO ended at ${elbo.toPrecision(5)}, well below its earlier ${bestElbo.toPrecision(5)}, so this is not the best approximation. Try a smaller eta, or more gradSamples.`,
    };
}

export class VariationalFit<Name extends string = string> extends Approximation<Name, VariationalSettings> {
  /** The final estimate of the evidence lower bound. */
  readonly elbo: number;
  /** The step-size scale, as adaptation selected it. */
  readonly eta: number;
  readonly iterations: number;
  /** Whether `tolRelObj` was met within `iter` iterations. */
  readonly converged: boolean;
  /** The estimates during the ascent that gave this fit. */
  readonly elboTrace: readonly ElboEstimate[];

  constructor(
    layout: TableLayout,
    table: DrawTable,
    outcome: ApproximationOutcome<VariationalSettings>,
    /** The output row at the approximation's unconstrained mean, which is not the mean of the constrained draws. */
    readonly meanRow: Float64Array,
    result: AscentResult,
  ) {
    super(layout, table, outcome);
    ({ elbo: this.elbo, converged: this.converged, elboTrace: this.elboTrace } = result);
    ({ eta: this.eta, iterations: this.iterations } = result.ascent);
  }
}

function* runAdvi<Name extends string>(model: Model<Name>, settings: VariationalSettings): Task<VariationalFit<Name>> {
  const { seed, outputSamples, algorithm } = settings;
  const density = createAlgorithmDensity(model, "approximate");
  const family = new (algorithm === "fullrank" ? FullRank : MeanField)(model.dimension);
  const layout = createTableLayout(model, ["lp__", "log_p__", "log_g__"], outputSamples, seed);
  const table = new DrawTable(layout, outputSamples);
  const rng = createAlgorithmRng(seed);
  const start = findInitialPosition(density, settings, rng);
  const createAscent = (eta: number): GradientAscent => new GradientAscent(density, family, settings, rng, start, eta);
  const result = yield* settings.adaptEngaged
    ? runAdaptiveAscent(createAscent, settings)
    : runAscent(createAscent(settings.eta), settings);
  const { ascent } = result;
  if (result.elbo === -Infinity)
    throw new StantsError(
      `ADVI failed: after ${formatCount(ascent.iterations, "iteration")} with eta ${ascent.eta}, most draws were where the density is zero or has no gradient. Try initial values or a smaller eta, and declare each parameter with the bounds that its uses need.${density.rejectionNote}`,
    );

  settings.onProgress?.({ phase: "draws", eta: ascent.eta });
  const logRatios = new Float64Array(outputSamples);
  for (let draw = 0, batchSize = 1; draw < outputSamples; draw++) {
    const logG = ascent.drawPosition();
    const logP = density.computeValue(ascent.position, false);
    logRatios[draw] = logP - logG;
    table.addDraw([0, logP, logG], ascent.position);
    if (--batchSize === 0) batchSize = yield;
  }
  const { paretoK } = computeImportanceWeights(logRatios);
  const advice = `Try ${algorithm === "meanfield" ? "fullrank, which allows for correlations, or " : ""}a smaller tolRelObj, or use sample.`;
  const warnings = [
    ...createAscentWarnings(result, settings),
    ...createApproximationWarnings(density, logRatios, paretoK, advice),
  ];
  // Chain 0 keeps the seed of its generated quantities distinct from every draw's.
  const meanTable = new DrawTable({ ...layout, recomputedVariables: [] }, 1, 0);
  const meanRow = meanTable.addDraw([0, 0, 0], ascent.parameters.slice(0, model.dimension));
  const outcome = { settings, paretoK, warnings, gradientEvaluations: density.gradientCount };
  return new VariationalFit(layout, table, outcome, meanRow, result);
}

export async function variational<Name extends string>(
  model: Model<Name>,
  options: VariationalOptions = {},
): Promise<VariationalFit<Name>> {
  const settings = resolveOptions(VARIATIONAL_OPTIONS, {
    ...options,
    adaptEngaged: options.adaptEngaged ?? options.eta === undefined,
  });
  const usage = { start: settings, logDensity: { propto: false } };
  return runValidatedTask(model, settings, usage, (form) => runAdvi(form, settings));
}
