// Lower triangular and symmetric matrices in packed storage: the rows of the lower triangle, concatenated.
import { dot } from "./vector.js";

export const getPackedRowOffset = (row: number): number => (row * (row + 1)) / 2;

/**
 * Permutes a packed symmetric matrix so that its sparsest rows come first. `order` has the original index of each row.
 * A hierarchical model's few shared parameters then come last, which avoids fill-in in the Cholesky factor.
 */
export function reorderBySparsity(data: Float64Array, size: number): { data: Float64Array; order: Int32Array } {
  const nonzeroCounts = new Int32Array(size);
  for (let i = 0, offset = 0; i < size; i++)
    for (let j = 0; j <= i; j++)
      if (data[offset++] !== 0) {
        nonzeroCounts[i]++;
        nonzeroCounts[j]++;
      }
  const order = Int32Array.from(nonzeroCounts.keys()).sort((a, b) => nonzeroCounts[a] - nonzeroCounts[b] || a - b);
  const reordered = new Float64Array(data.length);
  for (let i = 0, offset = 0; i < size; i++)
    for (let j = 0; j <= i; j++)
      reordered[offset++] = data[getPackedRowOffset(Math.max(order[i], order[j])) + Math.min(order[i], order[j])];
  return { data: reordered, order };
}

/** An in-place Cholesky factorization, computed one row at a time. It skips the leading zeros of each row. */
export class PackedCholesky {
  /** The column index of each row's first nonzero element. */
  private readonly firstColumns: number[] = [];

  /** A pivot below `minRelativePivot` times its diagonal element counts as zero. */
  constructor(
    private readonly data: Float64Array,
    private readonly minRelativePivot = 0,
  ) {}

  /** Wraps a factor of `size` rows that is already computed. */
  static fromFactor(data: Float64Array, size: number): PackedCholesky {
    const factor = new PackedCholesky(data);
    for (let i = 0; i < size; i++) factor.firstColumns.push(0);
    return factor;
  }

  /** Returns false if the leading submatrix that ends at this row is not positive definite. */
  factorNextRow(): boolean {
    const { data, firstColumns } = this;
    const i = firstColumns.length;
    const row = getPackedRowOffset(i);
    let first = 0;
    while (first < i && data[row + first] === 0) first++;
    firstColumns.push(first);
    for (let j = first; j < i; j++) {
      const [start, otherRow] = [Math.max(first, firstColumns[j]), getPackedRowOffset(j)];
      data[row + j] = (data[row + j] - dot(data, data, j - start, row + start, otherRow + start)) / data[otherRow + j];
    }
    const diagonal = data[row + i];
    const pivot = diagonal - dot(data, data, i - first, row + first, row + first);
    data[row + i] = Math.sqrt(pivot);
    return pivot > Math.max(this.minRelativePivot * diagonal, 0) && pivot < Infinity;
  }

  /** Replaces x by L⁻¹ x. */
  solve(x: Float64Array): Float64Array {
    const { data, firstColumns } = this;
    for (let i = 0; i < x.length; i++) {
      const row = getPackedRowOffset(i);
      x[i] = (x[i] - dot(data, x, i - firstColumns[i], row + firstColumns[i], firstColumns[i])) / data[row + i];
    }
    return x;
  }

  /** Replaces x by L⁻ᵀ x. */
  solveTransposed(x: Float64Array): Float64Array {
    const { data, firstColumns } = this;
    for (let i = x.length - 1; i >= 0; i--) {
      const row = getPackedRowOffset(i);
      const solved = (x[i] /= data[row + i]);
      for (let j = firstColumns[i]; j < i; j++) x[j] -= solved * data[row + j];
    }
    return x;
  }
}
