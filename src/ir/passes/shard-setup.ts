// The part of a shard's setup that `shard-loops` needs: its ranges of rows, lists of iterations and rows of matrices.
import { divideExactly } from "../analysis/row-access.js";
import { Builder } from "../builder.js";
import { createPinned, int, type Node } from "../node.js";
import {
  add,
  and,
  eq,
  gt,
  le,
  load,
  lt,
  max,
  min,
  mod,
  mul,
  not,
  or,
  quotient,
  select,
  sub,
  toReal,
} from "../operators.js";
import { createSubstitution } from "../rewriter.js";
import {
  createHeapVariable,
  getRegions,
  isNode,
  type Block,
  type Call,
  type For,
  type Procedure,
} from "../statement.js";
import type { Partition, PartitionInput } from "./shard-partition.js";

type Shard = NonNullable<Procedure["shard"]>;

export interface Range {
  readonly start: Node;
  readonly length: Node;
}

/** Returns the range of `size` items that `shard` evaluates. */
export function getShardRange({ index, count }: Shard, size: Node): Range {
  const getStart = (k: Node): Node => add(mul(k, quotient(size, count)), min(k, mod(size, count)));
  return { start: getStart(index), length: sub(getStart(add(index, 1)), getStart(index)) };
}

export class ShardSetup {
  readonly builder = new Builder();
  /** 1 in shard 0, which alone counts the terms that every shard computes, and 0 in the others. */
  readonly weight: Node;
  readonly isDivided: Node;
  readonly ranges = new Map<Node, Range>();
  /** For each product, the address of the shard's rows of its matrix. */
  readonly matrices = new Map<Call, Node>();

  /** For each gather, the shard's iterations: `length` indices at `pointer`. */
  readonly iterationLists = new Map<For, { readonly pointer: Node; readonly length: Node }>();

  constructor(
    private readonly shard: Shard,
    private readonly partition: Partition,
    private readonly input: PartitionInput,
  ) {
    const { loops, arrays, products, gathers } = partition;
    this.weight = this.define("shardWeight", toReal(eq(shard.index, 0)));
    this.isDivided = gt(shard.count, 1);
    for (const rowCount of new Set([
      ...loops.keys().map(({ count }) => count),
      ...arrays.values().map(({ rowCount }) => rowCount),
    ])) {
      const { start, length } = getShardRange(shard, max(rowCount, 0));
      this.ranges.set(rowCount, {
        start: this.defineSize("shardStart", start),
        length: this.defineSize("shardLength", length),
      });
    }
    if (gathers.size > 0) this.listGathers(input.body, and());
    const copies = new Map<string, Node>();
    for (const call of products) {
      const [{ pointer, length }] = getRegions(call);
      const rowCount = call.args.find(isNode)!;
      const columnCount = divideExactly(length, rowCount)!;
      const key = [pointer.id, rowCount.id, columnCount.id].join();
      this.matrices.set(
        call,
        copies.getOrInsertComputed(key, () => this.copyRows(pointer, rowCount, columnCount)),
      );
    }
  }

  private define(name: string, value: Node): Node {
    const result = createPinned(value.kind, name);
    this.builder.emit({ op: "define", result, value });
    return result;
  }

  private defineSize(name: string, value: Node): Node {
    return Object.assign(this.define(name, value), { lowerBound: 0 });
  }

  /** `isReached` is false if the data keep `block` from running. A trip count may then be invalid. */
  private listGathers(block: Block, isReached: Node): void {
    const { isData } = this.input;
    for (const s of block) {
      if (s.op === "check" && isData(s.condition)) isReached = and(isReached, s.condition);
      if (s.op === "for" && this.partition.gathers.has(s)) this.listIterations(s, select(isReached, s.count, 0));
      if (s.op !== "if") continue;
      this.listGathers(s.thenBlock, isData(s.test) ? and(isReached, s.test) : isReached);
      this.listGathers(s.elseBlock, isData(s.test) ? and(isReached, not(s.test)) : isReached);
    }
  }

  /** A row that is out of range belongs to the first or the last shard, whose check reports it. */
  private listIterations(loop: For, count: Node): void {
    const { builder, shard } = this;
    const { row, rowCount } = this.partition.gathers.get(loop)!;
    const { start, length } = this.ranges.get(rowCount)!;
    const forEachIteration = (visit: (index: Node, position: Node) => void): Node => {
      const listedCount = builder.declareScalar("listedCount", int(0));
      builder.loop(count, (index) => {
        const ownRow = createSubstitution((node) => (node === loop.index ? index : undefined))(row);
        const isAfterStart = or(eq(shard.index, 0), le(start, ownRow));
        const isBeforeEnd = or(eq(add(shard.index, 1), shard.count), lt(ownRow, add(start, length)));
        builder.branch(and(isAfterStart, isBeforeEnd), () => {
          visit(index, builder.read(listedCount));
          builder.increment(listedCount, 1);
        });
      });
      return builder.read(listedCount);
    };
    const listLength = this.defineSize(
      "shardLength",
      forEachIteration(() => {}),
    );
    const variable = createHeapVariable("shardIterations", "int");
    const pointer = builder.reserve(variable, listLength);
    forEachIteration((index, position) => builder.write(variable, index, add(pointer, position)));
    this.iterationLists.set(loop, { pointer, length: listLength });
  }

  /** The product and row compression need a dense matrix. One shard uses the original. */
  private copyRows(matrix: Node, rowCount: Node, columnCount: Node): Node {
    const { builder, isDivided } = this;
    const { start, length } = this.ranges.get(rowCount)!;
    const copiedColumnCount = select(isDivided, columnCount, 0);
    const variable = createHeapVariable("shardMatrix", "real");
    const copy = builder.reserve(variable, mul(length, copiedColumnCount));
    builder.loop(copiedColumnCount, (column) =>
      builder.loop(length, (row) => {
        const element = load("real", add(add(matrix, mul(rowCount, column)), add(start, row)));
        builder.write(variable, element, add(add(copy, mul(length, column)), row));
      }),
    );
    return this.define("shardMatrix", select(isDivided, copy, matrix));
  }
}
