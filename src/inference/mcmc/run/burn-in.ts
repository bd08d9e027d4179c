// Moves a chain that has a given metric, and little or no adaptation, from a random point to the typical set. Its tuning suits
// only that region. Where the curvature is higher every transition diverges, and where it is lower the chain takes
// hundreds of iterations to return.
import { hasFixedParameters } from "../../../posterior/draws/chain-layout.js";
import type { ModeSearchReport } from "../../../posterior/draws/chain-statistics.js";
import type { Model } from "../../../runtime/model.js";
import type { FisherState } from "../adaptation/fisher-adaptation.js";
import { Warmup } from "../adaptation/warmup.js";
import { initializeChain } from "../initialization/index.js";
import { createDiagonalMetric, createOnesVector } from "../metric.js";
import type { HamiltonianKernel } from "../transition-kernel.js";
import type { ChainSettings } from "../tuning/chain-settings.js";

const MAX_ITERATIONS = 300;
/** The sum of the two buffers and the first window of Stan's warmup. */
const MIN_SUFFICIENT_WARMUP = 150;

export function needsBurnIn(model: Model, settings: ChainSettings): boolean {
  const { adaptation, warmup, inverseMetric, init, initRadius } = settings;
  const isWarmupInsufficient = adaptation === "none" || (warmup !== "auto" && warmup < MIN_SUFFICIENT_WARMUP);
  return (
    inverseMetric !== undefined &&
    isWarmupInsufficient &&
    !init &&
    initRadius > 0 &&
    !hasFixedParameters(model, settings)
  );
}

/** As `initializeChain` for a default run, followed by its warmup until the metric has converged. Keeps `kernel.metric`. */
export function initializeWithBurnIn(
  kernel: HamiltonianKernel,
  chainSettings: ChainSettings,
  chain: number,
): ModeSearchReport | undefined {
  const { metric, density } = kernel;
  const settings: ChainSettings = {
    ...chainSettings,
    adaptation: "fisher",
    metric: "auto",
    warmup: "auto",
    inverseMetric: undefined,
    stepSize: undefined,
  };
  kernel.setMetric(createDiagonalMetric(createOnesVector(density.model.dimension)));
  const modeSearch = initializeChain(kernel, settings, chain);
  const warmup = new Warmup(kernel, settings);
  const state = warmup.state as FisherState;
  while (state.iteration < Math.min(state.terminalWindowStart, MAX_ITERATIONS)) {
    kernel.transition(state);
    warmup.adapt();
  }
  kernel.setMetric(metric);
  // Those points were not the chain's proposals.
  density.rejections.drain();
  return modeSearch;
}
