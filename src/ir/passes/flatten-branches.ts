// If-conversion: replaces a cheap branch that writes only scalars by selects, so that its loop can use SIMD. Valid
// because reads and pure operations can be executed speculatively, and a zero adjoint contributes nothing.
import { createPinned, type Node } from "../node.js";
import { isCostly, not, select } from "../operators.js";
import { simplifyBlock } from "../rewriter.js";
import { Schedule } from "../analysis/schedule.js";
import { mapBlocks, walkStatements, type Block, type Statement } from "../statement.js";

const MAX_STATEMENTS = 16;

function predicateBlock(block: Block, test: Node): Block {
  return block.flatMap((s): Block => {
    if (s.op !== "write") return [s];
    if (s.isIncrement) return [{ ...s, value: select(test, s.value, 0) }];
    const result = createPinned(s.variable.kind);
    return [
      { op: "read", result, variable: s.variable },
      { ...s, value: select(test, s.value, result) },
    ];
  });
}

export function flattenBranches(body: Block): Block {
  let hasBranches = false;
  walkStatements(body, (s) => (hasBranches ||= s.op === "if"));
  if (!hasBranches) return body;
  const schedule = new Schedule(body);
  const isCheap = (s: Statement): boolean =>
    !schedule.getNodesBefore(s).some(isCostly) &&
    (s.op === "read" ||
      (s.op === "write" && !s.address) ||
      (s.op === "if" && [...s.thenBlock, ...s.elseBlock].every(isCheap)));
  const flattenBlock = (block: Block): Block =>
    block.flatMap((original) => {
      const s = mapBlocks(original, flattenBlock);
      if (original.op !== "if" || s.op !== "if" || ![...original.thenBlock, ...original.elseBlock].every(isCheap))
        return [s];
      const predicated = [...s.thenBlock, ...s.elseBlock];
      if (predicated.length > MAX_STATEMENTS || predicated.some((inner) => inner.op === "if")) return [s];
      return [...predicateBlock(s.thenBlock, s.test), ...predicateBlock(s.elseBlock, not(s.test))];
    });
  return simplifyBlock(flattenBlock(body));
}
