// Fits a chain of maps to warmup draws, from the model outwards, and keeps each one that is predicted to save time.
import type { ReparameterizedVariable } from "../../../posterior/draws/chain-statistics.js";
import type { Model } from "../../../runtime/model.js";
import type { WarmupDraw } from "../adaptation/draw-window.js";
import { getStepCost } from "../adaptation/step-cost.js";
import { ConditionalMap, type ConditionalSpec } from "./conditional/conditional-map.js";
import { getLatentStructures } from "./conditional/group-structure.js";
import { selectConditionalMap } from "./conditional/select-map.js";
import type { CoordinateMap } from "./coordinate-map.js";
import { MarginalMap, type MarginalSpec } from "./marginal/marginal-map.js";
import { fitMarginalSpec } from "./marginal/select-coordinates.js";
import { listMarginalVariables, listTriangularVariables } from "./mapped-variables.js";
import { analyzeDraws } from "./standardized-sample.js";
import { fitTriangularSpec } from "./triangular/select-family.js";
import { TriangularMap, type TriangularSpec } from "./triangular/triangular-map.js";
import { transformDraws } from "./transform-draws.js";
import type { TransformedDensity } from "./transformed-density.js";

/** Each has one parent. */
const MAX_TRIANGULAR_MAP_COUNT = 3;

/** Plain data. */
export type FittedMap = { readonly variables: readonly ReparameterizedVariable[] } & (
  | { readonly kind: "conditional"; readonly spec: ConditionalSpec }
  | { readonly kind: "triangular"; readonly spec: TriangularSpec }
  | { readonly kind: "marginal"; readonly spec: MarginalSpec }
);

export function createMap(model: Model, { kind, spec }: FittedMap): CoordinateMap {
  switch (kind) {
    case "conditional":
      return new ConditionalMap(model.getHierarchy!()!, model.dimension, spec);
    case "triangular":
      return new TriangularMap(spec);
    case "marginal":
      return new MarginalMap(spec);
  }
}

export interface Selection {
  readonly fittedMaps: readonly FittedMap[];
  /** In the coordinates of the last map. */
  readonly draws: readonly WarmupDraw[];
}

/**
 * `modelDraws` are in the model's coordinates. Sets `density.maps` to the selected maps. If `isPreliminary`, a later fit
 * will have draws from these maps, so a hierarchy gets only its latent groups' own.
 */
export function selectMaps(
  density: TransformedDensity,
  modelDraws: readonly WarmupDraw[],
  isPreliminary = false,
): Selection {
  const { model } = density;
  const fittedMaps: FittedMap[] = [];
  let draws = modelDraws;
  density.maps = [];
  const addMap = (fittedMap: FittedMap, map: CoordinateMap, mappedDraws = transformDraws(map, draws)): void => {
    fittedMaps.push(fittedMap);
    density.maps = [...density.maps, map];
    draws = mappedDraws;
  };

  const hierarchy = model.getHierarchy?.();
  for (const structure of hierarchy ? getLatentStructures(model, hierarchy) : []) {
    const selected = selectConditionalMap(hierarchy!, structure, density, draws, !isPreliminary);
    if (selected)
      addMap(
        { kind: "conditional", spec: selected.spec, variables: structure.variables },
        selected.map,
        selected.draws,
      );
  }
  if (isPreliminary && fittedMaps.length > 0) return { fittedMaps, draws };
  let analysis = analyzeDraws(draws);
  for (let layer = 0; layer < MAX_TRIANGULAR_MAP_COUNT; layer++) {
    const spec = fitTriangularSpec(analysis, getStepCost(density), density.computeGradient);
    if (!spec) break;
    addMap({ kind: "triangular", spec, variables: listTriangularVariables(model, spec) }, new TriangularMap(spec));
    analysis = analyzeDraws(draws);
  }
  const spec = fitMarginalSpec(analysis, getStepCost(density), density.computeGradient);
  if (spec) addMap({ kind: "marginal", spec, variables: listMarginalVariables(model, spec) }, new MarginalMap(spec));
  return { fittedMaps, draws };
}
