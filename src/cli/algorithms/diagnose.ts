import { checkGradient } from "../../inference/gradient-check/check-gradient.js";
import { GRADIENT_CHECK_OPTIONS } from "../../inference/gradient-check/options.js";
import { formatCount, formatTable } from "../../support/format-text.js";
import type { CommandHandler } from "../commands.js";
import { printJson } from "../output.js";
import { getProfileFields, printProfileTable } from "../profile-table.js";
import { prepareAlgorithm, selectScalarSettings } from "./common.js";

export const runCommand: CommandHandler = async ([path], options) => {
  const { model, input } = await prepareAlgorithm(path, options, GRADIENT_CHECK_OPTIONS);
  const { passed, lp, rows, settings, profiles } = await checkGradient(model, input);
  const tableRows = rows.map((row) => [
    row.name,
    ...[row.value, row.gradient, row.finiteDifference].map((value) => value.toPrecision(7)),
    row.error.toExponential(1),
    row.passed ? "" : "differs",
  ]);
  if (options.json)
    printJson({ settings: selectScalarSettings(settings), passed, lp, rows, ...getProfileFields(profiles) });
  else
    console.log(
      formatTable([["variable", "unconstrained", "gradient", "finite difference", "error", ""], ...tableRows]),
    );
  printProfileTable(profiles);
  const failureCount = rows.filter((row) => !row.passed).length;
  const verdict = passed
    ? "The gradient agrees with finite differences."
    : `The gradient differs from finite differences in ${failureCount} of ${formatCount(rows.length, "coordinate")}. A discontinuity or kink at this point causes that, and so do a solver's loose tolerances or high curvature: try another --epsilon.`;
  console.error(`\n${verdict} The log density is ${lp.toPrecision(7)}, with seed ${settings.seed}.`);
  return passed;
};
