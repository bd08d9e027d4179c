// Chains that stay at one point.
import type { Draws } from "../draws/draws.js";
import { isSamplerColumn } from "../../runtime/column-names.js";
import type { SummaryRow } from "../statistics/summary-row.js";
import { capitalize, formatChainList } from "../../support/format-text.js";
import type { Warning } from "./warning.js";
import { getColumnByName } from "./candidate-parameters.js";

/** A chain that moves with probability 1/2 repeats a point this many times once in 10^15 draws. */
const MIN_STUCK_RUN_LENGTH = 50;
/** A shorter chain may never move by chance. */
const MIN_DRAW_COUNT = 10;

function computeMaxRunLength(x: Float64Array, y: Float64Array): number {
  let maxRunLength = 1;
  for (let draw = 1, runLength = 1; draw < x.length; draw++) {
    runLength = x[draw] === x[draw - 1] && y[draw] === y[draw - 1] ? runLength + 1 : 1;
    if (runLength > maxRunLength) maxRunLength = runLength;
  }
  return maxRunLength;
}

/** Returns, for each chain, the maximum number of consecutive draws at one point. */
function computeRunLengths(rows: readonly SummaryRow[], draws: Draws): number[] {
  const logDensity = getColumnByName(draws, "lp__");
  const firstParameter = draws.columns.findIndex((column) => !isSamplerColumn(column));
  const lengths = getColumnByName(draws, draws.columns.includes("int_time__") ? "int_time__" : "n_leapfrog__");
  // A program with no parameters has trajectories of length 0.
  if (lengths.length > 0 && lengths.every((chain) => chain[0] === 0)) return [];
  if (lengths.length > 0 && logDensity.length > 0) {
    const position = firstParameter < 0 ? logDensity : draws.getColumn(firstParameter);
    return logDensity.map((values, chain) => computeMaxRunLength(values, position[chain]));
  }
  // Without the sampler's columns, a chain counts as stuck only if all its variables are: one discrete variable may be
  // constant by chance.
  const varyingRows = rows.filter(({ constant, mean }) => !constant && !Number.isNaN(mean));
  return draws.chains.map(({ drawCount }, chain) => {
    const isStuck = varyingRows.length > 0 && varyingRows.every(({ stuckChains }) => stuckChains.includes(chain + 1));
    return isStuck && new Set(logDensity[chain]).size <= 1 ? drawCount : 1;
  });
}

export function getStuckChainWarning(
  rows: readonly SummaryRow[],
  draws: Draws,
  chainNumbers: readonly number[],
): Warning | undefined {
  const runLengths = computeRunLengths(rows, draws);
  const filterChains = (predicate: (runLength: number, drawCount: number) => boolean): number[] =>
    runLengths.flatMap((runLength, chain) => (predicate(runLength, draws.chains[chain].drawCount) ? [chain] : []));
  const constantChains = filterChains((runLength, drawCount) => runLength === drawCount && drawCount >= MIN_DRAW_COUNT);
  const stalledChains = filterChains((runLength) => runLength >= MIN_STUCK_RUN_LENGTH);
  if (constantChains.length === 0 && stalledChains.length === 0) return undefined;
  const description =
    constantChains.length > 0
      ? `${formatChainList(constantChains, chainNumbers)} never moved, so the estimates are wrong.`
      : `${formatChainList(stalledChains, chainNumbers)} stayed at one point for as many as ${Math.max(...runLengths)} draws in a row, which gives it too much weight.`;
  return {
    code: "stuck-chain",
    message:
      `${capitalize(description)} The steps are too long for that region. Try a longer warmup or an adapt delta nearer to 1, ` +
      "and look for a funnel, a jump or a very sharp peak in the density.",
  };
}
