// The derivative of an integral with respect to parameters that move a step of the integrand. By Leibniz's rule, a
// step at x(θ) contributes dx/dθ times the integrand's left limit minus its right limit.

import { isBranchSignal, TRACE_ENTRY_LENGTH } from "../../support/numerics/signals.js";
import type { IntegrandEvaluator } from "./evaluator.js";

import { getBranchIndex, getBreakpointRadius, type Tracer } from "./signals.js";
import { bisectToStep, evaluateScaled } from "./step-search.js";

export interface DifferentiableTracer {
  readonly traceSignals: Tracer;
  /** Returns dx/dθ along a level set of the signal at `entryIndex` of the trace at x, for each parameter θ. */
  computeRootDerivatives(x: number, xc: number, entryIndex: number): Float64Array;
}

export class StepDifferentiator {
  /** `parameters` is a view of the values that the integrand reads. Results are in units of exp(shift). */
  constructor(
    private readonly evaluator: IntegrandEvaluator,
    private readonly tracer: DifferentiableTracer | undefined,
    private readonly isOpaque: boolean,
    private readonly parameters: Float64Array,
    private readonly shift: number,
  ) {}

  /** Adds `seed` times the contribution of the breakpoint at x to `adjoints`, which has an element per parameter. */
  addDerivatives(x: number, seed: number, adjoints: Float64Array): void {
    const { evaluator, tracer } = this;
    const radius = getBreakpointRadius(x, evaluator.upper - evaluator.lower);
    const [left, right] = [this.getValue(x - radius), this.getValue(x + radius)];
    // At a pole or a cusp the one-sided values depend on the distance, and there is no step.
    const variation = Math.abs(this.getValue(x - 4 * radius) - left) + Math.abs(this.getValue(x + 4 * radius) - right);
    if (!(variation <= 1e-3 * Math.max(Math.abs(left), Math.abs(right)))) return;
    const entryIndices = tracer ? this.findSwitchingSignals(tracer, x - radius, x + radius) : [];
    if (entryIndices.length <= 1 && Math.abs(left - right) <= variation) return;
    const xc = evaluator.getComplement(0, x + radius);
    const rootDerivatives = entryIndices.map((index) => tracer!.computeRootDerivatives(x + radius, xc, index));
    // The comparison may be inside a call, where it has no signal, and other signals only reflect its result.
    const isSampled = this.isOpaque && Math.abs(left - right) > variation;
    for (let k = 0; k < adjoints.length; k++) {
      const velocities = getDistinctValues([
        ...rootDerivatives.map((derivatives) => derivatives[k]),
        isSampled ? this.estimateVelocity(x, k, 0.5 * (left + right)) : NaN,
      ]);
      let previous = left;
      velocities.forEach((velocity, j) => {
        const next = j + 1 < velocities.length ? this.getValueBetweenSteps(x, k, velocity, velocities[j + 1]) : right;
        if (velocity !== 0) adjoints[k] += seed * velocity * (previous - next);
        previous = next;
      });
    }
  }

  private getValue(x: number): number {
    return evaluateScaled(this.evaluator, x, this.shift);
  }

  /** Returns dx/dθ for the step at x by central differences, given the integrand's value `middle` halfway up it. */
  private estimateVelocity(x: number, parameterIndex: number, middle: number): number {
    const { parameters } = this;
    const original = parameters[parameterIndex];
    const range = this.evaluator.upper - this.evaluator.lower;
    const perturbation = 1e-7 * Math.max(Math.abs(original), 0.01);
    const getSide = (point: number): number => Math.sign(this.getValue(point) - middle);
    const [backward, forward] = [-perturbation, perturbation].map((change) => {
      parameters[parameterIndex] = original + change;
      const initialRadius = getBreakpointRadius(x, range);
      for (let radius = initialRadius; radius < 1e9 * perturbation + 4 * initialRadius; radius *= 4) {
        if (getSide(x - radius) === getSide(x + radius)) continue;
        return radius === initialRadius ? x : (bisectToStep(getSide, x - radius, x + radius, range) ?? NaN);
      }
      return NaN;
    });
    parameters[parameterIndex] = original;
    return (forward - backward) / (2 * perturbation);
  }

  /** Separates two steps that coincide at x by perturbing one parameter, and returns the integrand between them. */
  private getValueBetweenSteps(x: number, parameterIndex: number, slower: number, faster: number): number {
    const { parameters } = this;
    const original = parameters[parameterIndex];
    const perturbation = 1e-11 * Math.max(Math.abs(original), Math.abs(x) / (faster - slower), 0.01);
    parameters[parameterIndex] += perturbation;
    const value = this.getValue(x + 0.5 * (slower + faster) * perturbation);
    parameters[parameterIndex] = original;
    return value;
  }

  /** Returns the indices, in the trace at `right`, of the signals that select another branch at `left`. */
  private findSwitchingSignals(tracer: DifferentiableTracer, left: number, right: number): number[] {
    const leftEntries = tracer.traceSignals(left, this.evaluator.getComplement(0, left)).slice();
    const rightEntries = tracer.traceSignals(right, this.evaluator.getComplement(0, right));
    const indices: number[] = [];
    for (let start = 0; start < rightEntries.length; start += TRACE_ENTRY_LENGTH) {
      const key = rightEntries[start];
      const kind = rightEntries[start + 1];
      if (!isBranchSignal(kind)) continue;
      const leftStart =
        leftEntries[start] === key
          ? start
          : leftEntries.findIndex((field, offset) => field === key && offset % TRACE_ENTRY_LENGTH === 0);
      if (leftStart < 0) continue;
      const change = getBranchIndex(kind, rightEntries[start + 2]) - getBranchIndex(kind, leftEntries[leftStart + 2]);
      if (Math.abs(change) > 0) indices.push(start / TRACE_ENTRY_LENGTH);
    }
    return indices;
  }
}

/** Returns the finite values in increasing order, without those that equal their predecessor up to rounding. */
export function getDistinctValues(values: number[]): number[] {
  return values
    .filter(Number.isFinite)
    .sort((a, b) => a - b)
    .filter((value, j, sorted) => j === 0 || value - sorted[j - 1] > 1e-7 * Math.abs(value));
}
