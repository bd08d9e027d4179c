// The kernel of the incomplete beta function.
import type { int } from "../../intrinsics.js";
import { fraction } from "./continued-fraction.js";

/**
 * DiDonato and Morris's continued fraction for the incomplete beta function (ACM TOMS 18, 1992), which does not cancel
 * when x = 1 - y is near 1. The partials of its logarithm in a and b follow it.
 */
export function evaluateBetaFraction(a: number, b: number, x: number, y: number): [number, number, number] {
  const deficit = a * y - b * x;
  const leadingFactor = a / (a + 1);
  fraction.start(
    leadingFactor * (deficit + 1),
    (deficit + 1) / ((a + 1) * (a + 1)) + leadingFactor * y,
    -leadingFactor * x,
  );
  for (let m = 1, needsTerm = true; needsTerm && m < 1000; m++) {
    const lowerReciprocal = 1 / (a + 2 * m - 1);
    const upperReciprocal = 1 / (a + 2 * m + 1);
    const inner = m * (b - m) * x * lowerReciprocal;
    const left = (a + m - 1) * lowerReciprocal;
    const right = (a + b + m - 1) * x;
    const ratio = (a + m) * upperReciprocal;
    const outer = deficit + 1 + m * (1 + y);
    needsTerm = fraction.appendTerm(
      inner * left * right,
      inner * (left * x + right * lowerReciprocal * (m * lowerReciprocal - left)),
      left * x * (inner + m * lowerReciprocal * right),
      m + inner + ratio * outer,
      ratio * y + (m + 1) * upperReciprocal * upperReciprocal * outer - inner * lowerReciprocal,
      x * (m * lowerReciprocal - ratio),
    );
  }
  return [fraction.value, fraction.partialP, fraction.partialQ];
}

export function betaFraction(index: int, a: number, b: number, x: number, y: number): number {
  return evaluateBetaFraction(a, b, x, y)[index];
}
