// Type checking of function calls.
import { throwDiagnostic } from "../parser/reporter.js";
import type * as Syntax from "../parser/syntax-tree.js";
import { formatNameSuggestion, type Context } from "./context.js";
import { checkRemovedFunction } from "./deprecated-functions.js";
import { checkExpressions } from "./expressions.js";
import { checkHigherOrderCall } from "./higher-order-calls.js";
import { checkLaplaceCall } from "./laplace-calls.js";
import { HIGHER_ORDER_SIGNATURES, LAPLACE_SIGNATURES } from "./library/higher-order.js";
import { getLibraryNames, isLibraryName } from "./library/index.js";
import { callOverload, getOverloads, hasUniqueOverload, type CheckedCall } from "./overloads.js";
import { checkCallSite, getNormalizedName, isUnnormalizedName } from "./permissions.js";
import { getTypes } from "./signature.js";
import type { Expression } from "./typed-tree.js";

export const PROBABILITY_SUFFIX = /_(lu?p[dm]f|cdf|lcdf|lccdf)$/;

export const isFunction = (name: string, context: Context): boolean =>
  context.functions.has(name) || isLibraryName(name);

export const getFunctionNames = (context: Context): string[] => [...context.functions.keys(), ...getLibraryNames()];

function throwUnknownFunction({ text, span }: Syntax.Word, context: Context): never {
  if (context.variables.has(text))
    throwDiagnostic(
      span,
      "unknown-function",
      `"${text}" is a variable, not a function.`,
      "Index with [...], and multiply with *.",
    );
  const distribution = text.replace(PROBABILITY_SUFFIX, "").replace(/_rng$/, "");
  const candidateNames = ["lpdf", "lpmf", "cdf", "lcdf", "lccdf", "rng"].map((suffix) => `${distribution}_${suffix}`);
  const existingNames = candidateNames.filter((name) => isFunction(name, context));
  const fix =
    existingNames.length > 0
      ? `"${distribution}" has ${existingNames.join(", ")}.`
      : formatNameSuggestion(text, getFunctionNames(context));
  throwDiagnostic(span, "unknown-function", `There is no function "${text}".`, fix);
}

function checkBar({ name: { text }, args, hasBar, span }: Syntax.Call, { reporter }: Context): void {
  const isProbabilityFunction = PROBABILITY_SUFFIX.test(text);
  if (hasBar && !isProbabilityFunction)
    throwDiagnostic(
      span,
      "misplaced-bar",
      `"${text}" is not a probability function, and takes no "|".`,
      "Use a comma.",
    );
  if (hasBar || !isProbabilityFunction || args.length < 2) return;
  const fix = `Write ${text}(y | ...).`;
  if (!text.endsWith("_cdf"))
    throwDiagnostic(span, "missing-bar", `"${text}" needs "|" after its first argument.`, fix);
  reporter.reportWarning(
    span,
    "old-cdf-comma",
    'A comma after the first argument of a "_cdf" function is deprecated syntax.',
    fix,
  );
}

/**
 * Resolves a call to the best overload among `names`, of which at least one must exist. As in stanc, an `_lpmf` that
 * accepts the arguments is preferred to an `_lpdf`, regardless of promotion cost.
 */
export function resolveCall(
  names: readonly string[],
  { name: sourceName, args, span }: Pick<Syntax.Call, "name" | "args" | "span">,
  isUnnormalized: boolean,
  context: Context,
): CheckedCall {
  const site = { subject: `"${sourceName.text}"`, span };
  const [name] = names;
  if (!context.functions.has(name)) {
    if (HIGHER_ORDER_SIGNATURES.has(name)) return checkHigherOrderCall(name, args, site, context);
    if (LAPLACE_SIGNATURES.has(name)) return checkLaplaceCall(name, args, site, context);
  }
  const values = checkExpressions(args, context);
  const types = getTypes(values);
  const densities = ["_lpmf", "_lpdf"].flatMap((suffix) => names.filter((candidate) => candidate.endsWith(suffix)));
  const preferred =
    densities.length > 1 &&
    densities.find((density) => hasUniqueOverload(getOverloads([density], types, context), types));
  return callOverload(
    getOverloads(preferred ? [preferred] : names, types, context),
    values,
    site,
    context,
    isUnnormalized,
  );
}

export function checkCall(node: Syntax.Call, context: Context): CheckedCall {
  const sourceName = node.name.text;
  const name = getNormalizedName(sourceName);
  // A variable shadows a user function of the same name, but not a library function.
  const isShadowed = context.variables.has(name) && !isLibraryName(name);
  if (isShadowed || !isFunction(name, context)) throwUnknownFunction(node.name, context);
  checkBar(node, context);
  checkCallSite(sourceName, node.span, context);
  return resolveCall([name], node, isUnnormalizedName(sourceName), context);
}

export function checkCallExpression(node: Syntax.Call, context: Context): Expression {
  const replacement = isFunction(node.name.text, context) ? undefined : checkRemovedFunction(node, context);
  return replacement ?? createCallExpression(checkCall(node, context), node);
}

export function createCallExpression({ call, returnType }: CheckedCall, { name, span }: Syntax.Call): Expression {
  if (!returnType)
    throwDiagnostic(span, "void-value", `"${name.text}" returns no value.`, "Call it as a statement of its own.");
  return { kind: "call", ...call, type: returnType, span };
}
