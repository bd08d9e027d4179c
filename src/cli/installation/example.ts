// The example that the clients build to test an installation, and that their tutorials load by its path.

/** By path in the installation. */
export const EXAMPLE_FILES: Readonly<Record<string, string>> = {
  "examples/bernoulli/bernoulli.stan": `// The success probability of N independent trials, under a flat prior.
data {
  int<lower=0> N;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  real<lower=0, upper=1> theta;
}
model {
  y ~ bernoulli(theta);
}
`,
  "examples/bernoulli/bernoulli.data.json": `{ "N": 10, "y": [0, 0, 1, 0, 0, 0, 1, 0, 0, 0] }\n`,
};
