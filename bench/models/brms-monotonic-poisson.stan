// Counts with an offset and a monotonic effect of an ordered predictor.
functions {
  real monotonic_effect(vector steps, int level) {
    if (level == 0) return 0;
    return rows(steps) * sum(steps[1:level]);
  }
}
data {
  int<lower=1> N;
  array[N] int<lower=0> Y;
  vector[N] offsets;
  int<lower=1> K;
  matrix[N, K] X;
  int<lower=1> levels;
  array[N] int<lower=0, upper=levels> Xmo;
}
parameters {
  vector[K] b;
  real Intercept;
  real bsp;
  simplex[levels] simo;
}
model {
  vector[N] mu = Intercept + offsets;
  for (n in 1:N) mu[n] += bsp * monotonic_effect(simo, Xmo[n]);
  target += poisson_log_glm_lpmf(Y | X, mu, b);
  target += dirichlet_lpdf(simo | rep_vector(1, levels));
}
