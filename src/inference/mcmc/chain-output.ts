// A chain's outputs: to its sink while it runs, and to the caller when it ends.
import type { ChainStatistics } from "../../posterior/draws/chain-statistics.js";
import type { ProfileTiming } from "../../runtime/profile/timing.js";
import type { AdaptationState } from "./adaptation.js";
import type { ReparameterizationState } from "./reparameterization/reparameterization.js";
import type { KernelState } from "./transition-kernel.js";

export interface ChainResult {
  /** A row for each draw, without the recomputed variables. Empty if `sink.isOnlyStorage`. */
  readonly stored: Float64Array<ArrayBuffer>;
  /** The same for saved warmup. */
  readonly storedWarmup: Float64Array<ArrayBuffer>;
  /** A row of unconstrained values for each draw. Empty unless some variables are recomputed. */
  readonly positions: Float64Array<ArrayBuffer>;
  /** Defined if the program has `profile` blocks. After a resumption they cover only the iterations since. */
  readonly profiles?: readonly ProfileTiming[];
  /** With `saveLatentDynamics` and no sink: a row for each iteration of saved warmup, and then for each draw. */
  readonly dynamics?: Float64Array<ArrayBuffer>;
  readonly statistics: ChainStatistics;
  /** False if the chain was stopped early. */
  readonly isFinished: boolean;
}

/** The state from which a chain resumes with identical draws. Plain data, valid until the chain's next slice. */
export interface Checkpoint<State extends AdaptationState = AdaptationState> {
  readonly iteration: number;
  readonly kernel: KernelState;
  readonly adaptation: State;
  /** Defined if the settings allow one. `kernel` is in its coordinates. */
  readonly reparameterization: ReparameterizationState | undefined;
  readonly statistics: ChainStatistics;
}

/** Receives a chain's draws as they are made. */
export interface DrawSink {
  /** Whether rows must include the variables that a fit recomputes on demand. */
  readonly needsAllVariables: boolean;
  /** If true, the chain keeps no draws in memory. */
  readonly isOnlyStorage: boolean;
  /** The state to resume from, if any. */
  readonly checkpoint: Checkpoint | undefined;
  /** Called when warmup has ended. */
  begin(statistics: ChainStatistics): void;
  /** `position` is undefined for a row of saved warmup. `dynamicsRow` is defined with `saveLatentDynamics`. */
  write(row: Float64Array, position: Float64Array | undefined, dynamicsRow?: Float64Array): void;
  /** Called at the end of each slice. */
  flush(checkpoint: () => Checkpoint): void;
  end(checkpoint: Checkpoint): void;
}
