// Adds the terms of a sum directly to the target, when the sum has no other use:
//
//   s = 0; for (i) s += f(i); target += w * s    =>    for (i) target += w * f(i)
//
// Reverse mode can then fuse the loop's reverse sweep into it, and saves nothing. Valid when the target is never read.
// Each term is rounded once more. An inactive sum gains nothing, and is not rewritten.
import { Activity } from "../analysis/activity.js";
import { readsVariable } from "../analysis/effects.js";
import { real, type Node } from "../node.js";
import { mul, neg } from "../operators.js";
import { simplifyBlock, createSubstitution } from "../rewriter.js";
import { Schedule } from "../analysis/schedule.js";
import { increment, isMarker, mapBlocks, mapOperands, walkStatements } from "../statement.js";
import type { Block, Procedure, Read, Statement, Variable, Write } from "../statement.js";
import { eliminateDeadCode } from "./dead-code.js";

/** Finds the scalars that are assigned at most once, then only incremented, then read once in the declaring block. */
function findSums(body: Block): Map<Node, { read: Read; block: Block; declarationId: number }> {
  const sums = new Map<Variable, { block: Block; declarationId: number; hasTerms: boolean; read?: Read }>();
  let latestId = 0;
  const visit = (block: Block): void => {
    for (const s of block) {
      // A weight must not move across a marker, so only a constant one is accepted.
      if (isMarker(s)) for (const sum of sums.values()) if (!sum.read) sum.declarationId = 0;
      if (s.op === "declare" && s.variable.space === "scalar")
        sums.set(s.variable, { block, declarationId: latestId, hasTerms: false });
      const sum = (s.op === "read" || s.op === "write") && sums.get(s.variable);
      if (sum) {
        const isSumAccess =
          !sum.read &&
          ((s.op === "write" && s.isIncrement) || (sum.block === block && (s.op === "read" || !sum.hasTerms)));
        if (!isSumAccess) sums.delete(s.variable);
        else if (s.op === "read") sum.read = s;
        else sum.hasTerms = true;
      }
      if ("result" in s && s.result) latestId = s.result.id;
      if (s.op === "for") latestId = s.index.id;
      mapBlocks(s, (inner) => (visit(inner), inner));
    }
  };
  visit(body);
  return new Map(
    [...sums.values()].flatMap(({ read, block, declarationId }) =>
      read ? [[read.result, { read, block, declarationId }]] : [],
    ),
  );
}

function sinkOnce(body: Block, target: Variable, inputs: Procedure["inputs"]): Block | undefined {
  const sums = findSums(body);
  if (sums.size === 0) return undefined;
  const schedule = new Schedule(body);
  const activity = new Activity({ body, inputs });
  const weights = new Map<Variable, Node>();
  const findWeights = (node: Node, weight: Node, block: Block): void => {
    if (schedule.countUses(node) !== 1) return;
    const [a, b] = node.args;
    const sum = sums.get(node);
    if (sum?.block === block && weight.latestDefinitionId <= sum.declarationId && activity.has(node))
      weights.set(sum.read.variable, weight);
    if (node.op === "neg") findWeights(a, neg(weight), block);
    if (node.op === "mul") findWeights(b, mul(weight, a), block);
    if (node.op === "add" || node.op === "sub") {
      findWeights(a, weight, block);
      findWeights(b, node.op === "add" ? weight : neg(weight), block);
    }
  };
  const isTargetWrite = (s: Statement): s is Write => s.op === "write" && s.variable === target;
  const searchBlock = (block: Block): Block => {
    for (const s of block) if (isTargetWrite(s)) findWeights(s.value, real(1), block);
    return block;
  };
  walkStatements(body, (s) => mapBlocks(s, searchBlock));
  searchBlock(body);
  if (weights.size === 0) return undefined;

  const isSunk = (node: Node): boolean => sums.has(node) && weights.has(sums.get(node)!.read.variable);
  const removeSums = createSubstitution((node) => {
    if (isSunk(node)) return real(0);
    // Zero times a weight does not fold by itself, since the weight might be NaN.
    return node.op === "mul" && removeSums(node.args[1]) === real(0) && node.args[1] !== real(0) ? real(0) : undefined;
  });
  const rewriteBlock = (block: Block): Block =>
    block.map((s) => {
      const weight = s.op === "write" && weights.get(s.variable);
      return mapBlocks(mapOperands(weight ? increment(target, mul(weight, s.value)) : s, removeSums), rewriteBlock);
    });
  return simplifyBlock(rewriteBlock(body));
}

export function sinkSums({ body, result: target, inputs }: Procedure): Block {
  if (!target || readsVariable(body, target)) return body;
  for (let sunk; (sunk = sinkOnce(body, target, inputs));) body = eliminateDeadCode(sunk);
  return body;
}
