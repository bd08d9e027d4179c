// The memory of one model: its data, then the temporaries of an evaluation, which the next evaluation overwrites.
//
// A heap never grows, so generated code can cache its views. After an overflow the model is bound again on a larger
// heap. The operating system commits only the pages that are touched.
import { ProgramError, Rejection, type EvaluationError } from "../support/errors.js";
import {
  ADJOINT_START_SLOT,
  EXP_TABLE_ADDRESS,
  EXP_TABLE_SIZE,
  FIRST_FREE_ADDRESS,
  LAYER_WIDTHS_ADDRESS,
  LIMIT_SLOT,
  RNG_STATE_SLOT,
  SHARD_COUNT_SLOT,
  TOP_SLOT,
} from "../abi/heap-layout.js";
import type { LinkedSolverFunction } from "../abi/primitives.js";
import { formatSegment } from "./print-format.js";
import { LAYER_WIDTHS } from "../math/random/random-stream.js";
import { Rng } from "../math/random/rng.js";
import { allocateBuffer, allocateMemory, PAGE_BYTES } from "./wasm-backend.js";

/** In bytes. Keeps a value and its adjoint from mapping to the same cache set. */
const ADJOINT_GAP = 2112;
/** Reals and their adjoints together fill WebAssembly's 4 GB. */
export const MAX_HEAP_SIZE = 2 ** 28 - PAGE_BYTES;

/** Thrown to request a heap of at least `requiredSize` reals. */
export class HeapOverflow {
  constructor(readonly requiredSize: number) {}
}

/** Takes the addresses of its input, its output, its argument table and, in a pullback, its tape frame. */
export type Procedure = ((input: number, output: number, table: number, tapeFrame: number) => number | void) &
  Partial<Record<LinkedSolverFunction, (...args: number[]) => number>>;

type MessageSegment = string | number;

export class Heap {
  /** Undefined unless `hasWasm`, since a memory reserves 8 GiB of address space whatever its size. */
  readonly memory: WebAssembly.Memory | undefined;
  readonly reals: Float64Array;
  /** Aliases `reals`: the real at address a overlaps the ints at 2a and 2a + 1. */
  readonly ints: Int32Array;
  /** `adjoints[a]` is the adjoint of `reals[a]`. */
  readonly adjoints: Float64Array;
  readonly rng = new Rng(0);
  /** The procedures that runtime functions call back, by index. */
  callbacks: readonly Procedure[] = [];
  /** The Stan function and source location of the latest library call, which its errors report. */
  functionName = "";
  sourceLocation = "";
  private message = "";

  constructor(
    readonly size: number,
    private readonly print: (line: string) => void = () => {},
    /** Whether a likelihood may be evaluated on deduplicated rows or sufficient statistics. */
    readonly canCompressRows = true,
    hasWasm = false,
  ) {
    const adjointStart = 8 * size + ADJOINT_GAP;
    const byteCount = adjointStart + 8 * size;
    const purpose = "the model's values";
    this.memory = hasWasm ? allocateMemory(Math.ceil(byteCount / PAGE_BYTES), purpose) : undefined;
    const buffer = this.memory?.buffer ?? allocateBuffer(byteCount, purpose);
    this.reals = new Float64Array(buffer, 0, size);
    this.ints = new Int32Array(buffer, 0, 2 * size);
    this.adjoints = new Float64Array(buffer, adjointStart, size);
    this.ints[LIMIT_SLOT] = size;
    this.ints[ADJOINT_START_SLOT] = adjointStart;
    this.ints[SHARD_COUNT_SLOT] = 1;
    this.top = FIRST_FREE_ADDRESS;
    for (let k = 0; k < EXP_TABLE_SIZE; k++) this.reals[EXP_TABLE_ADDRESS + k] = 2 ** (k / EXP_TABLE_SIZE);
    this.reals.set(LAYER_WIDTHS, LAYER_WIDTHS_ADDRESS);
  }

  /** Makes WebAssembly's random stream continue from the state of `rng`. */
  storeRngState(): void {
    this.rng.writeState(this.ints, RNG_STATE_SLOT);
  }

  /** The first free address. Restoring an earlier value frees all that was allocated since. */
  get top(): number {
    return this.ints[TOP_SLOT];
  }

  set top(address: number) {
    this.ints[TOP_SLOT] = address;
  }

  /** Returns the address of `length` uninitialised reals. */
  allocate(length: number): number {
    const address = this.ints[TOP_SLOT];
    const end = address + Math.max(length, 0);
    if (end > this.size) throw new HeapOverflow(end);
    this.ints[TOP_SLOT] = end;
    return address;
  }

  allocateInts(length: number): number {
    return 2 * this.allocate(Math.ceil(length / 2));
  }

  setCallSite(functionName: string, sourceLocation: string): void {
    this.functionName = functionName;
    this.sourceLocation = sourceLocation;
  }

  appendMessage(segment: MessageSegment, type?: "int"): void {
    this.message += formatSegment(segment, type);
  }

  printLine(): void {
    this.print(this.takeMessage());
  }

  takeMessage(): string {
    const { message } = this;
    this.message = "";
    return message;
  }

  createRejection(sourceLocation: string, ...segments: MessageSegment[]): EvaluationError {
    const reason = segments.map((segment) => (typeof segment === "string" ? segment : "…")).join("");
    return new Rejection(
      this.takeMessage() + segments.join(""),
      reason || "the program's reject statement",
    ).attachLocation(sourceLocation);
  }

  createProgramError(sourceLocation: string, ...segments: MessageSegment[]): EvaluationError {
    return new ProgramError(this.takeMessage() + segments.join("")).attachLocation(sourceLocation);
  }
}
