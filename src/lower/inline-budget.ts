// Decides which calls of user functions are inlined. Sizes are counts of typed-tree nodes.
import { getDirectCallees, isRecursive } from "../checker/call-graph.js";
import type { FunctionDefinition } from "../checker/typed-tree.js";
import { countNodes } from "../checker/visitor.js";

/** Inlining a larger function at every call could make the code grow exponentially. */
const MAX_INLINED_FUNCTION_SIZE = 2500;
/** Beyond this total, only small functions are inlined, so that the code grows linearly with the source. */
const MAX_TOTAL_INLINED_SIZE = 50_000;
const MAX_ALWAYS_INLINED_SIZE = 20;

interface FunctionSize {
  readonly bodySize: number;
  /** The size with its own calls inlined, or undefined if the function is recursive or too large to inline. */
  readonly inlinedSize: number | undefined;
}

const sizes = new WeakMap<FunctionDefinition, FunctionSize>();

function getFunctionSize(definition: FunctionDefinition): FunctionSize {
  return sizes.getOrInsertComputed(definition, () => {
    const bodySize = countNodes(definition.body ?? []);
    const total = isRecursive(definition)
      ? Infinity
      : getDirectCallees(definition).reduce(
          (sum, callee) => sum + (getFunctionSize(callee).inlinedSize ?? 1),
          bodySize + 2,
        );
    return { bodySize, inlinedSize: total > MAX_INLINED_FUNCTION_SIZE ? undefined : total };
  });
}

/** Whether to inline a call of `definition`. If so, its size is added to `usage.size`, the total inlined so far. */
export function reserveInlineBudget(definition: FunctionDefinition, usage: { size: number }): boolean {
  const { bodySize, inlinedSize } = getFunctionSize(definition);
  if (inlinedSize === undefined) return false;
  if (inlinedSize > MAX_ALWAYS_INLINED_SIZE && usage.size > MAX_TOTAL_INLINED_SIZE) return false;
  usage.size += bodySize;
  return true;
}
