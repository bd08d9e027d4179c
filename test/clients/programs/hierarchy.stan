// A centred hierarchy with little data in each group, which warmup reparameterises.
transformed data {
  vector[6] y = [1.2, -0.4, 0.3, 0.9, -1.1, 0.1]';
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[6] theta;
}
model {
  mu ~ std_normal();
  tau ~ std_normal();
  theta ~ normal(mu, tau);
  y ~ normal(theta, 2);
}
