// `generate_quantities`. As in CmdStan, every row of the input gives a row of output: saved warmup and ADVI's mean too.
import { generate } from "../../../inference/generate/generate.js";
import { getColumnByName } from "../../../posterior/diagnostics/candidate-parameters.js";
import { attachDataOrigin } from "../../../posterior/draws/data-origin.js";
import { getParameterNames } from "../../../posterior/draws/output-rows.js";
import { createMismatchWarnings } from "../../../posterior/miscompilation.js";
import { getVariableName } from "../../../runtime/column-names.js";
import { DataError } from "../../../support/errors.js";
import { formatCount, formatList } from "../../../support/format-text.js";
import { createGeneratedCsvs } from "../../algorithms/result-csvs.js";
import { printGeneratedSummary } from "../../algorithms/generate.js";
import { UsageError } from "../../options.js";
import { printGeneratedFailures } from "../chain-messages.js";
import type { MethodHandler } from "../method-run.js";
import { reportProfiles } from "../profile-file.js";
import { openSavedDraws, readDraws } from "../saved-draws.js";

export const runMethod: MethodHandler = async (run) => {
  const { args } = run;
  if (!args.isGiven("fitted_params")) throw new UsageError("generate_quantities needs fitted_params=FILE.");
  const count = args.getNumber("num_chains");
  const inputs = run.listPaths(args.getText("fitted_params"), { count });
  const outputs = run.listOutputPaths({ count });
  run.files.reserve(outputs, inputs);

  const { csvs, origin } = await openSavedDraws(inputs);
  // Random transformed data must have the seed with which the draws were fitted.
  const model = await run.loadModel(origin.seed);
  const parameters = getParameterNames(model);
  const draws = readDraws(csvs, (column) => parameters.includes(getVariableName(column)));
  for (const [index, { path, isTruncated }] of csvs.entries()) {
    if (draws.chains[index].drawCount === 0) throw new DataError(`${path} has no draws.`);
    if (isTruncated) console.error(`Warning: the last row of ${path} is incomplete, and is left out.`);
  }
  const saved = { columns: draws.columns, draws: (name: string) => getColumnByName(draws, name) };

  let startTime = performance.now();
  const fit = await generate(model, attachDataOrigin(saved, origin), { seed: run.streamSeed });
  const secondsPerChain = (performance.now() - startTime) / 1000 / count;
  let timingLines: string[] = [];
  for (const [index, csv] of createGeneratedCsvs(model, fit).entries()) {
    startTime = performance.now();
    const contents = {
      ...csv,
      get trailer() {
        const seconds = secondsPerChain + (performance.now() - startTime) / 1000;
        return (timingLines = ["", ` Elapsed Time: ${seconds.toFixed(3)} seconds (Generated Quantities)`, ""]);
      },
    };
    run.writeCsv(outputs[index], contents, run.formatHeader({ id: run.id + index }));
    run.log(timingLines.join("\n"));
  }

  if (run.isDirect) {
    printGeneratedSummary(model, fit, {});
    const size = `${formatCount(fit.chains, "chain")} of ${formatCount(fit.drawsPerChain, "draw")}`;
    console.error(`\nSaved in ${formatList(outputs)}: ${size}, with seed ${run.seed}.`);
  } else {
    printGeneratedFailures(run, fit.getFailures());
    // With `run.warn`'s prefix, cmdstanpy would discard this method's results.
    for (const { message } of createMismatchWarnings(fit.mismatch)) run.log(`Warning: ${message}`);
  }
  reportProfiles(run, fit.profiles);
  return true;
};
