// The output of a model's `print` statements. An evaluation is repeated in JavaScript if its WebAssembly fails, and on a
// larger heap if it overflows, and must not print its lines twice.
import type { Heap } from "./heap.js";
import type { BindOptions } from "./model.js";

let isSilent = false;

/** Runs the synchronous `callback` with the `print` statements of every model on this thread discarded. */
export function runSilently<T>(callback: () => T): T {
  const wasSilent = isSilent;
  isSilent = true;
  try {
    return callback();
  } finally {
    isSilent = wasSilent;
  }
}

/** `name` is the JSON of the arguments of `appendMessage`, with null for the value. With none, it ends the line. */
export function linkPrintImport(heap: Heap, name: string): (value: number) => void {
  const [text, type] = JSON.parse(name) as [text?: string | null, type?: "int"];
  return text === undefined ? () => heap.printLine() : (value) => heap.appendMessage(text ?? value, type);
}

export class LinePrinter {
  /** The number of lines of the current evaluation that were printed, over all its attempts. */
  private printedCount = 0;
  /** The number of lines that the current attempt has yet to discard. */
  private skipCount = 0;
  /** Whether `print` has been called and has not returned. After a failed attempt, it means that `print` threw. */
  isPrinting = false;

  constructor(private readonly print: BindOptions["print"]) {}

  beginEvaluation(): void {
    this.printedCount = this.skipCount = 0;
    this.isPrinting = false;
  }

  /** Discards as many lines as the evaluation has printed so far. */
  beginRetry(): void {
    this.skipCount = this.printedCount;
  }

  readonly printLine = (line: string): void => {
    if (isSilent || this.skipCount-- > 0) return;
    this.printedCount++;
    this.isPrinting = true;
    (this.print ?? console.log)(line);
    this.isPrinting = false;
  };
}
