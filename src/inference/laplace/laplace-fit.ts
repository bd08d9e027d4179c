import { getPackedRowOffset } from "../../math/linalg/cholesky.js";
import { Approximation, type ApproximationOutcome } from "../common/approximation.js";
import type { DrawTable, TableLayout } from "../common/draw-table.js";
import type { LaplaceSettings } from "./options.js";

/** On the unconstrained scale. */
export interface LaplaceMode {
  readonly position: Float64Array;
  /** The log density, without its constants. */
  readonly lp: number;
  readonly gradient: Float64Array;
}

export class LaplaceFit<Name extends string = string> extends Approximation<Name, LaplaceSettings> {
  readonly #packedPrecision: Float64Array;

  constructor(
    layout: TableLayout,
    table: DrawTable,
    outcome: ApproximationOutcome<LaplaceSettings>,
    /** The centre of the approximation. */
    readonly mode: LaplaceMode,
    packedPrecision: Float64Array,
  ) {
    super(layout, table, outcome);
    this.#packedPrecision = packedPrecision;
  }

  /** Returns the rows of the log density's Hessian at `mode`. */
  getHessian(): Float64Array[] {
    const { position } = this.mode;
    return Array.from(position, (_, i) =>
      // Unlike negation, subtraction gives no -0.
      position.map((_, j) => 0 - this.#packedPrecision[getPackedRowOffset(Math.max(i, j)) + Math.min(i, j)]),
    );
  }
}
