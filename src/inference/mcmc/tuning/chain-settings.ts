// The option `tuning`, which gives each chain a step size and a metric, such as those of an earlier run.
import type { MetricCorrelations } from "../../../posterior/draws/chain-statistics.js";
import type { Settings } from "../settings.js";

/** Settings with one chain's tuning applied. `stepSize` is that for the metric with its `correlations`. */
export type ChainSettings = Settings & { readonly correlations?: MetricCorrelations };

/** The options `stepSize` and `inverseMetric` take precedence over the tuning's. */
export function getChainSettings(settings: Settings, chain: number): ChainSettings {
  if (!settings.tuning) return settings;
  const tunings = [settings.tuning].flat();
  const tuning = tunings[tunings.length === 1 ? 0 : chain - settings.chainId];
  const { stepSize = tuning.stepSize, inverseMetric = tuning.inverseMetric } = settings;
  const usesCorrelations = settings.metric !== "diagonal" && !settings.inverseMetric;
  const correlations = usesCorrelations ? tuning.correlations : undefined;
  const ratio = correlations?.stepSizeRatio ?? 1;
  return { ...settings, stepSize: stepSize && stepSize / ratio, inverseMetric, correlations };
}
