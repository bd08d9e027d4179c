import { laplace } from "../../../inference/laplace/laplace.js";
import { LAPLACE_OPTIONS, type LaplaceProgress } from "../../../inference/laplace/options.js";
import { formatHessianChunks } from "../../algorithms/diagnostic-json.js";
import { readFileOrigin, readMode } from "../../algorithms/point-files.js";
import { createLaplaceCsv } from "../../algorithms/result-csvs.js";
import { reportApproximation } from "../approximation-report.js";
import type { MethodHandler, MethodRun } from "../method-run.js";
import { reportProfiles } from "../profile-file.js";

function logProgress(run: MethodRun, progress: LaplaceProgress): void {
  if (progress.phase !== "draw")
    return run.log(progress.phase === "hessian" ? "Calculating Hessian" : "Calculating Cholesky factor");
  if (progress.draw === 0) run.log("Generating draws");
  if (progress.draw % run.refresh === 0) run.log(`iteration: ${progress.draw}`);
}

/** Without `mode`, which CmdStan requires, it finds the mode by L-BFGS. */
export const runMethod: MethodHandler = async (run) => {
  const options = run.args.readOptions(LAPLACE_OPTIONS);
  const modePath = run.args.getText("mode") || undefined;
  const init = modePath ? {} : await run.readInit();
  const [output] = run.listOutputPaths();
  const diagnosticName = run.globalArgs.getText("output diagnostic_file");
  const diagnosticPaths = diagnosticName ? run.listPaths(diagnosticName, { extension: ".json" }) : [];
  run.files.reserve([output, ...diagnosticPaths], modePath ? [modePath] : []);
  const model = await run.loadModel(readFileOrigin(modePath)?.seed);
  const fit = await laplace(model, {
    ...options,
    ...init,
    mode: modePath ? await readMode(modePath, model, run.args.getBoolean("jacobian")) : undefined,
    seed: run.streamSeed,
    onProgress: run.refresh > 0 ? (progress) => logProgress(run, progress) : undefined,
  });
  run.writeCsv(output, createLaplaceCsv(fit));
  for (const path of diagnosticPaths) run.files.writeChunks(path, formatHessianChunks(fit));
  reportApproximation(run, fit, LAPLACE_OPTIONS);
  reportProfiles(run, fit.profiles);
  return true;
};
