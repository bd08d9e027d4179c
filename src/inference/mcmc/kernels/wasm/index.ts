// The exports of the WebAssembly module that runs one chain's transitions. JavaScript receives an object as its address.
//
// It is WebAssembly because V8 takes longer to optimise a JavaScript sampler than a small model takes to fit.
import type { i32 } from "../../../../math/portable.js";
import { RandomStream } from "../../../../math/random/random-stream.js";
import { AdaptiveLeapfrog } from "./adaptive-leapfrog.js";
import { Leapfrog } from "./integrator.js";
import { MetricFactor } from "./metric-factor.js";
import { NutsTree } from "./nuts-tree.js";
import { PhasePoint, PointPool } from "./phase-point.js";
import { addScaled, dot } from "./simd.js";
import { StaticTrajectory } from "./static-trajectory.js";

// Imported from JavaScript. `metricCapacity` is the length of `MetricFactor.data`.
declare const dimension: i32;
declare const metricCapacity: i32;

const stream = new RandomStream();
const factor = new MetricFactor(dimension, metricCapacity);
const integrator = new Leapfrog(factor);
const scratch = new PhasePoint(dimension);
const otherScratch = new PhasePoint(dimension);
const adaptiveIntegrator = new AdaptiveLeapfrog(integrator, scratch, otherScratch);
const pool = new PointPool(dimension);
// `tree.current` is the chain's state, whichever of these makes the transitions.
const tree = new NutsTree(adaptiveIntegrator, pool, stream);
const staticTrajectory = new StaticTrajectory(integrator, pool, stream);
const results = new Float64Array(13);

/** The buffer to which functions with several results write them. */
export function getResults(): Float64Array {
  return results;
}

export function getPosition(point: PhasePoint): Float64Array {
  return point.position;
}

export function getGradient(point: PhasePoint): Float64Array {
  return point.gradient;
}

export function getMomentum(point: PhasePoint): Float64Array {
  return point.momentum;
}

export function getMetricScales(): Float64Array {
  return factor.scales;
}

export function getMetricData(): Float64Array {
  return factor.data;
}

export function getCurrentPoint(): PhasePoint {
  return tree.current;
}

export function getScratchPoint(isOther: boolean): PhasePoint {
  return isOther ? otherScratch : scratch;
}

export function setStream(a: i32, b: i32, c: i32, d: i32): void {
  stream.a = a;
  stream.b = b;
  stream.c = c;
  stream.d = d;
}

/** Writes the stream's four state words to `results`. */
export function readStream(): void {
  results[0] = stream.a;
  results[1] = stream.b;
  results[2] = stream.c;
  results[3] = stream.d;
}

/** Call this after writing the metric's scales and data, or the current point's position and gradient. */
export function commitMetric(isDense: boolean, rank: i32, logDensity: number): void {
  factor.isDense = isDense;
  factor.rank = rank;
  tree.current.logDensity = logDensity;
  factor.whitenGradient(tree.current.whitenedGradient, tree.current.gradient);
}

export function setTrajectoryRules(
  energyTolerance: number,
  maxLevel: i32,
  maxSubstepCount: number,
  usesShift: boolean,
): void {
  tree.usesShift = usesShift;
  tree.maxSubstepCount = maxSubstepCount;
  adaptiveIntegrator.tolerance = energyTolerance;
  adaptiveIntegrator.maxLevel = maxLevel;
}

function drawStepSize(meanStepSize: number, jitter: number): number {
  return jitter > 0 ? meanStepSize * (1 + jitter * (2 * stream.uniform() - 1)) : meanStepSize;
}

/** Returns the new current point. `results` gets `NUTS_COLUMNS`, `energyError`, `divergedAtZeroDensity` and `halvedFraction`. */
export function runNutsTransition(meanStepSize: number, minDepth: i32, maxDepth: i32, jitter: number): PhasePoint {
  const stepSize = drawStepSize(meanStepSize, jitter);
  tree.transition(stepSize, minDepth, maxDepth);
  results[0] = tree.current.logDensity;
  results[1] = tree.acceptanceSum / tree.stepCount;
  results[2] = stepSize;
  results[3] = tree.depth;
  results[4] = adaptiveIntegrator.gradientCount;
  results[5] = tree.divergent ? 1 : 0;
  results[6] = tree.current.energy;
  results[7] = 1 - tree.symmetricAcceptanceSum / tree.stepCount;
  results[8] = tree.divergedAtZeroDensity ? 1 : 0;
  results[9] = (adaptiveIntegrator.halvedStepCount as number) / tree.stepCount;
  return tree.current;
}

/** As `runNutsTransition`, but `results` has the last point's acceptance probability instead of the tree depth. */
export function runStaticTransition(meanStepSize: number, stepCount: i32, jitter: number): PhasePoint {
  const stepSize = drawStepSize(meanStepSize, jitter);
  const trajectory = staticTrajectory;
  tree.current = trajectory.transition(tree.current, stepSize, stepCount);
  results[0] = tree.current.logDensity;
  results[1] = trajectory.acceptanceSum / trajectory.stepCount;
  results[2] = stepSize;
  results[3] = trajectory.endAcceptance;
  results[4] = trajectory.stepCount;
  results[5] = trajectory.divergent ? 1 : 0;
  results[6] = tree.current.energy;
  results[7] = 1 - trajectory.symmetricAcceptanceSum / trajectory.stepCount;
  results[8] = trajectory.divergedAtZeroDensity ? 1 : 0;
  results[9] = 0;
  return tree.current;
}

/** Returns the decrease in energy over one step from the current point, with a fresh momentum. */
export function tryStep(stepSize: number): number {
  integrator.drawMomentum(tree.current, stream);
  integrator.takeStep(tree.current, scratch, stepSize);
  return tree.current.energy - scratch.energy;
}

/**
 * Writes x·x, g·g and x·g to `results`, after those of a transition, for the scratch points' whitened differences x in
 * position and g in gradient.
 */
export function compareScratchPoints(): void {
  const positionDifference = scratch.position;
  const gradientDifference = scratch.whitenedGradient;
  const size = positionDifference.length;
  addScaled(positionDifference, positionDifference, -1, otherScratch.position, 0, size);
  addScaled(scratch.gradient, scratch.gradient, -1, otherScratch.gradient, 0, size);
  factor.whitenPosition(positionDifference);
  factor.whitenGradient(gradientDifference, scratch.gradient);
  results[10] = dot(positionDifference, positionDifference, 0, size);
  results[11] = dot(gradientDifference, gradientDifference, 0, size);
  results[12] = dot(positionDifference, gradientDifference, 0, size);
}
