// A pilot is the first iterations of the default warmup, with a diagonal metric. Unlike an optimiser it stays in a
// wide mode that has a narrow one inside it, so its draws show where a chain from the same point would go.
import { AdaptationError } from "../adaptation-error.js";
import type { WarmupDraw } from "../adaptation/draw-window.js";
import { FISHER_STRATEGY, type FisherState } from "../adaptation/fisher-adaptation.js";
import type { Metric } from "../metric.js";
import type { Settings } from "../settings.js";
import type { HamiltonianKernel } from "../transition-kernel.js";
import type { Candidate, LocalMode } from "./mode-search.js";

/** Three standard deviations of a normal posterior's log density, with an allowance for its skew. */
export const getLogDensityTolerance = (dimension: number): number => 2 + 3 * Math.sqrt(dimension / 2);

/** Mean log density plus entropy. Each scale is the geometric mean of sd(position) and 1 / rms(gradient). */
function estimateLogMass(draws: readonly WarmupDraw[], meanLogDensity: number): number {
  const dimension = draws[0].position.length;
  let logMass = meanLogDensity + dimension / 2;
  for (let i = 0; i < dimension; i++) {
    let sum = 0;
    let squares = 0;
    let gradientSquares = 0;
    for (const { position, gradient } of draws) {
      const offset = position[i] - draws[0].position[i];
      sum += offset;
      squares += offset * offset;
      gradientSquares += gradient[i] * gradient[i];
    }
    const centeredSquares = squares - (sum * sum) / draws.length;
    logMass +=
      gradientSquares > 0
        ? 0.25 * Math.log(centeredSquares / gradientSquares)
        : 0.5 * Math.log(centeredSquares / draws.length);
  }
  return logMass < Infinity ? logMass : -Infinity;
}

export class Pilot implements Candidate {
  /** The latest draw. */
  readonly position: Float64Array;
  /** The draws after the initial transient. Empty if adaptation failed. */
  draws: readonly WarmupDraw[] = [];
  meanLogDensity = -Infinity;
  /** The mode to which L-BFGS converges from here, if it is known. */
  mode: LocalMode | undefined;
  private logMassFromDraws = -Infinity;
  private readonly settings: Settings;
  private state: { readonly adaptation: FisherState; readonly metric: Metric } | undefined;

  /** Pilots share `kernel`, and each overwrites its position and metric. */
  constructor(
    start: Float64Array,
    private readonly kernel: HamiltonianKernel,
    settings: Settings,
  ) {
    this.position = start.slice();
    this.settings = { ...settings, metric: "diagonal", warmup: 1000, inverseMetric: undefined, stepSize: undefined };
  }

  get logMass(): number {
    return Math.max(...this.getLogMassEstimates());
  }

  get lowerLogMass(): number {
    return Math.min(...this.getLogMassEstimates());
  }

  /** Uses the same estimator for both pilots, so that its bias cancels: Laplace's approximation if both have one. */
  getLogMassRatio(other: Pilot): number {
    const [estimates, otherEstimates] = [this.getLogMassEstimates(), other.getLogMassEstimates()];
    const index = Math.min(estimates.length, otherEstimates.length) - 1;
    return estimates[index] - otherEstimates[index];
  }

  /** The draws miss correlations, and Laplace's approximation misses skew, so either may be the better estimate. */
  private getLogMassEstimates(): number[] {
    const { mode, logMassFromDraws } = this;
    const isLaplaceValid = mode?.hasFullHessian && logMassFromDraws > -Infinity && !this.isFarBelow(mode);
    return isLaplaceValid ? [logMassFromDraws, mode.logMass] : [logMassFromDraws];
  }

  /**
   * Whether `meanLogDensity` is too low for a normal around the mode, which may then be a narrow one inside the
   * pilot's.
   */
  isFarBelow({ logDensity }: LocalMode): boolean {
    const dimension = this.position.length;
    return this.meanLogDensity < logDensity - dimension / 2 - getLogDensityTolerance(dimension);
  }

  /** Continues to the first estimate of the metric at or after `iteration`. */
  runUntil(iteration: number): this {
    if (this.state && this.state.adaptation.iteration >= iteration) return this;
    try {
      const draws = (this.draws = this.runIterations(iteration));
      this.position.set(this.kernel.current.position);
      this.meanLogDensity = draws.reduce((sum, { logDensity }) => sum + logDensity, 0) / draws.length;
      this.logMassFromDraws = estimateLogMass(draws, this.meanLogDensity);
    } catch (error) {
      // The chain's own warmup reports the error, if it is not particular to this region.
      if (!(error instanceof AdaptationError)) throw error;
      this.draws = [];
      this.logMassFromDraws = -Infinity;
    }
    return this;
  }

  private runIterations(iteration: number): WarmupDraw[] {
    const { kernel, settings, state } = this;
    kernel.setPosition(this.position);
    if (state) kernel.setMetric(state.metric);
    const adaptation =
      state?.adaptation ??
      FISHER_STRATEGY.createState({ iteration: 0, length: 1000, stepSize: 0, maxDepth: 0 }, kernel, settings);
    while (adaptation.iteration < iteration || adaptation.iterationsSinceUpdate > 0) {
      kernel.transition(adaptation);
      adaptation.iteration++;
      FISHER_STRATEGY.update(adaptation, kernel, settings);
    }
    this.state = { adaptation, metric: kernel.metric };
    return adaptation.window.draws;
  }
}
