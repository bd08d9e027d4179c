import { describe, expect, test } from "vitest";
import { ProgramError, Rejection } from "../../src/support/errors.js";
import { bind, computeGradient, computeOutputs, expectClose, expectConsistent } from "../stan.js";

// `zero` is data, so sizes that mention it are not known to the compiler.
const bindProgram = (block: string) => bind(`data { int zero; } ${block}`, { zero: 0 });

async function generateValues(declarations: string) {
  return Object.values(computeOutputs(await bindProgram(`generated quantities { ${declarations} }`)));
}

describe.each([
  {
    kind: ProgramError,
    cases: [
      ["[[1, 2]] * [1, 2, 3]'", "columns of the left side is 2, but the number of rows of the right side is 3"],
      ["inverse([[1, 2]])", "inverse: the matrix has 1 rows and 2 columns, but must be square"],
      ["[[1, 2], [3, 4]] \\ [1, 2, 3]'", "columns of the divisor is 2, but the number of rows of the dividend is 3"],
      ["[1, 2, 3] / [[1, 2], [3, 4]]", "columns of the dividend is 3, but the number of rows of the divisor is 2"],
      ["quad_form([[1]], [1, 2]')", "quad_form: the number of columns of A is 1, but the number of rows of B is 2"],
      ["quad_form_diag([[1]], [1, 2])", "rows of the matrix is 1, but the size of the vector is 2"],
      ["trace_dot([[1, 2]], [[1, 2]])", "trace_dot: the number of columns of A is 2"],
      ["matrix_exp_multiply([[1]], [[1], [2]])", "the number of rows of B is 2"],
      ["gp_exp_quad_cov({[1, 2]'}, 1, {1.0})", "the number of length scales is 1, but x's vectors have size 2"],
      ["gp_matern32_cov({[1, 2]'}, {[1]'}, 1, 1)", "x2's vectors have size 1, but x1's vectors have size 2"],
      ["csr_to_dense_matrix(1, 2, [5]', {3}, {1, 2})", "v[1] is 3, but must be from 1 to 2"],
      ["csr_to_dense_matrix(2, 2, [5]', {1}, {1, zero + 9, 2})", "u[2] is 9, but must be from 1 to 2"],
      ["csr_matrix_times_vector(1, 1, [5]', {0}, {1, 2}, [1]')", "v[1] is 0, but must be from 1 to 1"],
      ["csr_matrix_times_vector(1, 1, [5]', {1}, {zero, 2}, [1]')", "u[1] is 0"],
      ["csr_matrix_times_vector(zero + 2, 1, [5]', {1}, {1, 2}, [1]')", "the size of u is 2, but m + 1 is 3"],
      ["csr_matrix_times_vector(1, 2, [5]', {1}, {1, 2}, [1]')", "the size of b is 1, but n is 2"],
    ],
  },
  {
    kind: Rejection,
    cases: [
      ["cholesky_decompose([[2, 1], [0, 2]])", "not symmetric: element [1, 2] is 1, but element [2, 1] is 0"],
      ["cholesky_decompose([[1, 1], [1, 1]])", "cholesky_decompose: the matrix is not positive definite"],
      ["cholesky_decompose([[not_a_number()]])", "not positive definite"],
      ["cholesky_decompose(add_diag(rep_matrix(1, zero + 9, zero + 9), x - 0.1))", "not positive definite"],
      ["inverse_spd([[1, 2], [2, 1]])", "inverse_spd: the matrix is not positive definite"],
      ["log_determinant_spd([[-1]])", "not positive definite"],
      ["mdivide_left_spd([[0]], [1]')", "the divisor is not positive definite"],
      ["chol2inv([[1, 3], [0, 1]])", "L is not lower triangular: element [1, 2] is 3"],
      ["eigenvalues_sym([[1, 2], [3, 4]])", "eigenvalues_sym: the matrix is not symmetric"],
      ["quad_form_sym([[1, 2], [3, 4]], [1, 1]')", "A is not symmetric"],
      ["matrix_power([[1]], zero - 1)", "the power is -1, but must be at least 0"],
      ["matrix_power([[1, 1], [1 / x, 1]], 2)", "A[2, 1] is Infinity, but must be finite"],
      ["gp_exp_quad_cov({1.0}, x, 1)", "gp_exp_quad_cov: magnitude is 0, but must be positive"],
      ["gp_matern52_cov({[1, 2]'}, 1, {1, x})", "length scale[2] is 0, but must be positive and finite"],
      ["gp_periodic_cov({1.0}, 1, 1, -2)", "period is -2"],
      ["gp_exponential_cov({1.0}, {1, x / x}, 1, 1)", "x2[2] is NaN, but must be a number"],
      ["gp_dot_prod_cov({1.0}, -1)", "sigma is -1"],
    ],
  },
])("$kind.name", ({ kind, cases }) => {
  test.each(cases)("%s", async (text, message) => {
    const model = await bindProgram(`parameters { real x; } model { target += ${text}; }`);
    expect(() => model.logDensity([0])).toThrow(kind);
    expect(() => model.logDensity([0])).toThrow(message);
  });
});

test.each(["0", "zero"])("matrices of size %s", async (zeroSize) => {
  const [empty, wide, tall] = [`${zeroSize}, ${zeroSize}`, `${zeroSize}, 2`, `2, ${zeroSize}`].map(
    (sizes) => `rep_matrix(x, ${sizes})`,
  );
  const emptyInputFunctions =
    `cholesky_decompose inverse inverse_spd chol2inv matrix_exp generalized_inverse eigenvectors_sym
    eigenvalues_sym svd_U singular_values qr_Q qr_thin_R crossprod csr_extract_w`.split(/\s+/);
  const counts = [
    ...emptyInputFunctions.map((name) => `num_elements(${name}(${empty}))`),
    `num_elements(${empty} \\ ${wide}) + num_elements(mdivide_right_spd(${tall}, ${empty}))`,
    `num_elements(svd_V(${wide})) + num_elements(qr_thin_Q(${tall})) + num_elements(matrix_power(${empty}, 3))`,
    `num_elements(gp_exp_quad_cov(rep_array([x]', ${zeroSize}), 1, {1.0, 2}))`,
    `log_determinant(${empty}) + log_determinant_spd(${empty}) + trace_quad_form(${empty}, ${wide})`,
    `determinant(${empty}) - 1`,
    `sum(${tall} * ${wide} + 1) + sum(tcrossprod(${tall}) + 1) - 8`,
  ];
  const model = await bindProgram(`parameters { real x; } model { target += ${counts.join(" + ")}; }`);
  expect(computeGradient(model, [1])).toEqual({ lp: 0, gradient: [0] });
});

test("a singular matrix has determinant 0, and its cofactors as the derivative", async () => {
  const model = await bindProgram("parameters { matrix[3, 3] A; } model { target += determinant(A); }");
  const { lp, gradient } = computeGradient(model, [1, 2, 1, 2, 4, 0, 3, 6, 1]);
  expectClose([lp, ...gradient], [0, 4, -2, 0, 4, -2, 0, -4, 2, 0], 1e-14);
});

test("the generalized inverse of a matrix of low rank", async () => {
  const values = await generateValues(`matrix[2, 3] X = generalized_inverse([1, 2, 3]' * [1, 2]);
    matrix[1, 2] Z = generalized_inverse([[0], [0]]);`);
  expectClose(values, [...[1, 2, 2, 4, 3, 6].map((x) => x / 70), 0, 0], 1e-14);
  const source = "parameters { vector[3] a; row_vector[3] b; } model { target += sin(generalized_inverse(a * b)); }";
  await expectConsistent(source, {}, [1, 2, -1, 0.5, 1, 2]);
});

test("decompositions are accurate at extreme scales, and give NaN for non-finite input", async () => {
  const values = await generateValues(`vector[2] large = eigenvalues_sym(1e200 * [[2, 1], [1, 2]]) / 1e200;
    vector[2] small = singular_values(1e-200 * [[3, 0], [4, 5], [0, 0]]) / 1e-200;
    vector[2] a = eigenvalues_sym([[not_a_number(), 0], [0, 1]]);
    vector[1] b = singular_values([[positive_infinity(), 1]]);
    matrix[1, 1] c = matrix_exp([[not_a_number()]]);`);
  expectClose(values, [1, 3, Math.sqrt(45), Math.sqrt(5), NaN, NaN, NaN, NaN], 1e-14);
});

test("the exponential of a stiff matrix", async () => {
  const values = await generateValues("matrix[2, 2] E = matrix_exp([[-1000, 0], [1000, -0.5]]);");
  expectClose(values, [0, (1000 / 999.5) * Math.exp(-0.5), 0, Math.exp(-0.5)], 1e-13);
});

test("repeated eigenvalues leave the derivative of their sum finite", async () => {
  const model = await bindProgram(`parameters { real x; } model { target += eigendecompose_sym([[x, 0], [0, x]]).2; }`);
  expect(computeGradient(model, [2])).toEqual({ lp: 4, gradient: [2] });
});

test.each([
  ["QR of a triangular matrix", "target += sin(qr_Q([[1, 2], [x - 0.5, 3], [0, 0]]));"],
  ["repeated points", "target += gp_matern32_cov({[1, 2]', [1, 2]', [0, 1]'}, 1, {x, 2});"],
  ["a matrix times itself", "matrix[n, n] A = add_diag(rep_matrix(x, n, n), 1); A[1, 2] = 2; A = A * A; target += A;"],
  [
    "a state that is overwritten in a loop",
    `matrix[n, n] P = x * identity_matrix(n);
     vector[n] m = linspaced_vector(n, 0, 1);
     for (t in 1:3) {
       matrix[n, n] S = add_diag(P + m * m', x);
       m = mdivide_left_spd(S, m) + S \\ (P * m);
       P = quad_form_sym(inverse_spd(S), P) + tcrossprod(cholesky_decompose(S));
       target += dot_self(m) + log_determinant(P);
     }`,
  ],
])("the derivative with %s", async (_, statements) => {
  await expectConsistent(`data { int n; } parameters { real x; } model { ${statements} }`, { n: 5 }, [0.5]);
});
