// The columns of CmdStan's `diagnostic_file`, which its clients call latent dynamics.
import type { Model } from "../../runtime/model.js";
import { getUnconstrainedNames } from "../../runtime/unconstrained-names.js";
import { getSamplerColumns, type EngineSettings } from "./output-rows.js";

/** The sampler's columns, then the unconstrained position, its momentum, and the gradient of minus `lp__`. */
export function getLatentDynamicsColumns(model: Model, settings: EngineSettings): string[] {
  const names = getUnconstrainedNames(model);
  const prefixedNames = ["", "p_", "g_"].flatMap((prefix) => names.map((name) => prefix + name));
  return [...getSamplerColumns(settings), ...prefixedNames];
}
