// A latent Gaussian process with a Matern kernel, and binary outcomes.
data {
  int<lower=1> N;
  array[N] vector[2] x;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  real<lower=0> amplitude, range;
  real level;
  vector[N] z;
}
model {
  matrix[N, N] covariance = add_diag(
    gp_matern32_cov(x, amplitude, range),
    1e-4
  );
  range ~ inv_gamma(5, 5);
  amplitude ~ std_normal();
  z ~ std_normal();
  y ~ bernoulli_logit(level + cholesky_decompose(covariance) * z);
}
