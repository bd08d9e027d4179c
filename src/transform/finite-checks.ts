// Instruments the model block to reject at the first statement after which the target is not finite:
//   y ~ normal(mu, sigma);   becomes   { y ~ normal(mu, sigma); if (abs(target()) < inf) {} else reject(...); }
import type { Expression, Statement, Type, TypedProgram } from "../checker/typed-tree.js";
import { INT_TYPE, REAL_TYPE } from "../checker/types.js";
import { rewriteTree } from "../checker/visitor.js";
import { NON_FINITE_TARGET_MESSAGE } from "./finite-check-message.js";

function appendFiniteCheck(statement: Statement): Statement {
  const { span } = statement;
  const createCall = (name: string, type: Type, ...args: Expression[]): Expression => ({
    kind: "call",
    callee: { kind: "library", name, isUnnormalized: false },
    args,
    type,
    span,
  });
  const magnitude = createCall("abs", REAL_TYPE, { kind: "target", type: REAL_TYPE, span });
  // The comparison is false for NaN, so the rejection is in the else branch.
  const check: Statement = {
    kind: "if",
    test: createCall("logical_lt", INT_TYPE, magnitude, { kind: "number", value: Infinity, type: REAL_TYPE, span }),
    thenBranch: { kind: "block", body: [], span },
    elseBranch: { kind: "reject", segments: [NON_FINITE_TARGET_MESSAGE], span },
    span,
  };
  return { kind: "block", body: [statement, check], span };
}

export function instrumentFiniteChecks(program: TypedProgram): TypedProgram {
  const model = rewriteTree(program.blocks.model, {
    statement: (node) =>
      node.kind === "tilde" || node.kind === "increment" || node.kind === "call" ? appendFiniteCheck(node) : undefined,
  });
  return { ...program, blocks: { ...program.blocks, model } };
}
