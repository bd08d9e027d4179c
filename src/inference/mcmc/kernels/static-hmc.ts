// Hamiltonian Monte Carlo with a fixed integration time. `wasm/static-trajectory.ts` builds its trajectories.
import type { Rng } from "../../../math/random/rng.js";
import { STATIC_HMC_COLUMNS } from "../../../posterior/draws/output-rows.js";
import type { LogDensity } from "../../density/log-density.js";
import type { Point } from "../../density/point.js";
import type { Metric } from "../metric.js";
import type { TransitionTuning } from "../transition-kernel.js";
import { WasmKernel } from "./wasm-kernel.js";

/** Indices in `wasm.results` after a transition. */
const [LOG_DENSITY, STEP_SIZE, END_ACCEPTANCE, ENERGY] = [0, 2, 3, 6];

export class StaticHmc extends WasmKernel {
  readonly columns = new Float64Array(STATIC_HMC_COLUMNS.length);

  constructor(
    start: Point,
    density: LogDensity,
    metric: Metric,
    rng: Rng,
    private readonly integrationTime: number,
  ) {
    // A trajectory holds three points at a time, which need no levels of the tree's stack.
    super(start, density, metric, rng, 0);
  }

  /** As in Stan, the step count follows from `stepSize` before `jitter` is applied. */
  transition({ stepSize, maxDepth }: TransitionTuning, jitter = 0): void {
    const { wasm, columns, integrationTime } = this;
    const requestedCount = Math.max(1, Math.floor(integrationTime / stepSize));
    const stepCount = Math.min(requestedCount, 2 ** maxDepth - 1);
    this.current = wasm.getPoint(wasm.exports.runStaticTransition(stepSize, stepCount, jitter));
    const { results } = wasm;
    columns[0] = results[LOG_DENSITY];
    columns[1] = results[END_ACCEPTANCE];
    columns[2] = results[STEP_SIZE];
    columns[3] = stepCount < requestedCount ? stepCount * stepSize : integrationTime;
    columns[4] = results[ENERGY];
  }
}
