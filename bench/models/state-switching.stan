// An autoregression whose coefficients switch between hidden regimes.
data {
  int<lower=2> T;
  int<lower=1> C;
  vector[T] y;
}
parameters {
  array[C] simplex[C] change;
  ordered[C] level;
  vector[C] memory;
  vector<lower=0>[C] sigma;
}
model {
  matrix[C, T - 1] evidence;
  matrix[C, C] transitions;
  for (c in 1:C) transitions[c] = change[c]';
  for (t in 2:T)
    for (c in 1:C)
      evidence[c, t - 1] = normal_lpdf(
        y[t] |
        level[c] + memory[c] * y[t - 1],
        sigma[c]
      );
  target += hmm_marginal(evidence, transitions, rep_vector(1.0 / C, C));
}
