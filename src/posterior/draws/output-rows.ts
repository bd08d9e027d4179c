// The row of output for each draw: the sampler's columns, then the model's. Generated quantities are a function of the
// unconstrained draw and its seed, so large ones are recomputed on demand instead of stored.
import type { Model, OutputVariable } from "../../runtime/model.js";
import { Rng } from "../../math/random/rng.js";
import { FailureCounter } from "./failure-counter.js";

export const NUTS_COLUMNS = [
  "lp__",
  "accept_stat__",
  "stepsize__",
  "treedepth__",
  "n_leapfrog__",
  "divergent__",
  "energy__",
] as const;
export const STATIC_HMC_COLUMNS = ["lp__", "accept_stat__", "stepsize__", "int_time__", "energy__"] as const;
export type SamplerColumn = (typeof NUTS_COLUMNS)[number] | (typeof STATIC_HMC_COLUMNS)[number];
/** The index of stepsize__ for either engine. */
export const STEP_SIZE_COLUMN = 2;

/** `engine` is absent from the manifests of runs that predate static HMC. */
export interface EngineSettings {
  readonly engine?: "nuts" | "static";
}

export const getSamplerColumns = ({ engine }: EngineSettings): readonly SamplerColumn[] =>
  engine === "static" ? STATIC_HMC_COLUMNS : NUTS_COLUMNS;

/** 100 MB of CSV, at 20 characters for a double and its comma. */
const MAX_GENERATED_VALUES = 5e6;

const isGenerated = (variable: OutputVariable): boolean => variable.block === "generated quantities";

/** Selects the fewest generated quantities, largest first, that leave the others within `MAX_GENERATED_VALUES`. */
export function selectRecomputedVariables(
  model: Model,
  { chains, draws }: { readonly chains: number; readonly draws: number },
): string[] {
  const generated = model.variables.filter(isGenerated);
  const recomputed = new Set<OutputVariable>();
  let storedColumnCount = generated.reduce((sum, { columnCount }) => sum + columnCount, 0);
  for (const variable of generated.toSorted((a, b) => b.columnCount - a.columnCount)) {
    if (storedColumnCount * chains * draws <= MAX_GENERATED_VALUES) break;
    recomputed.add(variable);
    storedColumnCount -= variable.columnCount;
  }
  return generated.filter((variable) => recomputed.has(variable)).map(({ name }) => name);
}

export const getRowColumns = (model: Model, settings: EngineSettings): string[] => [
  ...getSamplerColumns(settings),
  ...model.columns,
];

export const getParameterNames = (model: Model): string[] =>
  model.variables.filter(({ block }) => block === "parameters").map(({ name }) => name);

/** Computes the model's columns of one chain's rows. */
export class RowBuilder {
  readonly row: Float64Array;
  readonly failures = new FailureCounter();
  /** The view of `row` that the model computes. */
  readonly modelValues: Float64Array;
  private readonly chainRng: Rng;
  private readonly drawRng = new Rng();
  private readonly includesGenerated: boolean;
  private readonly isSeeded: boolean;

  /** If every generated quantity is in `omittedVariables`, their block is not run. */
  constructor(
    private readonly model: Model,
    seed: number,
    chain: number,
    omittedVariables: readonly string[] = [],
    samplerColumnCount = 0,
  ) {
    const generated = model.variables.filter(isGenerated);
    this.includesGenerated = generated.length === 0 || generated.some(({ name }) => !omittedVariables.includes(name));
    this.chainRng = new Rng(seed, chain);
    this.isSeeded = this.includesGenerated && generated.length > 0;
    this.row = new Float64Array(samplerColumnCount + model.columns.length);
    this.modelValues = this.row.subarray(samplerColumnCount);
    if (!this.includesGenerated) this.modelValues = this.modelValues.subarray(0, generated[0].firstColumn);
  }

  /**
   * `draw` counts up from 0, or down from -1 in warmup. Run directories depend on how its seed is derived: see
   * docs/runs.md.
   */
  fillRow(position: Float64Array, draw: number): Float64Array {
    const seed = this.isSeeded ? Math.floor(this.drawRng.branchFrom(this.chainRng, draw).uniform() * 2 ** 52) : 0;
    this.model.constrain(position, {
      seed,
      generated: this.includesGenerated,
      out: this.modelValues,
      onFailure: this.failures.record,
    });
    return this.row;
  }
}
