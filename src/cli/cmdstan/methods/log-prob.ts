import { logProb } from "../../../inference/log-prob/log-prob.js";
import type { Model } from "../../../runtime/model.js";
import { DataError } from "../../../support/errors.js";
import { readConstrainedPoints, readFileOrigin, readUnconstrainedPoints } from "../../algorithms/point-files.js";
import { createLogProbCsv } from "../../algorithms/result-csvs.js";
import { UsageError } from "../../options.js";
import type { MethodHandler } from "../method-run.js";
import { reportProfiles } from "../profile-file.js";

/** Reports a missing parameter in the words that scripts look for in CmdStan's error. */
async function readCompletePoints(path: string, model: Model): ReturnType<typeof readConstrainedPoints> {
  const points = await readConstrainedPoints(path, model);
  if (Array.isArray(points)) return points;
  const missing = model.variables.find(
    ({ name, block, columnCount }) => block === "parameters" && columnCount > 0 && !Object.hasOwn(points, name),
  );
  if (missing)
    throw new DataError(
      `${path}: variable does not exist; variable name=${missing.name}. Give every parameter a value.`,
    );
  return points;
}

export const runMethod: MethodHandler = async (run) => {
  const constrainedPath = run.args.getText("constrained_params");
  const unconstrainedPath = run.args.getText("unconstrained_params");
  if (!constrainedPath === !unconstrainedPath)
    throw new UsageError("log_prob needs either constrained_params=FILE or unconstrained_params=FILE.");
  const jacobian = run.args.getBoolean("jacobian");
  const [output] = run.listOutputPaths();
  run.files.reserve([output], [constrainedPath || unconstrainedPath]);
  const model = await run.loadModel(readFileOrigin(constrainedPath)?.seed);
  const points = constrainedPath
    ? { constrainedParams: await readCompletePoints(constrainedPath, model) }
    : { unconstrainedParams: await readUnconstrainedPoints(unconstrainedPath) };
  const { rows, warnings, profiles } = await logProb(model, { ...points, jacobian });
  run.writeCsv(output, createLogProbCsv(model, rows, jacobian));
  run.warn(warnings);
  reportProfiles(run, profiles);
  return true;
};
