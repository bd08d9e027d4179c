// What bin/stansummary and bin/diagnose share.
import { readFit } from "../../platform/node/saved-run.js";
import type { Fit } from "../../posterior/fit.js";
import { toDisplayName } from "../../runtime/column-names.js";
import { StantsError } from "../../support/errors.js";

/** These tools write a tuple's component as "pair.1". */
export const toCmdStanName = (column: string): string => toDisplayName(column).replaceAll(":", ".");

export function poolChains(chains: readonly Float64Array[]): Float64Array {
  const pooled = new Float64Array(chains.reduce((count, { length }) => count + length, 0));
  chains.reduce((offset, chain) => (pooled.set(chain, offset), offset + chain.length), 0);
  return pooled;
}

/** Prints the warnings about truncated files and chains of unequal lengths. */
export async function readChains(paths: readonly string[]): Promise<Fit> {
  const fit = await readFit(paths);
  if (fit.drawsPerChain === 0) throw new StantsError(`${paths[0]} has no draws.`);
  for (const { code, message } of fit.summary({ variables: [] }).warnings)
    if (code === "incomplete") console.error(`Warning: ${message}`);
  return fit;
}
