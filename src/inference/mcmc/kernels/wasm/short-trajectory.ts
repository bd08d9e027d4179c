// Selects the draw from a trajectory of few points by a cyclic shift.
//
// The points divide a circle into arcs, in order of time, each as long as its weight. A uniform position in the start's
// arc moves by a fraction of the circle, in a random direction. That fraction depends on the trajectory and not on its
// start, so the move preserves the uniform distribution on the circle, and with it the posterior. Biased progressive
// sampling stays near the start whenever the last subtree has little weight, which a shift does not.
import { StaticArray } from "../../../../math/built-ins.js";
import type { i32 } from "../../../../math/portable.js";
import { RandomStream } from "../../../../math/random/random-stream.js";
import { PhasePoint, PointPool } from "./phase-point.js";

/** In a deeper tree the shift gains little, and would need every point to be stored. */
export const MAX_SHORT_DEPTH: i32 = 3;
const CAPACITY: i32 = 1 << MAX_SHORT_DEPTH;
/**
 * The integration time of a shift, in the metric's units, in which a normal has a period of 2π. Nearer to π, means gain
 * more effective draws, but variances and tails lose them. Here those get about as many as by biased progressive sampling.
 */
const SHIFT_TIME = 2.2;
const MIN_SHIFT_FRACTION = 0.33;

export class ShortTrajectory {
  private readonly pool: PointPool;
  /** The first points of a transition, in the order in which they were reached. */
  private readonly points: StaticArray<PhasePoint> = new StaticArray<PhasePoint>(CAPACITY);
  private pointCount: i32 = 0;
  /** Bit k is set if point k precedes the start in time. */
  private earlierMask: i32 = 0;
  /** In the order of the circle, from the start: each point's weight, and its index in `points`. */
  private readonly weights: Float64Array = new Float64Array(CAPACITY);
  private readonly indices: StaticArray<i32> = new StaticArray<i32>(CAPACITY);

  constructor(pool: PointPool) {
    this.pool = pool;
  }

  addPoint(point: PhasePoint, isEarlier: boolean): void {
    if (this.pointCount === CAPACITY) return;
    if (isEarlier) this.earlierMask |= 1 << this.pointCount;
    this.points[this.pointCount++] = this.pool.retain(point);
  }

  /** Selects one of the first 2 ** `depth` points. */
  selectPoint(depth: i32, stepSize: number, stream: RandomStream): PhasePoint {
    const count = 1 << depth;
    let minEnergy = Infinity;
    for (let k = 0; k < count; k++) minEnergy = Math.min(minEnergy, this.points[k].energy);
    let totalWeight: number = 0;
    for (let k = 0, later = 0, earlier = count; k < count; k++) {
      const arc = (this.earlierMask >> k) & 1 ? --earlier : later++;
      this.indices[arc] = k;
      totalWeight += this.weights[arc] = Math.exp(minEnergy - this.points[k].energy);
    }
    const fraction = Math.max(MIN_SHIFT_FRACTION, Math.min(0.5, SHIFT_TIME / (stepSize * (count as number))));
    let offset = (stream.uniform() < 0.5 ? fraction : 1 - fraction) * totalWeight;
    offset += stream.uniform() * this.weights[0];
    let arc = 0;
    // If no energy is finite, `offset` is NaN, and the start is selected.
    while ((offset -= this.weights[arc]) >= 0) arc = (arc + 1) % count;
    return this.points[this.indices[arc]];
  }

  releasePoints(): void {
    while (this.pointCount > 0) this.pool.release(this.points[--this.pointCount]);
    this.earlierMask = 0;
  }
}
