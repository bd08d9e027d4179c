// Lists the statements of a block with the control flow around them.
import { mayJump } from "../../checker/jumps.js";
import type { Expression, Statement } from "../../checker/typed-tree.js";
import { INT_TYPE } from "../../checker/types.js";
import { createCall } from "./expressions.js";

export type Loop = Extract<Statement, { kind: "for" | "foreach" | "while" }>;

export interface LocatedStatement {
  readonly statement: Statement;
  /** The enclosing loops, outermost first. */
  readonly loops: readonly Loop[];
  /** The expressions that determine whether, and how often, the statement runs. */
  readonly controls: readonly Expression[];
}

export const isLoop = (statement: Statement): statement is Loop =>
  statement.kind === "for" || statement.kind === "foreach" || statement.kind === "while";

export function getChildStatements(statement: Statement): readonly Statement[] {
  if (statement.kind === "block") return statement.body;
  if (statement.kind === "if") return [statement.thenBranch, statement.elseBranch ?? []].flat();
  return isLoop(statement) ? [statement.body] : [];
}

/** Returns a copy of `statement`, with `map` applied to each statement that it directly contains. */
export function mapChildStatements(statement: Statement, map: (child: Statement) => Statement): Statement {
  if (statement.kind === "block") return { ...statement, body: statement.body.map(map) };
  if (statement.kind === "if")
    return {
      ...statement,
      thenBranch: map(statement.thenBranch),
      elseBranch: statement.elseBranch && map(statement.elseBranch),
    };
  return isLoop(statement) ? { ...statement, body: map(statement.body) } : statement;
}

/** The expressions of an `if` or a loop that are outside its body. */
export function getControlExpressions(statement: Statement): Expression[] {
  if (statement.kind === "if" || statement.kind === "while") return [statement.test];
  return statement.kind === "for"
    ? [statement.from, statement.to]
    : statement.kind === "foreach"
      ? [statement.container]
      : [];
}

/** The tests that determine whether control leaves `statement` by a jump. */
function listJumpTests(statement: Statement): Expression[] {
  if (!mayJump(statement)) return [];
  return [...getControlExpressions(statement), ...getChildStatements(statement).flatMap(listJumpTests)];
}

/** Every statement in `body` at any depth, in source order. */
export function listStatements(body: readonly Statement[]): LocatedStatement[] {
  const located: LocatedStatement[] = [];
  const visit = (statement: Statement, loops: readonly Loop[], controls: readonly Expression[]): void => {
    located.push({ statement, loops, controls });
    const own =
      statement.kind === "foreach"
        ? [createCall("num_elements", INT_TYPE, statement.container)]
        : getControlExpressions(statement);
    if (isLoop(statement))
      return visit(statement.body, [...loops, statement], [...controls, ...own, ...listJumpTests(statement.body)]);
    for (const child of getChildStatements(statement)) visit(child, loops, [...controls, ...own]);
  };
  for (const statement of body) visit(statement, [], []);
  return located;
}
