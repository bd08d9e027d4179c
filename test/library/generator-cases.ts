/** For each distribution, arguments that between them reach every branch of its generator. */
// prettier-ignore
export const cases: Record<string, number[][]> = {
  std_normal: [[]], normal: [[1, 2]], lognormal: [[0.5, 2]], exp_mod_normal: [[1, 2, 0.3]],
  skew_normal: [[1, 2, 3], [0, 1, -0.5]], student_t: [[0.5, 1, 2], [30, 0, 1]], cauchy: [[1, 2]], logistic: [[1, 2]],
  double_exponential: [[1, 2]], skew_double_exponential: [[1, 2, 0.2]], gumbel: [[1, 2]], uniform: [[-1, 3]],
  von_mises: [[0, 1e-12], [0, 0.7], [0, 12], [0, 1e12]], exponential: [[3]],
  gamma: [[0.02, 2], [0.7, 2], [1, 1], [4.5, 0.3], [1e18, 1]], inv_gamma: [[2.5, 3]], chi_square: [[3]],
  inv_chi_square: [[3]], scaled_inv_chi_square: [[3, 2]], beta: [[0.02, 0.5], [2, 5], [0.5, 3], [1e9, 2e9]],
  beta_proportion: [[0.3, 5]], weibull: [[1.5, 2]], frechet: [[1.5, 2]], rayleigh: [[2]], loglogistic: [[2, 3]],
  pareto: [[2, 3]], pareto_type_2: [[-1, 2, 3]], bernoulli: [[0], [0.3], [1]], bernoulli_logit: [[-0.7]],
  binomial: [[0, 0.5], [5, 1], [10, 0.3], [29, 0.5], [31, 0.5], [200, 0.9], [2e9, 1e-9], [2e9, 0.4]],
  beta_binomial: [[20, 2, 3], [9, 0.01, 0.02]], hypergeometric: [[5, 7, 9], [16, 7, 9], [1, 1, 50], [3000, 4000, 9000]],
  discrete_range: [[-3, 7], [-2147483648, 2147483647]], poisson: [[0.2], [14.9], [15], [300], [1e9]],
  poisson_log: [[1.5]], neg_binomial: [[2.5, 0.3]], neg_binomial_2: [[30, 0.5], [4, 1e15]],
  neg_binomial_2_log: [[1.5, 3]], beta_neg_binomial: [[3, 4, 2]], yule_simon: [[2.5]],
};
