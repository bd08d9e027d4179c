// Builds and takes apart the arithmetic expressions of sites. Each new node has the span of its first operand.
import { getIndexedType } from "../../checker/expressions.js";
import type { Expression, Index, Type, VariableSymbol } from "../../checker/typed-tree.js";
import { INT_TYPE, isScalar, promoteExpression, REAL_TYPE } from "../../checker/types.js";
import type { Span } from "../../parser/diagnostic.js";

export type Operand = Expression | number;

const VECTOR_TYPE: Type = { kind: "vector" };

export const createNumber = (value: number, span: Span, type = REAL_TYPE): Expression => ({
  kind: "number",
  value,
  type,
  span,
});
export const createInt = (value: number, span: Span): Expression => createNumber(value, span, INT_TYPE);
export const toExpression = (operand: Operand, span: Span): Expression =>
  typeof operand === "number" ? createNumber(operand, span) : operand;
export const createReference = (symbol: VariableSymbol, span: Span): Expression => ({
  kind: "variable",
  symbol,
  type: symbol.type,
  span,
});

export function createCall(name: string, type: Type, ...args: Expression[]): Expression {
  return { kind: "call", callee: { kind: "library", name, isUnnormalized: false }, args, type, span: args[0].span };
}

export function createIndexed(base: Expression, indices: readonly Index[]): Expression {
  const type = getIndexedType(
    base.type,
    indices.map(({ kind }) => kind !== "single"),
  );
  return indices.length === 0 ? base : { kind: "index", base, indices, type, span: base.span };
}

/** Converts a scalar to a real, and a one-dimensional container to a vector. */
function toRealOrVector(value: Expression): Expression {
  if (isScalar(value.type)) return promoteExpression(value, REAL_TYPE);
  return value.type.kind === "vector" ? value : createCall("to_vector", VECTOR_TYPE, value);
}

/** Applies a library function elementwise to scalars and one-dimensional containers. One must be an expression. */
export function applyElementwise(name: string, ...operands: Operand[]): Expression {
  const { span } = operands.find((operand) => typeof operand !== "number")!;
  const args = operands.map((operand) => toRealOrVector(toExpression(operand, span)));
  return createCall(name, args.every(({ type }) => isScalar(type)) ? REAL_TYPE : VECTOR_TYPE, ...args);
}

const isScalarOperand = (operand: Operand): boolean => typeof operand === "number" || isScalar(operand.type);

export const add = (a: Operand, b: Operand): Expression => applyElementwise("add", a, b);
export const subtract = (a: Operand, b: Operand): Expression => applyElementwise("subtract", a, b);
export const multiply = (a: Operand, b: Operand): Expression =>
  applyElementwise(isScalarOperand(a) || isScalarOperand(b) ? "multiply" : "elt_multiply", a, b);
export const divide = (a: Operand, b: Operand): Expression =>
  applyElementwise(isScalarOperand(b) ? "divide" : "elt_divide", a, b);
export const log = (a: Expression): Expression => applyElementwise("log", a);
export const square = (a: Expression): Expression => applyElementwise("square", a);

export const stripPromotion = (expression: Expression): Expression =>
  expression.kind === "promote" ? stripPromotion(expression.value) : expression;

export function isLiteral(expression: Expression | undefined, expected: number): boolean {
  const value = expression && stripPromotion(expression);
  return value?.kind === "number" && value.value === expected;
}

/** Whether `expression` may leave an operand unevaluated. */
export const isConditional = ({ kind }: Expression): boolean =>
  kind === "conditional" || kind === "and" || kind === "or";

/** The name and arguments of a call of a library function. For any other expression the name is empty. */
export function matchLibraryCall(expression: Expression): [name: string, args: readonly Expression[]] {
  return expression.kind === "call" && expression.callee.kind === "library" && !expression.functionArgument
    ? [expression.callee.name, expression.args]
    : ["", []];
}

export interface Summand {
  readonly value: Expression;
  readonly sign: number;
}

/** Splits `expression` at its additions, subtractions and negations. */
export function listSummands(expression: Expression): Summand[] {
  const summands: Summand[] = [];
  const pending: Summand[] = [{ value: expression, sign: 1 }];
  for (let summand = pending.pop(); summand; summand = pending.pop()) {
    const [value, { sign }] = [stripPromotion(summand.value), summand];
    const [name, [first, second]] = matchLibraryCall(value);
    if (name === "add" || name === "subtract")
      pending.push({ value: second, sign: name === "add" ? sign : -sign }, { value: first, sign });
    else if (name === "minus" || name === "plus") pending.push({ value: first, sign: name === "plus" ? sign : -sign });
    else summands.push({ value, sign });
  }
  return summands;
}

const identifiers = new WeakMap<object, number>();
let identifierCount = 0;

/** A string that is equal for expressions that differ only in their spans. */
export const getExpressionKey = (...expressions: Operand[]): string =>
  JSON.stringify(expressions, (key, value) => {
    if (key === "symbol" || key === "definition")
      return identifiers.getOrInsertComputed(value, () => identifierCount++);
    return key === "span" || key === "type" ? undefined : value;
  });
