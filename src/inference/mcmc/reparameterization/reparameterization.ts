// Learns a chain's coordinates during the default warmup. Before some of the metric's estimates it fits the maps afresh,
// and moves the kernel and the window of draws to the new coordinates. After the last estimate they are fixed.
import type { ReparameterizedVariable } from "../../../posterior/draws/chain-statistics.js";
import { EvaluationError } from "../../../support/errors.js";
import type { Point } from "../../density/point.js";
import { discardTransient, type WarmupDraw } from "../adaptation/draw-window.js";
import type { FisherState } from "../adaptation/fisher-adaptation.js";
import type { CoordinateAdaptation } from "../adaptation/warmup.js";
import { createDiagonalMetric } from "../metric.js";
import type { HamiltonianKernel } from "../transition-kernel.js";
import { estimateDiagonalTuning } from "./diagonal-tuning.js";
import { createMap, selectMaps, type FittedMap, type Selection } from "./select-maps.js";
import type { TransformedDensity } from "./transformed-density.js";

const FIRST_FIT_ITERATION = 20;
/** An earlier fit costs more than it gains, so it is made only if fewer than two later ones may follow. */
const PREFERRED_FIT_ITERATION = 48;
/** The minimum ratio between the iterations of consecutive fits. */
const FIT_GROWTH_FACTOR = 1.9;
/** Nearer than this to the metric's normal, a posterior gains from no map, so none is fitted. */
const MIN_FISHER_DIVERGENCE = 0.2;
/** Frequencies are estimated from the mean curvature, which varies in the coordinates of a model that needs maps. */
const STEP_SIZE_MARGIN = 0.5;

/** What a chain reports in place of the values of its transformed dynamics. */
export interface ModelTuning {
  /** The diagonal metric that suits the model's coordinates, and the factor on the step size with it. */
  readonly scales: Float64Array;
  readonly stepSizeRatio: number;
  /** Added to the energy, so that its mean is about the same in chains with different maps. */
  readonly meanLogJacobian: number;
}

/** Plain data. */
export interface ReparameterizationState {
  fittedMaps: readonly FittedMap[];
  nextFitIteration: number;
  /** While there are maps, the draws of the latest fit in the model's coordinates. */
  modelDraws: readonly WarmupDraw[];
  /** Defined while there are maps. */
  modelTuning: ModelTuning | undefined;
}

const describeLatentGroups = (fittedMaps: readonly FittedMap[]): string =>
  JSON.stringify(fittedMaps.flatMap(({ kind, variables }) => (kind === "conditional" ? variables : [])));

export class Reparameterization implements CoordinateAdaptation {
  /** Pass `state` to resume from a checkpoint. */
  constructor(
    private readonly density: TransformedDensity,
    readonly state: ReparameterizationState = {
      fittedMaps: [],
      nextFitIteration: FIRST_FIT_ITERATION,
      modelDraws: [],
      modelTuning: undefined,
    },
  ) {
    density.maps = state.fittedMaps.map((fittedMap) => createMap(density.model, fittedMap));
  }

  get variables(): ReparameterizedVariable[] {
    return this.state.fittedMaps.flatMap(({ variables }) => variables);
  }

  mapToModel(point: Readonly<Point>): Omit<Point, "gradient"> {
    const position = point.position.slice();
    return { position, logDensity: point.logDensity - this.density.mapToModel(point.position, position) };
  }

  private mapDrawToModel(draw: WarmupDraw): WarmupDraw {
    const { position, logDensity } = this.mapToModel(draw);
    const result = { iteration: draw.iteration, logDensity, position, gradient: draw.gradient.slice() };
    if (this.density.maps.length > 0) this.density.evaluateProbe(result);
    return result;
  }

  reset(iteration: number): void {
    this.density.maps = [];
    Object.assign(this.state, { fittedMaps: [], modelDraws: [], modelTuning: undefined });
    this.state.nextFitIteration = iteration + FIRST_FIT_ITERATION;
  }

  update(warmup: FisherState, kernel: HamiltonianKernel): void {
    const { state, density } = this;
    const { iteration, window } = warmup;
    if (iteration > warmup.terminalWindowStart) state.modelDraws = [];
    if (iteration !== warmup.nextMetricUpdate || iteration < state.nextFitIteration) return;
    // Only a metric that has converged is left alone for so long, and the maps have then converged too.
    if (2 * warmup.iterationsSinceUpdate > iteration) return;
    const hasLaterFit =
      iteration <= PREFERRED_FIT_ITERATION && warmup.terminalWindowStart >= 2 * PREFERRED_FIT_ITERATION;
    if (hasLaterFit && iteration < PREFERRED_FIT_ITERATION) return;
    state.nextFitIteration = iteration * FIT_GROWTH_FACTOR;
    // These draws follow the metric's latest estimate, so it cannot have overfitted them.
    const heldOutDraws = window.draws.filter((draw) => draw.iteration >= iteration - warmup.iterationsSinceUpdate);
    if (density.maps.length === 0 && kernel.estimateFisherDivergence(heldOutDraws) < MIN_FISHER_DIVERGENCE) return;
    discardTransient(window, iteration);
    const knownDraws = new Map(state.modelDraws.map((draw) => [draw.iteration, draw]));
    const { position, gradient, logDensity } = kernel.current;
    const modelDraws = [...window.draws, { iteration, position, gradient, logDensity }].map(
      (draw) => knownDraws.get(draw.iteration) ?? this.mapDrawToModel(draw),
    );
    const selection = this.trySelectMaps(modelDraws, hasLaterFit);
    if (!selection || (selection.fittedMaps.length === 0 && state.fittedMaps.length === 0)) return;

    const { fittedMaps, draws } = selection;
    const tuning = estimateDiagonalTuning(draws);
    window.draws = draws.slice(0, -1);
    kernel.setPosition(draws.at(-1)!.position);
    kernel.setMetric(createDiagonalMetric(tuning.scales));
    // The next estimate of the metric then counts as a major change, so warmup continues.
    if (describeLatentGroups(fittedMaps) !== describeLatentGroups(state.fittedMaps)) warmup.predictedSpeedup = 0;
    const modelTuning = density.maps.length > 0 ? estimateDiagonalTuning(modelDraws) : undefined;
    state.fittedMaps = fittedMaps;
    state.modelDraws = modelTuning ? modelDraws : [];
    state.modelTuning = modelTuning && {
      scales: modelTuning.scales,
      stepSizeRatio: STEP_SIZE_MARGIN * (Math.min(1, tuning.maxFrequency / modelTuning.maxFrequency) || 1),
      meanLogJacobian:
        draws.reduce((sum, draw, k) => sum + draw.logDensity - modelDraws[k].logDensity, 0) / draws.length,
    };
  }

  /** Returns undefined, and keeps the current maps, if the program fails at a point that only the fit visits. */
  private trySelectMaps(modelDraws: readonly WarmupDraw[], isPreliminary: boolean): Selection | undefined {
    const { density } = this;
    const { maps } = density;
    const rejections = density.rejections.drain();
    try {
      return selectMaps(density, modelDraws, isPreliminary);
    } catch (error) {
      if (!(error instanceof EvaluationError)) throw error;
      density.maps = maps;
      return undefined;
    } finally {
      density.rejections.drain();
      for (const count of rejections) density.rejections.add(count);
    }
  }
}
