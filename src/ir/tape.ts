// Passes values from a first sweep over a procedure to a second: from the forward sweep to the reverse sweep, or from
// the setup to the evaluation.
//
// The second sweep is built first, and requests values with `loadValue`. Each block has a `Frame`, which collects the
// values that the first sweep must save. A saved value takes one heap element, so no array is ever copied whole.
import { int, createLoopIndex, createPinned, type Node } from "./node.js";
import { add, convertKind, load, rebuildNode, sub, toInt, toReal } from "./operators.js";
import { assign, declare, createHeapVariable, increment, createScalarVariable } from "./statement.js";
import type { Block, For, Read, Statement, Variable } from "./statement.js";
import { suggestValueName } from "./value-names.js";

export interface TapePolicy {
  /** Whether the heap is immutable during the second sweep, which can then use floating loads. */
  readonly isFinal: boolean;
  /** Returns the frame of the block that computes `node`, or undefined if `node` is in scope in the second sweep. */
  getFrame(node: Node): Frame | undefined;
  shouldRecompute(node: Node, frame: Frame): boolean;
  /** Returns the read that defines the pinned `node`, if repeating it gives the same value. */
  getRepeatableRead(node: Node): Read | undefined;
}

export class Tape {
  /** The declarations of the arrays of saved values. The caller places them in a scope that encloses both sweeps. */
  readonly declarations: Statement[] = [];
  private readonly ownValues = new Map<Node, Frame | undefined>();

  constructor(private readonly policy: TapePolicy) {}

  readonly loadValue = (node: Node): Node => {
    const frame = this.ownValues.has(node) ? this.ownValues.get(node) : this.policy.getFrame(node);
    if (!frame) return node;
    let loaded = frame.loadedValues.get(node);
    if (loaded) return loaded;
    const read = node.op === "pinned" ? this.policy.getRepeatableRead(node) : undefined;
    if (read) loaded = this.readElement(frame, read.variable, this.loadValue(read.address!));
    else if (node.op === "pinned" || !this.policy.shouldRecompute(node, frame)) loaded = frame.save(node);
    else loaded = rebuildNode(node, node.args.map(this.loadValue));
    if (loaded.latestDefinitionId > 0) loaded.name ??= node.name;
    frame.loadedValues.set(node, loaded);
    return loaded;
  };

  /** Like `loadValue`, for a `node` that the tape itself added to the first sweep, in the block of `frame`. */
  loadOwnValue(node: Node, frame: Frame | undefined): Node {
    this.ownValues.set(node, frame);
    return this.loadValue(node);
  }

  readElement(frame: Frame, variable: Variable, address: Node): Node {
    if (this.policy.isFinal) return load(variable.kind, address);
    const result = createPinned(variable.kind);
    frame.prologue.push({ op: "read", result, variable, address });
    return result;
  }

  declareArray(name: string, kind: "int" | "real"): Variable {
    const variable = createHeapVariable(name, kind);
    this.declarations.push(declare(variable));
    return variable;
  }
}

export abstract class Frame {
  readonly loadedValues = new Map<Node, Node>();
  /** Statements that open this block in the second sweep. */
  readonly prologue: Statement[] = [];
  /** Statements of the first sweep that go before the block's statement, and after it. */
  readonly before: Statement[] = [];
  readonly after: Statement[] = [];
  protected readonly saves: Statement[] = [];
  readonly depth: number;

  constructor(
    protected readonly tape: Tape,
    readonly parent: Frame | undefined,
  ) {
    this.depth = (parent?.depth ?? 0) + 1;
  }

  /** Saves `node` in the first sweep, and returns its value in the second sweep. */
  abstract save(node: Node): Node;

  /** Returns the first sweep's `block`, followed by the statements that save its values. */
  close(block: Block): Block {
    return [...block, ...this.saves];
  }

  /** Returns, for the second sweep, the final value of a scalar `variable` that the block writes. */
  protected exportScalar(variable: Variable): Node {
    const result = createPinned(variable.kind, variable.name);
    this.before.push(declare(variable));
    this.after.push({ op: "read", result, variable });
    return this.tape.loadOwnValue(result, this.parent);
  }
}

/** A counted loop saves each value in an array of its own. */
export class LoopFrame extends Frame {
  /** The counter of the second sweep's loop. */
  readonly counter: Node;

  constructor(
    tape: Tape,
    parent: Frame | undefined,
    private readonly loop: For,
    isReversed: boolean,
  ) {
    super(tape, parent);
    const count = tape.loadValue(loop.count);
    this.counter = createLoopIndex(count, loop.index.name);
    this.loadedValues.set(loop.index, isReversed ? sub(sub(count, 1), this.counter) : this.counter);
  }

  save(node: Node): Node {
    const { index, count } = this.loop;
    const variable = this.tape.declareArray(`${suggestValueName(node)}_saved`, node.kind === "real" ? "real" : "int");
    const pointer = createPinned("int", variable.name);
    this.before.push({ op: "allocate", result: pointer, variable, length: count });
    this.saves.push(assign(variable, convertKind(node, variable.kind), add(pointer, index)));
    const address = add(this.tape.loadOwnValue(pointer, this.parent), this.loadedValues.get(index)!);
    return convertKind(this.tape.readElement(this, variable, address), node.kind);
  }

  /** The second sweep's loop. */
  buildLoop(body: Block): For {
    const { counter } = this;
    return {
      op: "for",
      start: counter.id,
      index: counter,
      count: counter.tripCount!,
      body: [...this.prologue, ...body],
    };
  }
}

/** A branch of an `if` exports its values through scalars, which the enclosing block saves. */
export class BranchFrame extends Frame {
  save(node: Node): Node {
    const variable = createScalarVariable(suggestValueName(node), node.kind);
    this.saves.push(assign(variable, node));
    return this.exportScalar(variable);
  }
}

/**
 * A block that runs an unknown number of times allocates a tape frame each time. Element 0 links to the previous one.
 */
export class DynamicFrame extends Frame {
  protected readonly array = this.tape.declareArray("tape", "real");
  protected readonly allocatedFrame = createPinned("int", "tapeFrame");
  /** The address of the tape frame in the second sweep. */
  readonly tapeFrame = createPinned("int", "tapeFrame");
  private length = 1;

  save(node: Node): Node {
    this.saves.push(assign(this.array, toReal(node), add(this.allocatedFrame, this.length)));
    return convertKind(this.tape.readElement(this, this.array, add(this.tapeFrame, this.length++)), node.kind);
  }

  /** Like `close`, and also allocates the tape frame and assigns its address to `lastTapeFrame`. */
  closeInto(block: Block, lastTapeFrame: Variable): Block {
    const allocate = {
      op: "allocate",
      result: this.allocatedFrame,
      variable: this.array,
      length: int(this.length),
    } as const;
    const previous = createPinned("int");
    return [
      ...this.close([...block, allocate]),
      { op: "read", result: previous, variable: lastTapeFrame },
      assign(this.array, toReal(previous), this.allocatedFrame),
      assign(lastTapeFrame, this.allocatedFrame),
    ];
  }
}

/**
 * The tape frames of a `while` loop form a linked list, which the second sweep traverses from the last to the first.
 */
export class WhileFrame extends DynamicFrame {
  private readonly lastTapeFrame = createScalarVariable("lastTapeFrame", "int");
  private readonly tripCount = createScalarVariable("tripCount", "int");

  closeIteration(block: Block): Block {
    return [...this.closeInto(block, this.lastTapeFrame), increment(this.tripCount, int(1))];
  }

  /** The statements of the second sweep. */
  unwind(body: Block): Block {
    const cursor = createScalarVariable("cursor", "int");
    const index = createLoopIndex(this.exportScalar(this.tripCount), "iteration");
    const link = this.tape.readElement(this, this.array, this.tapeFrame);
    const steps = [
      { op: "read", result: this.tapeFrame, variable: cursor } as const,
      ...this.prologue,
      assign(cursor, toInt(link)),
    ];
    return [
      declare(cursor),
      assign(cursor, this.exportScalar(this.lastTapeFrame)),
      { op: "for", start: index.id, index, count: index.tripCount!, body: [...steps, ...body] },
    ];
  }
}
