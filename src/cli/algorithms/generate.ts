import type { TabledFit } from "../../inference/common/draw-table.js";
import { generate } from "../../inference/generate/generate.js";
import { requireNewFiles, writeResult } from "../../io/run/result-csv.js";
import { readFit } from "../../platform/node/saved-run.js";
import { dataOrigins } from "../../posterior/draws/data-origin.js";
import { Summary } from "../../posterior/summary.js";
import type { Model } from "../../runtime/model.js";
import { formatCount, formatList } from "../../support/format-text.js";
import type { CommandHandler } from "../commands.js";
import { loadModel } from "../load-model.js";
import { parseProbabilities, parseVariables, UsageError, type Options } from "../options.js";
import { printSummary } from "../output.js";
import { getProfileFields, printProfileTable } from "../profile-table.js";
import { checkVariables, resolveSeed } from "./common.js";
import { createGeneratedCsvs } from "./result-csvs.js";

/** `runFields` are added to the output of --json. */
export function printGeneratedSummary(model: Model, fit: TabledFit, options: Options, runFields = {}): void {
  const requestedVariables = parseVariables(options);
  const generatedVariables = model.variables.filter(
    ({ block, columnCount }) => block === "generated quantities" && columnCount > 0,
  );
  const variables =
    requestedVariables ?? generatedVariables.map(({ name }) => name).filter((name) => !fit.large.includes(name));
  const { rows, warnings } = fit.summary({ variables, probabilities: parseProbabilities(options) });
  printSummary(new Summary(rows, requestedVariables ? [] : fit.large, warnings), options.json, runFields);
}

export const runCommand: CommandHandler = async ([path, ...sources], options) => {
  if (sources.length === 0) throw new UsageError("generate needs a run directory or CSV files, after the program.");
  const seed = resolveSeed(options);
  parseProbabilities(options);
  const savedFit = await readFit(sources, { variables: [] });
  requireNewFiles(options.output, savedFit.chains);
  // Random transformed data must have the seed with which the draws were fitted.
  const { model } = await loadModel(path, options, dataOrigins.get(savedFit)?.seed ?? seed);
  checkVariables(model, options);

  const fit = await generate(model, savedFit, { seed });
  const files = writeResult(path, createGeneratedCsvs(model, fit), options.output, model);
  printGeneratedSummary(model, fit, options, { files, seed, ...getProfileFields(fit.profiles) });
  printProfileTable(fit.profiles);
  console.error(
    `\nSaved in ${formatList(files)}: ${formatCount(fit.chains, "chain")} of ${formatCount(fit.drawsPerChain, "draw")}, with seed ${seed}.`,
  );
  return true;
};
