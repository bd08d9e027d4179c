// Calls the generated code of users' functions. It reads its arguments as data, and outputs the target and its result.
import { readNumbers } from "./data/read-numbers.js";
import { DataError } from "../support/errors.js";
import { Heap } from "./heap.js";
import { Host } from "./host.js";
import { translateError } from "./instance.js";
import { INITIAL_HEAP_SIZE, getNextHeapSize } from "./heap-growth.js";
import type { BindOptions, Values } from "./model.js";
import { readColumns } from "./column-values.js";
import { SIZE_NAME } from "../abi/entries.js";

export type FunctionOptions = Pick<BindOptions, "seed" | "print">;

/** The heap, random number generator and target that a program's functions share. */
export class FunctionCaller {
  target = 0;
  private callCount = 0;
  /** Printed lines, buffered because a call that overflows the heap is repeated. */
  private readonly pendingLines: string[] = [];
  private heap = this.createHeap(INITIAL_HEAP_SIZE);

  constructor(private readonly options: FunctionOptions) {}

  /** `sizes` are those of the arguments, outer before inner. */
  call(run: (host: Host) => void, name: string, args: Values, sizes: readonly number[]): unknown {
    const { seed = 0, print = console.log } = this.options;
    this.callCount++;
    try {
      for (;;) {
        const { heap } = this;
        const { top } = heap;
        let sizeIndex = 0;
        const host = new Host(heap, (path, isInt) =>
          path[0] === SIZE_NAME ? Float64Array.of(sizes[sizeIndex++]) : readNumbers(args, path, isInt),
        );
        heap.rng.reseed(seed, this.callCount);
        try {
          run(host);
          const result = host.variables.at(1);
          this.target += heap.reals[host.rowAddress];
          return result && readColumns(heap.reals, host.rowAddress + result.firstColumn, result.shape);
        } catch (error) {
          if (error instanceof DataError)
            throw new DataError(error.message.replace(/^In the data/, `In the call of ${name}`));
          this.heap = this.createHeap(getNextHeapSize(translateError(error, heap), heap));
          this.pendingLines.length = 0;
        } finally {
          heap.top = top;
        }
      }
    } finally {
      for (const line of this.pendingLines.splice(0)) print(line);
    }
  }

  private createHeap(size: number): Heap {
    return new Heap(size, (line) => this.pendingLines.push(line), false);
  }
}
