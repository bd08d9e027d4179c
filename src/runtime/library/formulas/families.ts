// Helpers that the distributions share. A tail function returns log P(Y <= y) or log P(Y > y), according to its `side`.
import { checkLocationScale, checkNotNaN } from "../../../math/formulas/checks.js";
import { LOWER, UPPER } from "../../../math/formulas/constants.js";
import { log1m_exp } from "../../../math/formulas/log-scale.js";
import type { int } from "../../../math/intrinsics.js";

/** A division, since the derivative of a reciprocal overflows or underflows where the scale is beyond 1e±154. */
export function standardize(y: number, mu: number, sigma: number): number {
  return (y - mu) / sigma;
}

/** Checks the arguments, and returns the point at which a symmetric distribution's standard lcdf equals this tail. */
export function computeTailArgument(y: number, mu: number, sigma: number, side: int): number {
  checkNotNaN("variate", y);
  checkLocationScale(mu, sigma);
  return side * standardize(y, mu, sigma);
}

/** Returns the tail on `side`, when all the probability is on `massSide` of the variate. */
export function getDegenerateTail(massSide: int, side: int): number {
  return massSide === side ? 0 : -Infinity;
}

/** Returns the tail on `side`, given `logTail` on `knownSide`. */
export function convertTail(knownSide: int, logTail: number, side: int): number {
  return knownSide === side ? logTail : log1m_exp(logTail);
}

/** Returns the tail on `side`, given the logarithm of the cumulative hazard, which itself may underflow. */
export function computeTailFromLogHazard(logHazard: number, side: int): number {
  return side === LOWER && logHazard < -40 ? logHazard : convertTail(UPPER, -Math.exp(logHazard), side);
}
