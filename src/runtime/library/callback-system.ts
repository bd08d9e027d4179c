// Adapts a procedure of the generated code to the `System` interface, and pools solvers between calls.

import type { LinkedSolverFunction } from "../../abi/primitives.js";
import { copyElements } from "../../math/linalg/vector.js";
import type { System } from "../../math/solvers/system.js";
import type { Tape } from "../../math/solvers/tape.js";
import type { Heap } from "../heap.js";
import { Callback, type CallbackArguments } from "./callback.js";

/**
 * A linked solver that fails after allocating this many reals has a long recording. It is not retried here, since the
 * JavaScript form of the program repeats a failed evaluation anyway.
 */
const MAX_RETRIED_LENGTH = 2 ** 20;

/** It has its own buffers, since the callback's heap addresses change from call to call. */
export class CallbackSystem implements System {
  readonly input: Float64Array;
  readonly output: Float64Array;
  readonly inputAdjoint: Float64Array;
  readonly outputAdjoint: Float64Array;
  readonly parameterAdjoint: Float64Array;
  /** The parameters' adjoints on the heap, which each pullback overwrites and `detach` restores. */
  private readonly savedParameterAdjoint: Float64Array;
  private heap: Heap | undefined;
  private callback: Callback | undefined;

  constructor({ inputLength, outputLength, parameterCount }: Callback) {
    this.input = new Float64Array(inputLength);
    this.inputAdjoint = new Float64Array(inputLength);
    this.output = new Float64Array(outputLength);
    this.outputAdjoint = new Float64Array(outputLength);
    this.parameterAdjoint = new Float64Array(parameterCount);
    this.savedParameterAdjoint = new Float64Array(parameterCount);
  }

  attach(heap: Heap, callback: Callback): void {
    this.heap = heap;
    this.callback = callback;
    const { savedParameterAdjoint } = this;
    for (let j = 0; j < savedParameterAdjoint.length; j++)
      savedParameterAdjoint[j] = heap.adjoints[callback.parameters + j];
  }

  /** Adds `parameterAdjoint` to the adjoints that `detach` writes to the heap. */
  commitParameterAdjoint(): void {
    const { savedParameterAdjoint, parameterAdjoint } = this;
    for (let j = 0; j < savedParameterAdjoint.length; j++) savedParameterAdjoint[j] += parameterAdjoint[j];
  }

  detach(): void {
    const { savedParameterAdjoint } = this;
    const { adjoints } = this.heap!;
    for (let j = 0; j < savedParameterAdjoint.length; j++)
      adjoints[this.callback!.parameters + j] = savedParameterAdjoint[j];
    this.heap = this.callback = undefined;
  }

  /**
   * Calls a function of the solver that is linked to the callback in WebAssembly, on `arrays`, which it may modify. An
   * absent array has address 0. Copies what it leaves at the top of the heap to `tape`, and returns its result. Returns
   * undefined if there is no such function, or if the heap is too small for it.
   */
  callLinkedSolver(
    name: LinkedSolverFunction,
    arrays: readonly (Float64Array | undefined)[],
    scalars: readonly number[],
    tape?: Tape,
  ): number | undefined {
    const { forward, input, inputLength, outputLength, table, parameters, parameterCount } = this.callback!;
    const linked = forward[name];
    if (!linked) return undefined;
    const heap = this.heap!;
    const { reals, top } = heap;
    const args = [input, inputLength, outputLength, table, parameters, parameterCount];
    const copies: [array: Float64Array, address: number][] = [];
    for (const array of arrays) {
      if (array === undefined) args.push(0, 0);
      // Reading `buffer` would make V8 allocate one for a small array.
      else if (array.byteOffset > 0 && array.buffer === reals.buffer) args.push(array.byteOffset, array.length);
      else {
        const address = heap.allocate(array.length);
        copyElements(array, 0, reals, address, array.length);
        copies.push([array, address]);
        args.push(8 * address, array.length);
      }
    }
    try {
      const result = linked(...args, ...scalars);
      for (const [array, address] of copies) copyElements(reals, address, array, 0, array.length);
      tape?.setContents(reals.subarray(heap.top - result, heap.top));
      return result;
    } catch (error) {
      // The heap may be full. JavaScript keeps its workspace off the heap, and reports an overflow with the size it needs.
      const mayBeFull = error instanceof WebAssembly.RuntimeError && heap.top > heap.size / 2;
      if (mayBeFull && heap.top - top < MAX_RETRIED_LENGTH) return undefined;
      throw error;
    } finally {
      heap.top = top;
    }
  }

  evaluate(): void {
    const { input, output } = this;
    const callback = this.callback!;
    const { reals } = this.heap!;
    for (let i = 0, address = callback.input; i < input.length; i++) reals[address + i] = input[i];
    callback.evaluate();
    for (let i = 0, address = callback.output; i < output.length; i++) output[i] = reals[address + i];
  }

  pullback(): void {
    const { inputAdjoint, outputAdjoint, parameterAdjoint } = this;
    const callback = this.callback!;
    const { input, output, parameters } = callback;
    const { adjoints } = this.heap!;
    for (let i = 0; i < inputAdjoint.length; i++) adjoints[input + i] = 0;
    for (let i = 0; i < outputAdjoint.length; i++) adjoints[output + i] = outputAdjoint[i];
    for (let j = 0; j < parameterAdjoint.length; j++) adjoints[parameters + j] = 0;
    callback.pullback();
    for (let i = 0; i < inputAdjoint.length; i++) inputAdjoint[i] = adjoints[input + i];
    for (let j = 0; j < parameterAdjoint.length; j++) parameterAdjoint[j] = adjoints[parameters + j];
  }
}

/** Idle solvers of one method, keyed by the system's sizes. A system may call a solver, so several can be active. */
export class SolverPool<Solver> {
  private readonly idleSolvers = new Map<number, { system: CallbackSystem; solver: Solver }[]>();

  constructor(private readonly createSolver: (system: CallbackSystem) => Solver) {}

  /** Runs `operation` with a solver for the callback, then frees what the callback allocated on the heap. */
  runWithSolver<Result>(
    heap: Heap,
    args: CallbackArguments,
    operation: (solver: Solver, system: CallbackSystem) => Result,
  ): Result {
    const { top } = heap;
    const callback = new Callback(heap, args);
    const key = callback.parameterCount * 2 ** 24 + callback.inputLength;
    if (!this.idleSolvers.has(key)) this.idleSolvers.set(key, []);
    const idle = this.idleSolvers.get(key)!;
    if (idle.length === 0) {
      const system = new CallbackSystem(callback);
      idle.push({ system, solver: this.createSolver(system) });
    }
    const entry = idle.pop()!;
    entry.system.attach(heap, callback);
    try {
      return operation(entry.solver, entry.system);
    } finally {
      entry.system.detach();
      idle.push(entry);
      heap.top = top;
    }
  }
}

export const getSubarray = (data: Float64Array, address: number, length: number): Float64Array =>
  data.subarray(address, address + length);
