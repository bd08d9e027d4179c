// The partial likelihood, with rows from the latest time to the earliest.
data {
  int<lower=1> N;
  int<lower=1> K;
  matrix[N, K] X;
  array[N] int<lower=0, upper=1> event;
}
parameters {
  vector[K] b;
}
model {
  vector[N] risk = X * b;
  real at_risk = 0;
  b ~ normal(0, 2);
  for (n in 1:N) {
    at_risk += exp(risk[n]);
    if (event[n]) target += risk[n] - log(at_risk);
  }
}
