// Warnings from the search for modes that precedes the default warmup. R-hat cannot show a mode that no chain is in.
import type { AlternativeMode, ChainStatistics } from "../draws/chain-statistics.js";
import type { Draws } from "../draws/draws.js";
import { getDecimalCount, formatNumber } from "../../support/format-text.js";
import type { Warning } from "./warning.js";
import { getColumnByName } from "./candidate-parameters.js";

/** A reported mode has 1% of the mass or more. It is unvisited if its range has a smaller fraction of the draws than this. */
const MIN_VISITED_FRACTION = 0.001;
/** A search may well have missed a mode if it found MANY_MODES, or SEVERAL_MODES of which few runs reached the best. */
const MANY_MODES = 6;
const SEVERAL_MODES = 3;
const MIN_BEST_MODE_FRACTION = 0.4;

function isUnvisited({ variable, lower, upper }: AlternativeMode, draws: Draws, mayBeFunnel: boolean): boolean {
  const chains = getColumnByName(draws, variable);
  // A region next to the draws may be a funnel's neck, which is no mode and has its own warnings.
  const margin = mayBeFunnel ? upper - lower : 0;
  const isInRange = (value: number): boolean => value >= lower - margin && value <= upper + margin;
  const count = chains.reduce((sum, chain) => sum + chain.filter(isInRange).length, 0);
  return chains.length > 0 && count < MIN_VISITED_FRACTION * draws.totalDrawCount;
}

function createUnvisitedModeWarning({ variable, lower, upper, logMassRatio }: AlternativeMode): Warning {
  const [from, to] = [lower, upper].map((bound) => formatNumber(bound, getDecimalCount(upper - lower, 2)));
  const ratio = Number(Math.exp(logMassRatio).toPrecision(1));
  return {
    code: "unvisited-mode",
    message:
      `The draws miss a mode that initialisation found, in which ${variable} is from ${from} to ${to}. Its probability ` +
      `is roughly ${ratio === 1 ? "" : `${ratio} times `}that of the mode which was sampled, so the estimates describe only part of the ` +
      "posterior. Run more chains to see it, or rule it out with a prior, an ordered vector or a bound.",
    variables: [variable],
  };
}

export function* getModeSearchWarnings(
  chainStatistics: readonly ChainStatistics[],
  draws: Draws,
  mayBeFunnel: boolean,
): Generator<Warning> {
  const searches = chainStatistics.flatMap(({ modeSearch }) => modeSearch ?? []);
  const unvisited = searches
    .flatMap(({ alternativeModes }) => alternativeModes)
    .sort((a, b) => b.logMassRatio - a.logMassRatio)
    .find((mode) => isUnvisited(mode, draws, mayBeFunnel));
  if (unvisited) yield createUnvisitedModeWarning(unvisited);

  const modeCount = searches.reduce((max, search) => Math.max(max, search.modeCount), 0);
  const runCount = searches.reduce((sum, search) => sum + search.convergedRunCount, 0);
  const bestModeRunCount = searches.reduce((sum, search) => sum + search.bestModeRunCount, 0);
  if (modeCount >= MANY_MODES || (modeCount >= SEVERAL_MODES && bestModeRunCount < MIN_BEST_MODE_FRACTION * runCount))
    yield {
      code: "many-modes",
      message:
        `The posterior has at least ${modeCount} local modes, and ${bestModeRunCount} of ${runCount} optimisations from random points reached the best one found. ` +
        "Chains avoid the negligible ones, so they can agree although a more probable mode was " +
        "missed. Compare lp__ with runs from other initial values. If the model has periods or frequencies, narrow their priors.",
    };
}
