// Which chains and which rows a run has, given its settings. The sampler and the readers of saved runs share these.
import type { Model } from "../../runtime/model.js";

/** CmdStan's number of warmup iterations, which is also the maximum for `warmup: "auto"`. */
export const DEFAULT_WARMUP_LENGTH = 1000;

export const getMaxWarmupLength = ({ warmup }: { readonly warmup: number | "auto" }): number =>
  warmup === "auto" ? DEFAULT_WARMUP_LENGTH : warmup;

export const getChainNumbers = ({ chains, chainId }: { readonly chains: number; readonly chainId: number }): number[] =>
  Array.from({ length: chains }, (_, index) => chainId + index);

/** If true, a chain has no warmup and makes no transitions. */
export const hasFixedParameters = (model: Model, { fixedParam }: { readonly fixedParam: boolean }): boolean =>
  fixedParam || model.dimension === 0;
