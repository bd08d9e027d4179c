// Names the parameters of the maps that are fitted to coordinates, without the program's structure.
import type { ReparameterizedVariable } from "../../../posterior/draws/chain-statistics.js";
import type { Model } from "../../../runtime/model.js";
import { getUnconstrainedRanges } from "../../../runtime/unconstrained-names.js";
import type { MarginalSpec } from "./marginal/marginal-map.js";
import type { TriangularSpec } from "./triangular/triangular-map.js";

/** Returns the parameters that have one of `coordinates`. */
const listParameters = (model: Model, coordinates: Int32Array): string[] =>
  [...getUnconstrainedRanges(model)]
    .filter(([, { start, length }]) => coordinates.some((i) => i >= start && i < start + length))
    .map(([name]) => name);

export const listMarginalVariables = (model: Model, { coordinates }: MarginalSpec): ReparameterizedVariable[] =>
  listParameters(model, coordinates).map((variable) => ({ variable, kind: "marginal", hyperparameters: [] }));

export function listTriangularVariables(model: Model, { parent, children }: TriangularSpec): ReparameterizedVariable[] {
  const hyperparameters = listParameters(model, Int32Array.of(parent));
  return listParameters(model, children).map((variable) => ({ variable, kind: "conditional", hyperparameters }));
}
