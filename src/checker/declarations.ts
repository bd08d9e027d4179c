// Variable declarations: their types, sizes and constraints.
import { throwDiagnostic } from "../parser/reporter.js";
import type * as Syntax from "../parser/syntax-tree.js";
import { declareVariable, type Context } from "./context.js";
import { checkExpression, checkInt, coerceExpression } from "./expressions.js";
import type { BaseKind, Constraint, Expression, SizedType, Statement, Structure, Type } from "./typed-tree.js";
import {
  canPromote,
  createArrayType,
  formatType,
  getKindRank,
  getLeafKinds,
  getScalarType,
  isComplex,
  isScalar,
  promoteExpression,
} from "./types.js";

/** The base kind of each constrained type, and the numbers of sizes that it accepts. */
const STRUCTURE_SHAPES: Readonly<Record<Structure, readonly [BaseKind, ...sizeCounts: number[]]>> = {
  simplex: ["vector", 1],
  unit_vector: ["vector", 1],
  sum_to_zero_vector: ["vector", 1],
  ordered: ["vector", 1],
  positive_ordered: ["vector", 1],
  cov_matrix: ["matrix", 1],
  corr_matrix: ["matrix", 1],
  cholesky_factor_corr: ["matrix", 1],
  cholesky_factor_cov: ["matrix", 1, 2],
  column_stochastic_matrix: ["matrix", 2],
  row_stochastic_matrix: ["matrix", 2],
  sum_to_zero_matrix: ["matrix", 2],
};

const isStructure = (name: string): name is Structure => name in STRUCTURE_SHAPES;

const getTypeShape = (name: string): readonly [BaseKind, ...number[]] =>
  isStructure(name) ? STRUCTURE_SHAPES[name] : [name as BaseKind, getKindRank(name as BaseKind)];

function warnDeprecatedArray({ span }: Syntax.Located, { reporter }: Context): void {
  const fix = "Write array[N] real y for real y[N], and array[] real for real[].";
  reporter.reportWarning(span, "old-array", "Array dimensions after the name or type are deprecated syntax.", fix);
}

export function resolveUnsizedType(node: Syntax.SizedType | Syntax.UnsizedType, context: Context): Type {
  if (node.kind === "named") return { kind: getTypeShape(node.name)[0] };
  if (node.kind === "tuple")
    return { kind: "tuple", elements: node.elements.map((element) => resolveUnsizedType(element, context)) };
  const rank = "rank" in node ? node.rank : node.sizes.length;
  if ("isDeprecatedSyntax" in node && node.isDeprecatedSyntax) warnDeprecatedArray(node, context);
  if (rank > MAX_ARRAY_RANK)
    throwDiagnostic(node.span, "too-deep", `An array may have at most ${MAX_ARRAY_RANK} dimensions.`);
  return createArrayType(resolveUnsizedType(node.element, context), rank);
}

const MAX_ARRAY_RANK = 32;
const CONSTRAINT_KEYWORDS = { bounds: ["lower", "upper"], affine: ["offset", "multiplier"] };

/** A bound is a scalar, or has type `variableType`. */
function checkBound({ name, value: node }: Syntax.Bound, variableType: Type, context: Context): Expression {
  const value = checkExpression(node, context);
  const scalar = getScalarType(variableType);
  const type = isScalar(value.type) ? scalar : variableType;
  if (canPromote(value.type, type)) return promoteExpression(value, type);
  const allowed = isScalar(variableType)
    ? formatType(variableType)
    : `${formatType(scalar)} or ${formatType(variableType)}`;
  throwDiagnostic(
    value.span,
    "type-mismatch",
    `"${name.text}" must be ${allowed}, but this is ${formatType(value.type)}.`,
  );
}

function checkConstraint({ name, bounds, span }: Syntax.NamedType, variableType: Type, context: Context): Constraint {
  if (!isStructure(name) && bounds.length === 0) return { kind: "none" };
  if (context.locals) {
    const fix = `Declare it as a plain ${getTypeShape(name)[0]}.`;
    throwDiagnostic(
      span,
      "bad-constraint",
      "A local variable, or one of the model block, cannot have a constraint.",
      fix,
    );
  }
  if (isStructure(name)) return { kind: name };
  if (isComplex(variableType)) throwDiagnostic(span, "bad-constraint", "A complex type cannot have a constraint.");
  const kind = CONSTRAINT_KEYWORDS.affine.includes(bounds[0].name.text) ? "affine" : "bounds";
  if (kind === "affine" && name === "int")
    throwDiagnostic(span, "bad-constraint", "An int cannot have an offset or multiplier.");
  const values: Record<string, Expression> = {};
  for (const bound of bounds) {
    const { text, span } = bound.name;
    if (!CONSTRAINT_KEYWORDS[kind].includes(text) || text in values) {
      const fix = "Give lower, upper or both; or offset, multiplier or both.";
      throwDiagnostic(span, "bad-constraint", `"${text}" cannot be part of this constraint.`, fix);
    }
    values[text] = checkBound(bound, variableType, context);
  }
  return { kind, ...values };
}

/** `outerRank` counts the array dimensions around `node`, up to the nearest tuple. */
function checkSizedType(node: Syntax.SizedType, outerRank: number, context: Context): SizedType {
  if (node.kind === "tuple")
    return { kind: "tuple", elements: node.elements.map((element) => checkSizedType(element, 0, context)) };
  const sizes = node.sizes.map((size) => checkInt(size, "A size", { ...context, isInGlobalSize: !context.locals }));
  if (node.kind === "array") {
    const innermost = checkSizedType(node.element, outerRank + sizes.length, context);
    return sizes.reduceRight<SizedType>((element, size) => ({ kind: "array", size, element }), innermost);
  }
  const [kind, ...counts] = getTypeShape(node.name);
  if (!counts.includes(sizes.length)) {
    const expectedCount = `${counts.join(" or ")} size${counts.includes(2) ? "s" : ""}`;
    throwDiagnostic(node.span, "wrong-size-count", `"${node.name}" takes ${expectedCount}, not ${sizes.length}.`);
  }
  if (sizes.length < getKindRank(kind)) sizes.push(sizes[0]);
  return { kind, sizes, constraint: checkConstraint(node, createArrayType({ kind }, outerRank), context) };
}

function checkDeclarator(
  element: Syntax.SizedType,
  declarator: Syntax.Declarator,
  statement: Syntax.Located,
  context: Context,
): Statement | undefined {
  const { name, trailingSizes, value: initializer } = declarator;
  const { block, locals, reporter } = context;
  if (trailingSizes.length > 0) warnDeprecatedArray(declarator, context);
  const node: Syntax.SizedType =
    trailingSizes.length > 0 ? { kind: "array", sizes: trailingSizes, element, span: declarator.span } : element;
  const type = resolveUnsizedType(node, context);
  // The name is declared even if its type is invalid, so that its uses cause no further errors.
  const sizedType = reporter.catchDiagnostic(() => checkSizedType(node, 0, context));
  const symbol = declareVariable(name, type, "variable", context);
  if (!locals && block.endsWith("parameters") && getLeafKinds(type).includes("int")) {
    const fix =
      block === "parameters" ? "Sum the discrete values out of the density." : "Declare it inside braces, as a local.";
    throwDiagnostic(declarator.span, "int-parameter", `A variable of the ${block} block cannot hold ints.`, fix);
  }
  if (initializer && (block === "data" || block === "parameters"))
    throwDiagnostic(
      initializer.span,
      "misplaced-statement",
      `A variable of the ${block} block cannot be given a value.`,
      `Move it to transformed ${block}.`,
    );
  const value =
    initializer && coerceExpression(checkExpression(initializer, context), type, `The value for "${name.text}"`);
  return sizedType && { kind: "declare", symbol, sizedType, value, span: statement.span };
}

export function checkDeclaration(node: Syntax.Declaration, context: Context): Statement[] {
  return node.declarators.flatMap(
    (declarator) => context.reporter.catchDiagnostic(() => checkDeclarator(node.type, declarator, node, context)) ?? [],
  );
}
