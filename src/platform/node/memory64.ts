// Converts a WebAssembly module that imports one 32-bit memory to one that imports a 64-bit memory.
//
// The code still computes addresses as i32. Each is zero-extended just before the instruction that takes it, so results
// and traps are the same. Operands above the address on the stack wait in scratch locals:
//
//   f64.store   ->   local.set $f64; i64.extend_i32_u; local.get $f64; f64.store
//
// The encodings are those of the WebAssembly 3.0 specification, chapter 5. Exceptions and GC types are not supported.

const [I32, I64, F32, F64, V128] = [0x7f, 0x7e, 0x7d, 0x7c, 0x7b];
const [END, LOCAL_GET, LOCAL_SET, I32_CONST, I64_CONST, WRAP, EXTEND] = [0x0b, 0x20, 0x21, 0x41, 0x42, 0xa7, 0xad];
const [TYPE_SECTION, IMPORT_SECTION, FUNCTION_SECTION, CODE_SECTION, DATA_SECTION] = [1, 2, 3, 10, 11];
const [FUNCTION_IMPORT, MEMORY_IMPORT, GLOBAL_IMPORT] = [0, 2, 3];
const [HAS_MAXIMUM_FLAG, MEMORY64_FLAG] = [1, 4];
const HEADER_BYTES = 8;
/** The types of the locals that are appended to each function. */
const SCRATCH_TYPES = [I32, I64, F32, F64, V128, I32];
const SECOND_I32_INDEX = 5;
/** The value types of the stores, from opcode 0x36. */
const STORE_TYPES = [I32, I64, F32, F64, I32, I32, I64, I64, I64];

function encodeUnsigned(value: number): number[] {
  return value < 128 ? [value] : [(value % 128) | 128, ...encodeUnsigned(Math.floor(value / 128))];
}

const isInRange = (value: number, min: number, max: number): boolean => value >= min && value <= max;

function throwUnsupported(feature: string, code: number): never {
  throw new Error(`convertToMemory64 does not support ${feature} 0x${code.toString(16)}.`);
}

/** Reads `input` in order. What it reads is copied to the output, unless it is discarded. */
export class Transcoder {
  position = 0;
  private copiedLength = 0;
  private readonly output: number[] = [];

  constructor(readonly input: Uint8Array) {}

  get isAtEnd(): boolean {
    return this.position >= this.input.length;
  }

  readByte(): number {
    return this.input[this.position++];
  }

  /** LEB128. It also skips a signed number. */
  readUnsigned(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.readByte();
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  /** Skips a vector of bytes, and returns its length. */
  skipVector(): number {
    const length = this.readUnsigned();
    this.position += length;
    return length;
  }

  /** Replaces the input from `start` to `end` with `bytes`. Calls must be in order of `start`. */
  splice(start: number, end: number, bytes: Iterable<number>): void {
    while (this.copiedLength < start) this.output.push(this.input[this.copiedLength++]);
    for (const byte of bytes) this.output.push(byte);
    this.copiedLength = end;
  }

  /** Converts a section or a function body, and corrects the length that precedes it. */
  convertSized(convert: (content: Transcoder) => void): void {
    const start = this.position;
    const length = this.skipVector();
    const content = new Transcoder(this.input.subarray(this.position - length, this.position));
    convert(content);
    const bytes = content.finish();
    this.splice(start, this.position, encodeUnsigned(bytes.length).concat(bytes));
  }

  finish(): number[] {
    this.splice(this.input.length, this.input.length, []);
    return this.output;
  }
}

/** Converts one instruction. `firstScratch` is the index of the first scratch local. */
function convertInstruction(code: Transcoder, firstScratch: number): void {
  const start = code.position;
  const insertBefore = (...bytes: number[]): void => code.splice(start, start, bytes);
  const setScratch = (index: number): number[] => [LOCAL_SET, ...encodeUnsigned(firstScratch + index)];
  const getScratch = (index: number): number[] => [LOCAL_GET, ...encodeUnsigned(firstScratch + index)];
  const convertAccess = (valueType?: number): void => {
    if (valueType === undefined) insertBefore(EXTEND);
    else {
      const index = SCRATCH_TYPES.indexOf(valueType);
      insertBefore(...setScratch(index), EXTEND, ...getScratch(index));
    }
    // The alignment and the offset.
    code.readUnsigned();
    code.readUnsigned();
  };

  const opcode = code.readByte();
  if (isInRange(opcode, 0x28, 0x35)) convertAccess();
  else if (isInRange(opcode, 0x36, 0x3e)) convertAccess(STORE_TYPES[opcode - 0x36]);
  else if (opcode === 0x3f || opcode === 0x40) {
    // memory.size, memory.grow
    if (opcode === 0x40) insertBefore(EXTEND);
    code.readUnsigned();
    code.splice(code.position, code.position, [WRAP]);
  } else if (opcode === 0xfc) {
    const operation = code.readUnsigned();
    if (operation === 10 || operation === 11) {
      // memory.copy takes two addresses and a length, and memory.fill an address, a byte and a length.
      const isCopy = operation === 10;
      insertBefore(
        ...[...setScratch(SECOND_I32_INDEX), ...setScratch(0), EXTEND],
        ...[...getScratch(0), ...(isCopy ? [EXTEND] : []), ...getScratch(SECOND_I32_INDEX), EXTEND],
      );
      code.position += isCopy ? 2 : 1;
    } else if (operation > 7) throwUnsupported("opcode 0xfc", operation);
  } else if (opcode === 0xfd) {
    const operation = code.readUnsigned();
    const isLaneAccess = isInRange(operation, 84, 91);
    if (operation <= 10 || operation === 92 || operation === 93) convertAccess();
    else if (operation === 11 || isLaneAccess) convertAccess(V128);
    // v128.const and i8x16.shuffle have 16 bytes, and the instructions on one lane have its index.
    if (operation === 12 || operation === 13) code.position += 16;
    else if (isInRange(operation, 21, 34) || isLaneAccess) code.position++;
  } else skipImmediates(code, opcode);
}

export function skipInstruction(code: Transcoder): void {
  convertInstruction(code, 0);
}

/** block, loop, if; br, br_if; call, return_call; locals and globals; integer constants. */
const ONE_IMMEDIATE = new Set([2, 3, 4, 0x0c, 0x0d, 0x10, 0x12, 0x20, 0x21, 0x22, 0x23, 0x24, I32_CONST, I64_CONST]);
/** unreachable, nop, else, end, return, drop, select. */
const NO_IMMEDIATE = new Set([0, 1, 5, END, 0x0f, 0x1a, 0x1b]);
const [BR_TABLE, CALL_INDIRECT, TYPED_SELECT, F32_CONST, F64_CONST] = [0x0e, 0x11, 0x1c, 0x43, 0x44];

function skipImmediates(code: Transcoder, opcode: number): void {
  const isNumeric = isInRange(opcode, 0x45, 0xc4);
  if (isNumeric || NO_IMMEDIATE.has(opcode)) return;
  if (ONE_IMMEDIATE.has(opcode)) code.readUnsigned();
  else if (opcode === F32_CONST) code.position += 4;
  else if (opcode === F64_CONST) code.position += 8;
  else if (opcode === TYPED_SELECT) code.skipVector();
  else if (opcode === BR_TABLE || opcode === CALL_INDIRECT)
    for (let count = opcode === BR_TABLE ? code.readUnsigned() + 1 : 2; count > 0; count--) code.readUnsigned();
  else throwUnsupported("opcode", opcode);
}

function convertBody(body: Transcoder, parameterCount: number): void {
  const groupCount = body.readUnsigned();
  body.splice(0, body.position, encodeUnsigned(groupCount + SCRATCH_TYPES.length));
  let localCount = parameterCount;
  for (let group = 0; group < groupCount; group++, body.position++) localCount += body.readUnsigned();
  body.splice(
    body.position,
    body.position,
    SCRATCH_TYPES.flatMap((type) => [1, type]),
  );
  while (!body.isAtEnd) convertInstruction(body, localCount);
}

function convertImport(section: Transcoder): void {
  section.skipVector();
  section.skipVector();
  const kind = section.readByte();
  if (kind === FUNCTION_IMPORT) section.readUnsigned();
  else if (kind === GLOBAL_IMPORT) section.position += 2;
  else if (kind === MEMORY_IMPORT) {
    const flags = section.readByte();
    section.splice(section.position - 1, section.position, [flags | MEMORY64_FLAG]);
    section.readUnsigned();
    if (flags & HAS_MAXIMUM_FLAG) section.readUnsigned();
  } else throwUnsupported("import kind", kind);
}

function convertDataSegment(section: Transcoder): void {
  const mode = section.readByte();
  if (mode !== 0 || section.readByte() !== I32_CONST) throwUnsupported("data segment mode", mode);
  section.splice(section.position - 1, section.position, [I64_CONST]);
  section.readUnsigned();
  section.position++;
  section.skipVector();
}

export function convertToMemory64(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
  const parameterCounts: number[] = [];
  const typeIndices: number[] = [];
  const itemConverters: Record<number, ((section: Transcoder, index: number) => void) | undefined> = {
    [TYPE_SECTION](section) {
      section.position++;
      parameterCounts.push(section.skipVector());
      section.skipVector();
    },
    [IMPORT_SECTION]: convertImport,
    [FUNCTION_SECTION]: (section) => typeIndices.push(section.readUnsigned()),
    [CODE_SECTION]: (section, index) =>
      section.convertSized((body) => convertBody(body, parameterCounts[typeIndices[index]])),
    [DATA_SECTION]: convertDataSegment,
  };
  const module = new Transcoder(bytes);
  module.position = HEADER_BYTES;
  while (!module.isAtEnd) {
    const convertItem = itemConverters[module.readByte()];
    module.convertSized((section) => {
      if (convertItem)
        for (let index = 0, count = section.readUnsigned(); index < count; index++) convertItem(section, index);
    });
  }
  return Uint8Array.from(module.finish());
}
