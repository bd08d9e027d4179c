// Rewrites the deprecated constructs that the checker recorded: removed functions, real conditions and missing `data`
// qualifiers.
import { getCalleeName } from "../checker/tree-queries.js";
import type { Expression } from "../checker/typed-tree.js";
import { containsOnlyInts, createArrayType, isSameType } from "../checker/types.js";
import type * as Syntax from "../parser/syntax-tree.js";
import type { CheckedFile } from "./checked-file.js";
import type { TokenRewriter } from "./token-rewriter.js";
import type { SyntaxNode } from "./walk-syntax.js";

/**
 * `cov_exp_quad` accepted row vectors and `gp_exp_quad_cov` does not, so this conversion function is added where
 * needed.
 */
export const COLUMNS_FUNCTION = {
  name: "as_column_vectors",
  source: `array[] vector as_column_vectors(array[] row_vector points) {
  array[size(points)] vector[size(points) > 0 ? cols(points[1]) : 0] columns;
  for (i in 1:size(points)) {
    columns[i] = points[i]';
  }
  return columns;
}`,
};

/** Puts "|" after a call's first argument. */
export function addBar({ args, hasBar }: Syntax.Call, rewriter: TokenRewriter): void {
  if (!hasBar && args.length > 1) rewriter.tokenTexts[rewriter.getLastIndex(args[0]) + 1] = " |";
}

/** The name of the function to which the checker resolved `node`. */
export function getResolvedCalleeName(node: Syntax.Call, checked: CheckedFile): string {
  const calls = checked
    .getTypedExpressions(node)
    .filter((value): value is Expression & { kind: "call" } => value.kind === "call");
  const { callee } = calls.at(checked.hasDiagnostic(node, "old-real-condition") ? -2 : -1)!;
  return getCalleeName(callee);
}

const isOperation = (node: Syntax.Expression): boolean => node.kind === "infix" || node.kind === "conditional";

/** Whether `parent` promotes its whole right-hand side to a declared type. */
const isAssignedValue = (parent: SyntaxNode): boolean =>
  parent.kind === "return" ||
  (parent.kind === "assign" && (parent.operator === "=" || parent.operator === "<-")) ||
  (parent.kind === undefined && "trailingSizes" in parent);

/** Whether `a ? b : c` can replace a node without parentheses. */
function canOmitParentheses(node: Syntax.Expression, parent: SyntaxNode): boolean {
  if (parent.kind === "call") return parent.name.text !== "if_else" || parent.args[0] !== node;
  if (parent.kind === "tilde") return parent.variate !== node;
  const delimitedKinds = [
    "parentheses",
    "assign",
    "increment",
    "value",
    "row",
    "tuple",
    "print",
    "reject",
    "fatal_error",
  ];
  return isAssignedValue(parent) || delimitedKinds.includes(parent.kind ?? "");
}

function rewriteIfElse(node: Syntax.Call, parent: SyntaxNode, checked: CheckedFile, rewriter: TokenRewriter): void {
  const [test, thenBranch, elseBranch] = node.args;
  const needsPromotion = checked.getTypedExpression(node)!.type.kind === "int" && !isAssignedValue(parent);
  const omitsParentheses =
    !needsPromotion && canOmitParentheses(node, parent) && !checked.hasDiagnostic(node, "old-real-condition");
  rewriter.tokenTexts.splice(rewriter.getFirstIndex(node), 2, "", omitsParentheses ? "" : "(");
  rewriter.tokenTexts[rewriter.getLastIndex(test) + 1] = " ? ";
  rewriter.tokenTexts[rewriter.getLastIndex(thenBranch) + 1] = " : ";
  if (omitsParentheses) rewriter.tokenTexts[rewriter.getLastIndex(elseBranch) + 1] = "";
  if (test.kind === "conditional" && !checked.hasDiagnostic(test, "old-real-condition"))
    rewriter.wrapNode(test, "(", ")");
  if (needsPromotion) rewriter.wrapNode(node, "1.0 * ", "");
  if (needsPromotion && !canOmitParentheses(node, parent)) rewriter.wrapNode(node, "(", ")");
}

function rewriteRenamedCall(node: Syntax.Call, checked: CheckedFile, rewriter: TokenRewriter): void {
  const name = getResolvedCalleeName(node, checked);
  for (const argument of node.args) {
    const { type } = checked.getTypedExpression(argument)!;
    if (name === "gp_exp_quad_cov" && isSameType(type, createArrayType({ kind: "row_vector" })))
      rewriter.wrapNode(argument, `${COLUMNS_FUNCTION.name}(`, ")");
    // Unlike fabs, abs of an int is an int. No operator converts an int array to reals, so that call is left unchanged.
    if (name !== "abs" || !containsOnlyInts(type) || (argument.kind === "call" && argument.name.text === "if_else"))
      continue;
    if (type.kind !== "int") return;
    if (isOperation(argument)) rewriter.wrapNode(argument, "(", ")");
    rewriter.wrapNode(argument, "1.0 * ", "");
  }
  rewriter.replaceFirstToken(node, name);
}

function rewriteCall(node: Syntax.Call, parent: SyntaxNode, checked: CheckedFile, rewriter: TokenRewriter): void {
  const hasCode = (code: string): boolean => checked.hasDiagnostic(node.name, code);
  if (hasCode("old-get-lp")) rewriter.replaceFirstToken(node, "target");
  else if (hasCode("old-if-else")) rewriteIfElse(node, parent, checked, rewriter);
  else if (hasCode("old-function")) rewriteRenamedCall(node, checked, rewriter);
  else if (hasCode("old-increment-log-prob")) {
    rewriter.tokenTexts.splice(rewriter.getFirstIndex(node), 2, "target", " += ");
    rewriter.tokenTexts[rewriter.getLastIndex(node.args[0]) + 1] = "";
  }
  if (hasCode("old-log-suffix")) rewriter.replaceFirstToken(node, getResolvedCalleeName(node, checked));
  if (hasCode("old-log-suffix") || checked.hasDiagnostic(node, "old-cdf-comma")) addBar(node, rewriter);
}

export function rewriteDeprecatedNode(
  node: SyntaxNode & Syntax.Located,
  parent: SyntaxNode,
  checked: CheckedFile,
  rewriter: TokenRewriter,
): void {
  if (node.kind === "call") rewriteCall(node, parent, checked, rewriter);
  // A `Word` has the same span as the expression that it forms, so only the expression is rewritten.
  if (node.kind && checked.hasDiagnostic(node, "old-real-condition")) {
    if (node.kind === "conditional") rewriter.wrapNode(node, "(", ")");
    rewriter.wrapNode(node, "", " != 0");
    if (parent.kind === "prefix") rewriter.wrapNode(node, "(", ")");
  }
}

/** stanc requires `data` on an argument that reaches a data-only parameter, in forward declarations too. */
export function addDataQualifiers(checked: CheckedFile, rewriter: TokenRewriter): void {
  const definitions = checked.syntax.functions?.definitions ?? [];
  const declarations = definitions.filter(({ body }) => !body);
  for (const definition of definitions) {
    const { name, parameters } = definition;
    const forwardDeclarations = declarations.filter(
      (other) => other.name.text === name.text && other.parameters.length === parameters.length,
    );
    if (![definition, ...forwardDeclarations].every((node) => rewriter.containsNode(node))) continue;
    parameters.forEach((parameter, i) => {
      if (!checked.hasDiagnostic(parameter.name, "unmarked-data")) return;
      for (const node of [definition, ...forwardDeclarations]) rewriter.wrapNode(node.parameters[i], "data ", "");
    });
  }
}

export function addColumnsFunction({ syntax }: CheckedFile, isProgram: boolean, rewriter: TokenRewriter): void {
  if (!rewriter.tokenTexts.some((text) => text.includes(`${COLUMNS_FUNCTION.name}(`))) return;
  const { functions, blocks } = syntax;
  if (!functions) rewriter.wrapNode(blocks[0], `functions {\n${COLUMNS_FUNCTION.source}\n}\n`, "");
  else if (!isProgram) rewriter.wrapNode(functions, `${COLUMNS_FUNCTION.source}\n\n`, "");
  else rewriter.tokenTexts[rewriter.getLastIndex(functions)] = `\n${COLUMNS_FUNCTION.source}\n}`;
}
