// All that is known of a model's latent groups without any draw. It is computed once for each model.
import type { ReparameterizedVariable } from "../../../../posterior/draws/chain-statistics.js";
import type { Hierarchy } from "../../../../runtime/hierarchy.js";
import type { Model } from "../../../../runtime/model.js";
import { getUnconstrainedRanges } from "../../../../runtime/unconstrained-names.js";
import { findAffineRows, type AffineRows } from "./affine-rows.js";
import { createEffectSpace, type EffectSpace } from "./effect-space.js";
import { createGroup, findLatentGroups, type LatentGroup } from "./latent-groups.js";
import { TapeLimitError } from "./tape-builder.js";

export interface GroupStructure {
  readonly group: LatentGroup;
  readonly affineRows: AffineRows;
  readonly effectSpace: EffectSpace;
}

/** A group without locations. */
export interface LatentStructure extends GroupStructure {
  readonly variables: readonly ReparameterizedVariable[];
  /** The parameters in no group that set no scale, and with each of which this group stays affine. */
  readonly possibleLocations: readonly string[];
  /** Returns the group with these locations added. */
  addLocations(locations: readonly string[]): GroupStructure | undefined;
}

function analyzeGroup(model: Model, hierarchy: Hierarchy, group: LatentGroup | undefined): GroupStructure | undefined {
  const affineRows = group && findAffineRows(hierarchy, model.dimension, group);
  if (!affineRows) return undefined;
  try {
    return { group, affineRows, effectSpace: createEffectSpace(hierarchy, model.dimension, group, affineRows) };
  } catch (error) {
    if (error instanceof TapeLimitError) return undefined;
    throw error;
  }
}

function describeVariables({ sites }: Hierarchy, { variables }: LatentGroup): ReparameterizedVariable[] {
  return variables.map((variable) => {
    const names = sites.flatMap((site) => (site.variables.includes(variable) ? site.hyperparameters : []));
    return { variable, kind: "conditional", hyperparameters: [...new Set(names).difference(new Set([variable]))] };
  });
}

function analyzeGroups(model: Model, hierarchy: Hierarchy): LatentStructure[] {
  const groups = findLatentGroups(model, hierarchy);
  const excluded = new Set([
    ...groups.flatMap(({ variables }) => variables),
    ...hierarchy.sites.flatMap(({ scales }) => scales),
  ]);
  const otherVariables = [...getUnconstrainedRanges(model).keys()].filter((name) => !excluded.has(name));
  return groups.flatMap((group) => {
    const structure = analyzeGroup(model, hierarchy, group);
    if (!structure) return [];
    const extended = new Map<string, GroupStructure | undefined>();
    const extendGroup = (locations: readonly string[]): LatentGroup | undefined =>
      createGroup(model, hierarchy, group.variables, locations);
    return {
      ...structure,
      variables: describeVariables(hierarchy, group),
      possibleLocations: otherVariables.filter((name) => extendGroup([name])),
      addLocations: (locations) =>
        extended.getOrInsertComputed(String(locations), () => analyzeGroup(model, hierarchy, extendGroup(locations))),
    };
  });
}

const structures = new WeakMap<Hierarchy, LatentStructure[]>();

export const getLatentStructures = (model: Model, hierarchy: Hierarchy): LatentStructure[] =>
  structures.getOrInsertComputed(hierarchy, () => analyzeGroups(model, hierarchy));
