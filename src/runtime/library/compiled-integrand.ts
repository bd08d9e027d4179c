// An integrand's procedure, as quadrature calls it. `abi/primitives.ts` has the layout of its input and output.
import type { BatchIntegrand, Integrand } from "../../math/quadrature/evaluator.js";
import type { Heap } from "../heap.js";
import { Callback, type CallbackArguments } from "./callback.js";

export class CompiledIntegrand implements BatchIntegrand {
  readonly callback: Callback;
  /** The maximum number of points in one call. */
  readonly capacity: number;
  private readonly reals: Float64Array;

  constructor(heap: Heap, args: CallbackArguments) {
    this.callback = new Callback(heap, args);
    this.capacity = this.callback.outputLength / 2;
    this.reals = heap.reals;
  }

  setPoint(index: number, x: number, xc: number): void {
    const address = this.callback.input + index;
    this.reals[address] = x;
    this.reals[address + this.capacity] = xc;
  }

  evaluateBatch(count: number): void {
    if (this.capacity > 1) this.reals[this.callback.input + 2 * this.capacity] = count;
    this.callback.evaluate();
  }

  readResult(index: number, output: Float64Array): void {
    const address = this.callback.output + index;
    output[0] = this.reals[address];
    output[1] = this.reals[address + this.capacity];
  }

  readonly evaluatePoint: Integrand = (x, xc, output) => {
    this.setPoint(0, x, xc);
    this.evaluateBatch(1);
    this.readResult(0, output);
  };
}
