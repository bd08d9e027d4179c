// Which variables the value of an expression may depend on, regardless of the order of statements.
import { getAssignedSymbols } from "../tree-queries.js";
import type { Call, Expression, TypedProgram, VariableSymbol } from "../typed-tree.js";
import { containsNode, getSubexpressions, visitProgram } from "../visitor.js";

/** These depend only on the sizes of their argument. */
const SIZE_FUNCTIONS = new Set(["size", "rows", "cols", "dims", "num_elements"]);

export class DependencyGraph {
  /** The expressions that are assigned to each variable, or passed for each argument of a function. */
  private readonly values = new Map<VariableSymbol, Expression[]>();

  constructor(program: TypedProgram) {
    const addValue = (symbol: VariableSymbol, value: Expression): void =>
      void this.values.getOrInsert(symbol, []).push(value);
    const addCall = ({ callee, args }: Call): void => {
      if (callee.kind === "user") callee.definition.parameters.forEach((symbol, k) => addValue(symbol, args[k]));
    };
    visitProgram(program, {
      expression: (node) => void (node.kind === "call" && addCall(node)),
      statement(node) {
        if (node.kind === "declare" && node.value) addValue(node.symbol, node.value);
        else if (node.kind === "assign")
          for (const symbol of getAssignedSymbols(node.target)) addValue(symbol, node.value);
        else if (node.kind === "foreach") addValue(node.symbol, node.container);
        else if (node.kind === "call") addCall(node);
        else if (node.kind === "tilde") addCall(node.density);
      },
    });
  }

  findSources(expressions: readonly Expression[]): Set<VariableSymbol> {
    const sources = new Set<VariableSymbol>();
    const addSources = (node: Expression): void => {
      if (node.kind === "variable") sources.add(node.symbol);
      else if (!(node.kind === "call" && node.callee.kind === "library" && SIZE_FUNCTIONS.has(node.callee.name)))
        getSubexpressions(node).forEach(addSources);
    };
    expressions.forEach(addSources);
    for (const symbol of sources) this.values.get(symbol)?.forEach(addSources);
    return sources;
  }

  /** Whether `expression`, or a value that it depends on, contains a call that satisfies `predicate`. */
  dependsOnCall(expression: Expression, predicate: (call: Call) => boolean): boolean {
    return [
      expression,
      ...this.findSources([expression])
        .values()
        .flatMap((symbol) => this.values.get(symbol) ?? []),
    ].some((value) => containsNode(value, { expression: (node) => node.kind === "call" && predicate(node) }));
  }
}
