// Records a chain's rows of latent dynamics, whose columns are `getLatentDynamicsColumns`.
import { getSamplerColumns } from "../../posterior/draws/output-rows.js";
import { allocateDrawTable } from "../../posterior/draws/row-major.js";
import type { Settings } from "./settings.js";
import type { TransitionKernel } from "./transition-kernel.js";

export class DynamicsRecorder {
  private readonly samplerColumnCount: number;
  private readonly row: Float64Array;
  private readonly table: Float64Array<ArrayBuffer>;
  private storedLength = 0;

  /** It stores the first `rowCount` rows. */
  constructor(dimension: number, settings: Settings, rowCount: number) {
    this.samplerColumnCount = getSamplerColumns(settings).length;
    this.row = new Float64Array(this.samplerColumnCount + 3 * dimension);
    this.table = allocateDrawTable(rowCount, this.row.length);
  }

  /** Returns the row of the latest transition, which is reused. `drawRow` starts with the sampler's columns. */
  record(kernel: TransitionKernel, drawRow: Float64Array): Float64Array {
    const { row, samplerColumnCount: offset } = this;
    const { position, gradient } = kernel.current;
    const dimension = position.length;
    row.set(drawRow.subarray(0, offset));
    row.set(position, offset);
    kernel.computeMomentum(row.subarray(offset + dimension, offset + 2 * dimension));
    // Stan writes the gradient of the potential energy.
    for (let i = 0; i < dimension; i++) row[offset + 2 * dimension + i] = -gradient[i];
    if (this.storedLength < this.table.length) {
      this.table.set(row, this.storedLength);
      this.storedLength += row.length;
    }
    return row;
  }

  getStoredRows(): Float64Array<ArrayBuffer> {
    return this.table.subarray(0, this.storedLength);
  }
}
