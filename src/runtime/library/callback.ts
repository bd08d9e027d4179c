// A procedure of the generated code, as a primitive calls it. `lowerCallback` supplies the arguments.
import { NO_PROCEDURE, type CompositeArgument } from "../../abi/primitives.js";
import type { Heap, Procedure } from "../heap.js";

export type CallbackArguments = CompositeArgument<"callback">;

export class Callback {
  /** The addresses of the input and the output. */
  readonly input: number;
  readonly output: number;
  readonly inputLength: number;
  readonly outputLength: number;
  /** The address of the forwarded arguments that are not data. */
  readonly parameters: number;
  readonly parameterCount: number;
  readonly table: number;
  readonly forward: Procedure;
  private readonly reverse: Procedure | undefined;
  private readonly callSite: [string, string];
  /** The heap range that the latest evaluation allocated. The next reuses it if it is still on top of the heap. */
  private allocationStart = 0;
  private allocationEnd = -1;
  private tapeFrame = 0;

  constructor(
    private readonly heap: Heap,
    { forward, reverse, table, parameters, parameterCount, inputLength, outputLength }: CallbackArguments,
  ) {
    this.inputLength = inputLength;
    this.outputLength = outputLength;
    this.parameters = parameters;
    this.parameterCount = parameterCount;
    this.table = table;
    this.forward = heap.callbacks[forward];
    this.reverse = reverse === NO_PROCEDURE ? undefined : heap.callbacks[reverse];
    this.callSite = [heap.functionName, heap.sourceLocation];
    this.input = heap.allocate(this.inputLength + this.outputLength);
    this.output = this.input + this.inputLength;
  }

  get isDifferentiated(): boolean {
    return this.reverse !== undefined;
  }

  /** Computes the output from the input. */
  evaluate(): void {
    const { heap } = this;
    if (heap.top === this.allocationEnd) heap.top = this.allocationStart;
    this.allocationStart = heap.top;
    this.tapeFrame = this.forward(this.input, this.output, this.table, 0) as number;
    this.allocationEnd = heap.top;
    heap.setCallSite(this.callSite[0], this.callSite[1]);
  }

  /**
   * Adds the output's adjoints, times the Jacobian, to those of the input and the parameters. It may be called once
   * after each `evaluate`.
   */
  pullback(): void {
    this.reverse!(this.input, this.output, this.table, this.tapeFrame);
    this.allocationEnd = this.heap.top;
  }
}
