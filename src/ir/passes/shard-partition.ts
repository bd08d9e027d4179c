// Selects the loops that `shard-loops` divides by rows, and proves that the shards then sum to the procedure's result.
//
// Each statement is either sharded, if it is in a selected loop, or replicated, so that every shard runs it in full.
// A variable is of one of these kinds:
//
// - A partial sum holds in each shard one term of its true value. Sharded loops only increment it. Only replicated
//   statements read it, and only to add an affine function of it to a partial sum. The result is a partial sum.
// - A row array has in each shard only that shard's rows. Each access is by the iteration that has the element's row.
// - Any other variable has its true value in every shard, wherever it is read.
import { getUsages } from "../analysis/dependence.js";
import { getEffects } from "../analysis/effects.js";
import { createExactSumTest } from "../analysis/exactness.js";
import { isAffine, UseGraph } from "../analysis/linear-uses.js";
import { findCounterStep, isOverwrittenEachIteration } from "../analysis/loop-locals.js";
import { divideExactly, matchRowAccess, type RowAccess, type RowArray } from "../analysis/row-access.js";
import { toLinearForm } from "../linear-form.js";
import { int, isConstant, visitNodes, type Node } from "../node.js";
import { and, eq, sub } from "../operators.js";
import {
  collectOperands,
  getBlocks,
  getOperands,
  getRegions,
  IMMUTABLE_DATA,
  isNode,
  walkStatements,
} from "../statement.js";
import type { Allocate, Block, Call, For, Procedure, Read, Region, Statement, Variable, Write } from "../statement.js";

/** A loop with a lower constant trip count is not divided, so that a loop inside it may be. */
const MIN_CONSTANT_ROW_COUNT = 16;

export type Access = Read | Write | Region;
/** `loop` is the sharded loop whose iteration has the row. */
type LoopAccess = RowAccess & { readonly loop: For };

const isRealScalar = ({ space, kind }: Variable): boolean => space === "scalar" && kind === "real";

/** Whether the iterations of `loop` read different data. A loop over parameters alone is not worth dividing. */
export function hasRowData(loop: For): boolean {
  let hasLoad = false;
  const shouldSkip = (node: Node): boolean => hasLoad || node.latestDefinitionId < loop.start;
  visitNodes(collectOperands(loop.body), ({ op }) => (hasLoad ||= op === "load"), undefined, shouldSkip);
  return hasLoad;
}

export class Partition {
  /** Each sharded loop, with the step of each int that it advances by an amount that is data. */
  readonly loops = new Map<For, Map<Variable, Node>>();
  /** The statements that must not be sharded, although they enclose a sharded loop or a use of a partial sum. */
  readonly replicated = new Set<Statement>();
  readonly sums = new Set<Variable>();
  /** The values that depend on a partial sum. */
  readonly partialValues = new Set<Node>();
  readonly arrays = new Map<Variable, RowArray>();
  readonly accesses = new Map<Access, LoopAccess>();
  /** The products whose first factor is a data matrix, and whose result is a row array. */
  readonly products = new Set<Call>();
  /** The sharded loops that gather from a row array. An iteration belongs to the shard that has its `row`. */
  readonly gathers = new Map<For, { readonly row: Node; readonly rowCount: Node }>();

  merge(other: Partition): void {
    other.loops.forEach((counters, loop) => this.loops.set(loop, counters));
    other.replicated.forEach((statement) => this.replicated.add(statement));
    other.sums.forEach((variable) => this.sums.add(variable));
    other.partialValues.forEach((node) => this.partialValues.add(node));
    other.arrays.forEach((array, variable) => this.arrays.set(variable, array));
    other.accesses.forEach((match, access) => this.accesses.set(access, match));
    other.gathers.forEach((gather, loop) => this.gathers.set(loop, gather));
    other.products.forEach((call) => this.products.add(call));
  }
}

export interface PartitionInput extends Procedure {
  readonly isData: (node: Node) => boolean;
  readonly guardAddress: Node;
}

/** Whether `statement` may fail to terminate on values that an earlier check excludes. */
const mayNotTerminate = (s: Statement): boolean =>
  s.op === "while" || (s.op === "call" && !(s.callee.form === "procedure" && s.callee.procedure.isRoutine));

class Partitioner {
  readonly committed = new Partition();
  /** What the current attempt adds to `committed` if it succeeds. */
  private pending = new Partition();
  /** The loops that enclose each statement, outermost first. */
  private readonly enclosingLoops = new Map<Statement, readonly Statement[]>();
  private readonly positions = new Map<Statement, number>();
  private readonly unboundedStatements: Statement[] = [];
  private readonly allocations = new Map<Variable, Allocate[]>();
  private readonly accesses = new Map<Variable, { statement: Statement; access: Access }[]>();
  private readonly attemptedArrays = new Set<Variable>();
  private readonly isExactSum: (sum: Variable) => boolean;
  private useGraph: UseGraph | undefined;

  constructor(private readonly input: PartitionInput) {
    this.isExactSum = createExactSumTest(input);
    this.committed.sums.add(input.result!);
    this.indexBlock(input.body, []);
  }

  private indexBlock(block: Block, loops: readonly Statement[]): void {
    for (const statement of block) {
      this.enclosingLoops.set(statement, loops);
      this.positions.set(statement, this.positions.size);
      if (mayNotTerminate(statement)) this.unboundedStatements.push(statement);
      if (statement.op === "allocate") this.allocations.getOrInsert(statement.variable, []).push(statement);
      const isAccess = statement.op === "read" || statement.op === "write";
      for (const access of isAccess ? [statement] : statement.op === "call" ? getRegions(statement) : [])
        this.accesses.getOrInsert(access.variable, []).push({ statement, access });
      for (const inner of getBlocks(statement))
        this.indexBlock(inner, statement.op === "if" ? loops : [...loops, statement]);
    }
  }

  /** Shards the outermost loops that add to a sum or reject, last first, and then the loops that fill the arrays that they read. */
  partitionBlock(block: Block): void {
    for (const s of block.toReversed()) {
      const isSharded =
        s.op === "for" && (this.addsToSum(s) || this.onlyRejects(s)) && this.attempt(() => this.shardLoop(s));
      if (!isSharded) for (const inner of getBlocks(s)) this.partitionBlock(inner);
    }
  }

  private addsToSum(loop: For): boolean {
    const { writes } = getEffects(loop);
    return getUsages(loop)
      .keys()
      .some((variable) => isRealScalar(variable) && writes.has(variable));
  }

  /** A loop that checks indices is excluded, since a later write may rely on it. */
  private onlyRejects(loop: For): boolean {
    const { writes, declares, canFail } = getEffects(loop);
    let hasIndexCheck = false;
    walkStatements(loop.body, (s) => (hasIndexCheck ||= s.op === "check" && s.failure.kind === "error"));
    return canFail && !hasIndexCheck && writes.isSubsetOf(declares);
  }

  private attempt(extend: () => boolean): boolean {
    const pending = (this.pending = new Partition());
    const isPartial = (node: Node): boolean =>
      pending.partialValues.has(node) || this.committed.partialValues.has(node);
    // Two sums may each be used affinely, and yet be multiplied together.
    if (!extend() || !pending.partialValues.values().every((node) => node.op === "pinned" || isAffine(node, isPartial)))
      return false;
    this.committed.merge(pending);
    for (const loop of pending.loops.keys())
      for (const variable of getUsages(loop).keys()) {
        const allocation = this.getAllocation(variable);
        if (!allocation || this.attemptedArrays.has(variable)) continue;
        this.attemptedArrays.add(variable);
        const rowCount = divideExactly(allocation.length, loop.count) ? loop.count : allocation.length;
        this.attempt(() => this.shardArray(variable, rowCount));
      }
    return true;
  }

  private isSharded(statement: Statement): boolean {
    return statement.op === "for" && (this.committed.loops.has(statement) || this.pending.loops.has(statement));
  }

  private isInside(statement: Statement, loop: Statement): boolean {
    return this.enclosingLoops.get(statement)!.includes(loop);
  }

  /** Whether the setup can compute `node` at its top level. */
  private isGlobalData(node: Node): boolean {
    let hasLoopIndex = false;
    visitNodes([node], ({ tripCount }) => (hasLoopIndex ||= tripCount !== undefined));
    return !hasLoopIndex && this.input.isData(node);
  }

  private isDivisible(rowCount: Node): boolean {
    return isConstant(rowCount) ? rowCount.value >= MIN_CONSTANT_ROW_COUNT : this.isGlobalData(rowCount);
  }

  private replicateEnclosingLoops(statement: Statement): boolean {
    const loops = this.enclosingLoops.get(statement)!;
    for (const loop of loops) this.pending.replicated.add(loop);
    return !loops.some((loop) => this.isSharded(loop));
  }

  /**
   * A shard runs on after a row of another shard has failed a check of `loop`. So nothing later may rely on such a check
   * to terminate, unless it tests only data.
   */
  private hasReliedOnCheck(loop: For): boolean {
    const firstPosition = this.positions.get(this.enclosingLoops.get(loop)![0] ?? loop)!;
    if (!this.unboundedStatements.some((s) => this.positions.get(s)! >= firstPosition && !this.isInside(s, loop)))
      return false;
    const { isData } = this.input;
    let hasDynamicCheck = false;
    walkStatements(loop.body, (s) => {
      const condition = s.op === "check" ? s.condition : s.op === "if" && getEffects(s).canFail ? s.test : undefined;
      hasDynamicCheck ||= s.op === "call" || s.op === "while" || (condition !== undefined && !isData(condition));
    });
    return hasDynamicCheck;
  }

  private shardLoop(loop: For): boolean {
    if (this.isSharded(loop)) return true;
    const { count } = loop;
    if (this.committed.replicated.has(loop) || this.pending.replicated.has(loop)) return false;
    if (!this.isDivisible(count) || !this.replicateEnclosingLoops(loop) || this.hasReliedOnCheck(loop)) return false;
    const counters = new Map<Variable, Node>();
    this.pending.loops.set(loop, counters);
    const { writes } = getEffects(loop);
    return getUsages(loop)
      .entries()
      .every(([variable, { isOnlyIncremented }]) => {
        if (!writes.has(variable)) return true;
        if (variable.space !== "scalar") return this.isScratchArray(variable, loop) || this.shardArray(variable, count);
        if (variable.kind === "real") return isOnlyIncremented && this.shardSum(variable);
        const step = findCounterStep(loop, variable);
        return step !== undefined && this.input.isData(step) && !!counters.set(variable, step);
      });
  }

  /** Whether no value passes through `variable` into an iteration of `loop`, or out of one. */
  private isScratchArray(variable: Variable, loop: For): boolean {
    const allocation = this.getAllocation(variable);
    return (
      allocation !== undefined &&
      isOverwrittenEachIteration(loop, allocation) &&
      this.accesses.get(variable)!.every(({ statement }) => statement.op === "write" || this.isInside(statement, loop))
    );
  }

  private shardSum(variable: Variable): boolean {
    const { pending, input } = this;
    if (this.committed.sums.has(variable) || pending.sums.has(variable)) return true;
    if (variable.space !== "scalar" || this.isExactSum(variable)) return false;
    pending.sums.add(variable);
    return this.accesses.get(variable)!.every(({ statement: read }) => {
      if (read.op !== "read") return true;
      const uses = (this.useGraph ??= new UseGraph(input.body)).findAffineUses(read.result);
      uses?.nodes.forEach((node) => pending.partialValues.add(node));
      const isSumWrite = (s: Statement): boolean =>
        s.op === "write" && (s.address === input.guardAddress || this.shardSum(s.variable));
      return (
        uses !== undefined &&
        [read, ...uses.statements].every((s) => this.replicateEnclosingLoops(s)) &&
        uses.statements.every(isSumWrite)
      );
    });
  }

  /** Undefined unless exactly one statement allocates `variable`. */
  private getAllocation(variable: Variable): Allocate | undefined {
    const allocations = this.allocations.get(variable);
    return allocations?.length === 1 ? allocations[0] : undefined;
  }

  private shardArray(variable: Variable, rowCount: Node): boolean {
    const { pending } = this;
    if (this.committed.arrays.has(variable) || pending.arrays.has(variable)) return true;
    const allocation = this.getAllocation(variable);
    const width = allocation && this.isDivisible(rowCount) && divideExactly(allocation.length, rowCount);
    if (!width) return false;
    const array = { pointer: allocation.result, rowCount, width };
    pending.arrays.set(variable, array);
    const layouts = new Set<boolean>();
    const loops = new Set<For>();
    for (const { statement, access } of this.accesses.get(variable)!) {
      if (statement.op === "call" && this.isRowProduct(statement, access, array)) {
        pending.products.add(statement);
        if (layouts.add(!isConstant(width, 1)).size > 1) return false;
        continue;
      }
      const match = this.findRowLoop(statement, access, array) ?? this.findGatherLoop(statement, array);
      if (!match || layouts.add(match.isColumnMajor).size > 1) return false;
      pending.accesses.set(access, match);
      loops.add(match.loop);
    }
    // A check of equal sizes that fails loses all sharding, so it is not risked for an array of parameters.
    const isChecked = loops.values().some(({ count }) => count !== rowCount);
    if (isChecked && pending.products.size === 0 && !loops.values().some(hasRowData)) return false;
    return loops.values().every((loop) => this.shardLoop(loop));
  }

  /** Finds the loop around `statement` whose index is the row of `access`. */
  private findRowLoop(statement: Statement, access: Access, array: RowArray): LoopAccess | undefined {
    if ("form" in access && access.isImplicit) return undefined;
    const [address, length] = "form" in access ? [access.pointer, access.length] : [access.address!, int(1)];
    for (const loop of this.enclosingLoops.get(statement)!) {
      if (loop.op !== "for") continue;
      // Two sizes, such as those of brms's responses, may be equal in the data. The setup then checks that they are.
      const mayBeEqual =
        loop.count === array.rowCount || (loop.count.op === "pinned" && array.rowCount.op === "pinned");
      const match = mayBeEqual && matchRowAccess(array, loop.index, address, length);
      const isInRow = match && and(match.isInRow, eq(loop.count, array.rowCount));
      if (isInRow && this.input.isData(isInRow)) return { ...match, isInRow, loop };
    }
    return undefined;
  }

  /** Matches a loop that uses its index only to look up a row, such as `y[rows] ~ normal(mu[rows], 1)`. */
  private findGatherLoop(read: Statement, { pointer, rowCount, width }: RowArray): LoopAccess | undefined {
    const [loop] = this.enclosingLoops.get(read)!;
    if (read.op !== "read" || loop?.op !== "for" || !isConstant(width, 1)) return undefined;
    const row = sub(read.address!, pointer);
    const [lookup, ...others] = toLinearForm(row).terms.keys();
    const isLookup = lookup?.op === "load" && others.length === 0 && lookup.latestDefinitionId === loop.index.id;
    if (!isLookup || !this.input.isData(row)) return undefined;
    const known = this.committed.gathers.get(loop) ?? this.pending.gathers.get(loop) ?? { row, rowCount };
    let usesIndex = false;
    const findIndex = (node: Node): unknown => (usesIndex ||= node === loop.index);
    const isLeaf = (node: Node): boolean => node === lookup || node.latestDefinitionId < loop.start;
    const visited = new Set<Node>();
    walkStatements(loop.body, (s) =>
      visitNodes(s.op === "check" ? [s.condition] : getOperands(s), findIndex, visited, isLeaf),
    );
    const { writes, declares } = getEffects(loop);
    const isSum = writes.difference(declares).values().every(isRealScalar);
    if (known.row !== row || known.rowCount !== rowCount || usesIndex || !isSum) return undefined;
    this.pending.gathers.set(loop, known);
    return { isColumnMajor: false, column: int(0), isInRow: and(), loop };
  }

  private isRowProduct(call: Call, access: Access, { pointer, rowCount }: RowArray): boolean {
    if (call.callee.form !== "procedure" || !call.callee.procedure.isProductByRows) return false;
    const [matrix, , result] = getRegions(call);
    const columnCount = divideExactly(matrix.length, rowCount);
    return (
      access === result &&
      result.pointer === pointer &&
      call.args.find(isNode) === rowCount &&
      matrix.variable === IMMUTABLE_DATA &&
      columnCount !== undefined &&
      [matrix.pointer, columnCount].every((node) => this.isGlobalData(node))
    );
  }
}

/** The procedure must neither print nor read its result. */
export function partitionRows(input: PartitionInput): Partition {
  const partitioner = new Partitioner(input);
  partitioner.partitionBlock(input.body);
  return partitioner.committed;
}
