// Whether a loop's body can change the loop's own bound or container. The analysis is conservative: it may report a
// change that cannot happen, which costs only speed.
import { hasEffects } from "./call-graph.js";
import { collectAssignedSymbols } from "./tree-queries.js";
import type { Expression, Statement, VariableSymbol } from "./typed-tree.js";
import { containsOnlyInts } from "./types.js";
import { getSubexpressions } from "./visitor.js";

type Symbols = ReadonlySet<VariableSymbol>;

export const SIZE_FUNCTIONS = new Set(["size", "rows", "cols", "num_elements", "dims"]);

/** Whether the value of `e` may depend on the elements of a variable in `symbols`. */
function valueDependsOn(expression: Expression, symbols: Symbols): boolean {
  if (expression.kind === "variable") return symbols.has(expression.symbol);
  const isSize =
    expression.kind === "call" && expression.callee.kind === "library" && SIZE_FUNCTIONS.has(expression.callee.name);
  return getSubexpressions(expression).some((operand) => (isSize ? shapeDependsOn : valueDependsOn)(operand, symbols));
}

/**
 * Whether the sizes of `expression` may depend on the elements of a variable in `symbols`. An assignment never changes
 * a variable's sizes.
 */
function shapeDependsOn(expression: Expression, symbols: Symbols): boolean {
  const operands = getSubexpressions(expression);
  switch (expression.kind) {
    case "variable":
      return false;
    case "promote":
    case "project":
    case "index":
      return operands.some((operand, k) => (k === 0 ? shapeDependsOn : valueDependsOn)(operand, symbols));
    case "call":
      // A library function's sizes follow from its int arguments and the sizes of the others. The exception,
      // csr_extract, counts the nonzero elements.
      if (
        expression.callee.kind === "library" &&
        !expression.functionArgument &&
        !expression.callee.name.startsWith("csr_extract")
      )
        return operands.some((arg) => (containsOnlyInts(arg.type) ? valueDependsOn : shapeDependsOn)(arg, symbols));
  }
  return valueDependsOn(expression, symbols);
}

/** Whether running `body` may change the value of `e`, through an assignment. */
export const isModifiedBy = (expression: Expression, body: Statement): boolean =>
  valueDependsOn(expression, collectAssignedSymbols(body));

/** Whether evaluating `bound` once is equivalent to evaluating it before every iteration of `body`. */
export const isInvariantBound = (bound: Expression, body: Statement): boolean =>
  bound.kind === "number" || (!hasEffects(bound) && !isModifiedBy(bound, body));
