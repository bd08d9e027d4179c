// The kernel of the modified Bessel function I.
import type { int } from "../../intrinsics.js";

/**
 * The terms (z / 2)^(2k) gamma(v + 1) / (k! gamma(k + v + 1)) of the modified Bessel function I (DLMF 10.25.2). Returns
 * their sum from k = 1, and their sums from k = 0 weighted by k and by digamma(k + v + 1) - digamma(v + 2).
 */
export function evaluateBesselSeries(v: number, z: number): [number, number, number] {
  const quarterSquare = 0.25 * z * z;
  let tailSum = 0;
  let meanK = 0;
  let meanHarmonic = -1 / (v + 1);
  for (let k = 1, term = quarterSquare / (v + 1), harmonic = 0; term > 1e-17 * tailSum;) {
    tailSum += term;
    meanK += term * k;
    meanHarmonic += term * harmonic;
    k++;
    const reciprocal = 1 / (k + v);
    harmonic += reciprocal;
    term *= (quarterSquare * reciprocal) / k;
  }
  return [tailSum, meanK, meanHarmonic];
}

export function besselSeries(index: int, v: number, z: number): number {
  return evaluateBesselSeries(v, z)[index];
}
