// The reductions of one phase of a vector loop: sums, and checks that are deferred to its end.
import type { Variable } from "../../ir/statement.js";
import { control, f64, f64x2, i64x2, v128, type Bytes, type Local } from "./encoding.js";
import type { FunctionContext } from "./function-context.js";
import type { VectorMath } from "./vector-math.js";
import type { VectorRegisters } from "./vector-registers.js";

export class VectorReductions {
  private readonly sums: { variable: Variable; vectorIndex: number; local: Local }[] = [];
  private readonly epilogue: Bytes[] = [];
  private checkMask: Local | undefined;
  private finiteProbe: Local | undefined;

  /** The code of the loop's body is appended to `math.code`. */
  constructor(
    private readonly context: FunctionContext,
    private readonly registers: VectorRegisters,
    private readonly math: VectorMath,
  ) {}

  /** Returns the code that follows the loop: it runs the deferred checks, and adds each sum's lanes to its variable. */
  emitEpilogue(): Bytes {
    const totals = this.sums.map(({ variable, local: { get } }) => {
      const total = this.context.getScalarLocal(variable);
      return total.set(f64.add(total.get, f64.add(f64x2.extract(0, get), f64x2.extract(1, get))));
    });
    return [this.epilogue, totals];
  }

  /** Each vector of an unrolled body has its own sums, so that additions overlap, unless there are over four sums. */
  getSum(variable: Variable, requestedIndex: number): Local {
    const vectorIndex = this.sums.filter((sum) => sum.vectorIndex === 0).length > 4 ? 0 : requestedIndex;
    const existing = this.sums.find((sum) => sum.variable === variable && sum.vectorIndex === vectorIndex);
    if (existing) return existing.local;
    const local = this.registers.createAccumulator(0);
    this.sums.push({ variable, vectorIndex, local });
    return local;
  }

  /** A sum is finite only if all its terms are. If it overflows, the repeated evaluation in JavaScript succeeds. */
  deferFiniteCheck(value: Bytes): void {
    if (!this.finiteProbe) {
      this.finiteProbe = this.registers.createAccumulator(0);
      const infinity = this.context.assembler.loadConstantVector(Infinity);
      this.trapUnlessAllTrue(f64x2.lt(f64x2.abs(this.finiteProbe.get), infinity));
    }
    this.math.code.push(this.finiteProbe.set(f64x2.add(this.finiteProbe.get, value)));
  }

  deferCheck(mask: Bytes): void {
    if (!this.checkMask) {
      this.checkMask = this.registers.createAccumulator(0);
      this.registers.preamble.push(this.checkMask.set(v128.not(this.checkMask.get)));
      this.trapUnlessAllTrue(this.checkMask.get);
    }
    this.math.code.push(this.checkMask.set(v128.and(this.checkMask.get, mask)));
  }

  private trapUnlessAllTrue(mask: Bytes): void {
    this.epilogue.push(control.unlikelyIf(i64x2.isAnyFalse(mask), control.trap));
  }
}
