// The kernels of the incomplete gamma function.
import type { int } from "../../intrinsics.js";
import { fraction } from "./continued-fraction.js";

/** The series for the lower incomplete gamma function (DLMF 8.11.4), and its partial in a. */
export function evaluateGammaSeries(a: number, x: number): [number, number] {
  let sum = 1;
  let partialA = 0;
  for (let n = 1, term = 1, harmonic = 0; term > 1e-17 * sum; n++) {
    const reciprocal = 1 / (a + n);
    term *= x * reciprocal;
    harmonic += reciprocal;
    sum += term;
    partialA -= term * harmonic;
  }
  return [sum, partialA];
}

/** Legendre's continued fraction for the upper one (DLMF 8.9.2, contracted), and the partial of its logarithm in a. */
export function evaluateGammaFraction(a: number, x: number): [number, number] {
  fraction.start(x + 1 - a, -1, 0);
  for (let n = 1, needsTerm = true; needsTerm && n < 1000; n++)
    needsTerm = fraction.appendTerm(n * (a - n), n, 0, x + 2 * n + 1 - a, -1, 0);
  return [fraction.value, fraction.partialP];
}

export function gammaSeries(index: int, a: number, x: number): number {
  return evaluateGammaSeries(a, x)[index];
}

export function gammaFraction(index: int, a: number, x: number): number {
  return evaluateGammaFraction(a, x)[index];
}
