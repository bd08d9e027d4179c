// Type checking of the functions block. All signatures are declared before any body is checked, so a call may precede
// the definition.
import { throwDiagnostic } from "../parser/reporter.js";
import type * as Syntax from "../parser/syntax-tree.js";
import { PROBABILITY_SUFFIX } from "./calls.js";
import { checkNewName, declareVariable, withScope, type Context, type UserFunction } from "./context.js";
import { resolveUnsizedType } from "./declarations.js";
import { getLibraryPatterns, isHigherOrderFunction } from "./library/index.js";
import { isAddedAfter217 } from "./library/names-added-after-2-17.js";
import { getLibraryOverloads } from "./overloads.js";
import { findBestSignatures, formatReturnType, formatSignature, getTypes, type Signature } from "./signature.js";
import { checkStatements } from "./statements.js";
import type { FunctionDefinition } from "./typed-tree.js";
import { containsOnlyInts, getTotalPromotionCost } from "./types.js";

const hasSameParameterTypes = (a: Signature, b: Signature): boolean =>
  getTotalPromotionCost(getTypes(a.parameters), getTypes(b.parameters)) === 0;

function checkDensity({ text, span }: Syntax.Word, { parameters: [variate], returnType }: Signature): void {
  if (PROBABILITY_SUFFIX.test(text) && returnType?.kind !== "real")
    throwDiagnostic(span, "bad-density", `"${text}" is named as a probability function, so it must return real.`);
  const isDiscrete = text.endsWith("_lpmf");
  if ((isDiscrete || text.endsWith("_lpdf")) && (!variate || containsOnlyInts(variate.type) !== isDiscrete)) {
    const fix = "Name a density of reals _lpdf, and a mass function of ints _lpmf.";
    throwDiagnostic(
      span,
      "bad-density",
      `The first argument of "${text}" must hold ${isDiscrete ? "ints" : "reals"}.`,
      fix,
    );
  }
}

function checkLibraryConflict({ text, span }: Syntax.Word, user: UserFunction, { reporter }: Context): void {
  const types = getTypes(user.parameters);
  const overloads = findBestSignatures(getLibraryOverloads(text, types), types);
  // Stan's elementwise functions have int overloads, which our signature tables cover by promotion.
  const isElementwise =
    types.length === 1 && containsOnlyInts(types[0]) && /\[\*\]/.test(getLibraryPatterns(text).join());
  if (
    !isHigherOrderFunction(text) &&
    !overloads.some((overload) => isElementwise || hasSameParameterTypes(overload, user))
  )
    return;
  const fix = "Remove yours, or rename it.";
  if (isHigherOrderFunction(text) || !isAddedAfter217(text))
    throwDiagnostic(span, "duplicate-function", `Stan's library already has this "${text}".`, fix);
  reporter.reportWarning(
    span,
    "old-library-name",
    `Stan's library now has "${text}". This program's own is used.`,
    fix,
  );
  user.replacesLibrary = true;
}

function readSignature(node: Syntax.FunctionDefinition, context: Context): UserFunction {
  const returnType = node.returnType && resolveUnsizedType(node.returnType, context);
  const parameters = withScope(context, (inner) =>
    node.parameters.map(({ name, type, dataOnly }) => {
      const symbol = declareVariable(name, resolveUnsizedType(type, context), "function argument", inner);
      context.dataOnly.addArgument(symbol, dataOnly);
      return { type: symbol.type, dataOnly, symbol };
    }),
  );
  const symbols = parameters.map(({ symbol }) => symbol);
  const definition = {
    name: node.name.text,
    parameters: symbols,
    returnType,
    body: undefined,
    span: node.span,
  };
  return { parameters, returnType, definition, calls: new Set() };
}

const canBreakLoop = (node: Syntax.Statement | undefined): boolean =>
  node?.kind === "break" ||
  (node?.kind === "if" && (canBreakLoop(node.thenBranch) || canBreakLoop(node.elseBranch))) ||
  (node?.kind === "block" && node.body.some(canBreakLoop));

/** As in Stan, a loop whose body returns is assumed to run at least once. */
function alwaysReturns(node: Syntax.Statement | undefined): boolean {
  switch (node?.kind) {
    case "return":
    case "reject":
    case "fatal_error":
      return true;
    case "if":
      return alwaysReturns(node.thenBranch) && alwaysReturns(node.elseBranch);
    case "block":
      return node.body.some(alwaysReturns);
    case "for":
    case "while": {
      const isInfinite = node.kind === "while" && node.test.kind === "int" && /[1-9]/.test(node.test.text);
      return !canBreakLoop(node.body) && (isInfinite || alwaysReturns(node.body));
    }
    default:
      return false;
  }
}

function checkBody({ name, body }: Syntax.FunctionDefinition, user: UserFunction, context: Context): void {
  if (!body)
    throwDiagnostic(
      name.span,
      "undefined-function",
      `"${name.text}" is declared but never defined.`,
      "Give it a body in Stan.",
    );
  const { definition } = user;
  definition.body = withScope({ ...context, enclosingFunction: user }, (inner) => {
    for (const symbol of definition.parameters) {
      inner.variables.set(symbol.name, { symbol, role: "function argument" });
      inner.locals!.push(symbol.name);
    }
    return checkStatements(body, inner);
  });
  if (definition.returnType && !body.some(alwaysReturns)) {
    const message = `"${name.text}" can reach its end without returning a value.`;
    throwDiagnostic(name.span, "missing-return", message, "End every branch with return or reject.");
  }
}

/** Adds the definitions to `functions`, which must be the same map as `context.functions`. */
export function checkFunctions(
  nodes: readonly Syntax.FunctionDefinition[],
  functions: Map<string, readonly UserFunction[]>,
  context: Context,
  allowUndefined: boolean,
): FunctionDefinition[] {
  const sources = new Map<UserFunction, Syntax.FunctionDefinition>();

  function declareFunction(node: Syntax.FunctionDefinition): void {
    const { name } = node;
    const user = readSignature(node, context);
    const overloads = functions.get(name.text) ?? [];
    const existing = overloads.find((overload) => hasSameParameterTypes(overload, user));
    if (existing) {
      const [existingSignature, newSignature] = [
        formatSignature(name.text, existing),
        formatSignature(name.text, user),
      ];
      if (existingSignature !== newSignature || sources.get(existing)!.body || !node.body) {
        const hasSameReturnType = formatReturnType(existing.returnType) === formatReturnType(user.returnType);
        const message = `${existingSignature} is already declared, on line ${existing.definition.span.line}.`;
        throwDiagnostic(
          name.span,
          "duplicate-function",
          message,
          hasSameReturnType ? undefined : "Overloads must differ in their arguments.",
        );
      }
      sources.delete(existing);
    }
    functions.set(name.text, [...overloads.filter((overload) => overload !== existing), user]);
    sources.set(user, node);
    checkNewName(name, context);
    checkLibraryConflict(name, user, context);
    checkDensity(name, user);
  }

  for (const node of nodes) context.reporter.catchDiagnostic(() => declareFunction(node));
  for (const [user, node] of sources)
    if (node.body || !allowUndefined) context.reporter.catchDiagnostic(() => checkBody(node, user, context));
  return [...sources.keys()].map(({ definition }) => definition);
}
