// Tries the closed form of a Gaussian integral in WebAssembly, before the call of the primitive.
import { PRIMITIVES } from "../../abi/primitives.js";
import { isConstant, type Node } from "../../ir/node.js";
import { isCallback, resolveCallback, type Call } from "../../ir/statement.js";
import { IntegrandForm } from "../../support/numerics/signals.js";
import type { Linkage } from "../linkage.js";
import type { Assembler } from "./assembler.js";
import { control, i32, type Bytes } from "./encoding.js";
import { LIBRARY } from "./gaussian-integral.generated.js";
import { linkFunction } from "./linked-functions.js";
import { defineProcedure } from "./procedure.js";

/** Five scalar arguments precede `form`. The tracer's two indices and the integrand's two follow it, and then `table`. */
const FORM_INDEX = Object.keys(PRIMITIVES.integrateSmooth.parameters).indexOf("form");
const TABLE_INDEX = FORM_INDEX + 5;
const DROP = 0x1a;

/**
 * Returns `fallback`, which is the code of `call`, with the closed form before it if `call` is a Gaussian integral that
 * is not differentiated. `operands` are the values that it passes.
 */
export function addClosedForm(
  assembler: Assembler,
  linkage: Linkage,
  { callee, args }: Call,
  operands: readonly Bytes[],
  fallback: Bytes,
): Bytes {
  const isIntegral = callee.form === "primitive" && callee.name === "integrateSmooth";
  if (!isIntegral || !isConstant(args[FORM_INDEX] as Node, IntegrandForm.gaussian)) return fallback;
  const { procedure, reverse } = resolveCallback(args.findLast(isCallback)!);
  if (reverse) return fallback;
  const imports = { callIntegrand: (): Bytes => control.pureCall(defineProcedure(assembler, linkage, procedure)) };
  const index = linkFunction(
    assembler,
    { library: LIBRARY, key: `integrand ${linkage.callbacks.indexOf(procedure)}`, imports },
    "tryIntegrate",
  );
  const isClosedForm = control.call(index, ...operands.slice(0, FORM_INDEX), operands[TABLE_INDEX]);
  // Only the adjoint reads the primitive's result, which is its tape.
  return [control.if(i32.eqz(isClosedForm), [fallback, DROP]), i32.const(0)];
}
