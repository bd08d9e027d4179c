// Loads a program's WebAssembly: the same procedures as its TypeScript, compiled from the same IR.
import type { ModelCode } from "./model-code.js";
import type { Heap, Procedure } from "./heap.js";
import { linkPrintImport } from "./line-printer.js";
import { compileModule } from "./wasm-backend.js";
import { RNG_STATE_SLOT } from "../abi/heap-layout.js";
import { ALTERNATIVE_BYTES, BASE, FIRST_ALTERNATIVE, FIRST_CARRY, FIRST_DIGIT } from "../abi/wasm-text.js";

export type WasmEntry = (captured: number, propto: boolean, jacobian: boolean) => number;

export interface LinkedWasm {
  /** By entry name. */
  readonly entries: Readonly<Record<string, WasmEntry | undefined>>;
  readonly callbacks: readonly Procedure[];
  /** NaN if any of `count` reals is. `count` must be at least 8. */
  readonly sumReals: (byteAddress: number, count: number) => number;
}

/** A module whose one function is `unreachable f64x2.relaxed_madd drop`. */
const RELAXED_SIMD_PROBE = [
  0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, 3, 2, 1, 0, 10, 9, 1, 7, 0, 0, 253, 135, 2, 26, 11,
];

function decodeWasmText(text: string): Uint8Array<ArrayBuffer> {
  const hasRelaxedSimd = WebAssembly.validate(Uint8Array.from(RELAXED_SIMD_PROBE));
  const bytes = new Uint8Array(text.length);
  let length = 0;
  let carry = 0;
  for (let k = 0; k < text.length; k++) {
    const code = text.charCodeAt(k);
    if (code < FIRST_DIGIT) carry = BASE * (code - FIRST_CARRY + 1);
    else {
      const value = carry + code - FIRST_DIGIT;
      bytes[length++] =
        value < FIRST_ALTERNATIVE ? value : ALTERNATIVE_BYTES[value - FIRST_ALTERNATIVE][Number(hasRelaxedSimd)];
      carry = 0;
    }
  }
  return bytes.subarray(0, length);
}

export const compileWasmText = (text: string): WebAssembly.Module => compileModule(decodeWasmText(text));

export function loadWasm(text: string | undefined): ModelCode["wasm"] {
  return text === undefined ? undefined : { text, module: compileWasmText(text) };
}

/** Makes a generator that has no WebAssembly draw from WebAssembly's stream. */
const bindGenerator =
  (heap: Heap, generator: (...args: unknown[]) => number) =>
  (...args: number[]): number => {
    heap.rng.state = [...heap.ints.subarray(RNG_STATE_SLOT, RNG_STATE_SLOT + 4)];
    const draw = generator(heap.rng, ...args);
    heap.storeRngState();
    return draw;
  };

export function linkWasm(module: WebAssembly.Module, heap: Heap, library: object): LinkedWasm {
  const imports: Record<string, WebAssembly.ModuleImports> = { heap: { memory: heap.memory! } };
  for (const { module: group, name, kind } of WebAssembly.Module.imports(module)) {
    if (kind !== "function") continue;
    const implementation = Reflect.get(group === "math" ? Math : library, name) as (...args: unknown[]) => number;
    (imports[group] ??= {})[name] =
      group === "primitive"
        ? implementation.bind(null, heap)
        : group === "print"
          ? linkPrintImport(heap, name)
          : group === "random"
            ? bindGenerator(heap, implementation)
            : implementation;
  }
  const { exports } = new WebAssembly.Instance(module, imports);
  const callbacks: Procedure[] = [];
  // Integer keys come first, so a callback precedes the functions of its solver.
  for (const [name, exported] of Object.entries(exports)) {
    const [index, member] = name.split(".");
    if (member) Reflect.set(callbacks[Number(index)], member, exported);
    else if (/^\d+$/.test(index)) callbacks[Number(index)] = exported as Procedure;
  }
  return { entries: exports as LinkedWasm["entries"], callbacks, sumReals: exports.sumReals as LinkedWasm["sumReals"] };
}
