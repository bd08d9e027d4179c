// Loop collapsing: turns a nest that visits a matrix in storage order into one loop, which has one remainder and one tape:
//
//   for (j < C) for (i < R) y[R * j + i] = f(x[R * j + i])    =>    for (k < R * C) y[k] = f(x[k])
//
// Always valid, since the order of the iterations is unchanged.
import { visitNodes, type Node } from "../node.js";
import { max, mul, quotient, sub } from "../operators.js";
import { createSubstitution, Rewriter } from "../rewriter.js";
import { getOperands, isCompound, walkStatements, type Block, type For } from "../statement.js";

/** Returns the inner loop of `outer` if it is the whole body, and uses the two indices only as one offset. */
function findCollapsibleLoop(outer: For): For | undefined {
  const [inner] = outer.body;
  if (outer.body.length !== 1 || inner.op !== "for" || inner.count.latestDefinitionId >= outer.start) return undefined;
  if (inner.body.some((s) => isCompound(s) || s.op === "call" || s.op === "allocate")) return undefined;
  const isInvariant = (node: Node): boolean => node.latestDefinitionId < outer.start;
  const shiftIndex = createSubstitution((node) =>
    node === inner.index ? sub(node, mul(inner.count, outer.index)) : isInvariant(node) ? node : undefined,
  );
  // A check's message may use either index, since it is computed only on failure.
  const operands = inner.body.flatMap((s) => (s.op === "check" ? [s.condition] : getOperands(s))).map(shiftIndex);
  let usesOuterIndex = false;
  visitNodes(operands, (node) => (usesOuterIndex ||= node === outer.index), undefined, isInvariant);
  const hasAccess = inner.body.some(
    (s) => (s.op === "read" || s.op === "write") && s.address && !isInvariant(s.address),
  );
  // An access bounds the product of the counts by the length of an array.
  return !usesOuterIndex && hasAccess ? inner : undefined;
}

class LoopCollapser extends Rewriter {
  protected override rewriteLoop(outer: For): void {
    const inner = findCollapsibleLoop(outer);
    if (!inner) return super.rewriteLoop(outer);
    const [outerCount, innerCount] = [outer.count, inner.count].map(this.rewriteNode);
    const copyIteration = (offset: Node): void => {
      const outerIndex = quotient(offset, innerCount);
      this.bind(outer.index, outerIndex);
      this.bind(inner.index, sub(offset, mul(innerCount, outerIndex)));
      this.rewriteBlock(inner.body);
    };
    this.builder.loop(
      mul(max(outerCount, 0), max(innerCount, 0)),
      (offset) => this.runIsolated(() => copyIteration(offset)),
      { writtenVariables: this.getWrittenVariables(outer) },
    );
  }
}

export function collapseLoops(body: Block): Block {
  let isNeeded = false;
  walkStatements(body, (s) => (isNeeded ||= s.op === "for" && findCollapsibleLoop(s) !== undefined));
  return isNeeded ? new LoopCollapser().run(body) : body;
}
