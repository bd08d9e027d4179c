// Partial evaluation: moves the data-only work, checks included, into a setup that runs once:
//
//   for (i) target += w * log(y[i])    =>    setup: for (i) saved[i] = log(y[i]);   body: for (i) target += w * saved[i]
//
// A check moves only if every evaluation would reach it. Its failure is reported by every evaluation, not by `bind`.
import { eliminateDeadCode } from "./dead-code.js";
import type { SetupResult } from "./setup-result.js";
import { isConstant, createPinned, getNextId, visitNodes, type Node } from "../node.js";
import { isCostly } from "../operators.js";
import { createSubstitution, simplifyBlock } from "../rewriter.js";
import { collectOperands, mapBlocks, mapOperands, getResult, walkStatements } from "../statement.js";
import type { Block, Procedure, Read, Statement } from "../statement.js";
import { BranchFrame, Frame, LoopFrame, Tape } from "../tape.js";
import { BindingTimes } from "./binding-times.js";

/** The top level of the setup, whose values the body sees directly. */
class SetupFrame extends Frame {
  save(value: Node): Node {
    if (value.op === "pinned") return value;
    const result = createPinned(value.kind, value.name);
    this.saves.push({ op: "define", result, value });
    return result;
  }
}

class Precomputer {
  private readonly bindingTimes: BindingTimes;
  private readonly frames = new Map<Node, Frame>();
  private readonly loopDepths = new Map<Frame, number>();
  private readonly reads = new Map<Node, Read>();
  private readonly tape: Tape = new Tape({
    isFinal: true,
    getFrame: (node) => this.getFrame(node),
    shouldRecompute: (node, frame) => this.shouldRecompute(node, frame),
    getRepeatableRead: (node) => {
      const read = this.frames.get(node) === this.root ? undefined : this.reads.get(node);
      return read?.address && !this.bindingTimes.order.isWrittenAfter(read, read.variable) ? read : undefined;
    },
  });
  private readonly root: Frame = new SetupFrame(this.tape, undefined);
  private readonly toDynamicValue = createSubstitution((node) =>
    this.bindingTimes.isStatic(node) ? this.tape.loadValue(node) : undefined,
  );

  /** Values are saved in loops nested up to `maxSavedDepth`. In deeper loops they would take too much memory. */
  constructor(
    private readonly procedure: Procedure,
    private readonly maxSavedDepth: number,
  ) {
    this.bindingTimes = new BindingTimes(procedure);
    walkStatements(procedure.body, (s) => s.op === "read" && this.reads.set(s.result, s));
  }

  run(): { setup: Block; body: Block } {
    const [staticBlock, body] = this.splitBlock(this.procedure.body, this.root);
    return { setup: this.root.close(staticBlock), body };
  }

  private getFrame(root: Node): Frame | undefined {
    if (isConstant(root)) return undefined;
    const assignFrame = (node: Node): void => {
      const frames = node.args.map((arg) => this.frames.get(arg) ?? this.root);
      this.frames.set(
        node,
        frames.reduce((a, b) => (b.depth > a.depth ? b : a), this.root),
      );
    };
    visitNodes([root], assignFrame, undefined, (node) => this.frames.has(node) || isConstant(node));
    return this.frames.get(root);
  }

  private shouldRecompute(node: Node, frame: Frame): boolean {
    const depth = this.loopDepths.get(frame) ?? 0;
    // Sums of ints stay visible, since later passes compare addresses.
    if (node.kind === "int" && ["add", "sub", "mul", "neg"].includes(node.op)) return true;
    if (depth === 0) return false;
    if (depth > this.maxSavedDepth) return true;
    // An indirect load is saved, so that the loop accesses memory contiguously.
    if (node.op === "load")
      return depth > 1 || !this.containsNode(node.args[0], frame, (operand) => operand.op === "load");
    return (node.kind !== "real" || depth > 1) && !this.containsNode(node, frame, isCostly);
  }

  private containsNode(root: Node, frame: Frame, test: (node: Node) => boolean): boolean {
    let found = false;
    visitNodes(
      [root],
      (node) => (found ||= test(node)),
      undefined,
      (node) => this.frames.get(node) !== frame,
    );
    return found;
  }

  private splitBlock(block: Block, frame: Frame): [staticBlock: Block, dynamicBlock: Block] {
    const [staticBlock, dynamicBlock]: Statement[][] = [[], []];
    const enterFrame = <F extends Frame>(inner: F): F => {
      this.loopDepths.set(inner, (this.loopDepths.get(frame) ?? 0) + Number(inner instanceof LoopFrame));
      return inner;
    };
    for (const s of block) {
      if (this.bindingTimes.isFullyStatic(s)) {
        if (s.op !== "for" && getResult(s)) this.frames.set(getResult(s)!, frame);
        // Heap declarations are dropped: the body may load from these arrays, so they outlive the setup.
        if (s.op !== "declare" || s.variable.space === "scalar") staticBlock.push(s);
      } else if (s.op === "for" && this.bindingTimes.hasStaticControl(s)) {
        const inner = enterFrame(new LoopFrame(this.tape, frame, s, false));
        this.frames.set(s.index, inner);
        const [innerStatic, innerDynamic] = this.splitBlock(s.body, inner);
        staticBlock.push(...inner.before, { ...s, body: inner.close(innerStatic) });
        dynamicBlock.push(inner.buildLoop(innerDynamic));
      } else if (s.op === "if" && this.bindingTimes.hasStaticControl(s)) {
        const [thenSplit, elseSplit] = [s.thenBlock, s.elseBlock].map((branch) => {
          const inner = enterFrame(new BranchFrame(this.tape, frame));
          const [innerStatic, innerDynamic] = this.splitBlock(branch, inner);
          return { inner, innerStatic: inner.close(innerStatic), innerDynamic };
        });
        staticBlock.push(...thenSplit.inner.before, ...elseSplit.inner.before, {
          ...s,
          thenBlock: thenSplit.innerStatic,
          elseBlock: elseSplit.innerStatic,
        });
        staticBlock.push(...thenSplit.inner.after, ...elseSplit.inner.after);
        dynamicBlock.push({
          ...s,
          test: this.toDynamicValue(s.test),
          thenBlock: thenSplit.innerDynamic,
          elseBlock: elseSplit.innerDynamic,
        });
      } else if (s.op === "if" && s.isVersioned) {
        const [innerStatic, innerDynamic] = this.splitBlock(s.thenBlock, frame);
        staticBlock.push(...innerStatic);
        dynamicBlock.push({
          ...s,
          test: this.toDynamicValue(s.test),
          thenBlock: innerDynamic,
          elseBlock: this.copyDynamicBlock(s.elseBlock),
        });
      } else dynamicBlock.push(...this.copyDynamicBlock([s]));
    }
    return [staticBlock, dynamicBlock];
  }

  private copyDynamicBlock(block: Block): Block {
    return block.map((s) => mapBlocks(mapOperands(s, this.toDynamicValue), (inner) => this.copyDynamicBlock(inner)));
  }
}

/**
 * Precomputes a procedure early if it fills a local array from data alone, as a transformed parameter may. The other passes
 * then see the elements as data, and can fuse and compress the loops that read them.
 */
export function precomputeDataArrays(procedure: Procedure): SetupResult | undefined {
  const allocations = procedure.body.filter((s) => s.op === "allocate" && s.variable.kind === "real");
  if (allocations.length === 0) return undefined;
  const bindingTimes = new BindingTimes(procedure);
  if (!allocations.some((s) => bindingTimes.isFullyStatic(s))) return undefined;
  const { setup, body } = new Precomputer(procedure, 0).run();
  const firstNonDataId = getNextId();
  const simplified = simplifyBlock(body);
  return { setup: eliminateDeadCode(setup, collectOperands(simplified)), firstNonDataId, body: simplified };
}

export const precomputeDataOnly = (procedure: Procedure, maxSavedDepth: number): { setup: Block; body: Block } =>
  new Precomputer(procedure, maxSavedDepth).run();
