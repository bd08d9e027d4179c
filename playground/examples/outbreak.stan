// A simulated outbreak in a closed group, as a differential equation.
functions {
  // The state is the shares of the group that are susceptible and ill.
  vector spread(real day, vector share, real contact, real recovery) {
    real infections = contact * share[1] * share[2];
    return [-infections, infections - recovery * share[2]]';
  }
}
data {
  int<lower=1> people;
  int<lower=1> D;
  array[D] real day;
  array[D] int<lower=0> ill;
}
parameters {
  real<lower=0> contact;
  real<lower=0> recovery;
}
model {
  vector[2] start = [people - 1, 1]' / people;
  array[D] vector[2] share = ode_rk45(spread, start, 0, day, contact, recovery);
  contact ~ lognormal(0, 0.5);
  recovery ~ lognormal(-1, 0.5);
  ill ~ poisson(people * to_vector(share[ : , 2]));
}
generated quantities {
  real R0 = contact / recovery;
  real days_ill = 1 / recovery;
}
