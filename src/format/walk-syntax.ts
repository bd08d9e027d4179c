// Post-order traversal of the syntax tree.
import type * as Syntax from "../parser/syntax-tree.js";

/** Calls `visit` on each object of the syntax tree `root`, in post-order. Arrays and spans are not nodes. */
export function walkSyntax<Node>(root: object, visit: (node: Node, parent: Node) => void, parent = root): void {
  const isList = Array.isArray(root);
  for (const [key, child] of Object.entries(root))
    if (typeof child === "object" && key !== "span") walkSyntax(child, visit, isList ? parent : root);
  if (!isList) visit(root as Node, parent as Node);
}

/** Syntax tree nodes. Those without a `kind` are distinguished by their fields. */
export type SyntaxNode =
  | Syntax.Expression
  | Syntax.Statement
  | Syntax.SizedType
  | Syntax.UnsizedType
  | Syntax.Index
  | ((Syntax.FunctionDefinition | Syntax.Parameter | Syntax.Declarator | Syntax.Block) & { readonly kind?: undefined });
