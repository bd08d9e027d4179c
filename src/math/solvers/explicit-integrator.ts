// The forward loop of the explicit methods. For a gradient, it records the solution as a polynomial on each step.

import { copyElements } from "../linalg/vector.js";
import type { i32 } from "../portable.js";
import { createMaxStepsRejection, MIN_RELATIVE_TOLERANCE, type Controls } from "./controls.js";
import type { StepObserver } from "./step-observer.js";
import type { RightHandSide, Stepper } from "./stepper.js";
import type { System } from "./system.js";
import { Tape } from "./tape.js";
import { HEADER_LENGTH, interpolateStep, STEP_HEADER_LENGTH } from "./trajectory.js";

/**
 * Stan also controls the error of the sensitivities, which makes its states more accurate than its tolerances require.
 */
const TOLERANCE_FACTOR = 0.25;

export class StateRightHandSide<OdeSystem extends System> implements RightHandSide {
  readonly size: i32;
  readonly state: Float64Array;

  constructor(private readonly system: OdeSystem) {
    this.size = system.output.length;
    this.state = system.input.subarray(1, system.input.length);
  }

  evaluate(t: number, result: Float64Array): void {
    const { system } = this;
    system.input[0] = t;
    system.evaluate();
    copyElements(system.output, 0, result, 0, result.length);
  }
}

export class ExplicitIntegrator {
  readonly tape: Tape;

  constructor(readonly stepper: Stepper) {
    this.tape = new Tape(STEP_HEADER_LENGTH + stepper.coefficientCount * stepper.y.length);
  }

  /** Fills `states`, and if `recordsSteps` leaves the recording in `tape`. */
  integrate(
    y0: Float64Array,
    t0: number,
    times: Float64Array,
    controls: Controls,
    states: Float64Array,
    recordsSteps: boolean,
    observer: StepObserver,
  ): void {
    const { stepper, tape } = this;
    const n = y0.length;
    const end = times[times.length - 1];
    copyElements(y0, 0, stepper.y, 0, n);
    stepper.relativeTolerance = Math.max(TOLERANCE_FACTOR * controls.relativeTolerance, MIN_RELATIVE_TOLERANCE);
    stepper.absoluteTolerances.fill(TOLERANCE_FACTOR * controls.absoluteTolerance);
    stepper.start(t0, times[0] - t0);
    tape.length = HEADER_LENGTH;
    for (let k = 0, stepCount = 0; k < times.length;) {
      if (controls.maxSteps < ++stepCount) throw createMaxStepsRejection(times[k], controls.maxSteps);
      const start = stepper.t;
      stepper.advance(observer.getStepLimit(start, end));
      if (!recordsSteps) {
        if (stepper.t < times[k] && !observer.hasMonitor) continue;
        tape.length = HEADER_LENGTH;
      }
      const offset = tape.appendStep();
      const { data } = tape;
      data[offset] = start;
      data[offset + 1] = stepper.lastStepSize;
      data[offset + 2] = stepper.writePolynomial(data, offset + STEP_HEADER_LENGTH);
      for (; k < times.length && times[k] <= stepper.t; k++, stepCount = 0) {
        interpolateStep(data, offset, stepper.coefficientCount, times[k], states, k * n, n);
      }
      if (observer.hasMonitor && observer.checkStep(stepper.t, k < times.length ? times[k] : end)) break;
    }
    tape.data[0] = Math.max(controls.relativeTolerance, MIN_RELATIVE_TOLERANCE);
    tape.data[1] = controls.absoluteTolerance;
    tape.data[2] = controls.maxSteps;
  }
}
