// Maps selected coordinates one at a time, each by a shape f:
//
//   x = center + width * f(offset + rate * (z - center))
//
// `offset` and `rate` make it tangent to the identity at `center`, so z has about the location and scale of x.
import type { CoordinateMap } from "../coordinate-map.js";
import { ShapeEvaluator, type Shape } from "./shapes.js";

/** Operation counts: of one coordinate, and of the logarithm, calls and copies that a map needs whatever its size. */
export const COORDINATE_COST = 60;
export const FIXED_COST = 60;
/** One logarithm serves this many slopes. `MAX_SLOPE` keeps their product finite. */
const SLOPES_PER_LOGARITHM = 16;

/** Plain data, with an element for each mapped coordinate. */
export interface MarginalSpec {
  readonly coordinates: Int32Array;
  readonly shapes: Int32Array;
  readonly centers: Float64Array;
  readonly widths: Float64Array;
  /** The asymptotic slopes of f. */
  readonly leftSlopes: Float64Array;
  readonly rightSlopes: Float64Array;
}

export class MarginalMap implements CoordinateMap {
  readonly cost: number;
  private readonly evaluator = new ShapeEvaluator();
  private readonly offsets: Float64Array;
  private readonly rates: Float64Array;
  /** At the point of the latest `apply`: dx/dz, and the derivative of its logarithm. */
  private readonly slopes: Float64Array;
  private readonly logSlopeDerivatives: Float64Array;

  constructor(private readonly spec: MarginalSpec) {
    const { shapes, widths, leftSlopes, rightSlopes } = spec;
    const createVector = (): Float64Array => new Float64Array(shapes.length);
    [this.offsets, this.rates] = [createVector(), createVector()];
    [this.slopes, this.logSlopeDerivatives] = [createVector(), createVector()];
    this.cost = FIXED_COST + COORDINATE_COST * shapes.length;
    for (let j = 0; j < shapes.length; j++) {
      this.evaluator.evaluateInverse(shapes[j] as Shape, 0, leftSlopes[j], rightSlopes[j]);
      this.offsets[j] = this.evaluator.value;
      this.rates[j] = this.evaluator.slope / widths[j];
    }
  }

  apply(position: Float64Array): number {
    const { evaluator, offsets, rates, slopes, logSlopeDerivatives } = this;
    const { coordinates, shapes, centers, widths, leftSlopes, rightSlopes } = this.spec;
    let logJacobian = 0;
    let slopeProduct = 1;
    for (let j = 0; j < coordinates.length; j++) {
      if (j % SLOPES_PER_LOGARITHM === SLOPES_PER_LOGARITHM - 1) {
        logJacobian += Math.log(slopeProduct);
        slopeProduct = 1;
      }
      const i = coordinates[j];
      evaluator.evaluate(
        shapes[j] as Shape,
        offsets[j] + rates[j] * (position[i] - centers[j]),
        leftSlopes[j],
        rightSlopes[j],
      );
      position[i] = centers[j] + widths[j] * evaluator.value;
      slopeProduct *= slopes[j] = widths[j] * rates[j] * evaluator.slope;
      logSlopeDerivatives[j] = rates[j] * evaluator.logSlopeDerivative;
    }
    return logJacobian + Math.log(slopeProduct);
  }

  pullBack(gradient: Float64Array): void {
    const { slopes, logSlopeDerivatives } = this;
    const { coordinates } = this.spec;
    for (let j = 0; j < coordinates.length; j++)
      gradient[coordinates[j]] = gradient[coordinates[j]] * slopes[j] + logSlopeDerivatives[j];
  }

  invert(position: Float64Array): void {
    const { evaluator, offsets, rates } = this;
    const { coordinates, shapes, centers, widths, leftSlopes, rightSlopes } = this.spec;
    for (let j = 0; j < coordinates.length; j++) {
      const i = coordinates[j];
      evaluator.evaluateInverse(
        shapes[j] as Shape,
        (position[i] - centers[j]) / widths[j],
        leftSlopes[j],
        rightSlopes[j],
      );
      position[i] = centers[j] + (evaluator.value - offsets[j]) / rates[j];
    }
  }
}
