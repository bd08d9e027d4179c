// Elementwise functions that return ints. Broadcasting alone would compute them in reals, and not check for overflow.
import type { Node } from "../../ir/node.js";
import { and, ge, le, max, neg, toInt } from "../../ir/operators.js";
import { toOneBased } from "../emitter.js";
import { applyFormula } from "../formulas/call.js";
import { applyElementwise, getResultKind } from "./broadcast.js";
import type { LibraryCall, Lowerer, LowererTable } from "./call.js";

const [MIN_INT, MAX_INT] = [-(2 ** 31), 2 ** 31 - 1];

/** Lowers the int overloads of a function whose `computeValue` may return a real. Messages refer to that as `name`. */
const createCheckedIntLowerer =
  (name: string, computeValue: (call: LibraryCall, elements: Node[]) => Node): Lowerer =>
  (call) => {
    if (getResultKind(call) !== "int") return undefined;
    const results = applyElementwise(call, (elements, indices) => {
      const x = computeValue(call, elements);
      if (x.kind === "int") return x;
      const isInRange = and(ge(x, MIN_INT), le(x, MAX_INT));
      call.emitter.checkValue(isInRange, name, toOneBased(indices), x, `from ${MIN_INT} to ${MAX_INT}`);
      return toInt(x);
    });
    return call.emitter.materialize(results);
  };

const lowerFactorial = createCheckedIntLowerer("the result", ({ emitter, name }, elements) =>
  applyFormula(emitter, name, elements),
);

export const integers: LowererTable = {
  abs: (call) => (getResultKind(call) === "int" ? applyElementwise(call, ([x]) => max(x, neg(x))) : undefined),
  to_int: createCheckedIntLowerer("x", (_, [x]) => x),
  falling_factorial: lowerFactorial,
  rising_factorial: lowerFactorial,
};
