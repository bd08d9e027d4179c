// Reverse mode, for every statement of the IR.
//
//   statement             forward sweep                     reverse sweep
//   t = x[i]              the same                          x_adj[i] += t_adj
//   x[i] = v              the same                          v_adj += x_adj[i]; x_adj[i] = 0
//   for, while, if        the same, saving needed values    the same, backwards
//   call f                f's augmented primal              f's pullback
//   entry or exit marker  the same                          exit or entry marker
//
// The target's adjoint is 1 throughout, unless the program reads the target. So a loop or branch whose only active
// output is `target +=` has its reverse sweep fused into it: each iteration is reversed at once, and saves nothing.
import { isIndependent } from "../analysis/dependence.js";
import { getEffects, readsVariable, ProgramOrder } from "../analysis/effects.js";
import { getElementName } from "../linear-form.js";
import { int, isConstant, createLoopIndex, createPinned, real, type Node } from "../node.js";
import { add, isCostly } from "../operators.js";
import { Schedule } from "../analysis/schedule.js";
import {
  assign,
  declare,
  increment,
  isCallback,
  isCompound,
  isMarker,
  isRegion,
  mapArgument,
  mapBlocks,
  getRegions,
} from "../statement.js";
import { createAccumulator, walkStatements } from "../statement.js";
import type {
  Argument,
  Block,
  Call,
  Callee,
  Compound,
  Procedure,
  Read,
  Statement,
  Variable,
  Write,
} from "../statement.js";
import { BranchFrame, LoopFrame, DynamicFrame, Tape, WhileFrame, type Frame } from "../tape.js";
import { suggestValueName } from "../value-names.js";
import { Activity } from "../analysis/activity.js";
import { getPullbacks } from "./rules.js";

export interface SplitProcedure {
  /** The augmented primal: runs the procedure, and returns the address of its tape frame. */
  readonly forward: Procedure;
  /** The pullback: takes the same arguments and the tape frame, and propagates the outputs' adjoints to the inputs. */
  readonly reverse: Procedure;
}

/** The reverse sweep of one block, while it is built. */
interface Sweep {
  readonly frame: Frame | undefined;
  /** The declarations of the adjoints of this block's values and scalars. */
  readonly declarations: Statement[];
  readonly statements: Statement[];
  /** Adjoint contributions from uses in the defining block, which need no variable. */
  readonly pending: Map<Node, Node>;
}

export class ReverseDifferentiator {
  private readonly activity: Activity;
  private readonly order: ProgramOrder;
  private readonly schedule: Schedule;
  /** The sweeps of the blocks that enclose the statement being reversed. */
  private readonly sweeps = new Map<Block, Sweep>();
  private readonly adjoints = new Map<Node | Variable, Variable>();
  private readonly reads = new Map<Node, Read>();
  private readonly declaringBlock = new Map<Variable, Block>();
  private readonly firstActiveWrite = new Map<Variable, Statement>();
  /** The result, if its adjoint is known to be 1 throughout. */
  private readonly target: Variable | undefined;
  private hasMarker = false;
  private readonly tape: Tape = new Tape({
    isFinal: false,
    getFrame: (node) => this.getFrame(node),
    shouldRecompute: (node) => !this.shouldSave(node),
    getRepeatableRead: (node) => this.getRepeatableRead(node),
  });

  constructor(
    private readonly procedure: Procedure,
    private readonly getSplitProcedure: (procedure: Procedure) => SplitProcedure,
    isHoisting: boolean,
  ) {
    const { body, result } = procedure;
    this.activity = new Activity(procedure);
    this.order = new ProgramOrder(body);
    this.schedule = new Schedule(body, undefined, isHoisting);
    this.target = result && !readsVariable(body, result) ? result : undefined;
    walkStatements(body, (s) => {
      if (s.op === "read") this.reads.set(s.result, s);
      this.hasMarker ||= isMarker(s);
      if (s.op === "write" && this.activity.has(s.value) && !this.firstActiveWrite.has(s.variable))
        this.firstActiveWrite.set(s.variable, s);
    });
  }

  /** A body that computes the result, and sets the adjoints of its one input to the gradient. */
  buildGradient(pointer: Node, length: Node): Block {
    const { body, result, inputs } = this.procedure;
    const seed = this.target ? [] : [declare(this.getAdjoint(result!)), assign(this.getAdjoint(result!), real(1))];
    return [this.clearAdjoints(inputs[0], pointer, length), ...seed, ...this.buildFusedSweeps(body)];
  }

  /** A body that computes the result, and the adjoint of each active parameter. */
  buildScalarGradient(): Pick<Procedure, "body" | "parameterAdjoints"> {
    const parameterAdjoints = this.procedure.activeParameters!.map((parameter) => this.getAdjoint(parameter));
    return { body: this.buildFusedSweeps(this.procedure.body), parameterAdjoints };
  }

  buildSplitSweeps(lastTapeFrame: Variable): { forward: Block; reverse: Block; tapeFrame: Node } {
    const frame = new DynamicFrame(this.tape, undefined);
    const [forward, reverse] = this.buildSeparateSweeps(this.procedure.body, frame);
    return {
      forward: frame.closeInto(forward, lastTapeFrame),
      reverse: [...frame.prologue, ...reverse],
      tapeFrame: frame.tapeFrame,
    };
  }

  private buildFusedSweeps(block: Block): Block {
    const outerDeclarations = this.tape.declarations.length;
    const sweep = this.openSweep(block, undefined);
    const forward = this.reverseBlock(block, sweep);
    return [
      ...this.tape.declarations.splice(outerDeclarations),
      ...sweep.declarations,
      ...forward,
      ...sweep.statements,
    ];
  }

  private buildSeparateSweeps(block: Block, frame: Frame): [forward: Block, reverse: Block] {
    const sweep = this.openSweep(block, frame);
    const forward = this.reverseBlock(block, sweep);
    return [forward, [...sweep.declarations, ...sweep.statements]];
  }

  private openSweep(block: Block, frame: Frame | undefined): Sweep {
    const sweep: Sweep = { frame, declarations: [], statements: [], pending: new Map() };
    this.sweeps.set(block, sweep);
    for (const s of block) if (s.op === "declare") this.declaringBlock.set(s.variable, block);
    return sweep;
  }

  /** Appends the reverse sweep of `block` to `sweep`, and returns the forward sweep. */
  private reverseBlock(block: Block, sweep: Sweep): Block {
    const forward: Block[] = [];
    let noteIndex = 0;
    for (const statement of block.toReversed()) {
      if (statement.op === "note" && statement.text) {
        sweep.statements.splice(noteIndex, 0, {
          op: "note",
          text: `Derivative of: ${statement.text}`,
          isOptional: true,
        });
        noteIndex = sweep.statements.length;
      }
      forward.push(this.reverseStatement(statement, sweep));
      for (const node of this.schedule.getNodesBefore(statement).toReversed()) this.reverseOperation(node, sweep);
    }
    this.sweeps.delete(block);
    return forward.reverse().flat();
  }

  private reverseOperation(node: Node, sweep: Sweep): void {
    const adjoint = this.takeAdjoint(node, sweep);
    if (!adjoint) return;
    const loadFromTape = (partial: Node): Node => this.tape.loadValue(partial);
    for (const [operand, pullback] of getPullbacks(node))
      if (this.activity.has(operand)) this.accumulateAdjoint(operand, pullback(adjoint, loadFromTape), sweep);
  }

  private reverseStatement(s: Statement, sweep: Sweep): Block {
    const isActive = "variable" in s && this.activity.variables.has(s.variable);
    if (s.op === "declare" && s.variable.space === "heap") {
      // The reverse sweep may read this array, so its declaration moves out of the loops that are reversed.
      this.tape.declarations.push(s, ...(isActive ? [declare(this.getAdjoint(s.variable))] : []));
      return [];
    }
    if (s.op === "allocate" && isActive) return [s, this.clearAdjoints(s.variable, s.result, s.length)];
    if (isMarker(s) && s.callee.adjoint) sweep.statements.push({ ...s, callee: s.callee.adjoint });
    if (s.op === "call" && this.activity.hasCall(s)) return [this.reverseCall(s, sweep)];
    if (isCompound(s)) return this.reverseCompound(s, sweep);
    if (s.op === "read" && isActive) {
      const adjoint = this.takeAdjoint(s.result, sweep);
      if (adjoint) sweep.statements.push(increment(this.getAdjoint(s.variable), adjoint, this.loadAddress(s)));
    }
    if (s.op === "write" && isActive) this.reverseWrite(s, sweep);
    return [s];
  }

  private reverseWrite(s: Write, sweep: Sweep): void {
    const isValueActive = this.activity.has(s.value);
    if (s.variable === this.target) return isValueActive ? this.accumulateAdjoint(s.value, real(1), sweep) : undefined;
    const first = this.firstActiveWrite.get(s.variable);
    const overwritesActiveValue =
      !s.isIncrement && first && !this.order.precedes(s, this.order.getRepeatingLoop(first, s.variable));
    if (!isValueActive && !overwritesActiveValue) return;
    const [variable, address, result] = [this.getAdjoint(s.variable), this.loadAddress(s), createPinned("real")];
    if (isValueActive) {
      sweep.statements.push({ op: "read", result, variable, address });
      this.accumulateAdjoint(s.value, result, sweep);
    }
    if (overwritesActiveValue) sweep.statements.push(assign(variable, real(0), address));
  }

  private reverseCompound(s: Compound, sweep: Sweep): Block {
    const { reads, writes, declares } = getEffects(s);
    const isOuterActive = (variable: Variable): boolean =>
      this.activity.variables.has(variable) && !declares.has(variable);
    const outputs = [...writes].filter(isOuterActive);
    if (outputs.length === 0) return [s];
    const isFusedReverse =
      !sweep.frame &&
      outputs.every((variable) => variable === this.target) &&
      // The reverse step of a later write would consume the adjoints that the fused sweep has already added.
      [...reads].filter(isOuterActive).every((variable) => !this.order.isWrittenAfter(s, variable));
    if (isFusedReverse) return [mapBlocks(s, (block) => this.buildFusedSweeps(block))];

    const { tape } = this;
    const addFrameStatements = (statement: Statement, ...frames: Frame[]): Block => [
      ...frames.flatMap((frame) => frame.before),
      statement,
      ...frames.flatMap((frame) => frame.after),
    ];
    if (s.op === "for") {
      const frame = new LoopFrame(tape, sweep.frame, s, !isIndependent(s));
      const [forward, reverse] = this.buildSeparateSweeps(s.body, frame);
      sweep.statements.push(frame.buildLoop(reverse));
      return addFrameStatements({ ...s, body: frame.close(forward) }, frame);
    }
    if (s.op === "while") {
      const frame = new WhileFrame(tape, sweep.frame);
      const [forward, reverse] = this.buildSeparateSweeps(s.body, frame);
      sweep.statements.push(...frame.unwind(reverse));
      return addFrameStatements({ ...s, body: frame.closeIteration(forward) }, frame);
    }
    const [thenSweeps, elseSweeps] = [s.thenBlock, s.elseBlock].map((block) => {
      const frame = new BranchFrame(tape, sweep.frame);
      const [forward, reverse] = this.buildSeparateSweeps(block, frame);
      return { frame, forward: frame.close(forward), reverse: [...frame.prologue, ...reverse] };
    });
    sweep.statements.push({
      ...s,
      test: tape.loadValue(s.test),
      thenBlock: thenSweeps.reverse,
      elseBlock: elseSweeps.reverse,
    });
    return addFrameStatements(
      { ...s, thenBlock: thenSweeps.forward, elseBlock: elseSweeps.forward },
      thenSweeps.frame,
      elseSweeps.frame,
    );
  }

  /** A custom pullback takes the call's arguments, its result if any, and a mask with a bit for each active region. */
  private reverseCall(s: Call, sweep: Sweep): Call {
    const procedure = s.callee.form === "procedure" ? s.callee.procedure : undefined;
    const split = procedure && !procedure.adjoint ? this.getSplitProcedure(procedure) : undefined;
    const result = split ? createPinned("int", "tapeFrame") : s.result;
    const args = s.args.map((arg): Argument => {
      if (!isCallback(arg)) return arg;
      const { forward, reverse } = this.getSplitProcedure(arg.procedure);
      return { form: "callback", procedure: forward, reverse };
    });
    const regions = getRegions(s);
    const isActive = (variable: Variable): boolean => this.activity.variables.has(variable);
    const activeMask = regions.reduce((mask, { variable }, k) => (isActive(variable) ? mask | (1 << k) : mask), 0);
    const adjointRegions = regions
      .filter(({ variable }) => isActive(variable))
      .flatMap((region) =>
        [false, true].map((isWritten) => ({
          ...region,
          variable: this.getAdjoint(region.variable),
          isWritten,
          isImplicit: true,
        })),
      );
    const toInput = (arg: Argument): Argument => (isRegion(arg) ? { ...arg, isWritten: false } : arg);
    const reverseArgs = [...args.map(toInput), ...adjointRegions].map((arg) => mapArgument(arg, this.tape.loadValue));
    if (result) reverseArgs.push(this.tape.loadOwnValue(result, sweep.frame));
    if (split) {
      sweep.statements.push({ op: "call", callee: { form: "procedure", procedure: split.reverse }, args: reverseArgs });
      return { ...s, callee: { form: "procedure", procedure: split.forward }, result };
    }
    const callee = getAdjointCallee(s.callee);
    sweep.statements.push({ op: "call", callee, args: [...reverseArgs, int(activeMask)], callSite: s.callSite });
    return { ...s, args };
  }

  private clearAdjoints(variable: Variable, pointer: Node, count: Node): Statement {
    const index = createLoopIndex(count);
    const body = [assign(this.getAdjoint(variable), real(0), add(pointer, index))];
    return { op: "for", start: index.id, index, count, body };
  }

  private loadAddress(s: Read | Write): Node | undefined {
    return s.address && this.tape.loadValue(s.address);
  }

  private getAdjoint(subject: Node | Variable): Variable {
    let adjoint = this.adjoints.get(subject);
    if (adjoint) return adjoint;
    const address = "space" in subject ? undefined : this.reads.get(subject)?.address;
    const name = `${subject.name ?? (address && getElementName(address)) ?? suggestValueName(subject as Node)}_adj`;
    const isOnHeap = "space" in subject && subject.space === "heap";
    adjoint = createAccumulator(name, isOnHeap ? "adjoint" : "scalar");
    this.adjoints.set(subject, adjoint);
    const block = "space" in subject ? this.declaringBlock.get(subject) : this.schedule.getScheduledBlock(subject);
    if (block && !isOnHeap) this.sweeps.get(block)!.declarations.push(declare(adjoint));
    return adjoint;
  }

  private accumulateAdjoint(node: Node, contribution: Node, sweep: Sweep): void {
    if (isConstant(contribution, 0)) return;
    if (this.sweeps.get(this.schedule.getScheduledBlock(node)!) !== sweep)
      sweep.statements.push(increment(this.getAdjoint(node), contribution));
    else sweep.pending.set(node, add(sweep.pending.get(node) ?? real(0), contribution));
  }

  /** Returns the total adjoint of `node`, or undefined if it is zero. All uses of `node` must have been reversed. */
  private takeAdjoint(node: Node, sweep: Sweep): Node | undefined {
    let adjoint = sweep.pending.get(node);
    const variable = this.adjoints.get(node);
    if (variable) {
      const result = createPinned("real");
      sweep.statements.push({ op: "read", result, variable });
      adjoint = add(adjoint ?? real(0), result);
    }
    if (adjoint && adjoint.latestDefinitionId > 0 && node.name) adjoint.name ??= `${node.name}_adj`;
    return adjoint;
  }

  /** A partial, which the forward sweep does not compute, gets the frame of its innermost operand. */
  private getFrame(node: Node): Frame | undefined {
    const sweep = this.sweeps.get(this.schedule.getScheduledBlock(node)!);
    if (sweep) return sweep.frame;
    const frames = node.args.map((arg) => this.getFrame(arg));
    return frames.reduce((a, b) => (b && b.depth > (a?.depth ?? 0) ? b : a), undefined);
  }

  private getRepeatableRead(node: Node): Read | undefined {
    const read = this.reads.get(node);
    return read?.address && !this.order.isWrittenAfter(read, read.variable) ? read : undefined;
  }

  /** Whether recomputing the value would repeat costly work, or need more than one other value saved. */
  private shouldSave(root: Node): boolean {
    const frame = this.getFrame(root)!;
    const isRepeated = (node: Node): boolean =>
      isCostly(node) && this.sweeps.has(this.schedule.getScheduledBlock(node)!);
    if (isRepeated(root)) return true;
    // Values are saved at the end of a block, so a partial would be computed after the marker that ends its timing.
    if (this.hasMarker && !this.schedule.getScheduledBlock(root)) return false;
    const valuesToSave = new Set<Node>();
    let budget = 24;
    const visitNode = (node: Node): void => {
      if (budget-- < 0 || this.getFrame(node) !== frame || frame.loadedValues.has(node)) return;
      const read = this.getRepeatableRead(node);
      if (read) visitNode(read.address!);
      else if (node.op === "pinned" || isRepeated(node)) valuesToSave.add(node);
      else node.args.forEach(visitNode);
    };
    visitNode(root);
    return valuesToSave.size > 1 || budget < 0;
  }
}

function getAdjointCallee(callee: Callee): Callee {
  if (callee.form === "procedure") return { form: "procedure", procedure: callee.procedure.adjoint! };
  if (callee.form === "primitive" && callee.adjointName) return { form: "primitive", name: callee.adjointName };
  throw new Error(`Reverse mode reached a call of ${callee.name}, which declares no adjoint`);
}
