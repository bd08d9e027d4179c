import { StantsError } from "../../support/errors.js";

/** Warmup cannot find a step size or a metric in the region where the chain is. */
export class AdaptationError extends StantsError {}
