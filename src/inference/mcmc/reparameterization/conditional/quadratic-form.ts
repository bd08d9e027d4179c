// Accumulates the log density of a normal distribution from rows that are affine in its variables.
import type { AffineRow } from "./affine-rows.js";
import { SymmetricMatrix } from "./sparse-cholesky.js";
import { scaleExpression, Sum, type Expression, type TapeBuilder } from "./tape-builder.js";

export type WeightedRow = readonly [row: AffineRow, weight: Expression];

/** The log density -x'Px / 2 + b'x. */
export class QuadraticForm {
  readonly precision: SymmetricMatrix;
  readonly linear: Sum[];
  /** P is `precision` plus weight * a aᵀ for the coefficients a of each of these rows. */
  readonly denseRows: WeightedRow[] = [];
  private readonly stored = new Map<Expression, Expression>();

  constructor(
    private readonly builder: TapeBuilder,
    size: number,
  ) {
    this.precision = new SymmetricMatrix(size);
    this.linear = Array.from({ length: size }, () => new Sum());
  }

  /** Adds -weight * row² / 2, without filling `precision`. */
  addDenseRow(row: AffineRow, weight: Expression): void {
    this.denseRows.push([row, weight]);
    this.addRow(row, [], this.builder.multiply(scaleExpression(weight, -1), row.offset));
  }

  /** Adds row * (`coefficient` - Σ weight * other / 2). The weights of all rows must form a symmetric matrix. */
  addRow(row: AffineRow, weightedRows: readonly WeightedRow[], coefficient: Expression): void {
    const { builder } = this;
    const getStored = (value: Expression): Expression =>
      this.stored.getOrInsertComputed(value, () => builder.store(value));
    const weightedColumns = new Map<number, Sum>();
    const residual = new Sum(coefficient);
    for (const [{ offset, coefficients }, weight] of weightedRows) {
      residual.add(builder.multiply(scaleExpression(weight, -1), offset));
      for (const [column, value] of coefficients)
        weightedColumns.getOrInsertComputed(column, () => new Sum()).add(builder.multiply(weight, getStored(value)));
    }
    const share = ({ terms }: Sum): Expression =>
      row.coefficients.length > 1 && terms.length > 1 ? builder.store(terms) : terms;
    const products = Array.from(weightedColumns, ([column, sum]) => [column, share(sum)] as const);
    const linearTerms = share(residual);
    for (const [column, value] of row.coefficients) {
      this.linear[column].add(builder.multiply(getStored(value), linearTerms));
      for (const [other, product] of products)
        if (other <= column) this.precision.getElement(column, other).add(builder.multiply(getStored(value), product));
    }
  }
}
