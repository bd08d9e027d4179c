import { expect, test } from "vitest";
import { compile, sample } from "../../dist/index.js";
import { createInitialMetric } from "../../src/inference/mcmc/tuning/initial-metric.js";
import { computeInverseMetricMatrix } from "../../src/inference/mcmc/metric.js";
import { computeGradient, expectClose } from "../stan.js";

const program = await compile(`
  parameters { real<lower=0> sigma; simplex[3] theta; vector[2] x; }
  model { sigma ~ lognormal(0, 1); theta ~ dirichlet([2, 3, 4]'); x[1] ~ normal(0, 10); x[2] ~ normal(x[1], 0.1); }`);
const model = program.bind({});
const NAMES = ["sigma", "theta.1", "theta.2", "x.1", "x.2"];
const RUN = { seed: 1, threads: 1, chains: 1, warmup: 150, draws: 40 };

test.each([
  [{ metric: "diagonal" }, "diagonal"],
  [{ metric: "low-rank" }, "low-rank"],
  [{ metric: "dense", thin: 3 }, "dense"],
  [{ integrationTime: 3 }, "diagonal"],
] as const)("position, gradient and momentum agree with lp__ and energy__ with %j", async (options, kind) => {
  const fit = await sample(model, { ...RUN, ...options, saveLatentDynamics: true });
  const dynamics = fit.latentDynamics!;
  const [report] = fit.reports;
  expect(report.metric).toBe(kind);
  const matrix = computeInverseMetricMatrix(createInitialMetric(5, report as any));
  const getValue = (name: string, draw: number) => dynamics.draws(name)[0][draw];
  for (let draw = 0; draw < RUN.draws; draw++) {
    const [q, p, g] = ["", "p_", "g_"].map((prefix) => NAMES.map((name) => getValue(prefix + name, draw)));
    const { lp, gradient } = computeGradient(model, q);
    const kineticEnergy =
      matrix.flatMap((row, i) => row.map((value, j) => p[i] * value * p[j])).reduce((a, b) => a + b) / 2;
    expectClose(
      [getValue("lp__", draw), getValue("energy__", draw), fit.draws("sigma")[0][draw], ...g],
      [lp, kineticEnergy - lp, Math.exp(q[0]), ...gradient.map((partial) => -partial)],
      1e-9,
    );
  }
});

test("has CmdStan's columns and saved warmup, and changes no draw, on workers too", async () => {
  const options = { ...RUN, chains: 2, thin: 4, saveWarmup: true };
  const expected = await sample(model, options);
  const fit = await sample(model, { ...options, saveLatentDynamics: true, signal: new AbortController().signal });
  const dynamics = fit.latentDynamics!;
  expect(expected.latentDynamics).toBeUndefined();
  expect(dynamics.columns.join()).toBe(
    `${fit.columns.slice(0, 7)},sigma,theta.1,theta.2,x.1,x.2,p_sigma,p_theta.1,p_theta.2,p_x.1,p_x.2,g_sigma,g_theta.1,g_theta.2,g_x.1,g_x.2`,
  );
  for (const name of ["x.2", "stepsize__"])
    expect([dynamics.warmupDraws(name), dynamics.draws(name)]).toEqual([
      expected.warmupDraws(name),
      expected.draws(name),
    ]);
});
