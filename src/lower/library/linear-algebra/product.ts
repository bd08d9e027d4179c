// Products of matrices and vectors.
import { isConstant, real, type Node } from "../../../ir/node.js";
import { add, ge, mul, select } from "../../../ir/operators.js";
import { callCustomVjp, type CustomVjpProcedure } from "../../custom-vjp.js";
import type { Emitter } from "../../emitter.js";
import { asTensor, createMatrix, createMatrixShape, createScalar, type Tensor } from "../../value.js";
import type { LibraryCall } from "../call.js";
import { asMatrix, asVector, computeDotProduct, transposeTensor } from "../operators.js";
import { checkMultipliable } from "./checks.js";
import { clearTensor, forEachInLowerTriangle, isRowMajor, listIndices } from "./kernels/blocks.js";
import { addLowerProduct, addProduct } from "./kernels/product.js";

/** A dot product of up to this many terms is unrolled, so that it can be fused with the loop that reads it. */
const MAX_UNROLLED_TERMS = 12;

const hasFewTerms = (inner: Node): boolean => isConstant(inner) && inner.value <= MAX_UNROLLED_TERMS;

/**
 * Procedures take column-major matrices, so a row-major one is passed transposed, and transposed back in the callee.
 */
const transposeIf = (emitter: Emitter, a: Tensor, isTransposed: boolean): Tensor =>
  isTransposed ? transposeTensor(emitter, a) : a;

function createProductProcedure(transposeFlags: boolean[]): CustomVjpProcedure {
  const getOperands = (emitter: Emitter, tensors: readonly Tensor[]): Tensor[] =>
    tensors.map((a, k) => transposeIf(emitter, a, transposeFlags[k]));
  return {
    name: `multiply_${transposeFlags.map((isTransposed) => (isTransposed ? "t" : "n")).join("")}`,
    isProduct: !transposeFlags[0],
    emitForward(emitter, inputs, [c]) {
      const [a, b] = getOperands(emitter, inputs);
      clearTensor(emitter, c);
      addProduct(emitter, c, a, b);
    },
    emitAdjoint(emitter, { inputs, inputAdjoints, outputAdjoints: [cBar], isInputActive }) {
      const [[a, b], [aBar, bBar]] = [getOperands(emitter, inputs), getOperands(emitter, inputAdjoints)];
      emitter.ir.branch(isInputActive[0], () => addProduct(emitter, aBar, cBar, transposeTensor(emitter, b)));
      emitter.ir.branch(isInputActive[1], () => addProduct(emitter, bBar, transposeTensor(emitter, a), cBar));
    },
  };
}

/** Calls `apply` on a matrix, or on a vector viewed as one column. */
export function applyToColumns(emitter: Emitter, b: Tensor, apply: (columns: Tensor) => Tensor): Tensor {
  return b.isMatrix ? apply(b) : asVector(emitter, apply(asMatrix(emitter, b, "column")), "column");
}

function computeUnrolledProduct(emitter: Emitter, left: Tensor, right: Tensor): Tensor {
  const [[rows, inner], [, columns]] = [left.dims, right.dims];
  const [a, b] = [isConstant(columns, 1) ? left : emitter.materialize(left), emitter.materialize(right)];
  const terms = listIndices(0, inner.value);
  const computeElement = (i: Node, j: Node): Node =>
    terms.reduce((sum, k) => add(sum, mul(a.at(i, k), b.at(k, j))), real(0));
  return emitter.copy(createMatrix(rows, columns, computeElement), "product");
}

/** Multiplies a matrix by a matrix or a vector. The caller has checked that their sizes match. */
export function multiplyMatrices(emitter: Emitter, a: Tensor, right: Tensor): Tensor {
  if (right.isMatrix) emitter.checkSizes("the product", [a.dims[0], right.dims[1]]);
  return applyToColumns(emitter, right, (b) => {
    if (hasFewTerms(a.dims[1])) return computeUnrolledProduct(emitter, a, b);
    const product = emitter.allocate("product", createMatrixShape(a.dims[0], b.dims[1]));
    const transposeFlags = [a, b].map(isRowMajor);
    const inputs = [a, b].map((operand, k) => transposeIf(emitter, operand, transposeFlags[k]));
    callCustomVjp(emitter, createProductProcedure(transposeFlags), inputs, [product]);
    return product;
  });
}

function createCrossProductProcedure(isTransposed: boolean): CustomVjpProcedure {
  return {
    name: isTransposed ? "crossprod" : "tcrossprod",
    emitForward(emitter, [input], [c]) {
      const a = transposeIf(emitter, input, isTransposed);
      clearTensor(emitter, c);
      addLowerProduct(emitter, c, a, transposeTensor(emitter, a));
      forEachInLowerTriangle(emitter, c.dims[0], (i, j) => c.set([j, i], c.at(i, j)));
    },
    emitAdjoint(emitter, { inputs: [a], inputAdjoints: [aBar], outputAdjoints: [cBar] }) {
      const symmetrized = emitter.copy(
        createMatrix(cBar.dims[0], cBar.dims[0], (i, j) => add(cBar.at(i, j), cBar.at(j, i))),
      );
      if (isTransposed) addProduct(emitter, aBar, a, symmetrized);
      else addProduct(emitter, aBar, symmetrized, a);
    },
  };
}

/** A A', which is exactly symmetric. */
export function computeRowCrossProduct(emitter: Emitter, source: Tensor): Tensor {
  const a = emitter.materialize(source);
  const [rows, inner] = a.dims;
  emitter.checkSizes("the product", [rows, rows]);
  if (hasFewTerms(inner)) return computeUnrolledProduct(emitter, a, transposeTensor(emitter, a));
  const product = emitter.allocate("product", createMatrixShape(rows, rows));
  callCustomVjp(
    emitter,
    createCrossProductProcedure(isRowMajor(a)),
    [transposeIf(emitter, a, isRowMajor(a))],
    [product],
  );
  return product;
}

/** A' A. */
export const computeCrossProduct = (emitter: Emitter, a: Tensor): Tensor =>
  computeRowCrossProduct(emitter, transposeTensor(emitter, emitter.materialize(a)));

/** The matrix with zeros above its diagonal. */
export const extractLowerTriangle = (a: Tensor): Tensor =>
  createMatrix(a.dims[0], a.dims[1], (i, j) => select(ge(i, j), a.at(i, j), 0));

export const multiplyLowerByTranspose = (emitter: Emitter, l: Tensor): Tensor =>
  computeRowCrossProduct(emitter, extractLowerTriangle(l));

/** Stan's `*`, where neither side is a scalar. */
export function multiplyContainers({ emitter, args, typedArgs }: LibraryCall): Tensor {
  const [a, b] = args.map(asTensor);
  if (typedArgs[0].type.kind.match(/^(complex_)?vector/)) {
    emitter.checkSizes("the product", [a.dims[0], b.dims[0]]);
    const [column, row] = [emitter.materialize(a), emitter.materialize(b)];
    return createMatrix(a.dims[0], b.dims[0], (i, j) => mul(column.at(i), row.at(j)));
  }
  checkMultipliable(emitter, "the left side", a, "the right side", b);
  if (a.isMatrix) return multiplyMatrices(emitter, a, b);
  return b.isMatrix
    ? multiplyMatrices(emitter, transposeTensor(emitter, b), a)
    : createScalar(computeDotProduct(emitter, a, b));
}
