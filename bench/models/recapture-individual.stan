// Open-population survival that depends on each animal's weight.
data {
  int<lower=1> N;
  int<lower=2> T;
  array[N, T] int<lower=0, upper=1> seen;
  vector[N] weight;
}
transformed data {
  array[N] int first = rep_array(0, N), last = rep_array(0, N);
  for (n in 1:N)
    for (t in 1:T)
      if (seen[n, t]) {
        if (first[n] == 0) first[n] = t;
        last[n] = t;
      }
}
parameters {
  vector[T - 1] season;
  real slope;
  vector<lower=0, upper=1>[T] p;
}
model {
  season ~ normal(0, 1.5);
  for (n in 1:N)
    if (first[n] > 0) {
      real unseen = 1;
      for (t in (first[n] + 1):last[n]) {
        1 ~ bernoulli_logit(season[t - 1] + slope * weight[n]);
        seen[n, t] ~ bernoulli(p[t]);
      }
      for (back in 1:(T - last[n])) {
        real survives = inv_logit(season[T - back] + slope * weight[n]);
        unseen = 1 - survives + survives * (1 - p[T - back + 1]) * unseen;
      }
      target += log(unseen);
    }
}
