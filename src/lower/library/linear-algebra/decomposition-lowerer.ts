// Stan has each decomposition both as a function that returns a tuple, and as one function for each factor.
import type { Emitter } from "../../emitter.js";
import { asTensor, createTuple, type Tensor } from "../../value.js";
import type { Lowerer } from "../call.js";

/** Lowers the factor at `factorIndex`, or the tuple of all factors if that is undefined. */
export function createDecompositionLowerer(
  decompose: (emitter: Emitter, a: Tensor) => Tensor[],
  factorIndex?: number,
): Lowerer {
  return ({ emitter, args }) => {
    const factors = decompose(emitter, emitter.materialize(asTensor(args[0])));
    return factorIndex === undefined ? createTuple(...factors) : factors[factorIndex];
  };
}
