// Compiles one procedure. A failed check or a full heap traps, and the runtime repeats the evaluation in JavaScript to
// report the cause.
import { findDiscontinuousInputs } from "../../ir/analysis/exactness.js";
import { canReleaseEachIteration } from "../../ir/analysis/lifetimes.js";
import { isConstant, type Kind, type Node } from "../../ir/node.js";
import { splitOffset } from "../../ir/linear-form.js";
import { Schedule } from "../../ir/analysis/schedule.js";
import { isGuard } from "../../ir/passes/guards.js";
import { MAX_UNROLL_COUNT } from "../../ir/passes/unroll.js";
import { getOperands } from "../../ir/statement.js";
import type { Allocate, Block, Call, For, Procedure, Statement, Variable, While, Write } from "../../ir/statement.js";
import {
  ADJOINT_START_SLOT,
  FIRST_FREE_ADDRESS,
  GUARD_FAILURES_ADDRESS,
  LIMIT_SLOT,
  TOP_SLOT,
} from "../../abi/heap-layout.js";
import { getPassedArguments, type Linkage } from "../linkage.js";
import type { Assembler } from "./assembler.js";
import { emitPrintSegment } from "./print.js";
import {
  CODE_MOTION_BARRIER,
  control,
  f64,
  I32,
  i32,
  Locals,
  v128,
  type Bytes,
  type FunctionCode,
  type Local,
} from "./encoding.js";
import { toByteAddress, loadElement, emitScalarOperation, getValueType } from "./scalar-operations.js";
import { MathPairer, type ScalarContext } from "./math-pairs.js";
import { emitRareCondition } from "./rare-conditions.js";
import { addClosedForm } from "./gaussian-integral.js";
import { emitRandomCall } from "./random-draws.js";
import { canVectorize, emitVectorLoop } from "./vector-loop.js";

const loadHeaderSlot = (slot: number): Bytes => i32.load(4 * slot, i32.const(0));
const setTop = (top: Bytes): Bytes => i32.store(4 * TOP_SLOT, i32.const(0), top);

/** The operands of a failure's message are omitted, since WebAssembly does not build it. */
const getComputedOperands = (s: Statement): Node[] =>
  s.op === "check" ? [s.condition] : s.op === "appendMessage" && !s.isPrint ? [] : getOperands(s);

const LINEAR_OPERATORS = new Set<Node["op"]>(["add", "sub", "neg", "mul", "mulStrongZero"]);

/** Matches the loops with which reverse mode clears adjoints, after the pass that unrolls. */
function matchShortClear({ count, index, body }: For): { variable: Variable; start: Node } | undefined {
  const [s] = body;
  if (!isConstant(count) || count.value > MAX_UNROLL_COUNT || body.length > 1 || s.op !== "write") return undefined;
  const [start, offset] = s.address?.op === "add" ? s.address.args : [];
  const isClear = s.variable.space === "adjoint" && !s.isIncrement && isConstant(s.value, 0);
  return isClear && offset === index && start.latestDefinitionId < index.id
    ? { variable: s.variable, start }
    : undefined;
}

class ProcedureCompiler implements ScalarContext {
  readonly schedule: Schedule;
  private readonly values = new Map<Node, Bytes>();
  /** The number of loops around the definition of each value. */
  private readonly loopDepths = new Map<Node, number>();
  /** The load of each captured value. It is repeated at each use, or before each outermost loop, to save registers. */
  private readonly capturedLoads = new Map<Node, Bytes>();
  private readonly capturedInLoop = new Map<Node, Local>();
  /** The loop depth of each accumulator that no earlier statement writes. Its first term there need not be added to zero. */
  private readonly unwrittenSums = new Map<Variable, number>();
  private readonly scalars = new Map<Variable, Local>();
  private readonly adjointStart: Local;
  private isEntry = false;
  private loopDepth = 0;
  private discontinuousInputs: ReadonlySet<Node | Variable> | undefined;

  constructor(
    readonly assembler: Assembler,
    private readonly linkage: Linkage,
    private readonly procedure: Procedure,
    readonly locals: Locals,
  ) {
    this.schedule = new Schedule(procedure.body, getComputedOperands);
    this.adjointStart = locals.add(I32);
  }

  /** An entry's first parameter is the address of the values that it captures: each as a real, then as an int. */
  compile(captured?: readonly Node[]): FunctionCode {
    const { parameters, body, result, parameterAdjoints = [], isRoutine } = this.procedure;
    const { locals } = this;
    this.isEntry = captured !== undefined;
    parameters.forEach((node, k) => this.values.set(node, locals.parameters[captured ? k + 1 : k].get));
    const base = locals.add(I32);
    captured?.forEach((node, k) =>
      this.capturedLoads.set(node, loadElement(node.kind, base.get, 16 * k + (node.kind === "real" ? 0 : 8))),
    );
    const results = result ? [result, ...parameterAdjoints] : [];
    const cleared = results.map((variable) => this.emitClear(variable));
    const returned = results.map((variable) => this.getScalarLocal(variable).get);
    // `FastGradient` neither resets the top of the heap nor reads the count of failed guards.
    const [mark, release] = this.emitMarkAndRelease(isRoutine === true || this.isGradient);
    const hasFailedGuard = i32.eqz(f64.eq(f64.load(8 * GUARD_FAILURES_ADDRESS, i32.const(0)), f64.const(0)));
    const code = [
      this.adjointStart.set(loadHeaderSlot(ADJOINT_START_SLOT)),
      captured ? base.set(toByteAddress("real", locals.parameters[0].get)) : [],
      mark,
      cleared,
      this.emitBlock(body),
      release,
      this.isGradient ? control.unlikelyIf(hasFailedGuard, this.getScalarLocal(result!).set(f64.const(NaN))) : [],
      returned,
    ];
    return { locals, results: results.map(({ kind }) => getValueType(kind)), body: code };
  }

  private get isGradient(): boolean {
    return this.isEntry && this.procedure.name === "gradient";
  }

  getValue(node: Node): Bytes {
    if (isConstant(node)) return node.kind === "real" ? this.assembler.loadConstant(node.value) : i32.const(node.value);
    const load = this.capturedLoads.get(node);
    if (!load || this.loopDepth === 0) return load ?? this.values.get(node)!;
    return this.capturedInLoop.getOrInsertComputed(node, () => this.locals.add(getValueType(node.kind))).get;
  }

  /**
   * Without its test for zero, `mulStrongZero` differs only in returning NaN for zero times infinity. The runtime
   * repeats in JavaScript a gradient that has a NaN, so this is safe. It is faster unless the adjoint is often zero, as
   * that of a select's operand is, or may be in some row whose partial is a division by zero.
   */
  canOmitZeroTest({ args: [adjoint, partial] }: Node): boolean {
    const { schedule } = this;
    const isRowQuotient =
      this.loopDepth > 0 &&
      partial.op === "div" &&
      schedule.getScheduledBlock(partial) === schedule.getScheduledBlock(adjoint);
    const isOftenZero = (node: Node, depth: number): boolean =>
      node.op === "select"
        ? node.args.some((arg) => isConstant(arg, 0))
        : depth > 0 && LINEAR_OPERATORS.has(node.op) && node.args.some((arg) => isOftenZero(arg, depth - 1));
    return this.isGradient && !isRowQuotient && !isOftenZero(adjoint, 4);
  }

  /**
   * Fusing removes one rounding, so it never increases the error bound. It is limited to gradients and matrix routines, so
   * that other results are the same on every engine, and to values that have no discontinuous use.
   */
  canFuse(node: Node): boolean {
    const { isRoutine, body } = this.procedure;
    const isEligible = isRoutine === true || this.isGradient;
    return isEligible && !(this.discontinuousInputs ??= findDiscontinuousInputs(body)).has(node);
  }

  getScalarLocal(variable: Variable): Local {
    if (!this.scalars.has(variable)) this.scalars.set(variable, this.locals.add(getValueType(variable.kind)));
    return this.scalars.get(variable)!;
  }

  getElementAddress({ kind, space }: Variable, address: Bytes): Bytes {
    return space === "adjoint"
      ? i32.add(toByteAddress(kind, address), this.adjointStart.get)
      : toByteAddress(kind, address);
  }

  /** A small constant term of `address` becomes the offset. The rest is not negative, since it includes the heap's header. */
  private getByteAddress(kind: Kind, address: Node, variable?: Variable): [offset: number, base: Bytes] {
    const [rest, term] = splitOffset(address);
    const [base, offset] = term > 0 && term < FIRST_FREE_ADDRESS ? [rest, term] : [address, 0];
    const value = this.getValue(base);
    return [
      offset * (kind === "real" ? 8 : 4),
      variable ? this.getElementAddress(variable, value) : toByteAddress(kind, value),
    ];
  }

  private emitLoad(kind: Kind, address: Node, variable?: Variable): Bytes {
    const [offset, base] = this.getByteAddress(kind, address, variable);
    return loadElement(kind, base, offset);
  }

  emitWrite({ variable, isIncrement }: Write, byteAddress: [number, Bytes] | undefined, value: Bytes): Bytes {
    const { kind } = variable;
    const add = kind === "real" ? f64.add : i32.add;
    if (!byteAddress) {
      const [local, isZero] = [this.getScalarLocal(variable), this.unwrittenSums.get(variable) === this.loopDepth];
      this.unwrittenSums.delete(variable);
      return local.set(isIncrement && !isZero ? add(local.get, value) : value);
    }
    const { load, store } = kind === "real" ? f64 : i32;
    return store(...byteAddress, isIncrement ? add(load(...byteAddress), value) : value);
  }

  private emitClear(variable: Variable): Bytes {
    if (variable.isAccumulator) this.unwrittenSums.set(variable, this.loopDepth);
    return this.getScalarLocal(variable).set((variable.kind === "real" ? f64 : i32).const(0));
  }

  isDefined(node: Node): boolean {
    return isConstant(node) || this.values.has(node) || this.capturedLoads.has(node);
  }

  defineValue(node: Node, value: Bytes): Bytes {
    const local = this.locals.add(getValueType(node.kind));
    this.values.set(node, local.get);
    this.loopDepths.set(node, this.loopDepth);
    return local.set(value);
  }

  emitOperation(node: Node): Bytes {
    if (node.op === "load") return this.defineValue(node, this.emitLoad(node.kind, node.args[0]));
    const operands = node.args.map((arg) => this.getValue(arg));
    return this.defineValue(node, emitScalarOperation(this, node, operands));
  }

  private emitBlock(block: Block): Bytes {
    const pairer = new MathPairer(this, block);
    return block.map((s) => [
      this.schedule.getNodesBefore(s).map((node) => pairer.emitNode(node)),
      this.emitStatement(s),
    ]);
  }

  private emitRareBranch(condition: Node, isNegated: boolean, body: Bytes): Bytes {
    const isInCurrentLoop = (node: Node): boolean => this.loopDepths.get(node) === this.loopDepth;
    return control.unlikelyIf(emitRareCondition(this, isInCurrentLoop, condition, isNegated), body);
  }

  /** Adds to a count of failed guards by a branch for each condition in `value`. */
  private emitGuard(s: Write, value = s.value): Bytes {
    const { op, args } = value;
    if (op === "add") return args.map((arg) => this.emitGuard(s, arg));
    const zeroIndex = op === "select" ? args.findLastIndex((arg) => isConstant(arg, 0)) : -1;
    if (zeroIndex < 1) return this.emitWrite(s, undefined, this.getValue(value));
    return this.emitRareBranch(args[0], zeroIndex === 1, this.emitGuard(s, args[3 - zeroIndex]));
  }

  private emitStatement(s: Statement): Bytes {
    if (s.op === "write" && isGuard(s)) return this.emitGuard(s);
    if (s.op === "if" && isGuard(s)) return this.emitRareBranch(s.test, false, this.emitBlock(s.thenBlock));
    switch (s.op) {
      case "declare":
        return s.variable.space === "scalar" ? this.emitClear(s.variable) : [];
      case "allocate":
        return this.emitAllocate(s);
      case "read":
        return this.defineValue(
          s.result,
          s.address ? this.emitLoad(s.variable.kind, s.address, s.variable) : this.getScalarLocal(s.variable).get,
        );
      case "write":
        return this.emitWrite(
          s,
          s.address && this.getByteAddress(s.variable.kind, s.address, s.variable),
          this.getValue(s.value),
        );
      case "define":
        return this.defineValue(s.result, this.getValue(s.value));
      case "check":
        return this.emitRareBranch(s.condition, true, control.trap);
      case "note":
        return [];
      case "appendMessage":
        return s.isPrint ? emitPrintSegment(this, s.segments) : [];
      case "call":
        return this.emitCall(s);
      case "if":
        return control.if(
          this.getValue(s.test),
          this.emitBlock(s.thenBlock),
          s.elseBlock.length > 0 ? this.emitBlock(s.elseBlock) : undefined,
        );
      case "for":
      case "while": {
        this.loopDepth++;
        const code = this.emitLoop(s);
        if (--this.loopDepth > 0) return code;
        const loads = Array.from(this.capturedInLoop, ([node, local]) => local.set(this.capturedLoads.get(node)!));
        this.capturedInLoop.clear();
        return [loads, code];
      }
    }
  }

  private emitAllocate({ result, variable, length }: Allocate): Bytes {
    const [start, end] = [this.locals.add(I32), this.locals.add(I32)];
    const elementCount = control.select(
      this.getValue(length),
      i32.const(0),
      i32.gt(this.getValue(length), i32.const(0)),
    );
    const isInt = variable.kind === "int";
    return [
      start.set(loadHeaderSlot(TOP_SLOT)),
      end.set(
        i32.add(start.get, isInt ? i32.shrUnsigned(i32.add(elementCount, i32.const(1)), i32.const(1)) : elementCount),
      ),
      control.if(i32.gtUnsigned(end.get, loadHeaderSlot(LIMIT_SLOT)), control.trap),
      setTop(end.get),
      this.defineValue(result, isInt ? i32.shl(start.get, i32.const(1)) : start.get),
    ];
  }

  private emitCall(s: Call): Bytes {
    const { callee, result } = s;
    // A string is a source location, which only messages use.
    const args = getPassedArguments(s, this.linkage).filter((arg) => typeof arg !== "string") as (Node | number)[];
    if (callee.form === "random") {
      const operands = args.map((arg) => this.getValue(arg as Node));
      return this.defineValue(result!, emitRandomCall(this.assembler, callee.name, operands));
    }
    const types = args.map((arg) => (typeof arg === "number" ? I32 : getValueType(arg.kind)));
    const index =
      callee.form === "procedure"
        ? defineProcedure(this.assembler, this.linkage, callee.procedure)
        : this.assembler.importFunction(callee.form, callee.name, types, result ? [getValueType(result.kind)] : []);
    const operands = args.map((arg) => (typeof arg === "number" ? i32.const(arg) : this.getValue(arg)));
    const call = addClosedForm(this.assembler, this.linkage, s, operands, control.call(index, ...operands));
    // The last result is on top of the stack. The barriers keep the others' assignments in order.
    return result
      ? [result, ...(s.partials ?? [])]
          .reverse()
          .map((node, k) => this.defineValue(node, k ? CODE_MOTION_BARRIER : call))
      : call;
  }

  /** Returns code that saves the top of the heap, and code that restores it. */
  private emitMarkAndRelease(isNeeded: boolean): [mark: Bytes, release: Bytes] {
    const mark = isNeeded && this.locals.add(I32);
    return mark ? [mark.set(loadHeaderSlot(TOP_SLOT)), setTop(mark.get)] : [[], []];
  }

  private emitLoop(s: For | While): Bytes {
    const [before, after] = this.emitMarkAndRelease(canReleaseEachIteration(s));
    if (s.op === "while")
      return [before, control.while(this.getScalarLocal(s.running).get, [this.emitBlock(s.body), after])];
    const [index, count] = [this.locals.add(I32), this.getValue(s.count)];
    const clear = matchShortClear(s);
    if (clear) {
      const base = this.getElementAddress(clear.variable, this.getValue(clear.start));
      // A later vector load would stall on two scalar stores.
      const [pairCount, zeros] = [s.count.value >> 1, this.assembler.loadConstantVector(0)];
      const pairs = Array.from({ length: pairCount }, (_, k) => v128.store(16 * k, base, zeros));
      return [pairs, s.count.value % 2 === 1 ? f64.store(16 * pairCount, base, f64.const(0)) : []];
    }
    this.values.set(s.index, index.get);
    // SIMD triples the code of a loop, and a readable module has WebAssembly only if it is very large.
    const isWorthVectorizing = !this.linkage.isReadable || this.procedure.isRoutine;
    const vectorLoop = isWorthVectorizing && canVectorize(s) ? emitVectorLoop(this, s, index, count) : undefined;
    const scalarLoop = (vectorLoop?.maxRemainder === 1 ? control.if : control.while)(i32.lt(index.get, count), [
      this.emitBlock(s.body),
      after,
      index.set(i32.add(index.get, i32.const(1))),
    ]);
    return [before, index.set(i32.const(0)), vectorLoop?.code ?? [], scalarLoop];
  }
}

/** The index of the procedure's function. An entry has `captured` values. */
export function defineProcedure(
  assembler: Assembler,
  linkage: Linkage,
  procedure: Procedure,
  captured?: readonly Node[],
): Bytes {
  return assembler.defineFunction(procedure, () => {
    const locals = new Locals([
      ...(captured ? [I32] : []),
      ...procedure.parameters.map(({ kind }) => getValueType(kind)),
    ]);
    return new ProcedureCompiler(assembler, linkage, procedure, locals).compile(captured);
  });
}
