// Limited-memory BFGS (Nocedal and Wright, "Numerical Optimization", algorithm 7.4).
import { addScaled, dot, scaleVector } from "../linalg/vector.js";
import { Optimizer, OPTIMIZER_DEFAULTS, type Objective, type OptimizerSettings } from "./optimizer.js";

export interface LbfgsSettings extends OptimizerSettings {
  /** The number of steps from which the curvature is estimated. */
  readonly historySize: number;
}

export const LBFGS_DEFAULTS: LbfgsSettings = { ...OPTIMIZER_DEFAULTS, historySize: 5 };

/** A step `s`, the decrease `y` in the gradient over it, and their dot product `sy`, which is positive. */
export interface CurvaturePair {
  readonly s: Float64Array;
  readonly y: Float64Array;
  readonly sy: number;
}

export class Lbfgs extends Optimizer {
  /** In order from oldest to newest. The arrays are reused. */
  readonly history: CurvaturePair[] = [];
  private readonly historySize: number;
  private readonly weights: number[] = [];

  constructor(
    objective: Objective,
    start: Float64Array,
    settings: Partial<LbfgsSettings> = {},
    getMaxStep?: (position: Float64Array, direction: Float64Array) => number,
  ) {
    super(objective, start, settings, getMaxStep);
    this.historySize = settings.historySize ?? LBFGS_DEFAULTS.historySize;
  }

  protected get hasCurvature(): boolean {
    return this.history.length > 0;
  }

  protected discardCurvature(): void {
    this.history.length = 0;
  }

  protected recordStep(): void {
    const { history, position } = this;
    const oldest = history.length === this.historySize ? history.shift() : undefined;
    const { s, y } = oldest ?? { s: position.slice(), y: position.slice() };
    s.set(this.positionChange);
    y.set(this.gradientDecrease);
    const sy = dot(s, y);
    if (sy > 0) history.push({ s, y, sy });
  }

  /** The two-loop recursion. */
  protected applyInverseCurvature(x: Float64Array): void {
    const { history, weights } = this;
    for (let k = history.length - 1; k >= 0; k--) {
      const { s, y, sy } = history[k];
      weights[k] = dot(s, x) / sy;
      addScaled(x, x, -weights[k], y);
    }
    const latest = history[history.length - 1];
    const scale = latest.sy / dot(latest.y, latest.y);
    scaleVector(x, scale);
    for (let k = 0; k < history.length; k++) {
      const { s, y, sy } = history[k];
      addScaled(x, x, weights[k] - dot(y, x) / sy, s);
    }
  }
}
