// A chain's step size and metric in the JSON of CmdStan's `save_metric`, with one more key that only stants reads.
import type { ChainStatistics } from "../posterior/draws/chain-statistics.js";

export const CORRELATIONS_KEY = "stants_correlations";

export function formatMetricJson({ stepSize, metric, inverseMetric = [], correlations }: ChainStatistics): string {
  const type = metric === "unit" ? "unit_e" : Array.isArray(inverseMetric[0]) ? "dense_e" : "diag_e";
  const fields = { stepsize: stepSize, metric_type: type, inv_metric: inverseMetric, [CORRELATIONS_KEY]: correlations };
  return `${JSON.stringify(fields)}\n`;
}
