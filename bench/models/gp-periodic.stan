// A trend and a decaying cycle, with the process integrated out.
data {
  int<lower=1> N;
  array[N] real x;
  vector[N] y;
}
parameters {
  vector<lower=0>[2] amplitude;
  vector<lower=0>[3] range;
  real<lower=0> period, sigma;
}
model {
  matrix[N, N] covariance = gp_exp_quad_cov(x, amplitude[1], range[1])
    + gp_periodic_cov(x, amplitude[2], range[2], period)
      .* gp_exp_quad_cov(x, 1.0, range[3]);
  y ~ multi_normal(zeros_vector(N), add_diag(covariance, square(sigma)));
}
