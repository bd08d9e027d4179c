// Stochastic gradient ascent of the ELBO, with the step sizes of Kucukelbir, Tran, Ranganath, Gelman and Blei (2017).
import { dot } from "../../math/linalg/vector.js";
import type { Rng } from "../../math/random/rng.js";
import { fillNormal } from "../common/setup.js";
import type { Task } from "../common/task.js";
import type { LogDensity } from "../density/log-density.js";
import type { VariationalFamily } from "./families.js";

/** The ascent fails after this many consecutive draws with no finite gradient. */
const MAX_CONSECUTIVE_FAILURES = 50;
/** The approximate Monte Carlo error of one ELBO estimate. */
export const ELBO_NOISE = 1;

export class GradientAscent {
  parameters: Float64Array;
  iterations = 0;
  readonly position: Float64Array;
  private readonly noise: Float64Array;
  private readonly gradient: Float64Array;
  private readonly elboGradient: Float64Array;
  private readonly meanSquares: Float64Array;
  /** The sum of `parameters` over the iterations since `averageStartIteration`. */
  private readonly parameterSum: Float64Array;
  private averageStartIteration = 0;

  constructor(
    private readonly density: LogDensity,
    private readonly family: VariationalFamily,
    private readonly settings: { readonly gradSamples: number; readonly elboSamples: number },
    private readonly rng: Rng,
    start: Float64Array,
    readonly eta: number,
  ) {
    this.parameters = family.createParameters(start);
    this.position = start.slice();
    this.noise = start.slice();
    this.gradient = start.slice();
    this.elboGradient = new Float64Array(this.parameters.length);
    this.meanSquares = new Float64Array(this.parameters.length);
    this.parameterSum = new Float64Array(this.parameters.length);
  }

  /** Writes a draw to `position`, and returns the approximation's log density there, up to a constant. */
  drawPosition(): number {
    this.family.transformNoise(this.parameters, fillNormal(this.noise, this.rng), this.position);
    return -0.5 * dot(this.noise, this.noise);
  }

  /** Takes steps until `iterations` is `iterationCount`. Returns false if one fails. */
  *runUntil(iterationCount: number): Task<boolean> {
    for (let batchSize = 1; this.iterations < iterationCount;) {
      if (--batchSize === 0) batchSize = yield;
      if (!this.takeStep()) return false;
    }
    return true;
  }

  /** Returns false after MAX_CONSECUTIVE_FAILURES draws with no finite gradient. */
  private takeStep(): boolean {
    const { parameters, elboGradient, meanSquares, parameterSum, gradient } = this;
    const { gradSamples } = this.settings;
    for (let successCount = 0, failureCount = 0; successCount < gradSamples;) {
      this.drawPosition();
      if (Number.isFinite(this.density.computeGradient(this.position, gradient) + dot(gradient, gradient))) {
        this.family.addGradient(parameters, this.noise, gradient, 1 / gradSamples, elboGradient);
        successCount++;
        failureCount = 0;
      } else if (++failureCount === MAX_CONSECUTIVE_FAILURES) return false;
    }
    const newWeight = this.iterations++ === 0 ? 1 : 0.1;
    const rate = this.eta / Math.sqrt(this.iterations);
    for (let i = 0; i < parameters.length; i++) {
      const partial = elboGradient[i];
      const meanSquare = (meanSquares[i] = 0.9 * meanSquares[i] + newWeight * partial * partial);
      parameterSum[i] += parameters[i] += (rate * partial) / (1 + Math.sqrt(meanSquare));
      elboGradient[i] = 0;
    }
    return true;
  }

  restartAverage(): void {
    this.parameterSum.fill(0);
    this.averageStartIteration = this.iterations;
  }

  /**
   * Sets `parameters` to the average of recent iterates, which has far less noise than the last (Dhaka et al. 2020),
   * unless its ELBO is worse than `elbo`, the last iterate's. Returns the ELBO of the one selected.
   */
  *selectFinalIterate(elbo: number): Task<number> {
    const lastParameters = this.parameters;
    this.parameters = this.parameterSum.map((sum) => sum / (this.iterations - this.averageStartIteration));
    const averagedElbo = yield* this.estimateElbo();
    if (averagedElbo < elbo - ELBO_NOISE) this.parameters = lastParameters;
    return this.parameters === lastParameters ? elbo : averagedElbo;
  }

  /** Draws of zero density are replaced. Returns -Infinity if there are `elboSamples` of them. */
  *estimateElbo(): Task<number> {
    const { elboSamples } = this.settings;
    let total = 0;
    for (let successCount = 0, failureCount = 0, batchSize = 1; successCount < elboSamples;) {
      if (--batchSize === 0) batchSize = yield;
      this.drawPosition();
      const logDensity = this.density.computeValue(this.position, false);
      if (logDensity > -Infinity) {
        total += logDensity;
        successCount++;
      } else if (++failureCount === elboSamples) return -Infinity;
    }
    const entropy =
      0.5 * this.noise.length * (1 + Math.log(2 * Math.PI)) + this.family.computeLogDeterminant(this.parameters);
    return Number.isFinite(total + entropy) ? total / elboSamples + entropy : -Infinity;
  }
}
