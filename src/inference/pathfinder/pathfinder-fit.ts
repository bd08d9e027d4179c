import { Approximation, type ApproximationOutcome } from "../common/approximation.js";
import type { DrawTable, TableLayout } from "../common/draw-table.js";
import type { PathfinderSettings } from "./options.js";
import type { PathIterate } from "./path.js";

export interface SinglePath<Name extends string = string> {
  /** Its number in `path__`. */
  readonly id: number;
  /** The highest on the path. */
  readonly elbo: number;
  readonly bestIteration: number;
  /** Its `numDraws` draws, before resampling. Undefined if the path found no approximation. */
  readonly fit: Approximation<Name, PathfinderSettings> | undefined;
  /** Yields the initial point and each iterate. They are recomputed, so the model must not have been disposed. */
  getIterates(): Generator<PathIterate>;
}

export class PathfinderFit<Name extends string = string> extends Approximation<Name, PathfinderSettings> {
  constructor(
    layout: TableLayout,
    table: DrawTable,
    outcome: ApproximationOutcome<PathfinderSettings>,
    /** Empty unless `saveSinglePaths` is set. */
    readonly paths: readonly SinglePath<Name>[],
  ) {
    super(layout, table, outcome);
  }

  /** Resampling can leave out a whole path, so each saved path adds a draw of its own. */
  override getValidationPoints(): Float64Array[] {
    return [...super.getValidationPoints(), ...this.paths.flatMap(({ fit }) => fit?.getValidationPoints()[0] ?? [])];
  }
}
