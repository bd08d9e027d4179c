// Rewrites an integrand or a system into a procedure that outputs its signals instead of its value.
//
//   input:   the point, then the capacity of the output in entries
//   output:  the entry count, then each entry's key, kind and value
//
// Entries beyond the capacity overwrite the last one, and the caller repeats the call with a larger output.
import { Schedule } from "../../ir/analysis/schedule.js";
import { createPinned, int, real, type Node } from "../../ir/node.js";
import { add, applyMath, detach, min, mul, sub, toInt } from "../../ir/operators.js";
import { eliminateDeadCode } from "../../ir/passes/dead-code.js";
import { Rewriter } from "../../ir/rewriter.js";
import { createHeapVariable, isMarker, mapBlocks, walkStatements } from "../../ir/statement.js";
import type { Block, Call, For, Procedure, Region, Statement, Variable } from "../../ir/statement.js";
import { isBranchSignal, TRACE_ENTRY_LENGTH } from "../../support/numerics/signals.js";
import type { Storage } from "../value.js";
import type { Signal } from "./signals.js";

/** The memory of the lowered function's input and output. */
export interface TracerFrame {
  readonly input: Storage;
  readonly output: Storage;
  /** The number of inputs before the capacity. */
  readonly pointLength: Node;
}

export interface TracePlan {
  readonly signalsByNode: ReadonlyMap<Node, readonly Signal[]>;
  /** Returns the procedure, from `createTracedCallee`, to call instead of the call's own, if there is one. */
  getTracedCallee?(call: Call): Procedure | undefined;
}

/** The output, and the position in it, of a procedure that appends entries. */
interface TraceTarget {
  readonly variable: Variable;
  readonly pointer: Node;
  readonly lastEntryIndex: Node;
  readonly initialEntryCount: Node;
  /** Added to each key, to distinguish the calls of one procedure. */
  readonly baseKey: Node;
}

/** Messages and profile markers, which a tracer must not repeat. */
const hasOnlySideEffects = (s: Statement): boolean => s.op === "appendMessage" || isMarker(s);

function removeStatements(block: Block, shouldRemove: (s: Statement) => boolean): Block {
  return block
    .filter((s) => !shouldRemove(s))
    .map((s) => mapBlocks(s, (inner) => removeStatements(inner, shouldRemove)));
}

/** Returns the statements that compute the result. A comparison that only selects a check or a message has no signal. */
export const extractComputation = (body: Block): Block =>
  eliminateDeadCode(removeStatements(body, (s) => s.op === "check" || hasOnlySideEffects(s)));

class TracerBuilder extends Rewriter {
  private readonly schedule: Schedule;
  private target!: TraceTarget;
  private entryCount!: Variable;
  /** The iteration numbers of the enclosing loops, outermost first. */
  private readonly iterations: Node[] = [];
  private keyCount = 0;

  constructor(
    private readonly body: Block,
    private readonly plan: TracePlan,
  ) {
    super();
    this.schedule = new Schedule(body);
  }

  buildTracer({ input, output, pointLength }: TracerFrame): Block {
    const { builder: out } = this;
    const capacity = toInt(out.read(input.variable!, add(input.pointer, pointLength)));
    const { variable, pointer } = output;
    const entryCount = this.appendEntries({
      variable: variable!,
      pointer,
      lastEntryIndex: sub(capacity, 1),
      initialEntryCount: int(0),
      baseKey: real(0),
    });
    this.writeOutput(int(0), entryCount);
    return eliminateDeadCode(out.finish());
  }

  /** `parameters` are the arguments that `rewriteCall` appends. */
  buildCallee([pointer, lastEntryIndex, initialEntryCount, baseKey, countPointer]: readonly Node[]): Block {
    const variable = createHeapVariable("output", "real");
    const entryCount = this.appendEntries({ variable, pointer, lastEntryIndex, initialEntryCount, baseKey });
    this.builder.write(createHeapVariable("entryCount", "int"), entryCount, countPointer);
    return eliminateDeadCode(this.builder.finish());
  }

  /** Copies the body, and returns the entry count after it. */
  private appendEntries(target: TraceTarget): Node {
    this.target = target;
    this.entryCount = this.builder.declareScalar("entryCount", target.initialEntryCount);
    this.rewriteBlock(this.body);
    return this.builder.read(this.entryCount);
  }

  protected override rewriteStatement(s: Statement): void {
    const { builder: out } = this;
    for (const node of this.schedule.getNodesBefore(s))
      for (const signal of this.plan.signalsByNode.get(node) ?? []) this.emitEntry(signal);
    if (s.op === "write" && s.variable === this.target.variable) return;
    if (s.op !== "while") return super.rewriteStatement(s);
    const counter = out.declareScalar("iteration", int(0));
    out.repeatWhile(this.rewriteVariable(s.running), () => {
      out.increment(counter, 1);
      this.iterations.push(out.read(counter));
      this.rewriteBlock(s.body);
      this.iterations.pop();
    });
  }

  protected override rewriteLoop(loop: For): void {
    // Without a list of the variables that the loop changes, the builder assumes all, including `entryCount`.
    this.builder.loop(this.rewriteNode(loop.count), (index) => {
      this.iterations.push(index);
      this.rewriteIteration(loop, index);
      this.iterations.pop();
    });
  }

  protected override rewriteCall(call: Call): void {
    const procedure = this.plan.getTracedCallee?.(call);
    if (!procedure) return super.rewriteCall(call);
    const { builder: out } = this;
    const { variable, pointer, lastEntryIndex } = this.target;
    const count = out.allocate("entryCount", "int", 1);
    const output: Region = { form: "region", variable, pointer, length: int(0), isWritten: true };
    // The sine hashes the path of calls, and stays bounded at any depth of recursion.
    const baseKey = mul(1000, applyMath("sin", add(this.createKey(), 1)));
    const appended = [
      output,
      lastEntryIndex,
      out.read(this.entryCount),
      baseKey,
      { ...output, ...count, length: int(1) },
    ];
    super.rewriteCall({ ...call, callee: { form: "procedure", procedure }, args: [...call.args, ...appended] });
    out.write(this.entryCount, out.read(count.variable, count.pointer));
  }

  private createKey(): Node {
    // No integer combination of powers of pi is zero, so each signal and iteration has its own key.
    return this.iterations.reduce(
      (sum, iteration, depth) => add(sum, mul(Math.PI ** (depth + 1), iteration)),
      add(this.target.baseKey, this.keyCount++),
    );
  }

  private emitEntry({ kind, value }: Signal): void {
    const { builder: out } = this;
    const key = this.createKey();
    const index = out.read(this.entryCount);
    const start = add(mul(TRACE_ENTRY_LENGTH, min(index, this.target.lastEntryIndex)), 1);
    // Only the root of a branch signal is differentiated.
    const fields = [key, real(kind), isBranchSignal(kind) ? this.rewriteNode(value) : detach(this.rewriteNode(value))];
    fields.forEach((field, k) => this.writeOutput(add(start, k), field));
    out.write(this.entryCount, add(index, 1));
  }

  private writeOutput(offset: Node, value: Node): void {
    const { variable, pointer } = this.target;
    this.builder.write(variable, value, add(pointer, offset));
  }
}

/** Returns the tracer's body. `hasDependentLoop` is true if the point may control the iteration count of a loop. */
export function createTracerBody(body: Block, plan: TracePlan, frame: TracerFrame, hasDependentLoop: boolean): Block {
  // The tracer runs at extreme points, where domain checks fail. They are needed only to guard a call or a loop.
  let needsDomainChecks = hasDependentLoop;
  walkStatements(extractComputation(body), (s) => (needsDomainChecks ||= s.op === "call" || s.op === "while"));
  const isRemoved = (s: Statement): boolean =>
    hasOnlySideEffects(s) || (s.op === "check" && s.failure.kind === "rejection" && !needsDomainChecks);
  return new TracerBuilder(removeStatements(body, isRemoved), plan).buildTracer(frame);
}

/**
 * Returns a copy of `original` that also appends its signals to its caller's output. `createPlan` receives the copy
 * before it has a body, since the procedure may call itself.
 */
export function createTracedCallee(original: Procedure, createPlan: (copy: Procedure) => TracePlan): Procedure {
  const appended = ["output", "lastEntryIndex", "initialEntryCount", "baseKey", "entryCount"].map((name) =>
    createPinned(name === "baseKey" ? "real" : "int", name),
  );
  const copy = { ...original, name: `${original.name}_signals`, parameters: [...original.parameters, ...appended] };
  const body = removeStatements(original.body, hasOnlySideEffects);
  copy.body = new TracerBuilder(body, createPlan(copy)).buildCallee(appended);
  return copy;
}
