// Eigenvalues, Schur forms and singular values of complex matrices, and of real ones whose results are complex.
import { int, real, type Node } from "../../../ir/node.js";
import { and, eq, ge, isFiniteReal, le, min, or, select } from "../../../ir/operators.js";
import { formatIndices, toOneBased, type Emitter, type WritableTensor } from "../../emitter.js";
import { callPrimitive, type MatrixArgument } from "../../primitive-call.js";
import { createMatrixShape, createTuple, createVectorShape, type Shape, type Tensor, type Value } from "../../value.js";
import type { LibraryCall, Lowerer, LowererTable } from "../call.js";
import { CONSTRAINT_TOLERANCE } from "../constraints/structure.js";
import { checkSquare } from "../linear-algebra/checks.js";
import { computeModulus, conjugateComplex, selectComplex, subtractComplex } from "./arithmetic.js";
import {
  allocatePackedComplex,
  getComplexElement,
  getComplexParts,
  getValueShape,
  packComplex,
  tabulateComplex,
  unpackComplex,
} from "./tensors.js";

const MATRIX_LABEL = "the matrix";

/** Returns all the factors. If `withVectors` is false, the matrices of vectors may have 0 rows. */
type Decomposition = (call: LibraryCall, withVectors: boolean) => Value[];

/** Packs `source` as the input of a primitive, and rejects it unless every element is finite. */
function packInput(emitter: Emitter, source: Value): MatrixArgument<Tensor> {
  const packed = packComplex(emitter, source);
  const a = unpackComplex(emitter, packed);
  emitter.forEach(getValueShape(a), (...indices) => {
    const { re, im } = getComplexElement(a, ...indices);
    const condition = and(isFiniteReal(re), isFiniteReal(im));
    emitter.emitDomainCheck(
      condition,
      "element ",
      ...formatIndices(toOneBased(indices)),
      " is (",
      re,
      ", ",
      im,
      "), but must be finite",
    );
  });
  return { tensor: packed, shape: getValueShape(a) };
}

const allocateOutput = (emitter: Emitter, shape: Shape): MatrixArgument<WritableTensor> => ({
  tensor: allocatePackedComplex(emitter, "factor", shape),
  shape,
});

const unpackOutputs = (emitter: Emitter, ...outputs: MatrixArgument<Tensor>[]): Value[] =>
  outputs.map(({ tensor }) => unpackComplex(emitter, tensor));

function callEigenPrimitive(
  emitter: Emitter,
  name: `decompose${"Real" | "Complex" | "Hermitian"}Eigen`,
  source: Value,
  withVectors: boolean,
): Value[] {
  const a = packInput(emitter, source);
  const [size] = a.shape.dims;
  const vectors = allocateOutput(emitter, createVectorsShape(size, size, withVectors));
  const values = allocateOutput(emitter, createVectorShape(size));
  callPrimitive(emitter, name, { a, vectors, values });
  return unpackOutputs(emitter, vectors, values);
}

const createVectorsShape = (rows: Node, count: Node, isRequested: boolean): Shape =>
  createMatrixShape(isRequested ? rows : int(0), count);

function getSquareSize(emitter: Emitter, a: Value): Node {
  checkSquare(emitter, MATRIX_LABEL, getValueShape(a));
  return getValueShape(a).dims[0];
}

const lowerGeneralEigen: Decomposition = ({ emitter, args: [a] }, withVectors) => {
  checkSquare(emitter, MATRIX_LABEL, getValueShape(a));
  return callEigenPrimitive(
    emitter,
    a.form === "complex" ? "decomposeComplexEigen" : "decomposeRealEigen",
    a,
    withVectors,
  );
};

/** The phases of T are derived from U, so U is always computed. */
const lowerSchur: Decomposition = ({ emitter, args: [a] }) => {
  const n = getSquareSize(emitter, a);
  const input = packInput(emitter, a);
  const [u, t] = [allocateOutput(emitter, createMatrixShape(n, n)), allocateOutput(emitter, createMatrixShape(n, n))];
  callPrimitive(emitter, "decomposeComplexSchur", { a: input, u, t });
  return unpackOutputs(emitter, u, t);
};

/** Stan requires a symmetric matrix, but reads its lower triangle as that of a Hermitian one. Both are accepted. */
const lowerHermitianEigen: Decomposition = ({ emitter, args: [a] }, withVectors) => {
  const n = getSquareSize(emitter, a);
  const mirrored = tabulateComplex(emitter, createMatrixShape(n, n), (i, j) => {
    const [element, transposed] = [getComplexElement(a, i, j), getComplexElement(a, j, i)];
    const matches = [transposed, conjugateComplex(transposed)].map((z) =>
      le(computeModulus(subtractComplex(element, z)), CONSTRAINT_TOLERANCE),
    );
    const [indexLabel, transposedLabel] = [
      [i, j],
      [j, i],
    ].map((indices) => formatIndices(toOneBased(indices)));
    emitter.emitDomainCheck(
      or(eq(i, j), ...matches),
      `${MATRIX_LABEL} is neither symmetric nor Hermitian at `,
      ...indexLabel,
      " and ",
      ...transposedLabel,
    );
    const { re, im } = selectComplex(ge(i, j), element, conjugateComplex(transposed));
    return { re, im: select(eq(i, j), real(0), im) };
  });
  return callEigenPrimitive(emitter, "decomposeHermitianEigen", mirrored, withVectors);
};

const lowerSvd: Decomposition = ({ emitter, args: [a] }, withVectors) => {
  const count = min(getValueShape(a).dims[0], getValueShape(a).dims[1]);
  // In Stan, the singular vectors of an empty matrix have 0 rows.
  const [left, right] = getValueShape(a).dims.map((size) =>
    createVectorsShape(select(eq(count, 0), 0, size), count, withVectors),
  );
  const input = packInput(emitter, a);
  const [u, values, v] = [left, createVectorShape(count), right].map((shape) => allocateOutput(emitter, shape));
  callPrimitive(emitter, "decomposeComplexSvd", { a: input, u, values, v });
  const results = unpackOutputs(emitter, u, values, v);
  return results.with(VALUES_INDEX, getComplexParts(results[VALUES_INDEX])[0]);
};

const VALUES_INDEX = 1;

const createTupleLowerer =
  (decomposition: Decomposition): Lowerer =>
  (call) =>
    createTuple(...decomposition(call, true));

/** Lowers the factor at `factorIndex` alone. The derivative of the values needs the vectors. */
const createFactorLowerer =
  (decomposition: Decomposition, factorIndex: number): Lowerer =>
  (call) =>
    decomposition(call, factorIndex !== VALUES_INDEX || call.emitter.isDifferentiated)[factorIndex];

/** These also take real matrices. */
export const unsymmetricDecompositions: LowererTable = {
  eigendecompose: createTupleLowerer(lowerGeneralEigen),
  eigenvectors: createFactorLowerer(lowerGeneralEigen, 0),
  eigenvalues: createFactorLowerer(lowerGeneralEigen, VALUES_INDEX),
  complex_schur_decompose: createTupleLowerer(lowerSchur),
  complex_schur_decompose_u: createFactorLowerer(lowerSchur, 0),
  complex_schur_decompose_t: createFactorLowerer(lowerSchur, VALUES_INDEX),
};

export const complexDecompositions: LowererTable = {
  eigendecompose_sym: createTupleLowerer(lowerHermitianEigen),
  eigenvectors_sym: createFactorLowerer(lowerHermitianEigen, 0),
  eigenvalues_sym: createFactorLowerer(lowerHermitianEigen, VALUES_INDEX),
  svd: createTupleLowerer(lowerSvd),
  svd_U: createFactorLowerer(lowerSvd, 0),
  singular_values: createFactorLowerer(lowerSvd, VALUES_INDEX),
  svd_V: createFactorLowerer(lowerSvd, 2),
};
