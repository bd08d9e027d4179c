// Strided views of complex matrices, whose real and imaginary parts are stored separately.
//
// Operations act on columns. To act on rows, use the columns of `conjugateTranspose`, which is a view of the same data.
import type { Arena } from "../arena.js";
import { abs1, complex, divide, multiplyByReal, type Complex } from "./scalar.js";

export class ComplexMatrix {
  constructor(
    readonly data: Float64Array,
    /** The index in `data` of the first element's real part. */
    readonly address: number,
    readonly rows: number,
    readonly columns: number,
    /** The distance from an element's real part to its imaginary part. */
    readonly imaginaryOffset = rows * columns,
    readonly rowStride = 1,
    readonly columnStride = rows,
    /** -1 if `data` holds the conjugate of the matrix, and otherwise 1. */
    readonly imaginarySign = 1,
  ) {}

  static createZero(arena: Arena, rows: number, columns: number): ComplexMatrix {
    const address = arena.allocate(2 * rows * columns);
    return new ComplexMatrix(arena.reals.fill(0, address, arena.top), address, rows, columns);
  }

  get conjugateTranspose(): ComplexMatrix {
    const { data, address, rows, columns, imaginaryOffset, rowStride, columnStride, imaginarySign } = this;
    return new ComplexMatrix(data, address, columns, rows, imaginaryOffset, columnStride, rowStride, -imaginarySign);
  }

  getBlock(
    firstRow: number,
    firstColumn: number,
    rows = this.rows - firstRow,
    columns = this.columns - firstColumn,
  ): ComplexMatrix {
    const { data, imaginaryOffset, rowStride, columnStride, imaginarySign } = this;
    return new ComplexMatrix(
      data,
      this.getAddress(firstRow, firstColumn),
      rows,
      columns,
      imaginaryOffset,
      rowStride,
      columnStride,
      imaginarySign,
    );
  }

  getAddress(i: number, j: number): number {
    return this.address + i * this.rowStride + j * this.columnStride;
  }

  get(i: number, j: number): Complex {
    const index = this.getAddress(i, j);
    return complex(this.data[index], this.imaginarySign * this.data[index + this.imaginaryOffset]);
  }

  set(i: number, j: number, { re, im }: Complex): void {
    const index = this.getAddress(i, j);
    this.data[index] = re;
    this.data[index + this.imaginaryOffset] = this.imaginarySign * im;
  }

  fill(getElement: (i: number, j: number) => Complex): this {
    for (let j = 0; j < this.columns; j++) for (let i = 0; i < this.rows; i++) this.set(i, j, getElement(i, j));
    return this;
  }

  setIdentity(): this {
    return this.fill((i, j) => complex(Number(i === j)));
  }

  copy(arena: Arena): ComplexMatrix {
    return ComplexMatrix.createZero(arena, this.rows, this.columns).add(this);
  }

  /** Returns the largest `abs1` of an element. */
  getMaxAbs1(): number {
    let max = 0;
    for (let j = 0; j < this.columns; j++)
      for (let i = 0; i < this.rows; i++) max = Math.max(max, abs1(this.get(i, j)));
    return max;
  }

  /** Returns the dot product of the conjugate of column j and column k of `other`. */
  dotColumns(j: number, other: ComplexMatrix, k: number): Complex {
    let re = 0;
    let im = 0;
    for (let i = 0; i < this.rows; i++) {
      const x = this.get(i, j);
      const y = other.get(i, k);
      re += x.re * y.re + x.im * y.im;
      im += x.re * y.im - x.im * y.re;
    }
    return complex(re, im);
  }

  getColumnNorm(j: number): number {
    return Math.sqrt(this.dotColumns(j, this, j).re);
  }

  scaleColumn(j: number, { re, im }: Complex): void {
    for (let i = 0; i < this.rows; i++) {
      const z = this.get(i, j);
      this.set(i, j, complex(re * z.re - im * z.im, re * z.im + im * z.re));
    }
  }

  scale(factor: number): this {
    for (let j = 0; j < this.columns; j++) this.scaleColumn(j, complex(factor));
    return this;
  }

  /** Adds `factor` times column k of `source` to column j, in the first `count` rows. */
  addColumn(j: number, factor: Complex, source: ComplexMatrix, k: number, count = this.rows): void {
    const { data, imaginaryOffset, rowStride, imaginarySign } = this;
    const { data: sourceData, imaginaryOffset: sourceImaginaryOffset, rowStride: sourceStride } = source;
    const reByRe = factor.re;
    const reByIm = -factor.im * source.imaginarySign;
    const imByRe = factor.im * imaginarySign;
    const imByIm = factor.re * source.imaginarySign * imaginarySign;
    let sourceIndex = source.getAddress(0, k);
    for (let i = 0, index = this.getAddress(0, j); i < count; i++, index += rowStride, sourceIndex += sourceStride) {
      const re = sourceData[sourceIndex];
      const im = sourceData[sourceIndex + sourceImaginaryOffset];
      data[index] += reByRe * re + reByIm * im;
      data[index + imaginaryOffset] += imByRe * re + imByIm * im;
    }
  }

  add(source: ComplexMatrix, factor = 1): this {
    for (let j = 0; j < this.columns; j++) this.addColumn(j, complex(factor), source, j);
    return this;
  }

  addProduct(a: ComplexMatrix, b: ComplexMatrix, factor = 1): this {
    for (let j = 0; j < this.columns; j++)
      for (let k = 0; k < a.columns; k++) {
        const weight = multiplyByReal(factor, b.get(k, j));
        if (weight.re !== 0 || weight.im !== 0) this.addColumn(j, weight, a, k);
      }
    return this;
  }

  swapColumns(j: number, k: number): void {
    for (let i = 0; i < this.rows; i++) {
      const z = this.get(i, j);
      this.set(i, j, this.get(i, k));
      this.set(i, k, z);
    }
  }
}

export const multiplyMatrices = (arena: Arena, a: ComplexMatrix, b: ComplexMatrix): ComplexMatrix =>
  ComplexMatrix.createZero(arena, a.rows, b.columns).addProduct(a, b);

/** Returns B A⁻¹, by the column operations that reduce A to the identity. */
export function divideRight(arena: Arena, b: ComplexMatrix, a: ComplexMatrix): ComplexMatrix {
  const n = a.rows;
  // A is stacked below B and eliminated from its last row up, so that the active rows are always a prefix.
  const stacked = ComplexMatrix.createZero(arena, b.rows + n, n);
  const quotient = stacked.getBlock(0, 0, b.rows).add(b);
  const divisor = stacked.getBlock(b.rows, 0).add(a);
  for (let k = n - 1; k >= 0; k--) {
    let pivot = k;
    for (let j = 0; j < k; j++) if (abs1(divisor.get(k, j)) > abs1(divisor.get(k, pivot))) pivot = j;
    stacked.swapColumns(k, pivot);
    stacked.scaleColumn(k, divide(complex(1), divisor.get(k, k)));
    for (let j = 0; j < n; j++)
      if (j !== k) stacked.addColumn(j, multiplyByReal(-1, divisor.get(k, j)), stacked, k, b.rows + k);
  }
  return quotient;
}

/** Divides a matrix by a power of two near its largest element, which it returns, so that squares stay in range. */
export function normalizeMatrix(a: ComplexMatrix): number {
  const scale = 2 ** Math.min(Math.max(Math.round(Math.log2(a.getMaxAbs1())), -1000), 1000);
  a.scale(1 / scale);
  return scale;
}

/** Returns the indices below `count`, in increasing order of their keys. */
export const sortIndices = (count: number, getKey: (k: number) => number): number[] =>
  Array.from({ length: count }, (_, k) => k).sort((j, k) => getKey(j) - getKey(k));
