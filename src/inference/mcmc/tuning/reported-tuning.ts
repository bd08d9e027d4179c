// The step size and metric that a chain reports. CmdStan's formats hold only the diagonal of a metric, unless a dense
// one was requested, and users pass that diagonal to the next run with the step size. Without the metric's correlations
// the adapted step size would diverge. So every output gives the step size for the diagonal.
import type { ChainStatistics, MetricCorrelations } from "../../../posterior/draws/chain-statistics.js";
import { computeInverseMetricDiagonal, computeInverseMetricMatrix, getCholeskyRows, type Metric } from "../metric.js";
import type { Settings } from "../settings.js";

/** Returns the factor by which a step size for `metric` is multiplied in every output. */
export const getStepSizeRatio = (metric: Metric, settings: Settings): number =>
  settings.metric === "dense" ? 1 : metric.stepSizeRatio;

function exportCorrelations(metric: Metric): MetricCorrelations {
  const { stepSizeRatio } = metric;
  const toArray = (row: Float64Array): number[] => Array.from(row);
  if (metric.kind === "dense") return { stepSizeRatio, cholesky: getCholeskyRows(metric).map(toArray) };
  return { stepSizeRatio, directions: metric.directions.map(toArray), variances: toArray(metric.variances) };
}

export function exportMetric(
  metric: Metric,
  settings: Settings,
): Pick<ChainStatistics, "inverseMetric" | "correlations"> {
  if (settings.metric === "dense") return { inverseMetric: computeInverseMetricMatrix(metric) };
  const inverseMetric = computeInverseMetricDiagonal(metric);
  if (metric.kind === "diagonal") return { inverseMetric };
  return { inverseMetric, correlations: exportCorrelations(metric) };
}
