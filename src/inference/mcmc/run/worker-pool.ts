// Bounds the number of workers of all concurrent runs. Requests are served in order of arrival.
//
// A released worker goes straight to the next request or is terminated. So no worker is ever idle, and none can keep the
// process alive or retain a model after the last run. A worker serves one run at a time, so an abort may terminate it.
import type { WorkerHandle } from "./worker-protocol.js";

export interface WorkerProvider {
  /** Starts a thread that passes its messages to `serveChains`. */
  startWorker(): WorkerHandle;
  /** A worker is reused only for a request with an equal key. */
  getWorkerKey?(): string;
  /** An error if memory does not allow a worker in addition to `workerCount` others. */
  findCapacityError?(workerCount: number): Error | undefined;
}

export interface WorkerRequest {
  readonly provider: WorkerProvider;
  /** The request waits while the pool has this many workers. */
  readonly maxWorkerCount: number;
  /** The receiver must pass `worker` to `release`, once. */
  onAcquire(worker: WorkerHandle): void;
  onError(error: Error): void;
}

export class WorkerPool {
  /** Includes those that are terminating, which still hold their memory. */
  private readonly workerKeys = new Map<WorkerHandle, string | undefined>();
  private readonly queuedKeys = new Map<WorkerRequest, string | undefined>();

  enqueue(request: WorkerRequest): void {
    this.queuedKeys.set(request, request.provider.getWorkerKey?.());
    this.startWorkers();
  }

  /** Returns false if `request` is no longer queued. */
  cancel(request: WorkerRequest): boolean {
    return this.queuedKeys.delete(request);
  }

  /** `isReusable` says that the worker is alive and waits for a message. Resolves once it is reused or has exited. */
  async release(worker: WorkerHandle, isReusable: boolean): Promise<void> {
    const { workerKeys, queuedKeys } = this;
    const [next] = queuedKeys.keys();
    if (
      isReusable &&
      next &&
      queuedKeys.get(next) === workerKeys.get(worker) &&
      workerKeys.size <= next.maxWorkerCount
    ) {
      queuedKeys.delete(next);
      return next.onAcquire(worker);
    }
    await worker.close();
    workerKeys.delete(worker);
    this.startWorkers();
  }

  private startWorkers(): void {
    const { workerKeys, queuedKeys } = this;
    for (const [request, key] of queuedKeys) {
      if (workerKeys.size >= request.maxWorkerCount) continue;
      const capacityError = request.provider.findCapacityError?.(workerKeys.size);
      if (capacityError && workerKeys.size > 0) return;
      queuedKeys.delete(request);
      let worker: WorkerHandle;
      try {
        if (capacityError) throw capacityError;
        worker = request.provider.startWorker();
      } catch (error) {
        request.onError(error as Error);
        continue;
      }
      workerKeys.set(worker, key);
      request.onAcquire(worker);
    }
  }
}

const SHARED_POOL = new WorkerPool();

/** The requests and workers of one run. */
export class WorkerGroup {
  private readonly requests = new Set<WorkerRequest>();
  private readonly workers = new Set<WorkerHandle>();
  private readonly releases: Promise<void>[] = [];
  private isClosed = false;

  constructor(
    private readonly provider: WorkerProvider,
    private readonly maxWorkerCount: number,
  ) {}

  /** Returns a function that cancels the request, and tells whether it was still queued. */
  request(onAcquire: WorkerRequest["onAcquire"], onError: WorkerRequest["onError"]): () => boolean {
    // A message from a terminated worker may still ask for a helper.
    if (this.isClosed) return () => false;
    const { provider, maxWorkerCount } = this;
    const request: WorkerRequest = {
      provider,
      maxWorkerCount,
      onAcquire: (worker) => (this.workers.add(worker), onAcquire(worker)),
      onError,
    };
    this.requests.add(request);
    SHARED_POOL.enqueue(request);
    return () => SHARED_POOL.cancel(request);
  }

  /** Does nothing if `worker` has been released already. */
  release(worker: WorkerHandle, isReusable: boolean): void {
    if (this.workers.delete(worker)) this.releases.push(SHARED_POOL.release(worker, isReusable));
  }

  /** Cancels all requests and terminates all workers. Resolves once they have exited. */
  async close(): Promise<void> {
    this.isClosed = true;
    for (const request of this.requests) SHARED_POOL.cancel(request);
    for (const worker of this.workers) this.release(worker, false);
    await Promise.all(this.releases);
  }
}
