// A chain whose large generated quantities are recomputed from its unconstrained draws.
import type { Model } from "../../runtime/model.js";
import type { FailureCount } from "./failure-counter.js";
import { RowBuilder } from "./output-rows.js";
import type { ChainDraws } from "./draws.js";

export interface RecomputationInputs {
  readonly model: Model;
  readonly seed: number;
  /** Counts from 1. */
  readonly chain: number;
  readonly positions: Float64Array;
  readonly samplerColumnCount: number;
}

export class RecomputedChain implements ChainDraws {
  readonly drawCount: number;
  failures: readonly FailureCount[] | undefined;

  constructor(
    readonly stored: Float64Array,
    private readonly inputs: RecomputationInputs,
    private readonly storedWidth: number,
  ) {
    this.drawCount = stored.length / storedWidth;
  }

  replay(_from: number, _to: number, visit: (row: Float64Array) => void): void {
    const { model, seed, chain, positions, samplerColumnCount } = this.inputs;
    // A fit outlives `model.dispose()`. The clone is garbage after this call.
    const rowBuilder = new RowBuilder(model.isDisposed ? model.clone() : model, seed, chain, [], samplerColumnCount);
    for (let draw = 0; draw < this.drawCount; draw++) {
      const start = draw * this.storedWidth;
      rowBuilder.row.set(this.stored.subarray(start, start + samplerColumnCount));
      visit(rowBuilder.fillRow(positions.subarray(draw * model.dimension, (draw + 1) * model.dimension), draw));
    }
    this.failures = rowBuilder.failures.drain();
  }
}
