// The generators. Each takes the byte address of the stream's state.
import { LAYER_WIDTHS_ADDRESS } from "../../src/abi/heap-layout.ts";
import { RandomStream } from "../../src/math/random/random-stream.ts";
export * from "../../src/runtime/library/random/index.ts";

type Rng = RandomStream;

/** The runtime copies its own table to the heap, since engines round `exp` differently. */
const LAYER_WIDTHS: Vector = 8 * u64(LAYER_WIDTHS_ADDRESS);

/** The compiler replaces it by a call of the program's own `exp`. */
declare function estimateExp(x: f64): f64;

/** It takes a closure, so it stays in JavaScript. */
function hypergeometric_rng(): void {}
