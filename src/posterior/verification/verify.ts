// Compares a run with a published table. Both are Monte Carlo estimates, and the table is rounded as well.

import { StantsError } from "../../support/errors.js";
import { normalQuantile } from "../../math/special/index.js";
import { ScalarDraws } from "../statistics/scalar-draws.js";
import type { PublishedStatistic, PublishedRow, PublishedTable } from "./published-table.js";
import { WAIC_BATCH_SIZE, type Waic } from "../statistics/waic.js";

/**
 * The probability that a correct model fails anywhere in the table. A Bonferroni correction divides it among the
 * statistics.
 */
const FALSE_POSITIVE_RATE = 0.001;
/** The best ESS per draw that NUTS attains for an sd or a quantile. */
const MAX_TAIL_EFFICIENCY = 0.5;
/** With a lower ESS or a higher R-hat, the tolerance would be wide enough to pass anything. */
const MIN_ESS = 50;
const MAX_RHAT = 1.1;

/** The run to verify. Each method throws a StantsError for an unknown name. */
export interface VerifiedRun {
  draws(name: string): readonly Float64Array[];
  waic(name: string): Waic;
}

export interface VerificationRow {
  name: string;
  /** "mean", "sd", a percentage such as "2.5%", "waic" or "se". */
  statistic: string;
  published: number;
  actual: number;
  /** The largest difference, in the direction seen, that Monte Carlo error and rounding explain. */
  tolerance: number;
  /** The number of decimal places of `published`. */
  decimals: number;
  ok: boolean;
  /** Set if the run has mixed too poorly to test this statistic, which then fails. */
  problem?: string;
}

export interface Verification {
  ok: boolean;
  mismatches: number;
  rows: VerificationRow[];
}

interface Estimate {
  actual: number;
  /** The maximum difference from the published value that Monte Carlo error explains. */
  monteCarloTolerance: number;
}

interface TestCriterion {
  /** The critical value, in standard errors. */
  z: number;
  /** The total over the chains of the published run. */
  publishedDrawCount: number | undefined;
}

export function verifyRun(table: PublishedTable, run: VerifiedRun): Verification {
  const statisticCount = [...table.summary, ...table.waic].reduce((count, row) => count + row.statistics.length, 0);
  const { chains = 4, draws } = table.run;
  const criterion = {
    z: -normalQuantile(FALSE_POSITIVE_RATE / (2 * statisticCount)),
    publishedDrawCount: draws && chains * draws,
  };
  const rows = [
    ...table.summary.flatMap((row) => verifySummary(row, run.draws(row.name), criterion)),
    ...table.waic.flatMap((row) => verifyWaic(row, run.waic(row.name), criterion)),
  ];
  const mismatches = rows.filter((row) => !row.ok).length;
  return { ok: mismatches === 0, mismatches, rows };
}

/** Stan's default of four chains of 1,000 draws, for a table that omits its run's size. */
const DEFAULT_DRAW_COUNT = 4000;

function verifySummary(
  row: PublishedRow,
  chains: readonly Float64Array[],
  criterion: TestCriterion,
): VerificationRow[] {
  if (!chains.every((chain) => chain.every(Number.isFinite))) {
    return compareStatistics(row, () => ({ actual: NaN, monteCarloTolerance: NaN }), "some draws are NaN or infinite");
  }
  const column = new ScalarDraws(chains);
  if (column.isConstant) {
    return compareStatistics(row, ({ statistic }) => ({
      actual: statistic === "sd" ? 0 : column.mean,
      monteCarloTolerance: 0,
    }));
  }
  const meanEss = column.computeMeanEss();
  const publishedDrawCount =
    criterion.publishedDrawCount ?? (row.ess ? (column.size * row.ess) / meanEss : DEFAULT_DRAW_COUNT);
  const publishedMeanEss = row.ess ?? publishedDrawCount * Math.min(meanEss / column.size, 1);

  /** The tolerance for a statistic whose standard error would be 1 with an ESS of 1. */
  const computeUnitTolerance = (ess: number, publishedEss: number): number =>
    approximateStudentQuantile(criterion.z, ess) * Math.sqrt(1 / ess + 1 / publishedEss);
  const computeTailTolerance = (ess: number): number =>
    computeUnitTolerance(
      ess,
      Math.min(publishedMeanEss, publishedDrawCount * Math.min(ess / column.size, MAX_TAIL_EFFICIENCY)),
    );

  const estimate = ({ statistic, probability, value }: PublishedStatistic): Estimate => {
    if (probability !== undefined) {
      // The error is measured in the probability, on the variance-stabilising arcsine scale. Unlike a standard error of
      // the quantile itself, that is valid for skewed and discrete draws.
      const actual = column.quantile(probability);
      const angleTolerance = computeTailTolerance(column.computeQuantileEss(probability) || meanEss) / 2;
      const angle = Math.asin(Math.sqrt(probability)) + (value < actual ? -angleTolerance : angleTolerance);
      const limit = column.quantile(Math.sin(Math.min(Math.max(angle, 0), Math.PI / 2)) ** 2);
      return { actual, monteCarloTolerance: Math.abs(limit - actual) };
    }
    if (statistic === "mean") {
      return { actual: column.mean, monteCarloTolerance: column.sd * computeUnitTolerance(meanEss, publishedMeanEss) };
    }
    // For two equally likely values, the second-order term is the only error.
    const { ess, unitError } = column.computeSdPrecision();
    const secondOrder = (column.sd * computeUnitTolerance(meanEss, publishedMeanEss) ** 2) / 2;
    return {
      actual: column.sd,
      monteCarloTolerance: Math.max(unitError * computeTailTolerance(ess || meanEss), secondOrder),
    };
  };
  return compareStatistics(row, estimate, describeMixingFailure(column, meanEss));
}

function describeMixingFailure(column: ScalarDraws, ess: number): string | undefined {
  const rhat = column.computeBulkMixing().computeRhat();
  if (rhat > MAX_RHAT) return `the chains have not mixed (R-hat ${rhat.toFixed(2)})`;
  return ess >= MIN_ESS ? undefined : `fewer than ${MIN_ESS} effective draws`;
}

function verifyWaic(
  row: PublishedRow,
  result: Waic,
  { z, publishedDrawCount = DEFAULT_DRAW_COUNT }: TestCriterion,
): VerificationRow[] {
  if (Number.isFinite(result.waic) && Number.isNaN(result.mcse.waic)) {
    throw new StantsError(
      `The run is too short to tell the Monte Carlo error of the WAIC of ${row.name}. ` +
        `Take at least ${4 * WAIC_BATCH_SIZE} draws in each chain.`,
    );
  }
  const standardErrorCount =
    approximateStudentQuantile(z, result.draws / WAIC_BATCH_SIZE - 1) *
    Math.sqrt(1 + result.draws / publishedDrawCount);
  const estimate = ({ statistic }: PublishedStatistic): Estimate => {
    const field = statistic === "waic" ? "waic" : "se";
    return { actual: result[field], monteCarloTolerance: standardErrorCount * result.mcse[field] };
  };
  return compareStatistics(
    row,
    estimate,
    Number.isFinite(result.waic) ? undefined : "some log likelihoods are NaN or infinite",
  );
}

/** Student's quantile for a normal one, to first order, since the standard errors are themselves estimates. */
function approximateStudentQuantile(z: number, degreesOfFreedom: number): number {
  return z * (1 + (z * z + 1) / (4 * degreesOfFreedom));
}

function compareStatistics(
  { name, statistics }: PublishedRow,
  estimate: (publishedStatistic: PublishedStatistic) => Estimate,
  problem?: string,
): VerificationRow[] {
  return statistics.map((publishedStatistic) => {
    const { statistic, value: published, decimals } = publishedStatistic;
    const { actual, monteCarloTolerance } = estimate(publishedStatistic);
    const tolerance = monteCarloTolerance + 0.5 * 10 ** -decimals + 4 * Number.EPSILON * Math.abs(published);
    const ok = problem === undefined && Math.abs(actual - published) <= tolerance;
    return { name, statistic, published, actual, tolerance, decimals, ok, ...(problem && { problem }) };
  });
}
