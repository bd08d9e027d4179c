// Finds the parameters that are associated with a failed diagnostic. The search runs only after a failure, on a bounded
// number of columns and draws, so that its time is about the same for a run of any size.
import { correlation, mean, sum } from "../statistics/moments.js";
import type { Draws } from "../draws/draws.js";
import type { RunMetadata } from "./run-metadata.js";
import { areStructurallyTied } from "./structural-advice.js";
import { toDisplayName, isSamplerColumn, getVariableName } from "../../runtime/column-names.js";
import { extractColumn } from "../draws/row-major.js";

const MAX_CANDIDATE_COUNT = 1000;
const MAX_PAIRWISE_CANDIDATES = 60;
const MAX_SAMPLE_SIZE = 1000;

export interface CandidateParameter {
  /** Such as "theta[1]". */
  readonly name: string;
  readonly chains: readonly Float64Array[];
  /** Evenly spaced draws of all chains, all finite. */
  readonly sample: Float64Array;
}

/** Returns an empty list if there is no column `name`. */
export function getColumnByName(draws: Draws, name: string): Float64Array[] {
  const index = draws.findColumn(name);
  return index === undefined ? [] : draws.getColumn(index);
}

export function thinChains(chains: readonly Float64Array[]): Float64Array {
  const step = Math.ceil(chains.reduce((total, chain) => total + chain.length, 0) / MAX_SAMPLE_SIZE);
  const thinnedChains = chains.map((chain) => extractColumn(chain, Math.ceil(chain.length / step), step, 0));
  const sample = new Float64Array(thinnedChains.reduce((total, chain) => total + chain.length, 0));
  thinnedChains.reduce((start, chain) => (sample.set(chain, start), start + chain.length), 0);
  return sample;
}

/**
 * Variables with few elements have priority, since a funnel is caused by a scale, not by the many effects that it
 * scales.
 */
function selectCandidateColumns(
  { columns }: Draws,
  { parameters, largeVariables }: RunMetadata,
  maxCount: number,
): number[] {
  const byVariable = new Map<string, number[]>();
  columns.forEach((column, index) => {
    const variable = getVariableName(column);
    if (!byVariable.has(variable)) byVariable.set(variable, []);
    byVariable.get(variable)!.push(index);
  });
  return [...byVariable]
    .filter(([name]) => parameters?.includes(name) ?? !(isSamplerColumn(name) || largeVariables.includes(name)))
    .map(([, indices]) => indices)
    .sort((a, b) => a.length - b.length)
    .flat()
    .slice(0, maxCount)
    .sort((a, b) => a - b);
}

export function* getCandidateParameters(
  draws: Draws,
  metadata: RunMetadata,
  maxCount = MAX_CANDIDATE_COUNT,
): Generator<CandidateParameter> {
  for (const column of selectCandidateColumns(draws, metadata, maxCount)) {
    const chains = draws.getColumn(column);
    const sample = thinChains(chains);
    if (Number.isFinite(sum(sample))) yield { name: toDisplayName(draws.columns[column]), chains, sample };
  }
}

export interface NamedCorrelation {
  readonly names: readonly string[];
  readonly correlation: number;
}

/**
 * Thins `chains`, each about its own mean. Chains in different modes would otherwise make any two parameters correlated,
 * and chains in different coordinates have energies that differ by a constant.
 */
const thinCenteredChains = (chains: readonly Float64Array[]): Float64Array =>
  thinChains(
    chains.map((chain) => {
      const center = mean(chain);
      return chain.map((value) => value - center);
    }),
  );

function findMaxCorrelation(
  candidates: Iterable<NamedCorrelation>,
  minCorrelation: number,
): NamedCorrelation | undefined {
  let best: NamedCorrelation | undefined;
  for (const candidate of candidates)
    if (Math.abs(candidate.correlation) > Math.abs(best?.correlation ?? minCorrelation)) best = candidate;
  return best;
}

/** Returns the parameter that is most correlated with `chains`, if its absolute correlation exceeds 0.5. */
export function findCorrelatedParameter(
  chains: readonly Float64Array[],
  draws: Draws,
  metadata: RunMetadata,
): NamedCorrelation | undefined {
  const target = thinCenteredChains(chains);
  const candidates = Array.from(getCandidateParameters(draws, metadata), (candidate) => ({
    names: [candidate.name],
    correlation: correlation(thinCenteredChains(candidate.chains), target),
  }));
  return findMaxCorrelation(candidates, 0.5);
}

/**
 * Returns two nearly collinear parameters that the program's structure does not tie. It needs `metadata.parameters`,
 * since another column may be a mere function of a parameter.
 */
export function findCollinearPair(draws: Draws, metadata: RunMetadata): NamedCorrelation | undefined {
  if (!metadata.parameters) return undefined;
  const candidates = Array.from(
    getCandidateParameters(draws, metadata, MAX_PAIRWISE_CANDIDATES),
    ({ name, chains }) => ({ name, sample: thinCenteredChains(chains) }),
  );
  const pairs = candidates.flatMap((second, k) =>
    candidates
      .slice(0, k)
      .filter((first) => !areStructurallyTied(first.name, second.name, metadata))
      .map((first) => ({
        names: [first.name, second.name],
        correlation: correlation(first.sample, second.sample),
      })),
  );
  return findMaxCorrelation(pairs, 0.98);
}
