// Stan's adaptation. Dual averaging tunes the step size throughout (Hoffman and Gelman 2014, section 3.2). Between an
// initial and a terminal buffer, windows of doubling length each estimate the posterior's variances or covariance,
// which become the inverse metric.
import { createMatrix, type Matrix } from "../../../math/linalg/matrix.js";
import { axpy } from "../../../math/linalg/vector.js";
import type { AdaptationState, AdaptationStrategy } from "../adaptation.js";
import { throwUnboundedDrift } from "../improper-posterior.js";
import { createDenseMetric, createDiagonalMetric, createOnesVector, type Metric } from "../metric.js";
import type { Settings } from "../settings.js";
import { STAN_CONSTANTS } from "../stan-constants.js";
import type { HamiltonianKernel } from "../transition-kernel.js";
import { searchStepSize } from "./step-size.js";

/** A shorter warmup tunes the step size alone. */
const MIN_METRIC_WARMUP_LENGTH = 20;
/** Dual averaging starts at 10 times the searched step size, and its average needs this many iterations to recover. */
const MIN_AVERAGED_ITERATIONS = 20;

/** Returns the iterations at which the metric's windows start and end. */
export function computeWindowBounds(warmup: number, { initBuffer, termBuffer, window } = STAN_CONSTANTS): number[] {
  if (warmup < MIN_METRIC_WARMUP_LENGTH || window === 0) return [];
  // A variance needs two draws.
  window = Math.max(window, 2);
  if (warmup < initBuffer + window + termBuffer) return [Math.floor(0.15 * warmup), warmup - Math.floor(0.1 * warmup)];
  const lastBound = warmup - termBuffer;
  // Stan would end with a window shorter than the first, down to a single draw.
  if (lastBound < initBuffer + 2 * window) return [initBuffer, lastBound];
  const windowBounds = [initBuffer, initBuffer + window];
  for (let end = windowBounds[1], length = 2 * window; end < lastBound; length *= 2) {
    // A window absorbs the remaining iterations if they are too few for the next window.
    end = end + 3 * length > lastBound ? lastBound : end + length;
    windowBounds.push(end);
  }
  return windowBounds;
}

interface DualAveragingState {
  count: number;
  meanAcceptanceError: number;
  meanLogStepSize: number;
  readonly shrinkageTarget: number;
}

const createDualAveragingState = (initialStepSize: number): DualAveragingState => ({
  count: 0,
  meanAcceptanceError: 0,
  meanLogStepSize: 0,
  shrinkageTarget: Math.log(10 * initialStepSize),
});

/** Returns the next step size. `acceptanceError` is `adaptDelta` minus the latest acceptance. */
function updateDualAveraging(dualAveraging: DualAveragingState, acceptanceError: number, settings: Settings): number {
  const { gamma = STAN_CONSTANTS.gamma, kappa = STAN_CONSTANTS.kappa, t0 = STAN_CONSTANTS.t0 } = settings;
  const count = ++dualAveraging.count;
  dualAveraging.meanAcceptanceError += (acceptanceError - dualAveraging.meanAcceptanceError) / (count + t0);
  const logStepSize = dualAveraging.shrinkageTarget - (dualAveraging.meanAcceptanceError * Math.sqrt(count)) / gamma;
  dualAveraging.meanLogStepSize += (logStepSize - dualAveraging.meanLogStepSize) * count ** -kappa;
  return Math.exp(logStepSize);
}

/** Welford's running sums. `products` is one row of squares, or the full matrix if `isDense`. */
interface Moments {
  count: number;
  readonly isDense: boolean;
  readonly means: Float64Array;
  readonly deviations: Float64Array;
  readonly products: Matrix;
}

function createMoments(dimension: number, isDense: boolean): Moments {
  const [means, deviations] = createMatrix(2, dimension);
  return { count: 0, isDense, means, deviations, products: createMatrix(isDense ? dimension : 1, dimension) };
}

function updateMoments(moments: Moments, position: Float64Array): void {
  const { isDense, means, deviations, products } = moments;
  const weight = 1 / ++moments.count;
  for (let i = 0; i < means.length; i++) deviations[i] = position[i] - means[i];
  axpy(means, weight, deviations);
  for (let i = 0; i < means.length; i++)
    if (isDense) axpy(products[i], (1 - weight) * deviations[i], deviations);
    else products[0][i] += (1 - weight) * deviations[i] * deviations[i];
}

/** The estimate is shrunk towards 0.001 times the identity, with the weight of five draws. */
function estimateRegularizedMetric({ count, isDense, means, products }: Moments): Metric | undefined {
  const shrunk = products.map((row, i) =>
    row.map((sum, j) => ((count * sum) / (count - 1) + (!isDense || i === j ? 5e-3 : 0)) / (count + 5)),
  );
  if (isDense) return createDenseMetric(createOnesVector(means.length), shrunk);
  return shrunk[0].every(Number.isFinite) ? createDiagonalMetric(shrunk[0].map(Math.sqrt)) : undefined;
}

export interface StanState extends AdaptationState {
  readonly method: "stan";
  readonly windowBounds: number[];
  dualAveraging: DualAveragingState;
  moments: Moments;
}

function createState(base: AdaptationState, kernel: HamiltonianKernel, settings: Settings): StanState {
  const { metric, stepSize = 1 } = settings;
  const windowBounds = metric === "unit" ? [] : computeWindowBounds(base.length, { ...STAN_CONSTANTS, ...settings });
  // After a restart, a window needs two more draws for a variance.
  while (windowBounds[1] < base.iteration + 2) windowBounds.shift();
  return {
    ...base,
    method: "stan",
    stepSize: searchStepSize(stepSize, kernel),
    windowBounds,
    dualAveraging: createDualAveragingState(stepSize),
    moments: createMoments(kernel.current.position.length, metric === "dense"),
  };
}

function updateState(state: StanState, kernel: HamiltonianKernel, settings: Settings): void {
  const { windowBounds, moments, iteration } = state;
  state.stepSize = updateDualAveraging(state.dualAveraging, settings.adaptDelta - kernel.acceptance, settings);
  if (windowBounds.length > 1 && iteration > windowBounds[0]) updateMoments(moments, kernel.current.position);
  if (iteration === windowBounds[1]) {
    kernel.setMetric(estimateRegularizedMetric(moments) ?? throwUnboundedDrift(kernel));
    state.stepSize = searchStepSize(state.stepSize, kernel);
    state.dualAveraging = createDualAveragingState(state.stepSize);
    state.moments = createMoments(moments.means.length, moments.isDense);
    windowBounds.shift();
  }
  if (iteration === state.length) finalizeStepSize(state, kernel, settings);
}

/** Sets the step size for sampling, after extra transitions if too few have used the final metric. */
function finalizeStepSize(state: StanState, kernel: HamiltonianKernel, settings: Settings): void {
  const { dualAveraging } = state;
  while (dualAveraging.count < MIN_AVERAGED_ITERATIONS) {
    kernel.transition(state);
    state.stepSize = updateDualAveraging(dualAveraging, settings.adaptDelta - kernel.acceptance, settings);
  }
  state.stepSize = Math.exp(dualAveraging.meanLogStepSize);
}

export const STAN_STRATEGY: AdaptationStrategy<StanState> = { createState, update: updateState };
