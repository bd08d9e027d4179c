// The common case of `Model.gradient`: a call of its WebAssembly that succeeds. On a small model this code takes as long
// as the call, so it reads few objects, and leaves it to the WebAssembly to restore the heap's top and to test the guards.
import type { Heap, Procedure } from "./heap.js";
import { MIN_BULK_LENGTH } from "./vector-copy.js";
import type { LinkedWasm, WasmEntry } from "./wasm-loader.js";

export class FastGradient {
  /** The result of the latest successful `evaluate`. A field, since V8 would box a number that may be NaN instead. */
  logDensity = NaN;
  private readonly dimension: number;
  private readonly isBulk: boolean;
  /** Undefined if there are none. */
  private readonly callbacks: readonly Procedure[] | undefined;
  private readonly sumReals: LinkedWasm["sumReals"];

  /** `point` and `gradient` are views of the heap. */
  constructor(
    private readonly entry: WasmEntry,
    private readonly capturedAddress: number,
    wasm: LinkedWasm,
    private readonly heap: Heap,
    private readonly point: Float64Array,
    private readonly gradient: Float64Array,
  ) {
    this.dimension = point.length;
    this.isBulk = this.dimension >= MIN_BULK_LENGTH;
    this.callbacks = wasm.callbacks.length > 0 ? wasm.callbacks : undefined;
    this.sumReals = wasm.sumReals;
  }

  /** Returns false after a wrong length, a trap, a failed guard, or NaN in the gradient. */
  evaluate(q: ArrayLike<number>, out: Float64Array, jacobian: boolean): boolean {
    const { dimension, point, gradient, isBulk } = this;
    if (q.length !== dimension || out.length !== dimension) return false;
    if (isBulk) point.set(q);
    else for (let k = 0; k < dimension; k++) point[k] = q[k];
    if (this.callbacks !== undefined) this.heap.callbacks = this.callbacks;
    let density: number;
    try {
      density = this.entry(this.capturedAddress, true, jacobian);
    } catch {
      return false;
    }
    if (density !== density) return false;
    this.logDensity = density;
    if (isBulk) {
      out.set(gradient);
      const sum = this.sumReals(gradient.byteOffset, dimension);
      return sum === sum;
    }
    for (let k = 0; k < dimension; k++) {
      const value = gradient[k];
      if (value !== value) return false;
      out[k] = value;
    }
    return true;
  }
}
