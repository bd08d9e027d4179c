// Operator precedence. The grammar parses a flat list of operands and operators, which precedence climbing turns into a
// tree.
import { joinSpans, type Span } from "./diagnostic.js";
import type { Expression } from "./syntax-tree.js";

/** Left-associative operators, in increasing precedence. Prefix operators and then powers have higher precedence. */
export const PRECEDENCE_LEVELS = [
  ["||"],
  ["&&"],
  ["==", "!="],
  ["<", "<=", ">", ">="],
  ["+", "-"],
  ["*", "/", "%", ".*", "./"],
  ["%/%", "\\"],
] as const;
export const PREFIX_OPERATORS = ["!", "-", "+"] as const;
export const POWER_OPERATORS = ["^", ".^"] as const;
export const ASSIGNMENT_OPERATORS = ["=", "+=", "-=", "*=", "/=", ".*=", "./="] as const;

export type InfixOperator = (typeof PRECEDENCE_LEVELS)[number][number] | (typeof POWER_OPERATORS)[number];
export type PrefixOperator = (typeof PREFIX_OPERATORS)[number];
export type AssignmentOperator = (typeof ASSIGNMENT_OPERATORS)[number];

export interface Operand {
  readonly prefixes: readonly { readonly operator: PrefixOperator; readonly span: Span }[];
  readonly value: Expression;
}

const POWER_PRECEDENCE = PRECEDENCE_LEVELS.length;
const PRECEDENCE_BY_OPERATOR = new Map<string, number>(
  [...PRECEDENCE_LEVELS, POWER_OPERATORS].flatMap((operators, precedence) =>
    operators.map((operator) => [operator, precedence]),
  ),
);

export const getPrecedence = (operator: InfixOperator): number => PRECEDENCE_BY_OPERATOR.get(operator)!;

/** `operators[i]` is between `operands[i]` and `operands[i + 1]`. */
export function groupOperators(operands: readonly Operand[], operators: readonly InfixOperator[]): Expression {
  let index = 0;
  const peekPrecedence = (): number => PRECEDENCE_BY_OPERATOR.get(operators[index]) ?? -1;
  const parseInfix = (left: Expression, parseRight: () => Expression): Expression => {
    const operator = operators[index++];
    const right = parseRight();
    return { kind: "infix", operator, left, right, span: joinSpans(left.span, right.span) };
  };

  function parsePrefixed(): Expression {
    const { prefixes, value } = operands[index];
    return prefixes.reduceRight<Expression>(
      (operand, { operator, span }) => ({ kind: "prefix", operator, operand, span: joinSpans(span, operand.span) }),
      peekPrecedence() === POWER_PRECEDENCE ? parseInfix(value, parsePrefixed) : value,
    );
  }

  function parseExpression(minPrecedence: number): Expression {
    let left = parsePrefixed();
    for (let precedence = peekPrecedence(); precedence >= minPrecedence; precedence = peekPrecedence())
      left = parseInfix(left, () => parseExpression(precedence + 1));
    return left;
  }

  return parseExpression(0);
}
