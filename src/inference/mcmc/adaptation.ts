// The interfaces between a chain and its warmup. `adaptation/` has the implementations.
import type { TrajectoryTuning } from "../../posterior/draws/chain-statistics.js";
import type { Settings } from "./settings.js";
import type { HamiltonianKernel } from "./transition-kernel.js";

/** Plain data, so that a chain can be checkpointed at any iteration. Each strategy extends it. */
export interface AdaptationState {
  /** The number of warmup iterations completed. */
  iteration: number;
  /** The planned number of warmup iterations. With `warmup: "auto"` it changes during warmup. */
  length: number;
  /** For the next transition. After warmup, `stepSize` is that of sampling. */
  stepSize: number;
  maxDepth: number;
  trajectory?: TrajectoryTuning;
}

/** All that a chain uses of its warmup. An implementation holds the kernel that it tunes. */
export interface Adaptation {
  readonly state: Readonly<AdaptationState>;
  /** Increments `state.iteration`, and tunes the kernel on the transition that it has just made. */
  adapt(): void;
}

/** One method of tuning a Hamiltonian kernel's step size and metric. All its state is in `State`. */
export interface AdaptationStrategy<State extends AdaptationState> {
  /** Starts tuning at `base.iteration`, which is positive on a restart. */
  createState(base: AdaptationState, kernel: HamiltonianKernel, settings: Settings): State;
  /** Called after each warmup transition, which `state.iteration` already counts. */
  update(state: State, kernel: HamiltonianKernel, settings: Settings): void;
}
