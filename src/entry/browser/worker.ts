// A Web Worker's entry point. The build embeds its bundle in the package as a string.
import { serveChains } from "../../inference/mcmc/run/worker-protocol.js";
import { bindSerializedModel } from "../../runtime/deserialize.js";
import type { ModelCode } from "../../runtime/model-code.js";
import * as errorClasses from "../../support/errors.js";

/** `createWorkerScript` declares these before this bundle. The library's scripts follow it, and fill `library`. */
declare const build: ModelCode["build"], buildReference: ModelCode["buildReference"], library: ModelCode["library"];
declare const buildInstrumented: ModelCode["buildInstrumented"],
  buildHierarchy: ModelCode["build"] | undefined,
  errors: object;

// The library's scripts throw these classes, not copies of them.
Object.assign(errors, errorClasses);

// A timer would wait 4 ms between slices, and far longer in a hidden tab.
const { port1, port2 } = new MessageChannel();
const yieldToEventLoop = (): Promise<void> =>
  new Promise((resolve) => {
    port1.onmessage = () => resolve();
    port2.postMessage(0);
  });

const handleRequest = serveChains(
  { yieldToEventLoop },
  // A serialized model without `referenceCode` is itself the reference form.
  (serialized, options) =>
    bindSerializedModel(
      {
        buildInstrumented,
        buildHierarchy,
        library,
        ...(serialized.referenceCode ? { build, buildReference } : { build: buildReference ?? build }),
      },
      serialized,
      options,
    ),
  (reply, transfer) => self.postMessage(reply, { transfer }),
);
self.onmessage = ({ data }) => handleRequest(data);
