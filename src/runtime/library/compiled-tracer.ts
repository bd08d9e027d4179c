// Calls the generated procedure that traces the signals of an integrand or a system. Its input is the point, and then
// the capacity of its output.

import type { CompositeArgument } from "../../abi/primitives.js";
import { copyElements } from "../../math/linalg/vector.js";
import type { SystemTracer } from "../../math/solvers/events/traces.js";
import { EvaluationError } from "../../support/errors.js";
import { TRACE_ENTRY_LENGTH } from "../../support/numerics/signals.js";
import type { Heap, Procedure } from "../heap.js";
import type { CallbackArguments } from "./callback.js";

export class CompiledTracer implements SystemTracer {
  /** In entries. */
  private capacity = 16;
  private readonly forward: Procedure;
  private readonly table: number;
  /** That of the latest call. */
  private tapeFrame = 0;

  /** `traced` is the callback of the integrand or the system, whose arguments the tracer shares. */
  constructor(
    private readonly heap: Heap,
    private readonly procedure: CompositeArgument<"procedure">,
    private readonly traced: CallbackArguments,
  ) {
    this.forward = heap.callbacks[procedure.forward];
    this.table = traced.table;
  }

  get parameters(): Float64Array {
    const { parameters, parameterCount } = this.traced;
    return this.heap.reals.subarray(parameters, parameters + parameterCount);
  }

  traceSignals(point: Float64Array): Float64Array {
    const { reals } = this.heap;
    const output = this.tryProcedure(point);
    return output < 0
      ? new Float64Array(0)
      : reals.subarray(output + 1, output + 1 + TRACE_ENTRY_LENGTH * reals[output]);
  }

  readSignals(point: Float64Array, entries: number[]): number[] {
    const { reals } = this.heap;
    const output = this.tryProcedure(point);
    const length = output < 0 ? 0 : TRACE_ENTRY_LENGTH * reals[output];
    for (let i = 0; i < length; i++) entries[i] = reals[output + 1 + i];
    if (entries.length > length) entries.length = length;
    return entries;
  }

  /**
   * Returns the address of the trace, or -1 where the function fails. The caller reports the failure if it needs a value
   * there.
   */
  private tryProcedure(point: Float64Array): number {
    const { heap } = this;
    const { top, functionName, sourceLocation } = heap;
    try {
      return this.runProcedure(point);
    } catch (error) {
      if (!(error instanceof EvaluationError)) throw error;
      return -1;
    } finally {
      heap.top = top;
      heap.setCallSite(functionName, sourceLocation);
    }
  }

  differentiateSignal(point: Float64Array, entryIndex: number): Float64Array {
    const { heap } = this;
    const { adjoints, top, functionName, sourceLocation } = heap;
    const { parameters, parameterCount } = this.traced;
    const output = this.runProcedure(point);
    const input = output - point.length - 1;
    heap.setCallSite(functionName, sourceLocation);
    const parameterAdjoints = adjoints.subarray(parameters, parameters + parameterCount);
    const savedAdjoints = parameterAdjoints.slice();
    parameterAdjoints.fill(0);
    adjoints.fill(0, input, output + 1 + TRACE_ENTRY_LENGTH * this.capacity);
    adjoints[output + TRACE_ENTRY_LENGTH * (entryIndex + 1)] = 1;
    heap.callbacks[this.procedure.reverse](input, output, this.table, this.tapeFrame);
    const gradient = new Float64Array(point.length + parameterCount);
    copyElements(adjoints, input, gradient, 0, point.length);
    gradient.set(parameterAdjoints, point.length);
    parameterAdjoints.set(savedAdjoints);
    heap.top = top;
    return gradient;
  }

  /** Returns the address of the trace. Repeats the call with a larger output if the trace overflows it. */
  private runProcedure(point: Float64Array): number {
    const { heap, capacity } = this;
    const { reals } = heap;
    const input = heap.allocate(point.length + 2 + TRACE_ENTRY_LENGTH * capacity);
    const output = input + point.length + 1;
    copyElements(point, 0, reals, input, point.length);
    reals[input + point.length] = capacity;
    this.tapeFrame = this.forward(input, output, this.table, 0) ?? 0;
    if (reals[output] <= capacity) return output;
    this.capacity = 2 * reals[output];
    return this.runProcedure(point);
  }
}
