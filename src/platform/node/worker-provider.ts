// Runs chains on Node's worker threads.
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { createLocalRunner } from "../../inference/mcmc/run/runner.js";
import type { Host } from "../../inference/mcmc/run/scheduler.js";
import type { Reply, WorkerHandle } from "../../inference/mcmc/run/worker-protocol.js";
import { findWorkerCapacityError, WORKER_RESOURCE_LIMITS } from "./address-space.js";
import { NODE_PLATFORM, type ChainStorage } from "./platform.js";

/** Workers that may not have reserved their address space yet. */
const loadingWorkers = new Set<Worker>();

function startWorker(): WorkerHandle {
  // The caller's own flags, such as --input-type, can stop a worker from loading its file.
  const options = { execArgv: [], resourceLimits: WORKER_RESOURCE_LIMITS };
  const worker = new Worker(new URL("./worker.js", import.meta.url), options);
  const markLoaded = (): void => void loadingWorkers.delete(worker);
  loadingWorkers.add(worker);
  worker.once("online", markLoaded).once("exit", markLoaded);
  let listeners: [onReply: (reply: Reply) => void, onDeath: (error: Error) => void] | undefined;
  worker.on("message", (reply: Reply) => listeners?.[0](reply)).on("error", (error: Error) => listeners?.[1](error));
  return {
    send: (request) => worker.postMessage(request),
    listen: (...replacements) => void (listeners = replacements),
    close: () => worker.terminate(),
  };
}

const createWorkerProvider = (overrides: Partial<Host<ChainStorage>>): Host<ChainStorage> => ({
  get cores() {
    return availableParallelism();
  },
  hasSharedMemory: true,
  startWorker,
  findCapacityError: (workerCount) => findWorkerCapacityError(workerCount, loadingWorkers.size),
  ...overrides,
});

export const NODE_WORKER_PROVIDER = createWorkerProvider({
  createLocalRunner: (job, startHelper) => createLocalRunner({ ...NODE_PLATFORM, startHelper }, job),
});

/** No signal can interrupt an endless loop on the calling thread, but a worker can be terminated. */
export const ABORTABLE_WORKER_PROVIDER = createWorkerProvider({ abortTimeoutMs: 1000 });
