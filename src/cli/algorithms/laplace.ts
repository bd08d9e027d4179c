import { laplace } from "../../inference/laplace/laplace.js";
import { LAPLACE_OPTIONS } from "../../inference/laplace/options.js";
import { writeNewFile } from "../../io/run/new-file.js";
import { applyDefaults } from "../../support/options.js";
import type { CommandHandler } from "../commands.js";
import { prepareAlgorithm, reportApproximation } from "./common.js";
import { formatHessianChunks } from "./diagnostic-json.js";
import { readFileOrigin, readMode } from "./point-files.js";
import { createLaplaceCsv } from "./result-csvs.js";

export const runCommand: CommandHandler = async ([path], options) => {
  const dataSeed = readFileOrigin(options.mode)?.seed;
  const { model, input } = await prepareAlgorithm(path, options, LAPLACE_OPTIONS, dataSeed);
  const { jacobian } = applyDefaults(LAPLACE_OPTIONS, input);
  const mode = options.mode === undefined ? undefined : await readMode(options.mode, model, jacobian);
  const fit = await laplace(model, { ...input, mode });
  reportApproximation(path, options, model, fit, createLaplaceCsv(fit, options.mode));
  const diagnosticPath = options["diagnostic-file"];
  if (diagnosticPath) writeNewFile(diagnosticPath, formatHessianChunks(fit));
  return true;
};
