// Subtrees, which are runs of consecutive points of a trajectory, and Stan's U-turn criterion for two adjacent ones.
import { f64x2, type StaticArray, type v128 } from "../../../../math/built-ins.js";
import { PhasePoint } from "./phase-point.js";
import { addProduct, sumLanes, viewAsF64x2 } from "./simd.js";

/** An entry of the tree's stack. It has a reference to each of its ends, and is extended at `last`. */
export class Subtree {
  first: PhasePoint;
  last: PhasePoint;
  /** The sum of its momenta: `buffer`, or the momentum itself of a single point. */
  momentumSum: Float64Array;
  readonly buffer: Float64Array;
  readonly below: Subtree | null;
  above: Subtree | null = null;

  constructor(point: PhasePoint, below: Subtree | null) {
    const buffer = new Float64Array(point.momentum.length);
    this.first = point;
    this.last = point;
    this.momentumSum = buffer;
    this.buffer = buffer;
    this.below = below;
  }
}

/** `sumSubtreesAndCheckUTurn` for two single points, where its three tests coincide. This covers half of all merges. */
function sumPointsAndCheckUTurn(a: StaticArray<v128>, b: StaticArray<v128>, total: StaticArray<v128>): boolean {
  let sumDotA = f64x2.splat(0);
  let sumDotB = f64x2.splat(0);
  for (let i = 0, size = total.length; i < size; i++) {
    const sum = f64x2.add(a[i], b[i]);
    sumDotA = addProduct(sumDotA, sum, a[i]);
    sumDotB = addProduct(sumDotB, sum, b[i]);
    total[i] = sum;
  }
  return sumLanes(sumDotA) > 0 && sumLanes(sumDotB) > 0;
}

/**
 * Writes the momentum sum of two adjacent subtrees to `older.buffer`, and returns true if there is no U-turn. It tests
 * the union, and each subtree extended by the nearest point of the other, which detects a U-turn across their boundary.
 */
export function sumSubtreesAndCheckUTurn(older: Subtree, newer: Subtree): boolean {
  const olderSum = viewAsF64x2(older.momentumSum);
  const newerSum = viewAsF64x2(newer.momentumSum);
  const total = viewAsF64x2(older.buffer);
  if (older.first === older.last) return sumPointsAndCheckUTurn(olderSum, newerSum, total);
  const starts = viewAsF64x2(older.first.momentum);
  const olderLasts = viewAsF64x2(older.last.momentum);
  const newerFirsts = viewAsF64x2(newer.first.momentum);
  const ends = viewAsF64x2(newer.last.momentum);
  let unionStart = f64x2.splat(0);
  let unionEnd = f64x2.splat(0);
  let olderStart = f64x2.splat(0);
  let olderEnd = f64x2.splat(0);
  let newerStart = f64x2.splat(0);
  let newerEnd = f64x2.splat(0);
  for (let i = 0, size = total.length; i < size; i++) {
    const start = starts[i];
    const olderLast = olderLasts[i];
    const newerFirst = newerFirsts[i];
    const end = ends[i];
    const union = f64x2.add(olderSum[i], newerSum[i]);
    const olderExtended = f64x2.add(olderSum[i], newerFirst);
    const newerExtended = f64x2.add(newerSum[i], olderLast);
    total[i] = union;
    unionStart = addProduct(unionStart, union, start);
    unionEnd = addProduct(unionEnd, union, end);
    olderStart = addProduct(olderStart, olderExtended, start);
    olderEnd = addProduct(olderEnd, olderExtended, newerFirst);
    newerStart = addProduct(newerStart, newerExtended, olderLast);
    newerEnd = addProduct(newerEnd, newerExtended, end);
  }
  return (
    sumLanes(unionStart) > 0 &&
    sumLanes(unionEnd) > 0 &&
    sumLanes(olderStart) > 0 &&
    sumLanes(olderEnd) > 0 &&
    sumLanes(newerStart) > 0 &&
    sumLanes(newerEnd) > 0
  );
}
