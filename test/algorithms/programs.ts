// Programs that several tests share.

export const EVERY_TYPE = `parameters {
  unit_vector[3] direction;
  array[2] vector<lower=0>[2] positive;
  real<upper=positive[1, 1]> below;
  matrix<lower=below, upper=below + 2>[2, 3] boxed;
  row_vector<offset=positive[1]', multiplier=positive[2, 2]>[2] shifted;
  vector<lower=[0, negative_infinity()]', upper=[positive_infinity(), 1]'>[2] mixed;
  array[2] simplex[3] shares;
  ordered[3] rising;
  positive_ordered[3] growing;
  sum_to_zero_vector[3] contrasts;
  sum_to_zero_matrix[3, 4] table;
  column_stochastic_matrix[3, 2] by_column;
  row_stochastic_matrix[2, 3] by_row;
  cov_matrix[2] covariance;
  array[2] corr_matrix[3] correlations;
  cholesky_factor_cov[3, 2] factor;
  cholesky_factor_corr[3] root;
  array[2] complex_matrix[2, 3] waves;
  array[2] tuple(real<lower=0, upper=1>, simplex[2]) pairs;
  tuple(complex, array[2] tuple(real<lower=pairs[2].1>, matrix[2, 2])) nested;
}`;

/** Exactly normal, with means (1, -2, 30), sds (0.5, 2, 1) and a correlation of 0.8 between the first two. */
export const CORRELATED = `
parameters { vector[3] x; }
model { target += multi_normal_lpdf(x | [1, -2, 30]', [[0.25, 0.8, 0], [0.8, 4, 0], [0, 0, 1]]); }
generated quantities { real y = normal_rng(x[1], 1); }`;

/** Its mode is at 2, and that of its log is at the log of 2.5. */
export const GAMMA = "parameters { real<lower=0> x; } model { x ~ gamma(5, 2); }";

export const FUNNEL = `
parameters { real v; vector[9] x; }
model { v ~ normal(0, 3); x ~ normal(0, exp(v / 2)); }`;
