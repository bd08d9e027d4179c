// Recognizes the kernel of a normal density that is written out.
import type { Expression } from "../../checker/typed-tree.js";
import { isScalar } from "../../checker/types.js";
import {
  createNumber,
  divide,
  getExpressionKey,
  isLiteral,
  matchLibraryCall,
  stripPromotion,
  subtract,
} from "./expressions.js";

/** Splits `expression` at its multiplications and its divisions by scalars. The result's product is `expression`. */
export function listFactors(expression: Expression): Expression[] {
  const [name, [first, second]] = matchLibraryCall(stripPromotion(expression));
  if (expression.type.kind !== "real") return [expression];
  if (name === "minus") return [createNumber(-1, expression.span), ...listFactors(first)];
  if (name === "divide" && stripPromotion(expression).type.kind === "real")
    return [...listFactors(first), divide(1, second)];
  const isProduct = name === "multiply" && isScalar(first.type) && isScalar(second.type);
  return isProduct ? [...listFactors(first), ...listFactors(second)] : [expression];
}

/** Returns e, if `expression` is the sum of the squares of e. */
export function matchSumOfSquares(expression: Expression): Expression | undefined {
  const [name, [first, second]] = matchLibraryCall(expression);
  if (name === "dot_self" || name === "square" || (name === "pow" && isLiteral(second, 2))) return first;
  if (name === "dot_product") return getExpressionKey(first) === getExpressionKey(second) ? first : undefined;
  if (name === "squared_distance") return subtract(first, second);
  return name === "sum" && /^(square|pow)$/.test(matchLibraryCall(first)[0]) ? matchSumOfSquares(first) : undefined;
}

/** Returns Q and e, if `expression` is e' Q e. */
export function matchMatrixForm(expression: Expression): [matrix: Expression, vector: Expression] | undefined {
  const [name, [first, second]] = matchLibraryCall(expression);
  if (second?.type.kind !== "vector") return undefined;
  if (name === "quad_form" || name === "quad_form_sym") return [first, second];
  const [leftName, [row, matrix]] = matchLibraryCall(first);
  const isForm = name === "multiply" && leftName === "multiply" && matrix.type.kind === "matrix";
  return isForm && getExpressionKey(...matchLibraryCall(row)[1]) === getExpressionKey(second)
    ? [matrix, second]
    : undefined;
}
