// What a solver's forward loop consults at each step: the limiter and the monitor, if there are any.

import type { Interpolant, StepMonitor } from "./solver.js";
import type { StepLimiter } from "./step-limiter.js";

export class StepObserver {
  readonly hasMonitor: boolean;

  /** `interpolate` evaluates the solver's last step. */
  constructor(
    private readonly limiter: StepLimiter | undefined,
    private readonly monitor: StepMonitor | undefined,
    private readonly interpolate: Interpolant,
  ) {
    this.hasMonitor = monitor !== undefined;
  }

  /** Returns the latest time at which a step from t may end. */
  getStepLimit(t: number, end: number): number {
    return this.limiter ? this.limiter.getLimit(t) : end;
  }

  /** Returns true to end the solve. Call it only if `hasMonitor`. */
  checkStep(end: number, nextOutputTime: number): boolean {
    return this.monitor!.checkStep(end, nextOutputTime, this.interpolate);
  }
}
