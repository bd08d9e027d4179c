// The conditions under which a sum that `split-sums` has regrouped is less accurate than the sum as written.
import type { Node } from "../node.js";
import { abs, add, and, gt, isFiniteReal, lt, mul, not, or, sum, toReal } from "../operators.js";

/** The magnitudes of a sum's parts may exceed that of their total, plus 1 for each term, by this factor. */
const MAX_CANCELLATION = 2 ** 20;
/** A part whose terms are provably smaller than this cannot cause that much cancellation. */
const MAX_BOUNDED_TERM = 2 ** 16;
/** A bound on the magnitude of the logarithm of any positive, finite double. */
const MAX_LOG_MAGNITUDE = 745;
/** Within this factor of 1, a scale moves only terms beyond 2^±500 out of the range of doubles. */
const MAX_SAFE_SCALE = 2 ** 400;
/** A smaller total may consist of terms that have underflowed. */
const MIN_SAFE_TOTAL = 2 ** -900;
/** How many levels of a term `computeBound` inspects. */
const MAX_DEPTH = 6;

/** An upper bound on the magnitude of a node, wherever that is finite. */
function computeBound({ op, args, value }: Node, depth: number): number {
  if (op === "constant") return Math.abs(value);
  if (op === "log" || op === "log1p") return MAX_LOG_MAGNITUDE;
  if (depth === 0) return Infinity;
  const boundOperand = (index: number): number => computeBound(args[index], depth - 1);
  if (op === "neg") return boundOperand(0);
  if (op === "select") return Math.max(boundOperand(1), boundOperand(2));
  if (op === "add" || op === "sub") return boundOperand(0) + boundOperand(1);
  return op === "mul" ? boundOperand(0) * boundOperand(1) : Infinity;
}

export const isBounded = (term: Node): boolean => computeBound(term, MAX_DEPTH) <= MAX_BOUNDED_TERM;

/** Whether `totals`, each a sum of `termCount` terms, cancel so far that their rounding errors matter. */
export const hasCancellation = (totals: readonly Node[], termCount: Node): Node =>
  gt(sum(totals.map((total) => abs(total))), mul(MAX_CANCELLATION, add(abs(sum(totals)), toReal(termCount))));

/** A necessary condition for `hasScalingError`. */
export const isExtremeTotal = (total: Node): Node => or(not(isFiniteReal(total)), lt(abs(total), MIN_SAFE_TOTAL));

/** Whether `total` has overflowed or underflowed, where terms that were each multiplied by `scale` would not have. */
export const hasScalingError = (scale: Node, total: Node): Node =>
  or(
    and(lt(abs(scale), 1 / MAX_SAFE_SCALE), not(isFiniteReal(total))),
    and(gt(abs(scale), MAX_SAFE_SCALE), lt(abs(total), MIN_SAFE_TOTAL)),
  );
