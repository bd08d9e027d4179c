// Cholesky factorization in place, and its adjoint. For each panel J of columns, with K the columns before it, R the
// rows from it down, and B the rows below it:
//
//   A[R, J] -= L[R, K] L[J, K]'      L[J, J] = chol(A[J, J])      L[B, J] = A[B, J] L[J, J]'⁻¹
//
// The adjoint undoes these steps from last to first, at twice their cost.
import { real, type Node } from "../../../../ir/node.js";
import { div, gt, mul, sqrt, sub } from "../../../../ir/operators.js";
import type { Emitter, WritableTensor } from "../../../emitter.js";
import type { Tensor } from "../../../value.js";
import { transposeTensor } from "../../operators.js";
import { createRange, forEachPanel, getBlock, getRangeAfter, getRangeBefore, unrollPanel } from "./blocks.js";
import type { BlasKernel } from "./kernel.js";
import { addProduct } from "./product.js";
import { solveBySubstitution } from "./triangular.js";

/** The lower triangle of a block on the diagonal, by row. */
const readTriangle = (a: Tensor, indices: Node[]): Node[][] =>
  indices.map((i, row) => indices.slice(0, row + 1).map((j) => a.at(i, j)));

function writeTriangle(a: WritableTensor, indices: Node[], triangle: Node[][]): void {
  indices.forEach((j, column) => indices.forEach((i, row) => a.set([i, j], triangle[row][column] ?? real(0))));
}

/** Factors, in registers, the block of `a` at `indices`. `l` may be `a`. */
export function factorizeBlock(a: Tensor, indices: Node[], l: WritableTensor): void {
  const triangle = readTriangle(a, indices);
  triangle.forEach((row, i) => {
    for (let j = 0; j <= i; j++) {
      for (let k = 0; k < j; k++) row[j] = sub(row[j], mul(row[k], triangle[j][k]));
      row[j] = j === i ? sqrt(row[j]) : mul(row[j], div(1, triangle[j][j]));
    }
  });
  writeTriangle(l, indices, triangle);
}

function reverseBlock(factor: Tensor, indices: Node[], adjoints: WritableTensor): void {
  const [l, bar] = [factor, adjoints].map((a) => readTriangle(a, indices));
  for (let i = l.length - 1; i >= 0; i--)
    for (let j = i; j >= 0; j--) {
      bar[i][j] = mul(bar[i][j], mul(j === i ? 0.5 : 1, div(1, l[j][j])));
      if (j < i) bar[j][j] = sub(bar[j][j], mul(bar[i][j], l[i][j]));
      for (let k = 0; k < j; k++) {
        bar[i][k] = sub(bar[i][k], mul(bar[i][j], l[j][k]));
        bar[j][k] = sub(bar[j][k], mul(bar[i][j], l[i][k]));
      }
    }
  writeTriangle(adjoints, indices, bar);
}

/** Its operand starts as A's lower triangle, with zeros above. If A is not definite, the diagonal gets a 0 or NaN. */
export const choleskyKernel: BlasKernel = {
  name: "factor_cholesky",
  axes: ["nn"],
  contiguousAxes: "n",
  emitBody(emitter: Emitter, [l]) {
    const [size] = l.dims;
    forEachPanel(emitter, size, "forwards", (panel) => {
      const [rows, factored] = [createRange(panel.start, size), getRangeBefore(panel)];
      emitter.ir.branch(gt(factored.length, 0), () => {
        const weights = transposeTensor(emitter, getBlock(emitter, l, panel, factored));
        addProduct(emitter, getBlock(emitter, l, rows, panel), getBlock(emitter, l, rows, factored), weights, -1);
      });
      unrollPanel(emitter, panel, (indices) => {
        factorizeBlock(l, indices, l);
        const below = transposeTensor(emitter, getBlock(emitter, l, getRangeAfter(panel, size))) as WritableTensor;
        solveBySubstitution(emitter, "lower", l, indices, below, below);
      });
    });
  },
};

/** Turns the adjoints of L's lower triangle into those of A's. */
export const choleskyAdjointKernel: BlasKernel = {
  name: "reverse_cholesky",
  axes: ["nn", "nn"],
  contiguousAxes: "n",
  emitBody(emitter: Emitter, [bar, l]) {
    const { ir } = emitter;
    const [size] = l.dims;
    forEachPanel(emitter, size, "backwards", (panel) => {
      const [rows, below, factored] = [
        createRange(panel.start, size),
        getRangeAfter(panel, size),
        getRangeBefore(panel),
      ];
      ir.branch(gt(below.length, 0), () => {
        const lower = transposeTensor(emitter, getBlock(emitter, bar, below)) as WritableTensor;
        unrollPanel(emitter, panel, (indices) =>
          solveBySubstitution(emitter, "upper", transposeTensor(emitter, l), indices, lower, lower),
        );
        addProduct(
          emitter,
          getBlock(emitter, bar, panel, panel),
          getBlock(emitter, lower, panel),
          getBlock(emitter, l, below, panel),
          -1,
        );
      });
      unrollPanel(emitter, panel, (indices) => reverseBlock(l, indices, bar));
      ir.branch(gt(factored.length, 0), () => {
        const columns = getBlock(emitter, bar, rows, panel);
        addProduct(emitter, getBlock(emitter, bar, rows, factored), columns, getBlock(emitter, l, panel, factored), -1);
        addProduct(
          emitter,
          getBlock(emitter, bar, panel, factored),
          transposeTensor(emitter, columns),
          getBlock(emitter, l, rows, factored),
          -1,
        );
      });
    });
  },
};
