// A reparameterised run, as the library's users see it: everything is in the program's own coordinates.
// Workers load the bundle, so these tests use it too.
import { describe, expect, test } from "vitest";
import { compile, sample } from "../../dist/index.js";
import { createSchoolsProgram, SCHOOLS_DATA } from "../diagnostics/support.js";
import { computeGradient, expectClose } from "../stan.js";
import { computeMean, poolChains } from "./models.js";

const model = (await compile(createSchoolsProgram())).bind(SCHOOLS_DATA);
const sampleModel = (options = {}) => sample(model, { seed: 1, threads: 1, chains: 2, draws: 200, ...options });
const PARAMETERS = model.columns.slice(0, model.dimension);

/** The posterior means of mu and log(tau), by the midpoint rule in log(tau) with theta and mu integrated out. */
function computeExactMeans() {
  const { y, sigma } = SCHOOLS_DATA;
  const sums = { mass: 0, mu: 0, logTau: 0 };
  for (let logTau = -20; logTau < 8; logTau += 0.01) {
    const tau = Math.exp(logTau);
    const weights = sigma.map((sd) => 1 / (sd ** 2 + tau ** 2));
    const sumTerms = (getTerm) => weights.reduce((sum, weight, j) => sum + getTerm(weight, y[j]), 0);
    const precision = 1 / 25 + sumTerms((weight) => weight);
    const mu = sumTerms((weight, value) => weight * value) / precision;
    const deviance = sumTerms((weight, value) => weight * value ** 2 - Math.log(weight)) - precision * mu ** 2;
    const mass = (Math.exp(-deviance / 2) / Math.sqrt(precision)) * (tau / (25 + tau ** 2));
    sums.mass += mass;
    sums.mu += mass * mu;
    sums.logTau += mass * logTau;
  }
  return { mu: sums.mu / sums.mass, logTau: sums.logTau / sums.mass };
}

test("the draws have the exact means, with a note and no warning, for any number of threads", async () => {
  const fit = await sampleModel({ chains: 4, draws: 2000 });
  expect(fit.notes).toEqual([expect.stringMatching(/^Warmup reparameterised theta \(given mu and tau\)/)]);
  expect(fit.warnings).toEqual([]);
  const expected = computeExactMeans();
  // Each tolerance is four standard errors at an ESS of 2000. A centred chain misses the lower tail of log(tau).
  expect(Math.abs(computeMean(poolChains(fit.draws("mu"))) - expected.mu)).toBeLessThan(0.3);
  expect(Math.abs(computeMean(poolChains(fit.draws("tau")).map(Math.log)) - expected.logTau)).toBeLessThan(0.1);

  // With a signal, every chain runs on a worker.
  const onWorkers = await sampleModel({ chains: 4, draws: 2000, threads: 3, signal: new AbortController().signal });
  for (const name of fit.columns) expect(onWorkers.draws(name), name).toEqual(fit.draws(name));
  expect(onWorkers.notes).toEqual(fit.notes);
});

test.each([
  { saveWarmup: true, warmup: 300 },
  { thin: 3, stepSizeJitter: 0.2 },
  { init: { mu: 1, tau: 2, theta: Array(8).fill(1) } },
  { warmup: 150, adaptDelta: 0.95 },
])("with %j, lp__ and the latent dynamics are those of the program at each draw", async (options) => {
  const fit = await sampleModel({ ...options, saveLatentDynamics: true });
  expect(fit.reports.map(({ reparameterized }) => reparameterized?.[0].variable)).toEqual(["theta", "theta"]);
  for (const method of "saveWarmup" in options ? ["warmupDraws", "draws"] : ["draws"]) {
    const getRows = (source, names: readonly string[]): number[][] => {
      const columns = names.map((name) => poolChains(source[method](name)));
      return Array.from(columns[0], (_, draw) => columns.map((column) => column[draw]));
    };
    const positions = getRows(fit.latentDynamics, PARAMETERS);
    const gradients = getRows(
      fit.latentDynamics,
      PARAMETERS.map((name) => `g_${name}`),
    );
    getRows(fit, ["lp__", ...model.columns]).forEach(([logDensity, ...values], draw) => {
      const { lp, gradient } = computeGradient(model, positions[draw]);
      expectClose(values, model.constrain(positions[draw]), 1e-12, `values of ${draw}`);
      expectClose([logDensity], [lp], 1e-9, `lp__ of ${draw}`);
      expectClose(
        gradients[draw],
        gradient.map((value) => -value),
        1e-9,
        `gradient of ${draw}`,
      );
    });
  }
});

test.each([1, 10, 24, 25, 30, 50, 100])("a warmup of %i iterations leaves chains that move", async (warmup) => {
  const fit = await sampleModel({ warmup, chains: 4 });
  expect(fit.reports.map(({ warmupIterations }) => warmupIterations)).toEqual(Array(4).fill(warmup));
  if (warmup >= 24) for (const chain of fit.draws("tau")) expect(new Set(chain).size).toBeGreaterThan(100);
});

test("the mean kinetic energy is half the dimension, as it is in the program's coordinates", async () => {
  const fit = await sampleModel({ draws: 2000 });
  fit.draws("energy__").forEach((energies, chain) => {
    const kineticEnergy = computeMean([...energies]) + computeMean([...fit.draws("lp__")[chain]]);
    // The offset is estimated in warmup, so its error is a fraction of the standard deviation of lp__, which is 8.
    expect(Math.abs(kineticEnergy - model.dimension / 2)).toBeLessThan(4);
  });
});

describe("the reported tuning works in a run that has no reparameterisation", async () => {
  // Data that keep tau far from 0, so that the centred form can be sampled. Their scale is far from that of z.
  const source = createSchoolsProgram()
    .replace("cauchy(0, 5)", "lognormal(-4, 0.5)")
    .replace("normal(0, 5)", "normal(0, 0.05)");
  const data = { J: 8, y: SCHOOLS_DATA.y.map((y) => y / 1000), sigma: SCHOOLS_DATA.sigma.map((sd) => sd / 100) };
  const scaledModel = (await compile(source)).bind(data);
  const { reports } = await sample(scaledModel, { seed: 1, threads: 1, draws: 0 });

  test.each([
    ["whole reports", reports],
    ["diagonals", reports.map(({ stepSize, inverseMetric }) => ({ stepSize, inverseMetric }))],
  ])("as %s", async (_, tuning) => {
    expect(reports.every(({ reparameterized }) => reparameterized)).toBe(true);
    const fit = await sample(scaledModel, { seed: 2, threads: 1, tuning, adaptation: "none", warmup: 0 });
    expect(fit.notes).toEqual([]);
    for (const chain of fit.draws("accept_stat__")) expect(computeMean([...chain])).toBeGreaterThan(0.6);
    expect(computeMean(poolChains(fit.draws("n_leapfrog__")))).toBeLessThan(200);
  });
});
