// Bounds the degree of a value as a polynomial in some inputs. The degree of a non-polynomial is Infinity.
import { visitNodes, type Node } from "../node.js";
import { matchFinitenessTest } from "../operators.js";
import { getOperands, walkStatements, type Block, type Variable } from "../statement.js";

/** Returns the degree of a node from the degrees of its operands. */
export function computeDegree({ op }: Node, operandDegrees: number[]): number {
  const [a, b] = operandDegrees;
  const maxDegree = Math.max(0, ...operandDegrees);
  if (op === "mul") return a + b;
  const isLinear =
    op === "add" || op === "sub" || op === "neg" || (op === "div" && b === 0) || (op === "select" && a === 0);
  return isLinear || maxDegree === 0 ? maxDegree : Infinity;
}

/**
 * Propagates `inputDegrees` through `body` to a fixed point, and returns a function that gives each value's degree, up
 * to 2. Returns undefined if an input affects control flow, an address, or a check other than a finiteness test.
 */
export function analyzeDegrees(
  body: Block,
  inputDegrees: ReadonlyMap<Node, number>,
): ((node: Node) => number) | undefined {
  const variableDegrees = new Map<Variable, number>();
  for (;;) {
    const degrees = new Map(inputDegrees);
    const recordDegree = (node: Node): void =>
      void degrees.set(
        node,
        computeDegree(
          node,
          node.args.map((arg) => degrees.get(arg)!),
        ),
      );
    const getDegree = (root: Node): number => (
      visitNodes([root], recordDegree, undefined, (node) => degrees.has(node)),
      degrees.get(root)!
    );
    let [isAnalyzable, hasChanged] = [true, false];
    walkStatements(body, (s) => {
      const finitenessTest = s.op === "check" && matchFinitenessTest(s.condition);
      const controlOperands =
        s.op === "check"
          ? finitenessTest
            ? []
            : [s.condition]
          : s.op === "write"
            ? getOperands(s).slice(0, -1)
            : getOperands(s);
      isAnalyzable &&=
        s.op !== "call" &&
        s.op !== "while" &&
        controlOperands.every((node) => getDegree(node) === 0) &&
        (!finitenessTest || getDegree(finitenessTest.value) <= 2);
      if (s.op === "read" && !inputDegrees.has(s.result)) degrees.set(s.result, variableDegrees.get(s.variable) ?? 0);
      if (s.op !== "write" || getDegree(s.value) <= (variableDegrees.get(s.variable) ?? 0)) return;
      variableDegrees.set(s.variable, getDegree(s.value) > 2 ? Infinity : getDegree(s.value));
      hasChanged = true;
    });
    if (!isAnalyzable || !hasChanged) return isAnalyzable ? getDegree : undefined;
  }
}
