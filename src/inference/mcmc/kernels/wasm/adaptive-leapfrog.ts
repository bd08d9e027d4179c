// Within-trajectory step-size adaptation (WALNUTS: Bou-Rabee, Carpenter, Kleppe and Liu, arXiv:2506.18746).
//
// A step at level k is 2 ** k leapfrog substeps. Each step takes the lowest level at which the energy varies by at most
// `tolerance`. That criterion is symmetric in time, but a lower level may satisfy it from the other end. The step is
// then irreversible, and the trajectory must not cross it. All other steps are reversible and preserve volume.
import type { i32 } from "../../../../math/portable.js";
import { Leapfrog } from "./integrator.js";
import { PhasePoint } from "./phase-point.js";

// An instability grows from the first substep. A discontinuity gives an isolated error instead: one that follows this
// many substeps, all within this fraction of the tolerance.
const MIN_ACCURATE_SUBSTEP_COUNT = 2;
const ACCURATE_FRACTION = 0.1;
/** An isolated error is a discontinuity if it is infinite, or if a halving changes it by less than this fraction. */
const JUMP_RELATIVE_CHANGE = 0.02;
/** The result of `searchLevel` if the error is that of a discontinuity, which no level reduces. */
const DISCONTINUITY = -1;

export const enum StepOutcome {
  Reversible,
  Irreversible,
  /** The energy varied by more than `tolerance` at `maxLevel`. */
  Unresolved,
}

export class AdaptiveLeapfrog {
  /** Infinity gives the plain leapfrog integrator. */
  tolerance: number = Infinity;
  maxLevel: i32 = 0;
  /** That of the latest step. A reversible step has the same count in both directions. */
  substepCount: i32 = 1;
  // The caller resets these two.
  gradientCount: i32 = 0;
  /** The number of steps that exceeded `tolerance` at level 0. */
  halvedStepCount: i32 = 0;

  readonly leapfrog: Leapfrog;
  private readonly substepPoint: PhasePoint;
  private readonly reversePoint: PhasePoint;
  /** The change in energy over the substep at which the latest `integrate` failed. NaN if it was not isolated. */
  private isolatedError: number = NaN;

  /** Any step may overwrite `substepPoint` and `reversePoint`. */
  constructor(leapfrog: Leapfrog, substepPoint: PhasePoint, reversePoint: PhasePoint) {
    this.leapfrog = leapfrog;
    this.substepPoint = substepPoint;
    this.reversePoint = reversePoint;
  }

  /** Sets all of `end`. `stepSize` is signed. */
  takeStep(start: PhasePoint, end: PhasePoint, stepSize: number): StepOutcome {
    this.substepCount = 1;
    if (this.takeWholeStep(start, end, stepSize)) return StepOutcome.Reversible;
    this.halvedStepCount++;
    const level = this.searchLevel(start, end, stepSize, this.maxLevel);
    if (level > this.maxLevel) return StepOutcome.Unresolved;
    if (level === DISCONTINUITY) {
      // A whole step crosses a finite jump in the density, as it does without adaptation.
      this.takeWholeStep(start, end, stepSize);
      if (end.energy === Infinity) return StepOutcome.Reversible;
    } else this.substepCount = 1 << level;
    const reversePoint = this.reversePoint;
    if (this.takeWholeStep(end, reversePoint, -stepSize)) return StepOutcome.Irreversible;
    // In reverse, `level` itself retraces the same points, so only the lower levels are tested.
    const reverseLevel = this.searchLevel(
      end,
      reversePoint,
      -stepSize,
      level === DISCONTINUITY ? this.maxLevel : level - 1,
    );
    return reverseLevel === level ? StepOutcome.Reversible : StepOutcome.Irreversible;
  }

  /** Integrates at level 0. Returns true if the energy error is within `tolerance`. */
  private takeWholeStep(start: PhasePoint, end: PhasePoint, stepSize: number): boolean {
    this.leapfrog.takeStep(start, end, stepSize);
    this.gradientCount++;
    return !(Math.abs(end.energy - start.energy) > this.tolerance);
  }

  /**
   * Returns the lowest level from 1 to `maxLevel` that is within `tolerance`, or else `maxLevel + 1` or `DISCONTINUITY`.
   */
  private searchLevel(start: PhasePoint, end: PhasePoint, stepSize: number, maxLevel: i32): i32 {
    this.isolatedError = NaN;
    for (let level = 1; level <= maxLevel; level++) {
      const previousError = this.isolatedError;
      if (this.integrate(start, end, stepSize, 1 << level)) return level;
      const error = this.isolatedError;
      if (error === Infinity || Math.abs(error - previousError) < JUMP_RELATIVE_CHANGE * Math.abs(error))
        return DISCONTINUITY;
    }
    return maxLevel + 1;
  }

  /** Takes an even number of substeps. Returns false as soon as the range of their energies exceeds `tolerance`. */
  private integrate(start: PhasePoint, end: PhasePoint, stepSize: number, substepCount: i32): boolean {
    let minEnergy = start.energy;
    let maxEnergy = start.energy;
    let point = start;
    for (let index = 0; index < substepCount; index++) {
      const next = index & 1 ? end : this.substepPoint;
      this.leapfrog.takeStep(point, next, stepSize / substepCount);
      this.gradientCount++;
      const previousRange = maxEnergy - minEnergy;
      minEnergy = Math.min(minEnergy, next.energy);
      maxEnergy = Math.max(maxEnergy, next.energy);
      if (maxEnergy - minEnergy > this.tolerance) {
        const isIsolated = index >= MIN_ACCURATE_SUBSTEP_COUNT && previousRange < ACCURATE_FRACTION * this.tolerance;
        this.isolatedError = isIsolated ? next.energy - point.energy : NaN;
        return false;
      }
      point = next;
    }
    return true;
  }
}
