import type { Termination } from "../../../inference/optimize/maximize.js";
import { optimize } from "../../../inference/optimize/optimize.js";
import { OPTIMIZE_OPTIONS } from "../../../inference/optimize/options.js";
import { formatGeneral } from "../../../io/number-format.js";
import { createOptimumCsv, getOptimizeTable } from "../../algorithms/result-csvs.js";
import { IterationTable, OPTIMIZER_COLUMNS } from "../iteration-table.js";
import type { MethodHandler } from "../method-run.js";
import { renameOptions } from "../method-warnings.js";
import { reportProfiles } from "../profile-file.js";

/** Clients and scripts look for the first words of each. */
const TERMINATION_REASONS: Record<Termination, string> = {
  tolParam: "Convergence detected: the step was shorter than tol_param",
  tolObj: "Convergence detected: the log density changed by less than tol_obj",
  tolRelObj: "Convergence detected: the relative change in the log density was below tol_rel_obj",
  tolGrad: "Convergence detected: the gradient's norm is below tol_grad",
  tolRelGrad: "Convergence detected: the relative gradient is below tol_rel_grad",
  iter: "Maximum number of iterations hit, so this may not be a maximum",
  lineSearch: "Line search failed to make progress, at a point that may not be a maximum",
};

export const runMethod: MethodHandler = async (run) => {
  const options = run.args.readOptions(getOptimizeTable(run.args.getText("algorithm")));
  const init = await run.readInit();
  const [output] = run.listOutputPaths();
  run.files.reserve([output]);
  const model = await run.loadModel();
  const table = new IterationTable(run, OPTIMIZER_COLUMNS);
  const optimum = await optimize(model, {
    ...options,
    ...init,
    seed: run.streamSeed,
    onProgress(progress) {
      if (progress.iteration === 0) run.log(`Initial log joint probability = ${formatGeneral(progress.lp)}`);
      else table.addRow(progress);
    },
  });
  table.end();

  // A point that meets a tolerance but is not a maximum is a failure too: cmdstanpy shows no output of a successful run.
  const { termination, converged } = optimum;
  const hasFailed = !converged && termination !== "iter";
  const verdict = `Optimization terminated ${hasFailed ? "with error" : "normally"}: `;
  const reason = TERMINATION_REASONS[hasFailed ? "lineSearch" : termination];
  run.writeCsv(output, { ...createOptimumCsv(optimum), trailer: [verdict + reason] });
  if (hasFailed) console.error(`${verdict}\n  ${reason}`);
  else run.log(`${verdict}\n  ${reason}`);
  if (run.isDirect) run.log(`\n${optimum.table()}`);
  run.warn(renameOptions(optimum.warnings, OPTIMIZE_OPTIONS));
  reportProfiles(run, optimum.profiles);
  return run.isDirect ? converged : !hasFailed;
};
