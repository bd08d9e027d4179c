// Names a value for how it is computed, such as `log_sigma` or `beta_minus_1`, where the program gives it no name.
import { getElementName } from "./linear-form.js";
import { isConstant, type Node } from "./node.js";

const MAX_NAME_LENGTH = 26;
const MAX_DEPTH = 2;

/** The word between two operands' names, and the name to use when those are missing or too long. */
const BINARY_WORDS: Partial<Record<Node["op"], [infix: string, noun: string]>> = {
  add: ["plus", "sum"],
  sub: ["minus", "difference"],
  mul: ["times", "product"],
  mulStrongZero: ["times", "product"],
  div: ["over", "quotient"],
  mod: ["mod", "remainder"],
  pow: ["pow", "power"],
  lt: ["below", "is_below"],
  le: ["at_most", "is_at_most"],
  eq: ["equals", "is_equal"],
  and: ["and", "condition"],
  or: ["or", "condition"],
};

function describeValue(node: Node, depth: number): string | undefined {
  const { op, args, value } = node;
  if (op === "constant") return Number.isInteger(value) && value >= 0 ? String(value) : undefined;
  if (node.name || op === "pinned") return node.name;
  if (op === "load") return getElementName(args[0]);
  if (op === "toReal" || op === "detach" || op === "withPartials") return describeValue(args[0], depth);
  if (depth === 0) return undefined;
  const [first, second] = args.slice(0, 2).map((arg) => describeValue(arg, depth - 1));
  if (op === "div" && isConstant(args[0], 1)) return second && `inv_${second}`;
  if (args.length === 1) return first && `${node.callee ?? op}_${first}`;
  const infix = BINARY_WORDS[op]?.[0];
  if (!infix || !first || !second) return undefined;
  if (op === "mul" && args[0] === args[1]) return `${first}_squared`;
  if (!isConstant(args[0])) return `${first}_${infix}_${second}`;
  return op === "add" || op === "mul" ? `${second}_${infix}_${first}` : undefined;
}

export function suggestValueName(node: Node): string {
  const { op, kind, args, callee } = node;
  const description = op === "constant" ? undefined : describeValue(node, MAX_DEPTH);
  if (description && (node.name || description.length <= MAX_NAME_LENGTH)) return description;
  if (kind === "bool") return BINARY_WORDS[op]?.[1] ?? "condition";
  if (op === "withPartials" || op === "detach") return suggestValueName(args[0]);
  if (op === "select") return "selected";
  return BINARY_WORDS[op]?.[1] ?? (args.length > 0 && op !== "load" ? `${callee ?? op}_value` : "value");
}
