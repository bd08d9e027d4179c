// Sites that may be occupied though nothing was detected.
data {
  int<lower=1> N;
  int<lower=1> T;
  array[N, T] int<lower=0, upper=1> y;
  vector[N] habitat;
  matrix[N, T] wind;
}
parameters {
  vector[2] a, b;
}
transformed parameters {
  vector[N] occupancy = a[1] + a[2] * habitat;
  matrix[N, T] detection = b[1] + b[2] * wind;
}
model {
  for (n in 1:N) {
    real present = log_inv_logit(occupancy[n])
      + bernoulli_logit_lpmf(y[n] | detection[n]);
    if (sum(y[n]) > 0) target += present;
    else target += log_sum_exp(present, log1m_inv_logit(occupancy[n]));
  }
}
