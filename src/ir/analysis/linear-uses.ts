// Follows a scalar's value through the operations that are linear in it, to the statements that use it.
import { visitNodes, type Node } from "../node.js";
import { collectOperands, getOperands, walkStatements, type Block, type Statement } from "../statement.js";

/** Whether `node` is an affine function of those of its operands for which `isVariable` is true. */
export function isAffine({ op, args }: Node, isVariable: (node: Node) => boolean): boolean {
  if (op === "add" || op === "sub" || op === "neg") return true;
  if (op === "mul") return !args.every(isVariable);
  if (op === "div") return !isVariable(args[1]);
  return op === "select" && !isVariable(args[0]);
}

/** The def-use graph of a procedure's values. */
export class UseGraph {
  private readonly nodeUsers = new Map<Node, Node[]>();
  private readonly statementUsers = new Map<Node, Statement[]>();

  constructor(body: Block) {
    walkStatements(body, (s) => {
      for (const operand of getOperands(s)) this.statementUsers.getOrInsert(operand, []).push(s);
    });
    visitNodes(collectOperands(body), (node) => {
      for (const arg of node.args) this.nodeUsers.getOrInsert(arg, []).push(node);
    });
  }

  /**
   * Returns `source` with the nodes that depend on it, and the statements that use any of them. Returns undefined unless
   * each of those nodes is affine in the others.
   */
  findAffineUses(source: Node): { nodes: Set<Node>; statements: Statement[] } | undefined {
    const nodes = new Set([source]);
    const isDependent = (node: Node): boolean => nodes.has(node);
    for (const node of nodes)
      for (const user of this.nodeUsers.get(node) ?? []) {
        if (!isAffine(user, isDependent)) return undefined;
        nodes.add(user);
      }
    return { nodes, statements: [...nodes].flatMap((node) => this.statementUsers.get(node) ?? []) };
  }
}
