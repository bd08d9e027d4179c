// The Cholesky factor of a symmetric positive definite matrix, and the solves, inverse and determinant based on it.
import type { Node } from "../../../ir/node.js";
import { gt, log, mul } from "../../../ir/operators.js";
import { callCustomVjp, type CustomVjpProcedure } from "../../custom-vjp.js";
import type { Emitter } from "../../emitter.js";
import { createMatrixShape, type Tensor } from "../../value.js";
import { checkSymmetric, type MatrixLabel } from "./checks.js";
import { clearTensor, fitsInRegisters, forEachInLowerTriangle, listIndices } from "./kernels/blocks.js";
import { choleskyAdjointKernel, choleskyKernel, factorizeBlock } from "./kernels/cholesky.js";
import { callBlasKernel } from "./kernels/kernel.js";
import { computeCrossProduct } from "./product.js";
import { invertLowerTriangular, solveLowerTransposed, solveLowerTriangular } from "./triangular.js";

const choleskyProcedure: CustomVjpProcedure = {
  name: "cholesky",
  emitForward(emitter, [a], [l]) {
    clearTensor(emitter, l);
    forEachInLowerTriangle(emitter, a.dims[0], (i, j) => l.set([i, j], a.at(i, j)));
    callBlasKernel(emitter, choleskyKernel, [l]);
  },
  emitAdjoint(emitter, { outputs: [l], inputAdjoints: [aBar], outputAdjoints: [bar] }) {
    callBlasKernel(emitter, choleskyAdjointKernel, [bar, l]);
    forEachInLowerTriangle(emitter, l.dims[0], (i, j) => aBar.set([i, j], bar.at(i, j), true));
  },
};

/** Returns the Cholesky factor of `a`, which must be symmetric. Only its lower triangle is read. */
export function factorizeSymmetric(emitter: Emitter, name: MatrixLabel, a: Tensor): Tensor {
  const [size] = a.dims;
  const l = emitter.allocate("factor", createMatrixShape(size, size));
  if (fitsInRegisters(size)) factorizeBlock(a, listIndices(0, size.value), l);
  else callCustomVjp(emitter, choleskyProcedure, [a], [l]);
  emitter.ir.loop(size, (i) =>
    emitter.emitDomainCheck(gt(l.at(i, i), 0), ...[name].flat(), " is not positive definite"),
  );
  return l;
}

export function computeCholeskyFactor(emitter: Emitter, name: MatrixLabel, source: Tensor): Tensor {
  const a = emitter.materialize(source);
  checkSymmetric(emitter, name, a);
  return factorizeSymmetric(emitter, name, a);
}

/** A⁻¹ b, where A = L L'. */
export function solveByFactor(emitter: Emitter, factor: Tensor, b: Tensor): Tensor {
  const l = emitter.materialize(factor);
  return solveLowerTransposed(emitter, l, solveLowerTriangular(emitter, l, b));
}

export const invertByFactor = (emitter: Emitter, l: Tensor): Tensor =>
  computeCrossProduct(emitter, invertLowerTriangular(emitter, l));

export function computeLogDeterminantByFactor({ ir }: Emitter, l: Tensor): Node {
  const half = ir.sum(l.dims[0], (i) => log(l.at(i, i)));
  return mul(2, half);
}
