import { setImmediate } from "node:timers/promises";
import type { Platform } from "../../inference/mcmc/run/runner.js";
import { adaptToAddressSpaceLimit } from "./address-space.js";
import { ChainWriter, type ChainFiles } from "./chain-writer.js";
import { StreamWriter, type StreamFiles } from "./stream-writer.js";

export type ChainStorage = ChainFiles | StreamFiles;

// Both Node entries and the worker load this module before they bind a model.
adaptToAddressSpaceLimit();

/** If a job has `ChainStorage`, each thread writes its chains' draws to disk while they run. */
export const NODE_PLATFORM: Platform<ChainStorage> = {
  yieldToEventLoop: () => setImmediate(),
  openSink: (files, model, settings, chain) =>
    "directory" in files
      ? new ChainWriter(files, model, settings, chain)
      : new StreamWriter(files, model, settings, chain),
};
