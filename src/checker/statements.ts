// Type checking of statements. After an error in one statement, checking resumes at the next.
import { throwDiagnostic } from "../parser/reporter.js";
import type * as Syntax from "../parser/syntax-tree.js";
import { checkAssignment, checkIncrement } from "./assignments.js";
import { checkCall } from "./calls.js";
import { MAX_NESTING_DEPTH, declareVariable, withNestingLimit, withScope, type Context } from "./context.js";
import { checkDeclaration } from "./declarations.js";
import { requireArgumentCount } from "./deprecated-functions.js";
import { checkExpression, checkInt, coerceExpression } from "./expressions.js";
import { mayJump } from "./jumps.js";
import { coerceCondition } from "./operators.js";
import { checkTilde } from "./tilde.js";
import type { Statement } from "./typed-tree.js";
import { INT_TYPE, formatType, getKindRank, getScalarType } from "./types.js";

type StatementNode<Kind> = Syntax.Statement & { readonly kind: Kind };

function checkCallStatement(node: Syntax.Call, context: Context): Statement {
  const { name, args, span } = node;
  if (name.text === "increment_log_prob" && !context.functions.has(name.text)) {
    const message = '"increment_log_prob" has been removed from Stan.';
    context.reporter.reportWarning(name.span, "old-increment-log-prob", message, "Use target += ...");
    requireArgumentCount(node, 1);
    return checkIncrement("target", args[0], span, context);
  }
  const { call, returnType } = checkCall(node, context);
  if (returnType)
    throwDiagnostic(
      span,
      "unused-value",
      `The value of "${name.text}" is not used.`,
      "Assign it, or add it with target +=.",
    );
  return { kind: "call", ...call, span };
}

function checkFor({ name, from, to, body, span }: StatementNode<"for">, context: Context): Statement {
  return withScope({ ...context, isInLoop: true }, (inner): Statement => {
    if (to) {
      const [first, last] = [from, to].map((end) => checkInt(end, "The bound of a loop", context));
      const symbol = declareVariable(name, INT_TYPE, "loop variable", inner);
      return { kind: "for", symbol, from: first, to: last, body: checkBranch(body, inner), span };
    }
    const container = checkExpression(from, context);
    const { type } = container;
    if (type.kind !== "array" && getKindRank(type.kind) === 0) {
      const message = `A loop runs over a range or a container, but this is ${formatType(type)}.`;
      throwDiagnostic(container.span, "type-mismatch", message, `Write a range as in for (${name.text} in 1:N).`);
    }
    const symbol = declareVariable(
      name,
      type.kind === "array" ? type.element : getScalarType(type),
      "loop variable",
      inner,
    );
    return { kind: "foreach", symbol, container, body: checkBranch(body, inner), span };
  });
}

function checkReturn({ value, span }: StatementNode<"return">, context: Context): Statement {
  if (!context.enclosingFunction)
    throwDiagnostic(span, "misplaced-statement", '"return" can be used only in a function.');
  const { name, returnType } = context.enclosingFunction.definition;
  if (returnType && !value) throwDiagnostic(span, "type-mismatch", `"${name}" must return ${formatType(returnType)}.`);
  if (value && !returnType) throwDiagnostic(span, "type-mismatch", `"${name}" is void, and cannot return a value.`);
  return {
    kind: "return",
    value: value && coerceExpression(checkExpression(value, context), returnType!, `The result of "${name}"`),
    span,
  };
}

function checkStatement(node: Exclude<Syntax.Statement, Syntax.Declaration>, context: Context): Statement {
  const { span } = node;
  if (node.omitsSemicolon)
    context.reporter.reportWarning(
      span,
      "old-missing-semicolon",
      "A statement without a semicolon is deprecated syntax.",
      'Add ";".',
    );
  switch (node.kind) {
    case "assign":
      return checkAssignment(node, context);
    case "increment":
      return checkIncrement("target", node.value, span, context);
    case "tilde":
      return checkTilde(node, context);
    case "call":
      return checkCallStatement(node, context);
    case "if": {
      const test = coerceCondition(checkExpression(node.test, context), context);
      return {
        kind: "if",
        test,
        thenBranch: checkBranch(node.thenBranch, context),
        elseBranch: node.elseBranch && checkBranch(node.elseBranch, context),
        span,
      };
    }
    case "while": {
      const test = coerceCondition(checkExpression(node.test, context), context);
      return { kind: "while", test, body: checkBranch(node.body, { ...context, isInLoop: true }), span };
    }
    case "for":
      return checkFor(node, context);
    case "break":
    case "continue":
      if (!context.isInLoop) throwDiagnostic(span, "misplaced-statement", `"${node.kind}" can be used only in a loop.`);
      return { kind: node.kind, span };
    case "return":
      return checkReturn(node, context);
    case "print":
    case "reject":
    case "fatal_error": {
      const segments = node.segments.map((segment) =>
        segment.kind === "string" ? segment.text : checkExpression(segment, context),
      );
      return { kind: node.kind, segments, span };
    }
    case "block": {
      const body = withScope(context, (inner) => checkStatements(node.body, inner));
      return { kind: "block", ...(node.profile && { profileName: node.profile.text }), body, span };
    }
    case "empty":
      return { kind: "block", body: [], span };
  }
}

/** Checks the body of a loop or branch, which is a separate scope even without braces. */
function checkBranch(node: Syntax.Statement, context: Context): Statement {
  const scoped = node.kind === "declare" ? ({ kind: "block", body: [node], span: node.span } as const) : node;
  return withNestingLimit(context, node, () => checkStatement(scoped, context));
}

export function checkStatements(nodes: readonly Syntax.Statement[], context: Context): Statement[] {
  const { block, reporter } = context;
  let jumpCount = 0;
  return nodes.flatMap((node) => {
    if (node.kind === "declare") return checkDeclaration(node, context);
    const allowsOnlyDeclarations = block === "data" || block === "parameters";
    if (allowsOnlyDeclarations && node.kind === "empty") return [];
    const statement = reporter.catchDiagnostic(() => {
      if (allowsOnlyDeclarations)
        throwDiagnostic(
          node.span,
          "misplaced-statement",
          `The ${block} block holds only declarations.`,
          `Move this to transformed ${block} or model.`,
        );
      return checkBranch(node, context);
    });
    // Lowering nests the rest of the block inside each statement that may jump, so each counts as a level of nesting.
    if (mayJump(statement) && ++jumpCount > MAX_NESTING_DEPTH)
      throwDiagnostic(
        node.span,
        "too-deep",
        `More than ${MAX_NESTING_DEPTH} statements of one block may break, continue or return.`,
        "Use a loop.",
      );
    return statement ?? [];
  });
}
