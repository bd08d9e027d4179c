// Runs a program's `build` function on one heap: it reads the data and evaluates `transformed data`.
import type { DataPath } from "./data/read-numbers.js";
import { Heap, type HeapOverflow } from "./heap.js";
import { allocateHeap, getNextHeapSize } from "./heap-growth.js";
import { Host } from "./host.js";
import { Instance, translateError } from "./instance.js";
import type { LinePrinter } from "./line-printer.js";
import type { ModelCode } from "./model-code.js";
import { linkWasm } from "./wasm-loader.js";

/** Separates the random numbers of `transformed data` from those of a draw with the same seed. */
const TRANSFORMED_DATA_STREAM = -1;

/** Returns the numbers at `path`. `readIndex` counts the reads of one `build` call, whose order is deterministic. */
export type DataReader = (path: DataPath, isInt: boolean, readIndex: number) => Float64Array;

/** All of a model's state that refers to its heap. */
export interface HeapBinding {
  readonly instance: Instance;
  readonly hasRandomData: boolean;
  /** Views of the heap, cached because creating a view takes longer than a small model takes to fill it. */
  readonly point: Float64Array;
  readonly gradient: Float64Array;
  readonly fullRow: Float64Array;
  readonly rowBeforeGenerated: Float64Array;
}

/** Throws a `HeapOverflow` if `heap` is too small. */
function bindHeap(heap: Heap, { code, readData, seed, printer }: BindingInputs): HeapBinding {
  const { build, library, wasm } = code;
  let readIndex = 0;
  const host = new Host(heap, (path, isInt) => readData(path, isInt, readIndex++));
  heap.rng.reseed(seed, TRANSFORMED_DATA_STREAM);
  const initialRngState = heap.rng.state.join();
  const entries = build(host, library as never);
  const { pointAddress, dimension, rowAddress, columnCount, variables } = host;
  const firstGenerated = variables.find(({ block }) => block === "generated quantities");
  const fullRow = heap.reals.subarray(rowAddress, rowAddress + columnCount);
  return {
    instance: new Instance(host, entries, wasm && linkWasm(wasm.module, heap, library), printer),
    hasRandomData: heap.rng.state.join() !== initialRngState,
    point: heap.reals.subarray(pointAddress, pointAddress + dimension),
    gradient: heap.adjoints.subarray(pointAddress, pointAddress + dimension),
    fullRow,
    rowBeforeGenerated: fullRow.subarray(0, firstGenerated?.firstColumn),
  };
}

export interface BindingInputs {
  readonly code: ModelCode;
  readonly readData: DataReader;
  readonly seed: number;
  readonly collapse: boolean;
  readonly printer: LinePrinter;
}

/** Binds the code to a heap of about `size` reals, or to a larger one if `transformed data` overflows that. */
export function bindNewHeap(inputs: BindingInputs, size: number, minSize: number): HeapBinding {
  const { code, collapse, printer } = inputs;
  for (; ; printer.beginRetry()) {
    const heap = allocateHeap(
      size,
      minSize,
      (size) => new Heap(size, printer.printLine, collapse, code.wasm !== undefined),
    );
    try {
      return bindHeap(heap, inputs);
    } catch (error) {
      size = getNextHeapSize(translateError(error, heap), heap);
      minSize = (error as HeapOverflow).requiredSize;
    }
  }
}
