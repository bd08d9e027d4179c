// Resolves the options of `sample`, which options.ts declares: the defaults and checks that involve several.
import { DEFAULT_WARMUP_LENGTH } from "../../posterior/draws/chain-layout.js";
import { StantsError } from "../../support/errors.js";
import { isObject } from "../../support/option-types.js";
import { applyDefaults, checkOptions, type InputOptions, type ResolvedOptions } from "../../support/options.js";
import type { StartOptions } from "../common-options.js";
import { CHAIN_OPTIONS, SAMPLE_OPTIONS, STAN_WARMUP_OPTIONS, STATIC_HMC_DEFAULTS, type Tuning } from "./options.js";
import { listTunings } from "./settings-queries.js";
import { resolveTuning } from "./tuning/resolve-tuning.js";

export type { Progress, Tuning } from "./options.js";

export type SampleOptions = InputOptions<typeof SAMPLE_OPTIONS> & Omit<StartOptions, "signal">;
/** All that the draws depend on, beside the model. */
export type Settings = ResolvedOptions<typeof CHAIN_OPTIONS> & InputOptions<typeof STAN_WARMUP_OPTIONS>;
export type MetricChoice = Settings["metric"];

function resolveChainCount(options: SampleOptions, defaultCount: number): number {
  const { init, tuning, chainId, chains: requestedCount } = options;
  const listLength = [init, tuning].find(Array.isArray)?.length;
  const chains = requestedCount ?? listLength ?? (chainId === undefined ? defaultCount : 1);
  if (Array.isArray(init) && (init.length !== chains || chains === 0))
    throw new StantsError(
      `There are ${init.length} sets of starting values for ${chains} chains. Give one, or one for each.`,
    );
  if (Array.isArray(tuning) && tuning.length !== 1 && (tuning.length !== chains || chains === 0))
    throw new StantsError(`There are ${tuning.length} tunings for ${chains} chains. Give one, or one for each.`);
  return chains;
}

function resolveMetric(settings: Settings): MetricChoice {
  const { metric, adaptation, warmup, engine } = settings;
  const tunings = listTunings(settings);
  const hasInverseMetric = tunings.some((each) => each.inverseMetric);
  const isMatrix = tunings.some((each) => isObject(each.inverseMetric?.[0]));
  const keepsCorrelations = adaptation !== "stan" && tunings.some((each) => each.correlations);
  // The best integration time depends on the metric's form, so static HMC does not let warmup choose it.
  const isFormFixed = adaptation !== "fisher" || warmup === 0 || engine === "static";
  if (metric === "auto" && isFormFixed && !keepsCorrelations) return isMatrix ? "dense" : "diagonal";
  if (metric === "low-rank" && adaptation !== "fisher" && !keepsCorrelations)
    throw new StantsError("A low-rank metric needs the fisher adaptation.");
  if (hasInverseMetric && (metric === "unit" || (isMatrix && metric !== "auto" && metric !== "dense")))
    throw new StantsError(`A ${metric} metric cannot start from ${isMatrix ? "a matrix" : "an inverse metric"}.`);
  return metric;
}

function resolveEngine({ engine, integrationTime, maxTreedepth }: SampleOptions): SampleOptions {
  if (engine === "nuts" && integrationTime !== undefined)
    throw new StantsError("integrationTime belongs to the static engine, so the engine cannot be nuts.");
  if (engine !== "static" && integrationTime === undefined) return {};
  return {
    engine: "static",
    integrationTime: integrationTime ?? STATIC_HMC_DEFAULTS.integrationTime,
    maxTreedepth: maxTreedepth ?? STATIC_HMC_DEFAULTS.maxTreedepth,
  };
}

/** Checks the options, and fills in the defaults, among them a random seed. */
export function resolveSampleOptions(options: SampleOptions): Settings {
  checkOptions(SAMPLE_OPTIONS, options);
  const constants = Object.entries(options).filter(
    ([name, value]) => name in STAN_WARMUP_OPTIONS && value !== undefined,
  );
  const { tuning, metric } = options;
  const settings = applyDefaults(CHAIN_OPTIONS, {
    ...options,
    ...resolveEngine(options),
    tuning: Array.isArray(tuning)
      ? tuning.map((each) => resolveTuning(each, metric))
      : tuning && resolveTuning(tuning as Tuning, metric),
    adaptation: options.adaptation ?? (constants.length > 0 ? "stan" : undefined),
  });
  const { adaptation, warmup, saveWarmup } = settings;
  if (adaptation === "fisher" && constants.length > 0)
    throw new StantsError(`${constants[0][0]} belongs to Stan's warmup, so the adaptation cannot be fisher.`);
  return {
    ...settings,
    chains: resolveChainCount(options, settings.chains),
    // Readers of Stan's CSVs expect the same number of warmup rows in every chain.
    warmup: warmup === "auto" && (adaptation !== "fisher" || saveWarmup) ? DEFAULT_WARMUP_LENGTH : warmup,
    metric: resolveMetric(settings),
    ...Object.fromEntries(constants),
  };
}
