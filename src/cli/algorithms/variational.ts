import { VARIATIONAL_OPTIONS } from "../../inference/advi/options.js";
import { variational } from "../../inference/advi/variational.js";
import { writeResult } from "../../io/run/result-csv.js";
import type { CommandHandler } from "../commands.js";
import { prepareAlgorithm, reportApproximation } from "./common.js";
import { createElboCsv, createVariationalCsv } from "./result-csvs.js";

export const runCommand: CommandHandler = async ([path], options) => {
  const { model, input } = await prepareAlgorithm(path, options, VARIATIONAL_OPTIONS);
  const fit = await variational(model, input);
  const { elbo, eta, iterations } = fit;
  reportApproximation(path, options, model, fit, createVariationalCsv(fit), { elbo, eta, iterations });
  const diagnosticPath = options["diagnostic-file"];
  if (diagnosticPath) writeResult(path, [createElboCsv(fit)], diagnosticPath, model);
  return true;
};
