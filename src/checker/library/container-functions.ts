// Signatures of the functions that build, reshape and reduce containers, and of linear algebra and transforms.
import { addComplexPatterns, appendSuffixes, type SignatureFamily } from "./notation.js";

const getConstrainNames = (names: string): string => appendSuffixes(names, "constrain jacobian");
const getTransformNames = (names: string): string => appendSuffixes(names, "constrain jacobian unconstrain");

const createKernelPatterns = (scales: string): string[] => [
  `real[]|vector[], ${scales} => matrix`,
  `T, T, ${scales} => matrix for real[]|vector[]`,
];

export const CONTAINER_SIGNATURES: readonly SignatureFamily[] = [
  // Sizes and slices
  ["size", "any[*] => int"],
  ["dims", "any[*] => int[]"],
  ["num_elements", "dense|complex_dense|any[][*] => int"],
  ["rows cols", ...addComplexPatterns("dense => int")],
  ["head tail", ...addComplexPatterns("T, int => T for vector|row_vector"), "T, int => T for any[][*]"],
  ["segment", ...addComplexPatterns("T, int, int => T for vector|row_vector"), "T, int, int => T for any[][*]"],
  ["reverse", ...addComplexPatterns("T => T for vector|row_vector"), "T => T for any[][*]"],
  ["col", ...addComplexPatterns("matrix, int => vector")],
  ["row", ...addComplexPatterns("matrix, int => row_vector")],
  ["sub_col", ...addComplexPatterns("matrix, int, int, int => vector")],
  ["sub_row", ...addComplexPatterns("matrix, int, int, int => row_vector")],
  ["block", ...addComplexPatterns("matrix, int, int, int, int => matrix")],
  ["diagonal eigenvalues_sym", ...addComplexPatterns("matrix => vector")],

  // Construction
  [
    "rep_array",
    ...["T, int => T[]", "T, int, int => T[][]", "T, int, int, int => T[][][]"].map((form) => `${form} for any[*]`),
  ],
  ["rep_vector", ...addComplexPatterns("real, int => vector")],
  ["rep_row_vector", ...addComplexPatterns("real, int => row_vector")],
  ["rep_matrix", ...addComplexPatterns("real, int, int => matrix", "vector|row_vector, int => matrix")],
  ["ones_array zeros_array", "int => real[]"],
  ["ones_int_array zeros_int_array", "int => int[]"],
  ["ones_vector zeros_vector uniform_simplex", "int => vector"],
  ["ones_row_vector zeros_row_vector", "int => row_vector"],
  ["identity_matrix", "int => matrix"],
  ["one_hot_array", "int, int => real[]"],
  ["one_hot_int_array", "int, int => int[]"],
  ["one_hot_vector", "int, int => vector"],
  ["one_hot_row_vector", "int, int => row_vector"],
  ["linspaced_array", "int, data real, data real => real[]"],
  ["linspaced_int_array", "int, int, int => int[]"],
  ["linspaced_vector", "int, data real, data real => vector"],
  ["linspaced_row_vector", "int, data real, data real => row_vector"],
  ["diag_matrix", ...addComplexPatterns("vector => matrix")],
  ["append_array", "T, T => T for any[][*]"],
  [
    "append_col",
    ...addComplexPatterns("matrix|vector, matrix|vector => matrix"),
    ...addComplexPatterns("real|row_vector, row_vector => row_vector", "row_vector, real => row_vector"),
  ],
  [
    "append_row",
    ...addComplexPatterns("matrix|row_vector, matrix|row_vector => matrix"),
    ...addComplexPatterns("real|vector, vector => vector", "vector, real => vector"),
  ],

  // Reshaping
  ["transpose", ...addComplexPatterns("vector => row_vector", "row_vector => vector", "matrix => matrix")],
  ["to_vector", ...addComplexPatterns("dense|real[] => vector")],
  ["to_row_vector", ...addComplexPatterns("dense|real[] => row_vector")],
  [
    "to_matrix",
    ...addComplexPatterns("dense|real[][]|vector[]|row_vector[] => matrix"),
    ...addComplexPatterns("dense|real[], int, int => matrix", "dense|real[], int, int, int => matrix"),
  ],
  ["to_array_1d", "int[][*] => int[]", "real[][*] => real[]", ...addComplexPatterns("dense => real[]")],
  ["to_array_2d", ...addComplexPatterns("matrix => real[][]")],
  ["to_vector_array", ...addComplexPatterns("matrix => vector[]")],
  ["to_row_vector_array", ...addComplexPatterns("matrix => row_vector[]")],

  // Reductions and order
  ["sum prod min max", "int[] => int"],
  ["sum prod", ...addComplexPatterns("dense|real[] => real")],
  ["min max mean sd variance log_sum_exp", "dense|real[] => real"],
  ["norm1 norm2", "sequence => real"],
  ["log_mix", "sequence, real[]|vectors => real"],
  ["quantile", "data sequence, data T => T for real|real[]"],
  ["cumulative_sum", "int[] => int[]", ...addComplexPatterns("T => T for real[]|vector|row_vector")],
  ["softmax log_softmax", "T => T for vectors"],
  ["sort_asc sort_desc", "T => T for int[]|sequence"],
  ["sort_indices_asc sort_indices_desc", "int[]|sequence => int[]"],
  ["rank", "int[]|sequence, int => int"],

  // Products
  ["dot_product", ...addComplexPatterns("vector|row_vector, vector|row_vector => real", "real[], real[] => real")],
  ["dot_self", ...addComplexPatterns("vector|row_vector => real")],
  ["distance squared_distance", "vector|row_vector, vector|row_vector => real"],
  ["squared_distance", "real, real => real"],
  ["columns_dot_product", ...addComplexPatterns("T, T => row_vector for dense")],
  ["rows_dot_product", ...addComplexPatterns("T, T => vector for dense")],
  ["columns_dot_self", ...addComplexPatterns("dense => row_vector")],
  ["rows_dot_self", ...addComplexPatterns("dense => vector")],
  ["add_diag", ...addComplexPatterns("matrix, real|vector|row_vector => matrix")],
  ["diag_pre_multiply", ...addComplexPatterns("vector|row_vector, matrix => matrix")],
  ["diag_post_multiply", ...addComplexPatterns("matrix, vector|row_vector => matrix")],
  ["quad_form quad_form_sym", "matrix, matrix => matrix", "matrix, vector => real"],
  ["quad_form_diag", "matrix, vector|row_vector => matrix"],
  ["trace", ...addComplexPatterns("matrix => real")],
  ["trace_dot", "matrix, matrix => real"],
  ["trace_quad_form", "matrix, matrix|vector => real"],
  ["trace_gen_quad_form", "matrix, matrix, matrix => real"],

  // Solves and decompositions
  [
    `chol2inv cholesky_decompose crossprod tcrossprod generalized_inverse inverse inverse_spd matrix_exp
     multiply_lower_tri_self_transpose qr_Q qr_R qr_thin_Q qr_thin_R`,
    "matrix => matrix",
  ],
  ["determinant log_determinant log_determinant_spd", "matrix => real"],
  ["mdivide_left mdivide_left_spd mdivide_left_tri_low", "matrix, T => T for vector|matrix"],
  ["mdivide_right_spd mdivide_right_tri_low", "T, matrix => T for row_vector|matrix"],
  ["mdivide_right", ...addComplexPatterns("T, matrix => T for row_vector|matrix")],
  ["matrix_power", "matrix, int => matrix"],
  ["matrix_exp_multiply", "matrix, matrix => matrix"],
  ["scale_matrix_exp_multiply", "real, matrix, matrix => matrix"],
  ["qr qr_thin", "matrix => (matrix, matrix)"],
  ["eigenvectors_sym svd_U svd_V symmetrize_from_lower_tri", ...addComplexPatterns("matrix => matrix")],
  ["eigendecompose_sym", ...addComplexPatterns("matrix => (matrix, vector)")],
  ["singular_values", "matrix|complex_matrix => vector"],
  ["svd", "T => (T, vector, T) for matrix|complex_matrix"],
  ["eigenvalues", "matrix|complex_matrix => complex_vector"],
  ["eigenvectors complex_schur_decompose_t complex_schur_decompose_u", "matrix|complex_matrix => complex_matrix"],
  ["eigendecompose", "matrix|complex_matrix => (complex_matrix, complex_vector)"],
  ["complex_schur_decompose", "matrix|complex_matrix => (complex_matrix, complex_matrix)"],
  ["fft inv_fft", "complex_vector => complex_vector"],
  ["fft2 inv_fft2", "complex_matrix => complex_matrix"],

  // Sparse matrices
  ["csr_extract", "matrix => (vector, int[], int[])"],
  ["csr_extract_w", "matrix => vector"],
  ["csr_extract_u csr_extract_v", "matrix => int[]"],
  ["csr_to_dense_matrix", "int, int, vector, int[], int[] => matrix"],
  ["csr_matrix_times_vector", "int, int, vector, int[], int[], vector => vector"],

  // Covariance functions
  ["gp_dot_prod_cov", ...createKernelPatterns("real")],
  ["gp_periodic_cov", ...createKernelPatterns("real, real, real")],
  [
    "gp_exp_quad_cov gp_exponential_cov gp_matern32_cov gp_matern52_cov",
    ...createKernelPatterns("real, real"),
    "vector[], real, real[] => matrix",
    "vector[], vector[], real, real[] => matrix",
  ],

  // Constraining transforms
  [getTransformNames("lower_bound upper_bound"), "T, real|T => T for numeric[*]"],
  [getTransformNames("lower_upper_bound offset_multiplier"), "T, real|T, real|T => T for numeric[*]"],
  [getTransformNames("ordered positive_ordered simplex unit_vector sum_to_zero"), "T => T for vector[*]"],
  [getTransformNames("stochastic_column stochastic_row sum_to_zero"), "T => T for matrix[*]"],
  [getConstrainNames("cholesky_factor_corr corr_matrix cov_matrix"), "T, int => T:matrix for vector[*]"],
  [getConstrainNames("cholesky_factor_cov"), "T, int, int => T:matrix for vector[*]"],
  [
    appendSuffixes("cholesky_factor_corr cholesky_factor_cov corr_matrix cov_matrix", "unconstrain"),
    "T => T:vector for matrix[*]",
  ],

  ["generate_laplace_options", "int|vector => (vector, real, int, int, int, int)"],
];
