// The log density in the coordinates in which a kernel works.
import { LogDensity } from "../../density/log-density.js";
import type { Point } from "../../density/point.js";
import type { CoordinateMap } from "./coordinate-map.js";

/** `fork` and `evaluateProbe` give the density in the model's own coordinates. */
export class TransformedDensity extends LogDensity {
  /** The first is nearest to the model, so it is applied last. */
  maps: readonly CoordinateMap[] = [];
  private readonly modelPoint = {
    position: new Float64Array(this.model.dimension),
    gradient: new Float64Array(0) as Float64Array,
    logDensity: NaN,
  };

  override get gradientCost(): number {
    return this.maps.reduce((sum, { cost }) => sum + cost, this.model.gradientCost);
  }

  /** Writes the model's coordinates of `position` to `out`, and returns the log Jacobian. */
  mapToModel(position: Float64Array, out: Float64Array): number {
    const { maps } = this;
    out.set(position);
    let logJacobian = 0;
    for (let k = maps.length - 1; k >= 0; k--) logJacobian += maps[k].apply(out);
    return logJacobian;
  }

  override evaluate(point: Point): boolean {
    const { maps, modelPoint } = this;
    if (maps.length === 0) return super.evaluate(point);
    const logJacobian = this.mapToModel(point.position, modelPoint.position);
    modelPoint.gradient = point.gradient;
    const isValid = super.evaluate(modelPoint);
    if (isValid) for (let k = 0; k < maps.length; k++) maps[k].pullBack(point.gradient);
    point.logDensity = modelPoint.logDensity + logJacobian;
    return isValid;
  }
}
