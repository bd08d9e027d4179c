// Shifts and scales some coordinates, the children, by smooth functions of another, the parent:
//
//   x = shift(u) + exp(logScale(u) - logScale(0)) * (z - c),    u = (z[parent] - center) / width
//
// where c is the shift's constant term. That straightens a curved ridge, and gives a funnel a constant width. Then
// x[parent] = z[parent] - shear * x[first child].
import type { CoordinateMap } from "../coordinate-map.js";
import { BasisEvaluator, getShiftBasisSize } from "./basis.js";

/** Operation counts. */
const FIXED_COST = 100;
const CHILD_COST = 60;

export const getTriangularCost = (childCount: number): number => FIXED_COST + CHILD_COST * childCount;

/** Plain data. */
export interface TriangularSpec {
  readonly parent: number;
  readonly shear: number;
  readonly center: number;
  readonly width: number;
  readonly knots: Float64Array;
  readonly children: Int32Array;
  /** For each child, a coefficient for each function of `BasisEvaluator`. */
  readonly coefficients: readonly Float64Array[];
}

export class TriangularMap implements CoordinateMap {
  readonly cost: number;
  private readonly basis: BasisEvaluator;
  // For each child, at the parent's latest value. Derivatives are with respect to u.
  private readonly shifts: Float64Array;
  private readonly scales: Float64Array;
  /** Of the shift, until `apply` replaces them by those of x. */
  private readonly derivatives: Float64Array;
  private readonly logScaleDerivatives: Float64Array;

  constructor(private readonly spec: TriangularSpec) {
    const createVector = (): Float64Array => new Float64Array(spec.children.length);
    this.cost = getTriangularCost(spec.children.length);
    this.basis = new BasisEvaluator(spec.knots);
    [this.shifts, this.scales] = [createVector(), createVector()];
    [this.derivatives, this.logScaleDerivatives] = [createVector(), createVector()];
  }

  /** Returns the sum of the log scales. */
  private evaluateFunctions(position: Float64Array): number {
    const { parent, center, width, knots, coefficients } = this.spec;
    const { values, derivatives } = this.basis;
    this.basis.evaluate((position[parent] - center) / width);
    const shiftSize = getShiftBasisSize(knots);
    let sum = 0;
    for (let j = 0; j < coefficients.length; j++) {
      const row = coefficients[j];
      const logScale = combine(row, values, shiftSize + 1, row.length);
      this.shifts[j] = combine(row, values, 0, shiftSize);
      this.scales[j] = Math.exp(logScale);
      this.derivatives[j] = combine(row, derivatives, 1, shiftSize);
      this.logScaleDerivatives[j] = combine(row, derivatives, shiftSize + 1, row.length);
      sum += logScale;
    }
    return sum;
  }

  apply(position: Float64Array): number {
    const { parent, shear, children, coefficients } = this.spec;
    const logJacobian = this.evaluateFunctions(position);
    for (let j = 0; j < children.length; j++) {
      const deviation = this.scales[j] * (position[children[j]] - coefficients[j][0]);
      position[children[j]] = this.shifts[j] + deviation;
      this.derivatives[j] += this.logScaleDerivatives[j] * deviation;
    }
    position[parent] -= shear * position[children[0]];
    return logJacobian;
  }

  pullBack(gradient: Float64Array): void {
    const { parent, shear, width, children } = this.spec;
    gradient[children[0]] -= shear * gradient[parent];
    let sum = 0;
    for (let j = 0; j < children.length; j++) {
      sum += gradient[children[j]] * this.derivatives[j] + this.logScaleDerivatives[j];
      gradient[children[j]] *= this.scales[j];
    }
    gradient[parent] += sum / width;
  }

  invert(position: Float64Array): void {
    const { parent, shear, children, coefficients } = this.spec;
    position[parent] += shear * position[children[0]];
    this.evaluateFunctions(position);
    for (let j = 0; j < children.length; j++)
      position[children[j]] = coefficients[j][0] + (position[children[j]] - this.shifts[j]) / this.scales[j];
  }
}

function combine(coefficients: Float64Array, basis: Float64Array, start: number, end: number): number {
  let sum = 0;
  for (let k = start; k < end; k++) sum += coefficients[k] * basis[k];
  return sum;
}
