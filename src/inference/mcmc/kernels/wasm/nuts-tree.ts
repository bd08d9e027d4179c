// The no-U-turn sampler as Stan runs it (Betancourt 2017, arXiv:1701.02434, appendix A): the trajectory doubles in a
// random direction until it makes a U-turn, and the draw is chosen among its points in proportion to exp(-energy).
// The tree is built without recursion: a stack holds the complete subtrees, which merge as a binary counter carries.
import type { i32 } from "../../../../math/portable.js";
import { RandomStream } from "../../../../math/random/random-stream.js";
import { AdaptiveLeapfrog, StepOutcome } from "./adaptive-leapfrog.js";
import { MAX_ENERGY_ERROR, PhasePoint, PointPool } from "./phase-point.js";
import { MAX_SHORT_DEPTH, ShortTrajectory } from "./short-trajectory.js";
import { Subtree, sumSubtreesAndCheckUTurn } from "./subtree.js";

/** Weights are stored on the linear scale, and are rescaled before one exceeds exp(MAX_LOG_WEIGHT). */
const MAX_LOG_WEIGHT = 300;

export class NutsTree {
  /** The chain's state. */
  current: PhasePoint;
  /** A tree whose points are joined by more substeps than this stops as at a U-turn, which bounds a transition's cost. */
  maxSubstepCount: number = Infinity;
  /** Whether `ShortTrajectory` selects the draw from a tree of at most MAX_SHORT_DEPTH. */
  usesShift: boolean = false;
  // Statistics of the latest transition: see `TransitionStatistics`.
  depth: i32 = 0;
  stepCount: i32 = 0;
  divergent: boolean = false;
  divergedAtZeroDensity: boolean = false;
  /** The sum over steps of min(1, r), where r = exp(startEnergy - energy). */
  acceptanceSum: number = 0;
  /** The sum of 2 min(1, r) / (1 + r), which has the same mean in equilibrium and less variance. */
  symmetricAcceptanceSum: number = 0;

  private readonly integrator: AdaptiveLeapfrog;
  private readonly pool: PointPool;
  private readonly stream: RandomStream;
  /** The bottom of the stack. The entries above it are the complete parts of the subtree under construction. */
  private readonly trajectory: Subtree;
  private top: Subtree;
  private readonly shortTrajectory: ShortTrajectory;
  /** Whether any subtree of this transition has made a U-turn. */
  private hasUTurn: boolean = false;
  /** The point selected so far from the subtree under construction. */
  private candidate: PhasePoint;
  private substepCount: number = 0;
  private startEnergy: number = 0;
  /** A point's weight is exp(referenceEnergy - energy). */
  private referenceEnergy: number = 0;
  private trajectoryWeight: number = 0;
  private subtreeWeight: number = 0;

  constructor(integrator: AdaptiveLeapfrog, pool: PointPool, stream: RandomStream) {
    const start = pool.acquire();
    const trajectory = new Subtree(start, null);
    this.shortTrajectory = new ShortTrajectory(pool);
    this.integrator = integrator;
    this.pool = pool;
    this.stream = stream;
    this.current = start;
    this.candidate = pool.retain(start);
    this.trajectory = trajectory;
    this.top = trajectory;
  }

  /**
   * Moves `current` to the next draw. A U-turn within a tree of less than `minDepth` takes effect when the tree reaches
   * that depth. So whether a tree stops still depends on its points alone, not on which of them was the start.
   */
  transition(stepSize: number, minDepth: i32, maxDepth: i32): void {
    const pool = this.pool;
    const trajectory = this.trajectory;
    this.integrator.leapfrog.drawMomentum(this.current, this.stream);
    this.integrator.gradientCount = this.integrator.halvedStepCount = 0;
    this.startEnergy = this.referenceEnergy = this.current.energy;
    this.trajectoryWeight = 1;
    this.substepCount = 0;
    this.acceptanceSum = this.symmetricAcceptanceSum = 0;
    this.depth = this.stepCount = 0;
    this.divergent = this.divergedAtZeroDensity = this.hasUTurn = false;
    this.pushLeaf(trajectory, pool.retain(this.current));
    this.shortTrajectory.addPoint(this.current, false);

    let step = stepSize;
    while (this.depth < maxDepth) {
      if (this.stream.uniform() < 0.5) {
        const first = trajectory.first;
        trajectory.first = trajectory.last;
        trajectory.last = first;
        step = -step;
      }
      if (!this.buildSubtree(step, minDepth)) break;
      this.depth++;
      // Biased progressive sampling: favouring the new subtree moves further, and leaves the posterior invariant.
      if (this.stream.uniform() * this.trajectoryWeight < this.subtreeWeight) {
        pool.release(this.current);
        this.current = pool.retain(this.candidate);
      }
      this.trajectoryWeight += this.subtreeWeight;
      if (!this.mergeTopSubtrees()) this.hasUTurn = true;
      if ((this.hasUTurn && this.depth >= minDepth) || this.substepCount > this.maxSubstepCount) break;
    }

    if (this.usesShift && this.depth <= MAX_SHORT_DEPTH) {
      pool.release(this.current);
      this.current = pool.retain(this.shortTrajectory.selectPoint(this.depth, stepSize, this.stream));
    }
    this.shortTrajectory.releasePoints();
    for (let subtree: Subtree | null = this.top; subtree; subtree = subtree.below) {
      pool.release(subtree.first);
      pool.release(subtree.last);
    }
  }

  /** Pushes a subtree of 2 ** depth points. Returns false if it diverged, or has a U-turn, an irreversible step or too many substeps. */
  private buildSubtree(step: number, minDepth: i32): boolean {
    const length = 1 << this.depth;
    let subtreeSubstepCount: number = 0;
    this.subtreeWeight = 0;
    for (let count = 1; count <= length; count++) {
      const top = this.top;
      const point = this.pool.acquire();
      const outcome = this.integrator.takeStep(top.last, point, step);
      this.stepCount++;
      this.shortTrajectory.addPoint(point, step < 0);
      if (!top.above) top.above = new Subtree(point, top);
      this.pushLeaf(top.above!, point);
      if (outcome === StepOutcome.Irreversible) return false;
      if (outcome === StepOutcome.Unresolved || point.energy - this.startEnergy > MAX_ENERGY_ERROR) {
        this.divergent = true;
        this.divergedAtZeroDensity = point.logDensity === -Infinity;
        return false;
      }
      this.substepCount += this.integrator.substepCount;
      // The first step joins the subtree to the trajectory, so it is not one of the subtree's own.
      if (count > 1) subtreeSubstepCount += this.integrator.substepCount;
      if (subtreeSubstepCount > this.maxSubstepCount) return false;
      this.addPointWeight(point);
      for (let carry = count; (carry & 1) === 0; carry >>= 1) if (!this.mergeTopSubtrees()) this.hasUTurn = true;
      if (this.hasUTurn && this.depth >= minDepth) return false;
    }
    return true;
  }

  /** Adds `point` to the sums, and makes it the `candidate` with probability weight / subtreeWeight. */
  private addPointWeight(point: PhasePoint): void {
    const energy = point.energy;
    if (this.referenceEnergy - energy > MAX_LOG_WEIGHT) {
      const weightScale = Math.exp(energy - this.referenceEnergy);
      this.trajectoryWeight *= weightScale;
      this.subtreeWeight *= weightScale;
      this.referenceEnergy = energy;
    }
    const weight = Math.exp(this.referenceEnergy - energy);
    const ratio = this.referenceEnergy === this.startEnergy ? weight : Math.exp(this.startEnergy - energy);
    const acceptance = Math.min(ratio, 1);
    this.acceptanceSum += acceptance;
    this.symmetricAcceptanceSum += (2 * acceptance) / (1 + ratio);
    this.subtreeWeight += weight;
    if (this.stream.uniform() * this.subtreeWeight < weight) {
      this.pool.release(this.candidate);
      this.candidate = this.pool.retain(point);
    }
  }

  /** Makes `subtree` the top of the stack, with `point` alone. Takes over the caller's reference to `point`. */
  private pushLeaf(subtree: Subtree, point: PhasePoint): void {
    this.top = subtree;
    subtree.first = point;
    subtree.last = this.pool.retain(point);
    subtree.momentumSum = point.momentum;
  }

  /** Returns false if the merged subtree makes a U-turn. */
  private mergeTopSubtrees(): boolean {
    const newer = this.top;
    const older = newer.below!;
    const canContinue = sumSubtreesAndCheckUTurn(older, newer);
    this.pool.release(older.last);
    this.pool.release(newer.first);
    older.last = newer.last;
    older.momentumSum = older.buffer;
    this.top = older;
    return canContinue;
  }
}
