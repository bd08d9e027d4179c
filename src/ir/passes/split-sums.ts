// Factors the loop-invariant terms and factors out of a loop's sums:
//
//   for (i) s += c + w * f(i)    =>    for (i) t += f(i);  s += n * c + w * t
//
// A data-only term gets a separate sum, which `precompute` moves to the setup. A logarithm also gets one, which the
// WebAssembly back end computes as the log of a product. The pass applies to a scalar that the loop only increments,
// unless that must be exact. A value with another use is not expanded, nor is a difference such as `t[i] - start`.
//
// The error is that of summing each part: at most n units in the last place of the sum of their magnitudes.
// `sum-guards.ts` guards the ranges in which that exceeds the error as written.
import { getUsages } from "../analysis/dependence.js";
import { getEffects } from "../analysis/effects.js";
import { createExactSumTest } from "../analysis/exactness.js";
import { Guards, hasExtremeFactor } from "./guards.js";
import { getNextId, createPinned, real, visitNodes, type Node } from "../node.js";
import { add, gt, log, log1p, lt, mul, neg, not, or, rebuildNode, select, sum, toReal } from "../operators.js";
import { createAccumulator, declare, increment, mapBlocks, collectOperands } from "../statement.js";
import type { Block, For, Procedure, Statement, Variable } from "../statement.js";
import { factorOut, findLinearOperand, type Scaling } from "./factoring.js";
import { hasCancellation, hasScalingError, isBounded, isExtremeTotal } from "./sum-guards.js";

function countUses(loop: For): Map<Node, number> {
  const uses = new Map<Node, number>();
  const recordUse = (node: Node): void => void uses.set(node, (uses.get(node) ?? 0) + 1);
  const roots = collectOperands(loop.body);
  roots.forEach(recordUse);
  visitNodes(
    roots,
    (node) => node.args.forEach(recordUse),
    undefined,
    (node) => node.latestDefinitionId < loop.start,
  );
  return uses;
}

const isLog = ({ op }: Node): boolean => op === "log" || op === "log1p";

/** Rewrites a select between logs as terms that are each the log of a select. */
function splitSelectOfLogs(
  { op, args: [test, thenValue, elseValue] }: Node,
  isExpandable: (node: Node) => boolean,
): Node[] | undefined {
  const isExpandableLog = (operand: Node): boolean => isLog(operand) && isExpandable(operand);
  if (op !== "select" || !(isExpandableLog(thenValue) || isExpandableLog(elseValue))) return undefined;
  const maskTerm = (condition: Node, operand: Node): Node =>
    isExpandableLog(operand)
      ? rebuildNode(operand, [select(condition, operand.args[0], operand.op === "log" ? 1 : 0)])
      : select(condition, operand, 0);
  return [maskTerm(test, thenValue), maskTerm(not(test), elseValue)].filter((term) => term !== real(0));
}

/** Separates a log from the selects and additions around it, as in `log_mix`. The sum of the two results is `node`. */
function extractLog(node: Node, isExpandable: (node: Node) => boolean): [rest: Node, log: Node] | undefined {
  const { op, args } = node;
  if (!isExpandable(node)) return undefined;
  if (isLog(node)) return [real(0), node];
  for (const index of op === "add" ? [0, 1] : op === "select" ? [1, 2] : []) {
    const [rest, logTerm] = extractLog(args[index], isExpandable) ?? [];
    if (!rest || !logTerm) continue;
    const mask = (x: Node): Node => select(index === 1 ? args[0] : not(args[0]), x, logTerm.op === "log" ? 1 : 0);
    return [
      rebuildNode(node, args.with(index, rest)),
      op === "add" ? logTerm : rebuildNode(logTerm, logTerm.args.map(mask)),
    ];
  }
  return undefined;
}

const isNegation = ({ op, args }: Node): boolean =>
  op === "neg" || (op === "select" && args.some((arg) => arg.op === "neg"));

/**
 * Splits log1p(x) into two terms. WebAssembly sums log1p terms as a product minus 1, which is slow once the product is
 * far below 1.
 */
function splitByMagnitude(x: Node): Node[] {
  const isLarge = lt(x, -(2 ** -8));
  return [log(select(isLarge, add(1, x), 1)), log1p(select(isLarge, 0, x))];
}

const keepScale: Scaling = (node) => node;
const isAddition = ({ op }: Node): boolean => op === "add" || op === "sub";

/** One part of a sum is `scale(term)`, summed over the iterations. */
interface Part {
  readonly term: Node;
  readonly scale: Scaling;
  /** Whether a separate sum of the term is profitable. */
  readonly isSeparate: boolean;
  /** Whether the term has no other use, and so may be rewritten. */
  readonly isExpandable: boolean;
}

interface SplitContext {
  readonly isData: (node: Node) => boolean;
  readonly isExactSum: (sum: Variable) => boolean;
  readonly guards: Guards;
}

class LoopSplitter {
  private readonly uses: Map<Node, number>;
  private readonly totals = new Map<Node, Node>();
  private readonly declarations: Statement[] = [];
  private readonly body: Statement[] = [];
  private readonly reads: Statement[] = [];
  private readonly epilogue: Statement[] = [];
  /** The sums whose invariant factors have been taken out. */
  private readonly scaledTotals: { scale: Node; total: Node; isData: boolean }[] = [];
  private readonly hasIterations: Node;

  constructor(
    private readonly loop: For,
    private readonly context: SplitContext,
    private readonly isNested: boolean,
  ) {
    this.uses = countUses(loop);
    this.hasIterations = gt(loop.count, 0);
  }

  run(): Statement[] {
    const { loop, epilogue } = this;
    const partsBySum = new Map<Variable, Part[]>();
    for (const s of loop.body) {
      const isSum =
        s.op === "write" &&
        !s.address &&
        s.variable.kind === "real" &&
        getUsages(loop).get(s.variable)?.isOnlyIncremented;
      if (!isSum || this.context.isExactSum(s.variable)) this.body.push(s);
      else partsBySum.getOrInsert(s.variable, []).push(...this.split(s.value, keepScale, false));
    }
    for (const [variable, parts] of partsBySum) this.emitSum(variable, parts);
    this.emitScalingGuards();
    const guarded: Block = this.isNested
      ? epilogue
      : [{ op: "if", start: getNextId(), test: this.hasIterations, thenBlock: epilogue, elseBlock: [] }];
    return [...this.declarations, { ...loop, body: this.body }, ...this.reads, ...guarded];
  }

  private readonly varies = (node: Node): boolean => node.latestDefinitionId >= this.loop.start;

  private readonly isExpandable = (node: Node): boolean =>
    this.uses.get(node) === 1 && this.varies(node) && !this.context.isData(node);

  private getAddends(node: Node): Node[] {
    const isInner = (isAddition(node) || node.op === "neg") && this.isExpandable(node);
    return isInner ? node.args.flatMap((arg) => this.getAddends(arg)) : [node];
  }

  /**
   * An array element may have a large offset, which another addend cancels exactly. Such an addition is split only if
   * it contains a log.
   */
  private mayCancelOffset(addition: Node): boolean {
    const addends = this.getAddends(addition);
    const isElement = (node: Node): boolean => this.varies(node) && ["load", "pinned", "toReal"].includes(node.op);
    return addends.some(isElement) && !addends.some((node) => isLog(node) && this.isExpandable(node));
  }

  private *split(node: Node, scale: Scaling, isScaled: boolean): Generator<Part> {
    const { varies } = this;
    const isData = this.context.isData(node);
    const isExpandable = this.isExpandable(node);
    if (isExpandable && isAddition(node) && !this.mayCancelOffset(node)) {
      yield* this.split(node.args[0], scale, isScaled);
      return yield* this.split(node.args[1], node.op === "add" ? scale : (x) => scale(neg(x)), isScaled);
    }
    const logTerms = isExpandable && splitSelectOfLogs(node, this.isExpandable);
    if (logTerms) return yield* logTerms.map((term) => ({ term, scale, isSeparate: true, isExpandable }));
    const index = isExpandable ? findLinearOperand(node, varies) : undefined;
    if (index !== undefined) {
      const scaleOperand: Scaling = (x) => scale(rebuildNode(node, node.args.with(index, x)));
      return yield* this.split(node.args[index], scaleOperand, isScaled || node.op !== "neg");
    }
    const [rest, logTerm] = (node.op === "select" && extractLog(node, this.isExpandable)) || [];
    if (rest && logTerm) {
      yield { term: logTerm, scale, isSeparate: true, isExpandable };
      return yield { term: rest, scale, isSeparate: isScaled, isExpandable: false };
    }
    const [core, scaleCore] = isData || !varies(node) ? [node] : factorOut(node, varies);
    if (scaleCore) yield { term: core, scale: (x) => scale(scaleCore(x)), isSeparate: true, isExpandable: false };
    else yield { term: node, scale, isSeparate: isScaled || isData || !varies(node) || isLog(node), isExpandable };
  }

  private emitSum(variable: Variable, parts: Part[]): void {
    const isSeparate = (part: Part): boolean => part.isSeparate || this.totals.has(part.term);
    const separateParts = parts.filter(isSeparate);
    const remainder = parts.filter((part) => !isSeparate(part)).map(({ term, scale }) => scale(term));
    const isUnbounded = ({ term, scale }: Part): boolean => !isBounded(scale(term));
    const unboundedCount = separateParts.filter(isUnbounded).length + Number(!remainder.every(isBounded));
    const totals = separateParts.map((part) => this.emitPart(part));
    if (unboundedCount < 2) for (const term of remainder) this.body.push(increment(variable, term));
    else {
      if (remainder.length > 0) totals.push(this.emitTotal(sum(remainder)));
      this.epilogue.push(this.context.guards.createGuard(hasCancellation(totals, this.loop.count)));
    }
    for (const total of totals) this.emitAfterLoop(variable, total);
  }

  /** Returns the part's value after the loop. */
  private emitPart({ term, scale, isExpandable }: Part): Node {
    if (!this.varies(term)) return scale(mul(toReal(this.loop.count), term));
    const isSplitLog = isExpandable && term.op === "log1p" && isNegation(term.args[0]);
    const total = sum((isSplitLog ? splitByMagnitude(term.args[0]) : [term]).map((summand) => this.emitTotal(summand)));
    if (!isBounded(term)) this.scaledTotals.push({ scale: scale(real(1)), total, isData: this.context.isData(term) });
    return scale(total);
  }

  private emitTotal(term: Node): Node {
    return this.totals.getOrInsertComputed(term, () => {
      const [variable, result] = [createAccumulator(term.name ? `${term.name}_sum` : "sum"), createPinned("real")];
      this.declarations.push(declare(variable));
      this.body.push(increment(variable, term));
      this.reads.push({ op: "read", result, variable });
      return result;
    });
  }

  /** A branch skips most of the guards, but would prevent SIMD in an outer loop once this loop has been precomputed. */
  private emitScalingGuards(): void {
    const { scaledTotals, context } = this;
    const guards = scaledTotals.map(({ scale, total }) => context.guards.createGuard(hasScalingError(scale, total)));
    // The test of a data-only total is precomputed.
    const test = or(
      hasExtremeFactor(scaledTotals.flatMap(({ scale, isData }) => (isData ? [] : [scale]))),
      ...scaledTotals.flatMap(({ total, isData }) => (isData ? [isExtremeTotal(total)] : [])),
    );
    if (this.isNested) this.epilogue.push(...guards);
    else this.epilogue.push({ op: "if", start: getNextId(), test, thenBlock: guards, elseBlock: [] });
  }

  /** An empty loop adds nothing, even if a factor is NaN. A select, unlike a branch, lets an outer loop's sums be split. */
  private emitAfterLoop(variable: Variable, total: Node): void {
    this.epilogue.push(increment(variable, this.isNested ? select(this.hasIterations, total, 0) : total));
  }
}

function splitBlock(block: Block, context: SplitContext, isNested: boolean): Block {
  return block.flatMap((original) => {
    const s = mapBlocks(original, (inner) => splitBlock(inner, context, isNested || original.op !== "if"));
    return s.op === "for" && !getEffects(s).hasMarker ? new LoopSplitter(s, context, isNested).run() : [s];
  });
}

export function splitSums(procedure: Procedure, isData: (node: Node) => boolean, guardAddress: Node): Block {
  const guards = new Guards(guardAddress);
  return guards.enclose(
    splitBlock(procedure.body, { isData, guards, isExactSum: createExactSumTest(procedure) }, false),
  );
}
