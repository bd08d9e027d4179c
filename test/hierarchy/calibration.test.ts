// Simulation-based calibration of reparameterised chains.
import { expect, test } from "vitest";
import { expectUniformRanks } from "../calibration.js";

const CENTERED_HIERARCHY = `
transformed data {
  real mu0 = normal_rng(0, 1);
  real tau0 = abs(normal_rng(0, 0.5));
  vector[10] x0 = to_vector(normal_rng(rep_vector(mu0, 10), tau0));
  array[10] int trials = {2, 2, 2, 3, 3, 4, 4, 5, 9, 60};
  array[10] int y = binomial_rng(trials, inv_logit(x0));
}
parameters { real mu; real<lower=0> tau; vector[10] x; }
model { mu ~ normal(0, 1); tau ~ normal(0, 0.5); x ~ normal(mu, tau); y ~ binomial_logit(trials, x); }
generated quantities {
  array[4] int below = {
    mu < mu0, tau < tau0, x[1] < x0[1], binomial_logit_lpmf(y | trials, x) < binomial_logit_lpmf(y | trials, x0)
  };
}`;

const STATE_SPACE = `
transformed data {
  real tau0 = abs(normal_rng(0, 0.3));
  real sigma0 = lognormal_rng(0, 0.3);
  vector[20] x0 = cumulative_sum(append_row(normal_rng(0, 2), to_vector(normal_rng(zeros_vector(19), tau0))));
  vector[20] y = to_vector(normal_rng(x0, sigma0));
}
parameters { real<lower=0> tau, sigma; vector[20] x; }
model {
  tau ~ normal(0, 0.3); sigma ~ lognormal(0, 0.3);
  x[1] ~ normal(0, 2); x[2 : 20] ~ normal(x[1 : 19], tau);
  y ~ normal(x, sigma);
}
generated quantities {
  array[4] int below = {
    tau < tau0, sigma < sigma0, x[20] - x[10] < x0[20] - x0[10], normal_lpdf(y | x, sigma) < normal_lpdf(y | x0, sigma0)
  };
}`;

const RUN_COUNT = Number(process.env.CALIBRATION_RUNS ?? 200);

test.each([
  ["a centred hierarchy", CENTERED_HIERARCHY],
  ["a state-space model", STATE_SPACE],
])("ranks are uniform for %s", { timeout: 600_000 }, async (_, source) => {
  const reports = await expectUniformRanks(source, RUN_COUNT);
  const reparameterizedRuns = reports.filter(({ reparameterized }) =>
    reparameterized?.some(({ variable }) => variable === "x"),
  );
  expect(reparameterizedRuns.length).toBeGreaterThan(RUN_COUNT / 2);
});
