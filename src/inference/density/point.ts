// An unconstrained position, with the log density and its gradient there.

export interface Point {
  readonly position: Float64Array;
  readonly gradient: Float64Array;
  logDensity: number;
}

export const createPoint = (dimension: number): Point => ({
  position: new Float64Array(dimension),
  gradient: new Float64Array(dimension),
  logDensity: NaN,
});
