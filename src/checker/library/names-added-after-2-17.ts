// Library functions added after Stan 2.17. An older program may define a function of the same name.

const NAMES_ADDED_AFTER_2_17 = [
  /^(beta_proportion|beta_neg_binomial|dirichlet_multinomial|discrete_range|loglogistic|multinomial_logit)_/,
  /^(ordered_probit|poisson_binomial|skew_double_exponential|std_normal|yule_simon|von_mises_l?c?cdf$)/,
  /^(wishart|inv_wishart|multi_student_t)_cholesky_|_glm_|_unnorm$/,
  /^(gp|hmm|linspaced|one_hot|ones|zeros|complex_schur|lambert)_|^(svd|qr_thin|eigendecompose|hypergeometric_.F)/,
  /_(constrain|unconstrain|jacobian)$/,
  /^(add_diag|beta|chol2inv|csr_extract|eigen(values|vectors)|generalized_inverse|identity_matrix|inv_erfc)$/,
  /^(generate_laplace_options|inv_inc_beta|ldexp|qr)$/,
  /^(log_determinant_spd|log_inv_logit_diff|log_modified_bessel_first_kind|(scale_)?matrix_exp_multiply)$/,
  /^(matrix_power|quantile|reverse|student_t_qf|symmetrize_from_lower_tri|trace_dot|uniform_simplex)$/,
  /^(arg|conj|get_imag|get_real|norm[12]?|polar|proj|(inv_)?fft2?|to_complex|to_int|to_(row_)?vector_array)$/,
];

export const isAddedAfter217 = (name: string): boolean => NAMES_ADDED_AFTER_2_17.some((pattern) => pattern.test(name));
