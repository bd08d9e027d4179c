// The continued fraction that the kernels share. A kernel is a loop that the build also converts to SIMD, and so uses the
// subset of TypeScript in docs/library.md.

/** b0 + a1 / (b1 + a2 / (b2 + ...)) by Lentz's method, with the partials of its logarithm in two variables, p and q. */
class ContinuedFraction {
  value = NaN;
  partialP = NaN;
  partialQ = NaN;
  // Ratios of successive numerators (c) and denominators (d), and the partials of their logarithms.
  private c = NaN;
  private cP = NaN;
  private cQ = NaN;
  private d = NaN;
  private dP = NaN;
  private dQ = NaN;

  start(b: number, bP: number, bQ: number): void {
    this.value = this.c = b;
    this.partialP = this.cP = bP / b;
    this.partialQ = this.cQ = bQ / b;
    this.d = this.dP = this.dQ = 0;
  }

  /** Appends the terms a and b, each with its partials. Returns whether more terms are needed. */
  appendTerm(a: number, aP: number, aQ: number, b: number, bP: number, bQ: number): boolean {
    const inverseC = 1 / this.c;
    const c = b + a * inverseC;
    const d = 1 / (b + a * this.d);
    this.cP = (bP + (aP - a * this.cP) * inverseC) / c;
    this.cQ = (bQ + (aQ - a * this.cQ) * inverseC) / c;
    this.dP = -(bP + (aP + a * this.dP) * this.d) * d;
    this.dQ = -(bQ + (aQ + a * this.dQ) * this.d) * d;
    this.c = c;
    this.d = d;
    this.value *= c * d;
    const stepP = this.cP + this.dP;
    const stepQ = this.cQ + this.dQ;
    this.partialP += stepP;
    this.partialQ += stepQ;
    // An integer shape terminates the fraction early, but not its partials.
    return (
      Math.abs(c * d - 1) > 4e-16 ||
      Math.abs(stepP) > 1e-15 * (Math.abs(this.partialP) + Math.abs(this.cP)) ||
      Math.abs(stepQ) > 1e-15 * (Math.abs(this.partialQ) + Math.abs(this.cQ))
    );
  }
}

export const fraction = /* @__PURE__ */ new ContinuedFraction();
