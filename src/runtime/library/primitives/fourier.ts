// Fourier transforms along both axes of a complex matrix, stored as its real part and then its imaginary part.
// A vector is a matrix of one column. The adjoint of a transform is the one with the conjugate roots.
import { getFourierTransform } from "../../../math/linalg/fft.js";
import type { Heap } from "../../heap.js";
import { implementAdjoint, implementPrimitive } from "./implement.js";

/** Transforms in place the matrix whose real and imaginary parts are at the given addresses. */
function transformMatrix(heap: Heap, rowCount: number, columnCount: number, re: number, im: number): void {
  const { reals } = heap;
  const alongColumn = getFourierTransform(rowCount);
  for (let start = 0; start < rowCount * columnCount; start += rowCount)
    alongColumn(reals.subarray(re + start, re + start + rowCount), reals.subarray(im + start, im + start + rowCount));
  if (columnCount < 2) return;
  const alongRow = getFourierTransform(columnCount);
  const [rowRe, rowIm] = [heap.allocate(columnCount), heap.allocate(columnCount)].map((at) =>
    reals.subarray(at, at + columnCount),
  );
  for (let i = 0; i < rowCount; i++) {
    for (let j = 0; j < columnCount; j++) {
      rowRe[j] = reals[re + i + j * rowCount];
      rowIm[j] = reals[im + i + j * rowCount];
    }
    alongRow(rowRe, rowIm);
    for (let j = 0; j < columnCount; j++) {
      reals[re + i + j * rowCount] = rowRe[j];
      reals[im + i + j * rowCount] = rowIm[j];
    }
  }
}

export const computeFourierTransform = implementPrimitive("computeFourierTransform", (heap, args) => {
  const { rowCount, columnCount, isInverse, signal, result } = args;
  const { reals, top } = heap;
  const size = rowCount * columnCount;
  const scale = isInverse ? 1 / size : 1;
  for (let k = 0; k < 2 * size; k++) reals[result + k] = scale * reals[signal + k];
  transformMatrix(heap, rowCount, columnCount, isInverse ? result + size : result, isInverse ? result : result + size);
  heap.top = top;
});

export const computeFourierTransformAdjoint = implementAdjoint("computeFourierTransform", (heap, args) => {
  const { rowCount, columnCount, isInverse, signal, result } = args;
  const { reals, adjoints, top } = heap;
  const size = rowCount * columnCount;
  const work = heap.allocate(2 * size);
  reals.set(adjoints.subarray(result, result + 2 * size), work);
  transformMatrix(heap, rowCount, columnCount, isInverse ? work : work + size, isInverse ? work + size : work);
  const scale = isInverse ? 1 / size : 1;
  for (let k = 0; k < 2 * size; k++) adjoints[signal + k] += scale * reals[work + k];
  heap.top = top;
});
