// Givens rotations and Householder reflectors, and the reduction to Hessenberg form.
//
// Their signs match those of Stan's linear algebra, since they determine the signs of real eigenvectors.
import type { Arena } from "../arena.js";
import { ComplexMatrix } from "./matrix.js";
import { complex, conjugate, divide, hypot, modulus, multiply, multiplyByReal, type Complex } from "./scalar.js";

/** Matrices are scaled to about 1 first. The square of anything smaller than this would lose digits to underflow. */
const MIN_COLUMN_NORM = 1e-140;

/** The unitary matrix with determinant 1 whose first column is (a, b). */
export interface Rotation {
  readonly a: Complex;
  readonly b: Complex;
}

export function createRotation(p: Complex, q: Complex): Rotation {
  const inverse = 1 / hypot(modulus(p), modulus(q));
  return Number.isFinite(inverse)
    ? { a: multiplyByReal(inverse, p), b: multiplyByReal(inverse, q) }
    : { a: complex(1), b: complex(0) };
}

/** Right-multiplies columns j and k by the rotation, in the rows [start, end). */
export function rotateColumns(
  matrix: ComplexMatrix,
  j: number,
  k: number,
  { a, b }: Rotation,
  start = 0,
  end = matrix.rows,
): void {
  const { data, imaginaryOffset, rowStride } = matrix;
  const columnOffset = (k - j) * matrix.columnStride;
  const aRe = a.re;
  const bRe = b.re;
  const aIm = matrix.imaginarySign * a.im;
  const bIm = matrix.imaginarySign * b.im;
  for (let i = start, x = matrix.getAddress(start, j); i < end; i++, x += rowStride) {
    const y = x + columnOffset;
    const xRe = data[x];
    const xIm = data[x + imaginaryOffset];
    const yRe = data[y];
    const yIm = data[y + imaginaryOffset];
    data[x] = aRe * xRe - aIm * xIm + bRe * yRe - bIm * yIm;
    data[x + imaginaryOffset] = aRe * xIm + aIm * xRe + bRe * yIm + bIm * yRe;
    data[y] = aRe * yRe + aIm * yIm - bRe * xRe - bIm * xIm;
    data[y + imaginaryOffset] = aRe * yIm - aIm * yRe - bRe * xIm + bIm * xRe;
  }
}

/** The unitary matrix I - τ v v*. `annihilateColumn` sets τ and v, so one instance serves many columns. */
export class HouseholderReflector {
  private readonly v: ComplexMatrix;
  private readonly image: ComplexMatrix;
  private length = 0;
  private tau = complex(0);

  /** For matrices with at most `size` rows and columns. */
  constructor(arena: Arena, size: number) {
    this.v = ComplexMatrix.createZero(arena, size, 1);
    this.image = ComplexMatrix.createZero(arena, size, 1);
  }

  /**
   * Chooses the reflector whose inverse maps the first column of `x` to a real multiple of e₁, and applies that
   * inverse.
   */
  annihilateColumn(x: ComplexMatrix): void {
    const first = x.get(0, 0);
    const tailNorm = x.getBlock(1, 0).getColumnNorm(0);
    const isReduced = tailNorm + Math.abs(first.im) < MIN_COLUMN_NORM;
    const beta = isReduced ? first.re : (first.re < 0 ? 1 : -1) * hypot(modulus(first), tailNorm);
    this.length = isReduced ? 0 : x.rows;
    this.tau = complex((beta - first.re) / beta, -first.im / beta);
    const inverse = divide(complex(1), complex(first.re - beta, first.im));
    for (let i = 0; i < x.rows; i++) {
      this.v.set(i, 0, i === 0 ? complex(1) : multiply(x.get(i, 0), inverse));
      x.set(i, 0, complex(i === 0 ? beta : 0));
    }
  }

  invert(): this {
    this.tau = conjugate(this.tau);
    return this;
  }

  /** Right-multiplies the columns of `matrix` from `firstColumn` on by the reflector, in the rows [start, end). */
  applyToColumns(matrix: ComplexMatrix, firstColumn: number, start = 0, end = matrix.rows): void {
    const { v, image, length } = this;
    const block = matrix.getBlock(start, firstColumn, end - start);
    for (let i = 0; i < block.rows; i++) image.set(i, 0, complex(0));
    for (let k = 0; k < length; k++) image.addColumn(0, v.get(k, 0), block, k, block.rows);
    for (let k = 0; k < length; k++)
      block.addColumn(k, multiplyByReal(-1, multiply(this.tau, conjugate(v.get(k, 0)))), image, 0);
  }
}

/**
 * Overwrites A with H, which is zero below its real subdiagonal, and sets U so that A = U H U*. `u` may have no rows.
 */
export function reduceToHessenberg(arena: Arena, a: ComplexMatrix, u: ComplexMatrix): void {
  const reflector = new HouseholderReflector(arena, a.rows);
  u.setIdentity();
  for (let k = 1; k < a.rows; k++) {
    reflector.annihilateColumn(a.getBlock(k, k - 1));
    reflector.applyToColumns(a.conjugateTranspose, k, k);
    reflector.applyToColumns(a, k);
    reflector.applyToColumns(u, k);
  }
}
