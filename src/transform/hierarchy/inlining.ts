// Inlines the user functions that may contain sites: those whose results are added to the target, and those that are
// linear in a parameter. Only a function whose one `return` is its last statement is inlined.
import { isRecursive } from "../../checker/call-graph.js";
import { mayJump } from "../../checker/jumps.js";
import { getBaseSymbol } from "../../checker/tree-queries.js";
import type { Call, Expression, Statement, VariableSymbol } from "../../checker/typed-tree.js";
import { isScalar } from "../../checker/types.js";
import { containsNode, countNodes, rewriteTree } from "../../checker/visitor.js";
import { isConditional } from "./expressions.js";
import { isLinearOperand } from "./linearity.js";
import { normalizeStatements } from "./normalize.js";
import { mapChildStatements } from "./statements.js";
import { createTermLister } from "./target-terms.js";

/** The total size of the inlined functions, in nodes. */
const MAX_INLINED_SIZE = 20_000;

interface Instance {
  readonly body: readonly Statement[];
  readonly result: Expression | undefined;
}

/** Whether `expression` calls a user function that is linear in a container of parameters. */
const isLinearCall = (expression: Expression): expression is Expression & Call =>
  expression.kind === "call" &&
  expression.callee.kind === "user" &&
  expression.args.some(
    (arg, k) => getBaseSymbol(arg)?.block === "parameters" && !isScalar(arg.type) && isLinearOperand(expression, k),
  );

class Inliner {
  private remainingSize = MAX_INLINED_SIZE;

  expandStatements(statements: readonly Statement[]): Statement[] {
    const body = normalizeStatements(statements);
    const listTerms = createTermLister(body);
    const expandChild = (child: Statement): Statement => ({
      kind: "block",
      body: expandStatement(child),
      span: child.span,
    });
    const expandStatement = (s: Statement): Statement[] => {
      if (s.kind === "block") return [{ ...s, body: s.body.flatMap(expandStatement) }];
      const calls =
        s.kind === "call"
          ? [s]
          : listTerms(s).flatMap(({ value, sign }) => (value.kind === "call" && sign > 0 ? value : []));
      const blocks = calls.flatMap((call) => this.inlineTerm(call, s) ?? []);
      // The statement remains, since an accumulator may have other uses.
      return blocks.length > 0 ? [...blocks, s] : this.inlineLinearCalls(mapChildStatements(s, expandChild));
    };
    return body.flatMap(expandStatement);
  }

  /** Returns a block that adds what `call` does to the target. */
  private inlineTerm(call: Call, { span }: Statement): Statement | undefined {
    const instance = this.instantiateFunction(call);
    if (!instance) return undefined;
    const { body, result } = instance;
    const increments: Statement[] = result ? [{ kind: "increment", accumulator: "target", value: result, span }] : [];
    return { kind: "block", body: this.expandStatements([...body, ...increments]), span };
  }

  private inlineLinearCalls(statement: Statement): Statement[] {
    const isSimple = ["assign", "declare", "increment", "tilde"].includes(statement.kind);
    if (
      !isSimple ||
      !containsNode(statement, { expression: isLinearCall }) ||
      containsNode(statement, { expression: isConditional })
    )
      return [statement];
    const bodies: (readonly Statement[])[] = [];
    const rewritten = rewriteTree(statement, {
      expression: (expression) => {
        const instance = isLinearCall(expression) ? this.instantiateFunction(expression) : undefined;
        if (instance) bodies.push(instance.body);
        return instance?.result;
      },
    });
    return bodies.length > 0
      ? [...this.expandStatements(bodies.flat()), ...this.inlineLinearCalls(rewritten)]
      : [statement];
  }

  /** Copies the called function, with the arguments substituted and with new local variables. */
  private instantiateFunction({ callee, args }: Call): Instance | undefined {
    if (callee.kind !== "user" || this.remainingSize <= 0 || isRecursive(callee.definition)) return undefined;
    const { parameters, body } = callee.definition;
    if (!body || body.some((s, k) => mayJump(s) && (s.kind !== "return" || k < body.length - 1))) return undefined;
    const locals = new Map<VariableSymbol, VariableSymbol>();
    const renameLocal = (symbol: VariableSymbol): VariableSymbol =>
      locals.getOrInsertComputed(symbol, () => ({ ...symbol }));
    const copy = rewriteTree(body, {
      expression: (e) =>
        e.kind === "variable"
          ? (args[parameters.indexOf(e.symbol)] ?? { ...e, symbol: renameLocal(e.symbol) })
          : undefined,
      statement: (s) => ("symbol" in s ? { ...s, symbol: renameLocal(s.symbol) } : undefined),
    });
    this.remainingSize -= countNodes(copy);
    const last = copy.at(-1);
    if (this.remainingSize < 0) return undefined;
    if (last?.kind === "return") return { body: copy.slice(0, -1), result: last.value };
    return callee.definition.returnType ? undefined : { body: copy, result: undefined };
  }
}

export const inlineFunctions = (body: readonly Statement[]): Statement[] => new Inliner().expandStatements(body);
