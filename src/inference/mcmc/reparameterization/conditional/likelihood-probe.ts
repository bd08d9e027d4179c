// Differentiates the score of a group's likelihood by finite differences. The likelihood is all of the density but the
// group's priors, and its score is its gradient in the effects θ.
import type { Objective } from "../../../../math/optimize/optimizer.js";
import type { Rng } from "../../../../math/random/rng.js";
import type { Hierarchy } from "../../../../runtime/hierarchy.js";
import type { Point } from "../../../density/point.js";
import type { GroupStructure } from "./group-structure.js";
import { findPattern, type Pattern } from "./sparsity.js";

/** A step, in posterior standard deviations. */
const RELATIVE_STEP = 0.01;
/** For a coordinate that has not moved. */
const MIN_STEP = 1e-6;
/** A smaller change of the log density, over steps in two variables, is taken to be rounding. */
const NOISE = 1e-10;

export interface ScoredDraw {
  readonly position: Float64Array;
  readonly effects: Float64Array;
  readonly scores: Float64Array;
}

/** A step in each effect, or in each of the coordinates outside the group with the effects held fixed. */
export interface StepSet {
  /** Undefined for the effects. */
  readonly coordinates?: readonly number[];
  readonly steps: Float64Array;
}

/** The steps have random signs and sizes, so that the changes that they cause do not cancel. */
export const drawSteps = (deviations: Float64Array, rng: Rng): Float64Array =>
  deviations.map(
    (deviation) => (RELATIVE_STEP * deviation || MIN_STEP) * (0.75 + 0.5 * rng.uniform()) * Math.sign(rng.normal()),
  );

export class LikelihoodProbe {
  private readonly siteIndices: number[];
  private readonly gradient: Float64Array;
  private readonly priorGradient: Float64Array;

  constructor(
    private readonly hierarchy: Hierarchy,
    private readonly structure: GroupStructure,
    private readonly computeGradient: Objective,
    dimension: number,
  ) {
    this.siteIndices = [...new Set(structure.group.priors.map(({ siteIndex }) => siteIndex))];
    this.gradient = new Float64Array(dimension);
    this.priorGradient = new Float64Array(dimension);
  }

  /** Undefined if the hierarchy fails at the draw. */
  scoreDraw({ position, gradient }: Readonly<Point>): ScoredDraw | undefined {
    const scores = this.computeScores(position, gradient);
    return scores && { position, scores, effects: this.structure.effectSpace.computeEffects(position) };
  }

  /** Returns the scores after a step in each of `columns`, or undefined if the model rejects that point. */
  computeSteppedScores(
    draw: ScoredDraw,
    { coordinates, steps }: StepSet,
    columns: readonly number[],
  ): Float64Array | undefined {
    const { group, effectSpace } = this.structure;
    const [position, effects] = [draw.position.slice(), draw.effects.slice()];
    for (const column of columns)
      if (coordinates) position[coordinates[column]] += steps[column];
      else effects[column] += steps[column];
    const latents = effectSpace.solveLatents(position, effects);
    for (let k = 0; k < latents.length; k++) position[group.coordinates[k]] = latents[k];
    const isValid = Number.isFinite(this.computeGradient(position, this.gradient));
    return isValid ? this.computeScores(position, this.gradient) : undefined;
  }

  /** Returns the scores that each step of `stepSet` changes. `effectSteps` has an element for each score to test, which sets its scale of rounding. */
  findPattern(
    draw: ScoredDraw,
    stepSet: StepSet,
    effectSteps: Float64Array,
    maxColorCount: number,
  ): Pattern | undefined {
    const detectChanges = (columns: readonly number[]): number[] | undefined => {
      const scores = this.computeSteppedScores(draw, stepSet, columns);
      if (!scores) return undefined;
      const rows: number[] = [];
      for (let i = 0; i < effectSteps.length; i++)
        if (Math.abs(scores[i] - draw.scores[i]) > NOISE * (Math.abs(scores[i]) + 1 / Math.abs(effectSteps[i])))
          rows.push(i);
      return rows;
    };
    return findPattern(stepSet.steps.length, detectChanges, maxColorCount);
  }

  private computeScores(position: Float64Array, gradient: Float64Array): Float64Array | undefined {
    const { priorGradient } = this;
    const { group, effectSpace } = this.structure;
    if (!this.hierarchy.computePriorGradient(position, this.siteIndices, priorGradient)) return undefined;
    const difference = new Float64Array(group.coordinates.length);
    for (let k = 0; k < difference.length; k++)
      difference[k] = gradient[group.coordinates[k]] - priorGradient[group.coordinates[k]];
    const scores = effectSpace.convertGradient(position, difference);
    return scores.every(Number.isFinite) ? scores : undefined;
  }
}
