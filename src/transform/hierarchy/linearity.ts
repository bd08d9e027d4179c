// The operations that are linear in an operand.
import { isRecursive } from "../../checker/call-graph.js";
import { SIZE_FUNCTIONS } from "../../checker/loop-invariance.js";
import { getAssignedSymbols } from "../../checker/tree-queries.js";
import type { Expression, FunctionDefinition, VariableSymbol } from "../../checker/typed-tree.js";
import { getSubexpressions } from "../../checker/visitor.js";
import { matchLibraryCall } from "./expressions.js";
import { listStatements } from "./statements.js";

const createNameSet = (names: string): ReadonlySet<string> => new Set(names.split(/\s+/));

/** Each keeps every element of its first argument once. */
export const REARRANGEMENTS = createNameSet("transpose to_vector to_row_vector to_array_1d to_array_2d to_matrix plus");
/** Each is linear in its first argument, and has no other real argument. */
const UNARY_OPERATIONS = REARRANGEMENTS.union(
  createNameSet(
    "minus segment head tail col row block sub_col sub_row cumulative_sum sum mean reverse rep_vector rep_row_vector rep_matrix",
  ),
);
export const SUMS = createNameSet("add subtract");
const CONCATENATIONS = createNameSet("append_row append_col append_array");
/** Each is linear in either argument. */
const PRODUCTS = createNameSet(
  "multiply elt_multiply diag_pre_multiply diag_post_multiply dot_product rows_dot_product columns_dot_product",
);
const RIGHT_DIVISIONS = createNameSet("divide elt_divide mdivide_right mdivide_right_tri_low mdivide_right_spd");
const LEFT_DIVISIONS = createNameSet("mdivide_left mdivide_left_tri_low mdivide_left_spd");

/** Whether `expression` is jointly linear in its subexpressions. */
export const isLinearCombination = (expression: Expression): boolean =>
  SUMS.has(matchLibraryCall(expression)[0]) || CONCATENATIONS.has(matchLibraryCall(expression)[0]);

/** Whether `expression` is affine in the subexpression at `operandIndex`, with the others fixed. */
export function isLinearOperand(expression: Expression, operandIndex: number): boolean {
  if (expression.kind === "index" || expression.kind === "promote") return operandIndex === 0;
  if (expression.kind === "call" && expression.callee.kind === "user")
    return isLinearArgument(expression.callee.definition, operandIndex);
  const [name] = matchLibraryCall(expression);
  if (UNARY_OPERATIONS.has(name) || RIGHT_DIVISIONS.has(name)) return operandIndex === 0;
  return LEFT_DIVISIONS.has(name) ? operandIndex === 1 : PRODUCTS.has(name) || isLinearCombination(expression);
}

/** Returns 0 if `expression` is free of `symbols`, 1 if it is affine in them, and otherwise more. */
function computeDegree(expression: Expression, symbols: ReadonlySet<VariableSymbol>): number {
  if (expression.kind === "variable") return Number(symbols.has(expression.symbol));
  if (SIZE_FUNCTIONS.has(matchLibraryCall(expression)[0])) return 0;
  const degrees = getSubexpressions(expression).map((operand, k) => {
    const degree = computeDegree(operand, symbols);
    return degree === 0 || isLinearOperand(expression, k) ? degree : Infinity;
  });
  return isLinearCombination(expression) ? Math.max(...degrees) : degrees.reduce((a, b) => a + b, 0);
}

const linearArguments = new WeakMap<FunctionDefinition, Map<number, boolean>>();

/** Whether the function's result is affine in the argument at `argumentIndex`, and depends on it. */
function isLinearArgument(definition: FunctionDefinition, argumentIndex: number): boolean {
  return linearArguments.getOrInsert(definition, new Map()).getOrInsertComputed(argumentIndex, () => {
    if (isRecursive(definition)) return false;
    const statements = listStatements(definition.body ?? []);
    const symbols = new Set([definition.parameters[argumentIndex]]);
    let resultDegree = 0;
    for (let previousCount = 0; previousCount < symbols.size;) {
      previousCount = symbols.size;
      for (const { statement: s, controls } of statements) {
        const value = s.kind === "foreach" ? s.container : "value" in s ? s.value : undefined;
        if (!value || s.kind === "increment") continue;
        const degree = computeDegree(value, symbols);
        if (degree > 1 || controls.some((control) => computeDegree(control, symbols) > 0)) return false;
        if (s.kind === "return") resultDegree = Math.max(resultDegree, degree);
        else if (degree > 0)
          for (const symbol of s.kind === "assign" ? getAssignedSymbols(s.target) : "symbol" in s ? [s.symbol] : [])
            symbols.add(symbol);
      }
    }
    return resultDegree === 1;
  });
}
