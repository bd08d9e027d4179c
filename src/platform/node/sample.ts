import { sampleOnHost } from "../../inference/mcmc/run/sample.js";
import type { SampleOptions } from "../../inference/mcmc/settings.js";
import type { Fit } from "../../posterior/fit.js";
import type { Model } from "../../runtime/model.js";
import { ABORTABLE_WORKER_PROVIDER, NODE_WORKER_PROVIDER } from "./worker-provider.js";

/** Draws from the model's posterior with the no-U-turn sampler. The draws do not depend on `threads`. */
export function sample<Name extends string>(model: Model<Name>, options: SampleOptions = {}): Promise<Fit<Name>> {
  return sampleOnHost(options.signal ? ABORTABLE_WORKER_PROVIDER : NODE_WORKER_PROVIDER, model, options);
}
