// General square systems and determinants, by LU factorization with partial pivoting.
//
// The factorization is a separate procedure, so that a matrix of data is factored once. It has no derivative: each
// procedure that uses the factors also takes the matrix, and adds to its adjoints directly.
import { int, real, type Node } from "../../../ir/node.js";
import { abs, div, eq, gt, log, mul, neg, not, select, sub } from "../../../ir/operators.js";
import { callCustomVjp, type CustomVjpProcedure } from "../../custom-vjp.js";
import type { Emitter, WritableTensor } from "../../emitter.js";
import { createMatrix, createMatrixShape, createVectorShape, SCALAR_SHAPE, type Tensor } from "../../value.js";
import { createIdentityMatrix } from "../constructors.js";
import { transposeTensor } from "../operators.js";
import {
  accumulateTensor,
  allocateZeros,
  copyTensor,
  createRange,
  forEachInRange,
  getBlock,
  getRangeAfter,
  getRangeBefore,
} from "./kernels/blocks.js";
import { addProduct } from "./kernels/product.js";
import { solveInPlace } from "./kernels/triangular.js";
import { applyToColumns } from "./product.js";

function swapRows({ ir }: Emitter, a: WritableTensor, upper: Node, lower: Node): void {
  const swapColumn = (j: Node): void => {
    const [x, y] = [a.at(upper, j), a.at(lower, j)];
    a.set([upper, j], y);
    a.set([lower, j], x);
  };
  ir.branch(gt(lower, upper), () => ir.loop(a.dims[1], swapColumn));
}

function findPivotRow(emitter: Emitter, lu: Tensor, j: Node): Node {
  const { ir } = emitter;
  const [row, largest] = [ir.declareScalar("pivot_row", j), ir.declareScalar("largest", real(0))];
  forEachInRange(emitter, createRange(j, lu.dims[0]), (i) => {
    const size = abs(lu.at(i, j));
    const isLarger = gt(size, ir.read(largest));
    ir.write(row, select(isLarger, i, ir.read(row)));
    ir.write(largest, select(isLarger, size, ir.read(largest)));
  });
  return ir.read(row);
}

/** Factors column by column. Step j swaps row j with row `swaps[j]`. */
const luProcedure: CustomVjpProcedure = {
  name: "factor_lu",
  emitForward(emitter, [a], [lu, swaps]) {
    const [size] = a.dims;
    copyTensor(emitter, lu, a);
    emitter.ir.loop(size, (j) => {
      const column = { start: j, length: int(1) };
      const [factored, rest] = [getRangeBefore(column), createRange(j, size)];
      const top = getBlock(emitter, lu, factored, column);
      solveInPlace(emitter, "unit_lower", getBlock(emitter, lu, factored, factored), top);
      addProduct(emitter, getBlock(emitter, lu, rest, column), getBlock(emitter, lu, rest, factored), top, -1);
      const row = findPivotRow(emitter, lu, j);
      swaps.set([j], row);
      swapRows(emitter, lu, j, row);
      // The elements below a zero pivot are already zero, and must stay zero, so that the determinant is 0 instead of
      // NaN.
      const pivot = lu.at(j, j);
      const divisor = select(eq(pivot, 0), 1, pivot);
      forEachInRange(emitter, getRangeAfter(column, size), (i) => lu.set([i, j], div(lu.at(i, j), divisor)));
    });
  },
  emitAdjoint() {},
};

/** Returns the matrix, its factors and its row swaps, which are the first inputs of the procedures below. */
function factorizeLu(emitter: Emitter, source: Tensor): Tensor[] {
  const a = emitter.materialize(source);
  const [size] = a.dims;
  const outputs = [
    emitter.allocate("lu", createMatrixShape(size, size)),
    emitter.allocate("swaps", createVectorShape(size), "int"),
  ];
  callCustomVjp(emitter, luProcedure, [a], outputs);
  return [a, ...outputs];
}

function divideInPlace(emitter: Emitter, [, lu, swaps]: readonly Tensor[], x: WritableTensor): void {
  emitter.ir.loop(lu.dims[0], (j) => swapRows(emitter, x, j, swaps.at(j)));
  solveInPlace(emitter, "unit_lower", lu, x);
  solveInPlace(emitter, "upper", lu, x);
}

/** Divides by L' and undoes the row swaps. After a division by U', this completes a division by A'. */
function divideByLowerTransposed(emitter: Emitter, [, lu, swaps]: readonly Tensor[], x: WritableTensor): void {
  const [size] = lu.dims;
  solveInPlace(emitter, "unit_upper", transposeTensor(emitter, lu), x);
  emitter.ir.loop(size, (step) => {
    const j = sub(sub(size, 1), step);
    swapRows(emitter, x, j, swaps.at(j));
  });
}

function divideByTransposedInPlace(emitter: Emitter, factors: readonly Tensor[], x: WritableTensor): void {
  solveInPlace(emitter, "lower", transposeTensor(emitter, factors[1]), x);
  divideByLowerTransposed(emitter, factors, x);
}

/** With X = A⁻¹ B, the adjoint of B is G = A'⁻¹ X̄, and that of A is -G X'. */
const solveProcedure: CustomVjpProcedure = {
  name: "divide_by_lu",
  emitForward(emitter, inputs, [x]) {
    copyTensor(emitter, x, inputs[3]);
    divideInPlace(emitter, inputs, x);
  },
  emitAdjoint(emitter, { inputs, outputs: [x], inputAdjoints: [aBar, , , bBar], outputAdjoints: [g], isInputActive }) {
    divideByTransposedInPlace(emitter, inputs, g);
    emitter.ir.branch(isInputActive[0], () => addProduct(emitter, aBar, g, transposeTensor(emitter, x), -1));
    emitter.ir.branch(isInputActive[3], () => accumulateTensor(emitter, bBar, g));
  },
};

/** A⁻¹ b, for a vector or matrix b. As in Stan, a singular matrix gives infinities or NaN. */
export function solveLinearSystem(emitter: Emitter, a: Tensor, right: Tensor): Tensor {
  return applyToColumns(emitter, right, (b) => {
    const x = emitter.allocate("solution", createMatrixShape(b.dims[0], b.dims[1]));
    callCustomVjp(emitter, solveProcedure, [...factorizeLu(emitter, a), b], [x]);
    return x;
  });
}

export const invertMatrix = (emitter: Emitter, a: Tensor): Tensor =>
  solveLinearSystem(emitter, a, createIdentityMatrix(emitter, a.dims[0]));

const logDeterminantProcedure: CustomVjpProcedure = {
  name: "log_determinant",
  emitForward(emitter, [, lu], [result]) {
    const total = emitter.ir.sum(lu.dims[0], (i) => log(abs(lu.at(i, i))));
    result.set([], total);
  },
  emitAdjoint(emitter, { inputs, inputAdjoints: [aBar], outputAdjoints: [bar] }) {
    const weight = bar.at();
    emitter.ir.branch(not(eq(weight, 0)), () => {
      const [size] = aBar.dims;
      const g = emitter.copy(createMatrix(size, size, (i, j) => select(eq(i, j), weight, 0)));
      divideByTransposedInPlace(emitter, inputs, g);
      accumulateTensor(emitter, aBar, g);
    });
  },
};

/** The derivative is the matrix of cofactors, which a singular matrix has too. */
const determinantProcedure: CustomVjpProcedure = {
  name: "determinant",
  emitForward(emitter, [, lu, swaps], [result]) {
    const { ir } = emitter;
    const product = ir.declareScalar("product", real(1));
    ir.loop(lu.dims[0], (j) => ir.write(product, mul(ir.read(product), mul(getSwapSign(swaps, j), lu.at(j, j)))));
    result.set([], ir.read(product));
  },
  emitAdjoint(emitter, { inputs, inputAdjoints: [aBar], outputAdjoints: [bar] }) {
    const g = computeUpperCofactors(emitter, inputs, bar.at());
    divideByLowerTransposed(emitter, inputs, g);
    accumulateTensor(emitter, aBar, g);
  },
};

const getSwapSign = (swaps: Tensor, j: Node): Node => select(gt(swaps.at(j), j), real(-1), real(1));

/**
 * `weight` times the sign of the swaps times the cofactors of U. Bordering U with a column u and a pivot d takes its
 * cofactors C to [d C, 0; -u' C, det U], which needs no division.
 */
function computeUpperCofactors(emitter: Emitter, [, lu, swaps]: readonly Tensor[], weight: Node): WritableTensor {
  const { ir } = emitter;
  const g = allocateZeros(emitter, "cofactors", lu);
  const leading = ir.declareScalar("leading", weight);
  ir.loop(lu.dims[0], (j) => {
    const [sign, pivot] = [getSwapSign(swaps, j), lu.at(j, j)];
    ir.loop(j, (k) => {
      const dot = ir.declareScalar("dot", real(0));
      forEachInRange(emitter, createRange(k, j), (i) => {
        const cofactor = mul(sign, g.at(i, k));
        ir.increment(dot, mul(lu.at(i, j), cofactor));
        g.set([i, k], mul(pivot, cofactor));
      });
      g.set([j, k], neg(ir.read(dot)));
    });
    const corner = mul(sign, ir.read(leading));
    g.set([j, j], corner);
    ir.write(leading, mul(pivot, corner));
  });
  return g;
}

function computeFromFactors(emitter: Emitter, procedure: CustomVjpProcedure, a: Tensor): Node {
  const result = emitter.allocate(procedure.name, SCALAR_SHAPE);
  callCustomVjp(emitter, procedure, factorizeLu(emitter, a), [result]);
  return result.at();
}

export const computeDeterminant = (emitter: Emitter, a: Tensor): Node =>
  computeFromFactors(emitter, determinantProcedure, a);

/** Returns the log of the determinant's absolute value. */
export const computeLogDeterminant = (emitter: Emitter, a: Tensor): Node =>
  computeFromFactors(emitter, logDeterminantProcedure, a);
