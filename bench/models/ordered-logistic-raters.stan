// Ratings on a scale, with an effect for each rater.
data {
  int<lower=1> N;
  int<lower=2> C;
  array[N] int<lower=1, upper=C> y;
  int<lower=1> K;
  matrix[N, K] X;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> rater;
}
parameters {
  vector[K] b;
  ordered[C - 1] cuts;
  vector[J] leniency;
  real<lower=0> spread;
}
model {
  leniency ~ normal(0, spread);
  spread ~ exponential(1);
  y ~ ordered_logistic(X * b + leniency[rater], cuts);
}
