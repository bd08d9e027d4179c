// An algorithm is a generator that yields after each short unit of work, so that it can be aborted between any two.

/**
 * A yield through several generators can take longer than a unit of work. So its result is the number of units that a
 * loop may run before its next yield.
 */
export type Task<Result> = Generator<void, Result, number>;

/** The maximum time between yields to the event loop, where a timer that aborts the task may be waiting. */
const MAX_BLOCKING_MS = 50;
/** The batch size doubles while a batch takes less than this. */
const MIN_BATCH_MS = 0.1;
const MAX_BATCH_SIZE = 32;

export async function runTask<Result>(task: Task<Result>, signal: AbortSignal | undefined): Promise<Result> {
  for (let batchSize = 1, now = performance.now(), sliceStart = now; ;) {
    signal?.throwIfAborted();
    const next = task.next(batchSize);
    if (next.done) return next.value;
    const batchStart = now;
    now = performance.now();
    batchSize = now - batchStart < MIN_BATCH_MS ? Math.min(2 * batchSize, MAX_BATCH_SIZE) : 1;
    if (now - sliceStart < MAX_BLOCKING_MS) continue;
    await new Promise((resolve) => setTimeout(resolve));
    sliceStart = now = performance.now();
  }
}

/** The body of `runLoop`. It is a method because V8 discards a closure's optimised code between runs. */
export interface LoopBody {
  runIteration(index: number): void;
}

export function* runLoop(count: number, body: LoopBody): Task<void> {
  for (let index = 0, batchEnd = 1; index < count; batchEnd = index + (yield))
    for (; index < Math.min(count, batchEnd); index++) body.runIteration(index);
}
