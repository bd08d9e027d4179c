// Collects functions and imports into a WebAssembly module.
import { CONSTANT_VECTORS_ADDRESS, MAX_CONSTANT_VECTORS } from "../../abi/heap-layout.js";
import {
  f64,
  f64x2,
  flattenBytes,
  i32,
  encodeList,
  encodeName,
  encodeUnsigned,
  IF_OPCODE,
  UNLIKELY_IF_OPCODE,
  v128,
  type Bytes,
  type FunctionCode,
  type ValueType,
} from "./encoding.js";
import { packLocals } from "./pack-locals.js";

const HEADER = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const [CUSTOM, TYPES, IMPORTS, FUNCTIONS, EXPORTS, CODE, DATA] = [0, 1, 2, 3, 7, 10, 11];

const END_OPCODE = 0x0b;

/** The limit of WebAssembly engines on the locals of one function. */
const MAX_LOCALS = 50_000;

/** Not a byte: the function at position k is this minus k, until the number of imports is known. */
const FIRST_FUNCTION_REFERENCE = -0x100;

interface EncodedFunction extends Omit<FunctionCode, "body"> {
  readonly body: Int32Array;
}

/** Nested code takes a hundred times the memory of its bytes, so each function is encoded as soon as it is generated. */
function encodeFunction(code: FunctionCode): EncodedFunction {
  const { locals, bytes } = code.isPacked ? { locals: code.locals, bytes: flattenBytes(code.body) } : packLocals(code);
  const declarations = flattenBytes(locals.encodeDeclarations());
  const body = new Int32Array(declarations.length + bytes.length + 1).fill(END_OPCODE);
  body.set(declarations);
  body.set(bytes, declarations.length);
  return { locals, results: code.results, body };
}

function concatenate(pieces: readonly ArrayLike<number>[]): Int16Array {
  const result = new Int16Array(pieces.reduce((sum, { length }) => sum + length, 0));
  let offset = 0;
  for (const piece of pieces) {
    result.set(piece, offset);
    offset += piece.length;
  }
  return result;
}

const prefixLength = (bytes: ArrayLike<number>): ArrayLike<number>[] => [encodeUnsigned(bytes.length), bytes];

/** Replaces each `UNLIKELY_IF_OPCODE` in `body`, and returns the hints of the function at `functionIndex`. */
function extractBranchHints(body: Int16Array, functionIndex: number): Bytes {
  const hints: Bytes[] = [];
  for (let offset = -1; (offset = body.indexOf(UNLIKELY_IF_OPCODE, offset + 1)) >= 0;) {
    body[offset] = IF_OPCODE;
    hints.push([encodeUnsigned(offset), 1, 0]);
  }
  return [encodeUnsigned(functionIndex), encodeList(hints)];
}

export class Assembler {
  private readonly types = new Map<string, { index: number; bytes: Bytes }>();
  private readonly imports = new Map<string, { index: number; bytes: Bytes }>();
  private readonly positions = new Map<unknown, number>();
  private readonly functions: EncodedFunction[] = [];
  private readonly exports: Bytes[] = [];
  private readonly constants: number[] = [];

  private getTypeIndex(parameters: readonly ValueType[], results: readonly ValueType[]): Bytes {
    const key = `${parameters.join()}>${results.join()}`;
    if (!this.types.has(key))
      this.types.set(key, { index: this.types.size, bytes: [0x60, encodeList(parameters), encodeList(results)] });
    return encodeUnsigned(this.types.get(key)!.index);
  }

  /** The index of an imported function. */
  importFunction(group: string, name: string, parameters: readonly ValueType[], results: readonly ValueType[]): Bytes {
    const key = `${group} ${name} ${parameters.join()}>${results.join()}`;
    if (!this.imports.has(key))
      this.imports.set(key, {
        index: this.imports.size,
        bytes: [encodeName(group), encodeName(name), 0x00, this.getTypeIndex(parameters, results)],
      });
    return encodeUnsigned(this.imports.get(key)!.index);
  }

  /**
   * Returns the index of the function for `key`, and calls `generate` on the first request. The function may be
   * recursive.
   */
  defineFunction(key: unknown, generate: () => FunctionCode): Bytes {
    if (!this.positions.has(key)) {
      const position = this.positions.size;
      this.positions.set(key, position);
      this.functions[position] = encodeFunction(generate());
    }
    return FIRST_FUNCTION_REFERENCE - this.positions.get(key)!;
  }

  /** Replaces each function reference by its index, which follows those of all imports. */
  private resolveReferences(code: Int32Array): Int16Array {
    const pieces: ArrayLike<number>[] = [];
    let start = 0;
    for (let k = 0; k < code.length; k++) {
      if (code[k] > FIRST_FUNCTION_REFERENCE) continue;
      pieces.push(code.subarray(start, k), encodeUnsigned(this.imports.size + FIRST_FUNCTION_REFERENCE - code[k]));
      start = k + 1;
    }
    return concatenate([...pieces, code.subarray(start)]);
  }

  /** Returns the byte address of `value` in the constant pool, or undefined if that already has `capacity` others. */
  private findConstant(value: number, capacity: number): number | undefined {
    let index = this.constants.findIndex((known) => Object.is(known, value));
    if (index < 0 && this.constants.length >= capacity) return undefined;
    if (index < 0) index = this.constants.push(value) - 1;
    return 8 * CONSTANT_VECTORS_ADDRESS + 16 * index;
  }

  /** A vector of two equal constants. A load is one instruction, where building it would be three. */
  loadConstantVector(value: number): Bytes {
    const address = this.findConstant(value, MAX_CONSTANT_VECTORS);
    return address === undefined ? f64x2.splat(f64.const(value)) : v128.load(address, i32.const(0));
  }

  /** The same for a scalar. Scalars leave half of the pool to vectors. */
  loadConstant(value: number): Bytes {
    const address = value === 0 ? undefined : this.findConstant(value, MAX_CONSTANT_VECTORS / 2);
    return address === undefined ? f64.const(value) : f64.load(address, i32.const(0));
  }

  exportFunction(name: string, index: Bytes): void {
    this.exports.push([encodeName(name), 0x00, index]);
  }

  /** Returns bytes and alternative bytes (see abi/wasm-text.ts), or undefined if a function is too large. */
  assemble(): Uint16Array | undefined {
    if (this.functions.some(({ locals }) => locals.count > MAX_LOCALS)) return undefined;
    const signatures = this.functions.map(({ locals, results }) => this.getTypeIndex(locals.parameterTypes, results));
    const memory = [encodeName("heap"), encodeName("memory"), 0x02, 0x00, 1];
    const constantBytes = new Uint8Array(Float64Array.from(this.constants.flatMap((value) => [value, value])).buffer);
    const encodeSection = (id: number, items: readonly Bytes[]): Int16Array =>
      concatenate([[id], ...prefixLength(this.resolveReferences(new Int32Array(flattenBytes(encodeList(items)))))]);
    const bodies = this.functions.map(({ body }) => this.resolveReferences(body));
    const hints = bodies.map((body, position) => extractBranchHints(body, this.imports.size + position));
    return new Uint16Array(
      concatenate([
        HEADER,
        encodeSection(
          TYPES,
          Array.from(this.types.values(), ({ bytes }) => bytes),
        ),
        encodeSection(IMPORTS, [memory, ...Array.from(this.imports.values(), ({ bytes }) => bytes)]),
        encodeSection(FUNCTIONS, signatures),
        encodeSection(EXPORTS, this.exports),
        [CUSTOM],
        ...prefixLength(flattenBytes([encodeName("metadata.code.branch_hint"), encodeList(hints)])),
        // The bodies are most of the module, and are flat already.
        [CODE],
        ...prefixLength(concatenate([encodeUnsigned(bodies.length), ...bodies.flatMap(prefixLength)])),
        encodeSection(DATA, [[0x00, i32.const(8 * CONSTANT_VECTORS_ADDRESS), 0x0b, encodeList([...constantBytes])]]),
      ]),
    );
  }
}
