// Simulation-based calibration of the default sampler.
import { expect, test } from "vitest";
import { expectUniformRanks } from "../calibration.js";

const HIERARCHICAL = `
transformed data {
  real mu0 = normal_rng(0, 2);
  real tau0 = abs(normal_rng(0, 1));
  vector[8] theta0 = to_vector(normal_rng(rep_vector(mu0, 8), tau0));
  vector[8] y = to_vector(normal_rng(theta0, 1));
}
parameters { real mu; real<lower=0> tau; vector[8] z; }
transformed parameters { vector[8] theta = mu + tau * z; }
model { mu ~ normal(0, 2); tau ~ std_normal(); z ~ std_normal(); y ~ normal(theta, 1); }
generated quantities {
  array[4] int below = {
    mu < mu0, tau < tau0, theta[1] < theta0[1], normal_lpdf(y | theta, 1) < normal_lpdf(y | theta0, 1)
  };
}`;

/** An uncentred predictor gives intercept and slope a correlation beyond -0.999. */
const CORRELATED = `
transformed data {
  vector[20] x = linspaced_vector(20, 99, 101);
  real a0 = normal_rng(0, 100);
  real b0 = normal_rng(0, 1);
  real sigma0 = lognormal_rng(0, 0.5);
  vector[20] y = to_vector(normal_rng(a0 + b0 * x, sigma0));
}
parameters { real a, b; real<lower=0> sigma; }
model { a ~ normal(0, 100); b ~ std_normal(); sigma ~ lognormal(0, 0.5); y ~ normal(a + b * x, sigma); }
generated quantities {
  array[4] int below = {
    a < a0, b < b0, sigma < sigma0, normal_lpdf(y | a + b * x, sigma) < normal_lpdf(y | a0 + b0 * x, sigma0)
  };
}`;

/** The data determine only a product, which leaves a ridge of varying curvature. */
const RIDGE = `
transformed data {
  real a0 = normal_rng(0, 1);
  real b0 = normal_rng(0, 1);
  real y = normal_rng(b0 * exp(a0), 0.05);
}
parameters { real a, b; }
model { a ~ std_normal(); b ~ std_normal(); y ~ normal(b * exp(a), 0.05); }
generated quantities {
  array[4] int below = {
    a < a0, b < b0, abs(b) < abs(b0), normal_lpdf(y | b * exp(a), 0.05) < normal_lpdf(y | b0 * exp(a0), 0.05)
  };
}`;

const RUN_COUNT = Number(process.env.CALIBRATION_RUNS ?? 300);

test.each([
  ["a hierarchical model", HIERARCHICAL, {}, 0],
  ["a strongly correlated model", CORRELATED, {}, 0],
  ["a ridge, with long steps that are halved", RIDGE, { reparameterize: false }, 0.3],
])("ranks are uniform for %s", { timeout: 600_000 }, async (_, source, options, minLongStepFraction) => {
  const reports = await expectUniformRanks(source, RUN_COUNT, options);
  const longStepRuns = reports.filter(({ trajectory }) => trajectory!.stepMultiplier > 1);
  expect(longStepRuns.length).toBeGreaterThanOrEqual(minLongStepFraction * RUN_COUNT);
});
