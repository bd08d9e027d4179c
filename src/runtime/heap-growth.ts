// The sizes of a model's successive heaps, in reals.
//
// Untouched pages take no memory, but V8 runs a full garbage collection for each 64 MB that is reserved, which takes
// longer than many fits. So the first heap is small, and the second so large that few programs need a third.
import { ResourceLimitError } from "../support/errors.js";
import { HeapOverflow, MAX_HEAP_SIZE, type Heap } from "./heap.js";
import { OutOfMemoryError } from "./wasm-backend.js";

export const INITIAL_HEAP_SIZE = 2 ** 18;
const SECOND_HEAP_SIZE = 2 ** 23;
const SMALL_HEAP_SIZE = 2 ** 14;
/** The limit for the numbers that a model on a heap of SMALL_HEAP_SIZE reads. */
const MAX_SMALL_DATA_LENGTH = 1000;

/** A run binds several forms to the same `data`. If those are few, a small heap for each avoids most collections. */
export const getInitialHeapSize = (data: readonly Float64Array[]): number =>
  data.reduce((count, { length }) => count + length, 0) > MAX_SMALL_DATA_LENGTH ? INITIAL_HEAP_SIZE : SMALL_HEAP_SIZE;

/** Returns the size of the heap that replaces `heap`. Rethrows `error` unless it is a `HeapOverflow`. */
export function getNextHeapSize(error: unknown, heap: Heap): number {
  if (!(error instanceof HeapOverflow)) throw error;
  if (error.requiredSize > MAX_HEAP_SIZE)
    throw new ResourceLimitError("The program needs more than 2 GB for its values, which is the limit.");
  if (heap.size < INITIAL_HEAP_SIZE && error.requiredSize < INITIAL_HEAP_SIZE) return INITIAL_HEAP_SIZE;
  return Math.min(Math.max(4 * heap.size, 4 * error.requiredSize, SECOND_HEAP_SIZE), MAX_HEAP_SIZE);
}

/**
 * Returns `createHeap(size)`. While memory is insufficient, retries with sizes halfway to `minSize`. The result is at
 * least an eighth larger than `minSize`, unless `size` is not, so that growth stays geometric.
 */
export function allocateHeap(size: number, minSize: number, createHeap: (size: number) => Heap): Heap {
  for (; ; size = Math.ceil((size + minSize) / 2)) {
    try {
      return createHeap(size);
    } catch (error) {
      if (!(error instanceof OutOfMemoryError) || size < 1.25 * minSize) throw error;
    }
  }
}
