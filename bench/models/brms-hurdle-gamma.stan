// Costs that are often zero.
functions {
  real hurdle_gamma_logit_lpdf(real y, real shape, real rate, real hurdle) {
    if (y == 0) return bernoulli_logit_lpmf(1 | hurdle);
    return bernoulli_logit_lpmf(0 | hurdle) + gamma_lpdf(y | shape, rate);
  }
}
data {
  int<lower=1> N;
  vector<lower=0>[N] Y;
  int<lower=1> K;
  matrix[N, K] X;
}
parameters {
  vector[K] b;
  vector[K] b_hu;
  real Intercept;
  real<lower=0> shape;
}
model {
  vector[N] mu = exp(Intercept + X * b);
  vector[N] hu = X * b_hu;
  for (n in 1:N)
    target += hurdle_gamma_logit_lpdf(Y[n] | shape, shape / mu[n], hu[n]);
  target += gamma_lpdf(shape | 0.01, 0.01);
}
