// The noise scale is known, so the posterior of beta is exactly normal.
data {
  int<lower=1> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  vector[2] beta;
}
model {
  profile("prior") {
    beta ~ normal(0, 5);
  }
  profile("likelihood") {
    y ~ normal(beta[1] + beta[2] * x, 2);
  }
}
generated quantities {
  vector[N] log_lik;
  for (n in 1 : N) {
    log_lik[n] = normal_lpdf(y[n] | beta[1] + beta[2] * x[n], 2);
  }
}
