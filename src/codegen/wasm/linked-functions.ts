// Copies functions that the build has compiled from TypeScript (see scripts/assemblyscript) into a program's module.
// They have no globals or static data, so only their calls are relocated.
import type { Assembler } from "./assembler.js";
import { control, Locals, type Bytes, type ValueType } from "./encoding.js";

export interface Signature {
  readonly parameters: readonly ValueType[];
  readonly results: readonly ValueType[];
}

/** In `code`, a string is instructions in hexadecimal, and a number is a call of the function with that index. */
export type LinkedFunction = Signature &
  (
    | { readonly importName: string }
    | { readonly locals: readonly ValueType[]; readonly code: readonly (string | number)[] }
  );

export interface LinkedLibrary {
  readonly functions: readonly LinkedFunction[];
  /** Indices into `functions`. */
  readonly exports: Readonly<Record<string, number | undefined>>;
}

/** One copy of a library, whose imports other than `Math` are replaced by the instructions that `imports` emit. */
export interface LibraryInstance {
  readonly library: LinkedLibrary;
  /** Distinguishes this copy from the others in the module. */
  readonly key: string;
  readonly imports: Readonly<Record<string, () => Bytes>>;
}

/** Returns the index of an export in the module. The first request adds it, with the functions that it calls. */
export function linkFunction(assembler: Assembler, { library, key, imports }: LibraryInstance, name: string): Bytes {
  const emitCall = (index: number): Bytes => {
    const callee = library.functions[index];
    return ("importName" in callee && imports[callee.importName]?.()) || control.pureCall(getIndex(index));
  };
  const getIndex = (index: number): Bytes => {
    const definition = library.functions[index];
    const { parameters, results } = definition;
    if ("importName" in definition)
      return assembler.importFunction("math", definition.importName.slice("Math.".length), parameters, results);
    return assembler.defineFunction(`${key} ${index}`, () => {
      const locals = new Locals(parameters);
      for (const type of definition.locals) locals.add(type);
      const body = definition.code.map((part) =>
        typeof part === "string" ? [...Uint8Array.fromHex(part)] : emitCall(part),
      );
      return { locals, results, body, isPacked: true };
    });
  };
  return getIndex(library.exports[name]!);
}
