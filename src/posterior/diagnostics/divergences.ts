// Locates divergences in parameter space, and suggests a fix.
//
// If divergences were independent of a parameter, its percentile ranks at the divergent draws would be uniform, and the
// sum of their normal scores divided by the square root of their count would be standard normal. A parameter is
// reported when that statistic is significant after a Bonferroni correction for the number of parameters tested.
import { mean } from "../statistics/moments.js";
import { computePercentileRank, quantile } from "../statistics/order-statistics.js";
import { normalQuantile } from "../../math/special/index.js";
import type { Draws } from "../draws/draws.js";
import type { RunMetadata } from "./run-metadata.js";
import { formatList, roundSignificant, formatProportion } from "../../support/format-text.js";
import { sumFailureCounts } from "./failures.js";
import { formatStructuralAdvice } from "./structural-advice.js";
import type { Warning } from "./warning.js";
import {
  getColumnByName,
  getCandidateParameters,
  thinChains,
  type CandidateParameter,
} from "./candidate-parameters.js";

/** In draws. A stuck chain diverges repeatedly in one region, so closer divergences count as one event. */
const MIN_EVENT_SPACING = 10;
const MAX_EVENT_COUNT = 200;
const FALSE_POSITIVE_RATE = 0.01;
/** In normal scores. With many divergences a smaller shift is significant, but too small to locate them. */
const MIN_SHIFT = 0.4;
/** A region that holds more of the other draws is not a cluster, even if the divergences are shifted towards it. */
const MAX_BASELINE_FRACTION = 0.5;
const WEAK_THRESHOLDS = { falsePositiveRate: 0.2, minShift: 0.25 };
/** A draw with a lower acceptance statistic is treated as nearly divergent. */
const MIN_ACCEPTANCE = 0.1;
const MAX_LISTED_NAMES = 3;

interface Cluster {
  readonly name: string;
  /** The mean normal score of the parameter at the divergences: negative if they are at its low values. */
  readonly shift: number;
  readonly isPositive: boolean;
  /** Three quarters of the divergences lie beyond `threshold`, as does `baselineFraction` of the other draws. */
  readonly threshold: number;
  readonly baselineFraction: number;
}

type DrawIndex = readonly [chain: number, draw: number];

function selectEvents(divergent: readonly Float64Array[]): DrawIndex[] {
  const events: DrawIndex[] = [];
  divergent.forEach((flags, chain) => {
    for (let draw = flags.indexOf(1); draw >= 0; draw = flags.indexOf(1, draw + MIN_EVENT_SPACING))
      events.push([chain, draw]);
  });
  const step = Math.ceil(events.length / MAX_EVENT_COUNT);
  return events.filter((_, k) => k % step === 0);
}

function computeCluster(
  { name, chains, sample }: CandidateParameter,
  events: readonly DrawIndex[],
  flags: Float64Array,
): Cluster {
  const sorted = sample.filter((_, k) => flags[k] !== 1).sort();
  const values = Float64Array.from(events, ([chain, draw]) => chains[chain][draw]).sort();
  const shift = mean(values.map((value) => normalQuantile(computePercentileRank(sorted, value))));
  const threshold = quantile(values, shift < 0 ? 0.75 : 0.25);
  const fractionBelow = computePercentileRank(sorted, threshold);
  return {
    name,
    shift,
    isPositive: sorted[0] > 0,
    threshold,
    baselineFraction: shift < 0 ? fractionBelow : 1 - fractionBelow,
  };
}

/**
 * Returns each candidate's cluster of the draws that `indicators` flags, the strongest first, and those that are
 * significant or weakly significant.
 */
function testClusters(
  indicators: readonly Float64Array[],
  draws: Draws,
  metadata: RunMetadata,
): { all: Cluster[]; significant: Cluster[]; weak: Cluster[] } {
  const events = selectEvents(indicators);
  const flags = thinChains(indicators);
  const getStrength = ({ shift }: Cluster): number => Math.abs(shift);
  const clusters =
    events.length === 0
      ? []
      : Array.from(getCandidateParameters(draws, metadata), (candidate) => computeCluster(candidate, events, flags));
  clusters.sort((a, b) => getStrength(b) - getStrength(a));
  const selectSignificant = (falsePositiveRate: number, minShift: number): Cluster[] => {
    const criticalShift = -normalQuantile(falsePositiveRate / 2 / clusters.length) / Math.sqrt(events.length);
    return clusters.filter(
      (cluster) => getStrength(cluster) > Math.max(criticalShift, minShift, 0.7 * getStrength(clusters[0])),
    );
  };
  return {
    all: clusters,
    significant: selectSignificant(FALSE_POSITIVE_RATE, MIN_SHIFT),
    weak: selectSignificant(WEAK_THRESHOLDS.falsePositiveRate, WEAK_THRESHOLDS.minShift),
  };
}

function findClusters(
  divergent: readonly Float64Array[],
  draws: Draws,
  metadata: RunMetadata,
): { clusters: Cluster[]; isSignificant: boolean } {
  const { all, significant, weak } = testClusters(divergent, draws, metadata);
  // A few divergences carry little information, but nearly divergent draws are more numerous.
  const isNearlyDivergent = getColumnByName(draws, "accept_stat__").map((chain) =>
    chain.map((acceptance) => +(acceptance < MIN_ACCEPTANCE)),
  );
  const nearlyDivergentClusters = testClusters(isNearlyDivergent, draws, metadata).significant;
  // A divergent draw can be far from the cause, as when a long step goes from a funnel's wide end into its neck. The
  // scale is then shifted in opposite directions at the two kinds of draw, though an effect may be shifted further.
  const opposite = nearlyDivergentClusters.find(({ name, shift }) =>
    all.some((cluster) => cluster.name === name && -Math.sign(shift) * cluster.shift > MIN_SHIFT),
  );
  if (opposite) return { clusters: [opposite], isSignificant: false };
  const concentrated = significant.filter(({ baselineFraction }) => baselineFraction <= MAX_BASELINE_FRACTION);
  if (concentrated.length > 0) return { clusters: concentrated.slice(0, MAX_LISTED_NAMES), isSignificant: true };
  return { clusters: [...significant, ...nearlyDivergentClusters, ...weak].slice(0, 1), isSignificant: false };
}

const describeCluster = ({ name, shift, isPositive }: Cluster): string =>
  `${name} is ${shift > 0 ? "high" : isPositive ? "small" : "low"}`;

function describeClusters([first, ...others]: readonly Cluster[], isSignificant: boolean): string {
  if (!first) return "No one parameter marks the region.";
  if (!isSignificant)
    return `They form no clear cluster, but the sampler seems to struggle where ${describeCluster(first)}.`;
  const side = `${first.shift < 0 ? "below" : "above"} ${roundSignificant(first.threshold, 3)}`;
  const otherClusters = others.length > 0 ? ` They also gather where ${formatList(others.map(describeCluster))}.` : "";
  const percentage = roundSignificant(100 * first.baselineFraction);
  return `They cluster where ${describeCluster(first)}: most are ${side}, against ${percentage}% of the other draws.${otherClusters}`;
}

function formatPriorAdvice([first]: readonly Cluster[], isSignificant: boolean): string {
  if (!first || !isSignificant)
    return "Look for a prior or a condition that cuts the density off inside the declared bounds, and for priors that allow extreme values.";
  const extreme = first.shift > 0 ? "high" : first.isPositive ? "small" : "low";
  return `If such ${extreme} values of ${first.name} are implausible, give it a prior that says so.`;
}

function formatDivergenceAdvice(clusters: readonly Cluster[], isSignificant: boolean, metadata: RunMetadata): string {
  const { adaptDelta = NaN } = metadata;
  const names = clusters.map(({ name }) => name);
  const advice =
    formatStructuralAdvice(names, metadata) ??
    (isSignificant ? undefined : formatStructuralAdvice([], metadata)) ??
    formatPriorAdvice(clusters, isSignificant);
  if (adaptDelta >= 0.99) return `${advice} With adapt delta at ${adaptDelta}, smaller steps are unlikely to help.`;
  return `${advice} An adapt delta of ${adaptDelta >= 0.95 ? 0.99 : 0.95} takes smaller steps, which can remove a few.`;
}

export function* getDivergenceWarnings(
  divergent: readonly Float64Array[],
  draws: Draws,
  metadata: RunMetadata,
): Generator<Warning> {
  const count = divergent.reduce((sum, flags) => sum + flags.filter((flag) => flag === 1).length, 0);
  if (count === 0) return;
  const { clusters, isSignificant } = findClusters(divergent, draws, metadata);
  const rejectionCount = sumFailureCounts(
    metadata.chainStatistics.flatMap((statistics) => statistics.samplingRejections),
  );
  yield {
    code: "divergences",
    message: [
      `${formatProportion(count, draws.totalDrawCount, "draw")} ended in a divergence.`,
      "The sampler could not follow the posterior there, so the estimates may be biased.",
      describeClusters(clusters, isSignificant),
      2 * rejectionCount > count
        ? "The likely cause is proposals that the program rejected, so fix that first."
        : formatDivergenceAdvice(clusters, isSignificant, metadata),
    ].join(" "),
    variables: clusters.map(({ name }) => name),
  };
}
