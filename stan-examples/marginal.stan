// A hierarchical normal model, scored on how well it predicts a group that it has not seen. So each pointwise
// log-likelihood integrates the group's mean out. See docs/articles.md.
functions {
  // The density of a group mean and of one observation from that group.
  // Because it returns exp(...) and its caller takes the log, stants integrates it on the log scale.
  real joint_density(real group_mean, real xc, array[] real theta, array[] real y, array[] int unused) {
    real of_mean = normal_lpdf(group_mean | theta[1], theta[2]);
    real of_observation = normal_lpdf(y[1] | group_mean, theta[3]);
    return exp(of_mean + of_observation);
  }
}
data {
  int<lower=1> G;
  int<lower=0> N;
  vector[N] Y;
  array[N] int<lower=1, upper=G> GID;
}
parameters {
  real mu0;
  real<lower=0> s0;
  vector[G] mu;
  real<lower=0> sigma;
}
model {
  mu0 ~ student_t(6, 0, 10);
  s0 ~ student_t(6, 0, 10);
  mu ~ normal(mu0, s0);
  Y ~ normal(mu[GID], sigma);
}
generated quantities {
  vector[N] log_lik;
  {
    real reach = 6 * s0;
    for (n in 1 : N) {
      real evidence = integrate_1d(joint_density, mu0 - reach, mu0 + reach, {mu0, s0, sigma}, {Y[n]}, {0}, 1e-3);
      log_lik[n] = log(evidence);
    }
  }
  real mu_pred = normal_rng(mu0, s0);
  real y_pred = normal_rng(mu_pred, sigma);
}
