// Decompositions of real matrices.
import { computePseudoinverse } from "../../../math/linalg/pseudoinverse.js";
import { addQrAdjoint, computeQr } from "../../../math/linalg/qr.js";
import { computeSvd } from "../../../math/linalg/svd.js";
import { computeSymmetricEigen } from "../../../math/linalg/symmetric-eigen.js";
import { implementAdjoint, implementPrimitive } from "./implement.js";

export const decomposeSymmetricEigen = implementPrimitive(
  "decomposeSymmetricEigen",
  (heap, { a, values, vectors, size, needsVectors }) =>
    computeSymmetricEigen(heap, a, values, vectors, size, needsVectors),
);

export const decomposeSvd = implementPrimitive(
  "decomposeSvd",
  (heap, { a, u, values, v, rowCount, columnCount, needsVectors }) =>
    computeSvd(heap, a, u, values, v, rowCount, columnCount, needsVectors),
);

export const computeGeneralizedInverse = implementPrimitive(
  "computeGeneralizedInverse",
  (heap, { a, inverse, rowCount, columnCount }) => computePseudoinverse(heap, a, inverse, rowCount, columnCount),
);

export const decomposeQr = implementPrimitive(
  "decomposeQr",
  (heap, { a, q, r, rowCount, columnCount, qColumnCount, rRowCount }) =>
    computeQr(heap, a, q, r, rowCount, columnCount, qColumnCount, rRowCount),
);

export const decomposeQrAdjoint = implementAdjoint(
  "decomposeQr",
  (heap, { a, q, r, rowCount, columnCount, qColumnCount, rRowCount, tape }) =>
    addQrAdjoint(heap, heap.adjoints, a, q, r, rowCount, columnCount, qColumnCount, rRowCount, tape),
);
