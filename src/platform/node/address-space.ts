// Runs within a limit on address space (`ulimit -v`, RLIMIT_AS), as clusters set on Linux. Without a limit it changes nothing.
//
// V8 reserves 8 GiB of guard pages for each 32-bit WebAssembly.Memory. Only --disable-wasm-trap-handler prevents that, and
// a library cannot set it: Node reads it at startup. The guard pages of a 64-bit memory can be turned off at run time. So
// under a limit every memory is 64-bit, and modules are converted to match. Their arithmetic is unchanged.
import { readFileSync } from "node:fs";
import type { ResourceLimits } from "node:worker_threads";
import { createOutOfMemoryError, setWasmBackend } from "../../runtime/wasm-backend.js";
import { convertToMemory64 } from "./memory64.js";

const MIB = 2 ** 20;
/** Left for V8's own heap: V8 aborts the process if that cannot grow. */
const RESERVED_BYTES = 256 * MIB;
/** A worker's code range. The default is 512 MiB. */
const CODE_RANGE_MIB = 64;
/** What a started worker has reserved, measured as 394 MiB: its code range, V8's tables and a malloc arena. */
const WORKER_BYTES = 400 * MIB;
/** Left for each thread's model and draws when another worker is started. */
const THREAD_DATA_BYTES = 256 * MIB;

/** Infinity if there is none. `process.report` has it too, but takes a hundred times as long. */
function readLimitBytes(): number {
  try {
    return Number(/^Max address space +(\d+)/m.exec(readFileSync("/proc/self/limits", "utf8"))?.[1] ?? Infinity);
  } catch {
    // Not Linux, or Node's permission model denies the file.
    return Infinity;
  }
}

const LIMIT_BYTES = readLimitBytes();
const HAS_LIMIT = LIMIT_BYTES < Infinity;

export const WORKER_RESOURCE_LIMITS: ResourceLimits = HAS_LIMIT ? { codeRangeSizeMb: CODE_RANGE_MIB } : {};

const readFreeBytes = (): number =>
  LIMIT_BYTES - 1024 * Number(/^VmSize:\s+(\d+)/m.exec(readFileSync("/proc/self/status", "utf8"))![1]);

// Loading node:v8 takes milliseconds, which a process without a limit should not spend.
const setV8Flag = (flag: string): void => process.getBuiltinModule("node:v8").setFlagsFromString(flag);

let runCollector: (() => void) | undefined;

/** Unmaps this thread's unreachable heaps. */
function collectGarbage(): void {
  if (!runCollector) {
    setV8Flag("--expose-gc");
    runCollector = process.getBuiltinModule("node:vm").runInNewContext("gc") as () => void;
  }
  // Buffers are freed on a background thread, for which the next collection waits.
  runCollector();
  runCollector();
}

function canAllocate(byteCount: number): boolean {
  if (readFreeBytes() >= byteCount + RESERVED_BYTES) return true;
  collectGarbage();
  return readFreeBytes() >= byteCount + RESERVED_BYTES;
}

/** `loadingCount` of the `workerCount` workers have not reserved their address space yet. */
export function findWorkerCapacityError(workerCount: number, loadingCount: number): Error | undefined {
  if (!HAS_LIMIT) return undefined;
  const byteCount = (loadingCount + 1) * WORKER_BYTES + (workerCount + 1) * THREAD_DATA_BYTES;
  // Only the first worker is worth a collection: a run can do without the others.
  const isAvailable = workerCount === 0 ? canAllocate(WORKER_BYTES) : readFreeBytes() >= byteCount + RESERVED_BYTES;
  return isAvailable ? undefined : createOutOfMemoryError(WORKER_BYTES, "a worker thread");
}

/** Each thread calls it before it binds a model. Further calls change nothing. */
export function adaptToAddressSpaceLimit(): void {
  if (!HAS_LIMIT) return;
  setV8Flag("--no-wasm-memory64-trap-handling");
  setWasmBackend({
    compileModule: (bytes) => new WebAssembly.Module(convertToMemory64(bytes)),
    createMemory(pageCount) {
      const descriptor = { address: "i64", initial: BigInt(pageCount), maximum: BigInt(pageCount) };
      // TypeScript's declarations lack 64-bit memories.
      return new WebAssembly.Memory(descriptor as unknown as WebAssembly.MemoryDescriptor);
    },
    canAllocate,
    limitDescription:
      `The address space of this process is limited to ${Number((LIMIT_BYTES / 2 ** 30).toFixed(2))} GiB ` +
      `(ulimit -v ${Math.floor(LIMIT_BYTES / 1024)}). Raise that limit.`,
  });
}
