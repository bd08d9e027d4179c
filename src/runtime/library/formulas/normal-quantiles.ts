// Stan's quantile functions of the standard normal, and the partials of the special functions that they call.
import { checkProbability } from "../../../math/formulas/checks.js";
import { HALF_LOG_TWO_PI } from "../../../math/formulas/constants.js";
import { inverseMills } from "../../../math/formulas/error-functions.js";
import { checkDomain } from "../../../math/intrinsics.js";
import { normalLogQuantile, normalQuantile } from "../../../math/special/index.js";

export function inv_Phi(p: number): number {
  checkProbability("probability", p);
  return normalQuantile(p);
}

export function std_normal_qf(p: number): number {
  return inv_Phi(p);
}

export function normalQuantile_partials(_p: number, result: number): number[] {
  return [Math.exp(HALF_LOG_TWO_PI + 0.5 * result * result)];
}

export function std_normal_log_qf(logP: number): number {
  checkDomain(logP <= 0, "log probability", logP, "at most 0");
  return normalLogQuantile(logP);
}

export function normalLogQuantile_partials(_logP: number, result: number): number[] {
  return [1 / inverseMills(result)];
}

export function inv_erfc(p: number): number {
  checkDomain(!(p < 0 || p > 2), "x", p, "from 0 to 2");
  return -Math.SQRT1_2 * normalQuantile(0.5 * p);
}
