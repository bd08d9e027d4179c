// Stan does not require a density's first argument to be its random variable. In a likelihood such as
// `eta ~ survival(status)` or `mu ~ normal(y, sigma)` it is a predictor, which needs no Jacobian.
import type { Call } from "../typed-tree.js";
import { dependsOnParameters, type AbstractValue } from "./abstract-value.js";

/** For each density that is symmetric in its variate and its location, the index of the location among its arguments. */
const LOCATION_INDICES: ReadonlyMap<string, number> = new Map(
  [
    "cauchy double_exponential logistic normal von_mises multi_normal multi_normal_cholesky multi_normal_prec",
    "student_t multi_student_t multi_student_t_cholesky",
  ].flatMap((names, k) => names.split(" ").map((name) => [`${name}_lpdf`, k + 1])),
);

/** Whether `args[0]` is a predictor of observations, in a call of the density `callee`. */
export function isPredictorArgument(callee: Call["callee"], args: readonly AbstractValue[]): boolean {
  const [first] = args;
  if (!dependsOnParameters(first)) return false;
  if (callee.kind !== "library") return args.some((arg) => arg.readsDataContainer);
  const location = args[LOCATION_INDICES.get(callee.name) ?? -1];
  // A function of one parameter alone, as in `log(theta) ~ normal(prior_means, 1)`, is being given a prior.
  const hasSeveralParameters = (first.parameterMask & (first.parameterMask - 1n)) !== 0n;
  const isLocationObserved = location !== undefined && location.readsDataContainer && !dependsOnParameters(location);
  return isLocationObserved && (first.readsDataContainer || hasSeveralParameters);
}
