// Every WebAssembly module and memory is created here, so that a platform can replace both together.
import { StantsError } from "../support/errors.js";

export const PAGE_BYTES = 65536;

/** An allocation failed. It may succeed when fewer threads are running. */
export class OutOfMemoryError extends StantsError {
  override name = "OutOfMemoryError";
}

export interface WasmBackend {
  /** `bytes` is a module that imports one 32-bit memory. The result must link with what `createMemory` returns. */
  compileModule(bytes: Uint8Array<ArrayBuffer>): WebAssembly.Module;
  createMemory(pageCount: number): WebAssembly.Memory;
  /** Whether `byteCount` more bytes would leave the JavaScript engine enough memory for itself. */
  canAllocate?(byteCount: number): boolean;
  /** Sentences that name the process's memory limit, for error messages. */
  readonly limitDescription?: string;
}

let backend: WasmBackend = {
  compileModule: (bytes) => new WebAssembly.Module(bytes),
  createMemory: (pageCount) => new WebAssembly.Memory({ initial: pageCount, maximum: pageCount }),
};

/** Must be called before this thread compiles a module or creates a memory. */
export function setWasmBackend(replacement: WasmBackend): void {
  backend = replacement;
}

export const compileModule = (bytes: Uint8Array<ArrayBuffer>): WebAssembly.Module => backend.compileModule(bytes);

/** `remedy` is a sentence on how to reduce this allocation. It replaces the general advice. */
export function createOutOfMemoryError(byteCount: number, purpose: string, remedy?: string): OutOfMemoryError {
  const advice =
    [remedy, backend.limitDescription].filter(Boolean).join(" ") ||
    "Dispose of models that are no longer needed, or use fewer threads.";
  return new OutOfMemoryError(
    `Out of memory: cannot allocate ${Math.ceil(byteCount / 2 ** 20)} MiB for ${purpose}. ${advice}`,
  );
}

function allocateChecked<T>(byteCount: number, purpose: string, allocate: () => T, remedy?: string): T {
  try {
    if (backend.canAllocate?.(byteCount) !== false) return allocate();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  throw createOutOfMemoryError(byteCount, purpose, remedy);
}

/** A memory of fixed size. `purpose` is a noun phrase for the `OutOfMemoryError`. */
export const allocateMemory = (pageCount: number, purpose: string): WebAssembly.Memory =>
  allocateChecked(pageCount * PAGE_BYTES, purpose, () => backend.createMemory(pageCount));

/** Unlike a `WebAssembly.Memory`, a buffer reserves no address space beyond its length. */
export const allocateBuffer = (byteCount: number, purpose: string, remedy?: string): ArrayBuffer =>
  allocateChecked(byteCount, purpose, () => new ArrayBuffer(byteCount), remedy);
