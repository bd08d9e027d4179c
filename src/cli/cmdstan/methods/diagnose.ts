import { checkGradient } from "../../../inference/gradient-check/check-gradient.js";
import { GRADIENT_CHECK_OPTIONS } from "../../../inference/gradient-check/options.js";
import { formatGeneral } from "../../../io/number-format.js";
import { formatList } from "../../../support/format-text.js";
import type { MethodHandler } from "../method-run.js";
import { reportProfiles } from "../profile-file.js";

const formatTableLine = (...fields: string[]): string =>
  fields.map((field, index) => field.padStart(index === 0 ? 10 : 15)).join(" ");

/** The clients parse the table from the CSV's comments, so it has no other columns and nothing follows it. */
export const runMethod: MethodHandler = async (run) => {
  const options = run.args.readOptions(GRADIENT_CHECK_OPTIONS);
  const init = await run.readInit();
  // In the direct form, a check does not replace the draws in output.csv.
  const outputs = run.isDirect && !run.globalArgs.isGiven("output file") ? [] : run.listOutputPaths();
  run.files.reserve(outputs);
  const { passed, lp, rows, profiles } = await checkGradient(await run.loadModel(), {
    ...options,
    ...init,
    seed: run.streamSeed,
  });
  const lines = [
    "",
    ` Log probability=${formatGeneral(lp)}`,
    "",
    formatTableLine("param idx", "value", "model", "finite diff", "error"),
    ...rows.map(({ value, gradient, finiteDifference, error }, index) =>
      formatTableLine(String(index), ...[value, gradient, finiteDifference, error].map((x) => formatGeneral(x))),
    ),
  ];
  run.log(["TEST GRADIENT MODE", ...lines].join("\n"));
  for (const output of outputs) run.writeCsv(output, { notes: lines });
  reportProfiles(run, profiles);
  const failedNames = new Set(rows.filter((row) => !row.passed).map(({ name }) => name));
  if (!passed)
    console.error(`Error: the gradient differs from finite differences for ${formatList([...failedNames])}.`);
  return passed;
};
