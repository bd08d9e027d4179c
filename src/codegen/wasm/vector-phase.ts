// Compiles one phase of a vector loop, with two iterations in each vector.
//
// Reals, and comparisons of reals, are SIMD vectors. Ints, and calls that have no vector form, are computed per lane.
import { STRIP_LENGTH, STRIPS_ADDRESS } from "../../abi/heap-layout.js";
import { isConstant, real, type Kind, type Node } from "../../ir/node.js";
import { matchFinitenessTest } from "../../ir/operators.js";
import type { For, Read, Variable, Write } from "../../ir/statement.js";
import {
  CODE_MOTION_BARRIER,
  control,
  f64,
  f64x2,
  I32,
  i32,
  i32x4,
  i64x2,
  V128,
  v128,
  type Bytes,
  type Local,
} from "./encoding.js";
import type { FunctionContext } from "./function-context.js";
import { callStripMath, callSumOfLogs, callVectorMath, selectMathVariant } from "./math-functions.js";
import { isOperation, type Step } from "./phases.js";
import { toByteAddress, emitFastExtremum, emitScalarOperation, getValueType } from "./scalar-operations.js";
import { emitKernel, isKernelCall, listKernelOutputs } from "./series-kernels.js";
import { VectorAddresses } from "./vector-addresses.js";
import { isVectorMath, VectorMath } from "./vector-math.js";
import { VectorReductions } from "./vector-reductions.js";
import { VectorRegisters, widenToLane } from "./vector-registers.js";

const LANES = [0, 1];
const MAX_SUMS_BESIDE_LOADS = 6;
const ELEMENTWISE_OPERATORS = new Set(["mul", "div", "neg", "abs", "sqrt", "floor", "ceil", "trunc", "min", "max"]);
/** What the phases of one loop share. */
export interface LoopState {
  readonly loop: For;
  readonly index: Local;
  /** The unroll factor: how many vectors the body processes. */
  readonly vectorCount: number;
  readonly isStripMined: boolean;
  /** The logs that are only summed, and so are never computed one by one, each with its sum. */
  readonly summedLogs: ReadonlyMap<Node, Variable>;
  readonly owners: Map<Node, VectorPhase>;
  /** For each value that a later phase uses, the index of the strip in which its owner stores it. */
  readonly strips: Map<Node, number>;
}

export class VectorPhase {
  private readonly loop: For;
  private readonly registers: VectorRegisters;
  private readonly reductions: VectorReductions;
  private readonly math: VectorMath;
  private readonly vectors = new Map<Node, Bytes>();
  private readonly lanes = new Map<Node, Bytes[]>();
  /** The nodes whose arguments this phase stores, for the strip kernels that follow it. */
  private readonly kernelNodes: Node[] = [];
  /** For each summed log whose argument is in a strip already, that argument. */
  private readonly sharedStrips = new Map<Node, Node>();
  /** If so, the sums need most registers, and data are loaded again at each use. */
  private readonly hasManySums: boolean;
  private readonly addresses: VectorAddresses;
  /** The index, below `vectorCount`, of the copy of the body that is being compiled. */
  private vectorIndex = 0;

  constructor(
    private readonly context: FunctionContext,
    private readonly state: LoopState,
    steps: readonly Step[],
  ) {
    this.loop = state.loop;
    this.hasManySums = steps.filter((step) => step.op === "write" && !step.address).length > MAX_SUMS_BESIDE_LOADS;
    this.registers = new VectorRegisters(context);
    this.addresses = new VectorAddresses(context, state.loop, state.index, this.registers.preamble, (node, lane) =>
      this.getLane(node, lane),
    );
    this.math = new VectorMath(context.locals, (value) => this.registers.getInvariant(real(value)));
    this.reductions = new VectorReductions(context, this.registers, this.math);
    for (; this.vectorIndex < state.vectorCount; this.vectorIndex++) this.compile(steps);
  }

  private compile(steps: readonly Step[]): void {
    const { loop, index, owners } = this.state;
    this.vectors.clear();
    this.lanes.clear();
    this.lanes.set(
      loop.index,
      LANES.map((lane) => i32.add(index.get, i32.const(2 * this.vectorIndex + lane))),
    );
    for (const step of steps) {
      if (isOperation(step) && isKernelCall(step)) this.emitKernelCall(step);
      else if (isOperation(step)) {
        this.emitOperation(step);
        owners.set(step, this);
      } else if (step.op === "read") {
        this.emitRead(step.result, step.address, step.variable);
        owners.set(step.result, this);
      } else if (step.op === "write") this.emitWrite(step);
      else if (step.op === "check") this.emitCheck(step.condition);
    }
  }

  /**
   * The emitted loop runs at least once, then while `vectorCount` full vectors remain before `count`. It leaves the index
   * at the next iteration.
   */
  emit(count: Bytes): Bytes {
    const { index, vectorCount } = this.state;
    const next = i32.add(index.get, i32.const(2 * vectorCount));
    const lastStart = this.context.locals.add(I32);
    const loopCode = control.doWhile([this.math.code, index.set(next)], i32.le(index.get, lastStart.get));
    return [
      lastStart.set(i32.sub(count, i32.const(2 * vectorCount))),
      this.registers.preamble,
      loopCode,
      this.reductions.emitEpilogue(),
    ];
  }

  /** `byteCount` is the length of the current strip. */
  emitKernelCalls(byteCount: Bytes): Bytes {
    const { context, state } = this;
    return this.kernelNodes.map((node) => {
      const variant = selectMathVariant(node, context.canFuse(node));
      const start = i32.const(this.getStripOffset(this.sharedStrips.get(node) ?? node));
      const end = i32.add(start, byteCount);
      if (!state.summedLogs.has(node)) return callStripMath(context.assembler, variant, start, end);
      const sum = context.getScalarLocal(state.summedLogs.get(node)!);
      return sum.set(f64.add(callSumOfLogs(context.assembler, variant, start, end), sum.get));
    });
  }

  private getStripOffset(node: Node): number {
    const { strips } = this.state;
    return 8 * (STRIPS_ADDRESS + STRIP_LENGTH * strips.getOrInsert(node, strips.size));
  }

  /** The byte offset of the current iteration in any strip. */
  private get stripPosition(): Bytes {
    return toByteAddress("real", i32.and(this.state.index.get, i32.const(STRIP_LENGTH - 1)));
  }

  private storeInStrip(node: Node, vector: Bytes): void {
    this.math.code.push(v128.store(this.getStripOffset(node), this.stripPosition, vector));
  }

  private isVarying(node: Node): boolean {
    return this.context.schedule.getScheduledBlock(node) === this.loop.body;
  }

  /** Makes a value of an earlier phase available in this one. */
  private importValue(node: Node): void {
    if (this.lanes.has(node) || this.vectors.has(node)) return;
    const { owners, strips } = this.state;
    const owner = owners.get(node)!;
    const isCheap = node.op !== "pinned" && node.kind !== "real" && owner.lanes.has(node);
    if (isCheap || (node.op === "load" && this.addresses.isContiguous(node.args[0]))) return this.emitOperation(node);
    if (!strips.has(node)) owner.storeInStrip(node, owner.getVector(node));
    const vector = this.math.storeLocal(v128.load(this.getStripOffset(node), this.stripPosition));
    if (node.kind === "int") this.computePerLane(node, (lane) => i64x2.extractLow(lane, vector));
    else this.vectors.set(node, vector);
  }

  private isInLanes(node: Node): boolean {
    if (!this.isVarying(node)) return true;
    this.importValue(node);
    return this.lanes.has(node);
  }

  private getLane(node: Node, lane: number): Bytes {
    if (!this.isVarying(node)) return this.context.getValue(node);
    if (this.isInLanes(node)) return this.lanes.get(node)![lane];
    const vector = this.vectors.get(node)!;
    return node.kind === "real" ? f64x2.extract(lane, vector) : i32.and(i64x2.extractLow(lane, vector), i32.const(1));
  }

  /** A real as two lanes, or a bool as a mask. */
  private getVector(node: Node): Bytes {
    if (!this.isVarying(node)) return this.registers.getInvariant(node);
    if (this.isInLanes(node) && !this.vectors.has(node))
      this.vectors.set(node, this.math.storeLocal(this.joinLanes(node)));
    return this.vectors.get(node)!;
  }

  private joinLanes(node: Node): Bytes {
    const { op, args } = node;
    if (op === "lt" || op === "le" || op === "eq") return f64x2[op](...args.map((arg) => this.convertToReals(arg)));
    if (op === "and" || op === "or" || op === "not") return v128[op](...args.map((arg) => this.getVector(arg)));
    const { splat, replace } = node.kind === "real" ? f64x2 : i64x2;
    const [first, second] = LANES.map((lane) => widenToLane(node.kind, this.getLane(node, lane)));
    return replace(1, splat(first), second);
  }

  private convertToReals(int: Node): Bytes {
    if (isConstant(int)) return this.registers.getInvariant(real(int.value));
    if (this.isVarying(int) && int.op === "load" && this.addresses.isContiguous(int.args[0]))
      return f64x2.fromInts(v128.loadLow(...this.getByteAddress("int", int.args[0])));
    return f64x2.fromInts(i32x4.replace(1, i32x4.splat(this.getLane(int, 0)), this.getLane(int, 1)));
  }

  private computePerLane(node: Node, compute: (lane: number) => Bytes): void {
    const locals = LANES.map(() => this.context.locals.add(getValueType(node.kind)));
    this.math.code.push(locals.map((local, lane) => local.set(compute(lane))));
    this.lanes.set(
      node,
      locals.map(({ get }) => get),
    );
  }

  private emitOperation(node: Node): void {
    if (node.op === "load") return this.emitRead(node, node.args[0]);
    if (isVectorMath(node.op) && this.state.isStripMined) {
      this.kernelNodes.push(node);
      const { strips, summedLogs } = this.state;
      const [argument] = node.args;
      // The kernel that sums logs does not change its strip's elements.
      if (summedLogs.has(node) && strips.has(argument)) return void this.sharedStrips.set(node, argument);
      return this.storeInStrip(node, this.getVector(argument));
    }
    const vector = this.emitVectorOperation(node);
    if (vector) this.vectors.set(node, this.math.storeLocal(vector));
    else
      this.computePerLane(node, (lane) =>
        emitScalarOperation(
          this.context,
          node,
          node.args.map((arg) => this.getLane(arg, lane)),
        ),
      );
  }

  private emitVectorOperation(node: Node): Bytes | undefined {
    const { op, kind, args } = node;
    const getOperandVectors = (): Bytes[] => args.map((arg) => this.getVector(arg));
    if (op === "lt" || op === "le" || op === "eq")
      return args[0].kind === "real" ? f64x2[op](...getOperandVectors()) : undefined;
    if (op === "and" || op === "or" || op === "not")
      return args.some((arg) => !this.isInLanes(arg)) ? v128[op](...getOperandVectors()) : undefined;
    if (kind !== "real") return undefined;
    if (op === "add" || op === "sub") return this.emitAddition(node);
    if (op === "neg" && args[0].op === "abs" && this.state.owners.get(args[0]) === this)
      return v128.or(this.getVector(args[0].args[0]), this.math.constant(-0));
    if ((op === "min" || op === "max") && this.context.canFuse(node))
      return emitFastExtremum(node, getOperandVectors());
    if (ELEMENTWISE_OPERATORS.has(op)) return f64x2[op as "mul"](...getOperandVectors());
    if (isVectorMath(op))
      return callVectorMath(
        this.context.assembler,
        selectMathVariant(node, this.context.canFuse(node)),
        getOperandVectors(),
      );
    if (op === "toReal") return this.convertToReals(args[0]);
    if (op === "fastPath") return this.emitFastPath(node);
    if (op !== "mulStrongZero" && op !== "select") return undefined;
    const [a, b, c] = getOperandVectors();
    if (op === "mulStrongZero" && this.context.canOmitZeroTest(node)) return f64x2.mul(a, b);
    if (op === "mulStrongZero") return v128.andNot(f64x2.mul(a, b), f64x2.eq(a, this.math.constant(0)));
    return Object.is(args[2].value, 0)
      ? v128.and(b, a)
      : Object.is(args[1].value, 0)
        ? v128.andNot(c, a)
        : v128.select(b, c, a);
  }

  /** Whether `node` is a product of this phase that can be fused with its only use. */
  private isFusibleProduct(node: Node): boolean {
    const { context } = this;
    const isProduct = node.op === "mul" || (node.op === "mulStrongZero" && context.canOmitZeroTest(node));
    const isLocal = isProduct && this.state.owners.get(node) === this;
    return isLocal && context.schedule.countUses(node) === 1 && context.canFuse(node);
  }

  /** Returns `total` plus `term`, or minus it. */
  private addTerm(total: Bytes, term: Node, isSubtracted = false): Bytes {
    if (term.op === "neg" && this.state.owners.get(term) === this)
      return this.addTerm(total, term.args[0], !isSubtracted);
    if (!this.isFusibleProduct(term)) return (isSubtracted ? f64x2.sub : f64x2.add)(total, this.getVector(term));
    const [a, b] = term.args.map((arg) => this.getVector(arg));
    // Otherwise `total` would be computed after the factors, and a chain of products would load all its factors first.
    if (this.hasManySums) this.math.code.push(CODE_MOTION_BARRIER);
    return (isSubtracted ? f64x2.negatedMultiplyAdd : f64x2.multiplyAdd)(a, b, total);
  }

  private emitAddition({ op, args: [a, b] }: Node): Bytes {
    const isCommuted = op === "add" && !this.isFusibleProduct(b);
    return isCommuted ? this.addTerm(this.getVector(b), a) : this.addTerm(this.getVector(a), b, op === "sub");
  }

  /** The first call of a kernel defines all its outputs. */
  private emitKernelCall(call: Node): void {
    if (this.state.owners.has(call)) return;
    const operands = call.args.slice(1).map((arg) => this.getVector(arg));
    const { code, outputs } = emitKernel(this.context.locals, this.math.constant, call, operands);
    this.math.code.push(code);
    listKernelOutputs(call).forEach((node, k) => {
      this.vectors.set(node, outputs[k]);
      this.state.owners.set(node, this);
    });
  }

  private emitFastPath(node: Node): Bytes {
    const { math, context } = this;
    const [condition, value] = node.args.slice(0, 2).map((arg) => this.getVector(arg));
    const [first, second] = LANES.map((lane) =>
      emitScalarOperation(
        context,
        node,
        node.args.map((arg) => this.getLane(arg, lane)),
      ),
    );
    const result = context.locals.add(V128);
    math.code.push(result.set(value));
    math.emitUnlessAllTrue(condition, () => math.code.push(result.set(f64x2.replace(1, f64x2.splat(first), second))));
    return result.get;
  }

  private getByteAddress(kind: Kind, address: Node, variable?: Variable, lane = 0): [offset: number, base: Bytes] {
    return this.addresses.getByteAddress(kind, address, variable, this.vectorIndex, lane);
  }

  private emitRead(result: Node, address: Read["address"], variable?: Variable): void {
    if (!address) return this.computePerLane(result, () => this.context.getScalarLocal(variable!).get);
    const { kind } = result;
    const getLaneAddress = (lane: number): [number, Bytes] => this.getByteAddress(kind, address, variable, lane);
    if (kind !== "real") return this.computePerLane(result, (lane) => i32.load(...getLaneAddress(lane)));
    const vector = this.addresses.isContiguous(address)
      ? v128.load(...getLaneAddress(0))
      : v128.gather(getLaneAddress(0), getLaneAddress(1));
    const isReloaded = this.hasManySums && !variable && this.addresses.isContiguous(address);
    this.vectors.set(result, isReloaded ? vector : this.math.storeLocal(vector));
  }

  private emitWrite(s: Write): void {
    const { variable, address, value } = s;
    const { math } = this;
    if (variable.kind === "real" && !address) {
      const sum = this.reductions.getSum(variable, this.vectorIndex);
      math.code.push(sum.set(this.addTerm(sum.get, value)));
    } else if (
      variable.kind === "real" &&
      this.addresses.isContiguous(address!) &&
      !this.addresses.overlapsOtherWrite(s)
    ) {
      const [offset, byteAddress] = this.getByteAddress("real", address!, variable);
      const vector = s.isIncrement ? this.addTerm(v128.load(offset, byteAddress), value) : this.getVector(value);
      math.code.push(v128.store(offset, byteAddress, vector));
    } else math.code.push(this.emitScatter(s));
  }

  /** Writes each lane separately. */
  private emitScatter(s: Write): Bytes {
    const { variable, address, value } = s;
    const addresses = LANES.map((lane) => address && this.getByteAddress(variable.kind, address, variable, lane));
    const values = LANES.map((lane) => this.getLane(value, lane));
    const separateWrites = LANES.map((lane) => this.context.emitWrite(s, addresses[lane], values[lane]));
    if (!variable.isAccumulator || !address || !this.addresses.isIndirect(address) || !s.isIncrement)
      return separateWrites;
    // Rows that are sorted by group increment one element in turn, and each would wait for the store before it.
    const combinedWrite = this.context.emitWrite(s, addresses[0], f64.add(...values));
    return control.if(i32.eq(addresses[0]![1], addresses[1]![1]), combinedWrite, separateWrites);
  }

  private emitCheck(condition: Node): void {
    if (this.isInLanes(condition)) {
      const isSatisfied = i32.and(this.getLane(condition, 0), this.getLane(condition, 1));
      return void this.math.code.push(control.if(i32.eqz(isSatisfied), control.trap));
    }
    // No address depends on a comparison of reals, so its check can be deferred to the end of the loop.
    const finitenessTest = matchFinitenessTest(condition);
    if (finitenessTest?.mustBeFinite) this.reductions.deferFiniteCheck(this.getVector(finitenessTest.value));
    else this.reductions.deferCheck(this.getVector(condition));
  }
}
