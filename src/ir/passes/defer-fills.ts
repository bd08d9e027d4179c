// Lazy initialization: fills a large local array, or its adjoint, only as far as the program accesses it. A function that
// sums a series often declares `vector[10000] terms` and uses a few dozen elements.
//
//   for (i < 10000) x[i] = NaN; ... x[k] ...    =>    next = 0; ... while (next <= k) x[next++] = NaN; x[k] ...
//
// Valid when the array is allocated beside its fill, no call accesses it, and the fill runs at most once in the innermost
// block that contains every access.
import { toLinearForm } from "../linear-form.js";
import { createLoopIndex, createPinned, getNextId, int, isConstant, type Node } from "../node.js";
import { add, lt, max, min, sub } from "../operators.js";
import { createSubstitution, simplifyBlock } from "../rewriter.js";
import { getEffects } from "../analysis/effects.js";
import {
  assign,
  createScalarVariable,
  declare,
  getBlocks,
  getRegions,
  mapBlocks,
  walkStatements,
} from "../statement.js";
import type { Block, For, Read, Statement, Variable, Write } from "../statement.js";

const MIN_DEFERRED_LENGTH = 1000;
/** The number of elements that are filled beyond the one accessed. */
const LOOKAHEAD = 32;

interface Fill {
  readonly loop: For;
  readonly write: Write;
  readonly pointer: Node;
}

function findFills(block: Block): Fill[] {
  return block.flatMap((loop) => {
    const fills = getBlocks(loop).flatMap(findFills);
    if (loop.op !== "for" || !isConstant(loop.count) || loop.count.value < MIN_DEFERRED_LENGTH) return fills;
    const [write, ...rest] = loop.body;
    if (rest.length > 0 || write.op !== "write" || write.isIncrement || !write.address || !isConstant(write.value))
      return fills;
    const pointer = sub(write.address, loop.index);
    return block.some((s) => s.op === "allocate" && s.result === pointer) ? [{ loop, write, pointer }] : [];
  });
}

class FillDeferrer {
  /** The addresses from `next` up to `end` are still to be filled. */
  private readonly next = createScalarVariable("nextUnfilled", "int");
  private readonly end = createScalarVariable("fillEnd", "int");
  private readonly variable: Variable;

  constructor(private readonly fill: Fill) {
    this.variable = fill.write.variable;
  }

  private readonly hasAccess = (s: Statement): boolean =>
    getEffects(s).reads.has(this.variable) || getEffects(s).writes.has(this.variable);

  private readonly isAccess = (s: Statement): s is Read | Write =>
    (s.op === "read" || s.op === "write") && s.variable === this.variable;

  /** Descends to the innermost block that contains every access. */
  run(block: Block): Block {
    const users = block.filter(this.hasAccess);
    const [first] = users;
    if (
      users.length === 1 &&
      first !== this.fill.loop &&
      getBlocks(first).filter((inner) => inner.some(this.hasAccess)).length === 1
    )
      return block.map((s) =>
        s === first ? mapBlocks(s, (inner) => (inner.some(this.hasAccess) ? this.run(inner) : inner)) : s,
      );
    let hasCall = false;
    walkStatements(
      users,
      (s) => (hasCall ||= s.op === "call" && getRegions(s).some((r) => r.variable === this.variable)),
    );
    if (hasCall || !this.fillsAtMostOnce(block)) return block;
    return [declare(this.next), declare(this.end), ...this.insertFills(block)];
  }

  private fillsAtMostOnce(block: Block): boolean {
    return block.some(
      (s) => s === this.fill.loop || (s.op === "if" && getBlocks(s).some((b) => this.fillsAtMostOnce(b))),
    );
  }

  private insertFills(block: Block): Block {
    const { loop, pointer } = this.fill;
    return block.flatMap((s): Block => {
      if (s === loop) return [assign(this.next, pointer), assign(this.end, add(pointer, loop.count))];
      if (!this.hasAccess(s)) return [s];
      const lastAddress = this.isAccess(s) ? s.address : s.op === "for" ? this.findLastAddress(s) : undefined;
      return lastAddress ? [...this.emitFill(lastAddress), s] : [mapBlocks(s, (inner) => this.insertFills(inner))];
    });
  }

  /** The highest address that `loop` accesses, if each is linear in its index. Such a loop can still use SIMD. */
  private findLastAddress(loop: For): Node | undefined {
    const addresses: Node[] = [];
    walkStatements(loop.body, (s) => this.isAccess(s) && addresses.push(s.address!));
    const isLinear = (address: Node): boolean =>
      toLinearForm(address)
        .terms.keys()
        .every((atom) => atom === loop.index || atom.latestDefinitionId < loop.start);
    if (!addresses.every(isLinear)) return undefined;
    return [int(0), sub(loop.count, 1)]
      .flatMap((index) => addresses.map(createSubstitution((node) => (node === loop.index ? index : undefined))))
      .reduce((a, b) => max(a, b));
  }

  private emitFill(lastAddress: Node): Block {
    const [next, end] = [createPinned("int"), createPinned("int")];
    const start = getNextId();
    const stop = min(add(lastAddress, LOOKAHEAD), end);
    const index = createLoopIndex(sub(stop, next));
    const body = [{ ...this.fill.write, address: add(next, index) }];
    const thenBlock: Block = [
      { op: "for", start: index.id, index, count: index.tripCount!, body },
      assign(this.next, stop),
    ];
    return [
      { op: "read", result: next, variable: this.next },
      { op: "read", result: end, variable: this.end },
      { op: "if", start, test: lt(next, min(add(lastAddress, 1), end)), thenBlock, elseBlock: [] },
    ];
  }
}

export function deferFills(body: Block): Block {
  const fills = findFills(body);
  return fills.length > 0 && !body.some((s) => getEffects(s).hasMarker)
    ? simplifyBlock(fills.reduce((block, fill) => new FillDeferrer(fill).run(block), body))
    : body;
}
