// Calls of the embedded Laplace family, which are of the form
//   (likelihood..., Hessian block size, covariance function, its arguments as a tuple[, controls]).
// The likelihood is a function with a tuple of arguments, or the arguments of a built-in one.
import { throwDiagnostic } from "../parser/reporter.js";
import type * as Syntax from "../parser/syntax-tree.js";
import { collectLibraryCalls, type Context, type UserFunction } from "./context.js";
import { checkExpression, checkExpressions } from "./expressions.js";
import { recordSolverArguments, resolveCallbacks } from "./higher-order-calls.js";
import { LAPLACE_SIGNATURES } from "./library/higher-order.js";
import { isHigherOrderFunction } from "./library/index.js";
import { expandPattern } from "./library/notation.js";
import { chooseOverload, passArguments, recordCallee, type CallSite, type CheckedCall } from "./overloads.js";
import { getTypes, type FormalParameter } from "./signature.js";
import type { Expression } from "./typed-tree.js";
import { INT_TYPE, formatType } from "./types.js";

/** The approximation needs higher-order derivatives of the likelihood, which the solvers do not provide. */
function checkNoSolverCalls(likelihood: UserFunction, { span }: Syntax.Located): void {
  const solver = collectLibraryCalls(likelihood).find(
    (name) => isHigherOrderFunction(name) && !name.startsWith("reduce_sum"),
  );
  if (solver)
    throwDiagnostic(
      span,
      "bad-function-argument",
      `A likelihood of the Laplace approximation cannot call "${solver}".`,
    );
}

export function checkLaplaceCall(
  name: string,
  nodes: readonly Syntax.Expression[],
  site: CallSite,
  context: Context,
): CheckedCall {
  const { form, hasControls } = LAPLACE_SIGNATURES.get(name)!;
  const [{ parameters: builtIn, returnType }] = expandPattern(form);
  const likelihoodArgumentCount = builtIn.length || 2;
  const expectedCount = likelihoodArgumentCount + 3 + Number(hasControls);
  if (nodes.length !== expectedCount) {
    const likelihood =
      builtIn.map(({ type }) => formatType(type)).join(", ") || "a likelihood, a tuple of its arguments";
    const rest = `the Hessian block size, a covariance function, a tuple of its arguments${hasControls ? ", a tuple of controls" : ""}`;
    const message = `${site.subject} takes ${expectedCount} arguments, not ${nodes.length}.`;
    throwDiagnostic(nodes[expectedCount]?.span ?? site.span, "no-overload", message, `Give ${likelihood}, ${rest}.`);
  }

  const checkArguments = (index: number, parameters: readonly FormalParameter[]): Expression[] => {
    const values = checkExpressions(nodes.slice(index, index + parameters.length), context);
    const argumentSite = { ...site, span: values[0].span, firstPosition: index + 1 };
    chooseOverload([{ name, parameters, returnType }], getTypes(values), argumentSite);
    return passArguments(parameters, values, argumentSite, context);
  };

  const checkCallback = (index: number, pattern: string): { user: UserFunction; tuple: Expression } => {
    const rule = { shape: expandPattern(pattern)[0], isVariadic: true, allowsDensity: index === 0 };
    const { name: callbackName, callbacks } = resolveCallbacks(nodes[index], rule, site, context);
    const tuple = checkExpression(nodes[index + 1], context);
    const { type, span } = tuple;
    if (type.kind !== "tuple")
      throwDiagnostic(
        span,
        "type-mismatch",
        `The arguments for "${callbackName.text}" must be a tuple, but this is ${formatType(type)}.`,
      );
    const leadingCount = rule.shape.parameters.length;
    const candidates = callbacks.map((user) => ({
      name: callbackName.text,
      user,
      parameters: user.parameters.slice(leadingCount),
      returnType: user.returnType,
    }));
    const argumentSite = { subject: `"${callbackName.text}"`, span, firstPosition: leadingCount + 1 };
    const { user, parameters } = chooseOverload(candidates, type.elements, argumentSite);
    const projections = type.elements.map((type, elementIndex): Expression => ({
      kind: "project",
      base: tuple,
      elementIndex,
      type,
      span,
    }));
    passArguments(parameters, tuple.kind === "tuple" ? tuple.elements : projections, argumentSite, context);
    recordSolverArguments(user, rule, name, callbackName, context);
    return { user, tuple };
  };

  const likelihood = builtIn.length > 0 ? undefined : checkCallback(0, "vector => real");
  if (likelihood) context.deferredChecks.push(() => checkNoSolverCalls(likelihood.user, nodes[0]));
  const args = likelihood ? [likelihood.tuple] : checkArguments(0, builtIn);
  args.push(...checkArguments(likelihoodArgumentCount, [{ type: INT_TYPE, dataOnly: true }]));
  const covariance = checkCallback(likelihoodArgumentCount + 1, "=> matrix");
  args.push(covariance.tuple);
  if (hasControls) {
    const controls = expandPattern("=> (vector, real, int, int, int, int)")[0].returnType!;
    const [controlTuple] = checkArguments(likelihoodArgumentCount + 3, [{ type: controls, dataOnly: false }]);
    const tuple = controlTuple.kind === "promote" ? controlTuple.value : controlTuple;
    // The first control is an initial guess, which may depend on parameters.
    for (const value of tuple.kind === "tuple" ? tuple.elements.slice(1) : [])
      context.dataOnly.recordArgument(
        { type: value.type, dataOnly: true },
        () => `A control of ${site.subject}`,
        { value },
        context,
      );
    args.push(controlTuple);
  }
  const functionArgument = recordCallee({ name, user: (likelihood ?? covariance).user }, false, context);
  return { call: { callee: recordCallee({ name }, false, context), args, functionArgument }, returnType };
}
