// Points of phase space, and a pool that reference-counts them, so that a trajectory neither copies nor allocates.
import type { i32 } from "../../../../math/portable.js";
import { roundUpToEven } from "./simd.js";

/** An energy more than this above that of a trajectory's start is a divergence. */
export const MAX_ENERGY_ERROR = 1000;

export class PhasePoint {
  readonly position: Float64Array;
  readonly gradient: Float64Array;
  /** Lᵀp, for inverse metric L Lᵀ. It is standard normal, and serves as the velocity in the U-turn criterion. */
  readonly momentum: Float64Array;
  /** Lᵀ `gradient`. */
  readonly whitenedGradient: Float64Array;
  logDensity: number = 0;
  energy: number = 0;
  referenceCount: i32 = 0;
  nextFree: PhasePoint | null = null;

  constructor(dimension: i32) {
    const size = roundUpToEven(dimension);
    this.position = new Float64Array(size);
    this.gradient = new Float64Array(size);
    this.momentum = new Float64Array(size);
    this.whitenedGradient = new Float64Array(size);
  }
}

/** Grows to about twice the maximum tree depth. The free list is LIFO, so that a reused point is still in cache. */
export class PointPool {
  private firstFree: PhasePoint | null = null;
  private readonly dimension: i32;

  constructor(dimension: i32) {
    this.dimension = dimension;
  }

  /** Returns a point with a reference count of 1 and arbitrary contents. */
  acquire(): PhasePoint {
    const point = this.firstFree;
    if (!point) return this.retain(new PhasePoint(this.dimension));
    this.firstFree = point.nextFree;
    return this.retain(point);
  }

  retain(point: PhasePoint): PhasePoint {
    point.referenceCount++;
    return point;
  }

  release(point: PhasePoint): void {
    if (--point.referenceCount > 0) return;
    point.nextFree = this.firstFree;
    this.firstFree = point;
  }
}
