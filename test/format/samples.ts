// Sample programs that together cover the grammar. `ALL_SYNTAX_PROGRAM` is already formatted.

export const ALL_SYNTAX_PROGRAM = `functions {
  real decay_lpdf(real y, real rate);
  real decay_lpdf(real y, real rate) {
    return log(rate) - rate * y;
  }
  tuple(real, array[,] int) pair(data array[] vector x, complex z) {
    return (get_real(z * 2i), {{1, 2}});
  }
  void note() {
    return;
  }
}
data {
  int<lower=0> N;
  array[N, 2] real<lower=-1, upper=N + 1> y;
  tuple(real, vector[N]) t;
  matrix[N, N] m;
}
transformed data {
  real a = .5, b = 1e-3, c;
  tuple(real,) one = (1.0,);
  row_vector[0] none = [];
  (a, b) = (b, a);
  while (a > 0 && !(b < -1)) {
    a -= N > 1 ? 1 : N > 0 ? 2 : 3;
    if (a < 0) break;
    else if (a == 1)
      continue;
    else {
      note();
    }
  }
}
parameters {
  real<offset=a, multiplier=2> mu;
  cholesky_factor_cov[3, 2] L;
}
transformed parameters {
  jacobian += mu;
}
model {
  for (n in 1 : N - 1)
    for (k in 1:2) y[n, k] ~ normal(mu, 1) T[-1, ];
  for (x in t.2) {
    target += decay_lpdf(x | 2^-mu) + std_normal_lpdf(mu |);
  }
  profile("rest") {
    {a, b} ~ normal(sum(m[:, 1] .* m[1]') + sum(m[, 2:]) + sum(m[:2, ]), 1);
    print("lp: ", target());
  }
}
generated quantities {
}
`;

export const DEPRECATED_SYNTAX_PROGRAM = `# A program of 2016.
functions {
  real decay_log(real y, real[] rate) { return log(rate[1]) - rate[1] * y; }
}
data { int N; real<lower=0> y[N], z[N, 2]; }
parameters { real<lower=0> rate[1]; }
model {
  real offset;
  offset <- if_else(N, fabs(rate[1]), 0);
  if (offset) increment_log_prob(normal_log(offset, 0, 1) + get_lp());
  for (n in 1:N) { y[n] ~ decay(rate); };
}
`;
