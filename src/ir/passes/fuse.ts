// Loop fusion: merges a loop that fills an array with a later loop over the same elements. The builder then forwards
// each write to its read, which often makes the array dead.
//
// Valid when the trip counts are equal, each shared variable is accessed in the same iteration by both loops (or is
// only incremented), and the statements between the loops can move before the first or after the second.
import { isIndependent, getUsages } from "../analysis/dependence.js";
import { getEffects, type Effects } from "../analysis/effects.js";
import { isConstant, visitNodes, type Node } from "../node.js";
import { simplifyBlock, createSubstitution } from "../rewriter.js";
import { canReorderTerms, mapBlocks, mapOperands, collectOperands, getResult, walkStatements } from "../statement.js";
import type { Block, For, Statement } from "../statement.js";
import { eliminateDeadCode } from "./dead-code.js";

/** The maximum number of statements between two fused loops, which keeps the pass linear in time. */
const MAX_SEARCH_DISTANCE = 80;

/** Each round copies the whole body. No round begins after the copies have had this many statements in total. */
const MAX_COPIED_STATEMENT_COUNT = 50_000;

function usesValue(statement: Statement, value: Node): boolean {
  let found = false;
  visitNodes(
    collectOperands([statement]),
    (node) => (found ||= node === value),
    undefined,
    (node) => node.latestDefinitionId < value.id,
  );
  return found;
}

/** Whether `later` has to stay after `earlier`. */
function mustFollow(earlier: Statement, later: Statement): boolean {
  const [a, b] = [getEffects(earlier), getEffects(later)];
  if (a.hasMarker || b.hasMarker) return true;
  const isObservable = (effects: Effects): boolean => effects.isOrdered || effects.canFail;
  if ((a.isOrdered && isObservable(b)) || (b.isOrdered && isObservable(a))) return true;
  // A call may rely on the checks before it. A product needs only its sizes, which no loop checks.
  const isProduct =
    later.op === "call" && later.callee.form === "procedure" && later.callee.procedure.isMatrixTimesVector;
  if (a.canFail && later.op === "call" && !(isProduct && earlier.op === "for")) return true;
  const shared = [...b.writes].filter((variable) => a.writes.has(variable));
  const doWritesCommute = shared.every(
    (variable) =>
      canReorderTerms(variable) && isOnlyIncremented(earlier, variable) && isOnlyIncremented(later, variable),
  );
  if (!doWritesCommute || !a.writes.isDisjointFrom(b.reads) || !a.reads.isDisjointFrom(b.writes)) return true;
  const result = earlier.op === "for" ? undefined : getResult(earlier);
  return result !== undefined && usesValue(later, result);
}

function isOnlyIncremented(statement: Statement, variable: unknown): boolean {
  let isOnlyIncrement = true;
  walkStatements(
    [statement],
    (s) => (isOnlyIncrement &&= s.op !== "call" && (s.op !== "write" || s.variable !== variable || s.isIncrement)),
  );
  return isOnlyIncrement;
}

function isFill(loop: For): boolean {
  return loop.body.every((s) =>
    s.op === "for" ? isFill(s) : s.op === "write" && !s.isIncrement && isConstant(s.value),
  );
}

function canMerge(first: For, second: For): boolean {
  const [a, b] = [getEffects(first), getEffects(second)];
  const isProducer = [...a.writes].some((variable) => variable.space !== "scalar" && getUsages(second).has(variable));
  if (!isProducer || a.isOrdered || b.hasMarker || (b.isOrdered && a.canFail)) return false;
  // Fusing a loop that cannot use SIMD would prevent the other from using it.
  if (!isFill(first) && !(isIndependent(first) && isIndependent(second))) return false;
  return [...getUsages(first)].every(([variable, firstUsage]) => {
    const secondUsage = getUsages(second).get(variable);
    if (!secondUsage || !(a.writes.has(variable) || b.writes.has(variable))) return true;
    return (
      (firstUsage.isOnlyIncremented && secondUsage.isOnlyIncremented) ||
      (firstUsage.footprint !== undefined && firstUsage.footprint === secondUsage.footprint)
    );
  });
}

/** Moves the body of `first` into `second`, whose values have the higher ids. */
function mergeLoops(first: For, second: For): For {
  const renumber = createSubstitution((node) =>
    node === first.index ? second.index : node.latestDefinitionId < first.start ? node : undefined,
  );
  const moveBlock = (block: Block): Block => block.map((s) => mapBlocks(mapOperands(s, renumber), moveBlock));
  return { ...second, body: [...moveBlock(first.body), ...second.body] };
}

/** Returns `statements` from `firstIndex` on, with the loop there merged into `second`, if dependences allow it. */
function mergeAcross(statements: Statement[], firstIndex: number, second: For): Statement[] | undefined {
  const first = statements[firstIndex] as For;
  const [before, after]: Statement[][] = [[], []];
  for (const s of statements.slice(firstIndex + 1))
    ([first, ...after].some((earlier) => mustFollow(earlier, s)) ? after : before).push(s);
  // The second loop's writes may rely on a check that would now come after it.
  if (after.some((s) => mustFollow(s, second) || (s.op !== "for" && getEffects(s).canFail))) return undefined;
  return [...before, mergeLoops(first, second), ...after];
}

function fuseOnce(block: Block, onFusion: () => void): Block {
  const statements: Statement[] = [];
  const merged = new Set<Statement>();
  for (const original of block) {
    const s = mapBlocks(original, (inner) => fuseOnce(inner, onFusion));
    let firstIndex = statements.length - 1;
    let replacement: Statement[] | undefined;
    for (; s.op === "for" && firstIndex >= Math.max(0, statements.length - MAX_SEARCH_DISTANCE); firstIndex--) {
      const first = statements[firstIndex];
      if (first.op !== "for" || first.count !== s.count || merged.has(first) || !canMerge(first, s)) continue;
      if ((replacement = mergeAcross(statements, firstIndex, s))) break;
    }
    if (!replacement) statements.push(s);
    else {
      const replaced = new Set(statements.splice(firstIndex));
      // A merged loop's ids are out of program order until it is copied, so it is not fused again in this round.
      for (const statement of replacement) if (!replaced.has(statement)) merged.add(statement);
      statements.push(...replacement);
      onFusion();
    }
  }
  return statements;
}

export function fuseLoops(body: Block): Block {
  for (let copiedCount = 0; copiedCount < MAX_COPIED_STATEMENT_COUNT;) {
    let isChanged = false;
    const fused = fuseOnce(body, () => (isChanged = true));
    if (!isChanged) return body;
    body = eliminateDeadCode(simplifyBlock(fused));
    walkStatements(body, () => copiedCount++);
  }
  return body;
}
