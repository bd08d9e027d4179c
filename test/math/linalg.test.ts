import { expect, test } from "vitest";
import { Arena } from "../../src/math/linalg/arena.js";
import { getPackedRowOffset, PackedCholesky } from "../../src/math/linalg/cholesky.js";
import { multiplyByTranspose } from "../../src/math/linalg/matrix.js";
import { applyMatrixFunction, eigendecomposeSymmetric } from "../../src/math/linalg/symmetric-eigen.js";
import { axpy, dot, dotInOrder } from "../../src/math/linalg/vector.js";
import { Rng } from "../../src/math/random/rng.js";
import { expectClose } from "../stan.js";

function createPositiveDefinite(size: number) {
  const rng = new Rng(size);
  const rows = Array.from({ length: size }, () => new Float64Array(size + 3).map(() => rng.normal()));
  return multiplyByTranspose(rows, rows);
}

test("vector operations take a length and a start index for each operand", () => {
  const x = Float64Array.of(1, 2, 3, 4, 5, 6, 7, 8);
  expect([dot(x, x, 5, 1, 3), dotInOrder(x, x, 5, 1, 3)]).toEqual([130, 130]);
  axpy(x, 10, x, 2, 0, 6);
  expect([...x]).toEqual([71, 82, 3, 4, 5, 6, 7, 8]);
});

test("an arena reuses freed elements, and throws when it is full", () => {
  const arena = new Arena(4);
  expect([arena.allocate(1), arena.allocate(3)]).toEqual([0, 1]);
  expect(() => arena.allocate(1)).toThrow(RangeError);
  arena.top = 1;
  expect(arena.allocate(2)).toBe(1);
});

test.each([1, 2, 5, 12])("the eigendecomposition and the Cholesky factor give the same inverse, at size %d", (size) => {
  const matrix = createPositiveDefinite(size);
  const inverse = applyMatrixFunction(eigendecomposeSymmetric(matrix), size, (value) => 1 / value);
  const packed = new Float64Array(getPackedRowOffset(size));
  matrix.forEach((row, i) => packed.set(row.subarray(0, i + 1), getPackedRowOffset(i)));
  const factor = new PackedCholesky(packed);
  expect(matrix.every(() => factor.factorNextRow())).toBe(true);
  inverse.forEach((row, i) =>
    expectClose(row, factor.solveTransposed(factor.solve(new Float64Array(size).with(i, 1))), 1e-12),
  );
});
