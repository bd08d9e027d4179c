// Chooses a chain's transition kernel and adaptation. No other file names their concrete classes.
import { Rng } from "../../../math/random/rng.js";
import { createPoint } from "../../density/point.js";
import { Warmup, type WarmupState } from "../adaptation/warmup.js";
import type { SamplerFactory } from "../chain.js";
import { initializeChain } from "../initialization/index.js";
import { Nuts } from "../kernels/nuts.js";
import { StaticHmc } from "../kernels/static-hmc.js";
import { Reparameterization } from "../reparameterization/reparameterization.js";
import { ReparameterizedKernel } from "../reparameterization/reparameterized-kernel.js";
import { usesReparameterization } from "../settings-queries.js";
import { getChainSettings } from "../tuning/chain-settings.js";
import { createInitialMetric } from "../tuning/initial-metric.js";
import { initializeWithBurnIn, needsBurnIn } from "./burn-in.js";

export const createSampler: SamplerFactory = (density, runSettings, chainNumber, checkpoint) => {
  const settings = getChainSettings(runSettings, chainNumber);
  const { dimension } = density.model;
  const rng = new Rng(settings.seed, chainNumber);
  const reparameterization = usesReparameterization(runSettings)
    ? new Reparameterization(density, checkpoint?.reparameterization)
    : undefined;
  const start = createPoint(dimension);
  if (checkpoint) {
    rng.state = checkpoint.kernel.rng;
    start.position.set(checkpoint.kernel.position);
    density.evaluate(start);
  }
  const metric = checkpoint?.kernel.metric ?? createInitialMetric(dimension, settings);
  const kernel =
    settings.engine === "static"
      ? new StaticHmc(start, density, metric, rng, settings.integrationTime!)
      : new Nuts(start, density, metric, rng, settings.maxTreedepth);
  const initialize = needsBurnIn(density.model, settings) ? initializeWithBurnIn : initializeChain;
  const modeSearch = checkpoint ? checkpoint.statistics.modeSearch : initialize(kernel, settings, chainNumber);
  const adaptation = new Warmup(
    kernel,
    settings,
    reparameterization,
    checkpoint?.adaptation as WarmupState | undefined,
  );
  if (!reparameterization) return { kernel, adaptation, modeSearch };
  return {
    kernel: new ReparameterizedKernel(kernel, density, reparameterization),
    adaptation,
    modeSearch,
    reparameterization,
  };
};
