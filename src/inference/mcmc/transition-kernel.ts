// The interfaces between a chain and the Markov transition that it repeats. `kernels/` has the implementations.
import type { Rng } from "../../math/random/rng.js";
import type { TrajectoryTuning } from "../../posterior/draws/chain-statistics.js";
import type { LogDensity } from "../density/log-density.js";
import type { Point } from "../density/point.js";
import type { Metric } from "./metric.js";

/** The parameters of one transition that warmup controls. */
export interface TransitionTuning {
  readonly stepSize: number;
  /** A trajectory takes fewer than 2 ** maxDepth steps. */
  readonly maxDepth: number;
  /** Only NUTS uses this. Without it, NUTS is Stan's. */
  readonly trajectory?: TrajectoryTuning;
}

/** Plain data from which a kernel can be rebuilt. A kernel that has more state extends it. */
export interface KernelState {
  /** In the coordinates in which the kernel works. */
  readonly position: Float64Array;
  readonly rng: readonly number[];
  readonly metric: Metric;
}

/**
 * All that a chain uses of a kernel. `density`, `current` and `columns` are in the model's unconstrained coordinates,
 * so a kernel that reparameterises the model wraps another kernel, and maps its draws back.
 */
export interface TransitionKernel {
  readonly density: LogDensity;
  /** The chain's state. Its buffers are valid until the next transition. */
  readonly current: Readonly<Point>;
  readonly metric: Metric;
  /** The values of `getSamplerColumns` for the latest transition. Valid until the kernel's next use. */
  readonly columns: Float64Array;
  /** Moves `current` to the next draw, with a step size uniform in `tuning.stepSize * (1 ± jitter)`. */
  transition(tuning: TransitionTuning, jitter?: number): void;
  /** Writes the momentum that `current` had in the latest transition to `out`. */
  computeMomentum(out: Float64Array): void;
  getState(): KernelState;
}

/** Statistics of the latest transition. Valid until the kernel's next use. */
export interface TransitionStatistics {
  /** The mean acceptance probability over the trajectory. */
  readonly acceptance: number;
  /** The number of leapfrog steps, and so of gradients. */
  readonly stepCount: number;
  /** In equilibrium it has the mean of `1 - acceptance`, with less variance: it counts energy errors of either sign. */
  readonly energyError: number;
  readonly divergent: boolean;
  /** Whether the divergence was at a point of zero density, which a smaller step size need not avoid. */
  readonly divergedAtZeroDensity: boolean;
  /** The fraction of the trajectory's steps that exceeded `energyTolerance` before halving. */
  readonly halvedFraction: number;
}

/** What adaptation and initialisation use of a Hamiltonian kernel, whatever its integrator and trajectory rule. */
export interface HamiltonianKernel extends TransitionKernel, TransitionStatistics {
  /** Returns a copy of the kernel's generator. Pass it to `setRng` after drawing from it. */
  getRng(): Rng;
  setRng(rng: Rng): void;
  /** Copies `point` to `current`. */
  setPoint(point: Readonly<Point>): void;
  /** As `setPoint`, at the cost of one gradient. */
  setPosition(position: Float64Array): void;
  setMetric(metric: Metric): void;
  /** Returns the log acceptance ratio of one step from `current` with a fresh momentum. `current` does not move. */
  tryStep(stepSize: number): number;
  /**
   * Estimates the Fisher divergence between the posterior and the normal that `metric` describes, minimised over that
   * normal's overall scale, from differences between pairs of `draws`. NaN for fewer than two draws.
   */
  estimateFisherDivergence(draws: readonly Readonly<Point>[]): number;
}
