// The decompositions that primitives compute. Where the adjoint consists of matrix products, a custom VJP procedure
// wraps the primitive, so that the products use SIMD.
import { bool, int, type Node } from "../../../ir/node.js";
import { add, div, eq, gt, min, mul, mulStrongZero, select, sub } from "../../../ir/operators.js";
import { callCustomVjp, type CustomVjpProcedure } from "../../custom-vjp.js";
import type { Emitter, WritableTensor } from "../../emitter.js";
import { callPrimitive } from "../../primitive-call.js";
import { asTensor, createMatrix, createMatrixShape, createVectorShape, mapElements, type Tensor } from "../../value.js";
import type { LowererTable } from "../call.js";
import { transposeTensor } from "../operators.js";
import { rescaleTensor } from "../reductions.js";
import { checkSymmetric } from "./checks.js";
import { createDecompositionLowerer } from "./decomposition-lowerer.js";
import { accumulateTensor } from "./kernels/blocks.js";
import { addProduct, computeProduct } from "./kernels/product.js";

const mapColumns = (emitter: Emitter, a: Tensor, map: (element: Node, j: Node) => Node): WritableTensor =>
  emitter.copy(createMatrix(a.dims[0], a.dims[1], (i, j) => map(a.at(i, j), j)));

/** Adds U diag(weights) V', which is the entire adjoint if only the values are used. */
function addWeightedProduct(emitter: Emitter, target: Tensor, u: Tensor, weights: Tensor, v: Tensor): void {
  const weighted = mapColumns(emitter, u, (element, j) => mul(element, weights.at(j)));
  addProduct(emitter, target, weighted, transposeTensor(emitter, v));
}

/** Adds U M V', where M has `diagonal` on its diagonal. */
function addTripleProduct(
  emitter: Emitter,
  target: Tensor,
  u: Tensor,
  diagonal: Tensor,
  getOffDiagonal: Tensor["at"],
  v: Tensor,
): void {
  const [size] = diagonal.dims;
  const middle = createMatrix(size, size, (i, j) => select(eq(i, j), diagonal.at(j), getOffDiagonal(i, j)));
  addProduct(emitter, target, computeProduct(emitter, u, middle), transposeTensor(emitter, v));
}

/** The outputs that the program uses. For "values", the vectors are computed only for the derivative. */
type RequestedOutput = "values" | "vectors";

const needsVectors = (emitter: Emitter, requested: RequestedOutput): boolean =>
  requested === "vectors" || emitter.isDifferentiated;

function createEigenProcedure(requested: RequestedOutput, withVectors: boolean): CustomVjpProcedure {
  return {
    name: `symmetric_eigen${requested}${withVectors ? "" : "_only"}`,
    emitForward: (emitter, [a], [values, vectors]) =>
      callPrimitive(emitter, "decomposeSymmetricEigen", {
        a,
        values,
        vectors,
        size: a.dims[0],
        needsVectors: bool(withVectors),
      }),
    emitAdjoint(emitter, { outputs: [values, v], inputAdjoints: [aBar], outputAdjoints: [valuesBar, vBar] }) {
      if (requested === "values") return addWeightedProduct(emitter, aBar, v, valuesBar, v);
      const projections = computeProduct(emitter, transposeTensor(emitter, v), vBar);
      const getOffDiagonal = (i: Node, j: Node): Node =>
        mulStrongZero(projections.at(i, j), div(1, sub(values.at(j), values.at(i))));
      addTripleProduct(emitter, aBar, v, valuesBar, getOffDiagonal, v);
    },
  };
}

function lowerSymmetricEigen(emitter: Emitter, a: Tensor, requested: RequestedOutput): Tensor[] {
  checkSymmetric(emitter, "the matrix", a);
  const [size] = a.dims;
  const values = emitter.allocate("eigenvalues", createVectorShape(size));
  const vectors = emitter.allocate("eigenvectors", createMatrixShape(size, size));
  callCustomVjp(emitter, createEigenProcedure(requested, needsVectors(emitter, requested)), [a], [values, vectors]);
  return [vectors, values];
}

function createSvdProcedure(requested: RequestedOutput, withVectors: boolean): CustomVjpProcedure {
  return {
    name: `singular_${requested}${withVectors ? "" : "_only"}`,
    emitForward(emitter, [a], [u, values, v]) {
      const [rowCount, columnCount] = a.dims;
      callPrimitive(emitter, "decomposeSvd", {
        a,
        u,
        values,
        v,
        rowCount,
        columnCount,
        needsVectors: bool(withVectors),
      });
    },
    emitAdjoint(emitter, { outputs: [u, values, v], inputAdjoints: [aBar], outputAdjoints: [uBar, valuesBar, vBar] }) {
      if (requested === "values") return addWeightedProduct(emitter, aBar, u, valuesBar, v);
      // The adjoint of U or V has a component in the span of its columns and, if it has more rows than columns, one
      // orthogonal to it.
      const projectAdjoint = (vectors: Tensor, bar: Tensor, other: Tensor, target: Tensor): Tensor => {
        const projections = computeProduct(emitter, transposeTensor(emitter, vectors), bar);
        emitter.ir.branch(gt(vectors.dims[0], vectors.dims[1]), () => {
          addProduct(emitter, bar, vectors, projections, -1);
          const outside = mapColumns(emitter, bar, (element, j) => mulStrongZero(element, div(1, values.at(j))));
          addProduct(emitter, target, outside, transposeTensor(emitter, other));
        });
        return createMatrix(projections.dims[0], projections.dims[1], (i, j) =>
          sub(projections.at(i, j), projections.at(j, i)),
        );
      };
      const [left, right] = [
        projectAdjoint(u, uBar, v, aBar),
        projectAdjoint(v, vBar, u, transposeTensor(emitter, aBar)),
      ];
      const getOffDiagonal = (i: Node, j: Node): Node => {
        const [first, second] = [values.at(i), values.at(j)];
        // The divisor is a difference of squares, applied as two factors, since the squares may overflow or underflow.
        const numerator = add(mul(left.at(i, j), second), mul(right.at(i, j), first));
        return mulStrongZero(mulStrongZero(numerator, div(1, add(second, first))), div(1, sub(second, first)));
      };
      addTripleProduct(emitter, aBar, u, valuesBar, getOffDiagonal, v);
    },
  };
}

function lowerSvd(emitter: Emitter, a: Tensor, requested: RequestedOutput): Tensor[] {
  const [rowCount, columnCount] = a.dims;
  const size = min(rowCount, columnCount);
  const outputs = [
    emitter.allocate("left_vectors", createMatrixShape(rowCount, size)),
    emitter.allocate("singular_values", createVectorShape(size)),
    emitter.allocate("right_vectors", createMatrixShape(columnCount, size)),
  ];
  callCustomVjp(emitter, createSvdProcedure(requested, needsVectors(emitter, requested)), [a], outputs);
  return outputs;
}

/**
 * With X the inverse, A's adjoint is -X' X̄ X' + (I - A X) X̄' X X' + X' X X̄' (I - X A), if the rank is locally
 * constant.
 */
const generalizedInverseProcedure: CustomVjpProcedure = {
  name: "generalized_inverse",
  emitForward: (emitter, [a], [inverse]) =>
    callPrimitive(emitter, "computeGeneralizedInverse", { a, inverse, rowCount: a.dims[0], columnCount: a.dims[1] }),
  emitAdjoint(emitter, { inputs: [a], outputs: [x], inputAdjoints: [aBar], outputAdjoints: [xBar] }) {
    const [xT, xBarT] = [transposeTensor(emitter, x), transposeTensor(emitter, xBar)];
    const mixed = computeProduct(emitter, xBar, xT);
    addProduct(emitter, aBar, xT, mixed, -1);
    const left = computeProduct(emitter, xBarT, computeProduct(emitter, x, xT));
    accumulateTensor(emitter, aBar, left);
    addProduct(emitter, aBar, a, computeProduct(emitter, x, left), -1);
    const right = computeProduct(emitter, xT, transposeTensor(emitter, mixed));
    accumulateTensor(emitter, aBar, right);
    addProduct(emitter, aBar, right, computeProduct(emitter, x, a), -1);
  },
};

function lowerQr(emitter: Emitter, a: Tensor, isThin: boolean, factorNames: string): Tensor[] {
  const [rowCount, columnCount] = a.dims;
  const inner = isThin ? min(rowCount, columnCount) : rowCount;
  const [qColumnCount, rRowCount] = ["Q", "R"].map((factorName) => (factorNames.includes(factorName) ? inner : int(0)));
  emitter.checkSizes("Q", [rowCount, qColumnCount]);
  const [q, r] = [
    emitter.allocate("Q", createMatrixShape(rowCount, qColumnCount)),
    emitter.allocate("R", createMatrixShape(rRowCount, columnCount)),
  ];
  const [scaled, factor] = rescaleTensor(emitter, emitter.materialize(a));
  callPrimitive(emitter, "decomposeQr", { a: scaled, q, r, rowCount, columnCount, qColumnCount, rRowCount });
  return [q, mapElements(r, (element) => div(element, factor))];
}

export const decompositions: LowererTable = {
  eigendecompose_sym: createDecompositionLowerer((emitter, a) => lowerSymmetricEigen(emitter, a, "vectors")),
  eigenvectors_sym: createDecompositionLowerer((emitter, a) => lowerSymmetricEigen(emitter, a, "vectors"), 0),
  eigenvalues_sym: createDecompositionLowerer((emitter, a) => lowerSymmetricEigen(emitter, a, "values"), 1),
  svd: createDecompositionLowerer((emitter, a) => lowerSvd(emitter, a, "vectors")),
  svd_U: createDecompositionLowerer((emitter, a) => lowerSvd(emitter, a, "vectors"), 0),
  singular_values: createDecompositionLowerer((emitter, a) => lowerSvd(emitter, a, "values"), 1),
  svd_V: createDecompositionLowerer((emitter, a) => lowerSvd(emitter, a, "vectors"), 2),
  qr: createDecompositionLowerer((emitter, a) => lowerQr(emitter, a, false, "QR")),
  qr_Q: createDecompositionLowerer((emitter, a) => lowerQr(emitter, a, false, "Q"), 0),
  qr_R: createDecompositionLowerer((emitter, a) => lowerQr(emitter, a, false, "R"), 1),
  qr_thin: createDecompositionLowerer((emitter, a) => lowerQr(emitter, a, true, "QR")),
  qr_thin_Q: createDecompositionLowerer((emitter, a) => lowerQr(emitter, a, true, "Q"), 0),
  qr_thin_R: createDecompositionLowerer((emitter, a) => lowerQr(emitter, a, true, "R"), 1),
  generalized_inverse: ({ emitter, args }) => {
    // The adjoint multiplies the inverse by its transpose, which could overflow or underflow without rescaling.
    const [a, factor] = rescaleTensor(emitter, emitter.materialize(asTensor(args[0])));
    const inverse = emitter.allocate("inverse", createMatrixShape(a.dims[1], a.dims[0]));
    callCustomVjp(emitter, generalizedInverseProcedure, [a], [inverse]);
    return mapElements(inverse, (element) => mul(element, factor));
  },
};
