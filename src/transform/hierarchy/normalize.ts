// Rewrites alternative spellings into those that the searches for sites recognize.
import type { Expression, Statement } from "../../checker/typed-tree.js";
import { INT_TYPE, isScalar } from "../../checker/types.js";
import { rewriteTree } from "../../checker/visitor.js";
import { createCall, createInt, createReference, matchLibraryCall } from "./expressions.js";

function normalizeExpression(expression: Expression): Expression | undefined {
  if (expression.kind !== "call") return undefined;
  const { callee, functionArgument, args, type, span } = expression;
  if (functionArgument && callee.kind === "library" && callee.name.startsWith("reduce_sum")) {
    const [sliced, , ...sharedArgs] = args;
    const bounds = [createInt(1, span), createCall("size", INT_TYPE, sliced)];
    return { kind: "call", callee: functionArgument, args: [sliced, ...bounds, ...sharedArgs], type, span };
  }
  if (matchLibraryCall(expression)[0] !== "fma") return undefined;
  const [a, b, c] = args;
  const name = isScalar(a.type) || isScalar(b.type) ? "multiply" : "elt_multiply";
  return createCall("add", type, createCall(name, isScalar(a.type) ? b.type : a.type, a, b), c);
}

/** Turns `x = c ? a : b` into an `if` statement. */
function splitConditional(s: Statement): Statement {
  if ((s.kind !== "assign" && s.kind !== "increment") || s.value.kind !== "conditional") return s;
  const [thenBranch, elseBranch] = [s.value.thenBranch, s.value.elseBranch].map((value) =>
    splitConditional({ ...s, value }),
  );
  return { kind: "if", test: s.value.test, thenBranch, elseBranch, span: s.span };
}

function splitDeclaration(s: Statement): Statement[] {
  if (s.kind !== "declare" || s.value?.kind !== "conditional") return [s];
  const { symbol, value, span } = s;
  return [
    { ...s, value: undefined },
    splitConditional({ kind: "assign", target: createReference(symbol, span), value, span }),
  ];
}

export const normalizeStatements = (body: readonly Statement[]): Statement[] =>
  rewriteTree(body, {
    expression: normalizeExpression,
    statement: (s) => (s.kind === "block" ? { ...s, body: s.body.flatMap(splitDeclaration) } : splitConditional(s)),
  }).flatMap(splitDeclaration);
