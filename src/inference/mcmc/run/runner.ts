// Runs chains sequentially on the calling thread, and yields to the event loop between slices.
import { Rng } from "../../../math/random/rng.js";
import type { Model } from "../../../runtime/model.js";
import { Profiler } from "../../../runtime/profile/profiler.js";
import { initializePoint } from "../../density/initial-point.js";
import { LogDensity, type GradientSource } from "../../density/log-density.js";
import { createPoint } from "../../density/point.js";
import { ShardedGradient, type StartHelper } from "../../density/sharded-gradient.js";
import { Validator } from "../../validation/validate.js";
import type { ChainResult, DrawSink } from "../chain-output.js";
import { Chain, type ChainProgress } from "../chain.js";
import type { Settings } from "../settings.js";
import { createSampler } from "./create-sampler.js";

/** What a thread needs of its platform. `Storage` says where draws are saved, and survives structured cloning. */
export interface Platform<Storage = unknown> {
  /** Resolves once pending events have been handled. */
  yieldToEventLoop(): Promise<void>;
  openSink?(storage: Storage, model: Model, settings: Settings, chain: number): DrawSink;
  /** Starts a helper for a sharded gradient. It requires `SharedArrayBuffer`. */
  readonly startHelper?: StartHelper;
}

/** All that a thread needs to run any of a run's chains. */
export interface Job<Storage = unknown> {
  readonly model: Model;
  readonly settings: Settings;
  readonly storage: Storage | undefined;
  /** Chains of `settings` that are not to be run. */
  readonly skippedChains?: readonly number[];
  /** The number of helper threads that each chain may use for its gradient. */
  readonly helperCount?: number;
}

export interface Runner {
  run(chain: number, onProgress: (progress: ChainProgress) => void): Promise<ChainResult>;
  /** Makes `run` resolve soon, with the draws so far. */
  stop(): void;
  /** Whether its worker has exited, so that it can run no more chains. */
  readonly isDead?: boolean;
}

/** The first chain's initial point. */
function findFirstInitialPosition(model: Model, { init, initRadius: radius, seed, chainId }: Settings): Float64Array {
  const point = createPoint(model.dimension);
  initializePoint(point, new LogDensity(model), new Rng(seed, chainId), { radius, values: [init].flat()[0] });
  return point.position;
}

/** A sharded gradient then counts as one evaluation, whichever threads compute its shards. */
const observeGradients = (source: GradientSource, profiler: Profiler): GradientSource => ({
  gradient: (q, out, jacobian) =>
    profiler.observeEvaluation({ entry: "gradient", q, propto: true, jacobian }, () =>
      source.gradient(q, out, jacobian),
    ),
});

export function createLocalRunner(platform: Platform, { model, settings, storage, helperCount = 0 }: Job): Runner {
  let isStopped = false;
  return {
    async run(chainNumber, onProgress) {
      const sink = storage === undefined ? undefined : platform.openSink?.(storage, model, settings, chainNumber);
      // The gradient is sharded even with no helpers, so that the draws do not depend on the thread count.
      const source = new ShardedGradient(model, helperCount, platform.startHelper);
      try {
        // One chain validates for all, on whichever thread runs it, so the outcome does not depend on threads.
        const validator = chainNumber === settings.chainId ? new Validator(model) : undefined;
        validator?.validateStart((form) => findFirstInitialPosition(form, settings));
        const profiler = Profiler.create(model, chainNumber === settings.chainId);
        const runObserved = <T>(callback: () => T): T => (profiler ? profiler.profileCallback(callback) : callback());
        const chainSource = profiler ? observeGradients(source, profiler) : source;
        const chain = runObserved(() => new Chain(createSampler, model, settings, chainNumber, sink, chainSource));
        let isFinished = false;
        for (; !isFinished && !isStopped; await platform.yieldToEventLoop()) {
          isFinished = runObserved(() => chain.runSlice());
          onProgress(chain.progress);
        }
        if (isFinished) validator?.validateResult(chain.getValidationPoints());
        return { ...chain.getResult(), profiles: profiler?.computeTimings() };
      } finally {
        source.close();
      }
    },
    stop: () => void (isStopped = true),
  };
}
