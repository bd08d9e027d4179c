// Moves a new chain to the point at which its warmup starts.
import { Rng } from "../../../math/random/rng.js";
import { getMaxWarmupLength } from "../../../posterior/draws/chain-layout.js";
import type { ModeSearchReport } from "../../../posterior/draws/chain-statistics.js";
import type { Values } from "../../../runtime/model.js";
import { initializePoint } from "../../density/initial-point.js";
import { createPoint } from "../../density/point.js";
import type { Settings } from "../settings.js";
import type { HamiltonianKernel } from "../transition-kernel.js";
import { selectInitialPoint } from "./select-initial-point.js";

/** The stream key that separates the search's random numbers from those of chains and of the other algorithms. */
const MODE_SEARCH_STREAM = -3;

/** Returns the report of the mode search, if the settings call for one. */
export function initializeChain(
  kernel: HamiltonianKernel,
  settings: Settings,
  chain: number,
): ModeSearchReport | undefined {
  const { init, initRadius: radius, chainId, adaptation, fixedParam } = settings;
  const { density, metric } = kernel;
  const rng = kernel.getRng();
  const values = (Array.isArray(init) ? init[chain - chainId] : init) as Values | undefined;
  const point = createPoint(density.model.dimension);
  initializePoint(point, density, rng, { radius, values });
  kernel.setRng(rng);
  kernel.setPoint(point);

  const hasWarmup = getMaxWarmupLength(settings) > 0 && !fixedParam && point.position.length > 0;
  let report: ModeSearchReport | undefined;
  if (hasWarmup && adaptation === "fisher" && !values && radius > 0) {
    report = selectInitialPoint(kernel, new Rng(settings.seed, MODE_SEARCH_STREAM, chain), settings);
    kernel.setMetric(metric);
  }
  // Rejections during initialisation are not reported, since those points were not the chain's proposals.
  density.rejections.drain();
  return report;
}
