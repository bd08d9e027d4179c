import { logProb, type LogProbRow } from "../../inference/log-prob/log-prob.js";
import { LOG_PROB_OPTIONS } from "../../inference/log-prob/options.js";
import { requireNewFiles, writeResult } from "../../io/run/result-csv.js";
import { computeScaledNorm } from "../../math/linalg/vector.js";
import { toDisplayName } from "../../runtime/column-names.js";
import { getUnconstrainedNames } from "../../runtime/unconstrained-names.js";
import { formatCount, formatTable } from "../../support/format-text.js";
import { applyDefaults } from "../../support/options.js";
import { parseDeclaredOptions } from "../declared-options.js";
import { loadModel } from "../load-model.js";
import { UsageError, type Options } from "../options.js";
import { printJson, printWarnings } from "../output.js";
import { getProfileFields, printProfileTable } from "../profile-table.js";
import { resolveSeed } from "./common.js";
import { readConstrainedPoints, readFileOrigin, readUnconstrainedPoints } from "./point-files.js";
import { createLogProbCsv } from "./result-csvs.js";

type LogProbFlags = Options & { readonly "constrained-params"?: string; readonly "unconstrained-params"?: string };

const formatValues = (...values: number[]): string[] => values.map((value) => value.toPrecision(8));

/** A row for each coordinate of a single point, or else for each point. */
function formatRows(rows: readonly LogProbRow[], names: readonly string[]): string {
  if (rows.length > 1)
    return formatTable([
      ["point", "lp__", "gradient norm"],
      ...rows.map(({ lp, gradient }, k) => [String(k + 1), ...formatValues(lp, computeScaledNorm(gradient))]),
    ]);
  const [{ lp, position, gradient }] = rows;
  return formatTable([
    ["coordinate", "value", "gradient"],
    ["lp__", ...formatValues(lp), ""],
    ...names.map((name, k) => [name, ...formatValues(position[k], gradient[k])]),
  ]);
}

export async function runCommand([path]: string[], options: LogProbFlags): Promise<boolean> {
  const { "constrained-params": constrainedPath, "unconstrained-params": unconstrainedPath, output } = options;
  if (!constrainedPath === !unconstrainedPath)
    throw new UsageError("log-prob needs either --constrained-params FILE or --unconstrained-params FILE.");
  const { jacobian } = applyDefaults(LOG_PROB_OPTIONS, parseDeclaredOptions(LOG_PROB_OPTIONS, options));
  const seed = resolveSeed(options);
  requireNewFiles(output);
  const { model } = await loadModel(path, options, readFileOrigin(constrainedPath)?.seed ?? seed);
  const points = constrainedPath
    ? { constrainedParams: await readConstrainedPoints(constrainedPath, model) }
    : { unconstrainedParams: await readUnconstrainedPoints(unconstrainedPath!) };

  const { rows, warnings, profiles } = await logProb(model, { ...points, jacobian });
  const [file] = output ? writeResult(path, [createLogProbCsv(model, rows, jacobian)], output, model) : [];
  const coordinates = getUnconstrainedNames(model).map(toDisplayName);
  if (options.json)
    printJson({
      file,
      settings: { jacobian, seed: model.seed },
      coordinates,
      rows,
      warnings,
      ...getProfileFields(profiles),
    });
  else console.log(formatRows(rows, coordinates));
  printWarnings(warnings);
  printProfileTable(profiles);
  if (file) console.error(`\nSaved in ${file}: the log density and gradient at ${formatCount(rows.length, "point")}.`);
  return true;
}
