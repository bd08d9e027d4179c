// exp(x) for the small differences between log likelihoods, in a third of the time of Math.exp.
// The numbers are written out because a bundler turns named constants into variables, which V8 does not fold.

/** exp(k / 32) for k from -512 to 512. Callers hold it in a local, for the same reason. */
export const EXP_TABLE = new Float64Array(1025).map((_, i) => Math.exp((i - 512) / 32));

export function isInTableRange(x: number): boolean {
  return Math.abs(x) <= 16;
}

/** Requires `isInTableRange(x)`. The remainder is at most 1/64, where the series' truncation error is below 5e-17. */
export function computeTableExp(x: number, table: Float64Array): number {
  // Adding 1.5 * 2^47 rounds to a multiple of 1/32.
  const step = x + 211106232532992 - 211106232532992;
  const r = x - step;
  const r2 = r * r;
  const series = r + r2 * (1 / 2 + r * (1 / 6) + r2 * (1 / 24 + r * (1 / 120) + r2 * (1 / 720)));
  return table[(step * 32 + 512) | 0] * (1 + series);
}
