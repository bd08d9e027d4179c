// Control-flow queries on statements of the typed tree.
import type { Statement } from "./typed-tree.js";

type Jump = "break" | "continue" | "return";

/** Whether control may leave `statement` by one of `jumps`. */
export function mayJump(
  statement: Statement | undefined,
  jumps: readonly Jump[] = ["break", "continue", "return"],
): boolean {
  if (!statement) return false;
  if (statement.kind === "block") return statement.body.some((inner) => mayJump(inner, jumps));
  if (statement.kind === "if") return mayJump(statement.thenBranch, jumps) || mayJump(statement.elseBranch, jumps);
  if (statement.kind === "for" || statement.kind === "foreach" || statement.kind === "while")
    return jumps.includes("return") && mayJump(statement.body, ["return"]);
  return jumps.includes(statement.kind as Jump);
}

/** Whether control never reaches the statement that follows `statement`. */
export function neverFallsThrough(statement: Statement | undefined): boolean {
  if (!statement) return false;
  if (statement.kind === "block") return statement.body.some(neverFallsThrough);
  if (statement.kind === "if")
    return neverFallsThrough(statement.thenBranch) && neverFallsThrough(statement.elseBranch);
  return ["break", "continue", "return", "reject", "fatal_error"].includes(statement.kind);
}
