// One log-logistic sample, fitted three ways. The three fits have the same posterior; their pointwise
// log-likelihoods show when two WAICs can be compared. See docs/articles.md.
functions {
  // With scale alpha and shape beta, the odds of a value below y are (y / alpha)^beta.
  real by_scale_and_shape_lpdf(real y, real alpha, real beta) {
    real ratio = y / alpha;
    return log(beta / alpha) + (beta - 1) * log(ratio) - 2 * log1p(ratio ^ beta);
  }

  // The same density, by the location and scale of log(y).
  real by_log_location_lpdf(real y, real mu, real sigma) {
    real z = (log(y) - mu) / sigma;
    return z - 2 * log1p_exp(z) - log(sigma) - log(y);
  }
}
data {
  int<lower=0> N;
  vector<lower=0>[N] Y1;
  vector<lower=0>[N] Y2;
  vector<lower=0>[N] Y3;
}
parameters {
  vector[3] mu;
  vector<lower=0>[3] sigma;
}
transformed parameters {
  vector[3] alpha = exp(mu);
  vector[3] beta = inv(sigma);
}
model {
  mu ~ uniform(-10, 10);
  sigma ~ uniform(0, 10);
  for (n in 1 : N) {
    Y1[n] ~ by_scale_and_shape(alpha[1], beta[1]);
    Y2[n] ~ by_log_location(mu[2], sigma[2]);
  }
  // Y3 is data, so the Jacobian of its log is a constant and the posterior does not need it.
  log(Y3) ~ logistic(mu[3], sigma[3]);
}
generated quantities {
  vector[N] log_lik_1;
  vector[N] log_lik_2;
  // As the article computes it: alpha and beta stand where the logistic takes mu and sigma.
  vector[N] log_lik_3;
  // With the right arguments it is still a density of log(Y), so its WAIC is on another scale.
  vector[N] log_lik_of_log;
  // The Jacobian term makes it a density of Y, and its WAIC agrees with the first two.
  vector[N] log_lik_with_jacobian;
  for (n in 1 : N) {
    log_lik_1[n] = by_scale_and_shape_lpdf(Y1[n] | alpha[1], beta[1]);
    log_lik_2[n] = by_log_location_lpdf(Y2[n] | mu[2], sigma[2]);
    real log_y = log(Y3[n]);
    log_lik_3[n] = logistic_lpdf(log_y | alpha[3], beta[3]);
    log_lik_of_log[n] = logistic_lpdf(log_y | mu[3], sigma[3]);
    log_lik_with_jacobian[n] = log_lik_of_log[n] - log_y;
  }
}
