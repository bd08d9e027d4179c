// Operators, which become calls of library functions, and conditions.
import type { Span } from "../parser/diagnostic.js";
import type { InfixOperator, PrefixOperator } from "../parser/operators.js";
import { throwDiagnostic } from "../parser/reporter.js";
import type { Context } from "./context.js";
import { callLibrary } from "./overloads.js";
import type { Expression } from "./typed-tree.js";
import { findCommonType, formatType, getKindRank, INT_TYPE, promoteExpression } from "./types.js";

const INFIX_FUNCTIONS: Readonly<Record<Exclude<InfixOperator, "&&" | "||">, readonly string[]>> = {
  "+": ["add"],
  "-": ["subtract"],
  "*": ["multiply"],
  "/": ["divide", "mdivide_right"],
  "%": ["modulus"],
  "%/%": ["divide"],
  "\\": ["mdivide_left"],
  ".*": ["elt_multiply"],
  "./": ["elt_divide"],
  "^": ["pow"],
  ".^": ["pow"],
  "==": ["logical_eq"],
  "!=": ["logical_neq"],
  "<": ["logical_lt"],
  "<=": ["logical_lte"],
  ">": ["logical_gt"],
  ">=": ["logical_gte"],
};

const UNARY_FUNCTIONS = { "-": "minus", "+": "plus", "!": "logical_negation", "'": "transpose" };

function suggestInfixFix(
  operator: InfixOperator,
  { type: left }: Expression,
  { type: right }: Expression,
): string | undefined {
  if (left.kind === "array" || right.kind === "array")
    return "Arrays have no arithmetic or order; use a loop, or convert with to_vector or to_matrix.";
  if (operator === "%") return "Use fmod for the remainder of reals.";
  if (getKindRank(left.kind) !== 1 || getKindRank(right.kind) !== 1) return undefined;
  if (left.kind !== right.kind) return "Transpose one side with '.";
  return operator === "*" || operator === "/" ? `Use .${operator} to work element by element.` : undefined;
}

/** Converts `value` to an int condition. A real `x`, which is deprecated here, becomes `x != 0`. */
export function coerceCondition(value: Expression, context: Context): Expression {
  const { type, span } = value;
  if (type.kind === "int") return value;
  if (type.kind !== "real")
    throwDiagnostic(span, "type-mismatch", `A condition must be int, but this is ${formatType(type)}.`);
  context.reporter.reportWarning(
    span,
    "old-real-condition",
    "A real as a condition is deprecated syntax.",
    "Compare it: x != 0.",
  );
  const zero: Expression = { kind: "number", value: 0, type: INT_TYPE, span };
  return applyInfix("!=", value, zero, span, context);
}

export function applyInfix(
  operator: InfixOperator,
  left: Expression,
  right: Expression,
  span: Span,
  context: Context,
): Expression {
  if (operator === "&&" || operator === "||") {
    const kind = operator === "&&" ? "and" : "or";
    return { kind, left: coerceCondition(left, context), right: coerceCondition(right, context), type: INT_TYPE, span };
  }
  const subject = `The operator ${operator}`;
  if (operator === "%/%" && (left.type.kind !== "int" || right.type.kind !== "int")) {
    const message = `${subject} divides ints, and cannot take (${formatType(left.type)}, ${formatType(right.type)}).`;
    throwDiagnostic(span, "no-overload", message, "Use / to divide reals.");
  }
  if (operator === "/" && left.type.kind === "int" && right.type.kind === "int") {
    const isExact = left.kind === "number" && right.kind === "number" && left.value % right.value === 0;
    const fix = "Write %/% if that is meant; otherwise make one side real, as in 1.0 / 2.";
    if (!isExact)
      context.reporter.reportWarning(span, "int-division", "Dividing an int by an int drops the remainder.", fix);
  }
  const fix = suggestInfixFix(operator, left, right);
  return {
    ...callLibrary(INFIX_FUNCTIONS[operator], [left, right], { subject, span, fix }, context),
    isOperator: true,
  };
}

export function applyUnary(
  operator: PrefixOperator | "'",
  operand: Expression,
  span: Span,
  context: Context,
): Expression {
  const value = operator === "!" ? coerceCondition(operand, context) : operand;
  const site = { subject: `The operator ${operator}`, span };
  return { ...callLibrary([UNARY_FUNCTIONS[operator]], [value], site, context), isOperator: true };
}

export function applyConditional(
  test: Expression,
  thenBranch: Expression,
  elseBranch: Expression,
  span: Span,
  context: Context,
): Expression {
  const condition = coerceCondition(test, context);
  const type = findCommonType(thenBranch.type, elseBranch.type);
  if (!type)
    throwDiagnostic(
      span,
      "type-mismatch",
      `The branches must have one type, but are ${formatType(thenBranch.type)} and ${formatType(elseBranch.type)}.`,
    );
  return {
    kind: "conditional",
    test: condition,
    thenBranch: promoteExpression(thenBranch, type),
    elseBranch: promoteExpression(elseBranch, type),
    type,
    span,
  };
}
