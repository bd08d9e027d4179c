// The content of a report, as JSON-like data. Its size is bounded, except for one summary row for each quantity.
import { computeEBfmi } from "../posterior/statistics/convergence.js";
import type { Loo } from "../posterior/statistics/index.js";
import { mean } from "../posterior/statistics/moments.js";
import { getScoreWarnings } from "../posterior/comparison.js";
import { MAX_RHAT, MIN_ESS_PER_CHAIN, getMinEss } from "../posterior/diagnostics/mixing.js";
import { MIN_E_BFMI } from "../posterior/diagnostics/transitions.js";
import { checkHasDraws, type Fit, type SummaryOptions } from "../posterior/fit.js";
import { toColumnName, getVariableName } from "../runtime/column-names.js";
import { formatSummaryRow } from "../posterior/summary.js";
import type { SummaryRow } from "../posterior/statistics/summary-row.js";
import type { Warning } from "../posterior/diagnostics/warning.js";
import { extractQuantities, type Quantity } from "./quantity.js";

export interface ReportOptions extends SummaryOptions {
  readonly title?: string;
  /** Variables of pointwise log likelihoods. The default is `log_lik`, if there is one. */
  readonly logLikelihoods?: readonly string[];
  /** The program's text, to be shown at the end. */
  readonly source?: string;
}

export interface SamplerStatistics {
  readonly chain: number;
  readonly stepSize: number;
  readonly acceptance: number;
  /** Static HMC records neither of these. */
  readonly meanLeapfrogSteps?: number;
  readonly divergenceCount?: number;
  readonly eBfmi: number;
}

export interface Prediction extends Pick<Loo, "elpd" | "elpdSe" | "pLoo" | "looic" | "paretoK"> {
  readonly name: string;
  /** Observations, counted from 1, with their k: the highest, and an even sample of the rest. */
  readonly points: readonly (readonly [observation: number, k: number])[];
}

export interface ReportContent {
  readonly title: string;
  readonly source?: string;
  readonly chainNumbers: readonly number[];
  readonly drawsPerChain: number;
  readonly seed: number;
  readonly warnings: readonly Warning[];
  readonly notes: readonly string[];
  readonly limits: { readonly rhat: number; readonly ess: number; readonly eBfmi: number };
  readonly heading: readonly string[];
  /** Formatted as the command prints them. */
  readonly rows: readonly (readonly string[])[];
  readonly leftOut: readonly string[];
  /** The quantities that have plots, the flagged ones first. */
  readonly quantities: readonly Quantity[];
  /** None, if the draws are not from Hamiltonian Monte Carlo. */
  readonly chains: readonly SamplerStatistics[];
  readonly energy?: Quantity;
  readonly predictions: readonly Prediction[];
}

export const MAX_PLOTTED_QUANTITIES = 60;
const MAX_FLAGGED_QUANTITIES = 12;
const MAX_PARETO_POINTS = 3000;

/**
 * Selects the quantities that warnings name and the worst mixed; then each variable's first element, each one's second,
 * and so on.
 */
function selectPlottedNames(
  fit: Fit,
  allRows: readonly SummaryRow[],
  warnings: readonly Warning[],
  minEss: number,
): string[] {
  const rows = allRows.filter(({ constant, mean }) => !constant && !Number.isNaN(mean));
  const isDerived = (name: string): boolean =>
    name !== "lp__" && fit.parameters?.includes(getVariableName(toColumnName(name))) === false;
  const flagged = rows
    .filter((row) => row.rhat > MAX_RHAT || getMinEss(row) < minEss)
    .sort((a, b) => +isDerived(a.name) - +isDerived(b.name) || getMinEss(a) - getMinEss(b));
  const counts = new Map<string, number>();
  const elements = rows.map(({ name }) => {
    const variable = getVariableName(toColumnName(name));
    const elementIndex = counts.get(variable) ?? 0;
    counts.set(variable, elementIndex + 1);
    return { name, elementIndex, isDerivedElement: isDerived(name) };
  });
  const plottable = new Set(rows.map(({ name }) => name));
  const priorityNames = new Set([
    ...warnings.flatMap(({ variables = [] }) => variables).filter((name) => plottable.has(name)),
    ...flagged.slice(0, MAX_FLAGGED_QUANTITIES).map(({ name }) => name),
  ]);
  // Elements of derived quantities are selected at a quarter of the rate of elements of parameters.
  const getSortKey = ({ elementIndex, isDerivedElement }: (typeof elements)[number]): number =>
    isDerivedElement ? 4 * elementIndex + 0.5 : elementIndex;
  const others = elements.filter(({ name }) => !priorityNames.has(name));
  const selected = new Set(
    others
      .toSorted((a, b) => getSortKey(a) - getSortKey(b))
      .slice(0, Math.max(MAX_PLOTTED_QUANTITIES - priorityNames.size, 0)),
  );
  return [...priorityNames, ...others.filter((other) => selected.has(other)).map(({ name }) => name)];
}

function computeSamplerStatistics(fit: Fit): SamplerStatistics[] {
  const names = ["stepsize__", "accept_stat__", "energy__", "n_leapfrog__", "divergent__"];
  const [stepSizes, acceptances, energies, steps, divergent] = names.map((name) =>
    fit.columns.includes(name) ? fit.draws(name) : undefined,
  );
  if (!stepSizes || !acceptances || !energies || stepSizes.every((chain) => mean(chain) === 0)) return [];
  return fit.chainNumbers.map((chain, k) => ({
    chain,
    stepSize: mean(stepSizes[k]),
    acceptance: mean(acceptances[k]),
    meanLeapfrogSteps: steps && mean(steps[k]),
    divergenceCount: divergent?.[k].filter((flag) => flag === 1).length,
    eBfmi: computeEBfmi(energies[k]),
  }));
}

function createPrediction(name: string, { elpd, elpdSe, pLoo, looic, paretoK, pointwise }: Loo): Prediction {
  const paretoKs = pointwise.paretoK;
  const step = Math.ceil(paretoKs.length / MAX_PARETO_POINTS);
  const cutoff = paretoKs.toSorted().at(-MAX_PARETO_POINTS / 10) ?? -Infinity;
  const selected = [...paretoKs.keys()].filter((n) => n % step === 0 || paretoKs[n] > cutoff);
  return {
    name,
    elpd,
    elpdSe,
    pLoo,
    looic,
    paretoK,
    points: selected.map((n) => [n + 1, Number(paretoKs[n].toFixed(3))]),
  };
}

export function createReportContent(fit: Fit, options: ReportOptions = {}): ReportContent {
  const { title = "Stan model", source, variables, probabilities = [0.025, 0.5, 0.975] } = options;
  checkHasDraws(fit);
  const summary = fit.summary({ variables, probabilities });
  const defaultNames = fit.columns.some((column) => getVariableName(column) === "log_lik") ? ["log_lik"] : [];
  const scores = (options.logLikelihoods ?? defaultNames).map((name) => [name, fit.loo(name)] as const);
  const warnings = [...summary.warnings, ...scores.flatMap(([name, loo]) => [...getScoreWarnings(name, loo)])];
  const limits = { rhat: MAX_RHAT, ess: MIN_ESS_PER_CHAIN * fit.chains, eBfmi: MIN_E_BFMI };
  const chains = computeSamplerStatistics(fit);
  return {
    title,
    source,
    chainNumbers: fit.chainNumbers,
    drawsPerChain: fit.drawsPerChain,
    seed: fit.seed,
    warnings,
    notes: summary.notes,
    limits,
    heading: summary.heading,
    rows: summary.rows.map(formatSummaryRow),
    leftOut: summary.leftOut,
    quantities: extractQuantities(fit, selectPlottedNames(fit, summary.rows, warnings, limits.ess)),
    chains,
    energy: chains.length > 0 ? extractQuantities(fit, ["energy__"], { contiguous: true })[0] : undefined,
    predictions: scores.map(([name, loo]) => createPrediction(name, loo)),
  };
}
