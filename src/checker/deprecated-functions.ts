// Translates calls of functions that Stan has removed into their current equivalents.
import { throwDiagnostic } from "../parser/reporter.js";
import type * as Syntax from "../parser/syntax-tree.js";
import { createCallExpression, isFunction, resolveCall } from "./calls.js";
import type { Context } from "./context.js";
import { checkExpressions, checkTargetValue, coerceExpression } from "./expressions.js";
import { applyConditional } from "./operators.js";
import { callLibrary } from "./overloads.js";
import type { Expression } from "./typed-tree.js";
import { containsOnlyInts, createArrayType, getArrayRank, isSameType, promoteExpression, REAL_TYPE } from "./types.js";

const RENAMED_FUNCTIONS = new Map([
  ["fabs", "abs"],
  ["multiply_log", "lmultiply"],
  ["binomial_coefficient_log", "lchoose"],
  ["cov_exp_quad", "gp_exp_quad_cov"],
]);

/** Each deprecated suffix with its possible replacements, longest suffix first. */
const DEPRECATED_SUFFIXES = [
  ["_ccdf_log", ["_lccdf"]],
  ["_cdf_log", ["_lcdf"]],
  ["_log", ["_lpdf", "_lpmf"]],
] as const;

export function warnDeprecatedSuffix(
  deprecatedName: string,
  currentName: string,
  { span }: Syntax.Located,
  { reporter }: Context,
): void {
  reporter.reportWarning(
    span,
    "old-log-suffix",
    `"${deprecatedName}" is a deprecated name for a probability function.`,
    `Use "${currentName}".`,
  );
}

export function requireArgumentCount({ name, args, span }: Syntax.Call, count: number): void {
  if (args.length !== count)
    throwDiagnostic(
      span,
      "no-overload",
      `"${name.text}" takes ${count} argument${count === 1 ? "" : "s"}, not ${args.length}.`,
    );
}

function checkRenamedFunction(currentName: string, node: Syntax.Call, context: Context): Expression {
  const site = { subject: `"${node.name.text}"`, span: node.span };
  const args = checkExpressions(node.args, context).map((value) => {
    // Unlike abs, fabs returns reals for ints. cov_exp_quad also accepted an array of row vectors.
    if (containsOnlyInts(value.type))
      return coerceExpression(value, createArrayType(REAL_TYPE, getArrayRank(value.type)), "The argument");
    if (currentName !== "gp_exp_quad_cov" || !isSameType(value.type, createArrayType({ kind: "row_vector" })))
      return value;
    const steps = ["to_matrix", "transpose", "to_vector_array"];
    return steps.reduce((points, step) => callLibrary([step], [points], site, context), value);
  });
  return callLibrary([currentName], args, site, context);
}

/** Checks a call whose name is not a current function. Returns undefined if it is not a removed function either. */
export function checkRemovedFunction(node: Syntax.Call, context: Context): Expression | undefined {
  const { name, span } = node;
  const warnRemoved = (code: string, fix: string): void =>
    context.reporter.reportWarning(name.span, code, `"${name.text}" has been removed from Stan.`, fix);

  if (name.text === "get_lp") {
    warnRemoved("old-get-lp", "Use target().");
    requireArgumentCount(node, 0);
    return checkTargetValue(span, context);
  }
  if (name.text === "if_else") {
    warnRemoved("old-if-else", "Write condition ? a : b.");
    requireArgumentCount(node, 3);
    const [test, thenBranch, elseBranch] = checkExpressions(node.args, context);
    const chosen = applyConditional(test, thenBranch, elseBranch, span, context);
    return chosen.type.kind === "int" ? promoteExpression(chosen, REAL_TYPE) : chosen;
  }
  const currentName = RENAMED_FUNCTIONS.get(name.text);
  if (currentName) {
    warnRemoved("old-function", `Use "${currentName}".`);
    return checkRenamedFunction(currentName, node, context);
  }
  for (const [deprecatedName, suffixes] of DEPRECATED_SUFFIXES) {
    if (!name.text.endsWith(deprecatedName)) continue;
    const candidateNames = suffixes.map((suffix) => name.text.slice(0, -deprecatedName.length) + suffix);
    const names = candidateNames.filter((candidate) => isFunction(candidate, context));
    if (names.length === 0) continue;
    warnDeprecatedSuffix(name.text, names[0], name, context);
    return createCallExpression(resolveCall(names, node, false, context), node);
  }
  return undefined;
}
