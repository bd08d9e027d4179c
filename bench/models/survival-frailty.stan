// A Gompertz hazard with a gamma frailty for each clinic, and late entry.
data {
  int<lower=1> N;
  int<lower=1> K;
  matrix[N, K] X;
  vector[N] event;
  vector<lower=0>[N] entry, time;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> clinic;
}
parameters {
  vector[K] b;
  real level;
  real<lower=0> ageing;
  real<lower=0> precision;
  vector<lower=0>[J] frailty;
}
model {
  vector[N] eta = level + X * b + log(frailty[clinic]);
  frailty ~ gamma(precision, precision);
  target += event .* (eta + ageing * time)
    - exp(eta) / ageing .* (exp(ageing * time) - exp(ageing * entry));
}
