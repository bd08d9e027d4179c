// The JSON diagnostics of `laplace` and `pathfinder`, with CmdStan's keys. They are chunks, since they can be too large for
// one string.
import type { LaplaceFit } from "../../inference/laplace/laplace-fit.js";
import type { PathIterate } from "../../inference/pathfinder/path.js";
import type { SinglePath } from "../../inference/pathfinder/pathfinder-fit.js";
import type { Matrix } from "../../math/linalg/matrix.js";
import { formatJson } from "../output.js";

export function* formatHessianChunks(fit: LaplaceFit): Generator<string> {
  const { lp, gradient } = fit.mode;
  yield `{"lp_mode": ${formatJson(lp)},\n"gradient": ${formatJson(gradient)},\n"Hessian": [`;
  for (const [index, row] of fit.getHessian().entries()) yield `${index > 0 ? "," : ""}\n${formatJson(row)}`;
  yield "\n]}\n";
}

const transposeMatrix = (matrix: Matrix, columnCount: number): number[][] =>
  Array.from({ length: columnCount }, (_, column) => matrix.map((row) => row[column]));

/**
 * For standard normal u, a draw is x_center + L_approxᵀ u if `full`, and otherwise
 * x_center + sqrt(alpha) (u + Qk (L_approx - I) Qkᵀ u).
 */
function createIterateRecord({ iteration, position, gradient, historySize, elbo, normal }: PathIterate): object {
  const record = { iter: iteration, unconstrained_parameters: position, grads: gradient };
  if (!normal) return record;
  const { mean, variances, logDeterminant, choleskyFactor, basis } = normal;
  return {
    ...record,
    history_size: historySize,
    lbfgs_success: true,
    pathfinder_success: Number.isFinite(elbo),
    x_center: mean,
    logDetCholHk: logDeterminant,
    L_approx: basis ? choleskyFactor : transposeMatrix(choleskyFactor, mean.length),
    Qk: basis ? transposeMatrix(basis, mean.length) : [],
    alpha: variances,
    full: !basis,
    lbfgs_note: "",
    elbo,
  };
}

/** Empty for a path that has no valid initial point. */
export function* formatPathChunks(path: SinglePath): Generator<string> {
  let isEmpty = true;
  for (const iterate of path.getIterates()) {
    yield `${isEmpty ? "{" : ",\n"}"${iterate.iteration}": ${formatJson(createIterateRecord(iterate))}`;
    isEmpty = false;
  }
  if (!isEmpty) yield "}\n";
}
