// Queries about the variables that a part of the typed tree reads and writes.
import type { Callee, Expression, Statement, VariableSymbol } from "./typed-tree.js";
import { containsNode, visitTree, type Tree } from "./visitor.js";

export const getCalleeName = (callee: Callee): string =>
  callee.kind === "user" ? callee.definition.name : callee.name;

/** Whether `tree` contains a reference to `symbol`. Declaring it is not a reference. */
export const referencesSymbol = (tree: Tree, symbol: VariableSymbol): boolean =>
  containsNode(tree, { expression: (node) => node.kind === "variable" && node.symbol === symbol });

/** The symbol of each variable reference in `tree`, in source order and with repeats. */
export function listReferencedSymbols(tree: Tree): VariableSymbol[] {
  const symbols: VariableSymbol[] = [];
  visitTree(tree, {
    expression(node) {
      if (node.kind === "variable") symbols.push(node.symbol);
    },
  });
  return symbols;
}

export const collectReferencedSymbols = (tree: Tree): Set<VariableSymbol> => new Set(listReferencedSymbols(tree));

/** The variable that `expression` is, or that it indexes or projects. */
export function getBaseSymbol(expression: Expression): VariableSymbol | undefined {
  if (expression.kind === "index" || expression.kind === "project") return getBaseSymbol(expression.base);
  return expression.kind === "variable" ? expression.symbol : undefined;
}

/** The variables that an assignment to `target` writes. */
export function getAssignedSymbols(target: Expression): VariableSymbol[] {
  if (target.kind === "tuple") return target.elements.flatMap(getAssignedSymbols);
  const symbol = getBaseSymbol(target);
  return symbol ? [symbol] : [];
}

/** The variables that any assignment within `body` writes. */
export function collectAssignedSymbols(body: Statement): Set<VariableSymbol> {
  const symbols = new Set<VariableSymbol>();
  visitTree(body, {
    statement(node) {
      if (node.kind === "assign") for (const symbol of getAssignedSymbols(node.target)) symbols.add(symbol);
    },
  });
  return symbols;
}
