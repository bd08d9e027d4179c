// Replaces the rows of a likelihood by fewer, weighted rows that give the same sum. See `ir/passes/compress-rows.ts`.
//
// Rows with equal keys form a group. The sum is at most quadratic in the other columns, the moments, so a group can be
// replaced by any rows with its total weight, mean and covariance. Those come from a QR factorization, since sums of
// squares would cancel when the residuals are small. The last rows of a factor are the covariance of the last columns
// given the others. If those columns are pooled, it adds the same to the sum whichever group has it.
import type { Heap } from "../../heap.js";
import { implementPrimitive } from "./implement.js";

/** If more than this fraction of the rows remain, the weights cost more than compression saves. */
const MAX_ROW_FRACTION = 0.6;
/** The factorization costs about one gradient for each moment column. */
const MAX_MOMENT_COLUMNS = 128;

/** The maximum |mean| / sd of a column. Beyond it, rounding the new rows would lose too many digits of the sd. */
const MAX_STANDARDIZED_MEAN = 1e5;

/**
 * Returns each row's group, numbered in order of appearance, or undefined if there are too many groups to save work.
 */
function groupRows(
  { ints }: Heap,
  rowCount: number,
  keys: number[],
): { groupOf: Int32Array; sizes: number[] } | undefined {
  const mask = 2 ** Math.ceil(Math.log2(2 * rowCount)) - 1;
  const firstRows = new Int32Array(mask + 1).fill(-1);
  const groupOf = new Int32Array(rowCount);
  const sizes: number[] = [];
  // Keys are compared by their bits, as two ints each.
  const haveDifferentKeys = (a: number, b: number): boolean => {
    for (let k = 0; k < keys.length; k++) {
      const offset = 2 * keys[k];
      if (ints[offset + 2 * a] !== ints[offset + 2 * b] || ints[offset + 2 * a + 1] !== ints[offset + 2 * b + 1])
        return true;
    }
    return false;
  };
  for (let row = 0; row < rowCount; row++) {
    let hash = 0;
    for (let k = 0; k < keys.length; k++) {
      const offset = 2 * (keys[k] + row);
      hash = Math.imul(hash ^ ints[offset], 0x9e3779b1) ^ ints[offset + 1];
      hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
      hash ^= hash >>> 13;
    }
    let slot = hash & mask;
    while (firstRows[slot] >= 0 && haveDifferentKeys(firstRows[slot], row)) slot = (slot + 1) & mask;
    if (firstRows[slot] >= 0) sizes[(groupOf[row] = groupOf[firstRows[slot]])]++;
    else {
      firstRows[slot] = row;
      groupOf[row] = sizes.push(1) - 1;
      if (sizes.length > MAX_ROW_FRACTION * rowCount) return undefined;
    }
  }
  return { groupOf, sizes };
}

/**
 * Updates the triangular factor `r` with the row `x`. It is a separate function because V8 optimizes that sooner than
 * an inner loop.
 */
function applyGivensUpdate(r: Float64Array, x: Float64Array): void {
  const width = x.length;
  for (let i = 0, offset = 0; i < width; i++, offset += width) {
    if (x[i] === 0) continue;
    const squaredLength = r[offset + i] * r[offset + i] + x[i] * x[i];
    // `hypot` is far slower, and is needed only where the squares overflow or lose digits to underflow.
    const isInRange = squaredLength > 1e-290 && squaredLength < Infinity;
    const length = isInRange ? Math.sqrt(squaredLength) : Math.hypot(r[offset + i], x[i]);
    const c = r[offset + i] / length;
    const s = x[i] / length;
    for (let j = i; j < width; j++) {
      const above = r[offset + j];
      r[offset + j] = c * above + s * x[j];
      x[j] = c * x[j] - s * above;
    }
  }
}

/** Returns the row-major triangular factor of [1, moments minus those of the first member], by Givens rotations. */
function computeTriangularFactor({ reals }: Heap, members: Int32Array, moments: number[]): Float64Array {
  const width = moments.length + 1;
  const r = new Float64Array(width * width);
  const x = new Float64Array(width);
  for (let k = 0; k < members.length; k++) {
    x[0] = 1;
    for (let j = 1; j < width; j++) x[j] = reals[moments[j - 1] + members[k]] - reals[moments[j - 1] + members[0]];
    applyGivensUpdate(r, x);
  }
  return r;
}

interface WeightedRow {
  readonly sourceIndex: number;
  readonly weight: number;
  readonly moments: number[];
}

interface Group {
  readonly members: Int32Array;
  /** The result of `computeTriangularFactor`, or undefined if the group keeps its rows. */
  r: Float64Array | undefined;
}

/** Whether rows that are computed from the factor `r` are finite, and keep the digits of each standard deviation. */
function canSummarize({ reals }: Heap, members: Int32Array, moments: number[], r: Float64Array): boolean {
  const width = moments.length + 1;
  const hasLargeMean = (column: number, j: number): boolean => {
    const deviation = Math.hypot(...moments.map((_, k) => r[(k + 1) * width + j + 1])) / r[0];
    return deviation > 0 && Math.abs(reals[column + members[0]]) > MAX_STANDARDIZED_MEAN * deviation;
  };
  return r.every(Number.isFinite) && !moments.some(hasLargeMean);
}

/** Moves the last `pooledCount` rows of each group's factor into that of the largest group, if it stays accurate. */
function poolCovariances(heap: Heap, groups: Group[], moments: number[], pooledCount: number): void {
  const width = moments.length + 1;
  const [recipient, ...donors] = groups.filter(({ r }) => r).sort((a, b) => b.members.length - a.members.length);
  if (pooledCount === 0 || donors.length === 0) return;
  const pooled = recipient.r!.slice();
  for (const { r } of donors)
    for (let k = width - pooledCount; k < width; k++) applyGivensUpdate(pooled, r!.slice(k * width, (k + 1) * width));
  if (!canSummarize(heap, recipient.members, moments, pooled)) return;
  recipient.r = pooled;
  for (const { r } of donors) r!.fill(0, (width - pooledCount) * width);
}

/** Returns the vertices of a regular simplex, transformed to have the group's mean and covariance. */
function summarizeGroup({ reals }: Heap, { members, r }: Group, moments: number[]): WeightedRow[] {
  if (!r)
    return Array.from(members, (sourceIndex) => ({
      sourceIndex,
      weight: 1,
      moments: moments.map((column) => reals[column + sourceIndex]),
    }));
  const width = moments.length + 1;
  const axes = moments.map((_, k) => (k + 1) * width).filter((offset, k) => r[offset + k + 1] !== 0);
  const weight = members.length / (axes.length + 1);
  /** The Helmert matrix, whose columns are orthonormal and sum to zero. */
  const getHelmertElement = (vertex: number, axis: number): number =>
    (vertex <= axis ? 1 : vertex === axis + 1 ? -vertex : 0) / Math.sqrt((axis + 1) * (axis + 2));
  return Array.from({ length: axes.length + 1 }, (_, vertex) => ({
    sourceIndex: members[0],
    weight,
    moments: moments.map((column, j) => {
      const deviation = axes.reduce(
        (sum, offset, axis) => sum + getHelmertElement(vertex, axis) * r[offset + j + 1],
        0,
      );
      return reals[column + members[0]] + (r[j + 1] / r[0] + deviation / Math.sqrt(weight));
    }),
  }));
}

function computeCompressedRows(
  heap: Heap,
  rowCount: number,
  keys: number[],
  moments: number[],
  pooledCount: number,
): WeightedRow[] | undefined {
  const grouping =
    heap.canCompressRows && rowCount > 1 && moments.length <= MAX_MOMENT_COLUMNS && groupRows(heap, rowCount, keys);
  if (!grouping) return undefined;
  const ends: number[] = [];
  let total = 0;
  for (const size of grouping.sizes) ends.push((total += size) - size);
  const ordered = new Int32Array(rowCount);
  grouping.groupOf.forEach((group, row) => (ordered[ends[group]++] = row));
  const groups = grouping.sizes.map((size, k): Group => {
    const members = ordered.subarray(ends[k] - size, ends[k]);
    const r = size > 1 ? computeTriangularFactor(heap, members, moments) : undefined;
    return { members, r: r && canSummarize(heap, members, moments, r) ? r : undefined };
  });
  poolCovariances(heap, groups, moments, pooledCount);
  // Each group's first row comes first, and so on: consecutive increments of one adjoint would wait for each other.
  const rowsByRank: WeightedRow[][] = [];
  for (const group of groups)
    summarizeGroup(heap, group, moments).forEach((row, rank) => (rowsByRank[rank] ??= []).push(row));
  const rows = rowsByRank.flat();
  if (rows.length > MAX_ROW_FRACTION * rowCount) return undefined;
  if (rows.length % 2 === 0 || moments.length === 0) return rows;
  // A SIMD loop takes two rows sooner than its scalar remainder takes one.
  const last = rows.pop()!;
  const half = { ...last, weight: last.weight / 2 };
  return [...rows, half, half];
}

export const compressRows = implementPrimitive("compressRows", (heap, args) => {
  const { rowCount, table, keyCount, momentCount, matrix, matrixColumnCount, isMatrixKey } = args;
  const { reals, ints } = heap;
  const listColumnAddresses = (start: number, count: number): number[] =>
    Array.from({ length: count }, (_, k) => start + k * rowCount);
  const [keys, moments] = [
    listColumnAddresses(table, keyCount),
    listColumnAddresses(table + keyCount * rowCount, momentCount),
  ];
  const matrixColumns = listColumnAddresses(matrix, matrixColumnCount);
  const matrixMoments = isMatrixKey ? [] : matrixColumns;
  // The pooled columns must be last.
  const factored = moments.toSpliced(
    args.isMatrixPooled ? momentCount : momentCount - args.pooledCount,
    0,
    ...matrixMoments,
  );
  const compressed = computeCompressedRows(
    heap,
    rowCount,
    isMatrixKey ? keys.concat(matrixColumns) : keys,
    factored,
    args.pooledCount + (args.isMatrixPooled ? matrixMoments.length : 0),
  );
  heap.top = table;
  ints[args.compressedRowCount] = compressed?.length ?? rowCount;
  ints[args.compressedMatrix] = matrix;
  ints[args.sourceIndices] = ints[args.weights] = ints[args.moments] = 0;
  if (!compressed) return;
  const count = compressed.length;
  const [sourceIndices, weights, values] = [
    heap.allocateInts(count),
    heap.allocate(count),
    heap.allocate(count * (momentCount + matrixColumnCount)),
  ];
  const columns = moments.concat(matrixColumns);
  const positions = columns.map((column) => factored.indexOf(column));
  compressed.forEach((row, k) => {
    ints[sourceIndices + k] = row.sourceIndex;
    reals[weights + k] = row.weight;
    columns.forEach((column, j) => {
      reals[values + k + j * count] = positions[j] < 0 ? reals[column + row.sourceIndex] : row.moments[positions[j]];
    });
  });
  ints[args.sourceIndices] = sourceIndices;
  ints[args.weights] = weights;
  ints[args.moments] = values;
  ints[args.compressedMatrix] = values + count * momentCount;
});
