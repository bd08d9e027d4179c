// What all Hamiltonian kernels share: a WebAssembly instance that holds the point, the metric and the random stream.
// A subclass supplies the transition, which is an export of `wasm/index.ts`.
import type { Matrix } from "../../../math/linalg/matrix.js";
import { Rng } from "../../../math/random/rng.js";
import type { LogDensity } from "../../density/log-density.js";
import type { Point } from "../../density/point.js";
import { getCholeskyRows, unwhitenMomentum, type Metric } from "../metric.js";
import type { HamiltonianKernel, KernelState, TransitionTuning } from "../transition-kernel.js";
import { SamplerWasm } from "./wasm-instance.js";

/** Indices in `wasm.results` after a transition. */
const [ACCEPTANCE, STEP_COUNT, DIVERGENT, ENERGY_ERROR, DIVERGED_AT_ZERO_DENSITY, HALVED_FRACTION] = [1, 4, 5, 7, 8, 9];
/** The index of the first result of `compareScratchPoints`. */
const COMPARISON = 10;
/** In doubles: enough for any metric of a small model. A metric that needs more causes a new instance to be created. */
const INITIAL_METRIC_CAPACITY = 1024;

const roundUpToEven = (length: number): number => length + (length % 2);

/** Returns the rows of `MetricFactor.data`, without their padding. */
function getFactorRows(metric: Metric): Matrix {
  if (metric.kind === "dense") return getCholeskyRows(metric);
  return [...metric.directions, metric.variances.map(Math.sqrt)];
}

const getRequiredCapacity = (rows: Matrix): number => rows.reduce((sum, { length }) => sum + roundUpToEven(length), 0);

export abstract class WasmKernel implements HamiltonianKernel {
  current: Point;
  metric!: Metric;
  abstract readonly columns: Float64Array;
  protected wasm!: SamplerWasm;

  /** Copies `start` and the state of `rng`. Memory is reserved for trees of depth `maxDepth`. */
  constructor(
    start: Point,
    readonly density: LogDensity,
    metric: Metric,
    rng: Rng,
    private readonly maxDepth: number,
  ) {
    this.current = start;
    this.instantiateWasm(INITIAL_METRIC_CAPACITY, rng);
    this.setMetric(metric);
  }

  abstract transition(tuning: TransitionTuning, jitter?: number): void;

  private instantiateWasm(capacity: number, { a, b, c, d }: Rng): void {
    const wasm = (this.wasm = new SamplerWasm(this.density, this.maxDepth, capacity));
    wasm.exports.setStream(a, b, c, d);
    this.current = this.copyPoint(this.current, wasm.exports.getCurrentPoint());
  }

  private copyPoint({ position, gradient, logDensity }: Readonly<Point>, address: number): Point {
    const point = this.wasm.getPoint(address);
    point.position.set(position);
    point.gradient.set(gradient);
    point.logDensity = logDensity;
    return point;
  }

  setPoint(point: Readonly<Point>): void {
    this.current = this.copyPoint(point, this.wasm.exports.getCurrentPoint());
    // The instance caches the whitened gradient.
    this.setMetric(this.metric);
  }

  setPosition(position: Float64Array): void {
    this.current.position.set(position);
    this.density.evaluate(this.current);
    this.setPoint(this.current);
  }

  setMetric(metric: Metric): void {
    const rows = getFactorRows(metric);
    const capacity = getRequiredCapacity(rows);
    if (capacity > this.wasm.metricData.length) this.instantiateWasm(2 * capacity, this.getRng());
    const { scales, metricData, exports } = this.wasm;
    scales.set(metric.scales);
    metricData.fill(0, 0, capacity);
    for (let k = 0, offset = 0; k < rows.length; offset += roundUpToEven(rows[k++].length))
      metricData.set(rows[k], offset);
    exports.commitMetric(metric.kind === "dense", metric.directions.length, this.current.logDensity);
    this.metric = metric;
  }

  getRng(): Rng {
    const rng = new Rng();
    this.wasm.exports.readStream();
    rng.state = Array.from(this.wasm.results.subarray(0, 4), (word) => word | 0);
    return rng;
  }

  setRng({ a, b, c, d }: Rng): void {
    this.wasm.exports.setStream(a, b, c, d);
  }

  computeMomentum(out: Float64Array): void {
    const { wasm } = this;
    out.set(wasm.getWhitenedMomentum(wasm.exports.getCurrentPoint()));
    unwhitenMomentum(this.metric, out);
  }

  getState(): KernelState {
    // Cloning a view would clone all of the instance's memory.
    return { position: this.current.position.slice(), rng: this.getRng().state, metric: this.metric };
  }

  get acceptance(): number {
    return this.wasm.results[ACCEPTANCE];
  }

  get stepCount(): number {
    return this.wasm.results[STEP_COUNT];
  }

  get divergent(): boolean {
    return this.wasm.results[DIVERGENT] === 1;
  }

  get energyError(): number {
    return this.wasm.results[ENERGY_ERROR];
  }

  get divergedAtZeroDensity(): boolean {
    return this.wasm.results[DIVERGED_AT_ZERO_DENSITY] === 1;
  }

  get halvedFraction(): number {
    return this.wasm.results[HALVED_FRACTION];
  }

  tryStep(stepSize: number): number {
    return this.wasm.exports.tryStep(stepSize);
  }

  estimateFisherDivergence(draws: readonly Readonly<Point>[]): number {
    const { exports, results, scales } = this.wasm;
    const [first, second] = [exports.getScratchPoint(false), exports.getScratchPoint(true)];
    let positionSquares = 0;
    let gradientSquares = 0;
    let crossProducts = 0;
    for (let k = 1; k < draws.length; k++) {
      this.copyPoint(draws[k], first);
      this.copyPoint(draws[k >> 1], second);
      exports.compareScratchPoints();
      positionSquares += results[COMPARISON];
      gradientSquares += results[COMPARISON + 1];
      crossProducts += results[COMPARISON + 2];
    }
    return scales.length * ((positionSquares * gradientSquares) / (crossProducts * crossProducts) - 1);
  }
}
