// A sigmoid dose-response curve for each subject, in scalar loops.
data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> subject;
  array[N] real<lower=0> dose;
  array[N] real y;
}
parameters {
  real baseline;
  array[J] real top;
  array[J] real<lower=0> half;
  real<lower=0> hill;
  real<lower=0> sigma;
}
model {
  for (j in 1:J) {
    top[j] ~ normal(1, 1);
    half[j] ~ lognormal(0, 0.5);
  }
  for (n in 1:N) {
    real response = baseline
      + top[subject[n]] * dose[n]^hill / (half[subject[n]]^hill + dose[n]^hill);
    y[n] ~ normal(response, sigma);
  }
}
