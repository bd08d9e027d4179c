// The subset of WebAssembly's binary format that the back end uses.
import { ALTERNATIVE_BYTES, FIRST_ALTERNATIVE } from "../../abi/wasm-text.js";

/** Bytes, nested freely. A function gives bytes that are known only when the module is complete. */
export type Bytes = number | Token | readonly Bytes[] | (() => Bytes);

/** An instruction that `packLocals` analyses before encoding it. A `Local` denotes `local.get`. */
export type Token = Local | Assignment | Fence;
export type Chunk = Token | number[];

const isList: (bytes: Bytes) => bytes is readonly Bytes[] = Array.isArray;

export const [I32, F64, V128] = [0x7f, 0x7c, 0x7b];
export type ValueType = typeof I32;

export function encodeUnsigned(value: number): number[] {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80].concat(encodeUnsigned(value >>> 7));
}

function encodeSigned(value: number): Bytes {
  return value >= -0x40 && value < 0x40 ? value & 0x7f : [(value & 0x7f) | 0x80, encodeSigned(value >> 7)];
}

/** Flattens `root` into its tokens, in order, and the runs of encoded bytes between them. */
export function collectChunks(root: Bytes): Chunk[] {
  const chunks: Chunk[] = [];
  let run: number[] | undefined;
  const stack = [root];
  while (stack.length > 0) {
    const next = stack.pop()!;
    if (typeof next === "number") {
      if (run) run.push(next);
      else chunks.push((run = [next]));
    } else if (typeof next === "function") stack.push(next());
    else if (isList(next)) for (let k = next.length - 1; k >= 0; k--) stack.push(next[k]);
    else {
      chunks.push(next);
      run = undefined;
    }
  }
  return chunks;
}

/** For bytes that have no tokens, or none left. */
export const flattenBytes = (root: Bytes): number[] => collectChunks(root)[0] as number[];

/** An instruction that no value may be moved across: it writes memory, or begins or ends a block. */
export class Fence {
  constructor(readonly code: number[]) {}
}

export const CODE_MOTION_BARRIER = new Fence([]);
export const [LOOP, END_OF_LOOP] = [new Fence([0x03, 0x40]), new Fence([0x0b])];
export const IF_OPCODE = 0x04;
/** Not a byte: the assembler replaces it by `IF_OPCODE`, and adds a hint that the condition is false. */
export const UNLIKELY_IF_OPCODE = -IF_OPCODE;
const [IF, UNLIKELY_IF, ELSE, END, CALL] = [IF_OPCODE, UNLIKELY_IF_OPCODE, 0x05, 0x0b, 0x10].map(
  (code) => new Fence([code]),
);

/** Code that is `plain` without relaxed SIMD, and `relaxed` with it. They have the same length. */
const encodeAlternatives = (plain: number[], relaxed: number[]): number[] =>
  plain.map((byte, k) =>
    byte === relaxed[k]
      ? byte
      : FIRST_ALTERNATIVE + ALTERNATIVE_BYTES.findIndex((pair) => pair[0] === byte && pair[1] === relaxed[k]),
  );

const THREE_NOPS = [0x01, 0x01, 0x01];
const MULTIPLY_UNLESS_FUSED = encodeAlternatives([0xfd, 0xf2, 0x01], THREE_NOPS);
const NEGATE_UNLESS_FUSED = encodeAlternatives([0xfd, 0xed, 0x01], THREE_NOPS);
const ADD_PRODUCT = encodeAlternatives([0xfd, 0xf0, 0x01], [0xfd, 0x87, 0x02]);
const ADD_NEGATED_PRODUCT = encodeAlternatives([0xfd, 0xf0, 0x01], [0xfd, 0x88, 0x02]);

export const encodeList = (items: readonly Bytes[]): Bytes => [encodeUnsigned(items.length), items];
export const encodeName = (name: string): Bytes => encodeList([...new TextEncoder().encode(name)]);

type Instruction = (...operands: Bytes[]) => Bytes;
const createInstruction =
  (...code: number[]): Instruction =>
  (...operands) => [operands, code];
const createVectorInstruction =
  (code: number): Instruction =>
  (...operands) => [operands, 0xfd, encodeUnsigned(code)];
const createMemoryInstruction =
  (code: Bytes, alignment: number) =>
  (offset: number, ...operands: Bytes[]): Bytes => [operands, code, alignment, encodeUnsigned(offset)];
const createLaneInstruction =
  (code: number) =>
  (lane: number, ...operands: Bytes[]): Bytes => [operands, 0xfd, code, lane];

export const i32 = {
  const: (value: number): Bytes => [0x41, encodeSigned(value | 0)],
  load: createMemoryInstruction(0x28, 2),
  store: createMemoryInstruction(new Fence([0x36]), 2),
  eqz: createInstruction(0x45),
  eq: createInstruction(0x46),
  lt: createInstruction(0x48),
  gt: createInstruction(0x4a),
  ltUnsigned: createInstruction(0x49),
  gtUnsigned: createInstruction(0x4b),
  le: createInstruction(0x4c),
  add: createInstruction(0x6a),
  sub: createInstruction(0x6b),
  mul: createInstruction(0x6c),
  div: createInstruction(0x6d),
  mod: createInstruction(0x6f),
  and: createInstruction(0x71),
  or: createInstruction(0x72),
  shl: createInstruction(0x74),
  shrUnsigned: createInstruction(0x76),
  fromReal: createInstruction(0xfc, 0x02),
  toInt64: createInstruction(0xac),
};

export const f64 = {
  const: (value: number): Bytes => [0x44, [...new Uint8Array(Float64Array.of(value).buffer)]],
  load: createMemoryInstruction(0x2b, 3),
  store: createMemoryInstruction(new Fence([0x39]), 3),
  eq: createInstruction(0x61),
  lt: createInstruction(0x63),
  le: createInstruction(0x65),
  abs: createInstruction(0x99),
  neg: createInstruction(0x9a),
  ceil: createInstruction(0x9b),
  floor: createInstruction(0x9c),
  trunc: createInstruction(0x9d),
  sqrt: createInstruction(0x9f),
  add: createInstruction(0xa0),
  sub: createInstruction(0xa1),
  mul: createInstruction(0xa2),
  div: createInstruction(0xa3),
  min: createInstruction(0xa4),
  max: createInstruction(0xa5),
};

export const f64x2 = {
  splat: createVectorInstruction(0x14),
  extract: createLaneInstruction(0x21),
  replace: createLaneInstruction(0x22),
  eq: createVectorInstruction(0x47),
  ne: createVectorInstruction(0x48),
  lt: createVectorInstruction(0x49),
  le: createVectorInstruction(0x4b),
  ceil: createVectorInstruction(0x74),
  floor: createVectorInstruction(0x75),
  trunc: createVectorInstruction(0x7a),
  abs: createVectorInstruction(0xec),
  neg: createVectorInstruction(0xed),
  sqrt: createVectorInstruction(0xef),
  add: createVectorInstruction(0xf0),
  sub: createVectorInstruction(0xf1),
  mul: createVectorInstruction(0xf2),
  div: createVectorInstruction(0xf3),
  min: createVectorInstruction(0xf4),
  max: createVectorInstruction(0xf5),
  /** The pseudo-minimum and pseudo-maximum: one machine instruction each. They propagate a NaN in the first operand. */
  pmin: createVectorInstruction(0xf6),
  pmax: createVectorInstruction(0xf7),
  /** a b + c, and c - a b. Each rounds once if the engine has fused multiply-add, and otherwise twice. */
  multiplyAdd: (a: Bytes, b: Bytes, c: Bytes): Bytes => [a, b, MULTIPLY_UNLESS_FUSED, c, ADD_PRODUCT],
  negatedMultiplyAdd: (a: Bytes, b: Bytes, c: Bytes): Bytes => [
    [a, b, MULTIPLY_UNLESS_FUSED, NEGATE_UNLESS_FUSED],
    [c, ADD_NEGATED_PRODUCT],
  ],
  /** From the two low lanes. */
  fromInts: createVectorInstruction(0xfe),
};

export const i32x4 = { splat: createVectorInstruction(0x11), replace: createLaneInstruction(0x1c) };

export const i64x2 = {
  splat: createVectorInstruction(0x12),
  replace: createLaneInstruction(0x1e),
  /** The low 32 bits of a lane. */
  extractLow: (lane: number, operand: Bytes): Bytes => createLaneInstruction(0x1b)(2 * lane, operand),
  /** Whether a mask is false in some lane. */
  isAnyFalse: (mask: Bytes): Bytes => [createVectorInstruction(0xc4)(mask), i32.const(3), 0x47],
  shl: createVectorInstruction(0xcb),
  shrUnsigned: createVectorInstruction(0xcd),
  add: createVectorInstruction(0xce),
  sub: createVectorInstruction(0xd1),
};

export const v128 = {
  load: createMemoryInstruction([0xfd, 0x00], 3),
  store: createMemoryInstruction(new Fence([0xfd, 0x0b]), 3),
  /** Eight bytes, into the low half. */
  loadLow: createMemoryInstruction([0xfd, 0x5d], 2),
  /** One real, into both lanes. */
  loadSplat: createMemoryInstruction([0xfd, 0x0a], 3),
  /** Two reals from two addresses. */
  gather: (first: [offset: number, base: Bytes], second: [offset: number, base: Bytes]): Bytes => [
    createMemoryInstruction([0xfd, 0x57], 3)(...second, createMemoryInstruction([0xfd, 0x5d], 3)(...first)),
    1,
  ],
  not: createVectorInstruction(0x4d),
  and: createVectorInstruction(0x4e),
  andNot: createVectorInstruction(0x4f),
  or: createVectorInstruction(0x50),
  /** Takes the values for true and for false, then the mask, whose lanes are all ones or all zeros. */
  select: createInstruction(...encodeAlternatives([0xfd, 0xd2, 0x00], [0xfd, 0x8c, 0x02])),
};

export const control = {
  trap: 0x00,
  select: createInstruction(0x1b),
  if: (test: Bytes, thenCode: Bytes, elseCode?: Bytes): Bytes => [
    test,
    IF,
    0x40,
    thenCode,
    elseCode === undefined ? [] : [ELSE, elseCode],
    END,
  ],
  /** The engine moves `thenCode`, and the spills that it needs, out of the likely path. */
  unlikelyIf: (test: Bytes, thenCode: Bytes): Bytes => [test, UNLIKELY_IF, 0x40, thenCode, END],
  /** Unlike `select`, it evaluates only the selected operand. */
  unlikelyIfValue: (test: Bytes, type: ValueType, thenCode: Bytes, elseCode: Bytes): Bytes => [
    [test, UNLIKELY_IF, type],
    [thenCode, ELSE, elseCode, END],
  ],
  /** An inverted loop: `test` is evaluated before the loop and after each iteration. */
  while: (test: Bytes, body: Bytes): Bytes => control.if(test, control.doWhile(body, test)),
  doWhile: (body: Bytes, test: Bytes): Bytes => [LOOP, body, test, 0x0d, 0, END_OF_LOOP],
  call: (index: Bytes, ...args: Bytes[]): Bytes => [args, CALL, index],
  /** A call of a function that has no side effects, and so is not a fence. */
  pureCall: (index: Bytes, ...args: Bytes[]): Bytes => [args, CALL.code, index],
};

export class Local {
  readonly get: Bytes = this;

  /** A scratch local belongs to a repeated code sequence, such as an inline `exp`. */
  constructor(
    readonly index: number,
    readonly type: ValueType,
    readonly isScratch = false,
  ) {}

  set(value: Bytes): Bytes {
    return new Assignment(this, value);
  }
}

export class Assignment {
  constructor(
    readonly local: Local,
    readonly value: Bytes,
  ) {}
}

/** The parameters and locals of one function. */
export class Locals {
  readonly parameters: Local[];
  private readonly types: ValueType[] = [];

  constructor(readonly parameterTypes: readonly ValueType[]) {
    this.parameters = parameterTypes.map((type, index) => new Local(index, type));
  }

  get count(): number {
    return this.parameters.length + this.types.length;
  }

  add(type: ValueType, isScratch = false): Local {
    const local = new Local(this.count, type, isScratch);
    this.types.push(type);
    return local;
  }

  encodeDeclarations(): Bytes {
    const runs: [length: number, type: ValueType][] = [];
    for (const type of this.types)
      if (runs.at(-1)?.[1] === type) runs.at(-1)![0]++;
      else runs.push([1, type]);
    return encodeList(runs.map(([length, type]) => [encodeUnsigned(length), type]));
  }
}

export interface FunctionCode {
  readonly locals: Locals;
  readonly results: readonly ValueType[];
  readonly body: Bytes;
  /** True if `body` is only bytes, which address `locals` by index. */
  readonly isPacked?: boolean;
}
