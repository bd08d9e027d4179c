// Fits a quadratic to a group's log likelihood, from warmup draws and finite differences at a few of them. With h for the
// coordinates outside the group, and θ and h measured from their means, the fitted score of effect i is
//
//   γᵢ (scoresᵢ + slopesᵢ · h) - Σⱼ sqrt(γᵢ γⱼ) precisionsᵢⱼ θⱼ,   where γᵢ = exp(exponentsᵢ · h).
//
// So regression coefficients shift the score, and the log of a residual scale multiplies it.
import { Rng } from "../../../../math/random/rng.js";
import { mean as computeMean } from "../../../../posterior/statistics/moments.js";
import type { Point } from "../../../density/point.js";
import type { GroupStructure } from "./group-structure.js";
import { computeMoments } from "../moments.js";
import { drawSteps, type LikelihoodProbe, type ScoredDraw, type StepSet } from "./likelihood-probe.js";
import { colorColumns, type Pattern } from "./sparsity.js";

export type SparseVector = readonly (readonly [index: number, value: number])[];

export interface QuadraticLikelihood {
  readonly meanPosition: Float64Array;
  readonly meanEffects: Float64Array;
  readonly scores: Float64Array;
  /** The rows of a symmetric matrix, each starting with its diagonal element. */
  readonly precisions: readonly SparseVector[];
  /** False if the latents are too densely coupled to be probed, so that `precisions` lacks their couplings. */
  readonly hasCouplings: boolean;
  /** For each effect, by coordinate. */
  readonly slopes: readonly SparseVector[];
  readonly exponents: readonly SparseVector[];
}

const MAX_COLOR_COUNT = 64;
/** Differences are taken at as many draws as this number of gradients allows, within the limits below. */
const GRADIENT_BUDGET = 48;
const MIN_PROBED_DRAWS = 3;
const MAX_PROBED_DRAWS = 12;
/** Without a pattern, the diagonal is estimated with this many effects sharing a step. The others add noise of mean 0. */
const DIAGONAL_COLOR_COUNT = 16;
/** A smaller element of the precision, relative to its diagonal, is taken to be rounding. */
const MIN_CORRELATION = 1e-7;
const LINEARITY_TOLERANCE = 1e-9;
const EXPONENT_TOLERANCE = 1e-4;
/** A slope is dropped if it moves its effect's mean by less than this many standard deviations. */
const MIN_SLOPE_EFFECT = 0.1;

/** The scores of one effect before and after one step. */
interface Difference {
  readonly draw: ScoredDraw;
  readonly step: number;
  readonly before: number;
  readonly after: number;
}

/** For each effect, the differences by column. */
type Differences = Map<number, Difference[]>[];

function takeDifferences(
  probe: LikelihoodProbe,
  draws: readonly ScoredDraw[],
  createSteps: () => StepSet,
  pattern: Pattern,
  colors: readonly (readonly number[])[],
): Differences {
  const differences: Differences = Array.from(draws[0].effects, () => new Map());
  const affordableCount = Math.floor(GRADIENT_BUDGET / colors.length);
  const drawCount = Math.min(
    draws.length,
    MAX_PROBED_DRAWS,
    Math.max(colors.length > MAX_COLOR_COUNT ? 1 : MIN_PROBED_DRAWS, affordableCount),
  );
  for (let k = 0; k < drawCount; k++) {
    const draw = draws[draws.length - 1 - Math.floor((k * draws.length) / drawCount)];
    const stepSet = createSteps();
    for (const columns of colors) {
      const scores = probe.computeSteppedScores(draw, stepSet, columns);
      if (!scores) continue;
      for (const column of columns)
        for (const row of pattern[column])
          differences[row]
            .getOrInsert(column, [])
            .push({ draw, step: stepSet.steps[column], before: draw.scores[row], after: scores[row] });
    }
  }
  return differences;
}

/** Returns α if a step of s multiplies the score by exp(α s) at every draw. */
function fitExponent(differences: readonly Difference[]): number | undefined {
  const exponents = differences.map(({ step, before, after }) => Math.log(after / before) / step);
  const mean = computeMean(exponents);
  const isExact = exponents.every((value) => Math.abs(value - mean) < EXPONENT_TOLERANCE * Math.abs(mean));
  return isExact && exponents.length > 1 ? Number(mean.toPrecision(3)) : undefined;
}

function multiplyDeviations(vector: SparseVector, values: Float64Array, means: Float64Array): number {
  let sum = 0;
  for (let k = 0; k < vector.length; k++) sum += vector[k][1] * (values[vector[k][0]] - means[vector[k][0]]);
  return sum;
}

/** `allowsDense` lifts the limit on colours. Returns undefined if too few draws can be scored. */
export function fitLikelihood(
  probe: LikelihoodProbe,
  { group }: GroupStructure,
  points: readonly Readonly<Point>[],
  allowsDense: boolean,
): QuadraticLikelihood | undefined {
  const draws = points.flatMap((point) => probe.scoreDraw(point) ?? []);
  if (draws.length < MIN_PROBED_DRAWS) return undefined;
  const rng = new Rng(points.length);
  const position = computeMoments(draws.map((draw) => draw.position));
  const effects = computeMoments(draws.map((draw) => draw.effects));
  const ownCoordinates = new Set(group.coordinates);
  const others = [...position.means.keys()].filter((i) => !ownCoordinates.has(i));
  const otherDeviations = Float64Array.from(others, (i) => position.deviations[i]);
  const createEffectSteps = (): StepSet => ({ steps: drawSteps(effects.deviations, rng) });
  const createOtherSteps = (): StepSet => ({ coordinates: others, steps: drawSteps(otherDeviations, rng) });

  const effectIndices = [...effects.means.keys()];
  const firstLocation = effectIndices.length - (group.coordinates.length - group.latentCount);
  const locations = effectIndices.slice(firstLocation);

  // A location's score depends on many effects, which would each need a colour. So its row is taken from its column.
  let hasCouplings = true;
  const takeEffectDifferences = (): Differences => {
    const steps = createEffectSteps().steps.subarray(0, firstLocation);
    const latents = effectIndices.slice(0, firstLocation);
    const pattern =
      probe.findPattern(draws.at(-1)!, { steps }, steps, MAX_COLOR_COUNT) ??
      (allowsDense ? latents.map(() => latents) : undefined);
    const colors = pattern && colorColumns(pattern, allowsDense ? Infinity : MAX_COLOR_COUNT);
    hasCouplings = colors !== undefined;
    return takeDifferences(
      probe,
      draws,
      createEffectSteps,
      [...(colors ? pattern : latents.map((row) => [row])), ...locations.map(() => effectIndices)],
      [
        ...(colors ?? Map.groupBy(latents, (row) => row % DIAGONAL_COLOR_COUNT).values()),
        ...locations.map((row) => [row]),
      ],
    );
  };
  const takeOtherDifferences = (): Differences => {
    const pattern = probe.findPattern(draws.at(-1)!, createOtherSteps(), createEffectSteps().steps, MAX_COLOR_COUNT);
    const colors = pattern && colorColumns(pattern, MAX_COLOR_COUNT);
    return colors
      ? takeDifferences(probe, draws, createOtherSteps, pattern, colors)
      : effectIndices.map(() => new Map());
  };
  const [byEffect, byOther] = [takeEffectDifferences(), takeOtherDifferences()];

  const exponents: SparseVector[] = byOther.map((row) =>
    [...row].flatMap(([column, differences]) => {
      const exponent = fitExponent(differences);
      return exponent === undefined ? [] : [[others[column], exponent] as const];
    }),
  );
  // A location's own prior makes its exponents inexact, so it takes those of the effect that it moves most.
  for (const location of locations) {
    const changes = byEffect.slice(0, firstLocation).map((row, i) => {
      const { before = 0, after = 0 } = row.get(location)?.[0] ?? {};
      return Math.abs(after - before) * effects.deviations[i];
    });
    exponents[location] = exponents[changes.reduce((best, change, i) => (change > changes[best] ? i : best), 0)];
  }
  const computeFactor = (i: number, draw: ScoredDraw): number =>
    exponents[i].length === 0 ? 1 : Math.exp(multiplyDeviations(exponents[i], draw.position, position.means));
  /** The derivative of score i at each probed draw, divided by sqrt(γᵢ γⱼ). */
  const computeDerivatives = (i: number, j: number, differences: readonly Difference[] = []): number[] =>
    differences.map(
      ({ draw, step, before, after }) =>
        (after - before) / step / Math.sqrt(computeFactor(i, draw) * computeFactor(j, draw)),
    );
  /** The slope of the regression of score i on effect i, which for a normal θ is the mean derivative (Stein's lemma). */
  const regressScore = (i: number): number =>
    computeMean(draws.map((draw) => (draw.scores[i] / computeFactor(i, draw)) * (draw.effects[i] - effects.means[i]))) /
    effects.deviations[i] ** 2;
  const diagonal = byEffect.map((row, i) => {
    // A piecewise linear likelihood, such as Laplace's, has all its curvature at points that no small step crosses.
    const isLocallyLinear = (row.get(i) ?? []).every(
      ({ before, after }) => Math.abs(after - before) <= LINEARITY_TOLERANCE * Math.abs(before),
    );
    return Math.max(0, -(isLocallyLinear ? regressScore(i) : computeMean(computeDerivatives(i, i, row.get(i))))) || 0;
  });
  const precisions = diagonal.map((value, i): [number, number][] => [[i, value]]);
  byEffect.forEach((row, i) => {
    for (const [j, differences] of row) {
      const transposed = byEffect[j].get(i);
      if (j <= i || (!transposed && j < firstLocation)) continue;
      const limit = Math.sqrt(diagonal[i] * diagonal[j]);
      const mean = computeMean([...computeDerivatives(i, j, differences), ...computeDerivatives(j, i, transposed)]);
      if (!(Math.abs(mean) > MIN_CORRELATION * limit) || limit === 0) continue;
      const value = Math.max(-limit, Math.min(limit, -mean));
      precisions[i].push([j, value]);
      precisions[j].push([i, value]);
    }
  });
  const slopes = byOther.map((row, i) =>
    [...row].flatMap(([column, differences]) => {
      if (exponents[i].some(([coordinate]) => coordinate === others[column])) return [];
      const derivatives = computeDerivatives(i, i, differences);
      const mean = computeMean(derivatives);
      const hasOneSign = derivatives.every((value) => value * mean > 0);
      const isLarge = Math.abs(mean) * otherDeviations[column] * effects.deviations[i] > MIN_SLOPE_EFFECT;
      return hasOneSign && isLarge ? [[others[column], mean] as const] : [];
    }),
  );
  // The deviations of θ and h have mean 0, so the constant is the mean score.
  const scores = effects.means.map((_, i) => computeMean(draws.map((draw) => draw.scores[i] / computeFactor(i, draw))));
  return {
    meanPosition: position.means,
    meanEffects: effects.means,
    scores,
    precisions,
    hasCouplings,
    slopes,
    exponents,
  };
}
