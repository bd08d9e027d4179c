// The kernel of Owen's T.
import type { int } from "../../intrinsics.js";

/**
 * Owen's T(h, a) divided by a exp(-q) / (2 pi (1 + a²)), where p = a² / (1 + a²) and q = h² (1 + a²) / 2. It is Euler's
 * series for the arctangent, with each term weighted by a partial sum of exp(q), so all its terms are positive.
 */
export function evaluateOwenSeries(p: number, q: number): [number] {
  let sum = 1;
  for (let k = 1, factor = 1, power = 1, weight = 1, term = 1; term > 1e-17 * sum; k++) {
    const reciprocal = 1 / (k * (k + 0.5));
    factor *= p * (k * k * reciprocal);
    power *= q * ((k + 0.5) * reciprocal);
    weight += power;
    term = factor * weight;
    sum += term;
  }
  return [sum];
}

export function owenSeries(index: int, p: number, q: number): number {
  return evaluateOwenSeries(p, q)[index];
}
