// Both the mean and the scale have predictors, and the mean has a penalised spline.
data {
  int<lower=1> N;
  vector[N] Y;
  int<lower=1> K;
  matrix[N, K] X;
  int<lower=1> knots;
  matrix[N, knots] Zs;
}
parameters {
  vector[K] b;
  vector[K] b_sigma;
  real Intercept;
  real Intercept_sigma;
  vector[knots] zs;
  real<lower=0> sds;
}
transformed parameters {
  vector[knots] s = sds * zs;
}
model {
  vector[N] mu = rep_vector(0.0, N);
  vector[N] sigma = rep_vector(0.0, N);
  mu += Intercept + X * b + Zs * s;
  sigma += Intercept_sigma + X * b_sigma;
  sigma = exp(sigma);
  target += normal_lpdf(Y | mu, sigma);
  target += std_normal_lpdf(zs) + student_t_lpdf(sds | 3, 0, 2.5);
}
