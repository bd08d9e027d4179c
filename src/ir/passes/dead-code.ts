// Dead-code elimination: removes the statements that cannot affect a check, a call, a message, or a variable that
// outlives the procedure.
import { MarkedSet, visitNodes, type Node } from "../node.js";
import { getBlocks, mapBlocks, getOperands, getRegions, getResult, isCompound } from "../statement.js";
import type { Block, Call, Statement, Variable } from "../statement.js";

/**
 * `exported` are values that code outside the body uses. A call that satisfies `isRemovable` is kept only if its result
 * or a variable that it writes is used.
 */
export function eliminateDeadCode(
  body: Block,
  exported: Iterable<Node> = [],
  isRemovable?: (call: Call) => boolean,
): Block {
  // A statement is identified by its index in pre-order.
  const statements: Statement[] = [];
  const [parents, ends]: number[][] = [[], []];
  const definitions = new Map<Node, number>();
  const declarations = new Map<Variable, number>();
  const writes = new Map<Variable, number[]>();
  const worklist: number[] = [];
  const indexBlock = (block: Block, parent: number): void => {
    for (const s of block) {
      const index = statements.push(s) - 1;
      parents.push(parent);
      ends.push(index + 1);
      const result = getResult(s);
      if (result) definitions.set(result, index);
      if (s.op === "declare") declarations.set(s.variable, index);
      else if (s.op === "write") writes.getOrInsert(s.variable, []).push(index);
      else if (s.op === "call" && isRemovable?.(s)) {
        for (const { variable, isWritten } of getRegions(s))
          if (isWritten) writes.getOrInsert(variable, []).push(index);
      } else if (s.op === "check" || s.op === "appendMessage" || s.op === "call") worklist.push(index);
      else if (isCompound(s)) {
        for (const inner of getBlocks(s)) indexBlock(inner, index);
        ends[index] = statements.length;
      }
    }
  };
  indexBlock(body, -1);

  const isLive = new Uint8Array(statements.length);
  for (const index of worklist) isLive[index] = 1;
  const markLive = (index = -1): void => {
    if (index < 0 || isLive[index]) return;
    isLive[index] = 1;
    worklist.push(index);
  };
  const useVariable = (variable: Variable): void => {
    markLive(declarations.get(variable));
    for (const index of writes.get(variable) ?? []) markLive(index);
    writes.delete(variable);
  };
  const liveNodes = new MarkedSet();
  const markDefinition = (node: Node): void => markLive(node.op === "pinned" ? definitions.get(node) : -1);
  for (const variable of [...writes.keys()]) if (!declarations.has(variable)) useVariable(variable);
  visitNodes([...exported], markDefinition, liveNodes);

  while (worklist.length > 0) {
    const index = worklist.pop()!;
    const s = statements[index];
    markLive(parents[index]);
    visitNodes(getOperands(s), markDefinition, liveNodes);
    if (s.op === "read") useVariable(s.variable);
    else if (s.op === "while") useVariable(s.running);
    else if (s.op === "allocate") markLive(declarations.get(s.variable));
    else if (s.op === "call") for (const region of getRegions(s)) useVariable(region.variable);
  }

  const isKept = (s: Statement, index: number): boolean => {
    if (s.op !== "note") return isLive[index] === 1;
    if (!s.assignment) return true;
    // The write to a live variable computes the value here anyway.
    const { variable, value } = s.assignment;
    return liveNodes.has(value) && !(variable && isLive[declarations.get(variable)!]);
  };
  // What is unchanged keeps its identity, and so its cached analyses.
  let [nextIndex, removedCount] = [0, 0];
  const filterBlock = (block: Block): Block => {
    const kept: Statement[] = [];
    for (const s of block) {
      const [index, earlierRemovedCount] = [nextIndex++, removedCount];
      if (isKept(s, index)) {
        const filtered = mapBlocks(s, filterBlock);
        kept.push(removedCount === earlierRemovedCount ? s : filtered);
      } else {
        removedCount++;
        nextIndex = ends[index];
      }
    }
    return kept;
  };
  return filterBlock(body);
}
