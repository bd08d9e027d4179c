// Warnings from a summary's rows.
import type { Draws } from "../draws/draws.js";
import { isSamplerColumn } from "../../runtime/column-names.js";
import type { SummaryRow } from "../statistics/summary-row.js";
import { formatCount, formatList } from "../../support/format-text.js";
import type { Warning } from "./warning.js";
import { getModesWarning } from "./modes.js";
import type { RunMetadata } from "./run-metadata.js";
import { formatStructuralAdvice } from "./structural-advice.js";
import { getStuckChainWarning } from "./stuck-chains.js";

// The limits that Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021) recommend.
export const MAX_RHAT = 1.01;
export const MIN_ESS_PER_CHAIN = 100;
/** Up to this R-hat, the usual cause is that the chains are too short. */
const MAX_SHORT_CHAIN_RHAT = 1.05;
/** Above this, a low ESS is due to a short run, and not to slow mixing. */
const MAX_SLOW_ESS_PER_DRAW = 0.1;
/** `formatList` shows four names, or three and a count. */
const MAX_LISTED_NAMES = 4;

const getRowNames = (rows: readonly SummaryRow[]): string[] => rows.map(({ name }) => name);

function createRowWarning(
  rows: readonly SummaryRow[],
  code: Warning["code"],
  formatMessage: (names: string) => string,
): Warning {
  const names = getRowNames(rows);
  return {
    code,
    message: formatMessage(formatList(names)),
    variables: names.slice(0, names.length > MAX_LISTED_NAMES ? 3 : MAX_LISTED_NAMES),
  };
}

function createRhatWarning(unmixedRows: readonly SummaryRow[], hasModesWarning: boolean): Warning {
  const { rhat } = unmixedRows[0];
  const advice =
    rhat <= MAX_SHORT_CHAIN_RHAT
      ? "The chains do not quite agree. More draws usually fix that."
      : "The chains do not agree, so do not rely on these estimates." +
        (hasModesWarning
          ? ""
          : " Try a longer warmup and more draws, and look for parameters that the data cannot tell apart.");
  const maxRhatNote = Number.isFinite(rhat) ? `, and as high as ${rhat.toFixed(3)}` : "";
  return createRowWarning(
    unmixedRows,
    "rhat",
    (names) => `R-hat is above ${MAX_RHAT} for ${names}${maxRhatNote}. ${advice}`,
  );
}

/** The tail ESS is NaN for a variable with few distinct values. */
export const getMinEss = ({ essBulk, essTail }: SummaryRow): number => (essTail < essBulk ? essTail : essBulk);

/** `factor` is the multiple of the draws that would suffice, and `essPerDraw` that of the first of `names`. */
function formatEssAdvice(factor: number, essPerDraw: number, names: readonly string[], metadata: RunMetadata): string {
  if (factor > 10) {
    const advice =
      formatStructuralAdvice(names, metadata) ??
      "Look first for parameters that are barely identified, and try tighter priors.";
    return `That would take ${factor} times as many draws to fix. ${advice}`;
  }
  const moreDraws = `Take at least ${factor === 2 ? "twice" : `${factor} times`} as many draws.`;
  // If warmup could reparameterise, a moderate shortfall is no reason to overrule its choice.
  const isStructural = essPerDraw < MAX_SLOW_ESS_PER_DRAW && metadata.getStructure?.().canReparameterize === false;
  const advice = isStructural && formatStructuralAdvice(names, metadata);
  return advice ? `${moreDraws} ${advice}` : moreDraws;
}

function getEssWarning(
  rows: readonly SummaryRow[],
  { chains, totalDrawCount }: Draws,
  metadata: RunMetadata,
): Warning | undefined {
  const minEss = MIN_ESS_PER_CHAIN * chains.length;
  const testedRows = rows.filter(({ constant, nonFinite }) => !constant && nonFinite === 0);
  if (testedRows.length > 0 && testedRows.every(({ essBulk }) => Number.isNaN(essBulk)))
    return {
      code: "ess",
      message: `${formatCount(totalDrawCount, "draw")} are too few to tell whether the chains have mixed. Take more.`,
    };
  const lowEssRows = rows.filter((row) => getMinEss(row) < minEss).sort((a, b) => getMinEss(a) - getMinEss(b));
  if (lowEssRows.length === 0) return undefined;
  const lowestEss = getMinEss(lowEssRows[0]);
  const worstNames = getRowNames(lowEssRows.slice(0, MAX_LISTED_NAMES));
  const advice = formatEssAdvice(Math.ceil(minEss / lowestEss), lowestEss / totalDrawCount, worstNames, metadata);
  return createRowWarning(
    lowEssRows,
    "ess",
    (names) =>
      `The effective sample size is below ${minEss} for ${names}, and as low as ${Math.min(Math.round(lowestEss), minEss - 1)}, so means and quantiles are rough. ${advice}`,
  );
}

export function* getMixingWarnings(
  allRows: readonly SummaryRow[],
  draws: Draws,
  metadata: RunMetadata,
  chainNumbers: readonly number[],
): Generator<Warning> {
  const rows = allRows.filter(({ name }) => name === "lp__" || !isSamplerColumn(name));
  const unmixedRows = rows.filter(({ rhat }) => rhat > MAX_RHAT).sort((a, b) => b.rhat - a.rhat);
  const stuckWarning = getStuckChainWarning(rows, draws, chainNumbers);
  const modesWarning = getModesWarning(unmixedRows, draws, chainNumbers);
  if (stuckWarning) yield stuckWarning;
  if (modesWarning) yield modesWarning;
  if (unmixedRows.length > 0) yield createRhatWarning(unmixedRows, modesWarning !== undefined);
  // Across modes the ESS only reflects the number of modes, so advice to take more draws would mislead.
  const essWarning = modesWarning ? undefined : getEssWarning(rows, draws, metadata);
  if (essWarning) yield essWarning;

  const nonFinite = rows.filter((row) => row.nonFinite > 0 && !row.constant);
  if (nonFinite.length > 0)
    yield createRowWarning(
      nonFinite,
      "non-finite",
      (names) =>
        `Some draws of ${names} are NaN or infinite, which leaves some or all of their statistics undefined. ` +
        "Look for an element that is never assigned, a division by zero or an overflow.",
    );
}
