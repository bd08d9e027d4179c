// Detects chains in different modes. More draws help slowly mixing chains but not these, so the two cases are
// distinguished: in separate modes, each chain mixes well by itself, and the groups' ranges do not overlap.
import { mean, variance } from "../statistics/moments.js";
import { summarizeColumn } from "../statistics/column-summary.js";
import type { Draws } from "../draws/draws.js";
import type { SummaryRow } from "../statistics/summary-row.js";
import { formatChainList, getDecimalCount, formatNumber, formatList } from "../../support/format-text.js";
import type { Warning } from "./warning.js";
import { getColumnByName } from "./candidate-parameters.js";

/** One chain in a mode of its own gives an R-hat above this, among as many as 16. */
const MIN_MULTIMODAL_RHAT = 1.1;
const MIN_SINGLE_CHAIN_ESS = 25;
const MAX_TESTED_VARIABLES = 5;

interface Mode {
  /** Zero-based chain indices. */
  readonly chains: number[];
  readonly median: number;
  upper: number;
}

/** Returns the modes in ascending order, or none if some chain mixes poorly by itself. */
function groupChainsByMode(chains: readonly Float64Array[]): Mode[] {
  const chainSummaries = chains.map((values, chain) => ({ chain, ...summarizeColumn([values], [0.05, 0.5, 0.95]) }));
  if (!chainSummaries.every(({ essBulk }) => essBulk >= MIN_SINGLE_CHAIN_ESS)) return [];
  const modes: Mode[] = [];
  for (const { chain, quantiles } of chainSummaries.sort((a, b) => a.quantiles[0] - b.quantiles[0])) {
    const [lower, median, upper] = quantiles;
    if (!(lower <= (modes.at(-1)?.upper ?? NaN))) modes.push({ chains: [], median, upper });
    const mode = modes[modes.length - 1];
    mode.chains.push(chain);
    mode.upper = Math.max(mode.upper, upper);
  }
  return modes;
}

function formatModeAdvice(
  modes: readonly Mode[],
  logDensity: readonly Float64Array[],
  formatChains: (mode: Mode) => string,
): string {
  if (logDensity.length === 0) return "Use priors or constraints that single out one mode.";
  const meanLogDensities = modes.map(({ chains }) => mean(chains.map((chain) => mean(logDensity[chain]))));
  const [min, max] = [Math.min(...meanLogDensities), Math.max(...meanLogDensities)];
  const withinSd = Math.sqrt(mean(logDensity.map((chain) => variance(chain))));
  if (max - min < withinSd)
    return (
      "lp__ is about the same in each, so they may be mirror images, as when a mixture's labels swap or a sign flips. " +
      "Single one out with an ordered vector or a bound."
    );
  return (
    `lp__ is ${formatNumber(max - min, 1)} lower in ${formatChains(modes[meanLogDensities.indexOf(min)])} than in ` +
    `${formatChains(modes[meanLogDensities.indexOf(max)])}. If that mode is implausible, rule it out with a tighter prior, or ` +
    "give initial values near the better one."
  );
}

/** `unmixedRows` is in descending order of R-hat. */
export function getModesWarning(
  unmixedRows: readonly SummaryRow[],
  draws: Draws,
  chainNumbers: readonly number[],
): Warning | undefined {
  const formatChains = (mode: Mode): string => formatChainList(mode.chains, chainNumbers);
  const candidates = unmixedRows.filter(({ rhat }) => rhat > MIN_MULTIMODAL_RHAT).map(({ name }) => name);
  // A parameter describes the modes' locations better than lp__ does, so lp__ is tested last.
  const names = [
    ...candidates.filter((name) => name !== "lp__").slice(0, MAX_TESTED_VARIABLES),
    ...candidates.filter((name) => name === "lp__"),
  ];
  for (const name of names) {
    const modes = groupChainsByMode(getColumnByName(draws, name));
    if (modes.length < 2) continue;
    const decimals = getDecimalCount(Math.min(...modes.slice(1).map(({ median }, k) => median - modes[k].median)), 2);
    const locations = modes.map((mode) => `near ${formatNumber(mode.median, decimals)} in ${formatChains(mode)}`);
    return {
      code: "modes",
      message:
        `The chains are in different modes: ${name} is ${locations.length > 2 ? formatList(locations) : locations.join(", but ")}. The summary weighs each mode by the ` +
        `chains that fell into it, and more draws will not fix that. ${formatModeAdvice(modes, getColumnByName(draws, "lp__"), formatChains)}`,
      variables: [name],
    };
  }
  return undefined;
}
