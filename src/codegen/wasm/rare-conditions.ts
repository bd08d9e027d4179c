// Compiles a condition that is rarely true, such as a failed check or guard, to short-circuit branches with hints.
//
// Its comparisons are emitted again where they are tested. Their scheduled copies are then usually unread, and dropped.
import type { Node } from "../../ir/node.js";
import { control, I32, i32, type Bytes } from "./encoding.js";
import type { FunctionContext } from "./function-context.js";
import { emitScalarOperation } from "./scalar-operations.js";

/** A larger condition is read from its local, since it may share subexpressions. */
const MAX_DEPTH = 6;

/** Returns the value of `condition`, or of its negation. `isInCurrentLoop` is false for a node that has been hoisted. */
export function emitRareCondition(
  context: FunctionContext,
  isInCurrentLoop: (node: Node) => boolean,
  condition: Node,
  isNegated: boolean,
): Bytes {
  const emitValue = (node: Node): Bytes =>
    ["lt", "le", "eq", "abs"].includes(node.op) && isInCurrentLoop(node)
      ? emitScalarOperation(context, node, node.args.map(emitValue))
      : context.getValue(node);
  const emitTest = (node: Node, negates: boolean, depth: number): Bytes => {
    const { op, args } = node;
    if (!["not", "and", "or"].includes(op) || depth > MAX_DEPTH || !isInCurrentLoop(node))
      return negates ? i32.eqz(emitValue(node)) : emitValue(node);
    if (op === "not") return emitTest(args[0], !negates, depth);
    const [a, b] = args.map((arg) => emitTest(arg, negates, depth + 1));
    if ((op === "or") !== negates) return control.unlikelyIfValue(a, I32, i32.const(1), b);
    // A check's exemption, such as an empty loop, precedes its condition and is seldom true.
    return op === "or"
      ? control.unlikelyIfValue(b, I32, a, i32.const(0))
      : control.unlikelyIfValue(a, I32, b, i32.const(0));
  };
  return emitTest(condition, isNegated, 0);
}
