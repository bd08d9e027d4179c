// Type checking of expressions.
import type { Span } from "../parser/diagnostic.js";
import { throwDiagnostic } from "../parser/reporter.js";
import type * as Syntax from "../parser/syntax-tree.js";
import { checkCallExpression } from "./calls.js";
import { formatNameSuggestion, withNestingLimit, type Context } from "./context.js";
import { isLibraryName } from "./library/index.js";
import { applyConditional, applyInfix, applyUnary } from "./operators.js";
import { requirePermission } from "./permissions.js";
import type { BaseKind, Expression, Index, Type } from "./typed-tree.js";
import {
  canPromote,
  createArrayType,
  findCommonType,
  formatType,
  getArrayRank,
  getInnermostType,
  getKindRank,
  getScalarType,
  INT_TYPE,
  isComplex,
  isSameType,
  isScalar,
  promoteExpression,
  REAL_TYPE,
  toComplexType,
} from "./types.js";

const MAX_INT = 2 ** 31 - 1;

const parseNumberLiteral = (text: string): number => Number(text.replace(/[_i]/g, ""));

function suggestConversion(from: Type, to: Type): string | undefined {
  if (from.kind === "real" && to.kind === "int")
    return "A real is never converted to an int implicitly; to_int converts data.";
  if (getKindRank(from.kind) === 1 && getKindRank(to.kind) === 1 && isComplex(from) === isComplex(to))
    return "Transpose it with '.";
  if (!/^(vector|row_vector|matrix)$/.test(to.kind)) return undefined;
  return isScalar(from)
    ? `Repeat it with rep_${to.kind}.`
    : from.kind === "array"
      ? `Convert it with to_${to.kind}.`
      : undefined;
}

/** Promotes `value` to `type`, or throws a type mismatch whose message starts with `subject`. */
export function coerceExpression(value: Expression, type: Type, subject: string): Expression {
  if (canPromote(value.type, type)) return promoteExpression(value, type);
  const message = `${subject} must be ${formatType(type)}, but this is ${formatType(value.type)}.`;
  throwDiagnostic(value.span, "type-mismatch", message, suggestConversion(value.type, type));
}

export const checkInt = (node: Syntax.Expression, subject: string, context: Context): Expression =>
  coerceExpression(checkExpression(node, context), INT_TYPE, subject);

export const checkExpressions = (nodes: readonly Syntax.Expression[], context: Context): Expression[] =>
  nodes.map((node) => checkExpression(node, context));

function checkVariable({ text, span }: Syntax.Word, context: Context): Expression {
  const symbol = context.variables.get(text)?.symbol;
  if (!symbol) {
    const suggestion = formatNameSuggestion(text, context.variables.keys());
    if (context.functions.has(text) || isLibraryName(text))
      throwDiagnostic(
        span,
        "unknown-variable",
        `"${text}" is a function, not a variable.`,
        suggestion ?? `Call it, as in ${text}(...).`,
      );
    const fix = text === "lp__" ? "Add to the log density with target += ..., and read it with target()." : suggestion;
    const scopeFix = context.enclosingFunction
      ? "Declare it, or pass it as an argument."
      : "Declare it before this point.";
    throwDiagnostic(span, "unknown-variable", `"${text}" is not declared here.`, fix ?? scopeFix);
  }
  if (context.isInGlobalSize && symbol.block !== "data" && symbol.block !== "transformed data") {
    const message = `The size of a block's variable must be data, but "${text}" is from the ${symbol.block} block.`;
    throwDiagnostic(span, "size-not-data", message, "Compute the size in transformed data.");
  }
  return { kind: "variable", symbol, type: symbol.type, span };
}

export function checkTargetValue(span: Span, context: Context): Expression {
  requirePermission("target", "target()", span, context);
  return { kind: "target", type: REAL_TYPE, span };
}

function checkIndex(node: Syntax.Index, context: Context): Index {
  if (node.kind === "range") {
    const [from, to] = [node.from, node.to].map((end) => end && checkInt(end, "The end of a range", context));
    return { kind: "range", from, to };
  }
  const value = checkExpression(node.value, context);
  if (value.type.kind === "int") return { kind: "single", index: value };
  if (isSameType(value.type, createArrayType(INT_TYPE))) return { kind: "multiple", indices: value };
  throwDiagnostic(
    value.span,
    "type-mismatch",
    `An index must be int or array[] int, but this is ${formatType(value.type)}.`,
  );
}

/** `isRetained[i]` is whether index i keeps its dimension, as a range or multiple index does. */
export function getIndexedType(type: Type, isRetained: readonly boolean[]): Type {
  if (isRetained.length === 0) return type;
  if (type.kind === "array")
    return createArrayType(getIndexedType(type.element, isRetained.slice(1)), Number(isRetained[0]));
  if (getKindRank(type.kind) === 1) return isRetained[0] ? type : getScalarType(type);
  const [hasRows, hasColumns = true] = isRetained;
  const kind: BaseKind = hasRows ? (hasColumns ? "matrix" : "vector") : hasColumns ? "row_vector" : "real";
  return isComplex(type) ? toComplexType({ kind }) : { kind };
}

function applyIndices(base: Expression, indices: readonly Index[], span: Span): Expression {
  const rank = getArrayRank(base.type) + getKindRank(getInnermostType(base.type).kind);
  if (indices.length > rank) {
    const expectedCount = rank === 0 ? "no index" : rank === 1 ? "one index" : `at most ${rank} indices`;
    const message = `A value of type ${formatType(base.type)} takes ${expectedCount}, but this has ${indices.length}.`;
    throwDiagnostic(
      span,
      "too-many-indices",
      message,
      base.type.kind === "tuple" ? "Access a tuple's elements with .1, .2 and so on." : undefined,
    );
  }
  const isRetained = indices.map(({ kind }) => kind !== "single");
  return { kind: "index", base, indices, type: getIndexedType(base.type, isRetained), span };
}

function applyProjection(base: Expression, position: number, span: Span): Expression {
  if (base.type.kind !== "tuple")
    throwDiagnostic(span, "no-such-part", `Only a tuple has numbered elements, but this is ${formatType(base.type)}.`);
  const type = base.type.elements[position - 1] as Type | undefined;
  if (!type)
    throwDiagnostic(
      span,
      "no-such-part",
      `The elements of ${formatType(base.type)} are 1 to ${base.type.elements.length}.`,
    );
  return { kind: "project", base, elementIndex: position - 1, type, span };
}

function inferElementType(elements: readonly Expression[], initialType: Type): Type {
  return elements.reduce((common, { type, span }) => {
    const message = (): string =>
      `This element is ${formatType(type)}, which has no common type with ${formatType(common)}.`;
    return findCommonType(common, type) ?? throwDiagnostic(span, "type-mismatch", message());
  }, initialType);
}

function createArrayExpression(elements: readonly Expression[], span: Span): Expression {
  const type = inferElementType(elements, elements[0].type);
  return {
    kind: "array",
    elements: elements.map((element) => promoteExpression(element, type)),
    type: createArrayType(type),
    span,
  };
}

function createRowExpression(elements: readonly Expression[], span: Span): Expression {
  const hasRowElements = elements[0]?.type.kind.endsWith("row_vector");
  if (elements.length > 0 && !hasRowElements && !isScalar(elements[0].type)) {
    const message = `[...] holds scalars or row vectors, but this is ${formatType(elements[0].type)}.`;
    throwDiagnostic(elements[0].span, "type-mismatch", message, "Transpose vectors with ', or use {...} for an array.");
  }
  const element = inferElementType(elements, hasRowElements ? { kind: "row_vector" } : REAL_TYPE);
  const shape: Type = { kind: hasRowElements ? "matrix" : "row_vector" };
  const type = isComplex(element) ? toComplexType(shape) : shape;
  return { kind: "row", elements: elements.map((value) => promoteExpression(value, element)), type, span };
}

export function checkExpression(node: Syntax.Expression, context: Context): Expression {
  return withNestingLimit(context, node, (): Expression => {
    const { span } = node;
    switch (node.kind) {
      case "int":
        if (parseNumberLiteral(node.text) > MAX_INT)
          throwDiagnostic(span, "int-too-large", `An int is at most ${MAX_INT}.`, `Write ${node.text}.0 for a real.`);
        return { kind: "number", value: parseNumberLiteral(node.text), type: INT_TYPE, span };
      case "real":
        return { kind: "number", value: parseNumberLiteral(node.text), type: REAL_TYPE, span };
      case "imaginary":
        return { kind: "imaginary", value: parseNumberLiteral(node.text), type: { kind: "complex" }, span };
      case "name":
        return checkVariable(node, context);
      case "target":
        return checkTargetValue(span, context);
      case "call":
        return checkCallExpression(node, context);
      case "parentheses":
        return checkExpression(node.operand, context);
      case "transpose":
        return applyUnary("'", checkExpression(node.operand, context), span, context);
      case "prefix":
        return applyUnary(node.operator, checkExpression(node.operand, context), span, context);
      case "infix":
        return applyInfix(
          node.operator,
          checkExpression(node.left, context),
          checkExpression(node.right, context),
          span,
          context,
        );
      case "conditional": {
        const [test, thenBranch, elseBranch] = checkExpressions([node.test, node.thenBranch, node.elseBranch], context);
        return applyConditional(test, thenBranch, elseBranch, span, context);
      }
      case "index": {
        const base = checkExpression(node.base, context);
        const indices = node.indices.map((index) => checkIndex(index, context));
        return applyIndices(base, indices, span);
      }
      case "project":
        return applyProjection(checkExpression(node.base, context), node.position, span);
      case "array":
        return createArrayExpression(checkExpressions(node.elements, context), span);
      case "row":
        return createRowExpression(checkExpressions(node.elements, context), span);
      case "tuple": {
        const elements = checkExpressions(node.elements, context);
        return { kind: "tuple", elements, type: { kind: "tuple", elements: elements.map(({ type }) => type) }, span };
      }
    }
  });
}
