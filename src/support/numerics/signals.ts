// What the compiler tells the quadrature about an integrand, and a solver about a system of differential equations.
//
// A signal is an operand, dependent on x, of a comparison or a nonlinear function inside the integrand. It is a much
// simpler function of x than the integrand is, so a coarse grid brackets its roots and extrema. Those are where the
// integrand has its steps, kinks and peaks.
//
// A system's signals depend on the time or the state. Its `sign` and `integer` signals are its switching functions.
// Its `argument` signals are scaled so that the switching functions are simple where each changes by less than 1.
// A second tracer outputs its input signals: `argument` signals that do the same for its smooth functions of the time.

export const IntegrandForm = {
  /** Every nonlinear operation on x has a signal. */
  transparent: 0,
  /** Proved to be a constant times the exponential of a quadratic. */
  gaussian: 1,
  /** x reaches a call or controls a loop, so the integrand may have features that no signal shows. */
  opaque: 2,
} as const;
export type IntegrandForm = (typeof IntegrandForm)[keyof typeof IntegrandForm];

export const SignalKind = {
  /** The integrand may have a step, kink or pole where the signal becomes negative, and a peak where it nears zero. */
  sign: 0,
  /** The integrand may have a step where the signal crosses an integer. */
  integer: 1,
  /** The log of a term, which has a peak at a maximum of the signal, and may saturate at a root. */
  exponent: 2,
  /** The argument of a smooth function that varies on a scale of 1, near zero. */
  argument: 3,
} as const;
export type SignalKind = (typeof SignalKind)[keyof typeof SignalKind];

/** A trace is a count, followed by this many reals for each signal: its key, its kind and its value. */
export const TRACE_ENTRY_LENGTH = 3;

/** The bits of an entry's kind that hold the `SignalKind`. The higher bits are flags. */
export const SIGNAL_KIND_MASK = 3;
/** Set in the kind of a system's signal that depends on the state, and not only on the time. */
export const STATE_SIGNAL_FLAG = 4;

export const isBranchSignal = (kind: number): boolean => (kind & SIGNAL_KIND_MASK) <= SignalKind.integer;

/** Where a search divides an interval. It is irregular, to avoid symmetries of the signals. */
export const SPLIT_FRACTION = 0.4637;

/** Whether the entries of two traces have the same keys. */
export function haveSameSignals(a: readonly number[], b: readonly number[]): boolean {
  if (a.length !== b.length) return false;
  for (let offset = 0; offset < a.length; offset += TRACE_ENTRY_LENGTH) if (a[offset] !== b[offset]) return false;
  return true;
}

/** The most points that one call of a batched integrand evaluates. A panel has 15 nodes. */
export const INTEGRAND_BATCH_SIZE = 16;
