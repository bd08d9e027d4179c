// Decides whether a latent group gets a conditional map, by the predicted time of an effective draw.
import type { Hierarchy } from "../../../../runtime/hierarchy.js";
import type { Model } from "../../../../runtime/model.js";
import type { LogDensity } from "../../../density/log-density.js";
import type { WarmupDraw } from "../../adaptation/draw-window.js";
import { getStepCost } from "../../adaptation/step-cost.js";
import { transformDraws } from "../transform-draws.js";
import { ConditionalMap, type ConditionalSpec } from "./conditional-map.js";
import { buildConditionalSpec, isDiagonal } from "./build-spec.js";
import type { GroupStructure, LatentStructure } from "./group-structure.js";
import { listCoordinates } from "./latent-groups.js";
import { fitLikelihood, type QuadraticLikelihood, type SparseVector } from "./likelihood-fit.js";
import { LikelihoodProbe } from "./likelihood-probe.js";
import { isRotatable } from "./rotation.js";
import { computeSpreads, predictGain } from "./predict-gain.js";

/** The limit for a map's cost, over that of a step without it. */
const MAX_RELATIVE_COST = 100;
/**
 * The limit for a map of a non-centred group without its couplings, as in a large crossed design. It leaves the ridges
 * that set a trajectory's length, so it gains only where each latent has many observations, and there it is cheap.
 */
const MAX_UNCOUPLED_RELATIVE_COST = 1;
/** A map may be this much slower by prediction, since it also prevents divergences and gains more from each stored draw. */
const TOLERATED_SLOWDOWN = 1.5;
/** Draws understate the gain on a centred group, because a chain in its coordinates avoids the funnel's neck. */
const CENTERED_GAIN_EXPONENT = 2;
/** The limit for the cost of a step with the locations in the group, over its cost without them. */
const MAX_LOCATION_SLOWDOWN = 2;
const MAX_LOCATION_COUNT = 16;
const MIN_LOCATION_DRAW_COUNT = 20;
/** Unless a hyperparameter's standard deviation exceeds this, the conditional scales are nearly constant. */
const MIN_FUNNEL_DEVIATION = 0.15;

export interface ConditionalSelection {
  readonly spec: ConditionalSpec;
  readonly map: ConditionalMap;
  /** In the coordinates of `map`. */
  readonly draws: WarmupDraw[];
}

interface Candidate extends ConditionalSelection {
  /** Of two maps that pay, each is also credited for the correlations that it removes. */
  readonly rankingTime: number;
}

/** Returns the variables that shift the group's priors, effects or scores, more than they multiply scores. */
function findLocations(
  model: Model,
  { possibleLocations, variables }: LatentStructure,
  { slopes, exponents }: QuadraticLikelihood,
): string[] {
  return possibleLocations.filter((name) => {
    const coordinates = new Set(listCoordinates(model, [name]));
    const countUses = (rows: readonly SparseVector[]): number =>
      rows.filter((row) => row.some(([i]) => coordinates.has(i))).length;
    return (
      variables.some(({ hyperparameters }) => hyperparameters.includes(name)) ||
      countUses(slopes) > countUses(exponents)
    );
  });
}

/**
 * The candidates are a map with the likelihood's whole precision, that with the locations added to the group, and failing
 * the first, one with its diagonal. `draws` are in the coordinates of `density`.
 */
export function selectConditionalMap(
  hierarchy: Hierarchy,
  structure: LatentStructure,
  density: LogDensity,
  draws: readonly WarmupDraw[],
  allowsLocations: boolean,
): ConditionalSelection | undefined {
  const { model } = density;
  const fitGroup = (each: GroupStructure): QuadraticLikelihood | undefined =>
    fitLikelihood(
      new LikelihoodProbe(hierarchy, each, density.computeGradient, model.dimension),
      each,
      draws,
      isRotatable(each),
    );
  const likelihood = fitGroup(structure);
  if (!likelihood) return undefined;
  const locations = findLocations(model, structure, likelihood);
  const locationCoordinates = listCoordinates(model, locations);
  const linearCoordinates = new Set([...structure.group.coordinates, ...locationCoordinates]);
  const hyperparameters = [...draws[0].position.keys()].filter((i) => !linearCoordinates.has(i));

  const initialSpreads = computeSpreads(draws);
  const stepCost = getStepCost(density);
  const mayHaveFunnel = hyperparameters.some((i) => initialSpreads.positions[i] > MIN_FUNNEL_DEVIATION);
  const isCentered = structure.group.effects.length === 0;
  const exponent = mayHaveFunnel && isCentered ? CENTERED_GAIN_EXPONENT : 1;
  const maxTime = (mayHaveFunnel ? TOLERATED_SLOWDOWN : 1) * stepCost;
  /** Returns undefined unless the map pays. */
  const tryCandidate = (
    candidate: GroupStructure,
    fitted: QuadraticLikelihood,
    maxCost = MAX_RELATIVE_COST * stepCost,
  ): Candidate | undefined => {
    const maxMapCost = fitted.hasCouplings || isCentered ? Infinity : MAX_UNCOUPLED_RELATIVE_COST * stepCost;
    const spec = buildConditionalSpec(hierarchy, candidate, fitted, Math.min(maxCost, maxMapCost));
    if (!spec) return undefined;
    const map = new ConditionalMap(hierarchy, model.dimension, spec);
    if (map.cost > maxMapCost) return undefined;
    const mappedDraws = transformDraws(map, draws);
    const spreads = computeSpreads(mappedDraws);
    const gain = predictGain(initialSpreads, spreads, hyperparameters) ** exponent;
    const time = (stepCost + map.cost) / gain;
    return time < maxTime ? { spec, map, draws: mappedDraws, rankingTime: time * spreads.rmsScaleRatio } : undefined;
  };

  const whole = tryCandidate(structure, likelihood);
  if (!whole && !isDiagonal(likelihood.precisions))
    return tryCandidate(structure, { ...likelihood, precisions: likelihood.precisions.map((row) => row.slice(0, 1)) });
  const needsLocations =
    allowsLocations &&
    draws.length >= MIN_LOCATION_DRAW_COUNT &&
    locations.length > 0 &&
    locationCoordinates.length <= MAX_LOCATION_COUNT &&
    mayHaveFunnel;
  const extended = needsLocations ? structure.addLocations(locations) : undefined;
  const extendedLikelihood = extended && fitGroup(extended);
  const maxCost = whole && MAX_LOCATION_SLOWDOWN * (stepCost + whole.map.cost) - stepCost;
  const withLocations = extendedLikelihood && tryCandidate(extended, extendedLikelihood, maxCost);
  return whole && !(withLocations && withLocations.rankingTime < whole.rankingTime) ? whole : withLocations;
}
