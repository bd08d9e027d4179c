// Runs chains on Web Workers, and never on the calling thread.
import { sampleOnHost } from "../../inference/mcmc/run/sample.js";
import type { WorkerHandle } from "../../inference/mcmc/run/worker-protocol.js";
import type { SampleOptions } from "../../inference/mcmc/settings.js";
import type { Fit } from "../../posterior/fit.js";
import type { Model } from "../../runtime/model.js";
import { StantsError } from "../../support/errors.js";
import { createWorkerScript } from "./worker-script.js";

/** Long enough for a chain to finish its iteration and send its draws, unless it is in an endless loop. */
const ABORT_TIMEOUT_MS = 500;

const WORKER_BLOCKED_MESSAGE =
  "The page may not start a worker. Its Content-Security-Policy must allow worker-src blob:.";

function startWorker(url: string): WorkerHandle {
  const worker = new Worker(url, { name: "stants" });
  return {
    send: (request) => worker.postMessage(request),
    listen(onReply, onDeath) {
      worker.onmessage = ({ data }) => onReply(data);
      // The event has a message only if the script has run.
      worker.onerror = (event) => {
        event.preventDefault();
        onDeath(new StantsError(event.message || WORKER_BLOCKED_MESSAGE));
      };
    },
    close: () => worker.terminate(),
  };
}

/** Draws from the model's posterior with the no-U-turn sampler. The draws do not depend on `threads`. */
export async function sample<Name extends string>(model: Model<Name>, options: SampleOptions = {}): Promise<Fit<Name>> {
  let url: string | undefined;
  let code: string | undefined;
  // A worker's script has the code of one program.
  const getWorkerKey = (): string => {
    const { serialized } = model;
    return (code ??= [serialized.code, serialized.instrumentedForm?.code, serialized.hierarchyForm?.code].join(""));
  };
  const provider = {
    getWorkerKey,
    cores: navigator.hardwareConcurrency,
    hasSharedMemory: crossOriginIsolated,
    abortTimeoutMs: ABORT_TIMEOUT_MS,
    startWorker: () => startWorker((url ??= URL.createObjectURL(createWorkerScript(model.serialized)))),
  };
  try {
    return await sampleOnHost(provider, model, options);
  } finally {
    if (url) URL.revokeObjectURL(url);
  }
}
