// Solves with a lower triangular matrix. The elements above its diagonal are never read.
import { isConstant, type Node } from "../../../ir/node.js";
import { mul, neg } from "../../../ir/operators.js";
import { callCustomVjp, type CustomVjpProcedure } from "../../custom-vjp.js";
import type { Emitter, WritableTensor } from "../../emitter.js";
import { createMatrixShape, type Tensor } from "../../value.js";
import { createIdentityMatrix } from "../constructors.js";
import { transposeTensor } from "../operators.js";
import {
  accumulateTensor,
  allocateZeros,
  copyTensor,
  fitsInRegisters,
  forEachInLowerTriangle,
  listIndices,
} from "./kernels/blocks.js";
import { addLowerProduct } from "./kernels/product.js";
import { solveBySubstitution, solveInPlace } from "./kernels/triangular.js";
import { applyToColumns } from "./product.js";

/** Subtracts U V' from the lower triangle of `target`. */
function subtractLowerProduct(emitter: Emitter, target: WritableTensor, u: Tensor, v: Tensor): void {
  const [size, columns] = u.dims;
  const subtract = (at: (i: Node, j: Node) => Node): void =>
    forEachInLowerTriangle(emitter, size, (i, j) => target.set([i, j], neg(at(i, j)), true));
  if (isConstant(columns, 1)) return emitter.ir.loop(1, (k) => subtract((i, j) => mul(u.at(i, k), v.at(j, k))));
  const product = allocateZeros(emitter, "product", target);
  addLowerProduct(emitter, product, u, transposeTensor(emitter, v));
  subtract(product.at);
}

/** With X = T⁻¹ B, the adjoint of B is G = T'⁻¹ X̄, and that of T is -G X'. */
function createSolveProcedure(isTransposed: boolean): CustomVjpProcedure {
  const solve = (emitter: Emitter, l: Tensor, x: Tensor, usesTranspose: boolean): void =>
    usesTranspose
      ? solveInPlace(emitter, "upper", transposeTensor(emitter, l), x)
      : solveInPlace(emitter, "lower", l, x);
  return {
    name: isTransposed ? "divide_by_transposed" : "divide_by_lower",
    emitForward(emitter, [l, b], [x]) {
      copyTensor(emitter, x, b);
      solve(emitter, l, x, isTransposed);
    },
    emitAdjoint(
      emitter,
      { inputs: [l], outputs: [x], inputAdjoints: [lBar, bBar], outputAdjoints: [g], isInputActive },
    ) {
      solve(emitter, l, g, !isTransposed);
      const [u, v] = isTransposed ? [x, g] : [g, x];
      emitter.ir.branch(isInputActive[0], () => subtractLowerProduct(emitter, lBar, u, v));
      emitter.ir.branch(isInputActive[1], () => accumulateTensor(emitter, bBar, g));
    },
  };
}

function solveTriangular(emitter: Emitter, l: Tensor, right: Tensor, isTransposed: boolean): Tensor {
  const [size] = l.dims;
  return applyToColumns(emitter, right, (b) => {
    const x = emitter.allocate("solution", createMatrixShape(b.dims[0], b.dims[1]));
    if (!fitsInRegisters(size)) callCustomVjp(emitter, createSolveProcedure(isTransposed), [l, b], [x]);
    else if (isTransposed)
      solveBySubstitution(emitter, "upper", transposeTensor(emitter, l), listIndices(0, size.value), b, x);
    else solveBySubstitution(emitter, "lower", l, listIndices(0, size.value), b, x);
    return x;
  });
}

/** L⁻¹ b, for a vector or matrix b. */
export const solveLowerTriangular = (emitter: Emitter, l: Tensor, b: Tensor): Tensor =>
  solveTriangular(emitter, l, b, false);

/** L'⁻¹ b, for a vector or matrix b. */
export const solveLowerTransposed = (emitter: Emitter, l: Tensor, b: Tensor): Tensor =>
  solveTriangular(emitter, l, b, true);

export const invertLowerTriangular = (emitter: Emitter, l: Tensor): Tensor =>
  solveLowerTriangular(emitter, l, createIdentityMatrix(emitter, l.dims[0]));
