// Presents a kernel that works in transformed coordinates as one in the model's coordinates.
import { NUTS_COLUMNS } from "../../../posterior/draws/output-rows.js";
import type { LogDensity } from "../../density/log-density.js";
import { createPoint, type Point } from "../../density/point.js";
import { createDiagonalMetric, type Metric } from "../metric.js";
import type { KernelState, TransitionKernel, TransitionTuning } from "../transition-kernel.js";
import type { Reparameterization } from "./reparameterization.js";
import type { TransformedDensity } from "./transformed-density.js";

const LOG_DENSITY_COLUMN = NUTS_COLUMNS.indexOf("lp__");
const ENERGY_COLUMN = NUTS_COLUMNS.indexOf("energy__");

/** A point whose gradient is evaluated only if it is read, which most draws never need. */
class LazyPoint implements Point {
  readonly position: Float64Array;
  logDensity = NaN;
  private readonly evaluated: Point;

  constructor(private readonly density: LogDensity) {
    this.evaluated = createPoint(density.model.dimension);
    this.position = this.evaluated.position;
  }

  get gradient(): Float64Array {
    this.density.evaluateProbe(this.evaluated);
    return this.evaluated.gradient;
  }
}

export class ReparameterizedKernel implements TransitionKernel {
  private readonly point: LazyPoint;
  private readonly modelColumns = new Float64Array(NUTS_COLUMNS.length);
  /** Whether `point` is that of the inner kernel's position. */
  private isPointValid = false;
  private cachedMetric: { readonly inner: Metric; readonly metric: Metric } | undefined;

  constructor(
    private readonly inner: TransitionKernel,
    readonly density: TransformedDensity,
    private readonly reparameterization: Reparameterization,
  ) {
    this.point = new LazyPoint(density);
  }

  get current(): Readonly<Point> {
    const { inner, density, point } = this;
    if (density.maps.length === 0) return inner.current;
    if (!this.isPointValid)
      point.logDensity = inner.current.logDensity - density.mapToModel(inner.current.position, point.position);
    this.isPointValid = true;
    return point;
  }

  /** A diagonal metric for the model's coordinates, with the ratio that gives its step size. */
  get metric(): Metric {
    const { metric: inner } = this.inner;
    const { modelTuning } = this.reparameterization.state;
    if (!modelTuning) return inner;
    if (this.cachedMetric?.inner !== inner) {
      const stepSizeRatio = inner.stepSizeRatio * modelTuning.stepSizeRatio;
      this.cachedMetric = { inner, metric: { ...createDiagonalMetric(modelTuning.scales), stepSizeRatio } };
    }
    return this.cachedMetric.metric;
  }

  /** `lp__` is the model's. The other columns describe the transformed dynamics. */
  get columns(): Float64Array {
    const { modelTuning } = this.reparameterization.state;
    if (!modelTuning) return this.inner.columns;
    const columns = this.modelColumns;
    columns.set(this.inner.columns);
    columns[LOG_DENSITY_COLUMN] = this.current.logDensity;
    columns[ENERGY_COLUMN] += modelTuning.meanLogJacobian;
    return columns;
  }

  transition(tuning: TransitionTuning, jitter?: number): void {
    this.inner.transition(tuning, jitter);
    this.isPointValid = false;
  }

  /** In the transformed coordinates. */
  computeMomentum(out: Float64Array): void {
    this.inner.computeMomentum(out);
  }

  getState(): KernelState {
    return this.inner.getState();
  }
}
