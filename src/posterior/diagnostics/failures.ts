// Warnings about rejected proposals and failed generated quantities.
import type { ChainStatistics } from "../draws/chain-statistics.js";
import { FailureCounter, type FailureCount } from "../draws/failure-counter.js";
import type { Draws } from "../draws/draws.js";
import { formatCount, formatProportion } from "../../support/format-text.js";
import type { Warning } from "./warning.js";

const MAX_LISTED_CAUSES = 5;

export const sumFailureCounts = (failures: readonly FailureCount[]): number =>
  failures.reduce((sum, { count }) => sum + count, 0);

function formatCauses(failures: readonly FailureCount[]): string {
  const merged = new FailureCounter(failures).drain();
  const lines = merged
    .slice(0, MAX_LISTED_CAUSES)
    .map(({ count, example }) => `\n  ${formatCount(count, "time")}: ${example}`);
  if (merged.length > lines.length) lines.push(`\n  and ${formatCount(merged.length - lines.length, "other cause")}`);
  return lines.join("");
}

/** Rejections in warmup alone need no warning, since adaptation tries step sizes that are far too large. */
export function formatWarmupRejections(chainStatistics: readonly ChainStatistics[]): string | undefined {
  const warmupRejections = chainStatistics.flatMap((statistics) => statistics.warmupRejections);
  if (warmupRejections.length === 0 || chainStatistics.some((statistics) => statistics.samplingRejections.length > 0))
    return undefined;
  return `The program rejected ${formatCount(sumFailureCounts(warmupRejections), "proposal")} in warmup and none after, which is harmless.${formatCauses(warmupRejections)}`;
}

export function* getRejectionWarnings(chainStatistics: readonly ChainStatistics[]): Generator<Warning> {
  const samplingRejections = chainStatistics.flatMap((statistics) => statistics.samplingRejections);
  if (samplingRejections.length === 0) return;
  const warmupRejections = chainStatistics.flatMap((statistics) => statistics.warmupRejections);
  yield {
    code: "rejections",
    message:
      `The program rejected ${formatCount(sumFailureCounts(samplingRejections), "proposal")} after warmup, and ${sumFailureCounts(warmupRejections)} during it. They can cause ` +
      `divergences. Unless the cause is an overflow, declare the parameters with bounds that rule these values out.${formatCauses([...samplingRejections, ...warmupRejections])}`,
  };
}

export function* getGeneratedQuantityWarnings(failures: readonly FailureCount[], draws: Draws): Generator<Warning> {
  if (failures.length > 0)
    yield {
      code: "generated-quantities",
      message: `The generated quantities failed in ${formatProportion(sumFailureCounts(failures), draws.totalDrawCount, "draw")}, where they are all NaN.${formatCauses(failures)}`,
    };
}
