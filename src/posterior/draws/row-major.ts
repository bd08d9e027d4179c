// Tables of draws, stored row-major in flat arrays.
import { allocateBuffer } from "../../runtime/wasm-backend.js";

export function allocateDrawTable(rowCount: number, columnCount: number): Float64Array<ArrayBuffer> {
  return new Float64Array(
    allocateBuffer(8 * rowCount * columnCount, `${rowCount} draws of ${columnCount} values`, "Request fewer draws."),
  );
}

/** Copies the ascending `columns` of the row that starts at `source[start]` to `target`, from `offset` on. */
export function gatherColumns(
  source: Float64Array,
  start: number,
  columns: Int32Array,
  target: Float64Array,
  offset: number,
): void {
  if (columns.length === source.length) target.set(source, offset);
  else for (let i = 0; i < columns.length; i++) target[offset + i] = source[start + columns[i]];
}

export function extractColumn(
  table: Float64Array,
  rowCount: number,
  columnCount: number,
  column: number,
): Float64Array {
  const values = new Float64Array(rowCount);
  for (let row = 0; row < rowCount; row++) values[row] = table[row * columnCount + column];
  return values;
}
