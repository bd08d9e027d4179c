// Calls of generators. They advance the stream whose state is in the heap's header.
import { RNG_STATE_SLOT } from "../../abi/heap-layout.js";
import type { Assembler } from "./assembler.js";
import { control, F64, i32, type Bytes } from "./encoding.js";
import { linkFunction } from "./linked-functions.js";
import { LIBRARY } from "./random.generated.js";
import { callScalarMath } from "./math-functions.js";

export function emitRandomCall(assembler: Assembler, name: string, args: readonly Bytes[]): Bytes {
  if (LIBRARY.exports[name] !== undefined) {
    const imports = { estimateExp: (): Bytes => callScalarMath(assembler, { op: "exp", isFused: false }, []) };
    const index = linkFunction(assembler, { library: LIBRARY, key: "random", imports }, name);
    return control.call(index, i32.const(4 * RNG_STATE_SLOT), ...args);
  }
  const parameters = args.map(() => F64);
  return control.call(assembler.importFunction("random", name, parameters, [F64]), ...args);
}
