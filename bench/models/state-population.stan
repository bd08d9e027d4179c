// A latent population with density dependence, counted with overdispersion.
data {
  int<lower=2> T;
  array[T] int<lower=0> count;
}
parameters {
  vector[T] log_size;
  real growth;
  real<lower=0> crowding;
  real<lower=0> sigma;
  real<lower=0> dispersion;
}
model {
  for (t in 2:T)
    log_size[t] ~ normal(
      log_size[t - 1] + growth - crowding * exp(log_size[t - 1]),
      sigma
    );
  count ~ neg_binomial_2_log(log_size, dispersion);
}
