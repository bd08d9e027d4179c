// The result of sampling.
import {
  DEFAULT_PROBABILITIES,
  computeLoo,
  computeLooPoint,
  summarizeColumn,
  computeWaic,
  WaicAccumulator,
  type Loo,
  type Waic,
} from "./statistics/index.js";
import { StantsError } from "../support/errors.js";
import type { ChainStatistics } from "./draws/chain-statistics.js";
import type { SamplerColumn } from "./draws/output-rows.js";
import { dataOrigins, attachDataOrigin } from "./draws/data-origin.js";
import { getMixingWarnings } from "./diagnostics/mixing.js";
import { getTransitionWarnings } from "./diagnostics/transitions.js";
import { formatReparameterizationNote } from "./diagnostics/reparameterization-note.js";
import type { RunMetadata } from "./diagnostics/run-metadata.js";
import type { Draws } from "./draws/draws.js";
import { selectColumnsExcluding, describeElements, toDisplayName, isSamplerColumn } from "../runtime/column-names.js";
import type { ProfileTiming } from "../runtime/profile/timing.js";
import { Summary } from "./summary.js";
import { createSummaryRow } from "./statistics/summary-row.js";
import { getGeneratedQuantityWarnings, getRejectionWarnings } from "./diagnostics/failures.js";
import type { Warning } from "./diagnostics/warning.js";

export interface SummaryOptions<Name extends string = string> {
  /** Variables or elements. The default is `lp__` and every variable but large generated quantities. */
  readonly variables?: readonly (Name | SamplerColumn)[];
  /** The probabilities of the quantiles. */
  readonly probabilities?: readonly number[];
}

function getElementDraws(draws: Draws, name: string): Float64Array[] {
  const index = draws.findColumn(name);
  if (index === undefined)
    throw new StantsError(`Ask for one element at a time: ${describeElements(draws.columns, name)}.`);
  return draws.getColumn(index);
}

export function checkHasDraws({ drawsPerChain }: Pick<Fit, "drawsPerChain">): void {
  if (drawsPerChain === 0) throw new StantsError("This run has no draws: with draws set to 0, it only ran warmup.");
}

export class Fit<Name extends string = string> {
  // Private at run time too, so that printing a fit does not print its draws.
  readonly #draws: Draws;
  readonly #metadata: RunMetadata;
  readonly #latentDynamics: Fit | undefined;
  #transitionWarnings: readonly Warning[] | undefined;
  #mixingWarnings: readonly Warning[] | undefined;

  readonly chains: number;
  /** Of the shortest chain, if a saved run was interrupted. */
  readonly drawsPerChain: number;
  readonly seed: number;
  /**
   * The total over all chains, with initialisation and warmup. Zero for draws read from CSV files, which do not record
   * it.
   */
  readonly gradientEvaluations: number;
  /** The timings of the program's `profile` blocks, summed over the chains. Empty for draws read from files. */
  readonly profiles: readonly ProfileTiming[];

  constructor(draws: Draws, metadata: RunMetadata, latentDynamics?: Fit) {
    this.#latentDynamics = latentDynamics;
    this.#draws = draws;
    this.#metadata = metadata;
    this.chains = draws.chains.length;
    this.drawsPerChain = Math.min(...draws.chains.map(({ drawCount }) => drawCount));
    this.seed = metadata.seed;
    this.profiles = metadata.profiles ?? [];
    this.gradientEvaluations = metadata.chainStatistics.reduce(
      (sum, statistics) => sum + statistics.gradientEvaluations,
      0,
    );
  }

  /** CmdStan's CSV names, the sampler's own among them. */
  get columns(): readonly string[] {
    return this.#draws.columns;
  }

  /** The variables of the parameters block. Undefined for draws read from CSV files, which do not record them. */
  get parameters(): readonly string[] | undefined {
    return this.#metadata.parameters;
  }

  /** Each chain's timings, gradient count and failures. */
  get reports(): readonly ChainStatistics[] {
    return this.#metadata.chainStatistics;
  }

  /**
   * With `saveLatentDynamics`, the same iterations on the unconstrained scale. Each coordinate NAME has the columns
   * NAME, p_NAME for its momentum, and g_NAME for the derivative of minus `lp__`.
   */
  get latentDynamics(): Fit | undefined {
    return this.#latentDynamics;
  }

  /** The number of each chain in messages: 1, 2, ..., unless the chains were given other numbers, or one has failed. */
  get chainNumbers(): readonly number[] {
    const recorded = this.reports.map((statistics) => statistics.chain);
    // Runs with different seeds may be pooled, and each has its chain 1.
    const areDistinct = recorded.length === this.chains && new Set(recorded).size === this.chains;
    return areDistinct ? recorded : this.#draws.chains.map((_, k) => k + 1);
  }

  /** The warnings of the default summary, which is computed on first use. */
  get warnings(): readonly Warning[] {
    return this.#mixingWarnings ? [...this.#getRunWarnings(), ...this.#mixingWarnings] : this.summary().warnings;
  }

  /** What the sampler did that users may want to know, but that is not a problem: which parameters it reparameterised. */
  get notes(): readonly string[] {
    const note = formatReparameterizationNote(this.reports);
    return note === undefined ? [] : [note];
  }

  /** A new array for each chain. The name is of one element: "theta.1" or "theta[1]". */
  draws(name: Name | SamplerColumn): Float64Array[] {
    return getElementDraws(this.#draws, name);
  }

  /** Like `draws`, but for the warmup iterations. */
  warmupDraws(name: Name | SamplerColumn): Float64Array[] {
    const { warmup } = this.#metadata;
    if (!warmup) throw new StantsError("This run did not keep its warmup. To keep it, sample with saveWarmup: true.");
    return getElementDraws(warmup, name);
  }

  summary({ variables, probabilities = DEFAULT_PROBABILITIES }: SummaryOptions<Name> = {}): Summary {
    const draws = this.#draws;
    const columns = variables?.flatMap((name) => [...draws.selectColumns(name)]) ?? this.#getDefaultColumns();
    if (draws.totalDrawCount === 0) return new Summary([], [], this.#metadata.warnings, this.notes);
    const rows = columns.map((column) =>
      createSummaryRow(
        toDisplayName(draws.columns[column]),
        summarizeColumn(draws.getColumn(column), probabilities),
        probabilities,
      ),
    );
    const mixingWarnings = [...getMixingWarnings(rows, draws, this.#metadata, this.chainNumbers)];
    if (!variables) this.#mixingWarnings = mixingWarnings;
    return new Summary(
      rows,
      variables ? [] : this.#metadata.largeVariables,
      [...this.#getRunWarnings(), ...mixingWarnings],
      this.notes,
    );
  }

  /** From a variable of pointwise log likelihoods. Several share one pass over the draws. */
  waic(name: Name): Waic;
  waic(names: readonly Name[]): Waic[];
  waic(requested: Name | readonly Name[]): Waic | Waic[] {
    checkHasDraws(this);
    const draws = this.#draws;
    const groups = (typeof requested === "string" ? [requested] : requested).map((name) => draws.selectColumns(name));
    const states = draws.chains.map((chain) => {
      const accumulators = groups.map((columns) => new WaicAccumulator(columns.length));
      draws.scanChain(chain, groups, (values, group) => accumulators[group].addDraw(values));
      return accumulators.map((accumulator) => accumulator.getState());
    });
    const results = groups.map((_, group) =>
      attachDataOrigin(computeWaic(states.map((chain) => chain[group])), dataOrigins.get(this)),
    );
    return typeof requested === "string" ? results[0] : results;
  }

  /** Leave-one-out cross-validation by Pareto-smoothed importance sampling. */
  loo(name: Name): Loo {
    checkHasDraws(this);
    const points = Array.from(this.#draws.selectColumns(name), (column) =>
      computeLooPoint(this.#draws.getColumn(column)),
    );
    return attachDataOrigin(computeLoo(points), dataOrigins.get(this));
  }

  #getDefaultColumns(): number[] {
    const { columns } = this.#draws;
    const isSummarized = (column: number): boolean => columns[column] === "lp__" || !isSamplerColumn(columns[column]);
    return [...selectColumnsExcluding(columns, this.#metadata.largeVariables)].filter(isSummarized);
  }

  #getRunWarnings(): Warning[] {
    const { warnings, chainStatistics } = this.#metadata;
    this.#transitionWarnings ??= [...getTransitionWarnings(this.#draws, this.#metadata, this.chainNumbers)];
    const failures = this.#draws.chains.flatMap(
      (chain, k) => chain.failures ?? chainStatistics[k]?.generatedFailures ?? [],
    );
    return [
      ...warnings,
      ...this.#transitionWarnings,
      ...getRejectionWarnings(chainStatistics),
      ...getGeneratedQuantityWarnings(failures, this.#draws),
    ];
  }
}
