// Adams-Bashforth-Moulton with variable step and order, by divided differences of y' (Shampine and Gordon 1975). At
// order k, the predictor integrates the polynomial through the last k derivatives, and the corrector adds the new one.

import { copyElements } from "../linalg/vector.js";
import { Stepper, type RightHandSide } from "./stepper.js";

const MAX_ORDER = 11;
const LEVEL_COUNT = MAX_ORDER + 2;

export class AdamsStepper extends Stepper {
  private order = 1;
  private lastOrder = 1;
  /** The number of valid levels in `differences`. */
  private knownLevelCount = 1;
  /** Past times, latest first. */
  private readonly times = new Float64Array(LEVEL_COUNT);
  /** For each component, the divided differences of its derivative over `times`. */
  private readonly differences: Float64Array;
  /** `differences`, extended by the predicted derivative at the end of the attempted step. */
  private readonly trialDifferences: Float64Array;
  /** Row j: the coefficients, in the fraction of the step, of the product of (t - times[m]) for m below j. */
  private readonly basis = new Float64Array(LEVEL_COUNT * LEVEL_COUNT);
  /** The integral of each row over the step. */
  private readonly integrals = new Float64Array(LEVEL_COUNT);
  /** 1 / (next - times[m]) */
  private readonly inverseGaps = new Float64Array(LEVEL_COUNT);
  private readonly reciprocals = new Float64Array(LEVEL_COUNT).map((_, m) => 1 / (m + 1));
  /** The state at the start of the last step, and the differences that the step integrated. */
  private readonly lastStartState: Float64Array;
  private readonly lastDifferences: Float64Array;

  constructor(rightHandSide: RightHandSide) {
    super(rightHandSide, LEVEL_COUNT);
    this.differences = new Float64Array(LEVEL_COUNT * rightHandSide.size);
    this.trialDifferences = new Float64Array(LEVEL_COUNT * rightHandSide.size);
    this.lastDifferences = new Float64Array(LEVEL_COUNT * rightHandSide.size);
    this.lastStartState = new Float64Array(rightHandSide.size);
  }

  override start(t: number, span: number): void {
    super.start(t, span);
    this.h *= Math.sqrt(this.relativeTolerance);
    this.order = this.knownLevelCount = 1;
    this.times[0] = t;
    for (let i = 0; i < this.y.length; i++) this.differences[i * LEVEL_COUNT] = this.derivative[i];
  }

  protected attemptStep(next: number): number {
    const { rightHandSide, y, order, differences, trialDifferences, integrals } = this;
    const { state, size } = rightHandSide;
    this.integrateBasis(next);
    for (let i = 0; i < size; i++) {
      let increment = 0;
      for (let j = order - 1; j >= 0; j--) increment += differences[i * LEVEL_COUNT + j] * integrals[j];
      state[i] = y[i] + increment;
    }
    rightHandSide.evaluate(next, this.derivative);
    this.extendDifferences(trialDifferences);
    for (let i = 0; i < size; i++) state[i] += trialDifferences[i * LEVEL_COUNT + order] * integrals[order];
    const error = this.estimateError(order);
    if (!(error < Infinity)) return NaN;
    // The corrected point may be outside the system's domain although the predicted one was not.
    rightHandSide.evaluate(next, this.derivative);
    for (let i = 0; i < size; i++) if (!Number.isFinite(this.derivative[i])) return NaN;
    return error;
  }

  private integrateBasis(next: number): void {
    const { basis, integrals, inverseGaps, reciprocals, times, t, knownLevelCount } = this;
    const h = next - t;
    basis[0] = 1;
    integrals[0] = h;
    for (let j = 1, row = LEVEL_COUNT; j <= knownLevelCount; j++, row += LEVEL_COUNT) {
      const elapsed = t - times[j - 1];
      inverseGaps[j - 1] = 1 / (h + elapsed);
      let sum = 0;
      let previousCoefficient = 0;
      for (let m = 0; m <= j; m++) {
        const coefficient = m < j ? basis[row - LEVEL_COUNT + m] : 0;
        basis[row + m] = elapsed * coefficient + h * previousCoefficient;
        sum += basis[row + m] * reciprocals[m];
        previousCoefficient = coefficient;
      }
      integrals[j] = h * sum;
    }
  }

  /** Writes the differences extended by `derivative`. `target` may alias `differences`. */
  private extendDifferences(target: Float64Array): void {
    const { differences, inverseGaps, derivative, knownLevelCount } = this;
    for (let i = 0; i < derivative.length; i++) {
      let difference = derivative[i];
      for (let j = 0, offset = i * LEVEL_COUNT; j < knownLevelCount; j++, offset++) {
        const previousDifference = differences[offset];
        target[offset] = difference;
        difference = (difference - previousDifference) * inverseGaps[j];
      }
      target[i * LEVEL_COUNT + knownLevelCount] = difference;
    }
  }

  /** Returns the difference between the correctors of `order` and `order + 1` points, divided by the tolerance. */
  private estimateError(order: number): number {
    const { trialDifferences, y, absoluteTolerances, relativeTolerance, integrals } = this;
    const { state } = this.rightHandSide;
    let maxError = 0;
    for (let i = 0; i < y.length; i++) {
      const tolerance = absoluteTolerances[i] + relativeTolerance * Math.max(Math.abs(y[i]), Math.abs(state[i]));
      maxError = Math.max(maxError, Math.abs(trialDifferences[i * LEVEL_COUNT + order]) / tolerance);
    }
    return maxError * Math.abs(integrals[order] - integrals[order - 1] / this.inverseGaps[order - 1]);
  }

  protected rejectStep(error: number, previousFailureCount: number): number {
    if (previousFailureCount >= 2) this.order = 1;
    else if (this.order > 1 && !(this.estimateError(this.order - 1) > error)) this.order--;
    return Math.min(Math.max(computeStepFactor(error, this.order), 0.1), 0.5);
  }

  protected acceptStep(error: number, failureCount: number): number {
    const { order, y, lastDifferences, times } = this;
    let bestError = error;
    const lowerOrderError = order > 1 ? this.estimateError(order - 1) : Infinity;
    if (lowerOrderError <= error) {
      this.order--;
      bestError = lowerOrderError;
    } else if (failureCount === 0 && order < MAX_ORDER && this.knownLevelCount > order) {
      const higherOrderError = this.estimateError(order + 1);
      if (higherOrderError < 0.7 * error) this.order++;
    }

    this.lastOrder = order;
    for (let i = 0, offset = 0; i < y.length; i++, offset += LEVEL_COUNT) {
      copyElements(this.differences, offset, lastDifferences, offset, order);
      lastDifferences[offset + order] = this.trialDifferences[offset + order];
      this.lastStartState[i] = y[i];
      y[i] = this.rightHandSide.state[i];
    }
    this.extendDifferences(this.differences);
    for (let m = this.knownLevelCount; m > 0; m--) times[m] = times[m - 1];
    times[0] = this.t;
    this.knownLevelCount = Math.min(this.knownLevelCount + 1, this.order + 1);
    return Math.min(Math.max(computeStepFactor(bestError, order), 0.5), failureCount > 0 ? 1 : order < 3 ? 4 : 2);
  }

  writePolynomial(target: Float64Array, offset: number): number {
    const { lastOrder: order, basis, lastDifferences, lastStartState } = this;
    for (let i = 0; i < lastStartState.length; i++, offset += LEVEL_COUNT) {
      target[offset] = lastStartState[i];
      for (let m = 0; m <= order; m++) {
        let sum = 0;
        for (let j = m; j <= order; j++) sum += lastDifferences[i * LEVEL_COUNT + j] * basis[j * LEVEL_COUNT + m];
        target[offset + m + 1] = this.lastStepSize * sum * this.reciprocals[m];
      }
    }
    return order + 2;
  }
}

/** Targets an error of a tenth of the tolerance, since a rejected step costs a multistep method several steps. */
function computeStepFactor(error: number, order: number): number {
  return Math.exp(-Math.log(10 * error + 1e-30) / (order + 1));
}
