// Expressions that call every function of linear algebra, and the Stan program that evaluates one.

export interface Sizes {
  N: number;
  K: number;
}

/** Together, these sizes give every remainder of the BLAS kernels' tile and panel sizes. */
export const SIZES: Sizes[] = [
  { N: 4, K: 3 },
  { N: 2, K: 1 },
  { N: 11, K: 6 },
  { N: 13, K: 8 },
];

// In the expressions, these words stand for a general matrix, a positive definite one and a triangular one. The last has
// values above its diagonal, which must be ignored.
const SHORTHANDS = { GENERAL: "(A + F)", DEFINITE: "add_diag(A + A', N)", LOWER: "add_diag(A, 2)" };

const createCalls = (names: string, lists: string) =>
  names.split(" ").flatMap((name) => lists.split(";").map((list) => `${name}(${list.trim()})`));
const createTupleElementCalls = (name: string, argument: string, count: number) =>
  Array.from({ length: count }, (_, k) => `${name}(${argument}).${k + 1}`);

export const CASES = [
  ...["M * u", "X * u", "M' * v", "X' * v", "v' * M", "u' * M'", "v' * X", "v * u'", "v' * v", "A * A[2]'"],
  ...["A * M", "A' * M", "M * M'", "M' * A'", "A * A", "F * A", "A * X", "exp(M) * exp(u)", "A[2:N, 1:K] * u"],
  ...createCalls("crossprod tcrossprod multiply_lower_tri_self_transpose", "M; M'; A"),
  ...createCalls("quad_form trace_quad_form", "A, M; A, v; F, v"),
  ...createCalls("quad_form_sym", "DEFINITE, M; DEFINITE, v"),
  ...createCalls("quad_form_diag", "A, v; A, v'"),
  "trace_gen_quad_form(A[1:K, 1:K], A, M)",
  "trace_dot(M, exp(M'))",

  ...["GENERAL \\ v", "GENERAL \\ M", "F \\ v", "v' / GENERAL", "M' / GENERAL", "GENERAL \\ X"],
  ...createCalls("mdivide_left", "GENERAL', v"),
  ...createCalls("mdivide_right", "M', GENERAL'"),
  ...createCalls("mdivide_left_spd", "DEFINITE, v; DEFINITE, M"),
  ...createCalls("mdivide_right_spd", "v', DEFINITE; M', DEFINITE"),
  ...createCalls("mdivide_left_tri_low", "LOWER, v; LOWER, M; LOWER, X; add_diag(F, 9), M"),
  ...createCalls("mdivide_right_tri_low", "v', LOWER; M', LOWER"),
  ...createCalls("inverse determinant log_determinant", "GENERAL"),
  ...createCalls("cholesky_decompose inverse_spd log_determinant_spd", "DEFINITE"),
  "chol2inv(cholesky_decompose(DEFINITE))",
  ...createCalls("generalized_inverse", "GENERAL; M + X; to_matrix(M + X, K, N)"),

  ...createCalls("matrix_exp", "A; 0.001 * A; 40 * (A - A'); A[1:K, 1:K]"),
  "matrix_exp_multiply(A, M)",
  "scale_matrix_exp_multiply(s, A, M)",
  ...createCalls("matrix_power", "A, 0; A, 1; A, 2; A, K; A, N"),

  ...createCalls("eigenvalues_sym eigenvectors_sym", "A + A'"),
  ...createTupleElementCalls("eigendecompose_sym", "crossprod(M + X)", 2),
  ...createCalls("singular_values svd_U svd_V", "A; M; M'"),
  ...createTupleElementCalls("svd", "M + X", 3),
  ...createCalls("qr_Q qr_R qr_thin_Q qr_thin_R", "A; M; M'"),
  ...createTupleElementCalls("qr", "M + X", 2),
  ...createTupleElementCalls("qr_thin", "M + X", 2),

  ...createCalls("csr_extract_w", "M .* pattern"),
  ...createCalls("csr_extract_v csr_extract_u", "pattern"),
  ...createTupleElementCalls("csr_extract", "pattern", 3),
  "csr_to_dense_matrix(N, K, to_vector(M)[1:size(columns)], columns, starts)",
  "csr_matrix_times_vector(N, K, to_vector(M)[1:size(columns)], columns, starts, u)",
  "csr_matrix_times_vector(N, K, nonzeros, columns, starts, u)",

  ...createCalls(
    "gp_exp_quad_cov gp_exponential_cov gp_matern32_cov gp_matern52_cov",
    `times, exp(s), exp(u[1]); xs, exp(s), exp(u[1]); xs, ys, exp(s), exp(u[1]);
     to_array_1d(v), to_array_1d(u), exp(s), 0.7; xs, exp(s), to_array_1d(exp(u)); xs, ys, 2, to_array_1d(exp(u))`,
  ),
  ...createCalls(
    "gp_periodic_cov",
    `times, exp(s), exp(u[1]), exp(v[1]); xs, 2, exp(s), 3; xs, ys, exp(s), 0.7, exp(u[1]);
     to_array_1d(v), to_array_1d(u), exp(s), 0.7, 3`,
  ),
  ...createCalls(
    "gp_dot_prod_cov",
    "to_array_1d(v), exp(s); xs, exp(s); xs, ys, 2; to_array_1d(v), to_array_1d(u), exp(s)",
  ),
];

/** `digest` folds a value into one number that depends on its sizes, and on each element and its position. */
export function createProgram(model: string) {
  return `functions {
  real digest(real x, matrix W) { return x; }
  real digest(vector x, matrix W) { return rows(x) + dot_product(x, to_vector(W)[1:rows(x)]); }
  real digest(row_vector x, matrix W) { return 0.5 + digest(x', W); }
  real digest(array[] int x, matrix W) { return digest(to_vector(x), W); }
  real digest(matrix x, matrix W) { return rows(x) + 0.1 * cols(x) + sum(x .* W[1:rows(x), 1:cols(x)]); }
}
data {
  int N; int K;
  int chosen;
}
transformed data {
  matrix[N, N] W;
  matrix[N, N] F;
  matrix[N, K] X;
  matrix[N, K] pattern;
  array[N] real times;
  for (i in 1:N) {
    times[i] = 3 * sin(i);
    for (j in 1:N) {
      W[i, j] = cos(i * j + 2 * i);
      // Its large elements are off the diagonal, so that a solve must pivot.
      F[i, j] = 0.3 * sin(i + j * j) + 3 * (j == i % N + 1);
    }
    for (j in 1:K) {
      X[i, j] = sin(i * i + 3 * i * j);
      pattern[i, j] = (i != 3) * ((i + j * j) % 3);
    }
  }
  array[size(csr_extract_v(pattern))] int columns = csr_extract_v(pattern);
  array[N + 1] int starts = csr_extract_u(pattern);
  vector[size(columns)] nonzeros = csr_extract_w(pattern);
}
parameters {
  real s;
  vector[N] v;
  vector[K] u;
  matrix[N, N] A;
  matrix[N, K] M;
  array[N] vector[K] xs;
  array[2] vector[K] ys;
}
model {
${model.replace(/GENERAL|DEFINITE|LOWER/g, (word) => SHORTHANDS[word as keyof typeof SHORTHANDS])}
}
`;
}

export const formatStatement = (text: string) => `target += digest(${text}, W);`;

/** The density, and the gradient along three fixed directions, which keeps the stored references small. */
export function summarizeResult(lp: number, gradient: number[]) {
  const projectGradient = (frequency: number) =>
    gradient.reduce((sum, partial, k) => sum + partial * Math.cos(frequency * k * k + k), 0);
  return [lp, projectGradient(1), projectGradient(2), projectGradient(3)];
}
