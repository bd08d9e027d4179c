// Straight-line arithmetic with its reverse sweep. The sparsity of a hierarchy is known only at run time, so its linear
// algebra is recorded as a tape, in which constants and zeros cost nothing.
import { allocateMemory, PAGE_BYTES } from "../../../../runtime/wasm-backend.js";
import { compileWasmText } from "../../../../runtime/wasm-loader.js";
import { ENGINE } from "./engine.generated.js";
import { DOT, INSTRUCTION_BYTES } from "./wasm/instruction-set.js";
import type * as Interpreter from "./wasm/interpreter.js";

/** Plain data. Slot 0 is unused, the other slots below `inputCount` are inputs, and the rest start at `initialValues`. */
export interface TapeProgram {
  readonly inputCount: number;
  readonly initialValues: Float64Array;
  /** For each instruction: the slots of its target, left operand and right operand, and its operation. */
  readonly instructions: Int32Array;
  readonly coefficients: Float64Array;
  /** The right operand of DOT is an index in these. */
  readonly weights: Float64Array;
}

/** Tapes share a memory until it is full, because each memory reserves gigabytes of address space. */
const MIN_ARENA_BYTES = 64 * PAGE_BYTES;

let compiledModule: WebAssembly.Module | undefined;
let arena: { readonly interpreter: typeof Interpreter; readonly buffer: ArrayBuffer; top: number } | undefined;

function allocate(byteCount: number): { interpreter: typeof Interpreter; buffer: ArrayBuffer; address: number } {
  if (!arena || arena.top + byteCount > arena.buffer.byteLength) {
    const pageCount = Math.ceil(Math.max(MIN_ARENA_BYTES, byteCount) / PAGE_BYTES);
    const memory = allocateMemory(pageCount, "a reparameterisation");
    const imports = { env: { memory, "Math.exp": Math.exp, "Math.log": Math.log } };
    const { exports } = new WebAssembly.Instance((compiledModule ??= compileWasmText(ENGINE)), imports);
    arena = { interpreter: exports as typeof Interpreter, buffer: memory.buffer, top: 0 };
  }
  arena.top += byteCount;
  return { ...arena, address: arena.top - byteCount };
}

export class Tape {
  readonly values: Float64Array;
  readonly adjoints: Float64Array;
  /** Of the latest forward sweep: the sum of the logs of the results of INVERSE_SQRT. */
  logDeterminant = NaN;
  private readonly interpreter: typeof Interpreter;
  private readonly start: number;

  constructor(private readonly program: TapeProgram) {
    const { inputCount, initialValues, instructions, coefficients, weights } = program;
    const { length } = coefficients;
    const slotCount = inputCount + initialValues.length;
    // An instruction of zeros follows the last.
    const byteCount = 16 * slotCount + weights.byteLength + INSTRUCTION_BYTES * (length + 1);
    const { interpreter, buffer, address } = allocate(byteCount);
    const weightAddress = address + 16 * slotCount;
    this.interpreter = interpreter;
    this.values = new Float64Array(buffer, address, slotCount);
    this.adjoints = new Float64Array(buffer, address + 8 * slotCount, slotCount);
    this.start = weightAddress + weights.byteLength;
    new Float64Array(buffer, weightAddress).set(weights);
    const words = new Uint32Array(buffer, this.start);
    const reals = new Float64Array(buffer, this.start);
    for (let k = 0; k < length; k++) {
      const isDot = (words[6 * k + 3] = instructions[4 * k + 3]) === DOT;
      for (let field = 0; field < 3; field++) {
        const isWeight = isDot && field === 2;
        const index = instructions[4 * k + field];
        const end = index + (isDot && field > 0 ? coefficients[k] : 1);
        if (!(index >= 0 && end <= (isWeight ? weights.length : slotCount)))
          throw new RangeError(`Instruction ${k} has an operand outside its tape.`);
        words[6 * k + field] = (isWeight ? weightAddress : address) + 8 * index;
      }
      reals[3 * k + 2] = coefficients[k];
    }
  }

  /** Runs the first `length` instructions. */
  runForward(length: number): void {
    this.values.set(this.program.initialValues, this.program.inputCount);
    this.logDeterminant = this.interpreter.runForward(this.start, this.start + INSTRUCTION_BYTES * length);
  }

  /** Propagates `adjoints`, and 1 for `logDeterminant`, through the first `length` instructions to the inputs. */
  runReverse(length: number): void {
    this.interpreter.runReverse(this.start, this.start + INSTRUCTION_BYTES * length, this.values.byteLength);
  }
}
