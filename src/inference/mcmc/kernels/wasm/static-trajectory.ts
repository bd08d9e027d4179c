// Static Hamiltonian Monte Carlo (Neal 2011, arXiv:1206.1901): a fixed number of steps, then a Metropolis test of the
// last point.
import type { i32 } from "../../../../math/portable.js";
import { RandomStream } from "../../../../math/random/random-stream.js";
import { Leapfrog } from "./integrator.js";
import { MAX_ENERGY_ERROR, PhasePoint, PointPool } from "./phase-point.js";

export class StaticTrajectory {
  // Statistics of the latest transition, as in `NutsTree`.
  stepCount: i32 = 0;
  divergent: boolean = false;
  divergedAtZeroDensity: boolean = false;
  acceptanceSum: number = 0;
  symmetricAcceptanceSum: number = 0;
  /** The probability with which the last point was accepted. */
  endAcceptance: number = 0;

  private readonly integrator: Leapfrog;
  private readonly pool: PointPool;
  private readonly stream: RandomStream;

  constructor(integrator: Leapfrog, pool: PointPool, stream: RandomStream) {
    this.integrator = integrator;
    this.pool = pool;
    this.stream = stream;
  }

  /** Exchanges the caller's reference to `start` for one to the next draw. A divergence rejects the trajectory. */
  transition(start: PhasePoint, stepSize: number, length: i32): PhasePoint {
    const pool = this.pool;
    this.integrator.drawMomentum(start, this.stream);
    this.acceptanceSum = this.symmetricAcceptanceSum = 0;
    this.divergent = false;
    let end = pool.retain(start);
    for (this.stepCount = 0; this.stepCount < length && !this.divergent; this.stepCount++) {
      const next = pool.acquire();
      this.integrator.takeStep(end, next, stepSize);
      pool.release(end);
      end = next;
      this.divergent = end.energy - start.energy > MAX_ENERGY_ERROR;
      const ratio = Math.exp(start.energy - end.energy);
      this.endAcceptance = Math.min(ratio, 1);
      this.acceptanceSum += this.endAcceptance;
      this.symmetricAcceptanceSum += (2 * this.endAcceptance) / (1 + ratio);
    }
    this.divergedAtZeroDensity = end.logDensity === -Infinity;
    const isAccepted = this.stream.uniform() < this.endAcceptance;
    pool.release(isAccepted ? start : end);
    return isAccepted ? end : start;
  }
}
