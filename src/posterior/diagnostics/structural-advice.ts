// Advice on a hierarchy's parameterisation. It names only what the program contains, and what warmup has not done.
import { formatList } from "../../support/format-text.js";
import type { RunMetadata } from "./run-metadata.js";
import { getElementVariable, type LatentGroup } from "./run-structure.js";

const DISABLED_NOTE =
  "Warmup can reparameterise that with the default adaptation and metric, but this run's options turned it off.";

const isReparameterized = ({ variables, scales }: LatentGroup, { chainStatistics }: RunMetadata): boolean =>
  chainStatistics.length > 0 &&
  chainStatistics.every(({ reparameterized = [] }) =>
    reparameterized.some(
      ({ variable, hyperparameters }) =>
        variables.includes(variable) && hyperparameters.some((name) => scales.includes(name)),
    ),
  );

/** Undefined if no change of parameterisation is left to suggest for `group`. */
function suggestParameterization(group: LatentGroup, scale: string, metadata: RunMetadata): string | undefined {
  if (isReparameterized(group, metadata)) return undefined;
  const { canReparameterize } = metadata.getStructure!();
  const variables = formatList(group.variables);
  if (group.form === "non-centered")
    return canReparameterize
      ? undefined
      : `The program scales ${variables} by ${scale}, which mixes poorly if the data determine the result well. ${DISABLED_NOTE}`;
  const cause = `The spread of ${variables} depends on ${scale}, which can make a funnel.`;
  const rewrite = `If its prior is normal, or of another location-scale family, try the non-centred form: compute ${variables} from standardised parameters.`;
  return [cause, ...(canReparameterize ? [] : [DISABLED_NOTE]), rewrite].join(" ");
}

/** The groups that the elements `names` scale, then those that they belong to, each with the scale to name. */
function findRelatedGroups(names: readonly string[], metadata: RunMetadata): [LatentGroup, scale: string][] {
  const groups = metadata.getStructure?.().latentGroups.filter(({ scales }) => scales.length > 0) ?? [];
  const variables = names.map(getElementVariable);
  const scaledGroups = variables.flatMap((variable) =>
    groups.filter(({ scales }) => scales.includes(variable)).map((group): [LatentGroup, string] => [group, variable]),
  );
  const otherGroups = groups.filter(
    (group) => names.length === 0 || variables.some((v) => group.variables.includes(v)),
  );
  return [...scaledGroups, ...otherGroups.map((group): [LatentGroup, string] => [group, formatList(group.scales)])];
}

/**
 * Advice for a failed diagnostic that implicates the elements `names`, or no parameter in particular if it is empty.
 * Undefined if the program's structure is unknown, or supports none.
 */
export function formatStructuralAdvice(names: readonly string[], metadata: RunMetadata): string | undefined {
  const related = findRelatedGroups(names, metadata);
  for (const [group, scale] of related) {
    // Without evidence, only a centred prior is a likely cause.
    const advice = (names.length > 0 || group.form === "centered") && suggestParameterization(group, scale, metadata);
    if (advice) return advice;
  }
  const [group, scale] = related.find(([each]) => isReparameterized(each, metadata)) ?? [];
  if (!group || names.length === 0) return undefined;
  return `The sampler has already reparameterised ${formatList(group.variables)}, so try a more informative prior on ${scale}.`;
}

/** Whether the program itself, by a type's constraint or a hierarchy, may tie the elements `first` and `second`. */
export function areStructurallyTied(first: string, second: string, metadata: RunMetadata): boolean {
  const [a, b] = [first, second].map(getElementVariable);
  const structure = metadata.getStructure?.();
  if (!structure || (a === b && structure.tiedParameters.includes(a))) return a === b;
  const isLinked = (group: LatentGroup, latent: string, other: string): boolean =>
    group.variables.includes(latent) && [...group.variables, ...group.hyperparameters].includes(other);
  return structure.latentGroups.some((group) => isLinked(group, a, b) || isLinked(group, b, a));
}
