// Did coaching raise test scores?
// Eight schools each ran an experiment (Rubin, 1981).
data {
  int<lower=1> J;
  vector[J] estimate;
  vector<lower=0>[J] error;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] z;
}
transformed parameters {
  vector[J] effect = mu + tau * z;
}
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 5);
  z ~ std_normal();
  estimate ~ normal(effect, error);
}
