// The value and partials of a function that computes them in one pass.
import { log1m_exp } from "../formulas/log-scale.js";

/** The latest result of one function. Generated code requests the value and then each partial, which share one pass. */
export class CachedEvaluation {
  value = NaN;
  readonly partials: Float64Array;
  private readonly point = new Float64Array(8).fill(NaN);

  constructor(partialCount = 4) {
    this.partials = new Float64Array(partialCount);
  }

  /**
   * Returns true if the cached result is for these arguments. Otherwise stores them, and the caller must set the
   * result.
   */
  checkCache(a: number, b: number, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0): boolean {
    const p = this.point;
    if (p[0] === a && p[1] === b && p[2] === c && p[3] === d && p[4] === e && p[5] === f && p[6] === g && p[7] === h)
      return true;
    p[0] = a;
    p[1] = b;
    p[2] = c;
    p[3] = d;
    p[4] = e;
    p[5] = f;
    p[6] = g;
    p[7] = h;
    return false;
  }

  set(value: number, first = 0, second = 0, third = 0, fourth = 0): this {
    this.value = value;
    this.partials[0] = first;
    this.partials[1] = second;
    this.partials[2] = third;
    this.partials[3] = fourth;
    return this;
  }

  /** Replaces a log probability and its partials by those of the complementary event. */
  complement(): this {
    const factor = -1 / Math.expm1(Math.abs(this.value));
    this.value = log1m_exp(Math.min(this.value, 0));
    for (let i = 0; i < 4; i++) this.partials[i] = factor === 0 ? 0 : factor * this.partials[i];
    return this;
  }
}
