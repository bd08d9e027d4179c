// Runs chains on a worker: both ends of the message protocol, over any channel that uses structured cloning.
import type { BindOptions, Model, SerializedModel } from "../../../runtime/model.js";
import { OutOfMemoryError } from "../../../runtime/wasm-backend.js";
import {
  DataError,
  EvaluationError,
  ProgramError,
  Rejection,
  StantsError,
  StorageError,
} from "../../../support/errors.js";
import { runShardWorker, type SharedShardState, type StartHelper } from "../../density/sharded-gradient.js";
import { MismatchError } from "../../validation/validate.js";
import type { ChainResult } from "../chain-output.js";
import type { ChainProgress } from "../chain.js";
import { createLocalRunner, type Job, type Platform, type Runner } from "./runner.js";
import type { WorkerGroup } from "./worker-pool.js";

export type Request =
  | { readonly kind: "job"; readonly serializedModel: SerializedModel; readonly job: Omit<Job, "model"> }
  | { readonly kind: "run"; readonly chain: number }
  | { readonly kind: "computeShards"; readonly serializedModel: SerializedModel; readonly shards: SharedShardState }
  | { readonly kind: "stop" };

export type Reply =
  | { readonly kind: "ready" }
  | { readonly kind: "startHelper"; readonly shards: SharedShardState }
  | { readonly kind: "print"; readonly line: string }
  | { readonly kind: "progress"; readonly progress: ChainProgress }
  | { readonly kind: "result"; readonly result: ChainResult }
  | { readonly kind: "error"; readonly error: SerializedError };

/** The calling thread's handle on a worker. */
export interface WorkerHandle {
  send(request: Request): void;
  /** Replaces the listeners. `onExit` is for a worker that cannot load, or that crashes. */
  listen(onReply: (reply: Reply) => void, onExit: (error: Error) => void): void;
  /** Terminates the worker. A returned promise resolves once it has exited. */
  close(): Promise<unknown> | void;
}

/** Structured cloning would lose an error's class. */
type SerializedError = Pick<Error, "name" | "message" | "stack"> &
  Partial<Pick<EvaluationError, "reason" | "sourceLocation">>;

function serializeError(error: Error): SerializedError {
  const { name, message, stack } = error;
  return {
    name,
    message,
    stack,
    ...(error instanceof EvaluationError && { reason: error.reason, sourceLocation: error.sourceLocation }),
  };
}

function deserializeError(serialized: SerializedError): Error {
  const classes: Record<string, new (message: string) => Error> = {
    StantsError,
    DataError,
    ProgramError,
    Rejection,
    StorageError,
    OutOfMemoryError,
    MismatchError,
  };
  return Object.assign(new (classes[serialized.name] ?? Error)(serialized.message), serialized);
}

/** Requests a worker that computes shards until it is terminated. The chain's thread computes those that no helper claims. */
export function startPooledHelper(
  workers: WorkerGroup,
  { serialized: serializedModel }: Model,
  shards: SharedShardState,
): () => void {
  let helper: WorkerHandle | undefined;
  const terminate = (): void => helper && workers.release(helper, false);
  const onAcquire = (worker: WorkerHandle): void => {
    helper = worker;
    worker.listen((reply) => reply.kind === "error" && terminate(), terminate);
    worker.send({ kind: "computeShards", serializedModel, shards });
  };
  const cancel = workers.request(onAcquire, () => {});
  return () => void (cancel() || terminate());
}

/** Resolves when the worker can take a chain. `startHelper` serves the worker's requests for helpers. */
export async function createRemoteRunner(
  worker: WorkerHandle,
  { model, ...job }: Job,
  startHelper: StartHelper,
): Promise<Runner> {
  let pending: PromiseWithResolvers<ChainResult | undefined> | undefined;
  let reportProgress: (progress: ChainProgress) => void;
  const helperStoppers: (() => void)[] = [];
  const sendRequest = (request: Request): Promise<ChainResult | undefined> => {
    pending = Promise.withResolvers();
    worker.send(request);
    return pending.promise;
  };
  const runner = {
    isDead: false,
    async run(chain: number, onProgress: typeof reportProgress) {
      reportProgress = onProgress;
      try {
        return (await sendRequest({ kind: "run", chain }))!;
      } finally {
        for (const stopHelper of helperStoppers.splice(0)) stopHelper();
      }
    },
    stop: () => worker.send({ kind: "stop" }),
  };
  worker.listen(
    (reply) => {
      if (reply.kind === "print") (model.print ?? console.log)(reply.line);
      else if (reply.kind === "progress") reportProgress(reply.progress);
      else if (reply.kind === "startHelper") {
        if (!model.isDisposed) helperStoppers.push(startHelper(model, reply.shards));
      } else if (reply.kind === "error") pending?.reject(deserializeError(reply.error));
      else pending?.resolve(reply.kind === "result" ? reply.result : undefined);
    },
    (error) => {
      runner.isDead = true;
      pending?.reject(error);
    },
  );
  await sendRequest({ kind: "job", serializedModel: model.serialized, job });
  return runner;
}

/** Returns the worker's message handler. */
export function serveChains(
  platform: Platform,
  deserializeModel: (serializedModel: SerializedModel, options: Pick<BindOptions, "print">) => Model,
  send: (reply: Reply, transfer?: ArrayBuffer[]) => void,
): (request: Request) => void {
  let runner: Runner | undefined;
  const print = (line: string): void => send({ kind: "print", line });
  // The calling thread owns the pool, and terminates a chain's helpers when the chain ends.
  const startHelper: StartHelper = (_model, shards) => (send({ kind: "startHelper", shards }), () => {});
  const handleRequest = async (request: Request): Promise<void> => {
    // A reused worker drops its previous model before it allocates the next.
    if ("serializedModel" in request) runner = undefined;
    if (request.kind === "job") {
      runner = createLocalRunner(
        { ...platform, startHelper },
        { ...request.job, model: deserializeModel(request.serializedModel, { print }) },
      );
      send({ kind: "ready" });
    } else if (request.kind === "run") {
      const result = await runner!.run(request.chain, (progress) => send({ kind: "progress", progress }));
      const tables = [result.stored, result.storedWarmup, result.positions, result.dynamics];
      send(
        { kind: "result", result },
        tables.flatMap((table) => table?.buffer ?? []),
      );
    } else if (request.kind === "computeShards")
      runShardWorker(deserializeModel(request.serializedModel, { print }), request.shards);
    else runner?.stop();
  };
  return (request) =>
    void handleRequest(request).catch((error: Error) => send({ kind: "error", error: serializeError(error) }));
}
