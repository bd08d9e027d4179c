// Assignments, and increments of the target and the Jacobian.
import type { Span } from "../parser/diagnostic.js";
import type { InfixOperator } from "../parser/operators.js";
import { throwDiagnostic } from "../parser/reporter.js";
import type * as Syntax from "../parser/syntax-tree.js";
import type { Context } from "./context.js";
import { checkExpression, coerceExpression } from "./expressions.js";
import { applyInfix } from "./operators.js";
import { requirePermission } from "./permissions.js";
import { listReferencedSymbols } from "./tree-queries.js";
import type { Expression, Statement, VariableSymbol } from "./typed-tree.js";
import { canPromote, formatType, getInnermostType, isComplex, REAL_TYPE } from "./types.js";

export function checkIncrement(
  accumulator: "target" | "jacobian",
  node: Syntax.Expression,
  span: Span,
  context: Context,
): Statement {
  requirePermission(accumulator === "target" ? "increment" : "jacobian", `"${accumulator} +="`, span, context);
  if (accumulator === "jacobian") context.enclosingFunction?.calls.add(accumulator);
  const value = checkExpression(node, context);
  if (getInnermostType(value.type).kind === "tuple" || isComplex(value.type))
    throwDiagnostic(
      value.span,
      "type-mismatch",
      `"${accumulator} +=" takes ints or reals, but this is ${formatType(value.type)}.`,
    );
  return { kind: "increment", accumulator, value, span };
}

function requireAssignable(node: Syntax.Expression, isTopLevel: boolean): void {
  if (node.kind === "tuple" && isTopLevel) for (const element of node.elements) requireAssignable(element, true);
  else if (node.kind === "index" || node.kind === "project") requireAssignable(node.base, false);
  else if (node.kind !== "name")
    throwDiagnostic(node.span, "not-assignable", "Only a variable, or an element or slice of one, can be assigned.");
}

/**
 * A variable and the accesses applied to it. Each step is a tuple index or a literal index, or undefined if unknown.
 */
interface AccessPath {
  readonly symbol: VariableSymbol;
  readonly steps: readonly (number | undefined)[];
  readonly span: Span;
}

function getAccessPaths(target: Expression): AccessPath[] {
  const { span } = target;
  if (target.kind === "tuple") return target.elements.flatMap(getAccessPaths);
  if (target.kind === "variable") return [{ symbol: target.symbol, steps: [], span }];
  if (target.kind !== "index" && target.kind !== "project") return [];
  if (target.base.kind === "index" && target.base.indices.some(({ kind }) => kind !== "single")) {
    const message = "A slice cannot be indexed again on the left of an assignment.";
    throwDiagnostic(span, "not-assignable", message, "Use a single list of indices, as in x[a:b, j].");
  }
  const ownSteps =
    target.kind === "project"
      ? [target.elementIndex]
      : target.indices.map((index) =>
          index.kind === "single" && index.index.kind === "number" ? index.index.value : undefined,
        );
  return getAccessPaths(target.base).map(({ symbol, steps }) => ({ symbol, steps: [...steps, ...ownSteps], span }));
}

const mayOverlap = (a: AccessPath, b: AccessPath): boolean =>
  a.symbol === b.symbol && a.steps.every((step, i) => step === undefined || (b.steps[i] ?? step) === step);

function checkAssignmentTarget(target: Expression, context: Context): void {
  const referenced = target.kind === "tuple" ? listReferencedSymbols(target) : [];
  getAccessPaths(target).forEach((path, i, paths) => {
    const { symbol, span } = path;
    const { role } = context.variables.get(symbol.name)!;
    const copyFix = "Copy it into a new variable, and change that.";
    if (role !== "variable")
      throwDiagnostic(span, "read-only", `"${symbol.name}" is a ${role}, and cannot be assigned.`, copyFix);
    if (symbol.block !== context.block)
      throwDiagnostic(
        span,
        "read-only",
        `"${symbol.name}" belongs to the ${symbol.block} block, and cannot be assigned here.`,
        copyFix,
      );
    if (paths.slice(0, i).some((previous) => mayOverlap(previous, path)))
      throwDiagnostic(
        span,
        "not-assignable",
        `This may assign the same element of "${symbol.name}" twice.`,
        "Use separate statements.",
      );
    if (referenced.filter((other) => other === symbol).length > paths.filter((other) => other.symbol === symbol).length)
      throwDiagnostic(
        span,
        "not-assignable",
        `"${symbol.name}" is both assigned and used as an index.`,
        "Use separate statements.",
      );
  });
}

export function checkAssignment(node: Syntax.Assignment, context: Context): Statement {
  const { operator, span } = node;
  const variableName = node.target.kind === "name" ? node.target.text : undefined;
  if (variableName === "jacobian" && operator === "+=" && !context.variables.has(variableName))
    return checkIncrement("jacobian", node.value, span, context);
  if (operator === "<-")
    context.reporter.reportWarning(span, "old-assignment", 'Assignment with "<-" is deprecated syntax.', 'Use "=".');

  requireAssignable(node.target, true);
  const target = checkExpression(node.target, context);
  checkAssignmentTarget(target, context);
  let value = checkExpression(node.value, context);
  if (operator !== "=" && operator !== "<-") {
    if (operator.startsWith(".") && canPromote(target.type, REAL_TYPE))
      throwDiagnostic(
        span,
        "no-overload",
        `The operator ${operator} cannot assign to an int or a real.`,
        `Use ${operator.slice(1)}.`,
      );
    value = applyInfix(operator.slice(0, -1) as InfixOperator, target, value, span, context);
  }
  return {
    kind: "assign",
    target,
    value: coerceExpression(
      value,
      target.type,
      `The value for ${variableName ? `"${variableName}"` : "the left side"}`,
    ),
    span,
  };
}
