// Multi-start L-BFGS, which finds local modes and estimates the log mass around each. All log masses here and in
// pilot.ts omit the same constant, dimension * log(2π) / 2.
import { Lbfgs, type CurvaturePair } from "../../../math/optimize/lbfgs.js";
import type { Rng } from "../../../math/random/rng.js";
import type { LogDensity } from "../../density/log-density.js";
import { measureCurvature, type Curvature } from "./curvature.js";
import { hasBarrier } from "./separation.js";

/** A run stops after `stalledSteps` consecutive steps that each gain under `minGain`, or after `maxGradients`. */
interface StoppingRule {
  readonly minGain: number;
  readonly stalledSteps: number;
  readonly maxGradients: number;
}

const COARSE_RULE: StoppingRule = { minGain: 0.1, stalledSteps: 3, maxGradients: 100 };
/** A run that met the coarse rule may only be on a ridge. It must meet this one to count as a new mode. */
const STRICT_RULE: StoppingRule = { minGain: 1e-4, stalledSteps: 4, maxGradients: 150 };
const MIN_SECANTS = 3;
const EQUIVALENCE_TOLERANCE = 0.01;
const MAX_NEWTON_STEPS = 3;
/** The number of gradient differences that estimate the scales of a mode that has no full Hessian. */
const RANDOM_PROBE_COUNT = 3;
/** The finite-difference step, as a fraction of each coordinate's scale. */
const DIFFERENCE_STEP = 1e-5;

/** A point at which a chain may start. */
export interface Candidate {
  readonly position: Float64Array;
  readonly logMass: number;
  /** If there are two estimates, `logMass` is the higher and this is the lower. */
  readonly lowerLogMass?: number;
}

export interface LocalMode extends Candidate {
  readonly logDensity: number;
  /** Whether `logMass` is Laplace's approximation, and not a product of single coordinates' scales. */
  readonly hasFullHessian: boolean;
}

/** `position` is an intermediate iterate, chosen by `getMaxLogMassDeficit`. `logMass` is that of the run's end. */
export interface OptimizerRun extends Candidate {
  /** Undefined if the run did not converge. */
  readonly mode: LocalMode | undefined;
}

type Difference = Pick<CurvaturePair, "s" | "y">;

/** The scale of `coordinate` that the `differences` in position and gradient imply, or 1 if they imply none. */
function estimateScale(differences: readonly Difference[], coordinate: number): number {
  let positionSquares = 0;
  let gradientSquares = 0;
  for (let k = 0; k < differences.length; k++) {
    const positionChange = differences[k].s[coordinate];
    const gradientChange = differences[k].y[coordinate];
    positionSquares += positionChange * positionChange;
    gradientSquares += gradientChange * gradientChange;
  }
  const scale = Math.sqrt(Math.sqrt(positionSquares / gradientSquares));
  return scale > 0 && scale < Infinity ? scale : 1;
}

const estimateScales = (differences: readonly Difference[], dimension: number): Float64Array =>
  new Float64Array(dimension).map((_, i) => estimateScale(differences, i));

const getDifferenceSteps = (scales: Float64Array): Float64Array => scales.map((scale) => DIFFERENCE_STEP * scale);

/** The log density plus the log of each scale, capped at `maxScale`. The scales make it low in a funnel's neck. */
function estimateLogMass({ position, value }: Lbfgs, differences: readonly Difference[], maxScale: number): number {
  let logMass = value;
  for (let i = 0; i < position.length; i++) logMass += Math.log(Math.min(maxScale, estimateScale(differences, i)));
  return logMass;
}

/**
 * The maximum log-mass deficit of a run's initial point for a chain, relative to its best iterate. It is small at low
 * `dimension`, to stay in the same mode, and large at high `dimension`, to avoid starting in a funnel's neck.
 */
const getMaxLogMassDeficit = (dimension: number): number => 10 + dimension * Math.min(dimension / 2, 100);

/** No coordinate moves by more than 1 plus its magnitude: an extreme point can take a solver seconds, or be fatal. */
function getMaxStep(position: Float64Array, direction: Float64Array): number {
  let maxStep = Infinity;
  for (let i = 0; i < position.length; i++)
    maxStep = Math.min(maxStep, (1 + Math.abs(position[i])) / Math.abs(direction[i]));
  return maxStep;
}

/** Whether two modes have the same log density, as do mirror images and the points of a curved ridge. */
export const areEquivalent = (first: LocalMode, second: LocalMode): boolean =>
  Math.abs(first.logDensity - second.logDensity) < EQUIVALENCE_TOLERANCE;

export const countInequivalentModes = (modes: readonly LocalMode[]): number =>
  modes.filter((mode, index) => modes.findIndex((other) => areEquivalent(mode, other)) === index).length;

export class ModeSearch {
  readonly runs: OptimizerRun[] = [];
  /** Each pair has a region of lower density between them. */
  readonly modes: LocalMode[] = [];

  constructor(
    private readonly density: LogDensity,
    private readonly rng: Rng,
  ) {}

  /** Runs L-BFGS from `start`, where the log density and its gradient must be finite. */
  addRun(start: Float64Array): void {
    const optimizer = new Lbfgs(this.density.computeGradient, start, { historySize: 8, initAlpha: 0.1 }, getMaxStep);
    const maxDeficit = getMaxLogMassDeficit(start.length);
    const iterates: Candidate[] = [];
    // A flat section of the path inflates the scales, so they are capped.
    const estimateIterate = (): number => estimateLogMass(optimizer, optimizer.history, 1);
    let bestLogMass = -Infinity;
    const hasStalled = this.maximize(optimizer, COARSE_RULE, () => {
      if (optimizer.history.length < Math.min(MIN_SECANTS, start.length)) return;
      bestLogMass = Math.max(bestLogMass, estimateIterate());
      if (bestLogMass > (iterates.at(-1)?.logMass ?? -Infinity) + maxDeficit / 10)
        iterates.push({ position: optimizer.position.slice(), logMass: bestLogMass });
      // This bounds the memory. The estimate may fall again at the mode, so twice the deficit is kept.
      while (iterates[0].logMass < bestLogMass - 2 * maxDeficit) iterates.shift();
    });
    if (iterates.length === 0) bestLogMass = estimateIterate();
    let mode = hasStalled ? this.assignMode(optimizer) : undefined;
    // The first run continues the chain's own pilot, whose mode must not be abandoned for being ill-conditioned.
    if (this.runs.length === 0) mode ??= this.findModeByNewton(optimizer);
    const minLogMass = Math.min(bestLogMass, mode?.logMass ?? Infinity) - maxDeficit;
    const { position } = iterates.find(({ logMass }) => logMass >= minLogMass) ?? optimizer;
    this.runs.push({ position, logMass: mode?.logMass ?? bestLogMass, mode });
  }

  /** Returns false if `rule.maxGradients` ended the run. */
  private maximize(optimizer: Lbfgs, rule: StoppingRule, onStep?: () => void): boolean {
    const evaluationLimit = this.density.gradientCount + rule.maxGradients;
    for (let stalledSteps = 0; stalledSteps < rule.stalledSteps;) {
      if (this.density.gradientCount >= evaluationLimit) return false;
      const previousValue = optimizer.value;
      if (optimizer.checkConvergence() === "tolGrad" || !optimizer.step()) break;
      stalledSteps = optimizer.value - previousValue < rule.minGain ? stalledSteps + 1 : 0;
      onStep?.();
    }
    return true;
  }

  /** The known mode that `optimizer` has reached, or a new one if it converges elsewhere. */
  private assignMode(optimizer: Lbfgs): LocalMode | undefined {
    const findMode = (): LocalMode | undefined =>
      this.modes.find(
        (mode) => !hasBarrier(this.density, { position: optimizer.position, logDensity: optimizer.value }, mode),
      );
    const knownMode = findMode();
    if (knownMode) return knownMode;
    if (!this.maximize(optimizer, STRICT_RULE)) return undefined;
    return findMode() ?? this.addMode(optimizer);
  }

  /** Continues by Newton's method from where `optimizer` stopped. */
  private findModeByNewton(optimizer: Lbfgs): LocalMode | undefined {
    const scales = estimateScales(optimizer.history, optimizer.position.length);
    for (let k = 0, current = optimizer; k < MAX_NEWTON_STEPS; k++) {
      const curvature = measureCurvature(this.density, current, getDifferenceSteps(scales));
      if (!curvature) return undefined;
      if (curvature.predictedGain < COARSE_RULE.minGain) return this.addMode(current, curvature);
      const direction = curvature.newtonPosition.map((x, i) => x - current.position[i]);
      if (getMaxStep(current.position, direction) < 1) return undefined;
      const next = new Lbfgs(this.density.computeGradient, curvature.newtonPosition);
      if (!(next.value > current.value)) return undefined;
      current = next;
    }
    return undefined;
  }

  /**
   * `optimizer.history` may reflect a wider mode around this one, so the curvature is measured again by finite
   * differences.
   */
  private addMode(optimizer: Lbfgs, knownCurvature?: Curvature): LocalMode {
    const { position, value: logDensity } = optimizer;
    const steps = getDifferenceSteps(estimateScales(optimizer.history, position.length));
    const curvature = knownCurvature ?? measureCurvature(this.density, optimizer, steps);
    const logMass = curvature
      ? logDensity + curvature.logVolume
      : estimateLogMass(optimizer, this.probeRandomDirections(optimizer, steps), Infinity);
    const mode = { position, logDensity, logMass, hasFullHessian: curvature !== undefined };
    this.modes.push(mode);
    return mode;
  }

  private probeRandomDirections({ position, gradient, history }: Lbfgs, steps: Float64Array): readonly Difference[] {
    const differences: Difference[] = [];
    for (let k = 0; k < RANDOM_PROBE_COUNT; k++) {
      const s = steps.map((step) => (this.rng.uniform() < 0.5 ? -step : step));
      const y = new Float64Array(position.length);
      const probed = position.map((x, i) => x + s[i]);
      if (Number.isFinite(this.density.computeGradient(probed, y)))
        differences.push({ s, y: y.map((partial, i) => gradient[i] - partial) });
    }
    return differences.length > 0 ? differences : history;
  }
}
