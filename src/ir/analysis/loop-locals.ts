// Recognizes outer variables that a loop writes, but that do not make an iteration depend on the work of earlier ones.
import { getEffects } from "./effects.js";
import type { Node } from "../node.js";
import { add, sub } from "../operators.js";
import { walkStatements, type Allocate, type For, type Statement, type Variable } from "../statement.js";

function accessesVariable(statement: Statement, variable: Variable): boolean {
  const { reads, writes } = getEffects(statement);
  return reads.has(variable) || writes.has(variable);
}

/** Whether each iteration of `loop` assigns every element of the allocated array before it reads that element. */
export function isOverwrittenEachIteration(loop: For, { variable, result: pointer, length }: Allocate): boolean {
  const fill = loop.body.find((s) => accessesVariable(s, variable));
  if (fill?.op !== "for" || fill.count !== length) return false;
  const accesses = fill.body.filter((s) => accessesVariable(s, variable));
  const address = add(pointer, fill.index);
  return (
    accesses[0].op === "write" &&
    !accesses[0].isIncrement &&
    accesses.every((s) => (s.op === "read" || s.op === "write") && s.address === address)
  );
}

/**
 * Returns the amount by which each iteration of `loop` advances the int `counter`, if one unconditional write does so.
 * The amount may depend on any value of the iteration.
 */
export function findCounterStep(loop: For, counter: Variable): Node | undefined {
  let writeCount = 0;
  walkStatements(loop.body, (s) => (writeCount += Number(s.op === "write" && s.variable === counter)));
  const [first, ...others] = loop.body.filter((s) => (s.op === "read" || s.op === "write") && s.variable === counter);
  const write = [first, ...others].find((s) => s?.op === "write");
  if (counter.kind !== "int" || counter.space !== "scalar" || writeCount !== 1 || !write) return undefined;
  if (write.isIncrement) return write.value;
  return first.op === "read" ? sub(write.value, first.result) : undefined;
}
