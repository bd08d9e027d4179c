// Complex scalars, for the few operations outside the inner loops of a decomposition.

export interface Complex {
  readonly re: number;
  readonly im: number;
}

export const complex = (re: number, im = 0): Complex => ({ re, im });
export const add = (a: Complex, b: Complex): Complex => complex(a.re + b.re, a.im + b.im);
export const subtract = (a: Complex, b: Complex): Complex => complex(a.re - b.re, a.im - b.im);
export const multiply = (a: Complex, b: Complex): Complex =>
  complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
export const multiplyByReal = (factor: number, z: Complex): Complex => complex(factor * z.re, factor * z.im);
export const conjugate = (z: Complex): Complex => complex(z.re, -z.im);
export const isZero = (z: Complex): boolean => z.re === 0 && z.im === 0;
/** |re| + |im|, as in LAPACK. It is within a factor of √2 of the modulus, and cheaper. */
export const abs1 = (z: Complex): number => Math.abs(z.re) + Math.abs(z.im);

/** `Math.hypot` is slow, and needed only where a square would leave the range of doubles. */
export function hypot(x: number, y: number): number {
  const squares = x * x + y * y;
  return squares > 1e-290 && squares < 1e290 ? Math.sqrt(squares) : Math.hypot(x, y);
}

export const modulus = (z: Complex): number => hypot(z.re, z.im);

export function divide(a: Complex, b: Complex): Complex {
  const inverse = 1 / modulus(b);
  return multiplyByReal(inverse, multiply(a, multiplyByReal(inverse, conjugate(b))));
}

/** Returns one of the two square roots, not necessarily the principal one. */
export function sqrt(z: Complex): Complex {
  const larger = Math.sqrt(0.5 * (modulus(z) + Math.abs(z.re)));
  const smaller = larger === 0 ? 0 : z.im / (2 * larger);
  return z.re < 0 ? complex(smaller, larger) : complex(larger, smaller);
}
