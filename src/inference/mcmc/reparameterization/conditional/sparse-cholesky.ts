// Records the Cholesky factorisation P = L Lᵀ of a sparse matrix, in minimum-degree order, and its triangular solves.
// Diagonal, block, banded, nested and dense matrices are all cases of it.
import { INVERSE_SQRT, RECIPROCAL } from "./wasm/instruction-set.js";
import { readSlot, scaleExpression, Sum, type Expression, type TapeBuilder } from "./tape-builder.js";

export class SymmetricMatrix {
  readonly diagonal: Sum[];
  /** Elements (i, j) and (j, i) are one object. */
  readonly neighbors: Map<number, Sum>[];

  constructor(size: number) {
    this.diagonal = Array.from({ length: size }, () => new Sum());
    this.neighbors = Array.from({ length: size }, () => new Map());
  }

  getElement(i: number, j: number): Sum {
    if (i === j) return this.diagonal[i];
    let element = this.neighbors[i].get(j);
    if (!element) {
      this.neighbors[i].set(j, (element = new Sum()));
      this.neighbors[j].set(i, element);
    }
    return element;
  }
}

/** A column of L. */
export interface FactorColumn {
  readonly index: number;
  /** The slot of the reciprocal of the diagonal element. */
  readonly scaleSlot: number;
  /** The other nonzero elements, each with its row, which is the `index` of a later column. */
  readonly elements: readonly (readonly [row: number, value: Expression])[];
}

/** Returns the columns in order of elimination. Overwrites `matrix`. */
export function factorize(builder: TapeBuilder, matrix: SymmetricMatrix): FactorColumn[] {
  const { diagonal, neighbors } = matrix;
  const columns: FactorColumn[] = [];
  const isEliminated = new Uint8Array(diagonal.length);
  // An index is queued again whenever its degree changes, so a queue has stale entries.
  const queuesByDegree: number[][] = [];
  let minDegree = 0;
  const enqueue = (index: number): void => {
    (queuesByDegree[neighbors[index].size] ??= []).push(index);
    minDegree = Math.min(minDegree, neighbors[index].size);
  };
  for (let index = diagonal.length - 1; index >= 0; index--) enqueue(index);
  while (columns.length < diagonal.length) {
    const index = queuesByDegree[minDegree]?.pop();
    if (index === undefined) minDegree++;
    if (index === undefined || isEliminated[index] || neighbors[index].size !== minDegree) continue;
    isEliminated[index] = 1;
    const scaleSlot = builder.emit(diagonal[index].terms, INVERSE_SQRT);
    const elements = Array.from(
      neighbors[index],
      ([row, { terms }]) => [row, builder.store(builder.multiply(terms, readSlot(scaleSlot)))] as const,
    );
    elements.forEach(([row, value], k) => {
      neighbors[row].delete(index);
      const negated = scaleExpression(value, -1);
      for (let l = 0; l <= k; l++)
        matrix.getElement(row, elements[l][0]).add(builder.multiply(negated, elements[l][1]));
    });
    for (const [row] of elements) enqueue(row);
    columns.push({ index, scaleSlot, elements });
  }
  return columns;
}

/** Returns L⁻¹ `vector`. Overwrites `vector`. */
export function solveLower(builder: TapeBuilder, columns: readonly FactorColumn[], vector: Sum[]): Expression[] {
  const solution = new Array<Expression>(columns.length);
  for (const { index, scaleSlot, elements } of columns) {
    solution[index] = builder.multiply(vector[index].terms, readSlot(scaleSlot));
    const negated = scaleExpression(solution[index], -1);
    for (const [row, value] of elements) vector[row].add(builder.multiply(negated, value));
  }
  return solution;
}

/** Returns L⁻ᵀ `vector`, in `targetSlots` if it is defined. */
export function solveUpper(
  builder: TapeBuilder,
  columns: readonly FactorColumn[],
  vector: readonly Expression[],
  targetSlots?: Int32Array,
): Expression[] {
  const solution = new Array<Expression>(columns.length);
  for (const { index, scaleSlot, elements } of columns.toReversed()) {
    const sum = new Sum(vector[index]);
    for (const [row, value] of elements) sum.add(builder.multiply(scaleExpression(value, -1), solution[row]));
    const product = builder.multiply(sum.terms, readSlot(scaleSlot));
    solution[index] = readSlot(builder.emit(product, undefined, targetSlots?.[index]));
  }
  return solution;
}

/** Returns Lᵀ `vector`. */
export function multiplyUpper(
  builder: TapeBuilder,
  columns: readonly FactorColumn[],
  vector: readonly Expression[],
): Expression[] {
  const product = new Array<Expression>(columns.length);
  for (const { index, scaleSlot, elements } of columns) {
    const diagonal = readSlot(builder.emit(readSlot(scaleSlot), RECIPROCAL));
    product[index] = [[index, diagonal] as const, ...elements].flatMap(([row, value]) =>
      builder.multiply(value, vector[row]),
    );
  }
  return product;
}
