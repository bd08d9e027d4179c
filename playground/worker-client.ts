// The page's client for a worker, which handles one request at a time.
import type { StatusUpdate, WorkerRequest, WorkerResponse } from "./protocol.js";

/** The bundle of worker.ts. A page opened from a file may start a worker from text, but not from another file. */
declare const WORKER_SOURCE: string;

const url = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));

export class WorkerClient {
  private worker = new Worker(url);
  private resolvePending: ((response: WorkerResponse | undefined) => void) | undefined;

  /** Resolves to undefined if `stop` is called first, as the next request does. */
  sendRequest(request: WorkerRequest, onUpdate?: (update: StatusUpdate) => void): Promise<WorkerResponse | undefined> {
    this.stop();
    return new Promise((resolve) => {
      this.resolvePending = (response) => {
        this.resolvePending = undefined;
        resolve(response);
      };
      this.worker.onerror = ({ message }) =>
        this.resolvePending?.({ kind: "failed", message: message ?? "No worker could start." });
      this.worker.onmessage = ({ data }: MessageEvent<StatusUpdate | WorkerResponse>) =>
        data.kind === "stage" || data.kind === "progress" || data.kind === "print"
          ? onUpdate?.(data)
          : this.resolvePending?.(data);
      this.worker.postMessage(request);
    });
  }

  /** Ends the worker if it is busy, and with it the workers that it started. */
  stop(): void {
    if (!this.resolvePending) return;
    this.worker.terminate();
    this.worker = new Worker(url);
    this.resolvePending(undefined);
  }
}
