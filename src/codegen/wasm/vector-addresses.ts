// The addresses that one phase of a vector loop accesses.
import { toLinearForm } from "../../ir/linear-form.js";
import type { Kind, Node } from "../../ir/node.js";
import { sub } from "../../ir/operators.js";
import type { For, Variable, Write } from "../../ir/statement.js";
import { I32, i32, type Bytes, type Local } from "./encoding.js";
import type { FunctionContext } from "./function-context.js";
import { toByteAddress } from "./scalar-operations.js";

/** In elements. A store this far behind a load has usually completed. */
const MIN_UNSTALLED_DISTANCE = 8;
const MAX_OFFSET_STRIDE = 1024;

export class VectorAddresses {
  private readonly bases = new Map<string, Bytes>();

  /** `preamble` is the code that runs before the loop, and `getLane` returns a varying int in one lane. */
  constructor(
    private readonly context: FunctionContext,
    private readonly loop: For,
    private readonly index: Local,
    private readonly preamble: Bytes[],
    private readonly getLane: (node: Node, lane: number) => Bytes,
  ) {}

  private isVarying(node: Node): boolean {
    return this.context.schedule.getScheduledBlock(node) === this.loop.body;
  }

  /** Whether `address` varies other than by a constant stride. */
  isIndirect(address: Node): boolean {
    return toLinearForm(address)
      .terms.keys()
      .some((atom) => atom !== this.loop.index && this.isVarying(atom));
  }

  isContiguous(address: Node): boolean {
    return toLinearForm(address).terms.get(this.loop.index) === 1 && !this.isIndirect(address);
  }

  /**
   * Returns the byte address of the element at `address` in one lane, as a constant offset and a base. The loop-invariant
   * part of the base is computed in the preamble.
   */
  getByteAddress(
    kind: Kind,
    address: Node,
    variable: Variable | undefined,
    vectorIndex: number,
    lane: number,
  ): [offset: number, base: Bytes] {
    const { context, loop } = this;
    const { terms, offset } = toLinearForm(address);
    const scale = (value: Bytes, factor: number): Bytes => (factor === 1 ? value : i32.mul(value, i32.const(factor)));
    const { varying = [], invariant = [] } = Object.groupBy(terms, ([atom]) =>
      this.isVarying(atom) ? "varying" : "invariant",
    );
    const base = this.bases.getOrInsertComputed(`${address.id} ${kind} ${variable?.space === "adjoint"}`, () => {
      const elementAddress = invariant.reduce(
        (sum, [atom, factor]) => i32.add(sum, scale(context.getValue(atom), factor)),
        i32.const(offset),
      );
      const local = context.locals.add(I32);
      this.preamble.push(
        local.set(variable ? context.getElementAddress(variable, elementAddress) : toByteAddress(kind, elementAddress)),
      );
      return local.get;
    });
    // A constant offset cannot be negative, and does not wrap around as the base does.
    const stride = varying.length === 1 && varying[0][0] === loop.index ? varying[0][1] : 0;
    const hasOffset = stride > 0 && stride <= MAX_OFFSET_STRIDE;
    const displacements = varying.map(([atom, factor]) =>
      toByteAddress(kind, scale(hasOffset ? this.index.get : this.getLane(atom, lane), factor)),
    );
    return [
      hasOffset ? stride * (2 * vectorIndex + lane) * (kind === "real" ? 8 : 4) : 0,
      displacements.reduce((sum, displacement) => i32.add(displacement, sum), base),
    ];
  }

  /**
   * Whether the loop also writes an element a few away, as the adjoint of `x[i + 1] - x[i]` does. A vector load would then
   * straddle two recent stores, and stall until they complete.
   */
  overlapsOtherWrite({ variable, address }: Write): boolean {
    return this.loop.body.some((other) => {
      if (other.op !== "write" || other.variable !== variable || !other.address) return false;
      const { terms, offset } = toLinearForm(sub(address!, other.address));
      return terms.size === 0 && offset % 2 !== 0 && Math.abs(offset) < MIN_UNSTALLED_DISTANCE;
    });
  }
}
