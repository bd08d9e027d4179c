// Copy propagation for whole arrays, such as the result of a matrix routine that is assigned to a variable:
//
//   for (k < n) x[k] = t[k];  ... x[i] ...    =>    ... t[i] ...
//
// Valid when both have n elements, x was at most filled with a constant before, and either neither is written
// afterwards or t has no other use. In the second case no call may write t, since its pullback needs those values.
import { getEffects } from "../analysis/effects.js";
import { isConstant, visitNodes, type Node } from "../node.js";
import { add } from "../operators.js";
import { Rewriter } from "../rewriter.js";
import { collectOperands, getBlocks, walkStatements } from "../statement.js";
import type { Allocate, Block, Statement, Variable } from "../statement.js";

interface Copy {
  readonly source: Allocate;
  readonly target: Allocate;
}

interface Plan {
  readonly copies: Map<Statement, Copy>;
  /** The statements that the copies make dead. */
  readonly fills: Set<Statement>;
  /** The results of calls, and the arrays that now stand for another. No later array may overwrite one. */
  readonly readOnlyArrays: Set<Variable>;
}

function matchCopy(s: Statement, allocations: ReadonlyMap<Variable, Allocate>): Copy | undefined {
  if (s.op !== "for" || s.body.length !== 2) return undefined;
  const [read, write] = s.body;
  if (read.op !== "read" || write.op !== "write" || write.isIncrement || write.value !== read.result) return undefined;
  const [source, target] = [read, write].map(({ variable, address }) => {
    const allocation = allocations.get(variable);
    return allocation?.length === s.count && address === add(allocation.result, s.index) ? allocation : undefined;
  });
  return source && target && source !== target ? { source, target } : undefined;
}

/** Returns the array that `s` fills with a constant, if it does nothing else. */
function matchFill(s: Statement): Variable | undefined {
  if (s.op === "for") return s.body.length === 1 ? matchFill(s.body[0]) : undefined;
  return s.op === "write" && s.address && isConstant(s.value) ? s.variable : undefined;
}

/** Adds to `plan` the copies between arrays that `block` declares. */
function findCopies(block: Block, plan: Plan): void {
  const { copies, fills, readOnlyArrays } = plan;
  const [lastWrites, readerCounts] = [new Map<Variable, number>(), new Map<Variable, number>()];
  block.forEach((s, position) => {
    const { reads, writes } = getEffects(s);
    for (const variable of writes) lastWrites.set(variable, position);
    for (const variable of reads) readerCounts.set(variable, (readerCounts.get(variable) ?? 0) + 1);
  });
  const declared = new Set<Variable>();
  const allocations = new Map<Variable, Allocate>();
  const earlierFills = new Map<Variable, Statement[]>();
  /** The values, and so the addresses of arrays, that earlier statements other than fills use. */
  const usedNodes = new Set<Node>();
  block.forEach((s, position) => {
    if (s.op === "declare") declared.add(s.variable);
    if (s.op === "allocate" && declared.delete(s.variable)) allocations.set(s.variable, s);
    else if (s.op === "allocate") allocations.delete(s.variable);
    const copy = matchCopy(s, allocations);
    const isFinal = ({ variable }: Allocate): boolean => (lastWrites.get(variable) ?? 0) <= position;
    const isOverwritable = ({ variable }: Allocate): boolean =>
      readerCounts.get(variable) === 1 && !readOnlyArrays.has(variable);
    const canShare = copy && isFinal(copy.source) && (isFinal(copy.target) || isOverwritable(copy.source));
    if (canShare && !usedNodes.has(copy.target.result)) {
      copies.set(s, copy);
      readOnlyArrays.add(copy.target.variable);
      earlierFills.get(copy.target.variable)?.forEach((fill) => fills.add(fill));
    }
    const filled = matchFill(s);
    if (filled) earlierFills.getOrInsert(filled, []).push(s);
    else visitNodes(collectOperands([s]), () => {}, usedNodes);
    for (const inner of getBlocks(s)) findCopies(inner, plan);
  });
}

class CopyCoalescer extends Rewriter {
  private readonly sources = new Map<Variable, Variable>();

  constructor(
    private readonly coalescedCopies: ReadonlyMap<Statement, Copy>,
    private readonly deadFills: ReadonlySet<Statement>,
  ) {
    super();
    for (const { source, target } of coalescedCopies.values()) this.sources.set(target.variable, source.variable);
  }

  protected override rewriteVariable(variable: Variable): Variable {
    const source = this.sources.get(variable);
    return source ? this.rewriteVariable(source) : super.rewriteVariable(variable);
  }

  protected override rewriteStatement(s: Statement): void {
    const copy = this.coalescedCopies.get(s);
    const isDeadAllocation = (s.op === "declare" || s.op === "allocate") && this.sources.has(s.variable);
    if (copy) this.bind(copy.target.result, this.rewriteNode(copy.source.result));
    else if (!isDeadAllocation && !this.deadFills.has(s)) super.rewriteStatement(s);
  }
}

export function coalesceCopies(body: Block): Block {
  const [copies, fills] = [new Map<Statement, Copy>(), new Set<Statement>()];
  const readOnlyArrays = new Set<Variable>();
  walkStatements(body, (s) => s.op === "call" && getEffects(s).writes.forEach((array) => readOnlyArrays.add(array)));
  findCopies(body, { copies, fills, readOnlyArrays });
  return copies.size > 0 ? new CopyCoalescer(copies, fills).run(body) : body;
}
