// Bessel functions J and Y of integer order, by recurrence from orders 0 and 1.
import { MAX_BESSEL_ORDER } from "../formulas/constants.js";
import type { int } from "../intrinsics.js";

const EULER_GAMMA = 0.5772156649015329;

/** At or above this argument, Hankel's expansion reaches double precision before it diverges. */
const MIN_HANKEL_ARGUMENT = 25;

/** J and Y of order 0 or 1, by Hankel's expansion (DLMF 10.17.3). */
function evaluateHankelExpansion(order: int, x: number): { j: number; y: number } {
  let p = 1;
  let q = 0;
  for (let k = 1, term = 1; Math.abs(term) > 1e-17; k++) {
    term *= (4 * order - (2 * k - 1) ** 2) / (8 * k * x);
    if (k % 2 === 1) q += term;
    else p += term = -term;
  }
  // The phase is x - pi / 4 - order pi / 2, but subtracting would round a large x.
  const sum = Math.sin(x) + Math.cos(x);
  const difference = Math.sin(x) - Math.cos(x);
  const [cos, sin] = order === 0 ? [sum, difference] : [difference, -sum];
  const amplitude = 1 / (Math.sqrt(Math.PI) * Math.sqrt(x));
  return { j: amplitude * (p * cos - q * sin), y: amplitude * (p * sin + q * cos) };
}

/** The sum of weight(k) J(k, x) / J(0, x), by Miller's downward recurrence on ratios, for k up to about `maxOrder`. */
function sumBesselRatios(x: number, maxOrder: number, weight: (k: int) => number): number {
  let sum = 0;
  for (let k = Math.ceil(maxOrder + 20 + 15 * Math.cbrt(maxOrder)), ratio = 0; k > 0; k--) {
    ratio = x / (2 * k - x * ratio || 1e-16);
    sum = ratio * (weight(k) + sum);
  }
  return weight(0) + sum;
}

/** The sum of weight(k) J(k, x), normalized by J0 + 2 J2 + 2 J4 + ... = 1. */
function sumNeumannSeries(x: number, maxOrder: number, weight: (k: int) => number): number {
  return (
    sumBesselRatios(x, maxOrder, weight) / sumBesselRatios(x, maxOrder, (k) => (k === 0 ? 1 : k % 2 === 0 ? 2 : 0))
  );
}

/** Returns order n, given orders 0 and 1. The recurrence is stable for Y, and for J while n < x. */
function applyForwardRecurrence(n: int, x: number, previous: number, current: number): number {
  for (let k = 1; k <= n; k++) {
    if (!Number.isFinite(previous)) break;
    [previous, current] = [current, (2 * k * current) / x - previous];
  }
  return previous;
}

function isComputable(n: int, x: number): boolean {
  return Math.abs(n) <= MAX_BESSEL_ORDER + 1 && !Number.isNaN(x);
}

export function integerBesselJ(n: int, x: number): number {
  if (!isComputable(n, x)) return NaN;
  if (n < 0 || x < 0) return (n % 2 !== 0 && n < 0 !== x < 0 ? -1 : 1) * integerBesselJ(Math.abs(n), Math.abs(x));
  if (x === Infinity) return 0;
  if (x >= MIN_HANKEL_ARGUMENT && n < x)
    return applyForwardRecurrence(n, x, evaluateHankelExpansion(0, x).j, evaluateHankelExpansion(1, x).j);
  return sumNeumannSeries(x, Math.max(n, x), (k) => (k === n ? 1 : 0));
}

export function integerBesselY(n: int, x: number): number {
  if (!isComputable(n, x) || x < 0) return NaN;
  if (n < 0) return (n % 2 === 0 ? 1 : -1) * integerBesselY(-n, x);
  if (x === 0 || x === Infinity) return x === 0 ? -Infinity : 0;
  if (x >= MIN_HANKEL_ARGUMENT)
    return applyForwardRecurrence(n, x, evaluateHankelExpansion(0, x).y, evaluateHankelExpansion(1, x).y);
  // Neumann's expansions (DLMF 10.23.16 and 10.23.17).
  const logTerm = Math.log(0.5 * x) + EULER_GAMMA;
  const sign = (k: int): number => (k % 4 < 2 ? -4 : 4);
  const zeroth = sumNeumannSeries(x, x, (k) => (k === 0 ? logTerm : k % 2 === 0 ? sign(k) / k : 0));
  const first = sumNeumannSeries(x, x, (k) =>
    k === 0 ? -1 / x : k === 1 ? logTerm - 1 : k % 2 === 1 ? (sign(k) * k) / (k * k - 1) : 0,
  );
  return (2 / Math.PI) * applyForwardRecurrence(n, x, zeroth, first);
}
