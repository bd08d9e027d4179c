// Makes a gradient compute one shard of its likelihood, so that the shards sum to it and threads can share them:
//
//   target += prior                              target += (shard == 0) * prior
//   for (i < N) mu[i] = f(x[i])           =>     for (i < length) mu[i] = f(x[start + i])
//   for (i < N) target += g(y[i], mu[i])         for (i < length) target += g(y[start + i], mu[i])
//
// The shard's index and the shard count are data, so each shard has its own setup, and later passes see ordinary loops.
// With one shard the procedure computes what it did before. With more, only the order of a sum's terms changes.
// `shard-partition.ts` has the conditions. A check fails in the shard that has its row, and the runtime then evaluates
// the unsharded gradient, which reports the first failure.
import { getEffects, readsVariable } from "../analysis/effects.js";
import { divideExactly } from "../analysis/row-access.js";
import { createPinned, getNextId, int, isConstant, visitNodes, type Node } from "../node.js";
import { add, load, mul, not, or, rebuildNode, sub } from "../operators.js";
import { Rewriter } from "../rewriter.js";
import { getRegions, isRegion } from "../statement.js";
import type { Argument, Call, Failure, For, Region, Statement, Variable } from "../statement.js";
import type { SetupResult } from "./setup-result.js";
import { hasRowData, partitionRows, type Access, type Partition, type PartitionInput } from "./shard-partition.js";
import { ShardSetup, type Range } from "./shard-setup.js";

const ROW_FAILURE: Failure = { kind: "error", segments: ["an index is outside its shard's rows"], sourceLocation: "" };

class LoopSharder extends Rewriter {
  /** Set inside a sharded loop. `row` counts from the shard's `start`. `index` is the original one, except in a gather. */
  private current: { readonly index?: Node; readonly row: Node } | undefined;

  constructor(
    private readonly partition: Partition,
    private readonly setup: ShardSetup,
  ) {
    super();
  }

  protected override rewriteLoop(loop: For): void {
    const counters = this.partition.loops.get(loop);
    if (!counters) return super.rewriteLoop(loop);
    const gather = this.partition.gathers.get(loop);
    if (gather) return this.rewriteGather(loop, gather.row, this.setup.ranges.get(gather.rowCount)!);
    const { start, length } = this.setup.ranges.get(loop.count)!;
    this.advanceCounters(loop, counters, int(0), start);
    const rewriteRow = (row: Node): void => {
      this.current = { index: loop.index, row };
      this.rewriteIteration(loop, add(start, row));
      this.current = undefined;
    };
    this.builder.loop(length, rewriteRow, { name: loop.index.name, writtenVariables: this.getWrittenVariables(loop) });
    this.advanceCounters(loop, counters, add(start, length), loop.count);
  }

  private rewriteGather(loop: For, gatheredRow: Node, { start }: Range): void {
    const { pointer, length } = this.setup.iterationLists.get(loop)!;
    const rewriteListed = (position: Node): void => {
      this.bind(loop.index, load("int", add(pointer, position)));
      this.current = { row: sub(this.rewriteNode(gatheredRow), start) };
      this.rewriteBlock(loop.body);
      this.current = undefined;
    };
    this.builder.loop(length, (position) => this.runIsolated(() => rewriteListed(position)), {
      writtenVariables: this.getWrittenVariables(loop),
    });
  }

  /** Applies the steps of the iterations from `start` to `end`, which other shards run. */
  private advanceCounters(loop: For, counters: ReadonlyMap<Variable, Node>, start: Node, end: Node): void {
    const writtenVariables = new Set(counters.keys().map((counter) => this.rewriteVariable(counter)));
    const advance = (offset: Node): void => {
      this.bind(loop.index, add(start, offset));
      counters.forEach((step, counter) =>
        this.builder.increment(this.rewriteVariable(counter), this.rewriteNode(step)),
      );
    };
    this.builder.loop(sub(end, start), (offset) => this.runIsolated(() => advance(offset)), { writtenVariables });
  }

  /** Distributes a stride over `start + row`, so that dependence analysis still finds the index in an address. */
  protected override rewriteOperation(original: Node, args: Node[]): Node {
    const position = original.op === "mul" && this.current?.index ? original.args.indexOf(this.current.index) : -1;
    if (position < 0) return super.rewriteOperation(original, args);
    const [{ row }, stride] = [this.current!, args[1 - position]];
    return add(mul(stride, sub(args[position], row)), mul(stride, row));
  }

  protected override rewriteStatement(s: Statement): void {
    const { builder, partition, rewriteNode } = this;
    const array = "variable" in s ? partition.arrays.get(s.variable) : undefined;
    if (array && s.op === "allocate") {
      const length = mul(this.setup.ranges.get(array.rowCount)!.length, rewriteNode(array.width));
      return this.bind(s.result, builder.reserve(this.rewriteVariable(s.variable), length));
    }
    if (array && s.op === "read")
      return this.bind(s.result, builder.read(this.rewriteVariable(s.variable), this.rewriteRowAddress(s)));
    if (s.op !== "write" || !(array || (partition.sums.has(s.variable) && !this.current)))
      return super.rewriteStatement(s);
    const [value, address] = array ? [rewriteNode(s.value), this.rewriteRowAddress(s)] : [this.weighValue(s.value)];
    builder[s.isIncrement ? "increment" : "write"](this.rewriteVariable(s.variable), value, address);
  }

  private readonly weighedValues = new Map<Node, Node>();

  /** Returns this shard's term of `value`. */
  private weighValue(value: Node): Node {
    const isPartial = (node: Node): boolean => this.partition.partialValues.has(node);
    if (!isPartial(value)) return isConstant(value, 0) ? value : mul(this.setup.weight, this.rewriteNode(value));
    const weighNode = (node: Node): void => {
      const isAddend = (arg: Node): boolean => node.op !== "mul" && node.op !== "div" && arg.kind === "real";
      const weighOperand = (arg: Node): Node =>
        this.weighedValues.get(arg) ?? (isAddend(arg) ? this.weighValue(arg) : this.rewriteNode(arg));
      const isRead = node.op === "pinned";
      this.weighedValues.set(node, isRead ? this.rewriteNode(node) : rebuildNode(node, node.args.map(weighOperand)));
    };
    visitNodes([value], weighNode, undefined, (node) => !isPartial(node) || this.weighedValues.has(node));
    return this.weighedValues.get(value)!;
  }

  /** Also emits a check, if the data decide whether the access stays in its row. It fails in the shard's setup. */
  private rewriteRowAddress(access: Access): Node {
    const { rewriteNode, setup } = this;
    const { pointer, rowCount, width } = this.partition.arrays.get(access.variable)!;
    const { isColumnMajor, column, isInRow } = this.partition.accesses.get(access)!;
    const { row } = this.current!;
    this.builder.check(or(not(setup.isDivided), rewriteNode(isInRow)), ROW_FAILURE);
    const offset = isColumnMajor
      ? add(row, mul(setup.ranges.get(rowCount)!.length, rewriteNode(column)))
      : add(mul(rewriteNode(width), row), rewriteNode(column));
    return add(rewriteNode(pointer), offset);
  }

  /** The new arguments are wrapped in pinned nodes that are bound to them, since the base class rewrites each operand. */
  protected override rewriteCall(call: Call): void {
    const wrap = (rewritten: Node): Node => {
      const placeholder = createPinned("int");
      this.bind(placeholder, rewritten);
      return placeholder;
    };
    const args = this.partition.products.has(call)
      ? this.resizeProduct(call)
      : call.args.map((arg) =>
          isRegion(arg) && this.partition.accesses.has(arg)
            ? { ...arg, pointer: wrap(this.rewriteRowAddress(arg)) }
            : arg,
        );
    super.rewriteCall({ ...call, args });
  }

  private resizeProduct(call: Call): Argument[] {
    const [matrix, , result] = getRegions(call);
    const { rowCount } = this.partition.arrays.get(result.variable)!;
    const { length } = this.setup.ranges.get(rowCount)!;
    const resize = (region: Region): Region => ({
      ...region,
      length: mul(length, divideExactly(region.length, rowCount)!),
    });
    return call.args.map((arg) => {
      if (arg === matrix) return { ...resize(matrix), pointer: this.setup.matrices.get(call)! };
      return arg === result ? resize(result) : arg === rowCount ? length : arg;
    });
  }
}

export function shardLoops(input: PartitionInput): (SetupResult & { isSharded: true }) | undefined {
  const { shard, isSharded, result, body } = input;
  if (!shard || isSharded || readsVariable(body, result!) || body.some((s) => getEffects(s).hasMarker))
    return undefined;
  const partition = partitionRows(input);
  if (partition.products.size === 0 && !partition.loops.keys().some(hasRowData)) return undefined;
  const setup = new ShardSetup(shard, partition, input);
  const firstNonDataId = getNextId();
  const sharded = new LoopSharder(partition, setup).run(body);
  return { setup: setup.builder.finish(), firstNonDataId, body: sharded, isSharded: true };
}
