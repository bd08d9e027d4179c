// The mode of a posterior, or without the Jacobian the penalised maximum of its likelihood.
import type { Warning } from "../../posterior/diagnostics/warning.js";
import { createMismatchWarnings } from "../../posterior/miscompilation.js";
import { describeElements, selectColumns, toColumnName, toDisplayName } from "../../runtime/column-names.js";
import type { Model, Values } from "../../runtime/model.js";
import type { ProfileTiming } from "../../runtime/profile/timing.js";
import { StantsError } from "../../support/errors.js";
import { formatTable } from "../../support/format-text.js";
import { resolveOptions } from "../../support/options.js";
import { checkDenseDimension } from "../common/dense-limit.js";
import { createAlgorithmDensity, createAlgorithmRng, findInitialPosition } from "../common/setup.js";
import type { Task } from "../common/task.js";
import { runValidatedTask } from "../common/validated-task.js";
import type { LogDensity } from "../density/log-density.js";
import { Iterate, readRowValues } from "./iterate.js";
import { maximizeDensity, type IterateObserver, type MaximizeResult, type Termination } from "./maximize.js";
import { OPTIMIZE_OPTIONS, type ModeSearchSettings, type OptimizeOptions, type OptimizeSettings } from "./options.js";

export const maximizeFromInitialPoint = (
  density: LogDensity,
  settings: ModeSearchSettings,
  observer?: IterateObserver,
): Task<MaximizeResult> =>
  maximizeDensity(
    density,
    findInitialPosition(density, settings, createAlgorithmRng(settings.seed)),
    settings,
    observer,
  );

export class Optimum<Name extends string = string> {
  /** The log density, without its constants. */
  readonly lp: number;
  /** On the unconstrained scale. */
  readonly position: Float64Array;
  /** False if a warning says that this may not be a maximum. */
  readonly converged: boolean;
  readonly termination: Termination;
  readonly iterations: number;
  readonly warnings: readonly Warning[];
  /** One value for each of `columns`. */
  readonly row: Float64Array;
  /** The timings of the program's `profile` blocks. */
  readonly profiles: readonly ProfileTiming[] = [];
  readonly #model: Model;

  constructor(
    model: Model,
    result: MaximizeResult,
    readonly settings: OptimizeSettings,
    readonly gradientEvaluations: number,
    /** With `saveIterations`, the initial point and the point after each iteration. Otherwise empty. */
    readonly iterates: readonly Iterate[],
  ) {
    this.#model = model;
    ({ lp: this.lp, position: this.position, termination: this.termination, iterations: this.iterations } = result);
    this.converged = result.warnings.length === 0;
    const warnings = [...createMismatchWarnings(model.mismatch), ...result.warnings];
    const onFailure = ({ message }: Error): void =>
      void warnings.push({
        code: "generated-quantities",
        message: `The generated quantities failed, and are NaN: ${message}`,
      });
    this.row = model.constrain(result.position, { seed: settings.seed, onFailure });
    this.warnings = warnings;
  }

  getValidationPoints(): Float64Array[] {
    const { iterates } = this;
    return iterates.length > 2 ? [this.position, iterates[iterates.length >> 1].position] : [this.position];
  }

  /** CmdStan's CSV names. */
  get columns(): readonly string[] {
    return this.#model.columns;
  }

  /** Every variable, shaped like CmdStan's JSON, so that it can be passed as `init`. */
  get values(): Values {
    return readRowValues(this.#model, this.row);
  }

  /** `name` is that of one element: "theta.1" or "theta[1]". */
  value(name: Name): number {
    const index = this.columns.indexOf(toColumnName(name));
    if (index < 0) throw new StantsError(`Ask for one element at a time: ${describeElements(this.columns, name)}.`);
    return this.row[index];
  }

  /** Formats a row for each element of `variables`, which defaults to all. */
  table(variables?: readonly Name[]): string {
    const selectedColumns = variables?.flatMap((name) => [...selectColumns(this.columns, name)]) ?? [
      ...this.columns.keys(),
    ];
    const formatRow = (name: string, value: number): string[] => [
      name,
      Number.isInteger(value) ? String(value) : value.toPrecision(6),
    ];
    const rows = selectedColumns.map((column) => formatRow(toDisplayName(this.columns[column]), this.row[column]));
    return formatTable([["variable", "estimate"], formatRow("lp__", this.lp), ...rows]);
  }

  toString(): string {
    return [this.table(), ...this.warnings.map(({ message }) => `Warning: ${message}`)].join("\n\n");
  }
}

function* runOptimizer<Name extends string>(model: Model<Name>, settings: OptimizeSettings): Task<Optimum<Name>> {
  const { jacobian, seed, saveIterations, onProgress } = settings;
  const density = createAlgorithmDensity(model, "optimize", jacobian);
  const points: [lp: number, position: Float64Array][] = [];
  const observer: IterateObserver = (progress, position) => {
    if (saveIterations) points.push([progress.lp, position.slice()]);
    onProgress?.(progress);
  };
  const result = yield* maximizeFromInitialPoint(
    density,
    settings,
    saveIterations || onProgress ? observer : undefined,
  );
  // Each iterate has its own generated quantities, and the last has those of the optimum.
  const rng = createAlgorithmRng(seed, 1);
  const iterates = points.map(
    (point, k) => new Iterate(model, k === points.length - 1 ? seed : Math.floor(rng.uniform() * 2 ** 52), ...point),
  );
  return new Optimum<Name>(model, result, settings, density.gradientCount, iterates);
}

export async function optimize<Name extends string>(
  model: Model<Name>,
  options: OptimizeOptions = {},
): Promise<Optimum<Name>> {
  const settings = resolveOptions(OPTIMIZE_OPTIONS, options);
  const { algorithm, jacobian } = settings;
  if (algorithm !== "lbfgs") checkDenseDimension(model.dimension, `The algorithm ${algorithm}`, "lbfgs");
  return runValidatedTask(model, settings, { start: settings, jacobian }, (form) => runOptimizer(form, settings));
}
