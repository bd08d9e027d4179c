// The default adaptation. It estimates the metric early and often, with a low maximum tree depth so that a poor metric
// costs few gradients. Once the metric has converged, a terminal window tunes the step size alone.
import type { Matrix } from "../../../math/linalg/matrix.js";
import { dot } from "../../../math/linalg/vector.js";
import type { AdaptationState, AdaptationStrategy } from "../adaptation.js";
import { throwUnboundedDrift } from "../improper-posterior.js";
import { createDiagonalMetric } from "../metric.js";
import type { Settings } from "../settings.js";
import type { HamiltonianKernel } from "../transition-kernel.js";
import { addStepSizeRatio } from "../tuning/step-size-ratio.js";
import {
  createCenteredRows,
  discardTransient,
  estimateMinEffectiveDraws,
  recordDraw,
  type DrawWindow,
} from "./draw-window.js";
import { estimateMetric, type MetricEstimate } from "./fisher-metric.js";
import { getStepCost } from "./step-cost.js";
import { roundUpStepSize, searchStepSize } from "./step-size.js";
import { DEFAULT_TRAJECTORY, selectTrajectory } from "./trajectory-tuning.js";

const FIRST_UPDATE_ITERATION = 8;
/** The ratio between the iterations of consecutive metric updates. */
const UPDATE_GROWTH_FACTOR = 1.4;
/** That ratio once the metric has converged in a warmup of fixed length, where an update gains little for its cost. */
const CONVERGED_GROWTH_FACTOR = 3;
/**
 * Before this iteration, every metric update restarts the step-size search. After it, only one that changes
 * `predictedSpeedup` by more than SPEEDUP_CHANGE_THRESHOLD does.
 */
const EARLY_ITERATIONS = 40;
const SPEEDUP_CHANGE_THRESHOLD = 1.5;

/** The limit for one coordinate's centred draws, beyond which the metric estimate would overflow. */
const MAX_SUM_OF_SQUARES = 1e200;

// Requirements of `hasConverged`.
const MIN_CONVERGENCE_ITERATIONS = 80;
const MIN_EFFECTIVE_DRAWS = 32;

const MIN_TERMINAL_ITERATIONS = 100;
// The terminal window's loss adds penalties to the energy error: its square, whose weight grows with the posterior's
// Fisher divergence from a normal, the fraction of steps that were halved, and a constant for each divergence.
const SQUARE_WEIGHT_PER_FISHER_DIVERGENCE = 4;
const MAX_SQUARE_WEIGHT = 8;
const HALVING_WEIGHT = 2;
const DIVERGENCE_WEIGHT = 2;
/** The penalties are dropped once the step size has fallen by this factor, since it may not be their cause. */
const MAX_PENALIZED_REDUCTION = 4;
/** The weight of the mean error before the terminal window, where a shorter step allows for a poor metric. */
const EARLY_ERROR_WEIGHT = 1.8;
/** Below this Fisher divergence the curvature is nearly constant, so there are no penalties. */
const NORMAL_FISHER_DIVERGENCE = 0.3;

/** Halving cannot avoid a boundary of the support, and spends several gradients on each hit, so this many turn it off. */
const MAX_BOUNDARY_HIT_COUNT = 3;

// Requirements of `roundUpStepSize`, which lowers the acceptance.
const MAX_ROUNDING_FISHER_DIVERGENCE_PER_DIMENSION = 0.1;
const MAX_ROUNDING_ADAPT_DELTA = 0.8;

// The budget of one metric estimate, in operations.
const MIN_BUDGET = 3e5;
const BUDGET_FRACTION = 0.5;

export interface FisherState extends AdaptationState {
  readonly method: "fisher";
  readonly window: DrawWindow;
  /** The iteration of the last metric update, after which the terminal window starts. */
  terminalWindowStart: number;
  nextMetricUpdate: number;
  /** That of the latest `MetricEstimate`. */
  predictedSpeedup: number;
  /** In the terminal window, the penalties apply while `stepSize` exceeds this. */
  minPenalizedStepSize: number;
  /** Between the posterior and the final metric's normal. Undefined if no metric has been learned. */
  fisherDivergence?: number;
  /** The terminal window's transitions that diverged at a point of zero density. */
  boundaryHitCount: number;
  /** Leapfrog steps and iterations since the latest metric update. */
  stepsSinceUpdate: number;
  iterationsSinceUpdate: number;
  totalStepCount: number;
  /** The effective number of Robbins-Monro updates so far. The learning rate falls with it. */
  stepSizeUpdateCount: number;
}

/** Limits a trajectory to fewer steps than `iteration`. */
const getEarlyMaxDepth = (iteration: number): number => Math.floor(Math.log2(iteration));

function createState(base: AdaptationState, kernel: HamiltonianKernel, settings: Settings): FisherState {
  const { metric, inverseMetric, stepSize: initialStepSize = 1, maxTreedepth } = settings;
  const { iteration, length } = base;
  const terminalWindowStart = Math.floor(
    length - Math.max(Math.min(MIN_TERMINAL_ITERATIONS, 0.4 * length), 0.25 * length),
  );
  const learnsMetric = metric !== "unit" && terminalWindowStart >= iteration + FIRST_UPDATE_ITERATION;
  // A large gradient implies a small scale. A small one may only mean that the point is near a mode, so scales are
  // capped at 1.
  if (learnsMetric && !inverseMetric)
    kernel.setMetric(createDiagonalMetric(kernel.current.gradient.map((partial) => (1 + Math.abs(partial)) ** -0.5)));
  const stepSize = searchStepSize(initialStepSize, kernel);
  return {
    ...base,
    method: "fisher",
    stepSize,
    maxDepth: Math.min(maxTreedepth, learnsMetric ? getEarlyMaxDepth(FIRST_UPDATE_ITERATION) : Infinity),
    window: { draws: [], stride: 1 },
    terminalWindowStart: learnsMetric ? terminalWindowStart : Math.floor(length / 2),
    nextMetricUpdate: learnsMetric ? iteration + FIRST_UPDATE_ITERATION : Infinity,
    predictedSpeedup: 1,
    minPenalizedStepSize: Infinity,
    boundaryHitCount: 0,
    stepsSinceUpdate: 0,
    iterationsSinceUpdate: 0,
    totalStepCount: 0,
    stepSizeUpdateCount: 0,
  };
}

function updateState(state: FisherState, kernel: HamiltonianKernel, settings: Settings): void {
  const { iteration, terminalWindowStart, nextMetricUpdate } = state;
  if (iteration > terminalWindowStart) return updateTerminalWindow(state, kernel, settings);
  // During the initial transient the energy can fall by a large amount, harmlessly. `acceptance` ignores decreases,
  // unlike `energyError`.
  updateStepSize(state, (EARLY_ERROR_WEIGHT * (1 - kernel.acceptance)) / (1 - settings.adaptDelta), 0.5, 1);
  if (nextMetricUpdate <= terminalWindowStart) {
    state.stepsSinceUpdate += kernel.stepCount;
    state.totalStepCount += kernel.stepCount;
    state.iterationsSinceUpdate++;
    recordDraw(state.window, iteration, kernel.current);
    if (iteration === nextMetricUpdate) updateMetric(state, kernel, settings);
  }
  if (iteration === state.terminalWindowStart) beginTerminalWindow(state, kernel, settings);
}

function beginTerminalWindow(state: FisherState, kernel: HamiltonianKernel, settings: Settings): void {
  // NaN if no metric is learned, since the window is then empty.
  const fisherDivergence = kernel.estimateFisherDivergence(state.window.draws);
  if (!Number.isNaN(fisherDivergence)) state.fisherDivergence = fisherDivergence;
  if (!(fisherDivergence < NORMAL_FISHER_DIVERGENCE))
    state.minPenalizedStepSize = state.stepSize / MAX_PENALIZED_REDUCTION;
  state.stepSize *= Math.cbrt(EARLY_ERROR_WEIGHT);
  if (settings.engine !== "static") state.trajectory = DEFAULT_TRAJECTORY;
  state.stepSizeUpdateCount = Math.min(state.stepSizeUpdateCount, 4);
  state.maxDepth = settings.maxTreedepth;
  if (state.window.draws.length > 0) kernel.setMetric(addStepSizeRatio(kernel.metric, state.window.draws));
  state.window.draws = [];
  state.window.stride = 1;
}

function updateTerminalWindow(state: FisherState, kernel: HamiltonianKernel, settings: Settings): void {
  const { window, iteration, fisherDivergence } = state;
  refineStepSize(state, kernel, settings);
  if (kernel.divergedAtZeroDensity && ++state.boundaryHitCount === MAX_BOUNDARY_HIT_COUNT) {
    state.trajectory = undefined;
    window.draws = [];
  }
  if (!state.trajectory || fisherDivergence === undefined) return;
  if (fisherDivergence >= NORMAL_FISHER_DIVERGENCE) recordDraw(window, iteration, kernel.current);
  if (iteration === state.length) endTerminalWindow(state, fisherDivergence, kernel, settings);
}

function endTerminalWindow(
  state: FisherState,
  fisherDivergence: number,
  kernel: HamiltonianKernel,
  settings: Settings,
): void {
  const isNearNormal = fisherDivergence / kernel.current.position.length < MAX_ROUNDING_FISHER_DIVERGENCE_PER_DIMENSION;
  if (isNearNormal && settings.adaptDelta <= MAX_ROUNDING_ADAPT_DELTA) state.stepSize = roundUpStepSize(state.stepSize);
  Object.assign(state, selectTrajectory({ ...state, fisherDivergence }, kernel, settings));
  state.window.draws = [];
}

/** One Robbins-Monro update of the log step size, towards a mean `relativeLoss` of 1. */
function updateStepSize(state: FisherState, relativeLoss: number, decayExponent: number, maxLogDecrease: number): void {
  const rate = 0.6 / (++state.stepSizeUpdateCount + 2) ** decayExponent;
  state.stepSize *= Math.exp(Math.max(-maxLogDecrease, rate * (1 - relativeLoss)));
}

/**
 * The terminal window's update. Widely varying energy errors indicate varying curvature and predict divergences, so
 * they are penalised.
 */
function refineStepSize(state: FisherState, kernel: HamiltonianKernel, settings: Settings): void {
  const { energyError, halvedFraction, divergent, divergedAtZeroDensity } = kernel;
  let loss = energyError;
  if (!divergedAtZeroDensity && state.stepSize > state.minPenalizedStepSize) {
    const perDimension = (state.fisherDivergence ?? 0) / kernel.current.position.length;
    const squareWeight = Math.min(SQUARE_WEIGHT_PER_FISHER_DIVERGENCE * perDimension, MAX_SQUARE_WEIGHT);
    loss +=
      squareWeight * energyError * energyError + HALVING_WEIGHT * halvedFraction + (divergent ? DIVERGENCE_WEIGHT : 0);
  }
  updateStepSize(state, loss / (1 - settings.adaptDelta), 1, 0.3);
}

function hasConverged(
  state: FisherState,
  { predictedSpeedup, needsMoreDraws }: MetricEstimate,
  positions: Matrix,
): boolean {
  // A standard normal needs about a third of this many steps per iteration.
  const isSlow = state.stepsSinceUpdate / state.iterationsSinceUpdate > 8 * positions.length ** 0.25;
  return (
    state.iteration >= MIN_CONVERGENCE_ITERATIONS &&
    predictedSpeedup < SPEEDUP_CHANGE_THRESHOLD * state.predictedSpeedup &&
    !(needsMoreDraws && isSlow) &&
    estimateMinEffectiveDraws(positions) * state.window.stride >= MIN_EFFECTIVE_DRAWS
  );
}

/**
 * Returns true if, on draws after iteration `since`, the current metric's Fisher divergence is no greater than its
 * diagonal part's. Side effect: sets `kernel.metric` to that diagonal.
 */
function validateMetric(kernel: HamiltonianKernel, { draws }: DrawWindow, since: number): boolean {
  if (kernel.metric.kind === "diagonal") return true;
  const heldOutDraws = draws.filter(({ iteration }) => iteration > since);
  const fullDivergence = kernel.estimateFisherDivergence(heldOutDraws);
  kernel.setMetric(createDiagonalMetric(kernel.metric.scales));
  return !(fullDivergence > kernel.estimateFisherDivergence(heldOutDraws));
}

function updateMetric(state: FisherState, kernel: HamiltonianKernel, settings: Settings): void {
  const { window, iteration } = state;
  const { metric: previous, density } = kernel;
  const rng = kernel.getRng();
  discardTransient(window, iteration);
  const sample = {
    positions: createCenteredRows(window, "position"),
    gradients: createCenteredRows(window, "gradient"),
  };
  if (!sample.positions.every((row) => dot(row, row) < MAX_SUM_OF_SQUARES)) throwUnboundedDrift(kernel);
  const stepCost = getStepCost(density);
  const budget = Math.max(MIN_BUDGET, BUDGET_FRACTION * state.totalStepCount * stepCost);
  const needsValidation = settings.metric === "auto" || iteration < state.terminalWindowStart;
  const isMetricRejected = needsValidation && !validateMetric(kernel, window, iteration - state.iterationsSinceUpdate);
  const choice = isMetricRejected ? "diagonal" : settings.metric;
  const estimate = estimateMetric(sample, previous, { choice, stepCost, budget }, rng);
  kernel.setRng(rng);
  kernel.setMetric(estimate.metric);

  const isConverged =
    (!isMetricRejected || (settings.metric === "auto" && iteration > 2 * MIN_CONVERGENCE_ITERATIONS)) &&
    hasConverged(state, estimate, sample.positions);
  if (isConverged && settings.warmup === "auto") {
    state.terminalWindowStart = iteration;
    state.length = Math.min(state.length, iteration + Math.max(MIN_TERMINAL_ITERATIONS, iteration >> 1));
  }
  const change = Math.max(
    estimate.predictedSpeedup / state.predictedSpeedup,
    state.predictedSpeedup / estimate.predictedSpeedup,
  );
  const isMajorChange = iteration < EARLY_ITERATIONS || change > SPEEDUP_CHANGE_THRESHOLD;
  if (isMajorChange) state.stepSize = searchStepSize(state.stepSize, kernel);
  state.stepSizeUpdateCount = isMajorChange ? 0 : 4;
  state.predictedSpeedup = estimate.predictedSpeedup;
  state.stepsSinceUpdate = state.iterationsSinceUpdate = 0;
  state.maxDepth = Math.min(settings.maxTreedepth, getEarlyMaxDepth(iteration));
  const growthFactor = isConverged ? CONVERGED_GROWTH_FACTOR : UPDATE_GROWTH_FACTOR;
  const nextIteration = Math.ceil(iteration * growthFactor);
  state.nextMetricUpdate =
    nextIteration * Math.sqrt(growthFactor) > state.terminalWindowStart ? state.terminalWindowStart : nextIteration;
}

export const FISHER_STRATEGY: AdaptationStrategy<FisherState> = { createState, update: updateState };
