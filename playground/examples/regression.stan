// Counts of insects in simulated traps. The data are a table:
// each column is a variable, and N is their length.
data {
  int<lower=0> N;
  vector[N] temperature;
  vector<lower=0, upper=1>[N] baited;
  array[N] int<lower=0> caught;
}
transformed data {
  vector[N] warmth = temperature - mean(temperature);
}
parameters {
  real baseline;
  real per_degree;
  real bait;
}
transformed parameters {
  real bait_ratio = exp(bait);
}
model {
  baseline ~ normal(0, 3);
  per_degree ~ normal(0, 0.5);
  bait ~ normal(0, 1);
  caught ~ poisson_log(baseline + per_degree * warmth + bait * baited);
}
generated quantities {
  array[N] real log_lik;
  for (n in 1 : N) {
    real log_rate = baseline + per_degree * warmth[n] + bait * baited[n];
    log_lik[n] = poisson_log_lpmf(caught[n] | log_rate);
  }
}
