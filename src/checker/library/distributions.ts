// Signatures of the probability functions.
import { appendSuffixes, repeatType, type SignatureFamily } from "./notation.js";

/**
 * The signatures of distributions whose arguments all broadcast. An `_rng` returns a scalar if every parameter is a
 * scalar: of two patterns with the same parameter types, the first takes priority.
 */
function defineUnivariate(
  variate: "real" | "int",
  forms: string,
  names: string,
  parameters: string,
): SignatureFamily[] {
  const families: SignatureFamily[] = [
    [appendSuffixes(names, forms.replace("rng", "")), `${variate}s${parameters && ", "}${parameters} => real`],
  ];
  const scalars = parameters.replace(/s\b/g, "");
  const draws: SignatureFamily = [
    appendSuffixes(names, "rng"),
    `${scalars} => ${variate}`,
    `${parameters} => ${variate}[]`,
  ];
  return forms.includes("rng") ? [...families, draws] : families;
}

const defineContinuous = (
  names: string,
  parameterCount: number,
  forms = "lpdf cdf lcdf lccdf rng",
): SignatureFamily[] => defineUnivariate("real", forms, names, repeatType("reals", parameterCount));

const defineDiscrete = (names: string, parameters: string, forms = "lpmf cdf lcdf lccdf rng"): SignatureFamily[] =>
  defineUnivariate("int", forms, names, parameters);

/** All reals or all vectors, with or without a last argument for the precision of derivatives. */
const createWienerPatterns = (count: number): string[] =>
  ["", ", data real"].map((precision) => `${repeatType("T", count)}${precision} => real for real|vector`);

const WISHART_NAMES = "wishart wishart_cholesky inv_wishart inv_wishart_cholesky";
const MULTINOMIAL_NAMES = "multinomial multinomial_logit dirichlet_multinomial";

export const DISTRIBUTION_SIGNATURES: readonly SignatureFamily[] = [
  ...defineContinuous("std_normal", 0),
  ...defineContinuous("chi_square exponential inv_chi_square rayleigh", 1),
  ...defineContinuous(
    `beta cauchy double_exponential frechet gamma gumbel inv_gamma logistic lognormal normal pareto
     scaled_inv_chi_square uniform von_mises weibull`,
    2,
  ),
  ...defineContinuous("beta_proportion", 2, "lpdf lcdf lccdf rng"),
  ...defineContinuous("loglogistic", 2, "lpdf cdf rng"),
  ...defineContinuous("exp_mod_normal pareto_type_2 skew_double_exponential skew_normal student_t", 3),
  ...defineContinuous("wiener", 4, "lpdf"),
  ["wiener_lpdf", ...createWienerPatterns(6), ...createWienerPatterns(8)],
  ["wiener_lcdf_unnorm wiener_lccdf_unnorm", ...createWienerPatterns(5), ...createWienerPatterns(8)],

  ...defineDiscrete("bernoulli poisson yule_simon", "reals"),
  ...defineDiscrete("bernoulli_logit poisson_log", "reals", "lpmf rng"),
  ...defineDiscrete("binomial", "ints, reals"),
  ...defineDiscrete("binomial_logit", "ints, reals", "lpmf"),
  ...defineDiscrete("neg_binomial neg_binomial_2", "reals, reals"),
  ...defineDiscrete("neg_binomial_2_log", "reals, reals", "lpmf rng"),
  ...defineDiscrete("beta_binomial", "ints, reals, reals"),
  ...defineDiscrete("beta_neg_binomial", "reals, reals, reals"),
  ...defineDiscrete("discrete_range", "ints, ints"),
  ["hypergeometric_lpmf", "int, int, int, int => real"],
  ["hypergeometric_rng", "int, int, int => int"],
  [appendSuffixes("poisson_binomial", "lpmf cdf lcdf lccdf"), "ints, sequence => real"],
  ["poisson_binomial_rng", "sequence => int"],

  ["categorical_lpmf categorical_logit_lpmf", "ints, vector => real"],
  ["categorical_rng categorical_logit_rng", "vector => int"],
  ["ordered_logistic_lpmf ordered_probit_lpmf", "int, real, vector => real", "int[], vector, vector|vector[] => real"],
  ["ordered_probit_lpmf", "int[], real, vector|vector[] => real"],
  ["ordered_logistic_rng ordered_probit_rng", "real, vector => int"],
  [appendSuffixes(MULTINOMIAL_NAMES, "lpmf"), "int[], vector => real"],
  [appendSuffixes(MULTINOMIAL_NAMES, "rng"), "vector, int => int[]"],

  [
    "bernoulli_logit_glm_lpmf poisson_log_glm_lpmf",
    "ints, matrix, real|vector, vector => real",
    "int[], row_vector, real|vector, vector => real",
  ],
  ["bernoulli_logit_glm_rng", "matrix|row_vector, vector, vector => int[]"],
  [
    "binomial_logit_glm_lpmf",
    "ints, ints, matrix, real, vector => real",
    "int, int, matrix, vector, vector => real",
    "int[], int[], matrix|row_vector, real|vector, vector => real",
  ],
  [
    "neg_binomial_2_log_glm_lpmf",
    "ints, matrix, real|vector, vector, real => real",
    "int[], row_vector, real|vector, vector, real => real",
  ],
  ["normal_id_glm_lpdf", "real|vector, dense, real|vector, vector, real|vector => real"],
  ["categorical_logit_glm_lpmf", "ints, matrix|row_vector, vector, matrix => real"],
  ["ordered_logistic_glm_lpmf", "ints, matrix|row_vector, vector, vector => real"],

  ["dirichlet_lpdf", "vectors, vectors => real"],
  ["dirichlet_rng", "vector => vector"],
  ["multi_normal_lpdf multi_normal_cholesky_lpdf multi_normal_prec_lpdf", "vectors, vectors, matrix => real"],
  ["multi_normal_rng multi_normal_cholesky_rng", "T, matrix => T:vector for vectors"],
  ["multi_student_t_lpdf multi_student_t_cholesky_lpdf", "vectors, real, vectors, matrix => real"],
  ["multi_student_t_rng multi_student_t_cholesky_rng", "real, T, matrix => T:vector for vectors"],
  ["multi_gp_lpdf multi_gp_cholesky_lpdf", "matrix, matrix, vector => real"],
  ["gaussian_dlm_obs_lpdf", "matrix, matrix, matrix, matrix|vector, matrix, vector, matrix => real"],
  ["lkj_corr_lpdf lkj_corr_cholesky_lpdf", "matrix, real => real"],
  ["lkj_corr_rng lkj_corr_cholesky_rng", "int, real => matrix"],
  ["lkj_cov_lpdf", "matrix, vector, vector, real => real"],
  [appendSuffixes(WISHART_NAMES, "lpdf"), "matrix, real, matrix => real"],
  [appendSuffixes(WISHART_NAMES, "rng"), "real, matrix => matrix"],

  ["hmm_marginal", "matrix, matrix, vector => real"],
  ["hmm_latent_rng", "matrix, matrix, vector => int[]"],
  ["hmm_hidden_state_prob", "data matrix, data matrix, data vector => matrix"],
];
