// The interface of the transform of a constrained vector or matrix type.
import type { Node } from "../../../ir/node.js";
import type { Failure } from "../../../ir/statement.js";
import type { Emitter } from "../../emitter.js";
import type { Tensor } from "../../value.js";

/** How messages refer to a value. */
export type ValueLabel = Failure["segments"];

/** The maximum difference between a sum or a squared norm and its required value. */
export const CONSTRAINT_TOLERANCE = 1e-8;

export interface StructureTransform {
  /** Returns the number of unconstrained values of one vector or matrix, and checks that `sizes` are valid. */
  getUnconstrainedSize(emitter: Emitter, sizes: readonly Node[]): Node;
  /** Fills `out`, which is on the heap and can be read back, from the vector `unconstrained`. */
  constrain(emitter: Emitter, unconstrained: Tensor, out: Tensor, addLogJacobian: (term: Node) => void): void;
  /**
   * The inverse: fills the vector `unconstrained` from a `value` that has passed `validate`. If the bool node
   * `isRounded` is true, `value` need only be near a valid one, and is projected onto it.
   */
  unconstrain(emitter: Emitter, value: Tensor, unconstrained: Tensor, isRounded?: Node): void;
  /** Rejects a value that is not of this type. */
  validate(emitter: Emitter, name: ValueLabel, value: Tensor): void;
}
