// Chooses between the direct form of a density, whose summands cancel at large shapes, and its stable form.
import { bool, createPinned, getNextId, isConstant, real, type Node } from "../../ir/node.js";
import { add, and, not, select, sub } from "../../ir/operators.js";
import type { Emitter } from "../emitter.js";

/** Returns a density's summand, or 0 if `~` drops it because the arguments at `argumentIndices` are all data. */
export type SummandLowerer = (computeTerm: () => Node, argumentIndices: readonly number[]) => Node;

export interface DirectSummand {
  readonly computeTerm: () => Node;
  readonly isNegative?: boolean;
  readonly argumentIndices: readonly number[];
}

export interface StableForm {
  /** Emits the condition under which the direct form is inaccurate. */
  readonly computeCondition: () => Node;
  /** Emits the sum of all the summands. */
  readonly computeValue: () => Node;
  /** If the arguments at these indices are all data, the summands that `~` keeps do not cancel. */
  readonly argumentIndices: readonly number[];
}

/** The condition under which `~` drops a summand that depends on the arguments at `argumentIndices`. */
export function getDropCondition(lowerSummand: SummandLowerer, argumentIndices: readonly number[]): Node {
  const probe = createPinned("real");
  const value = lowerSummand(() => probe, argumentIndices);
  return value.op === "select" ? value.args[0] : bool(value !== probe);
}

/** Returns `computeStable()` if `isUnstable` is true, and otherwise `direct`. The branch is marked as rare. */
export function emitStableBranch({ ir }: Emitter, isUnstable: Node, computeStable: () => Node, direct: Node): Node {
  if (isConstant(isUnstable)) return isUnstable.value ? computeStable() : direct;
  const result = ir.declareScalar("result", direct);
  const start = getNextId();
  const thenBlock = ir.buildNested(() => ir.write(result, computeStable()));
  ir.emit({ op: "if", start, test: isUnstable, thenBlock, elseBlock: [], isRare: true });
  return ir.read(result);
}

/**
 * Returns the sum of the `summands` that are kept. Where the condition of `stableForm` is true, that is computed as its
 * value minus the summands that are dropped. Calls `lowerSummand` once for each summand, and then for `stableForm`.
 */
export function emitDensitySum(
  emitter: Emitter,
  lowerSummand: SummandLowerer,
  summands: readonly DirectSummand[],
  stableForm?: StableForm,
): Node {
  const dropConditions = summands.map(({ argumentIndices }) => getDropCondition(lowerSummand, argumentIndices));
  const sumSummands = (conditions: readonly Node[]): Node =>
    summands.reduce(
      (total, { computeTerm, isNegative }, k) =>
        conditions[k] === bool(false)
          ? total
          : (isNegative ? sub : add)(total, select(conditions[k], computeTerm(), 0)),
      real(0),
    );
  const direct = sumSummands(dropConditions.map(not));
  const canCancel = stableForm && not(getDropCondition(lowerSummand, stableForm.argumentIndices));
  if (!canCancel || canCancel === bool(false)) return direct;
  const computeStable = (): Node => sub(stableForm.computeValue(), sumSummands(dropConditions));
  return emitStableBranch(emitter, and(canCancel, stableForm.computeCondition()), computeStable, direct);
}
