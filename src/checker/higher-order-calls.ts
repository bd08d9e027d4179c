// Type checking of calls to higher-order functions, such as the solvers, whose first argument is a user function. Each
// overload of that callback that matches the solver's rule gives one candidate signature for overload resolution.
import { throwDiagnostic } from "../parser/reporter.js";
import type * as Syntax from "../parser/syntax-tree.js";
import { formatNameSuggestion, type Context, type UserFunction } from "./context.js";
import { checkExpressions } from "./expressions.js";
import { HIGHER_ORDER_SIGNATURES } from "./library/higher-order.js";
import { isLibraryName } from "./library/index.js";
import { expandPattern } from "./library/notation.js";
import { chooseOverload, passArguments, recordCallee, type CallSite, type CheckedCall } from "./overloads.js";
import { checkCallSite, getNormalizedName, isUnnormalizedName } from "./permissions.js";
import { formatFormalParameter, formatReturnType, formatSignature, getTypes, type Signature } from "./signature.js";
import { containsOnlyInts, getTotalPromotionCost, isSameType } from "./types.js";

export interface CallbackRule {
  readonly shape: Signature;
  readonly isVariadic: boolean;
  /** Whether the callback may be an `_lpdf` or `_lpmf` function. */
  readonly allowsDensity?: boolean;
  /** Whether the callback's first parameter may have any array type. */
  readonly allowsAnyArray?: boolean;
}

function matchesCallbackRule(
  { parameters, returnType }: UserFunction,
  { shape, isVariadic, allowsAnyArray }: CallbackRule,
): boolean {
  const leading = getTypes(isVariadic ? parameters.slice(0, shape.parameters.length) : parameters);
  const expected = getTypes(shape.parameters);
  if (allowsAnyArray && leading[0]?.kind === "array") expected[0] = leading[0];
  return (
    returnType !== undefined &&
    isSameType(returnType, shape.returnType!) &&
    getTotalPromotionCost(leading, expected) === 0
  );
}

/** Returns the overloads of the function named by `node` that match `rule`. Throws if there are none. */
export function resolveCallbacks(
  node: Syntax.Expression | undefined,
  rule: CallbackRule,
  { subject, span }: CallSite,
  context: Context,
): { readonly name: Syntax.Word; readonly callbacks: readonly UserFunction[] } {
  const { parameters, returnType } = rule.shape;
  const expected = `(${parameters.map(formatFormalParameter).join(", ")}${rule.isVariadic ? ", ..." : ""}) => ${formatReturnType(returnType)}`;
  const requirement = `${subject} needs a function ${expected}`;
  if (node?.kind !== "name")
    throwDiagnostic(node?.span ?? span, "bad-function-argument", `${requirement} here.`, "Give its name alone.");
  const name = getNormalizedName(node.text);
  const overloads = context.functions.get(name);
  if (!overloads) {
    const wrapFix = isLibraryName(name) ? "Wrap it in a function of your own." : undefined;
    const fix = wrapFix ?? formatNameSuggestion(name, context.functions.keys());
    throwDiagnostic(
      node.span,
      "bad-function-argument",
      `${requirement}, but the functions block has no "${name}".`,
      fix,
    );
  }
  const suffix = /_(rng|lp|jacobian|lpdf|lpmf)$/.exec(name)?.[0];
  if (suffix && !(rule.allowsDensity && /p[dm]f/.test(suffix)))
    throwDiagnostic(
      node.span,
      "bad-function-argument",
      `${subject} cannot take a function whose name ends in ${suffix}.`,
    );
  checkCallSite(node.text, node.span, context);
  const callbacks = overloads.filter((overload) => matchesCallbackRule(overload, rule));
  if (callbacks.length === 0) {
    const found = overloads.map((overload) => `\n  ${formatSignature(name, overload)}`).join("");
    throwDiagnostic(span, "bad-function-argument", `${requirement}.\nIt was given:${found}`);
  }
  return { name: node, callbacks };
}

/** Records the leading parameters of `callback` that receive the solver's state, and so cannot be data-only. */
export function recordSolverArguments(
  callback: UserFunction,
  rule: CallbackRule,
  solver: string,
  name: Syntax.Word,
  context: Context,
): void {
  rule.shape.parameters.forEach(({ type, dataOnly }, i) => {
    if (dataOnly || containsOnlyInts(type) || (rule.allowsAnyArray && i === 0)) return;
    const describe = (): string => `Argument ${i + 1} of "${name.text}"`;
    context.dataOnly.recordArgument(callback.parameters[i], describe, { solver, span: name.span }, context);
  });
}

export function checkHigherOrderCall(
  solver: string,
  nodes: readonly Syntax.Expression[],
  callSite: CallSite,
  context: Context,
): CheckedCall {
  const { callback, forms, isVariadic } = HIGHER_ORDER_SIGNATURES.get(solver)!;
  const allowsAnyArray = solver.startsWith("reduce_sum");
  const rule = { shape: expandPattern(callback)[0], isVariadic, allowsAnyArray, allowsDensity: allowsAnyArray };
  const { name, callbacks } = resolveCallbacks(nodes[0], rule, callSite, context);
  const candidates = callbacks.flatMap((user) =>
    forms.map((form) => {
      const [{ parameters: solverParameters, returnType }] = expandPattern(form);
      const parameters = [...solverParameters, ...user.parameters.slice(rule.shape.parameters.length)];
      if (allowsAnyArray) parameters[0] = user.parameters[0];
      return { name: `${solver}(${name.text})`, user, parameters, returnType };
    }),
  );
  const values = checkExpressions(nodes.slice(1), context);
  const site = { ...callSite, firstPosition: 2 };
  const overload = chooseOverload(candidates, getTypes(values), site);
  recordSolverArguments(overload.user, rule, solver, name, context);
  const call = {
    callee: recordCallee({ name: solver }, false, context),
    functionArgument: recordCallee(overload, isUnnormalizedName(name.text), context),
    args: passArguments(overload.parameters, values, site, context),
  };
  return { call, returnType: overload.returnType };
}
