// The settings and results of a run, other than its draws, that the diagnostics need.
import type { ProfileTiming } from "../../runtime/profile/timing.js";
import type { ChainStatistics } from "../draws/chain-statistics.js";
import type { Draws } from "../draws/draws.js";
import type { RunStructure } from "./run-structure.js";
import type { Warning } from "./warning.js";

/** A number that a CSV does not record is NaN. */
export interface RunMetadata {
  readonly seed: number;
  readonly maxTreedepth: number;
  readonly adaptDelta?: number;
  /** The variables of the parameters block. */
  readonly parameters?: readonly string[];
  /** Undefined if the program is unknown. The first call may be slow, so only a failed diagnostic makes it. */
  readonly getStructure?: () => RunStructure;
  /** The variables that the default summary leaves out. */
  readonly largeVariables: readonly string[];
  /** One for each chain, or none. */
  readonly chainStatistics: readonly ChainStatistics[];
  readonly profiles?: readonly ProfileTiming[];
  readonly warnings: readonly Warning[];
  /** Undefined unless warmup was saved. */
  readonly warmup?: Draws;
}
