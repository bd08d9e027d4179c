// What the diagnostics know of a program's structure. A run directory stores it, so that reading one needs no compiler.
import { getVariableName, toColumnName } from "../../runtime/column-names.js";
import type { Hierarchy } from "../../runtime/hierarchy.js";
import type { Model } from "../../runtime/model.js";

/** Parameters whose prior, or whose effect on the likelihood, depends on other parameters. */
export interface LatentGroup {
  /** "centered" is a prior, such as `theta ~ normal(mu, tau)`, and "non-centered" an effect, such as `tau * z`. */
  readonly form: "centered" | "non-centered";
  readonly variables: readonly string[];
  readonly hyperparameters: readonly string[];
  /** The hyperparameters that set the spread of `variables`, or multiply them. */
  readonly scales: readonly string[];
}

export interface RunStructure {
  /** Whether the run's settings let warmup reparameterise. */
  readonly canReparameterize: boolean;
  /** The parameters whose type may tie their elements together, as a simplex or a Cholesky factor does. */
  readonly tiedParameters: readonly string[];
  readonly latentGroups: readonly LatentGroup[];
}

/** The variable of an element such as "theta[1]". */
export const getElementVariable = (name: string): string => getVariableName(toColumnName(name));

type HierarchySite = Hierarchy["sites"][number];

/** Whether `effect` already standardises the variables of `prior`, as a declared `multiplier` does. */
const isStandardizedBy = (prior: HierarchySite, effect: HierarchySite): boolean =>
  effect.kind === "effect" &&
  prior.variables.every((variable) => effect.variables.includes(variable)) &&
  prior.scales.every((scale) => effect.scales.includes(scale));

function listLatentGroups({ sites, terms }: Hierarchy): LatentGroup[] {
  // A site has no term if the data make its branch dead.
  const liveIndices = new Set(terms.map(({ siteIndex }) => siteIndex));
  const liveSites = sites.filter((site, index) => liveIndices.has(index) && site.hyperparameters.length > 0);
  return liveSites
    .filter((site) => site.kind === "effect" || !liveSites.some((other) => isStandardizedBy(site, other)))
    .map(({ kind, variables, hyperparameters, scales }) => ({
      form: kind === "effect" ? "non-centered" : "centered",
      variables,
      hyperparameters,
      scales,
    }));
}

export function describeRunStructure(model: Model, canReparameterize: boolean): RunStructure {
  // A fit outlives `model.dispose()`. The clone is garbage after this call.
  const hierarchy = (model.isDisposed ? model.clone() : model).getHierarchy?.();
  return {
    canReparameterize,
    tiedParameters: model.variables.filter(({ unconstrainedShape }) => unconstrainedShape).map(({ name }) => name),
    latentGroups: hierarchy ? listLatentGroups(hierarchy) : [],
  };
}
