// Yes-or-no answers from people of unknown class.
data {
  int<lower=1> N;
  int<lower=1> I;
  int<lower=1> C;
  array[N, I] int<lower=0, upper=1> y;
}
parameters {
  simplex[C] share;
  array[C, I] real<lower=0, upper=1> p;
}
model {
  for (n in 1:N) {
    vector[C] lp = log(share);
    for (c in 1:C)
      for (i in 1:I) lp[c] += bernoulli_lpmf(y[n, i] | p[c, i]);
    target += log_sum_exp(lp);
  }
}
