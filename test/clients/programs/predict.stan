// Generated quantities for the draws of regression.stan.
parameters {
  vector[2] beta;
}
generated quantities {
  real mean_at_20 = beta[1] + 20 * beta[2];
  real y_at_20 = normal_rng(mean_at_20, 2);
}
