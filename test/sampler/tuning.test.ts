// A step size and metric from one run give a healthy second run.
import { describe, expect, test } from "vitest";
import { sample } from "../../src/platform/node/sample.js";
import { createReportContent } from "../../src/report/content.js";
import { bind } from "../stan.js";
import { computeMean, createMockModel, expectMean, poolChains } from "./models.js";

/** Independent standard normals, but for `deviation` along the direction (1, ..., 1). */
const createSumModel = (dimension: number, deviation: number) =>
  createMockModel(dimension, (q, out) => {
    const shift = ((deviation ** -2 - 1) * q.reduce((sum, x) => sum + x)) / dimension;
    let logDensity = 0;
    for (let i = 0; i < dimension; i++) logDensity += 0.5 * q[i] * (out[i] = -q[i] - shift);
    return logDensity;
  });

const years = Array.from({ length: 40 }, (_, k) => 300 + k);
const regression = await bind(
  `data { vector[40] year; vector[40] y; }
  parameters { real intercept; real slope; real<lower=0> sigma; }
  model { y ~ normal(intercept + slope * year, sigma); }`,
  { year: years, y: years.map((year) => 5 + 0.5 * year + 0.1 * Math.sin(year * year)) },
);
const RUN = { seed: 1, threads: 1, chains: 2 };
const NO_WARMUP = { ...RUN, seed: 2, adaptation: "none", warmup: 0 } as const;
const getMean = (fit, name: string) => computeMean(poolChains(fit.draws(name)));

describe.each([
  ["a regression on an uncentred predictor", regression, 300],
  ["2 parameters with a correlation of 0.999", createSumModel(2, 45), 300],
  ["30 parameters whose sum is known", createSumModel(30, 0.03), 100],
  ["2,000 parameters whose sum is known", createSumModel(2000, 0.01), 15],
  ["2,000 parameters with a common factor", createSumModel(2000, 30), 15],
])("%s", (_name, model, draws) => {
  let warmup: ReturnType<typeof sample>;
  const getReports = async () => (await (warmup ??= sample(model, { ...RUN, draws: 0 }))).reports;
  const expectHealthy = (fit) => {
    expect(getMean(fit, "divergent__")).toBe(0);
    expect(getMean(fit, "accept_stat__")).toBeGreaterThan(0.7);
    expect(Math.max(...poolChains(fit.draws("treedepth__")))).toBeLessThan(10);
    // The first draw is already in the typical set.
    for (const [first, ...rest] of fit.draws("lp__"))
      expect(Math.abs(first - computeMean(rest))).toBeLessThan(5 * Math.sqrt(model.dimension / 2));
  };

  test("the diagonal alone suits the reported step size", async () => {
    const reports = await getReports();
    expect(reports.map(({ metric }) => metric)).not.toContain("diagonal");
    expect(reports[0].inverseMetric).toHaveLength(model.dimension);
    const tuning = reports.map(({ stepSize, inverseMetric }) => ({ stepSize, inverseMetric }));
    const fit = await sample(model, { ...NO_WARMUP, draws, tuning });
    expectHealthy(fit);
    expect(fit.draws("stepsize__").map(([stepSize]) => stepSize)).toEqual(tuning.map(({ stepSize }) => stepSize));
  });

  test("a whole report restores the correlations", async () => {
    const reports = await getReports();
    const fit = await sample(model, { ...NO_WARMUP, draws, tuning: JSON.parse(JSON.stringify(reports)) });
    expectHealthy(fit);
    expect(getMean(fit, "n_leapfrog__")).toBeLessThan(10 * model.dimension ** 0.25);
    fit.reports.forEach(({ metric, stepSize, inverseMetric }, k) => {
      expect(metric).toBe(reports[k].metric);
      expect(stepSize / reports[k].stepSize).toBeCloseTo(1, 12);
      expect(Number(inverseMetric![1]) / Number(reports[k].inverseMetric![1])).toBeCloseTo(1, 10);
    });
  });
});

test.each([
  { warmup: 10 },
  { warmup: 30 },
  { warmup: "auto" },
  { warmup: 50, adaptation: "stan" },
  { warmup: 0, metric: "diagonal" },
  { warmup: 0, metric: "dense" },
] as const)("a saved tuning starts a run with %j", async (options) => {
  const model = createSumModel(4, 0.05);
  const { reports } = await sample(model, { ...RUN, draws: 0 });
  const fit = await sample(model, { ...RUN, tuning: reports, ...options });
  expect(getMean(fit, "divergent__")).toBe(0);
  expectMean(fit.draws("x.1"), (x) => x * x, 0.75 + 0.05 ** 2 / 4);
  if (options.metric === "diagonal") expect(fit.reports[0].metric).toBe("diagonal");
});

test("stepsize__ is the reported step size, whatever the metric", async () => {
  const fit = await sample(regression, { ...RUN, draws: 2 });
  expect(fit.draws("stepsize__").map(([stepSize]) => stepSize)).toEqual(fit.reports.map(({ stepSize }) => stepSize));
});

test("each chain has its own tuning, which stepSize and inverseMetric override", async () => {
  const model = createSumModel(2, 1);
  const tuning = [0.25, 1, 4].map((value) => ({ stepSize: 0.1 / value, inverseMetric: [value, 1] }));
  const getTunings = async (options: object) =>
    (await sample(model, { ...NO_WARMUP, chains: undefined, draws: 1, tuning, ...options })).reports;
  expect(await getTunings({ chainId: 0 })).toMatchObject(tuning);
  expect(await getTunings({ stepSize: 0.3 })).toMatchObject(tuning.map((each) => ({ ...each, stepSize: 0.3 })));
  expect((await getTunings({ inverseMetric: [9, 9] }))[2]).toMatchObject({ stepSize: 0.025, inverseMetric: [9, 9] });
  expect(await getTunings({ tuning: tuning[0], chains: 2 })).toMatchObject([tuning[0], tuning[0]]);
});

test("a diagonal matrix is taken as its diagonal, unless the metric is dense", async () => {
  const inverseMetric = [
    [4, 0],
    [0, 1],
  ];
  const getInverseMetric = async (metric: any) =>
    (await sample(createSumModel(2, 1), { ...NO_WARMUP, draws: 1, metric, tuning: { inverseMetric } })).reports[0]
      .inverseMetric;
  expect(await Promise.all(["auto", "diagonal", "dense"].map(getInverseMetric))).toEqual([
    [4, 1],
    [4, 1],
    inverseMetric,
  ]);
});

test("window: 0 keeps the metric, and tunes the step size", async () => {
  const options = { ...RUN, draws: 0, warmup: 200, window: 0, tuning: { stepSize: 1e-3, inverseMetric: [4, 1] } };
  const [{ stepSize, inverseMetric }] = (await sample(createSumModel(2, 1), options)).reports;
  expect(inverseMetric).toEqual([4, 1]);
  expect(stepSize).toBeGreaterThan(0.3);
});

test("a saved tuning does not leave a chain in a mode of negligible mass", async () => {
  const model = await bind(`
    parameters { real x; }
    model { target += log_sum_exp(normal_lpdf(x | 1, 0.05), normal_lpdf(x | -1, 0.05) - 30); }`);
  const tuning = { stepSize: 0.9, inverseMetric: [0.05 ** 2] };
  const fit = await sample(model, { ...NO_WARMUP, chains: 8, draws: 5, tuning });
  expect(Math.min(...poolChains(fit.draws("x")))).toBeGreaterThan(0);
});

test("initial values are kept when a saved tuning is given", async () => {
  const options = { ...NO_WARMUP, draws: 1, init: { intercept: 5, slope: 0.5, sigma: 50 }, maxTreedepth: 1 };
  const fit = await sample(regression, { ...options, stepSize: 1e-6, inverseMetric: [1, 1, 1] });
  expect(fit.draws("sigma")[0][0]).toBeCloseTo(50, 2);
});

const withCorrelations = (correlations: object) => ({
  inverseMetric: [1, 1, 1],
  correlations: { stepSizeRatio: 0.5, ...correlations },
});

test.each([
  [[{ stepSize: 1 }, { stepSize: 1 }, { stepSize: 1 }], /3 tunings for 2 chains/],
  [[0.1, 0.2], /tuning must be an object with stepSize or inverseMetric/],
  [{ step_size: 1 }, /no stepSize and no inverseMetric/],
  [{ stepSize: -1 }, /stepSize must be a number above 0/],
  [{ stepSize: 1, gradientEvaluations: 100 }, /Use readTunings/],
  [{ inverseMetric: [1, 1] }, /size 2, but the model has 3/],
  [withCorrelations({ stepSizeRatio: 0 }), /stepSizeRatio/],
  [withCorrelations({ directions: [[1, 1, 0]], variances: [2] }), /orthonormal/],
  [withCorrelations({ directions: [[1, 0]], variances: [2] }), /directions must have 3 finite numbers/],
  [withCorrelations({ cholesky: [[1], [0, 1], [0, 0, 0]] }), /each ending in a positive number/],
])("refuses the tuning %j", (tuning: any, message) =>
  expect(sample(regression, { ...RUN, tuning })).rejects.toThrow(message),
);

describe("draws: 0", () => {
  test("runs the warmup of a full run", async () => {
    const options = { ...RUN, warmup: 120, thin: 7, saveWarmup: true };
    const [fit, full] = [await sample(regression, { ...options, draws: 0 }), await sample(regression, options)];
    const getTuning = ({ stepSize, inverseMetric, warmupIterations }) => [stepSize, inverseMetric, warmupIterations];
    expect(fit.reports.map(getTuning as any)).toEqual(full.reports.map(getTuning as any));
    expect(fit.warmupDraws("slope")).toEqual(full.warmupDraws("slope"));
    expect([fit.chains, fit.drawsPerChain, fit.draws("slope")[0].length]).toEqual([2, 0, 0]);
    expect([fit.summary().rows, fit.warnings]).toEqual([[], []]);
    for (const analyze of [() => fit.loo("slope"), () => fit.waic("slope"), () => createReportContent(fit)])
      expect(analyze).toThrow(/has no draws/);
  });

  test.each([{ warmup: 0 }, { fixedParam: true }])("has no iterations with %j", async (options) => {
    const { reports } = await sample(regression, { ...RUN, draws: 0, ...options });
    expect(reports.map(({ warmupIterations }) => warmupIterations)).toEqual([0, 0]);
  });
});
