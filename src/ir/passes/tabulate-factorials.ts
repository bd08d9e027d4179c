// Looks up the log factorials that `precompute` has left, as in a series whose length depends on a parameter:
//
//   while (...) ... lgamma(k) ...    =>    setup: for (i < 1024) table[i] = lgamma(i);  body: while (...) ... table[k] ...
//
// An int outside the table still calls `lgamma`, so every value is unchanged.
import { Builder } from "../builder.js";
import { int, isConstant, visitNodes, type Node } from "../node.js";
import { add, and, callSpecial, fastPath, le, load, lt, max, min, toReal } from "../operators.js";
import { Rewriter } from "../rewriter.js";
import { collectOperands, createHeapVariable, type Block } from "../statement.js";

const TABLE_LENGTH = 1024;

/** Returns the int k if `node` is lgamma(k). A formula adds 1 to its count as a real. */
function matchIntArgument({ op, callee, args: [x] }: Node): Node | undefined {
  if (op !== "special" || callee !== "lgamma") return undefined;
  if (x.op === "toReal") return x.args[0];
  return x.op === "add" && isConstant(x.args[0], 1) && x.args[1].op === "toReal"
    ? add(x.args[1].args[0], 1)
    : undefined;
}

class FactorialTabulator extends Rewriter {
  constructor(private readonly table: Node) {
    super();
  }

  protected override rewriteOperation(original: Node, args: Node[]): Node {
    const node = super.rewriteOperation(original, args);
    const k = matchIntArgument(node);
    if (!k) return node;
    const element = load("real", add(this.table, max(min(k, TABLE_LENGTH - 1), 0)));
    return fastPath(and(le(0, k), lt(k, TABLE_LENGTH)), element, "lgamma", node.args);
  }
}

export function tabulateFactorials(body: Block): { setup: Block; body: Block } {
  let hasFactorial = false;
  visitNodes(collectOperands(body), (node) => (hasFactorial ||= matchIntArgument(node) !== undefined));
  if (!hasFactorial) return { setup: [], body };
  const setup = new Builder();
  const variable = createHeapVariable("logGammas", "real");
  const table = setup.reserve(variable, int(TABLE_LENGTH));
  setup.loop(TABLE_LENGTH, (k) => setup.write(variable, callSpecial("lgamma", [toReal(k)]), add(table, k)));
  return { setup: setup.finish(), body: new FactorialTabulator(table).run(body) };
}
