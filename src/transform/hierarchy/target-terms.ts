// Finds the expressions that a block adds to the target.
import { getBaseSymbol } from "../../checker/tree-queries.js";
import type { Expression, Statement, VariableSymbol } from "../../checker/typed-tree.js";
import { REAL_TYPE } from "../../checker/types.js";
import { listSummands, matchLibraryCall, type Summand } from "./expressions.js";
import { listStatements } from "./statements.js";

function listNestedSummands(expression: Expression): Summand[] {
  return listSummands(expression).flatMap((summand) => {
    const [name, [operand]] = matchLibraryCall(summand.value);
    const isAccumulator = name === "sum" && getBaseSymbol(operand);
    return isAccumulator ? { value: operand, sign: summand.sign } : summand;
  });
}

/**
 * Returns a function that lists what a statement of `body` adds to the target. That may be through an accumulator, which
 * is a variable such as `lp` in `lp += x; target += lp;`.
 */
export function createTermLister(body: readonly Statement[]): (statement: Statement) => Summand[] {
  const accumulators = new Set<VariableSymbol | undefined>();
  const listTerms = (s: Statement): Summand[] => {
    if (s.kind === "tilde") return [{ value: { kind: "call", ...s.density, type: REAL_TYPE, span: s.span }, sign: 1 }];
    const isAdded =
      (s.kind === "increment" && s.accumulator === "target") ||
      (s.kind === "assign" && accumulators.has(getBaseSymbol(s.target))) ||
      (s.kind === "declare" && accumulators.has(s.symbol));
    return isAdded && s.value ? listNestedSummands(s.value) : [];
  };
  const statements = listStatements(body).reverse();
  for (let previousCount = -1; previousCount < accumulators.size;) {
    previousCount = accumulators.size;
    for (const { statement } of statements)
      for (const { value, sign } of listTerms(statement)) {
        const symbol = getBaseSymbol(value);
        if (symbol && sign > 0) accumulators.add(symbol);
      }
  }
  return listTerms;
}
