// Lets generated code pass `noUnusedLocals` and `noUnusedParameters`, which the templates of web projects turn on.
import { ts } from "ts-morph";

/** A property name or the target of an assignment is not a read. */
function isRead(name: ts.Identifier): boolean {
  const { parent } = name;
  if (ts.isPropertyAccessExpression(parent) || ts.isPropertyAssignment(parent)) return parent.name !== name;
  return !(ts.isBinaryExpression(parent) && parent.left === name && ts.isExpressionStatement(parent.parent));
}

/**
 * Puts `_` before each parameter that nothing reads, and `void x;` after each such variable. In generated code no name
 * shadows another, so a name means its latest declaration, and no type checker is needed.
 */
export function markUnusedNames(code: string): string {
  const latest = new Map<string, ts.Identifier>();
  const unread = new Set<ts.Identifier>();
  const visit = (node: ts.Node): void => {
    if (!ts.isIdentifier(node)) return ts.forEachChild(node, visit);
    const { parent } = node;
    if (
      (ts.isVariableDeclaration(parent) || ts.isParameter(parent) || ts.isBindingElement(parent)) &&
      parent.name === node
    ) {
      latest.set(node.text, node);
      unread.add(node);
    } else if (isRead(node)) unread.delete(latest.get(node.text)!);
  };
  visit(ts.createSourceFile("build.ts", code, ts.ScriptTarget.Latest, true));

  const insertions = Array.from(unread, (name) =>
    ts.isParameter(name.parent)
      ? { position: name.getStart(), text: "_" }
      : { position: ts.findAncestor(name, ts.isVariableStatement)!.end, text: `\nvoid ${name.text};` },
  ).sort((a, b) => a.position - b.position);
  const segments = insertions.map(({ position, text }, k) => code.slice(insertions[k - 1]?.position, position) + text);
  return segments.join("") + code.slice(insertions.at(-1)?.position);
}
