// The line that tells users which parameters the chains sampled in other coordinates.
import { formatList } from "../../support/format-text.js";
import type { ChainStatistics } from "../draws/chain-statistics.js";

const MAX_LISTED_VARIABLES = 5;

/** Undefined if no chain kept a reparameterisation. */
export function formatReparameterizationNote(chainStatistics: readonly ChainStatistics[]): string | undefined {
  const entries = chainStatistics.flatMap(({ reparameterized = [] }, chainIndex) =>
    reparameterized.map((entry) => ({ ...entry, chainIndex })),
  );
  if (entries.length === 0) return undefined;
  const [inAllChains, inSomeChains]: string[][] = [[], []];
  for (const [variable, group] of Map.groupBy(entries, (entry) => entry.variable)) {
    // An element may be mapped given another element of the same variable.
    const hyperparameters = [...new Set(group.flatMap((entry) => entry.hyperparameters))].filter(
      (name) => name !== variable,
    );
    const chainCount = new Set(group.map(({ chainIndex }) => chainIndex)).size;
    (chainCount === chainStatistics.length ? inAllChains : inSomeChains).push(
      hyperparameters.length > 0 ? `${variable} (given ${formatList(hyperparameters)})` : variable,
    );
  }
  const [all, some] = [inAllChains, inSomeChains].map((names) => formatList(names, MAX_LISTED_VARIABLES));
  const subject = !some ? all : all ? `${all}, and in some chains ${some}` : `${some} in some chains`;
  return `Warmup reparameterised ${subject}. The posterior is unchanged.`;
}
