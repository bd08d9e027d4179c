import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { expectAsInCmdStan } from "../reference.js";
import { bind, computeGradient, computeOutputs, expectClose } from "../stan.js";

const readFixture = (name: string) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");

test.each(["types", "functions", "inverses"])("%s.stan has CmdStan's values, Jacobians and gradients", (name) =>
  expectAsInCmdStan(readFixture(`${name}.stan`), readFixture("data.json"), readFixture(`${name}.json`)),
);

describe("unconstrain inverts constrain", () => {
  // prettier-ignore
  test.each([
    ["lower_bound", "vector[3]", ", -2"], ["upper_bound", "array[2] matrix[2, 2]", ", 2"],
    ["lower_upper_bound", "row_vector[3]", ", [-1, negative_infinity(), 0], [2, 1, positive_infinity()]"],
    ["offset_multiplier", "real", ", 1, 3"], ["ordered", "array[2] vector[4]", ""], ["positive_ordered", "vector[4]", ""],
    ["simplex", "array[2, 2] vector[3]", ""], ["sum_to_zero", "vector[4]", ""], ["sum_to_zero", "array[2] matrix[2, 3]", ""],
    ["stochastic_column", "matrix[2, 3]", ""], ["stochastic_row", "matrix[2, 3]", ""],
    ["cholesky_factor_corr", "vector[10]", ", 5"], ["cholesky_factor_cov", "vector[7]", ", 4, 2"],
    ["corr_matrix", "array[2] vector[10]", ", 5"], ["cov_matrix", "vector[6]", ", 3"],
  ])("%s of %s", async (name, type, rest) => {
    const inverseArguments = /^(chol|cov|corr)/.test(name) ? "" : rest;
    const model = await bind(`parameters { ${type} x; }
      generated quantities { ${type} y = ${name}_unconstrain(${name}_constrain(x${rest})${inverseArguments}); }`);
    const row = model.constrain(Array.from({ length: model.dimension }, (_, k) => 1.5 * Math.sin(k + 1)));
    expectClose(row.slice(model.dimension), row.slice(0, model.dimension), 1e-11);
  });
});

describe("data that violate their constraint fail validation, with the cause", () => {
  // prettier-ignore
  test.each([
    ["array[2] simplex[2]", [[0.5, 0.5], [0.5, 0.6]], "x[2] is not a simplex: it sums to 1.1"],
    ["simplex[2]", [1.5, -0.5], "element 2 is -0.5"],
    ["simplex[2]", [NaN, 1], "sums to NaN"],
    ["simplex[0]", [], "x is empty"],
    ["ordered[3]", [1, 2, 2], "element 3 is 2, after 2"],
    ["positive_ordered[2]", [-1, 2], "its first element is -1"],
    ["unit_vector[2]", [1, 1], "its squares sum to 2"],
    ["sum_to_zero_vector[2]", [1, 1], "x sums to 2"],
    ["sum_to_zero_matrix[1, 2]", [[1, 2]], "x sums to 3"],
    ["row_stochastic_matrix[2, 2]", [[0, 1], [1, 1]], "row 2 of x is not a simplex"],
    ["column_stochastic_matrix[2, 2]", [[0, 1], [1, 1]], "column 2 of x is not a simplex"],
    ["cov_matrix[2]", [[1, 0], [0.5, 1]], "x is not symmetric"],
    ["array[2] cov_matrix[1]", [[[1]], [[-1]]], "x[2] is not positive definite"],
    ["corr_matrix[2]", [[1, 0], [0, 2]], "diagonal element 2 is 2"],
    ["corr_matrix[2]", [[1, 2], [2, 1]], "x is not positive definite"],
    ["cholesky_factor_cov[2]", [[1, 3], [0, 1]], "x is not lower triangular: element [1, 2] is 3"],
    ["cholesky_factor_cov[2]", [[1, 0], [0, -1]], "diagonal element 2 is -1"],
    ["cholesky_factor_corr[2]", [[1, 0], [1, 1]], "row 2 of x is not a unit vector"],
  ])("%s %j", async (type, x, message) => {
    await expect(bind(`data { ${type} x; }`, { x })).rejects.toThrow(message);
  });
});

test.each([
  ["parameters { simplex[0] x; }", "must be at least 1"],
  ["parameters { unit_vector[1] x; }", "must be at least 2"],
  ["parameters { cholesky_factor_cov[2, 3] x; }", "cannot have 3 columns"],
  ["transformed data { matrix[3, 3] x = cov_matrix_constrain([1, 2]', 3); }", "the size needed is 6"],
  ["transformed data { real x = lower_bound_unconstrain(1, 2); }", "must be from 2 to Infinity"],
  [
    "transformed data { matrix[1, 1] x = sum_to_zero_unconstrain([[1, 1], [-1, -1]]); }",
    "row 1 of the matrix sums to 2",
  ],
])("%s is an error", async (source, message) => {
  await expect(bind(source)).rejects.toThrow(message);
});

test("matrices of no rows have no unconstrained values", async () => {
  const types = ["cov_matrix", "corr_matrix", "cholesky_factor_cov", "cholesky_factor_corr", "positive_ordered"];
  const model = await bind(`data { int K; } parameters { ${types.map((type, k) => `${type}[K] x${k};`).join(" ")} }`, {
    K: 0,
  });
  expect(computeGradient(model, [])).toEqual({ lp: 0, gradient: [] });
});

test("extreme unconstrained values do not lose precision", async () => {
  const model = await bind("parameters { cholesky_factor_corr[2] L; simplex[2] p; }");
  const q = [30, 2000];
  expect(computeOutputs(model, q)["L.2.2"] * Math.cosh(30)).toBeCloseTo(1, 12);
  expect(computeOutputs(model, q)).toMatchObject({ "p.1": 1, "p.2": 0 });
  expectClose(computeGradient(model, q).gradient, [-2, -Math.SQRT2], 1e-12);
});
