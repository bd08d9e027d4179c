// Expressions that call every container function, and the Stan program that evaluates one.

export const SIZES = { N: 5, K: 3 };

export const DATA = {
  ints: [4, -2, 7, 4, 0],
  grid: [
    [1, 2, 3],
    [-4, 5, 6],
  ],
  sample: [2.5, -1.75, 0.5, 9.25, 0.5],
  none: 0,
};

const PARAMETERS = `
  real s;
  vector[N] v;
  row_vector[N] r;
  vector[K] u;
  array[N] real a;
  matrix[N, K] M;
  matrix[K, K] S;
  array[2] vector[K] vs;
  array[2] row_vector[K] rs;
  array[2, K] real aa;
  array[2] matrix[2, K] Ms;`;

const DENSE = ["v", "r", "M", "a", "exp(v) - s", "M'", "M[2:4, 2:3]", "M[2]"];
const SEQUENCES = ["v", "r", "a", "M[2]", "v .* r'"];
const COMPLEX_MATRIX = "to_complex(S, exp(S))";
const COMPLEX_VECTOR = "to_complex(v, r')";

const createCalls = (names: string, argumentLists: string[]) =>
  names.split(" ").flatMap((name) => argumentLists.map((args) => `${name}(${args})`));
const splitArgumentLists = (lists: string) => lists.split(";").map((list) => list.trim());

export const CASES = [
  ...createCalls("size dims", ["s", "v", "r", "M", "vs", "rs", "Ms", "grid", "rep_array(u, 2, none)"]),
  ...createCalls("num_elements", ["r", "M", "Ms", "grid", COMPLEX_MATRIX]),
  ...createCalls("rows cols", ["v", "r", "M", COMPLEX_VECTOR]),

  ...createCalls(
    "head tail",
    splitArgumentLists(`v, 2; r, N; a, none; ints, 3; vs, 1; Ms, 1; exp(v), 4; ${COMPLEX_VECTOR}, 2`),
  ),
  ...createCalls(
    "segment",
    splitArgumentLists("v, 2, 3; r, N, 1; a, 1, N; ints, 2, 2; rs, 2, 1; v, 2, none; M[3], 2, 2"),
  ),
  ...createCalls("reverse", [...SEQUENCES, "ints", "Ms", "reverse(v)[2:4]", "v[1:none]", COMPLEX_VECTOR]),
  ...createCalls("row col", ["M, 2", "M', 3", "exp(M), 1", `${COMPLEX_MATRIX}, 2`]),
  ...createCalls("sub_row sub_col", ["M, 2, 1, 3", "exp(M'), 1, 2, 2"]),
  ...createCalls("block", ["M, 2, 2, 3, 2", "M', 1, 3, 3, 2", `${COMPLEX_MATRIX}, 2, 1, 2, 2`]),
  ...createCalls("diagonal", ["M", "M'", "exp(S)", COMPLEX_MATRIX]),

  ...createCalls(
    "rep_array",
    splitArgumentLists("s, 3; 2, 2, K; s, 1, 2, K; u, 2; exp(r), 2; S, 2; a, 2; aa, 2; s, none"),
  ),
  ...createCalls("rep_vector rep_row_vector", ["s, N", "2, K", "to_complex(s, a[1]), 2"]),
  ...createCalls("rep_matrix", splitArgumentLists(`s, N, K; v, K; r, K; exp(v), 2; M[2], 4; ${COMPLEX_VECTOR}, 2`)),
  ...createCalls("zeros_array zeros_int_array zeros_vector zeros_row_vector identity_matrix uniform_simplex", ["K"]),
  ...createCalls("ones_array ones_int_array ones_vector ones_row_vector", ["N"]),
  ...createCalls("one_hot_array one_hot_int_array one_hot_vector one_hot_row_vector", ["N, 2"]),
  ...createCalls(
    "linspaced_array linspaced_vector linspaced_row_vector",
    splitArgumentLists("N, -1, 2.5; K, -7, 0.1; 1, 2, 3; none, 1, 2"),
  ),
  ...createCalls(
    "linspaced_int_array",
    splitArgumentLists("N, 1, N; N, 2, 17; N, 1, 2; 8, 1, 3; 7, -1, 3; 1, 2, 9; K, 4, 4; 10, 0, 3"),
  ),
  ...createCalls("diag_matrix", ["u", "exp(v)", COMPLEX_VECTOR]),

  ...createCalls(
    "append_row",
    splitArgumentLists(`v, u; s, v; v, 1; M, S; M, u'; u', S; r, exp(r); ${COMPLEX_VECTOR}, to_complex(s, 1)`),
  ),
  ...createCalls("append_col", splitArgumentLists("r, u'; s, r; r, 0; M', S; M, v; v, M; v, exp(v); M[, 1:none], v")),
  ...createCalls(
    "append_array",
    splitArgumentLists("a, a[2:3]; ints, {1, 2}; ints, a; vs, {u}; Ms, Ms; rep_array(v, none), vs; grid, grid"),
  ),
  ...createCalls("to_vector to_row_vector", [...DENSE, "ints", "exp(M)", COMPLEX_MATRIX]),
  ...createCalls("to_array_1d", [
    "v",
    "r",
    "M",
    "M'",
    "a",
    "aa",
    "grid",
    "aa[, 2:3]",
    "rep_array(aa, 2)",
    COMPLEX_MATRIX,
  ]),
  ...createCalls("to_array_2d", ["M", "exp(M')"]),
  ...createCalls(
    "to_matrix",
    splitArgumentLists("v; r; M; aa; grid; rs; M, K, N; M, K, N, 0; M', N, K, 1; M, K, N, none; r, 1, N"),
  ),
  ...createCalls(
    "to_matrix",
    splitArgumentLists("a[2:5], 2, 2; to_array_1d(aa), 2, K, 0; to_array_1d(grid), K, 2; exp(to_vector(M)), K, N"),
  ),
  "to_vector(to_matrix(aa))",
  "to_array_1d(to_array_2d(M))",
  ...createCalls("symmetrize_from_lower_tri", ["S", "exp(S')", COMPLEX_MATRIX]),

  // CmdStan's gradient of `variance` takes a block of a matrix to be contiguous.
  ...createCalls("sum prod min max mean variance sd log_sum_exp", DENSE).filter(
    (text) => text !== "variance(M[2:4, 2:3])",
  ),
  ...createCalls("sum prod min max", ["ints", "ints[1:3]"]),
  ...createCalls("sum prod", ["v[1:none]", "ints[1:none]"]),
  ...createCalls("mean variance sd log_sum_exp", ["ints", "v[2:2]", "[s, a[1]]"]),
  ...createCalls("min max", ["N, K"]),
  "log_sum_exp(1000 * v)",
  "log_sum_exp(append_row(v, negative_infinity()))",
  ...createCalls("trace", ["S", "exp(S)", COMPLEX_MATRIX]),
  ...createCalls("norm1 norm2 cumulative_sum sort_asc sort_desc", SEQUENCES),
  // CmdStan crashes or is wrong where the argument is not a variable.
  ...createCalls("sort_indices_asc sort_indices_desc", ["v", "r", "a"]),
  ...createCalls("cumulative_sum sort_asc sort_desc sort_indices_asc sort_indices_desc abs", ["ints", "ints[1:none]"]),
  ...createCalls("rank", ["v, 2", "r, N", "a, 1", "ints, 4"]),
  ...createCalls(
    "quantile",
    splitArgumentLists("sample, 0.3; to_vector(sample), 1; to_row_vector(sample), {0, 0.5, 0.9}; sample[2:2], 0.4"),
  ),
  ...createCalls("to_int", ["sample", "sample[2]", "{sample, sample}"]),
  "abs(grid)",
  ...createCalls("softmax log_softmax", ["v", "1000 * u", "M[2]'", "v[2:2]"]),
  ...createCalls(
    "log_mix",
    splitArgumentLists("softmax(v), r; inv_logit(a), v; softmax(u), vs; softmax(u)', rs; [0, 0.4, 0.6], u"),
  ),

  ...createCalls("dot_product", ["v, r", "r, v", "v, v", "a, exp(a)", "v[1:none], u[1:none]"]),
  ...createCalls("dot_self", ["v", "exp(r)"]),
  ...createCalls("distance squared_distance", ["v, r", "r, exp(r)", "v, v"]),
  "squared_distance(s, a[1])",
  ...createCalls("rows_dot_product columns_dot_product", ["M, exp(M)", "S, S'"]),
  ...createCalls("rows_dot_self columns_dot_self", ["M", "M'"]),
  ...["rows_dot_product(v, r')", "columns_dot_product(r, v')", "rows_dot_self(v)", "columns_dot_self(r)"],
  ...createCalls("sum", [
    "rows_dot_product(r, v')",
    "columns_dot_product(v, r')",
    "rows_dot_self(r)",
    "columns_dot_self(v)",
  ]),
  ...createCalls("diag_pre_multiply", ["v, M", "exp(r), M"]),
  ...createCalls("diag_post_multiply", ["M, u", "M', r"]),
  ...createCalls("add_diag", ["S, s", "M, u", "M', u'", "exp(S), 1"]),

  ...createCalls("choose falling_factorial rising_factorial", ["abs(ints), 2", "9, abs(ints)", "N, K"]),
  ...createCalls("log_sum_exp", ["v, s", "vs, {u, u}", "M, exp(M)"]),
  ...createCalls("fma", ["M, s, M", "s, a[1], r"]),
  ...createCalls("ldexp", ["aa, grid", "v, ints", "s, grid"]),
  ...createCalls("pow", ["ints, 2", "exp(vs), s"]),

  ...createCalls("add subtract elt_multiply elt_divide", ["N, K", "s, a[1]", "v, r'", "M, exp(M)"]),
  ...createCalls("add subtract elt_divide multiply", ["s, r", "M, s"]),
  ...createCalls("multiply divide", ["-N, K", "v, s"]),
  ...createCalls("modulus logical_and logical_or", ["-N, K", "none, K"]),
  ...createCalls("logical_eq logical_neq logical_lt logical_lte logical_gt logical_gte", ["N, K", "s, s", "s, 2"]),
  ...createCalls("logical_negation", ["N", "none"]),
  ...createCalls("minus plus transpose", ["v", "M"]),
  ...createCalls("is_nan is_inf", ["s", "not_a_number()", "positive_infinity()"]),
];

const DIGEST_TYPES = ["vector", "row_vector", "matrix", "complex_vector", "complex_row_vector", "complex_matrix"];
const ARRAYS = ["[] real", "[,] real", "[,,] real", "[] complex", "[] vector", "[] row_vector", "[] matrix"];

/** `digest` folds a value into one number that depends on its sizes, and on each element and its position. */
function createDigestFunctions(types: string[]) {
  const defineContainerDigest = (type: string) => `
  real digest(${type} x) {
    real total = 0.5;
    for (k in 1:${type.startsWith("array") || type.endsWith("vector") ? "size" : "rows"}(x))
      total += ${type.length} * 0.01 + cos(k * ${1 + type.length / 7}) * digest(x[k]);
    return total;
  }`;
  return `
  real digest(real x) { return x; }
  real digest(complex x) { return get_real(x) + 0.3 * get_imag(x); }${types.map(defineContainerDigest).join("")}`;
}

export function createProgram(model: string) {
  return `functions {${createDigestFunctions([...DIGEST_TYPES, ...ARRAYS.map((type) => `array${type}`)])}
}
data {
  int N; int K;
  array[N] int ints;
  array[2, K] int grid;
  array[N] real sample;
  int none;
  int chosen;
}
parameters {${PARAMETERS}
}
model {
${model}
}
`;
}
