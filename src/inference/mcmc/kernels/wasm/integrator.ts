// The leapfrog integrator of Hamiltonian dynamics. With inverse metric L Lᵀ, a point stores the whitened momentum Lᵀp, for which
// the kinetic energy and the U-turn criterion are Euclidean dot products.
import { RandomStream } from "../../../../math/random/random-stream.js";
import { MetricFactor } from "./metric-factor.js";
import { PhasePoint } from "./phase-point.js";
import { addScaled, dot } from "./simd.js";

/** Imported from JavaScript. Sets `point.gradient`, and returns the log density at `point.position`. */
declare function evaluateGradient(point: PhasePoint): number;

function setEnergy(point: PhasePoint): void {
  const momentum = point.momentum;
  const energy = 0.5 * dot(momentum, momentum, 0, momentum.length) - point.logDensity;
  // A log density or gradient that is not finite gives infinite energy, and so a divergence.
  point.energy = Math.abs(energy) < Infinity ? energy : Infinity;
}

export class Leapfrog {
  private readonly factor: MetricFactor;

  constructor(factor: MetricFactor) {
    this.factor = factor;
  }

  /** Draws `point.momentum`, and sets `point.energy`. */
  drawMomentum(point: PhasePoint, stream: RandomStream): void {
    for (let i = 0, dimension = this.factor.dimension; i < dimension; i++) point.momentum[i] = stream.normal();
    setEnergy(point);
  }

  /** Takes a reversible, volume-preserving step from `start`, and sets all of `end`. `stepSize` is signed. */
  takeStep(start: PhasePoint, end: PhasePoint, stepSize: number): void {
    const factor = this.factor;
    const size = end.momentum.length;
    addScaled(end.momentum, start.momentum, 0.5 * stepSize, start.whitenedGradient, 0, size);
    factor.updatePosition(end.position, start.position, stepSize, end.momentum);
    end.logDensity = evaluateGradient(end);
    factor.whitenGradient(end.whitenedGradient, end.gradient);
    addScaled(end.momentum, end.momentum, 0.5 * stepSize, end.whitenedGradient, 0, size);
    setEnergy(end);
  }
}
