// Separates the loop-invariant factors of a term from the rest, for `split-sums`.
import { real, type Node } from "../node.js";
import { mulStrongZero, mul, rebuildNode } from "../operators.js";

/** A linear function, which applies as well to a sum as to its terms. */
export type Scaling = (node: Node) => Node;

/** The index of the one varying operand in which the node is linear. */
export function findLinearOperand(node: Node, isVarying: (node: Node) => boolean): number | undefined {
  const [a, b, c] = node.args;
  if (node.op === "neg") return 0;
  if (node.op === "mul" || node.op === "mulStrongZero") return !isVarying(a) ? 1 : !isVarying(b) ? 0 : undefined;
  if (node.op === "div") return isVarying(b) ? undefined : 0;
  return node.op === "select" && !isVarying(a) && c === real(0) ? 1 : undefined;
}

/**
 * Splits a product into `core`, its varying factors, and `scale`, which applies its invariant factors if it has any.
 */
export function factorOut(
  node: Node,
  isVarying: (node: Node) => boolean,
  isPartial = false,
): [core: Node, scale?: Scaling] {
  const linearIndex = findLinearOperand(node, isVarying);
  const isProduct = node.op === "mul" || node.op === "mulStrongZero";
  if (node.op === "select" || (linearIndex === undefined && !isProduct)) return [node];
  const factorOperand = (k: number): [Node, Scaling?] =>
    factorOut(node.args[k], isVarying, isPartial || (node.op === "mulStrongZero" && k === 1));
  if (linearIndex !== undefined) {
    const [core, scale = (x: Node) => x] = factorOperand(linearIndex);
    // A factor of a partial keeps the strong zero: the result is zero if the sum of the adjoints is.
    if (isPartial && node.op !== "neg")
      return [core, (x) => mulStrongZero(scale(x), rebuildNode(node, node.args.with(linearIndex, real(1))))];
    return [core, (x) => rebuildNode(node, node.args.with(linearIndex, scale(x)))];
  }
  const [[a, first], [b, second]] = [factorOperand(0), factorOperand(1)];
  if (!first && !second) return [node];
  return [a === b ? mul(a, a) : rebuildNode(node, [a, b]), (x) => (second ?? ((y) => y))(first ? first(x) : x)];
}
