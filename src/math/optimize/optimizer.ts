// What the optimizers share: each step is a line search along the gradient times an estimate of the inverse of the
// negative Hessian (Nocedal and Wright, "Numerical Optimization", algorithms 3.5 and 3.6), with Stan's convergence tests.
import { addScaled, dot, norm } from "../linalg/vector.js";

/** Fills `gradient`, and returns the log density: -Infinity where the model rejects the position. */
export type Objective = (position: Float64Array, gradient: Float64Array) => number;

export interface OptimizerSettings {
  /** The length of the first trial step, as a multiple of the gradient. */
  readonly initAlpha: number;
  /** Converged if the log density changes by less than this. */
  readonly tolObj: number;
  /** Converged if the relative change in the log density is less than this many machine epsilons. */
  readonly tolRelObj: number;
  /** Converged if the gradient's norm is less than this. */
  readonly tolGrad: number;
  /** Converged if the predicted relative increase in the log density is less than this many machine epsilons. */
  readonly tolRelGrad: number;
  /** Converged if a step's norm is less than this. */
  readonly tolParam: number;
}

export const OPTIMIZER_DEFAULTS: OptimizerSettings = {
  initAlpha: 0.001,
  tolObj: 1e-12,
  tolRelObj: 1e4,
  tolGrad: 1e-8,
  tolRelGrad: 1e7,
  tolParam: 1e-8,
};

export type Convergence = "tolObj" | "tolRelObj" | "tolGrad" | "tolRelGrad" | "tolParam";

/** A step size `alpha`, with the objective's value and directional derivative there. */
interface LineSearchPoint {
  readonly alpha: number;
  readonly value: number;
  readonly slope: number;
}

// The strong Wolfe conditions.
const SUFFICIENT_INCREASE = 1e-4;
const MAX_SLOPE_RATIO = 0.9;
const MAX_LINE_SEARCH_TRIALS = 60;
const EXPANSION_FACTOR = 10;

/**
 * Returns the step size that maximizes the cubic through two points, clamped away from both. If `other` has no finite
 * value, the result is near `best`.
 */
function interpolateCubic(best: LineSearchPoint, other: LineSearchPoint): number {
  const width = other.alpha - best.alpha;
  const bestSlope = best.slope * width;
  const otherSlope = other.slope * width;
  const theta = bestSlope + otherSlope - 3 * (other.value - best.value);
  const root = Math.sqrt(theta * theta - bestSlope * otherSlope);
  const fraction = 1 - (root + theta - otherSlope) / (2 * root + bestSlope - otherSlope);
  return best.alpha + width * (Number.isFinite(fraction) ? Math.min(Math.max(fraction, 0.02), 0.9) : 0.2);
}

/** Maximizes a log density, one step at a time. A subclass supplies the estimate of the curvature. */
export abstract class Optimizer {
  // The arrays are reused.
  readonly position: Float64Array;
  readonly gradient: Float64Array;
  value: number;
  /** The latest line search's accepted multiple of its direction. */
  alpha = NaN;
  /** The multiple that it tried first. */
  initialAlpha = NaN;
  /** The latest step. */
  readonly positionChange: Float64Array;
  /** The decrease in the gradient over the latest step. */
  protected readonly gradientDecrease: Float64Array;
  private readonly settings: OptimizerSettings;
  private readonly direction: Float64Array;
  private readonly trialPosition: Float64Array;
  private readonly trialGradient: Float64Array;
  private improvement = Infinity;
  private stepLength = Infinity;

  /**
   * The objective and its gradient must be finite at `start`. `getMaxStep` limits a step, as a multiple of `direction`.
   */
  constructor(
    protected readonly objective: Objective,
    start: Float64Array,
    settings: Partial<OptimizerSettings> = {},
    private readonly getMaxStep?: (position: Float64Array, direction: Float64Array) => number,
  ) {
    this.settings = { ...OPTIMIZER_DEFAULTS, ...settings };
    this.position = start.slice();
    this.gradient = new Float64Array(start.length);
    this.value = objective(this.position, this.gradient);
    this.direction = this.gradient.slice();
    this.trialPosition = start.slice();
    this.trialGradient = start.slice();
    this.positionChange = new Float64Array(start.length);
    this.gradientDecrease = start.slice();
  }

  /** Without an estimate of the curvature, a step follows the gradient. */
  protected abstract get hasCurvature(): boolean;

  protected abstract discardCurvature(): void;

  /** Updates the estimate from `positionChange` and `gradientDecrease`. */
  protected abstract recordStep(): void;

  /** Multiplies `x` in place by the estimated inverse of the negative Hessian. Requires `hasCurvature`. */
  protected abstract applyInverseCurvature(x: Float64Array): void;

  /** Work that must precede each `step`, and that is long enough to need interrupting. */
  prepareStep?(): Generator<void, void, unknown>;

  /** Returns false if no point improves the objective, even in the direction of the gradient. */
  step(): boolean {
    let value = this.searchLine();
    if (value === undefined && this.hasCurvature) {
      this.discardCurvature();
      this.updateDirection();
      value = this.searchLine();
    }
    if (value === undefined) return false;
    addScaled(this.positionChange, this.trialPosition, -1, this.position);
    addScaled(this.gradientDecrease, this.gradient, -1, this.trialGradient);
    this.stepLength = norm(this.positionChange);
    this.position.set(this.trialPosition);
    this.gradient.set(this.trialGradient);
    this.improvement = value - this.value;
    this.value = value;
    this.recordStep();
    this.updateDirection();
    return true;
  }

  protected updateDirection(): void {
    this.direction.set(this.gradient);
    if (this.hasCurvature) this.applyInverseCurvature(this.direction);
  }

  /** Returns the first tolerance that the latest step met. */
  checkConvergence(): Convergence | undefined {
    const { tolObj, tolRelObj, tolGrad, tolRelGrad, tolParam } = this.settings;
    const roundingError = Number.EPSILON * Math.max(Math.abs(this.value), 1);
    if (this.improvement < tolObj) return "tolObj";
    if (norm(this.gradient) < tolGrad) return "tolGrad";
    if (this.stepLength < tolParam) return "tolParam";
    if (this.improvement < tolRelObj * roundingError) return "tolRelObj";
    return this.hasCurvature && dot(this.gradient, this.direction) < tolRelGrad * roundingError
      ? "tolRelGrad"
      : undefined;
  }

  private tryStep(alpha: number): LineSearchPoint {
    this.alpha = alpha;
    addScaled(this.trialPosition, this.position, alpha, this.direction);
    const value = this.objective(this.trialPosition, this.trialGradient);
    const slope = dot(this.trialGradient, this.direction);
    return Number.isFinite(value + slope) ? { alpha, value, slope } : { alpha, value: -Infinity, slope: NaN };
  }

  /** Stores an improved point in `trialPosition` and `trialGradient`, and returns its log density. */
  private searchLine(): number | undefined {
    const start: LineSearchPoint = { alpha: 0, value: this.value, slope: dot(this.gradient, this.direction) };
    if (!(start.slope > 0)) return undefined;
    let best = start;
    // If it is defined, a maximum lies between it and `best`.
    let bracketEnd: LineSearchPoint | undefined;
    // The first step is limited to a norm of 10: far from the mode, the gradient can be too large for backtracking to
    // undo.
    let alpha = this.hasCurvature ? 1 : Math.min(this.settings.initAlpha, 10 / norm(this.direction));
    this.initialAlpha = alpha;
    const maxAlpha = this.getMaxStep?.(this.position, this.direction) ?? Infinity;
    for (let trialCount = 0; trialCount < MAX_LINE_SEARCH_TRIALS; trialCount++) {
      alpha = Math.min(alpha, maxAlpha);
      const trial = this.tryStep(alpha);
      if (trial.value < start.value + SUFFICIENT_INCREASE * alpha * start.slope || trial.value <= best.value)
        bracketEnd = trial;
      else if (Math.abs(trial.slope) <= MAX_SLOPE_RATIO * start.slope || alpha === maxAlpha) return trial.value;
      else {
        if (trial.slope * (alpha - best.alpha) < 0) bracketEnd = best;
        best = trial;
      }
      if (bracketEnd && Math.abs(bracketEnd.alpha - best.alpha) * start.slope <= Number.EPSILON * Math.abs(start.value))
        break;
      alpha = bracketEnd ? interpolateCubic(best, bracketEnd) : EXPANSION_FACTOR * alpha;
    }
    // At the boundary of the support the curvature condition cannot be met, so any improvement is accepted.
    return best === start ? undefined : this.tryStep(best.alpha).value;
  }
}
