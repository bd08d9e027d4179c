// A logistic regression with two crossed grouping factors, laid out as brms would.
data {
  int<lower=1> N;
  array[N] int Y;
  int<lower=1> K;
  matrix[N, K] X;
  int<lower=1> N_1;
  array[N] int<lower=1> J_1;
  vector[N] Z_1_1;
  int<lower=1> N_2;
  array[N] int<lower=1> J_2;
  vector[N] Z_2_1;
  int prior_only;
}
transformed data {
  matrix[N, K] Xc;
  for (k in 1:K) Xc[:, k] = X[:, k] - mean(X[:, k]);
}
parameters {
  vector[K] b;
  real Intercept;
  vector<lower=0>[1] sd_1;
  array[1] vector[N_1] z_1;
  vector<lower=0>[1] sd_2;
  array[1] vector[N_2] z_2;
}
transformed parameters {
  vector[N_1] r_1 = sd_1[1] * z_1[1];
  vector[N_2] r_2 = sd_2[1] * z_2[1];
  real lprior = student_t_lpdf(Intercept | 3, 0, 2.5);
  lprior += student_t_lpdf(sd_1 | 3, 0, 2.5) - student_t_lccdf(0 | 3, 0, 2.5);
  lprior += student_t_lpdf(sd_2 | 3, 0, 2.5) - student_t_lccdf(0 | 3, 0, 2.5);
}
model {
  if (!prior_only) {
    vector[N] mu = rep_vector(Intercept, N);
    for (n in 1:N) mu[n] += r_1[J_1[n]] * Z_1_1[n] + r_2[J_2[n]] * Z_2_1[n];
    target += bernoulli_logit_glm_lpmf(Y | Xc, mu, b);
  }
  target += lprior + std_normal_lpdf(z_1[1]) + std_normal_lpdf(z_2[1]);
}
