// Escape analysis: whether a loop can free, after each iteration, the heap memory that the iteration allocated.
import { getEffects } from "./effects.js";
import { getRegions, walkStatements, type For, type While } from "../statement.js";

export function canReleaseEachIteration(loop: For | While): boolean {
  const { declares } = getEffects(loop);
  let allocates = false;
  let escapes = false;
  walkStatements(loop.body, (s) => {
    // A call may allocate its result, or a tape frame for its pullback.
    const outputs =
      s.op === "call" ? getRegions(s).filter(({ isWritten, variable }) => isWritten && variable.space === "heap") : [];
    for (const { variable } of s.op === "allocate" ? [s] : outputs) {
      allocates = true;
      escapes ||= !declares.has(variable);
    }
  });
  return allocates && !escapes;
}
