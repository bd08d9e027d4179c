// The posterior of rate is gamma(3 + sum(y), 2 + N).
functions {
  #include partial-sum.stan
}
data {
  int<lower=1> N;
  array[N] int<lower=0> y;
}
parameters {
  real<lower=0> rate;
}
model {
  rate ~ gamma(3, 2);
  target += reduce_sum(sum_poisson_lupmf, y, 1, rate);
}
