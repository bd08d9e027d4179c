// Goals by attack and defence.
data {
  int<lower=1> N;
  int<lower=2> J;
  array[N] int<lower=1, upper=J> home, away;
  array[N] int<lower=0> home_goals, away_goals;
}
parameters {
  real advantage;
  sum_to_zero_vector[J] attack, defence;
  real<lower=0> spread;
}
model {
  attack ~ normal(0, spread);
  defence ~ normal(0, spread);
  for (n in 1:N) {
    home_goals[n] ~ poisson(
      exp(advantage + attack[home[n]] - defence[away[n]])
    );
    away_goals[n] ~ poisson(exp(attack[away[n]] - defence[home[n]]));
  }
}
