// Splits the gradient into shards that sum to it, so that threads can share a `reduce_sum` or a `map_rect`.
//
// If such a call is added directly to the target, each shard evaluates only its own range of the work. All other terms
// count only in shard 0. The shard's index is data, so each shard has its own setup, and every pass applies to it.
// In a program with no such call, the pass `shard-loops` divides the loops instead.
import { SHARD_COUNT_SLOT, SHARD_INDEX_SLOT } from "../abi/heap-layout.js";
import { observesEvaluation } from "../checker/call-graph.js";
import { getCalleeName } from "../checker/tree-queries.js";
import type { Expression, TypedProgram } from "../checker/typed-tree.js";
import { int } from "../ir/node.js";
import { eq, load, mul, toReal } from "../ir/operators.js";
import { createAccumulator, mapBlocks, type Block, type Variable } from "../ir/statement.js";

export const CURRENT_SHARD = { index: load("int", int(SHARD_INDEX_SLOT)), count: load("int", int(SHARD_COUNT_SLOT)) };

function findShardableCall(e: Expression): Expression | undefined {
  const name = e.kind === "call" && e.callee.kind === "library" ? getCalleeName(e.callee) : "";
  if (e.kind === "call" && name === "sum") return findShardableCall(e.args[0]);
  return /^(reduce_sum|reduce_sum_static|map_rect)$/.test(name) ? e : undefined;
}

export class ShardPlan {
  readonly shard = CURRENT_SHARD;
  /** Replaces the target in sharded terms, which every shard adds. */
  readonly shardedTarget = createAccumulator("shared");
  isUsed = false;

  private constructor(private readonly target: Variable) {}

  /** Returns undefined if the program prints or reads its target, since sharding would then be observable. */
  static create(program: TypedProgram, target: Variable): ShardPlan | undefined {
    return observesEvaluation(program) ? undefined : new ShardPlan(target);
  }

  /** Returns the call in `target += e` that can be sharded, if there is one. */
  claimShardableCall(target: Variable, e: Expression): Expression | undefined {
    const call = target === this.target ? findShardableCall(e) : undefined;
    this.isUsed ||= call !== undefined;
    return call;
  }

  restrictUnshardedTerms(body: Block): Block {
    const weight = toReal(eq(this.shard.index, 0));
    const applyWeight = (block: Block): Block =>
      block.map((s) => {
        if (s.op === "write" && s.variable === this.target) return { ...s, value: mul(weight, s.value) };
        return s.op === "write" && s.variable === this.shardedTarget
          ? { ...s, variable: this.target }
          : mapBlocks(s, applyWeight);
      });
    return applyWeight(body);
  }
}
