// Branch-free series that compile to SIMD.

/** The building block of Estrin's scheme: the processor can evaluate several of these in parallel. */
export function evaluateCubic(t: number, c0: number, c1: number, c2: number, c3: number): number {
  return c0 + t * c1 + t * t * (c2 + t * c3);
}

/** At a smaller |x|, 1 - exp(x) would lose more than two bits. */
export const MAX_EXPM1_SERIES_ARGUMENT = 0.3;

/** Unlike `Math.expm1`, this compiles to SIMD. Near zero it is Taylor's series. */
export function oneMinusExp(x: number): number {
  const x4 = x * x * (x * x);
  const high = evaluateCubic(x, 1 / 362880, 1 / 3628800, 1 / 39916800, 1 / 479001600);
  const series =
    evaluateCubic(x, 1, 1 / 2, 1 / 6, 1 / 24) +
    x4 * (evaluateCubic(x, 1 / 120, 1 / 720, 1 / 5040, 1 / 40320) + x4 * high);
  return Math.abs(x) < MAX_EXPM1_SERIES_ARGUMENT ? -x * series : 1 - Math.exp(x);
}

/** The incomplete gamma's series is faster than its fraction, so it is used past the mean, while its complement is accurate. */
export function getMaxGammaSeriesArgument(a: number): number {
  return a < 1 ? 1.5 + a : a + 1 + Math.sqrt(a);
}
