import { optimize } from "../../inference/optimize/optimize.js";
import { OPTIMIZE_OPTIONS } from "../../inference/optimize/options.js";
import { writeResult } from "../../io/run/result-csv.js";
import { getVariableName, toColumnName } from "../../runtime/column-names.js";
import { formatCount } from "../../support/format-text.js";
import type { CommandHandler } from "../commands.js";
import { parseVariables } from "../options.js";
import { printJson, printWarnings } from "../output.js";
import { getProfileFields, printProfileTable } from "../profile-table.js";
import { prepareAlgorithm, selectScalarSettings } from "./common.js";
import { createOptimumCsv } from "./result-csvs.js";

export const runCommand: CommandHandler = async ([path], options) => {
  const { model, input } = await prepareAlgorithm(path, options, OPTIMIZE_OPTIONS);
  const optimum = await optimize(model, input);
  const [file] = writeResult(path, [createOptimumCsv(optimum)], options.output, model);
  const { settings, lp, converged, termination, iterations, gradientEvaluations, warnings } = optimum;
  const variables = parseVariables(options)?.filter((name) => name !== "lp__");
  if (options.json) {
    const requestedNames = variables?.map((name) => getVariableName(toColumnName(name)));
    const values = Object.fromEntries(
      Object.entries(optimum.values).filter(([name]) => requestedNames?.includes(name) ?? true),
    );
    printJson({
      file,
      settings: selectScalarSettings(settings),
      lp,
      converged,
      termination,
      iterations,
      gradientEvaluations,
      values,
      warnings,
      ...getProfileFields(optimum.profiles),
    });
  } else console.log(optimum.table(variables));
  printWarnings(warnings);
  printProfileTable(optimum.profiles);
  const details = `${settings.jacobian ? "with" : "without"} the Jacobian, after ${formatCount(iterations, "iteration")}`;
  console.error(
    `\nSaved in ${file}: ${converged ? "a maximum" : "the last point"} ${details}, with seed ${settings.seed}.`,
  );
  return converged;
};
