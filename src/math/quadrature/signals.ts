// Traces of an integrand's signals, which `support/numerics/signals.ts` defines.
import { SIGNAL_KIND_MASK, SignalKind } from "../../support/numerics/signals.js";

/**
 * Returns the entries of the signals that the integrand computes at x, valid until the next call. A key identifies one
 * signal in one loop iteration, at every x.
 */
export type Tracer = (x: number, xc: number) => readonly number[];

/** Returns an integer that changes wherever the signal selects another branch, or NaN if `value` is NaN. */
export function getBranchIndex(kind: number, value: number): number {
  if ((kind & SIGNAL_KIND_MASK) === SignalKind.integer) return Math.floor(value);
  return value < 0 ? -1 : value >= 0 ? 0 : NaN;
}

/** Returns the distance from a breakpoint beyond which rounding cannot put a point on the wrong side of it. */
export function getBreakpointRadius(x: number, range: number): number {
  return Math.max(8 * Number.EPSILON * Math.abs(x), 1e-29 * Math.min(range, 1));
}
