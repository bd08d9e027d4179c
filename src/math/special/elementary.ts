// Elementary functions that the special functions share.

/** `coefficients` starts with the constant term. */
export function evaluatePolynomial(coefficients: readonly number[], x: number): number {
  let sum = 0;
  for (let i = coefficients.length - 1; i >= 0; i--) sum = sum * x + coefficients[i];
  return sum;
}

/** log(1 + x) - x, without cancellation near zero. */
export function log1pmx(x: number): number {
  if (!(Math.abs(x) < 0.5)) return Math.log1p(x) - x;
  const r = x / (2 + x);
  let sum = 0;
  for (let k = 3, power = r * r; power > 1e-17 * Math.abs(r); k += 2, power *= r * r) sum += power / k;
  return r * (2 * sum - x);
}

/** log(1 + x² / nu) for a nonzero x, without computing x². */
export function log1pLargeSquare(x: number, nu: number): number {
  return 2 * Math.log(Math.abs(x)) - Math.log(nu) + Math.log1p(nu / x / x);
}

/** x / (1 + x² / nu) for a nonzero x, without computing x². */
export function divideBy1pLargeSquare(x: number, nu: number): number {
  return nu / (nu / x + x);
}

/** sin(pi x), exactly zero at the integers. */
export function sinPi(x: number): number {
  const nearest = Math.round(x);
  return (nearest % 2 === 0 ? 1 : -1) * Math.sin(Math.PI * (x - nearest));
}

export function fmod(x: number, y: number): number {
  return x % y;
}

/** A slow path must be a special function, which `Math.sin` is not. */
export function computeSine(x: number): number {
  return Math.sin(x);
}

export function computeCosine(x: number): number {
  return Math.cos(x);
}
