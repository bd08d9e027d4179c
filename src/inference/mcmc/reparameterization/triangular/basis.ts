// The functions of a standardised parent u of which a child's shift and log scale are linear combinations.
//
// The shift's basis is 1 and u, and then u^2 if there is one knot, or else a hyperbola at each knot, which makes it
// asymptotically linear. The log scale's basis is 1, u and one hyperbola, with which it can become constant on one side.

const SCALE_BASIS_SIZE = 3;

export const getShiftBasisSize = (knots: Float64Array): number => 2 + knots.length;

/** Holds the values and derivatives of its latest evaluation: the shift's functions, then the log scale's. */
export class BasisEvaluator {
  readonly values: Float64Array;
  readonly derivatives: Float64Array;

  constructor(private readonly knots: Float64Array) {
    const shiftSize = getShiftBasisSize(knots);
    this.values = new Float64Array(shiftSize + SCALE_BASIS_SIZE);
    this.derivatives = new Float64Array(shiftSize + SCALE_BASIS_SIZE);
    this.values[0] = this.values[shiftSize] = this.derivatives[1] = this.derivatives[shiftSize + 1] = 1;
  }

  evaluate(u: number): void {
    const { knots, values, derivatives } = this;
    const shiftSize = getShiftBasisSize(knots);
    values[1] = values[shiftSize + 1] = u;
    if (knots.length === 1) {
      values[2] = u * u;
      derivatives[2] = 2 * u;
    } else
      for (let j = 0; j < knots.length; j++) {
        const [distance, spacing] = [u - knots[j], knots[1] - knots[0]];
        values[2 + j] = Math.sqrt(spacing * spacing + distance * distance);
        derivatives[2 + j] = distance / values[2 + j];
      }
    const root = Math.sqrt(1 + u * u);
    values[shiftSize + 2] = root - 1;
    derivatives[shiftSize + 2] = u / root;
  }
}
