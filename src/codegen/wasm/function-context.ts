import type { Schedule } from "../../ir/analysis/schedule.js";
import type { Node } from "../../ir/node.js";
import type { Variable, Write } from "../../ir/statement.js";
import type { Assembler } from "./assembler.js";
import type { Bytes, Local, Locals } from "./encoding.js";

/** The state of the enclosing function, as a vector loop uses it. */
export interface FunctionContext {
  readonly assembler: Assembler;
  readonly locals: Locals;
  readonly schedule: Schedule;
  getValue(node: Node): Bytes;
  /** Whether a `mulStrongZero` node may be compiled as an ordinary multiplication. */
  canOmitZeroTest(product: Node): boolean;
  /** Whether the rounding of `node` may be that of fused multiply-add. */
  canFuse(node: Node): boolean;
  getScalarLocal(variable: Variable): Local;
  getElementAddress(variable: Variable, address: Bytes): Bytes;
  /** Emits one write of a scalar `value`, to a scalar variable or a heap element. */
  emitWrite(statement: Write, byteAddress: [offset: number, base: Bytes] | undefined, value: Bytes): Bytes;
}
