// Generated code bound to data on one heap.
//
// WebAssembly only detects that an evaluation fails. The JavaScript then repeats the evaluation, and throws the error.
import { EvaluationError, ResourceLimitError } from "../support/errors.js";
import { FastGradient } from "./fast-gradient.js";
import type { Heap, Procedure } from "./heap.js";
import { GUARD_FAILURES_ADDRESS, SHARD_INDEX_SLOT, SHARD_COUNT_SLOT } from "../abi/heap-layout.js";
import type { Entries, Evaluator, Host } from "./host.js";
import type { LinePrinter } from "./line-printer.js";
import type { WasmEntry, LinkedWasm } from "./wasm-loader.js";
import type { AnyEntryName } from "../abi/entries.js";

export interface PreparedEntry extends Evaluator {
  /** Undefined for an entry that prints, which only `evaluate` can repeat without printing a line twice. */
  readonly wasmEntry: WasmEntry | undefined;
  readonly capturedAddress: number;
}

/** Attaches the call site to a library error, and converts a stack overflow to a `ResourceLimitError`. */
export function translateError(error: unknown, heap: Heap): unknown {
  heap.takeMessage();
  if (error instanceof EvaluationError) return error.attachLocation(heap.sourceLocation, heap.functionName);
  const isStackOverflow = error instanceof Error && /call stack size|too much recursion/.test(error.message);
  return isStackOverflow
    ? new ResourceLimitError("The program's functions call each other too deeply. Does a recursion lack an end?")
    : error;
}

/**
 * `count` is the number of evaluations on this thread in which WebAssembly failed and JavaScript succeeded. The two run
 * the same IR, so tests require zero: the fallback would otherwise hide a miscompilation that traps.
 */
export const wasmFallbacks = { count: 0 };

export class Instance {
  private readonly heap: Heap;
  private readonly prepared: Record<AnyEntryName, PreparedEntry | undefined> = {
    gradient: undefined,
    logDensity: undefined,
    constrain: undefined,
    generate: undefined,
    unconstrain: undefined,
    siteValues: undefined,
    siteGradient: undefined,
    priorGradient: undefined,
  };
  /** The prepared gradient of each shard, at index `shardCount + shardIndex`. `shardCount` is a power of two. */
  private readonly shardGradients: (PreparedEntry | undefined)[] = [];
  private readonly javaScriptCallbacks: readonly Procedure[];
  /**
   * The heap address of the first temporary. Data and precomputed tables lie below it; `resetHeap` restores `heap.top`
   * to it.
   */
  private firstTemporary: number;

  constructor(
    readonly host: Host,
    private readonly entries: Entries,
    private readonly wasm: LinkedWasm | undefined,
    private readonly printer: LinePrinter,
  ) {
    this.heap = host.heap;
    this.firstTemporary = this.heap.top;
    this.javaScriptCallbacks = this.heap.callbacks;
  }

  evaluate(name: AnyEntryName, propto: boolean, jacobian: boolean, seed: number | undefined, useWasm: boolean): number {
    const { heap } = this;
    const entry = this.getEntry(name);
    let hasTrapped = false;
    const wasmEntry = entry.wasmEntry ?? this.wasm?.entries[name];
    if (wasmEntry && useWasm) {
      this.resetHeap(this.wasm!.callbacks, seed);
      try {
        return wasmEntry(entry.capturedAddress, propto, jacobian);
      } catch (error) {
        heap.takeMessage();
        if (this.printer.isPrinting) throw error;
        this.printer.beginRetry();
        // A RangeError is a stack overflow, which larger frames can cause where JavaScript's do not.
        hasTrapped = !(error instanceof RangeError);
      }
    }
    this.resetHeap(this.javaScriptCallbacks, seed);
    try {
      const result = entry.evaluate(propto, jacobian) as number;
      if (hasTrapped) wasmFallbacks.count++;
      return result;
    } catch (error) {
      throw translateError(error, heap);
    }
  }

  /** Runs the entry's setup on first use. */
  getEntry(name: AnyEntryName): PreparedEntry {
    return this.prepared[name] ?? this.prepareEntry(name);
  }

  /** Undefined unless the selected shard's gradient is prepared, and has WebAssembly that does not print. */
  createFastGradient(point: Float64Array, gradient: Float64Array): FastGradient | undefined {
    const entry = this.prepared.gradient;
    return (
      entry?.wasmEntry &&
      new FastGradient(entry.wasmEntry, entry.capturedAddress, this.wasm!, this.heap, point, gradient)
    );
  }

  /** Runs an entry that has no flags in WebAssembly. Returns false if `evaluate` is needed. */
  tryWasmEntry({ wasmEntry, capturedAddress }: PreparedEntry): boolean {
    if (wasmEntry === undefined) return false;
    this.resetHeap(this.wasm!.callbacks);
    try {
      wasmEntry(capturedAddress, false, false);
      return true;
    } catch {
      return false;
    }
  }

  /** Whether a rewrite was used outside its valid range in the latest evaluation. */
  get hasFailedGuard(): boolean {
    return this.heap.reals[GUARD_FAILURES_ADDRESS] !== 0;
  }

  /** Undefined until the first gradient evaluation. */
  get gradient(): Evaluator | undefined {
    return this.prepared.gradient;
  }

  /** Makes later gradient evaluations compute only this shard. Each shard is prepared separately. */
  selectShard(shardIndex: number, shardCount: number): void {
    const { ints } = this.heap;
    this.shardGradients[ints[SHARD_COUNT_SLOT] + ints[SHARD_INDEX_SLOT]] = this.prepared.gradient;
    [ints[SHARD_INDEX_SLOT], ints[SHARD_COUNT_SLOT]] = [shardIndex, shardCount];
    this.prepared.gradient = this.shardGradients[shardCount + shardIndex];
  }

  hasEntry(name: AnyEntryName): boolean {
    return this.entries[name] !== undefined;
  }

  hasWasmEntry(name: AnyEntryName): boolean {
    return this.wasm?.entries[name] !== undefined;
  }

  private resetHeap(callbacks: readonly Procedure[], seed?: number): void {
    this.heap.top = this.firstTemporary;
    this.heap.reals[GUARD_FAILURES_ADDRESS] = 0;
    this.heap.callbacks = callbacks;
    if (seed === undefined) return;
    this.heap.rng.reseed(seed);
    this.heap.storeRngState();
  }

  private prepareEntry(name: AnyEntryName): PreparedEntry {
    const { heap } = this;
    this.resetHeap(this.javaScriptCallbacks);
    try {
      const { evaluate, captured = [], cost, isSharded, hasPrint } = this.entries[name]!();
      const capturedAddress = heap.allocate(2 * captured.length);
      captured.forEach(
        (value, k) =>
          (heap.reals[capturedAddress + 2 * k] = heap.ints[2 * (capturedAddress + 2 * k + 1)] = Number(value)),
      );
      this.firstTemporary = heap.top;
      return (this.prepared[name] = {
        evaluate,
        captured,
        cost,
        isSharded,
        capturedAddress,
        wasmEntry: hasPrint ? undefined : this.wasm?.entries[name],
      });
    } catch (error) {
      throw translateError(error, heap);
    }
  }
}
