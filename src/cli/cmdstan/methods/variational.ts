import { VARIATIONAL_OPTIONS, type VariationalProgress } from "../../../inference/advi/options.js";
import { variational } from "../../../inference/advi/variational.js";
import { createElboCsv, createVariationalCsv } from "../../algorithms/result-csvs.js";
import { reportApproximation } from "../approximation-report.js";
import type { MethodHandler, MethodRun } from "../method-run.js";
import { reportProfiles } from "../profile-file.js";

const formatTableLine = (...fields: string[]): string =>
  fields.map((field, index) => field.padStart(index === 0 ? 6 : 17)).join(" ");

function formatProgress(run: MethodRun, progress: VariationalProgress): string {
  switch (progress.phase) {
    case "trial":
      return `Trial with eta = ${progress.eta}: ELBO = ${progress.elbo.toFixed(3)}`;
    case "ascent":
      return `\nBegin stochastic gradient ascent, with eta = ${progress.eta}.\n${formatTableLine("iter", "ELBO", "delta_ELBO_mean", "delta_ELBO_med")}   notes`;
    case "estimate": {
      const { iteration, elbo, meanChange, medianChange } = progress;
      const notes = Object.entries({ MEAN: meanChange, MEDIAN: medianChange })
        .filter(([, change]) => change < run.args.getNumber("tol_rel_obj"))
        .map(([statistic]) => `   ${statistic} ELBO CONVERGED`);
      const values = [elbo, meanChange, medianChange].map((value) => value.toFixed(3));
      return formatTableLine(String(iteration), ...values) + notes.join("");
    }
    case "draws":
      return `\nDrawing a sample of size ${run.args.getNumber("output_samples")}, from the ascent with eta = ${progress.eta}.`;
  }
}

export const runMethod: MethodHandler = async (run) => {
  const options = run.args.readOptions(VARIATIONAL_OPTIONS);
  const init = await run.readInit();
  const [output] = run.listOutputPaths();
  const diagnosticName = run.globalArgs.getText("output diagnostic_file");
  const diagnosticPaths = diagnosticName ? run.listPaths(diagnosticName) : [];
  run.files.reserve([output, ...diagnosticPaths]);
  const model = await run.loadModel();
  const fit = await variational(model, {
    ...options,
    ...init,
    // In the library, `eta` alone would disable the trial runs.
    adaptEngaged: run.args.getBoolean("adapt engaged"),
    seed: run.streamSeed,
    onProgress: run.refresh > 0 ? (progress) => run.log(formatProgress(run, progress)) : undefined,
  });
  // cmdstanpy looks for the second sentence.
  if (!fit.converged) run.log("The limit iter was reached. The algorithm may not have converged.");

  run.writeCsv(output, createVariationalCsv(fit));
  // CmdStan writes the names of these columns as a comment.
  const { columns, forEachRow } = createElboCsv(fit);
  for (const path of diagnosticPaths) run.writeCsv(path, { notes: [columns.join(",")], forEachRow });
  run.log("COMPLETED.");
  reportApproximation(run, fit, VARIATIONAL_OPTIONS);
  reportProfiles(run, fit.profiles);
  return true;
};
