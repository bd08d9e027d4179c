import { expect, test } from "vitest";
import { sample } from "../../src/platform/node/sample.js";
import { createReportContent } from "../../src/report/content.js";
import { Rejection } from "../../src/support/errors.js";
import { bind } from "../stan.js";
import { computeMean, createMockModel, createNormalGradient, expectMean, poolChains } from "./models.js";

const FIXED_STEP = { adaptation: "none", warmup: 0, init: { x: [0.5] }, chains: 1, seed: 1, threads: 1 } as const;
const skewed = await bind(`
  parameters { real<lower=0> rate; vector[2] x; }
  model { rate ~ gamma(3, 1); x[1] ~ normal(5, 100); x[2] ~ normal(x[1] / 1000, 0.1); }`);

test.each([
  { adaptation: "fisher" },
  { adaptation: "fisher", metric: "low-rank" },
  { adaptation: "stan" },
  { adaptation: "stan", metric: "dense", stepSizeJitter: 0.5 },
] as const)("gives the exact moments with %j", async (options) => {
  const fit = await sample(skewed, { seed: 1, threads: 1, draws: 4000, integrationTime: 1.5, ...options });
  expectMean(fit.draws("rate"), (rate) => rate, 3);
  expectMean(fit.draws("rate"), (rate) => rate * rate, 12);
  expectMean(fit.draws("x.1"), (x) => (x - 5) ** 2, 1e4);
  expectMean(fit.draws("x.2"), (x) => (x - 0.005) ** 2, 0.02);
  expect(computeMean(poolChains(fit.draws("accept_stat__")))).toBeGreaterThan(0.75);
  expect(fit.warnings).toEqual([]);
});

test("has CmdStan's columns, and takes floor(integrationTime / stepSize) steps", async () => {
  const model = await bind("parameters { vector[1] x; } model { x ~ std_normal(); }");
  const run = (options: object) => sample(model, { ...FIXED_STEP, stepSize: 0.003, draws: 10, ...options });
  const [fit, single, capped] = [
    await run({ engine: "static" }),
    await run({ integrationTime: 0.001 }),
    await run({ engine: "static", maxTreedepth: 3 }),
  ];
  expect(fit.columns).toEqual(["lp__", "accept_stat__", "stepsize__", "int_time__", "energy__", "x.1"]);
  expect([fit, single, capped].map((each) => each.draws("int_time__")[0][9])).toEqual([2 * Math.PI, 0.001, 7 * 0.003]);
  expect(fit.gradientEvaluations - single.gradientEvaluations).toBe(10 * (2094 - 1));
  expect(capped.gradientEvaluations - single.gradientEvaluations).toBe(10 * (7 - 1));
});

test("long steps leave the posterior invariant, and accept_stat__ is the probability of moving", async () => {
  const model = createMockModel(1, createNormalGradient([1]));
  const fit = await sample(model, { ...FIXED_STEP, init: undefined, stepSize: 1.8, integrationTime: 4, draws: 1e5 });
  const [draws] = fit.draws("x.1");
  expectMean([draws], (x) => x * x, 1);
  expectMean(fit.draws("energy__"), (energy) => energy, 1);
  const moveRate = draws.filter((x, k) => x !== draws[k - 1]).length / draws.length;
  expect(moveRate).toBeLessThan(0.6);
  expect(computeMean(poolChains(fit.draws("accept_stat__")))).toBeCloseTo(moveRate, 2);
});

test("a trajectory that leaves the support is rejected", async () => {
  const halfNormal = createMockModel(1, (q, out) => {
    if (q[0] < 0) throw new Rejection("negative");
    return createNormalGradient([1])(q, out);
  });
  const fit = await sample(halfNormal, { seed: 1, threads: 1, integrationTime: 1, draws: 10_000 });
  expectMean(fit.draws("x.1"), (x) => x, Math.sqrt(2 / Math.PI));
});

test("a chain that stalls gets a warning, and the report has the sampler's statistics", async () => {
  const model = await bind("parameters { vector[1] x; } model { x ~ std_normal(); }");
  const fit = await sample(model, { ...FIXED_STEP, stepSize: 3, integrationTime: 30, draws: 100 });
  expect(fit.warnings.map(({ code }) => code)).toContain("stuck-chain");
  expect(createReportContent(fit).chains).toMatchObject([{ stepSize: 3, meanLeapfrogSteps: undefined }]);
});

test("recomputed generated quantities line up with the shorter sampler columns", async () => {
  const generated = { sizes: { copies: 6000 }, fill: (q, _rng, out) => out.fill(2 * q[0]) };
  const model = createMockModel(1, createNormalGradient([1]), generated);
  const fit = await sample(model, { seed: 1, threads: 1, chains: 1, integrationTime: 1.5 });
  expect(fit.summary().leftOut).toEqual(["copies"]);
  expect(fit.draws("copies.1")[0]).toEqual(fit.draws("x.1")[0].map((x) => 2 * x));
});

test("integrationTime is refused with the nuts engine", () =>
  expect(sample(skewed, { engine: "nuts", integrationTime: 1 })).rejects.toThrow(/belongs to the static engine/));
