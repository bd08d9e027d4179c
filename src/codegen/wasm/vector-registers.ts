// The vectors that are live throughout one phase of a vector loop: its invariants and its accumulators.
import { INVARIANT_VECTORS_ADDRESS, MAX_INVARIANT_VECTORS } from "../../abi/heap-layout.js";
import { isConstant, type Kind, type Node } from "../../ir/node.js";
import { f64x2, i32, i64x2, V128, v128, type Bytes, type Local } from "./encoding.js";
import type { FunctionContext } from "./function-context.js";

/** V8 allocates 14 vector registers on x86-64, and a loop's temporaries need the rest. */
const MAX_LIVE_VECTORS = 10;

/** Converts a scalar to a 64-bit lane. A bool becomes a mask. */
export const widenToLane = (kind: Kind, value: Bytes): Bytes =>
  kind === "real" ? value : i32.toInt64(kind === "int" ? value : i32.sub(i32.const(0), value));

export class VectorRegisters {
  /** The code that runs before the loop. */
  readonly preamble: Bytes[] = [];
  private readonly invariants = new Map<Node, Bytes>();
  private accumulatorCount = 0;

  constructor(private readonly context: FunctionContext) {}

  /**
   * Returns the loop-invariant `node` in both lanes. It is in a register if all the live vectors fit, and otherwise in
   * memory, since the engine would spill the accumulators instead, which adds latency to every iteration.
   */
  getInvariant(node: Node): Bytes {
    if (this.invariants.has(node)) return this.invariants.get(node)!;
    const { assembler, locals } = this.context;
    const isPooled = isConstant(node) && node.kind === "real";
    const value = isPooled
      ? assembler.loadConstantVector(node.value)
      : (node.kind === "real" ? f64x2 : i64x2).splat(widenToLane(node.kind, this.context.getValue(node)));
    const [local, slot] = [locals.add(V128), this.invariants.size];
    const offset = 8 * INVARIANT_VECTORS_ADDRESS + 16 * slot;
    // Evaluated when the module is assembled, once the counts are final.
    const isInMemory = (): boolean =>
      this.invariants.size + this.accumulatorCount > MAX_LIVE_VECTORS && (isPooled || slot < MAX_INVARIANT_VECTORS);
    this.preamble.push(() =>
      !isInMemory() ? local.set(value) : isPooled ? [] : v128.store(offset, i32.const(0), value),
    );
    this.invariants.set(node, () => (!isInMemory() ? local.get : isPooled ? value : v128.load(offset, i32.const(0))));
    return this.invariants.get(node)!;
  }

  createAccumulator(initialValue: number): Local {
    const local = this.context.locals.add(V128);
    this.accumulatorCount++;
    this.preamble.push(local.set(this.context.assembler.loadConstantVector(initialValue)));
    return local;
  }
}
