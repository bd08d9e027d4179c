/** C's `pow`. JavaScript's differs only in giving NaN for 1 to any infinite or NaN power, and for -1 to an infinite one. */
export const computePower = (base: number, exponent: number): number =>
  base === 1 || (base === -1 && Math.abs(exponent) === Infinity) ? 1 : base ** exponent;
