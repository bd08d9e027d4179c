// Distributes chains over threads, each of which takes the next chain when it is free. Where the host allows, the
// calling thread is one of them: it starts at once, so a small run ends before a worker could have loaded.
import { getChainNumbers } from "../../../posterior/draws/chain-layout.js";
import { bindReplacement } from "../../../posterior/miscompilation.js";
import { throwIfDisposed } from "../../../runtime/bound-model.js";
import type { Model } from "../../../runtime/model.js";
import { OutOfMemoryError } from "../../../runtime/wasm-backend.js";
import { StorageError } from "../../../support/errors.js";
import type { StartHelper } from "../../density/sharded-gradient.js";
import { MismatchError } from "../../validation/validate.js";
import type { ChainResult } from "../chain-output.js";
import type { SampleOptions } from "../settings.js";
import type { Job, Runner } from "./runner.js";
import { WorkerGroup, type WorkerProvider } from "./worker-pool.js";
import { createRemoteRunner, startPooledHelper, type WorkerHandle } from "./worker-protocol.js";

/** What the sampler needs of the platform that it runs on. */
export interface Host<Storage = unknown> extends WorkerProvider {
  readonly cores: number;
  /** Runs chains on the calling thread. A page has none, so that it stays responsive. */
  createLocalRunner?(job: Job<Storage>, startHelper: StartHelper): Runner;
  /** The delay after an abort at which workers are terminated, whether or not they have returned their draws. */
  readonly abortTimeoutMs?: number;
  /** Whether threads can share a `SharedArrayBuffer`, which the helpers of a sharded gradient need. */
  readonly hasSharedMemory?: boolean;
}

export interface ChainFailure {
  readonly chain: number;
  readonly error: Error;
}

export interface RunOutcome {
  /** The model that gave the draws: the job's, or its reference form. */
  readonly model: Model;
  /** In the order of the chains' numbers. After an abort, some are short or missing. */
  readonly results: readonly ChainResult[];
  readonly failures: readonly ChainFailure[];
  readonly aborted: boolean;
  /** Why a worker could not start, if so. The other threads ran its chains. */
  readonly workerFailure: string | undefined;
}

/** About the time that a worker takes to load and recompile the model. A run that ends sooner starts no worker. */
const WORKER_DELAY_MS = 300;
/**
 * So that a slow chain can return its draws, the abort timeout grows by this multiple of the longest interval between
 * progress reports.
 */
const PROGRESS_INTERVAL_FACTOR = 4;

interface RunState {
  readonly pendingChains: number[];
  readonly results: ChainResult[];
  readonly failures: ChainFailure[];
  isAborted: boolean;
  isOutOfMemory: boolean;
  startError: Error | undefined;
  /** How the optimised form differs from the reference form, once a chain has found that it does. */
  mismatch?: string;
}

/** Runs `state.pendingChains` on up to `threadCount` threads, until no chain or no thread is left. */
async function runPendingChains<Storage>(
  host: Host<Storage>,
  job: Job<Storage>,
  state: RunState,
  threadCount: number,
  { onProgress, signal }: SampleOptions,
): Promise<void> {
  const { pendingChains } = state;
  const helperCount = host.hasSharedMemory ? Math.max(0, Math.floor(threadCount / job.settings.chains) - 1) : 0;
  const workers = new WorkerGroup(host, Math.max(host.cores, threadCount));
  const startHelper: StartHelper = (model, shards) => startPooledHelper(workers, model, shards);
  const activeRunners = new Set<Runner>();
  const requestCancellers: (() => boolean)[] = [];
  const { promise: completion, resolve, reject } = Promise.withResolvers<void>();
  /** Workers that are requested or loading. */
  let startingCount = 0;
  let maxProgressIntervalMs = 0;
  let startTimer: ReturnType<typeof setTimeout> | undefined;
  let abortTimer: typeof startTimer;

  const resolveIfComplete = (): void => {
    if (activeRunners.size === 0 && (pendingChains.length === 0 || startingCount === 0)) resolve();
  };
  const cancelRequests = (): void => {
    for (const cancel of requestCancellers.splice(0)) if (cancel()) startingCount--;
  };
  const stopRunners = (): void => {
    pendingChains.length = 0;
    cancelRequests();
    for (const runner of activeRunners) runner.stop();
  };
  const abort = (): void => {
    state.isAborted = true;
    stopRunners();
    resolveIfComplete();
    if (host.abortTimeoutMs !== undefined)
      abortTimer = setTimeout(resolve, host.abortTimeoutMs + PROGRESS_INTERVAL_FACTOR * maxProgressIntervalMs);
  };

  /** Returns false if the runner must take no more chains. */
  const runChain = async (runner: Runner, thread: number, chain: number): Promise<boolean> => {
    let lastProgressTime = performance.now();
    try {
      const result = await runner.run(chain, (progress) => {
        maxProgressIntervalMs = Math.max(maxProgressIntervalMs, performance.now() - lastProgressTime);
        lastProgressTime = performance.now();
        try {
          throwIfDisposed(job.model);
          onProgress?.({ ...progress, thread });
        } catch (error) {
          reject(error);
        }
      });
      state.results.push(result);
    } catch (error) {
      throwIfDisposed(job.model);
      if (error instanceof StorageError) throw error;
      if (error instanceof MismatchError) {
        // The other chains are awaited, so that none is still writing when they all start again.
        state.mismatch = error.message;
        stopRunners();
        return true;
      }
      if (error instanceof OutOfMemoryError && threadCount > 1) {
        // The chain is repeated with one thread fewer, and gives the same draws.
        state.isOutOfMemory = true;
        if (!state.isAborted) pendingChains.unshift(chain);
        return false;
      }
      state.failures.push({ chain, error: error as Error });
    }
    return !runner.isDead;
  };
  const runQueue = async (runner: Runner, thread: number, worker?: WorkerHandle): Promise<void> => {
    activeRunners.add(runner);
    let isUsable = true;
    while (isUsable && pendingChains.length > 0) {
      const chain = pendingChains.shift()!;
      if (pendingChains.length === 0) cancelRequests();
      isUsable = await runChain(runner, thread, chain);
    }
    activeRunners.delete(runner);
    if (worker) workers.release(worker, isUsable);
    resolveIfComplete();
  };
  const recordStartError = (error: Error): void => {
    startingCount--;
    state.startError = error;
    state.isOutOfMemory ||= error instanceof OutOfMemoryError;
    resolveIfComplete();
  };
  const requestWorkers = (maxCount: number): void => {
    if (job.model.isDisposed) return;
    const count = Math.min(maxCount, pendingChains.length);
    startingCount += count;
    for (let thread = 1; thread <= count; thread++) {
      const onAcquire = (worker: WorkerHandle): void =>
        void createRemoteRunner(worker, { ...job, helperCount }, startHelper).then(
          (runner) => (startingCount--, runQueue(runner, thread, worker).catch(reject)),
          (error: Error) => (workers.release(worker, false), recordStartError(error)),
        );
      requestCancellers.push(workers.request(onAcquire, recordStartError));
    }
  };

  signal?.addEventListener("abort", abort);
  try {
    if (signal?.aborted) abort();
    else if (host.createLocalRunner) {
      if (threadCount > 1) startTimer = setTimeout(requestWorkers, WORKER_DELAY_MS, threadCount - 1);
      runQueue(host.createLocalRunner({ ...job, helperCount }, startHelper), 0).catch(reject);
    } else requestWorkers(threadCount);
    await completion;
  } catch (error) {
    stopRunners();
    throw error;
  } finally {
    signal?.removeEventListener("abort", abort);
    clearTimeout(startTimer);
    clearTimeout(abortTimer);
    const exit = workers.close();
    if (state.isOutOfMemory) await exit;
  }
}

/** If validation finds a mismatch, it calls `onRestart` and runs every chain again on the reference form. */
export async function runChains<Storage>(
  host: Host<Storage>,
  job: Job<Storage>,
  options: SampleOptions,
  onRestart?: (mismatch: string) => void,
): Promise<RunOutcome> {
  throwIfDisposed(job.model);
  const { threads = host.cores } = options;
  const state: RunState = {
    pendingChains: getChainNumbers(job.settings).filter((chain) => !job.skippedChains?.includes(chain)),
    results: [],
    failures: [],
    isAborted: false,
    isOutOfMemory: false,
    startError: undefined,
  };
  const { pendingChains, results, failures } = state;
  await runPendingChains(host, job, state, threads, options);
  throwIfDisposed(job.model);
  if (pendingChains.length > 0 && state.isOutOfMemory && threads > 1)
    await runPendingChains(host, job, state, 1, options);
  if (state.mismatch !== undefined) {
    onRestart?.(state.mismatch);
    return runChains(host, { ...job, model: bindReplacement(job.model, state.mismatch) }, options);
  }
  // Chains remain pending only if every thread has exited or has failed to start.
  if (pendingChains.length > 0 && results.length + failures.length === 0) throw state.startError;
  for (const chain of pendingChains) failures.push({ chain, error: state.startError ?? failures[0].error });
  results.sort((a, b) => a.statistics.chain - b.statistics.chain);
  failures.sort((a, b) => a.chain - b.chain);
  return { model: job.model, results, failures, aborted: state.isAborted, workerFailure: state.startError?.message };
}
