// Partitions a model's latent variables into groups. A group's prior residuals and effects are jointly affine in its
// coordinates, so its conditional posterior given all other coordinates is approximately normal.
import { Rng } from "../../../../math/random/rng.js";
import type { Hierarchy, HierarchyTerm } from "../../../../runtime/hierarchy.js";
import type { Model } from "../../../../runtime/model.js";
import { getUnconstrainedRanges } from "../../../../runtime/unconstrained-names.js";

/** Each further group costs another evaluation of the hierarchy in every step. */
const MAX_GROUP_COUNT = 3;
const AFFINITY_TOLERANCE = 1e-7;

export interface LatentGroup {
  readonly variables: readonly string[];
  readonly coordinates: Int32Array;
  /** The coordinates after this many are locations: means and regression coefficients, on which many latents depend. */
  readonly latentCount: number;
  readonly priors: readonly HierarchyTerm[];
  readonly effects: readonly HierarchyTerm[];
}

/** Returns a point that depends on nothing but `seed`, so that the analysis is the same in every chain and resumption. */
export function createTestPoint(dimension: number, seed: number): Float64Array {
  const rng = new Rng(seed);
  return Float64Array.from({ length: dimension }, () => rng.uniform() - 0.5);
}

export const listValueOutputs = ({ firstValue, blockCount, blockSize }: HierarchyTerm): number[] =>
  Array.from({ length: blockCount * blockSize }, (_, k) => firstValue + k);

const listPrecisionOutputs = ({ firstPrecision, blockCount, blockSize, precisionStride }: HierarchyTerm): number[] =>
  Array.from(
    { length: blockCount && (blockCount - 1) * precisionStride + blockSize ** 2 },
    (_, k) => firstPrecision + k,
  );

/** Whether the group's residuals and effects are affine in its coordinates, and its precisions independent of them. */
function isAffine(hierarchy: Hierarchy, dimension: number, { coordinates, priors, effects }: LatentGroup): boolean {
  const [point, direction] = [createTestPoint(dimension, 1), createTestPoint(dimension, 2)];
  const results: Float64Array[] = [];
  while (results.length < 3) {
    results.push(new Float64Array(hierarchy.outputCount));
    if (!hierarchy.evaluate(point, results.at(-1)!)) return false;
    for (const i of coordinates) point[i] += direction[i];
  }
  const [first, middle, last] = results;
  const isClose = (a: number, b: number, k: number): boolean =>
    Math.abs(a - b) <= AFFINITY_TOLERANCE * (Math.abs(first[k]) + Math.abs(last[k]));
  return (
    [...priors, ...effects].flatMap(listValueOutputs).every((k) => isClose(first[k] + last[k], 2 * middle[k], k)) &&
    priors.flatMap(listPrecisionOutputs).every((k) => isClose(first[k], last[k], k))
  );
}

export function listCoordinates(model: Model, variables: readonly string[]): number[] {
  const ranges = getUnconstrainedRanges(model);
  return variables.flatMap((name) => {
    const { start, length } = ranges.get(name)!;
    return Array.from({ length }, (_, k) => start + k);
  });
}

/** Returns undefined unless the group is affine. */
export function createGroup(
  model: Model,
  hierarchy: Hierarchy,
  latents: readonly string[],
  locations: readonly string[] = [],
): LatentGroup | undefined {
  const { sites, terms } = hierarchy;
  const variables = [...latents, ...locations];
  const selectTerms = (kind: string, names: readonly string[]): HierarchyTerm[] =>
    terms.filter(
      ({ siteIndex }) =>
        sites[siteIndex].kind === kind && sites[siteIndex].variables.some((name) => names.includes(name)),
    );
  const group = {
    variables,
    coordinates: Int32Array.from(listCoordinates(model, variables)),
    latentCount: listCoordinates(model, latents).length,
    priors: selectTerms("prior", variables),
    effects: selectTerms("effect", latents),
  };
  return group.latentCount > 0 && group.priors.length > 0 && isAffine(hierarchy, model.dimension, group)
    ? group
    : undefined;
}

/** Returns the groups, each before those that contain its hyperparameters. They have no locations. */
export function findLatentGroups(model: Model, hierarchy: Hierarchy): LatentGroup[] {
  const { sites, terms } = hierarchy;
  const executedSites = new Set(
    terms.filter(({ blockCount }) => blockCount > 0).map(({ siteIndex }) => sites[siteIndex]),
  );
  const conditionalSites = [...executedSites].filter(({ hyperparameters }) => hyperparameters.length > 0);
  const isHyperparameter = (name: string): boolean =>
    conditionalSites.some((site) => site.hyperparameters.includes(name) && !site.variables.includes(name));
  const getRank = ({ variables: [name], latentCount }: LatentGroup): number =>
    (isHyperparameter(name) ? model.dimension : 0) - latentCount;
  let remaining = [...new Set(conditionalSites.flatMap(({ variables }) => variables))]
    .flatMap((name) => createGroup(model, hierarchy, [name]) ?? [])
    .sort((a, b) => getRank(a) - getRank(b));
  const groups: LatentGroup[] = [];
  while (remaining.length > 0 && groups.length < MAX_GROUP_COUNT) {
    const group = remaining.reduce(
      (joined, { variables }) => createGroup(model, hierarchy, [...joined.variables, ...variables]) ?? joined,
    );
    groups.push(group);
    remaining = remaining.filter(({ variables: [name] }) => !group.variables.includes(name));
  }
  return groups;
}
