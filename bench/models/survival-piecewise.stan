// A hazard that is constant within each interval, and follows a random walk between them.
data {
  int<lower=1> N;
  int<lower=2> T;
  vector[N] treated;
  array[N] int<lower=0, upper=1> event;
  array[N] int<lower=1, upper=T> reached;
  vector<lower=0, upper=1>[N] part;
}
parameters {
  vector[T] log_hazard;
  real effect;
  real<lower=0> step;
}
model {
  log_hazard[2:T] ~ normal(log_hazard[1 : T - 1], step);
  for (n in 1:N)
    for (t in 1:reached[n]) {
      real exposure = t < reached[n] ? 1 : part[n];
      target += poisson_lpmf(
        t == reached[n] && event[n] |
        exposure * exp(log_hazard[t] + effect * treated[n])
      );
    }
}
