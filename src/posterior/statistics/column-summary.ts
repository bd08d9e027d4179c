// One row of a posterior summary.

import { StantsError } from "../../support/errors.js";
import { ScalarDraws } from "./scalar-draws.js";
import { sum } from "./moments.js";

export const DEFAULT_PROBABILITIES: readonly number[] = [0.025, 0.25, 0.5, 0.75, 0.975];

/** A statistic that the draws do not define is NaN. */
export interface ColumnSummary {
  mean: number;
  /** The Monte Carlo standard error of the mean. */
  mcse: number;
  sd: number;
  /** One for each requested probability. */
  quantiles: number[];
  essBulk: number;
  essTail: number;
  rhat: number;
  /** Every draw is the same. Then `sd` and `mcse` are 0, and there are no diagnostics. */
  constant: boolean;
  /** Chains, counted from 1, that never move although the quantity is not constant. */
  stuckChains: number[];
  /** The number of NaN or infinite draws. One NaN makes every statistic NaN. */
  nonFinite: number;
}

export function summarizeColumn(
  chains: readonly Float64Array[],
  probabilities: readonly number[] = DEFAULT_PROBABILITIES,
): ColumnSummary {
  const invalid = probabilities.findIndex((p) => !(p >= 0 && p <= 1));
  if (invalid >= 0) {
    throw new StantsError(`A quantile's probability must be between 0 and 1, but is ${probabilities[invalid]}.`);
  }
  const summary: ColumnSummary = {
    mean: NaN,
    mcse: NaN,
    sd: NaN,
    quantiles: probabilities.map(() => NaN),
    essBulk: NaN,
    essTail: NaN,
    rhat: NaN,
    constant: false,
    stuckChains: [],
    nonFinite: chains.reduce((total, chain) => total + countNonFinite(chain), 0),
  };
  if (summary.nonFinite > 0 && chains.some((chain) => chain.includes(NaN))) return summary;

  const column = new ScalarDraws(chains);
  summary.mean = column.mean;
  summary.sd = column.sd;
  summary.quantiles = probabilities.map((p) => column.quantile(p));
  if (column.isConstant) return { ...summary, mcse: 0, constant: true };

  const bulk = column.computeBulkMixing();
  summary.essBulk = bulk.computeEss();
  const bulkRhat = bulk.computeRhat();
  // For two equally frequent values the folded draws are constant, which leaves only the bulk R-hat.
  summary.rhat = Math.max(bulkRhat, column.computeFoldedMixing().computeRhat() || 0);
  if (summary.nonFinite === 0) {
    summary.mcse = column.sd / Math.sqrt(column.computeMeanEss());
    summary.essTail = Math.min(column.computeQuantileEss(0.05), column.computeQuantileEss(0.95));
  }
  summary.stuckChains = chains.flatMap((chain, index) => (isStuck(chain) ? [index + 1] : []));
  return summary;
}

function countNonFinite(chain: Float64Array): number {
  return Number.isFinite(sum(chain)) ? 0 : chain.filter((draw) => !Number.isFinite(draw)).length;
}

function isStuck(chain: Float64Array): boolean {
  return chain.length > 1 && chain.every((draw) => draw === chain[0]);
}
