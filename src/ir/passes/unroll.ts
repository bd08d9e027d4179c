// Unrolls short loops of constant length, after which small vectors live in registers. Always valid.
import { getNextId, int, isConstant, visitNodes, type Node } from "../node.js";
import { createSubstitution, Rewriter } from "../rewriter.js";
import { collectOperands, walkStatements, type Block, type For, type Statement, type While } from "../statement.js";

export const MAX_UNROLL_COUNT = 12;
/** The maximum size of an unrolled loop, in statements and operations. More costs more to compile than it saves. */
const MAX_WORK = 120;
/** The same limit inside another loop, which runs the copies many times, and may then use SIMD. */
const MAX_NESTED_WORK = 700;
/** The same limit for a `while` inside another loop. It is larger, since few of its results are usually read. */
const MAX_WHILE_WORK = 1500;

const isShort = (count: Node): boolean => isConstant(count) && count.value <= MAX_UNROLL_COUNT;

/** The mean trip count of a loop that is short once the loops around it are unrolled, as in a triangular nest. */
function estimateTriangularCount(count: Node): number | undefined {
  const substituteIndices = (getIndex: (tripCount: Node) => Node): Node =>
    createSubstitution(({ tripCount }) => (tripCount && isShort(tripCount) ? getIndex(tripCount) : undefined))(count);
  const [first, last] = [substituteIndices(() => int(0)), substituteIndices(({ value }) => int(value - 1))];
  return isShort(first) && isShort(last) ? (first.value + last.value) / 2 : undefined;
}

/** Estimates the size of one iteration, in statements and operations. */
function estimateWork(loop: Pick<For, "body" | "start">, isDensity: boolean): number {
  let work = 0;
  walkStatements(loop.body, (s) => {
    const count = s.op === "for" && (isDensity || isConstant(s.count)) ? estimateTriangularCount(s.count) : undefined;
    if (s.op === "for" && count !== undefined) work += (count - 1) * estimateWork(s, isDensity);
    else work += s.op === "for" || s.op === "while" ? MAX_NESTED_WORK : 1;
  });
  visitNodes(
    collectOperands(loop.body),
    () => work++,
    undefined,
    (node) => node.latestDefinitionId < loop.start || node.kind === "int",
  );
  return work;
}

class Unroller extends Rewriter {
  /** Whether the copy has a short inner loop whose trip count was read from a variable in the original. */
  hasNewShortLoop = false;

  /** `depth` is the number of enclosing loops that are not unrolled. */
  constructor(
    private depth: number,
    private readonly isDensity: boolean,
  ) {
    super();
  }

  /** Copies iterations while the condition is a true constant. Returns whether it became a false one. */
  private unrollWhile(loop: While): boolean {
    for (let k = 0; k <= MAX_UNROLL_COUNT + 1; k++) {
      const isRunning = this.builder.read(this.rewriteVariable(loop.running));
      if (!isConstant(isRunning, 1)) return isConstant(isRunning);
      this.runIsolated(() => this.rewriteBlock(loop.body));
    }
    return false;
  }

  /** Unrolls `loop` into a block that is discarded. Nested trials would take exponential time. */
  private canUnrollWhile(loop: While): boolean {
    let hasInnerWhile = false;
    walkStatements(loop.body, (s) => (hasInnerWhile ||= s.op === "while"));
    if (hasInnerWhile || estimateWork(loop, true) > MAX_WHILE_WORK) return false;
    let isFinished = false;
    const start = getNextId();
    const body = this.builder.buildNested(() => (isFinished = this.unrollWhile(loop)));
    return isFinished && estimateWork({ body, start }, true) <= MAX_WHILE_WORK;
  }

  protected override rewriteStatement(s: Statement): void {
    const count = s.op === "for" && this.rewriteNode(s.count);
    if (
      count &&
      isShort(count) &&
      count.value * estimateWork(s, this.isDensity) <= (this.depth > 0 ? MAX_NESTED_WORK : MAX_WORK)
    ) {
      for (let k = 0; k < count.value; k++) this.rewriteIteration(s, int(k));
      return;
    }
    if (count && this.isDensity && this.depth > 1 && estimateTriangularCount(s.count) === undefined)
      this.hasNewShortLoop ||= estimateTriangularCount(count) !== undefined;
    if (s.op === "while" && this.isDensity && this.depth > 0 && this.canUnrollWhile(s)) return void this.unrollWhile(s);
    const depthIncrement = Number(s.op === "for" || s.op === "while");
    this.depth += depthIncrement;
    super.rewriteStatement(s);
    this.depth -= depthIncrement;
  }
}

/**
 * `isRepeated` is for a procedure that an evaluation may call many times. Triangular nests and `while` loops are unrolled
 * only if `isDensity`, since that reorders SIMD sums, and a saved run's outputs must keep their last digits.
 */
export function unrollShortLoops(body: Block, isRepeated: boolean, isDensity: boolean): Block {
  const unroller = new Unroller(Number(isRepeated), isDensity);
  const unrolled = unroller.run(body);
  return unroller.hasNewShortLoop ? new Unroller(Number(isRepeated), isDensity).run(unrolled) : unrolled;
}
