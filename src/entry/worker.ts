// A worker thread's entry point. It rebuilds the model from generated code, and so loads no compiler.
import { parentPort, type MessagePort } from "node:worker_threads";
import { serveChains } from "../inference/mcmc/run/worker-protocol.js";
import { NODE_PLATFORM } from "../platform/node/platform.js";
import { deserializeModel } from "../runtime/load-code.js";

const port = parentPort as MessagePort;
const handleRequest = serveChains(NODE_PLATFORM, deserializeModel, (reply, transfer) =>
  port.postMessage(reply, { transfer }),
);
port.on("message", handleRequest);
