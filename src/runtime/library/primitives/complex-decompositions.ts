// Decompositions of complex matrices, each stored as its real part and then its imaginary part.
//
// A matrix of vectors has no rows if it is not needed, and the adjoint is then never called.
import type { CompositeArgument } from "../../../abi/primitives.js";
import {
  addEigenAdjoint,
  addHermitianAdjoint,
  addSchurAdjoint,
  addSvdAdjoint,
  type ValueAndAdjoint,
} from "../../../math/linalg/complex/adjoints.js";
import { eigendecompose, eigendecomposeHermitian } from "../../../math/linalg/complex/eigen.js";
import { ComplexMatrix } from "../../../math/linalg/complex/matrix.js";
import { decomposeSchur } from "../../../math/linalg/complex/schur.js";
import { computeComplexSvd } from "../../../math/linalg/complex/svd.js";
import type { Heap } from "../../heap.js";
import { implementAdjoint, implementPrimitive } from "./implement.js";

type MatrixArgument = CompositeArgument<"inputMatrix">;

const viewMatrix = (data: Float64Array, { address, rowCount, columnCount }: MatrixArgument): ComplexMatrix =>
  new ComplexMatrix(data, address, rowCount, columnCount);

/** Returns an implementation that passes the matrices `a` and `resultNames` to `decompose`. */
/* @__NO_SIDE_EFFECTS__ */
function adaptDecomposition<Result extends string>(
  resultNames: readonly Result[],
  decompose: (heap: Heap, a: ComplexMatrix, ...results: ComplexMatrix[]) => void,
): (heap: Heap, args: Record<"a" | NoInfer<Result>, MatrixArgument>) => void {
  return (heap, args) => {
    const { reals, top } = heap;
    decompose(heap, viewMatrix(reals, args.a), ...resultNames.map((name) => viewMatrix(reals, args[name])));
    heap.top = top;
  };
}

/** Returns an adjoint that passes the adjoint of `a`, and each of `resultNames` with its adjoint, to `addAdjoint`. */
/* @__NO_SIDE_EFFECTS__ */
function adaptAdjoint<Result extends string>(
  resultNames: readonly Result[],
  addAdjoint: (heap: Heap, aBar: ComplexMatrix, ...results: ValueAndAdjoint[]) => void,
): (
  heap: Heap,
  args: Record<"a" | NoInfer<Result>, MatrixArgument> & { isActive(name: NoInfer<Result>): boolean },
) => void {
  return (heap, args) => {
    const { reals, adjoints, top } = heap;
    const results = resultNames.map((name): ValueAndAdjoint => {
      const result = viewMatrix(reals, args[name]);
      const adjoint = ComplexMatrix.createZero(heap, result.rows, result.columns);
      return [result, args.isActive(name) ? adjoint.add(viewMatrix(adjoints, args[name])) : adjoint];
    });
    // Zero adjoints add nothing, even where the decomposition is not differentiable.
    if (results.some(([, adjoint]) => adjoint.getMaxAbs1() !== 0))
      addAdjoint(heap, viewMatrix(adjoints, args.a), ...results);
    heap.top = top;
  };
}

const EIGEN_RESULTS = ["vectors", "values"] as const;
const SCHUR_RESULTS = ["u", "t"] as const;
const SVD_RESULTS = ["u", "values", "v"] as const;

export const decomposeRealEigen = implementPrimitive(
  "decomposeRealEigen",
  adaptDecomposition(EIGEN_RESULTS, (heap, a, vectors, values) => eigendecompose(heap, a, true, vectors, values)),
);
export const decomposeRealEigenAdjoint = implementAdjoint(
  "decomposeRealEigen",
  adaptAdjoint(EIGEN_RESULTS, addEigenAdjoint),
);

export const decomposeComplexEigen = implementPrimitive(
  "decomposeComplexEigen",
  adaptDecomposition(EIGEN_RESULTS, (heap, a, vectors, values) => eigendecompose(heap, a, false, vectors, values)),
);
export const decomposeComplexEigenAdjoint = implementAdjoint(
  "decomposeComplexEigen",
  adaptAdjoint(EIGEN_RESULTS, addEigenAdjoint),
);

export const decomposeHermitianEigen = implementPrimitive(
  "decomposeHermitianEigen",
  adaptDecomposition(EIGEN_RESULTS, eigendecomposeHermitian),
);
export const decomposeHermitianEigenAdjoint = implementAdjoint(
  "decomposeHermitianEigen",
  adaptAdjoint(EIGEN_RESULTS, addHermitianAdjoint),
);

export const decomposeComplexSchur = implementPrimitive(
  "decomposeComplexSchur",
  adaptDecomposition(SCHUR_RESULTS, decomposeSchur),
);
export const decomposeComplexSchurAdjoint = implementAdjoint(
  "decomposeComplexSchur",
  adaptAdjoint(SCHUR_RESULTS, addSchurAdjoint),
);

// A wide matrix is decomposed through its conjugate transpose, which exchanges U and V.
export const decomposeComplexSvd = implementPrimitive(
  "decomposeComplexSvd",
  adaptDecomposition(SVD_RESULTS, (heap, a, u, s, v) =>
    a.rows < a.columns ? computeComplexSvd(heap, a.conjugateTranspose, v, s, u) : computeComplexSvd(heap, a, u, s, v),
  ),
);
export const decomposeComplexSvdAdjoint = implementAdjoint(
  "decomposeComplexSvd",
  adaptAdjoint(SVD_RESULTS, (heap, aBar, u, s, v) =>
    aBar.rows < aBar.columns
      ? addSvdAdjoint(heap, aBar.conjugateTranspose, v, s, u)
      : addSvdAdjoint(heap, aBar, u, s, v),
  ),
);
