// New generated quantities for draws that were made earlier, perhaps by another program with the same parameters.
import { dataOrigins, requireReproducibleData } from "../../posterior/draws/data-origin.js";
import { checkRepairedParameters, matchParameterColumns } from "../../posterior/draws/saved-parameters.js";
import type { Fit } from "../../posterior/fit.js";
import type { Model } from "../../runtime/model.js";
import { DataError, StantsError } from "../../support/errors.js";
import { resolveOptions } from "../../support/options.js";
import { RUN_OPTIONS, type RunSettings } from "../common-options.js";
import { createTableLayout, DrawTable, TabledFit } from "../common/draw-table.js";
import { runLoop, type LoopBody, type Task } from "../common/task.js";
import { runValidatedTask } from "../common/validated-task.js";

export type GenerateOptions = Partial<RunSettings>;

/** What `generate` needs of a fit. */
export type SavedDraws = Pick<Fit, "columns" | "draws">;

class ChainReader implements LoopBody {
  private readonly inputRow: Float64Array;

  /** `chain` counts from 1. */
  constructor(
    private readonly model: Model,
    private readonly columns: readonly Float64Array[],
    private readonly table: DrawTable,
    private readonly chain: number,
  ) {
    this.inputRow = new Float64Array(columns.length);
  }

  runIteration(draw: number): void {
    const { model, columns, inputRow } = this;
    for (let k = 0; k < inputRow.length; k++) inputRow[k] = columns[k][draw];
    try {
      const position = model.unconstrain(inputRow, { repair: true });
      const row = this.table.addDraw([], position);
      // If the transformed parameters reject a draw, the table only records it. This call throws the rejection.
      if (Number.isNaN(row[0]) && inputRow.length > 0) model.constrain(position, { generated: false });
      checkRepairedParameters(model, inputRow, row);
    } catch (error) {
      if (!(error instanceof StantsError)) throw error;
      throw new DataError(`Draw ${draw + 1} of chain ${this.chain}: ${error.message}`);
    }
  }
}

function* generateDraws<Name extends string>(
  model: Model<Name>,
  saved: SavedDraws,
  seed: number,
): Task<TabledFit<Name>> {
  const columns = matchParameterColumns(model, saved.columns, "the draws").map((name) => saved.draws(name));
  const lengths = (columns[0] ?? saved.draws(saved.columns[0])).map(({ length }) => length);
  const layout = createTableLayout(
    model,
    [],
    lengths.reduce((sum, length) => sum + length),
    seed,
  );
  const tables = lengths.map((length, chain) => new DrawTable(layout, length, chain + 1));
  for (const [k, table] of tables.entries()) {
    const chainColumns = columns.map((chains) => chains[k]);
    yield* runLoop(table.drawCount, new ChainReader(model, chainColumns, table, k + 1));
  }
  return new TabledFit(layout, tables);
}

/** Returns `model`, bound again if its random transformed data differ from those that `saved` was fitted to. */
function bindFittedData<Name extends string>(model: Model<Name>, saved: SavedDraws): Model<Name> {
  const origin = dataOrigins.get(saved);
  requireReproducibleData(model, origin, "these draws");
  const { isRandom, seed = model.seed } = origin ?? {};
  return model.hasRandomData && isRandom !== false && seed !== model.seed ? model.clone({ seed }) : model;
}

/** The result has the same chains and parameters, with the model's transformed parameters and generated quantities. */
export async function generate<Name extends string>(
  model: Model<Name>,
  saved: SavedDraws,
  options: GenerateOptions = {},
): Promise<TabledFit<Name>> {
  const settings = resolveOptions(RUN_OPTIONS, options);
  if (!model.variables.some(({ block }) => block === "generated quantities"))
    throw new StantsError("The program has no generated quantities, so there is nothing to generate.");
  if (typeof saved?.draws !== "function")
    throw new StantsError("generate needs a fit, such as sample or readFit gives.");
  const fittedModel = bindFittedData(model, saved);
  return runValidatedTask(fittedModel, settings, { gradient: false }, (form) =>
    generateDraws(form, saved, settings.seed),
  );
}
