// Signatures of arithmetic and elementwise functions. An int overload that returns reals is omitted, since promotion
// covers it.
import { addComplexPatterns, repeatType, type SignatureFamily } from "./notation.js";

/** Two containers of one type, or a container and a scalar. */
const createBroadcastPatterns = (scalar: string, types: string, result = "T"): string[] =>
  ["T, T", `T, ${scalar}`, `${scalar}, T`].map((args) => `${args} => ${result} for ${types}`);

const INT_FIRST_PATTERNS = ["int|T:int, T => T for numeric[*]", "T:int, real => T for real[*]"];
const INT_SECOND_PATTERNS = ["T, int|T:int => T for numeric[*]", "real, T:int => T for real[*]"];

export const SCALAR_SIGNATURES: readonly SignatureFamily[] = [
  ["e pi sqrt2 log2 log10 machine_precision not_a_number negative_infinity positive_infinity", "=> real"],

  [
    "add subtract elt_multiply elt_divide",
    "int, int => int",
    ...addComplexPatterns(...createBroadcastPatterns("real", "numeric")),
  ],
  ["multiply divide", "int, int => int", ...addComplexPatterns("T, real => T for numeric", "real, T => T for dense")],
  [
    "multiply",
    ...addComplexPatterns("row_vector, vector => real", "vector, row_vector => matrix"),
    ...addComplexPatterns("matrix, T => T for vector|matrix", "row_vector, matrix => row_vector"),
  ],
  ["modulus logical_and logical_or", "int, int => int"],
  ["minus", "T => T for any[*]"],
  ["plus", "T => T for int|numeric|complex"],
  ["logical_negation", "int => int"],
  ["logical_eq logical_neq", "T, T => int for int|real|complex"],
  ["logical_lt logical_lte logical_gt logical_gte", "T, T => int for int|real"],
  ["pow", ...addComplexPatterns(...createBroadcastPatterns("real", "numeric[*]"))],
  ["fma", "real|T, real|T, real|T => T for numeric"],

  [`acos acosh asin asinh atan atanh cos cosh exp log log10 sin sinh sqrt tan tanh`, "T => T for numeric[*]|complex"],
  [
    `Phi Phi_approx cbrt ceil digamma erf erfc exp2 expm1 floor inv inv_Phi inv_cloglog inv_erfc inv_logit inv_sqrt
     inv_square lambert_w0 lambert_wm1 lgamma log1m log1m_exp log1m_inv_logit log1p log1p_exp log2 log_inv_logit logit
     round square std_normal_log_qf std_normal_qf tgamma trigamma trunc`,
    "T => T for numeric[*]",
  ],
  [
    `atan2 beta fdim fmax fmin fmod gamma_p gamma_q hypot lbeta lchoose lmultiply log_diff_exp log_falling_factorial
     log_inv_logit_diff log_modified_bessel_first_kind log_rising_factorial log_sum_exp owens_t`,
    ...createBroadcastPatterns("real", "numeric[*]"),
  ],
  [
    `bessel_first_kind bessel_second_kind binary_log_loss lmgamma modified_bessel_first_kind
     modified_bessel_second_kind`,
    ...INT_FIRST_PATTERNS,
  ],
  ["choose falling_factorial rising_factorial", ...createBroadcastPatterns("int", "int[*]")],
  ["ldexp falling_factorial rising_factorial", ...INT_SECOND_PATTERNS],
  ["abs", "T => T:real for any[*]"],
  ["min max", "int, int => int"],
  ["step", "real => real"],
  ["int_step", "int|real => int"],
  ["is_inf is_nan", "real => int"],
  ["to_int", "data T => T:int for int[*]|real[*]"],
  ["hypergeometric_1F0", "real, real => real"],
  ["inc_beta inv_inc_beta log_mix", "real, real, real => real"],
  ["hypergeometric_2F1 student_t_qf", `${repeatType("real", 4)} => real`],
  ["student_t_qf", `${repeatType("reals", 4)} => vector`],
  ["hypergeometric_3F2 hypergeometric_pFq", "sequence, sequence, real => real"],

  ["to_complex", "=> complex", "real => complex", ...createBroadcastPatterns("real", "numeric[*]", "T:complex")],
  ["get_real get_imag", "T => T:real for complex_numeric[*]"],
  ["conj", "T => T for complex_numeric[*]"],
  ["arg norm", "complex => real"],
  ["proj", "complex => complex"],
  ["polar", "real, real => complex"],
];
