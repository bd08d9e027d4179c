// The steps that the algorithms' commands share: parsing options, loading the model, and reporting draws.
import { resolve } from "node:path";
import { RUN_OPTIONS } from "../../inference/common-options.js";
import type { Approximation } from "../../inference/common/approximation.js";
import { requireNewFile } from "../../io/run/new-file.js";
import { requireNewFiles, writeResult, type ResultCsv } from "../../io/run/result-csv.js";
import { selectColumns } from "../../runtime/column-names.js";
import type { Model } from "../../runtime/model.js";
import { formatCount, formatNumber } from "../../support/format-text.js";
import { applyDefaults, type InputOptions, type OptionTable } from "../../support/options.js";
import { parseDeclaredOptions } from "../declared-options.js";
import { readInitOptions } from "../init.js";
import { loadModel } from "../load-model.js";
import { parseProbabilities, parseVariables, UsageError, type Options } from "../options.js";
import { printSummary } from "../output.js";
import { getProfileFields, printProfileTable } from "../profile-table.js";

/** The value of --seed, or a random one. */
export const resolveSeed = (options: Options): number =>
  applyDefaults(RUN_OPTIONS, parseDeclaredOptions(RUN_OPTIONS, options)).seed;

/** Throws before the run if --variable names no variable. Names that end in "__" are checked against the result. */
export function checkVariables(model: Model, options: Options): void {
  for (const name of parseVariables(options) ?? []) if (!name.endsWith("__")) selectColumns(model.columns, name);
}

/**
 * Validates the command line, and then loads the model. `input` is the options to pass to the algorithm. `dataSeed` is
 * the seed of `transformed data`, if it is not --seed.
 */
export async function prepareAlgorithm<Table extends OptionTable>(
  path: string,
  options: Options,
  table: Table,
  dataSeed?: number,
): Promise<{ model: Model; input: InputOptions<Table> }> {
  const input = parseDeclaredOptions(table, options);
  const seed = resolveSeed(options);
  parseProbabilities(options);
  const { output, "diagnostic-file": diagnosticPath } = options;
  if (output && diagnosticPath && resolve(output) === resolve(diagnosticPath))
    throw new UsageError("--diagnostic-file and --output must name different files.");
  requireNewFiles(output);
  requireNewFile(diagnosticPath, "--diagnostic-file");
  const initOptions = await readInitOptions(options);
  const { model } = await loadModel(path, options, dataSeed ?? seed);
  checkVariables(model, options);
  return { model, input: { ...input, seed, ...initOptions } };
}

/** The settings that --json prints: all but objects, such as initial values. */
export const selectScalarSettings = (settings: object): object =>
  Object.fromEntries(Object.entries(settings).filter(([, value]) => typeof value !== "object"));

/** Saves the draws, prints their summary and returns their path. `extraJsonFields` are added to the output of --json. */
export function reportApproximation(
  path: string,
  options: Options,
  model: Model,
  fit: Approximation<string, object>,
  csv: ResultCsv,
  extraJsonFields = {},
): string {
  const [file] = writeResult(path, [csv], options.output, model);
  const { settings, paretoK, gradientEvaluations, drawsPerChain, seed } = fit;
  const summary = fit.summary({ variables: parseVariables(options), probabilities: parseProbabilities(options) });
  printSummary(summary, options.json, {
    file,
    settings: selectScalarSettings(settings),
    ...extraJsonFields,
    paretoK,
    gradientEvaluations,
    ...getProfileFields(fit.profiles),
  });
  printProfileTable(fit.profiles);
  const quality = Number.isFinite(paretoK) ? ` Pareto k is ${formatNumber(paretoK, 2)}.` : "";
  console.error(`\nSaved in ${file}: ${formatCount(drawsPerChain, "approximate draw")}, with seed ${seed}.${quality}`);
  return file;
}
