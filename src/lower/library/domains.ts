// Checks that every element of an argument is in a domain.
import type { Node } from "../../ir/node.js";
import { and, ge, gt, isFiniteReal, isNaNReal, le, lt, not } from "../../ir/operators.js";
import { toOneBased, type Emitter } from "../emitter.js";
import type { Tensor } from "../value.js";

/** Each key completes the message "x is 1, but must be ...". */
const DOMAINS = {
  "a number": (x: Node) => not(isNaNReal(x)),
  finite: isFiniteReal,
  positive: (x: Node) => gt(x, 0),
  "positive and finite": (x: Node) => and(gt(x, 0), lt(x, Infinity)),
  "zero or more": (x: Node) => ge(x, 0),
  "finite and zero or more": (x: Node) => and(ge(x, 0), lt(x, Infinity)),
  "from 0 to 1": (x: Node) => and(ge(x, 0), le(x, 1)),
};
export type Domain = keyof typeof DOMAINS;

/** Rejects unless every element is in the domain. */
export function checkElements(emitter: Emitter, name: string, values: Tensor, domain: Domain): void {
  emitter.forEach(values, (...indices) => {
    const value = values.at(...indices);
    emitter.checkValue(DOMAINS[domain](value), name, toOneBased(indices), value, domain);
  });
}
