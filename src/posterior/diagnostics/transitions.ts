// Warnings from the sampler's columns and the chains' statistics. A diagnostic whose column is missing is skipped.
import { computeEBfmi } from "../statistics/convergence.js";
import type { Draws } from "../draws/draws.js";
import type { RunMetadata } from "./run-metadata.js";
import { formatChainList, formatList, formatProportion } from "../../support/format-text.js";
import { getUnboundedScaleWarnings } from "./unbounded-scale.js";
import type { Warning } from "./warning.js";
import { getDivergenceWarnings } from "./divergences.js";
import { formatStructuralAdvice } from "./structural-advice.js";
import { getModeSearchWarnings } from "./mode-search.js";
import { findCorrelatedParameter, getColumnByName, findCollinearPair } from "./candidate-parameters.js";

/** The limit of CmdStan's `diagnose`. */
export const MIN_E_BFMI = 0.3;
/** A shorter chain's E-BFMI is mostly noise. */
const MIN_E_BFMI_DRAW_COUNT = 50;

function* getTreeDepthWarnings(
  depths: readonly Float64Array[],
  draws: Draws,
  metadata: RunMetadata,
): Generator<Warning> {
  const { maxTreedepth } = metadata;
  const count = depths.reduce((sum, chain) => sum + chain.filter((depth) => depth >= maxTreedepth).length, 0);
  if (count === 0) return;
  const pair = findCollinearPair(draws, metadata);
  const cause = pair
    ? `${formatList(pair.names)} have a correlation of ${pair.correlation.toFixed(4)}, so only a combination of them is ` +
      "well identified. Centre their predictors if they are coefficients, tighten a prior or drop one of the two"
    : "Look for parameters that are strongly correlated or barely identified";
  yield {
    code: "tree-depth",
    message:
      `${formatProportion(count, draws.totalDrawCount, "draw")} reached the maximum tree depth of ${maxTreedepth}. That costs ` +
      `efficiency, not correctness. ${cause}; or raise the maximum to ${maxTreedepth + 2}.`,
    variables: pair?.names ?? [],
  };
}

function* getEnergyWarnings(draws: Draws, metadata: RunMetadata, chainNumbers: readonly number[]): Generator<Warning> {
  const energies = getColumnByName(draws, "energy__");
  const eBfmis = energies.map((chain) => (chain.length < MIN_E_BFMI_DRAW_COUNT ? NaN : computeEBfmi(chain)));
  const flaggedChains = [...eBfmis.keys()].filter((chain) => eBfmis[chain] < MIN_E_BFMI);
  if (flaggedChains.length === 0) return;
  const minEBfmi = Math.min(...flaggedChains.map((chain) => eBfmis[chain]));
  const correlated = findCorrelatedParameter(energies, draws, metadata);
  const evidence = correlated
    ? `The energy follows ${correlated.names[0]} (correlation ${correlated.correlation.toFixed(2)}). `
    : "";
  const advice =
    formatStructuralAdvice(correlated?.names ?? [], metadata) ??
    (correlated ? "Try a prior with lighter tails for it." : "Try priors with lighter tails.");
  yield {
    code: "e-bfmi",
    message:
      `E-BFMI is below ${MIN_E_BFMI} in ${formatChainList(flaggedChains, chainNumbers)}, and as low as ` +
      `${Math.min(minEBfmi, MIN_E_BFMI - 0.01).toFixed(2)}. The sampler moves slowly between levels of energy, and may miss the tails. ${evidence}${advice}`,
    variables: correlated?.names ?? [],
  };
}

export function* getTransitionWarnings(
  draws: Draws,
  metadata: RunMetadata,
  chainNumbers: readonly number[],
): Generator<Warning> {
  const warnings = [
    ...getDivergenceWarnings(getColumnByName(draws, "divergent__"), draws, metadata),
    ...getTreeDepthWarnings(getColumnByName(draws, "treedepth__"), draws, metadata),
    ...getEnergyWarnings(draws, metadata, chainNumbers),
  ];
  yield* warnings;
  const mayBeFunnel = warnings.some(({ code }) => code === "divergences" || code === "e-bfmi");
  yield* getModeSearchWarnings(metadata.chainStatistics, draws, mayBeFunnel);
  yield* getUnboundedScaleWarnings(draws, metadata);
}
