// The Moore-Penrose inverse, by a complete orthogonal decomposition. With pivoting, A P = Q R, where only the first
// `rank` rows of R are significant. A second QR factorization writes those as T' Z', so the inverse is P Z T'⁻¹ Q'.
import type { Arena } from "./arena.js";
import { factorQr, formQ } from "./householder.js";
import { axpy, copyNormalized, scaleVector } from "./vector.js";

export function computePseudoinverse(
  arena: Arena,
  a: number,
  inverse: number,
  rowCount: number,
  columnCount: number,
): void {
  const { reals: data, top } = arena;
  const [work, taus, permutation] = [
    arena.allocate(rowCount * columnCount),
    arena.allocate(columnCount),
    arena.allocate(columnCount),
  ];
  const divisor = copyNormalized(data, work, a, rowCount * columnCount);
  factorQr(data, work, rowCount, columnCount, taus, permutation);
  const rankTolerance = Number.EPSILON * Math.max(rowCount, columnCount) * Math.abs(data[work]);
  let rank = 0;
  while (rank < Math.min(rowCount, columnCount) && Math.abs(data[work + rank * rowCount + rank]) > rankTolerance)
    rank++;

  const [q, t, z] = [
    arena.allocate(rowCount * rank),
    arena.allocate(columnCount * rank),
    arena.allocate(columnCount * rank),
  ];
  formQ(data, work, taus, rank, q, rowCount, rank);
  for (let i = 0; i < rank; i++)
    for (let j = 0; j < columnCount; j++) data[t + i * columnCount + j] = i <= j ? data[work + j * rowCount + i] : 0;
  factorQr(data, t, columnCount, rank, taus);
  formQ(data, t, taus, rank, z, columnCount, rank);

  // Q becomes Q T⁻¹.
  for (let j = 0; j < rank; j++) {
    for (let k = 0; k < j; k++)
      axpy(data, -data[t + j * columnCount + k], data, rowCount, q + j * rowCount, q + k * rowCount);
    scaleVector(data, 1 / data[t + j * columnCount + j], rowCount, q + j * rowCount);
  }
  for (let j = 0; j < columnCount; j++) {
    data.fill(Number.isFinite(divisor) ? 0 : NaN, work, work + rowCount);
    for (let k = 0; k < rank; k++)
      axpy(data, data[z + k * columnCount + j] / divisor, data, rowCount, work, q + k * rowCount);
    for (let i = 0, row = data[permutation + j]; i < rowCount; i++)
      data[inverse + i * columnCount + row] = data[work + i];
  }
  arena.top = top;
}
