// A dense precision takes n³ / 6 operations to factorise at every step. But if the latents are exchangeable in their
// priors and effects, a rotation leaves those in the same form, and one to the likelihood's eigenvectors makes the whole
// precision diagonal. A step then takes n² operations.
import { createMatrix, type Matrix } from "../../../../math/linalg/matrix.js";
import { eigendecomposeSymmetric } from "../../../../math/linalg/symmetric-eigen.js";
import { dot } from "../../../../math/linalg/vector.js";
import { getLatentColumns, type AffineRow } from "./affine-rows.js";
import type { GroupStructure } from "./group-structure.js";
import type { QuadraticLikelihood, SparseVector } from "./likelihood-fit.js";
import { scaleExpression } from "./tape-builder.js";

const MIN_SIZE = 12;
/** Beyond this, the eigendecomposition and its gradients take as long as the rest of warmup. */
const MAX_SIZE = 200;

/** Whether each latent has one of `rows`, in which only its column differs. `labels` must be equal too. */
function areExchangeable(rows: readonly AffineRow[], latentCount: number, labels: readonly unknown[] = []): boolean {
  const columns = rows.map((row) => getLatentColumns(row, latentCount));
  const describeRow = ({ offset, coefficients }: AffineRow, k: number): string =>
    JSON.stringify([
      labels[k],
      offset,
      coefficients.map(([column, value]) => [Math.max(column, latentCount - 1), value]),
    ]);
  return (
    rows.length === latentCount &&
    columns.every(({ length }) => length === 1) &&
    new Set(columns.flat()).size === latentCount &&
    new Set(rows.map(describeRow)).size === 1
  );
}

export function isRotatable({ group: { latentCount, priors }, affineRows, effectSpace }: GroupStructure): boolean {
  if (latentCount < MIN_SIZE || latentCount > MAX_SIZE || priors.some(({ blockSize }) => blockSize > 1)) return false;
  const latentPriors = priors
    .flatMap(({ firstValue, blockCount, firstPrecision, precisionStride }) =>
      Array.from({ length: blockCount }, (_, k) => ({
        row: affineRows.rows.get(firstValue + k)!,
        precision: affineRows.readPrecision(firstPrecision + k * precisionStride),
      })),
    )
    .filter(({ row }) => getLatentColumns(row, latentCount).length > 0);
  const effects = effectSpace.rows.slice(0, latentCount);
  return (
    areExchangeable(
      latentPriors.map(({ row }) => row),
      latentCount,
      latentPriors.map(({ precision }) => precision),
    ) &&
    areExchangeable(effects, latentCount) &&
    effects.every((row, k) => getLatentColumns(row, latentCount)[0] === k)
  );
}

export interface Rotation {
  /** Row k has the weights of the latents in rotated latent k. */
  readonly basis: Matrix;
  /** These two are in terms of the rotated latents. */
  readonly structure: GroupStructure;
  readonly likelihood: QuadraticLikelihood;
}

/** Returns undefined unless the rotation is possible, and the likelihood's precision is dense. */
export function rotateGroup(structure: GroupStructure, likelihood: QuadraticLikelihood): Rotation | undefined {
  const { group, affineRows, effectSpace } = structure;
  const { latentCount: size } = group;
  const { precisions, slopes, exponents } = likelihood;
  const isDense = precisions.reduce((count, { length }) => count + length, 0) > size ** 2 / 2;
  if (!isDense || new Set(exponents.slice(0, size).map(String)).size > 1 || !isRotatable(structure)) return undefined;
  const matrix = createMatrix(size, size);
  matrix.forEach((row, i) => precisions[i].forEach(([j, value]) => j < size && (row[j] = value)));
  const { values, vectors: basis } = eigendecomposeSymmetric(matrix);

  const rotateVector = (vector: Float64Array): Float64Array =>
    vector.map((value, k) => (k < size ? dot(basis[k], vector, size) : value));
  /** Rotates the first `size` rows of a matrix, in those of its columns from `firstColumn`. */
  const rotateRows = (rows: readonly SparseVector[], firstColumn: number): SparseVector[] => {
    const columns = new Map<number, Float64Array>();
    for (let i = 0; i < size; i++)
      for (const [j, value] of rows[i])
        if (j >= firstColumn) columns.getOrInsertComputed(j, () => new Float64Array(size))[i] = value;
    return basis.map((vector) => Array.from(columns, ([j, column]) => [j, dot(vector, column)]));
  };
  const couplings = rotateRows(precisions, size);
  const rotatedPrecisions = precisions.map((row, i): SparseVector =>
    i < size
      ? [[i, Math.abs(values[i])], ...couplings[i]]
      : [
          ...row.filter(([j]) => j >= size),
          ...couplings.flatMap((entries, k) =>
            entries.filter(([j]) => j === i).map(([, value]) => [k, value] as const),
          ),
        ],
  );
  // What all the rows share is a constant vector, which the rotation maps to the sums of its rows.
  const sums = basis.map((vector) => vector.reduce((sum, value) => sum + value));
  const rotateAffineRow = (row: AffineRow): AffineRow => {
    const factor = sums[getLatentColumns(row, size)[0]] ?? 1;
    return {
      offset: scaleExpression(row.offset, factor),
      coefficients: row.coefficients.map(([column, value]) => [
        column,
        column < size ? value : scaleExpression(value, factor),
      ]),
    };
  };
  return {
    basis,
    structure: {
      group,
      affineRows: {
        ...affineRows,
        rows: new Map(affineRows.rows.entries().map(([k, row]) => [k, rotateAffineRow(row)])),
      },
      effectSpace: { ...effectSpace, rows: effectSpace.rows.map(rotateAffineRow) },
    },
    likelihood: {
      ...likelihood,
      meanEffects: rotateVector(likelihood.meanEffects),
      scores: rotateVector(likelihood.scores),
      precisions: rotatedPrecisions,
      slopes: [...rotateRows(slopes, 0), ...slopes.slice(size)],
    },
  };
}
