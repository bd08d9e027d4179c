// Splits a WebAssembly module into functions that the compiler can copy into a program's module.
import type { LinkedFunction, LinkedLibrary, Signature } from "../../src/codegen/wasm/linked-functions.js";
import { skipInstruction, Transcoder } from "../../src/platform/node/memory64.js";

const [TYPES, IMPORTS, FUNCTIONS, EXPORTS, CODE] = [1, 2, 3, 7, 10];
const HEADER_BYTES = 8;
const FUNCTION_KIND = 0;
const CALL = 0x10;

function readBytes(reader: Transcoder): Uint8Array {
  const length = reader.skipVector();
  return reader.input.subarray(reader.position - length, reader.position);
}

const readName = (reader: Transcoder): string => new TextDecoder().decode(readBytes(reader));

function readBody(reader: Transcoder): { locals: number[]; code: (string | number)[] } {
  const locals = Array.from({ length: reader.readUnsigned() }, () =>
    Array<number>(reader.readUnsigned()).fill(reader.readByte()),
  ).flat();
  const { input } = reader;
  const code: (string | number)[] = [];
  let start = reader.position;
  while (!reader.isAtEnd) {
    if (input[reader.position] !== CALL) skipInstruction(reader);
    else {
      code.push(input.subarray(start, reader.position++).toHex(), reader.readUnsigned());
      start = reader.position;
    }
  }
  // The assembler adds the final `end`.
  return { locals, code: [...code, input.subarray(start, -1).toHex()] };
}

export function splitModule(bytes: Uint8Array): LinkedLibrary {
  const signatures: Signature[] = [];
  const typeIndices: number[] = [];
  const functions: LinkedFunction[] = [];
  const exports: Record<string, number> = {};
  const itemReaders: Record<number, ((section: Transcoder, index: number) => unknown) | undefined> = {
    [TYPES](section) {
      section.position++;
      signatures.push({ parameters: [...readBytes(section)], results: [...readBytes(section)] });
    },
    [IMPORTS](section) {
      const [, name, kind, index] = [readName(section), readName(section), section.readByte(), section.readUnsigned()];
      if (kind === FUNCTION_KIND) functions.push({ ...signatures[index], importName: name });
      else section.readUnsigned();
    },
    [FUNCTIONS]: (section) => typeIndices.push(section.readUnsigned()),
    [EXPORTS](section) {
      const [name, kind, index] = [readName(section), section.readByte(), section.readUnsigned()];
      if (kind === FUNCTION_KIND) exports[name] = index;
    },
    [CODE]: (section, index) =>
      functions.push({ ...signatures[typeIndices[index]], ...readBody(new Transcoder(readBytes(section))) }),
  };
  const module = new Transcoder(bytes);
  module.position = HEADER_BYTES;
  while (!module.isAtEnd) {
    const id = module.readByte();
    const [section, readItem] = [new Transcoder(readBytes(module)), itemReaders[id]];
    if (!readItem) throw new Error(`Linked code may have no globals, tables or static data, but has section ${id}.`);
    for (let index = 0, count = section.readUnsigned(); index < count; index++) readItem(section, index);
  }
  return { functions, exports };
}
