import { describe, expect, test } from "vitest";
import { createCenteredRows, recordDraw } from "../../src/inference/mcmc/adaptation/draw-window.js";
import { estimateMetric } from "../../src/inference/mcmc/adaptation/fisher-metric.js";
import { computeInverseMetricMatrix, createDiagonalMetric, createOnesVector } from "../../src/inference/mcmc/metric.js";
import { Rng } from "../../src/math/random/rng.js";
import { sample } from "../../src/platform/node/sample.js";
import { summarizeColumn } from "../../src/posterior/statistics/index.js";
import { Rejection } from "../../src/support/errors.js";
import { bind } from "../stan.js";
import { computeMean, createNormalGradient, poolChains, type Gradient, sampleDensity } from "./models.js";

const computeMeanStepCount = (fit) => computeMean(poolChains(fit.draws("n_leapfrog__")));

/** Coordinate i has variance (i + 1)², and every pair the correlation `r`. */
const createEquicorrelatedGradient =
  (r: number): Gradient =>
  (q, out) => {
    let sum = 0;
    for (let i = 0; i < q.length; i++) sum += q[i] / (i + 1);
    const common = (r * sum) / (1 + (q.length - 1) * r);
    let logDensity = 0;
    for (let i = 0; i < q.length; i++) {
      out[i] = (common - q[i] / (i + 1)) / (1 - r) / (i + 1);
      logDensity += 0.5 * q[i] * out[i];
    }
    return logDensity;
  };

describe("the metric", () => {
  test("is a normal's covariance, even from points that are not drawn from it", () => {
    const rng = new Rng(1);
    const window = { draws: [], stride: 1 };
    for (let k = 1; k <= 12; k++) {
      const [position, gradient] = [createOnesVector(3).map(() => 5 + rng.uniform()), createOnesVector(3)];
      recordDraw(window, k, {
        position,
        gradient,
        logDensity: createEquicorrelatedGradient(0.9)(position, gradient),
      } as any);
    }
    const points = {
      positions: createCenteredRows(window, "position"),
      gradients: createCenteredRows(window, "gradient"),
    };
    const { metric } = estimateMetric(
      points,
      createDiagonalMetric(createOnesVector(3)),
      { choice: "dense", stepCost: 1, budget: 0 },
      rng,
    );
    computeInverseMetricMatrix(metric).forEach((row, i) =>
      row.forEach((value, j) => expect(value / (i + 1) / (j + 1)).toBeCloseTo(i === j ? 1 : 0.9, 2)),
    );
  });

  test.each([
    ["diagonal", 30, 0, 10],
    ["dense", 4, 0.9999, 8],
    ["low-rank", 200, 0.9, 32],
  ])("is %s for %i parameters of correlation %f", async (kind, dimension, r, maxStepCount) => {
    const fit = await sampleDensity(dimension, createEquicorrelatedGradient(r), { chains: 2 });
    expect(fit.reports.map(({ metric }) => metric)).toEqual([kind, kind]);
    expect(computeMeanStepCount(fit)).toBeLessThan(maxStepCount);
    const { mean, mcse } = summarizeColumn(fit.draws("x.2").map((chain) => chain.map((x) => x * x)));
    expect(Math.abs(mean - 4)).toBeLessThan(4 * mcse);
  });

  test("learns scales twelve orders of magnitude apart, without a search for modes", async () => {
    const fit = await sampleDensity(3, createNormalGradient([1e-6, 1, 1e6]), { initRadius: 0 });
    expect(computeMeanStepCount(fit)).toBeLessThan(8);
  });
});

describe("the length of warmup", () => {
  test("is short if the metric converges early, and exact if it is specified", async () => {
    const getWarmupLengths = async (options) =>
      (await sampleDensity(2, createNormalGradient([1, 2]), { draws: 1, ...options })).reports.map(
        (report) => report.warmupIterations,
      );
    expect(Math.max(...(await getWarmupLengths({})))).toBeLessThan(300);
    expect(await getWarmupLengths({ warmup: 700 })).toEqual([700, 700, 700, 700]);
  });

  test.each([1, 5, 14, 30, 100])("may be as short as %i", async (warmup) => {
    const draws = (await sampleDensity(2, createNormalGradient([1, 2]), { warmup })).draws("x.1");
    const { mean, mcse } = summarizeColumn(draws.map((chain) => chain.map((x) => x * x)));
    expect(Math.abs(mean - 1)).toBeLessThan(4 * mcse);
  });

  test("a boundary that every step size crosses does not shrink the step size indefinitely", async () => {
    const halfNormal: Gradient = (q, out) => {
      if (q[0] < 0) throw new Rejection("negative");
      return createNormalGradient([1])(q, out);
    };
    expect(computeMeanStepCount(await sampleDensity(1, halfNormal, { draws: 200 }))).toBeLessThan(10);
  });
});

test("a centred hierarchy with little data gives a warning if it is sampled as written", async () => {
  const source = `
    data { vector[8] y, se; }
    parameters { real mu; real<lower=0> tau; vector[8] theta; }
    model { mu ~ normal(0, 5); tau ~ cauchy(0, 5); theta ~ normal(mu, tau); y ~ normal(theta, se); }`;
  // Rubin's eight schools (1981).
  const model = await bind(source, { y: [28, 8, -3, 7, -1, 1, 18, 12], se: [15, 10, 16, 11, 9, 11, 10, 18] });
  for (const seed of [1, 2, 3])
    expect(
      (await sample(model, { seed, threads: 1, reparameterize: false })).warnings.map(({ code }) => code),
    ).toContain("ess");
});

describe("Stan's warmup with few iterations after the last window", () => {
  test.each([{ termBuffer: 0 }, { termBuffer: 1 }, { warmup: 20 }, { warmup: 1 }])(
    "has a step size that matches the final metric with %j",
    async (options) => {
      const fit = await sampleDensity(10, createNormalGradient(Array(10).fill(100)), {
        adaptation: "stan",
        warmup: 200,
        draws: 200,
        ...options,
      });
      for (const acceptances of fit.draws("accept_stat__")) {
        expect(computeMean([...acceptances])).toBeGreaterThan(0.7);
        expect(computeMean([...acceptances])).toBeLessThan(0.98);
      }
    },
  );
});

describe("an improper posterior", () => {
  const sampleProgram = async (parameters: string, statements: string, options = {}) =>
    sample(await bind(`parameters { real a; ${parameters} } model { a ~ normal(1e5, 1); ${statements} }`), {
      seed: 1,
      threads: 1,
      chains: 1,
      draws: 50,
      ...options,
    });

  test.each([
    {},
    { adaptation: "stan" },
    { metric: "unit" },
    { metric: "dense" },
    { warmup: 30 },
    { adaptation: "none" },
    { warmup: 0 },
  ])("is an error that names the parameter with %j", async (options) => {
    const model = await bind("parameters { real z; } model { target += log_inv_logit(2 * z); }");
    await expect(sample(model, { seed: 1, threads: 1, chains: 1, draws: 50, ...options })).rejects.toThrow(
      /improper in z:/,
    );
  });

  test.each([
    ["b[3]", "vector[3] b;", "b[1:2] ~ std_normal();"],
    ["s", "real<lower=0> s;", ""],
    ["s", "real<lower=0> s;", "target += -log(s) - s;"],
    ["p", "real<lower=0, upper=1> p;", "target += -log(p) - log1m(p);"],
    ["b and c", "real b, c;", "{0, 0, 1, 1} ~ bernoulli_logit(b + c * [1, 2, 3, 4]');"],
  ])("is found in %s, declared as %s", async (names, parameters, statements) => {
    await expect(sampleProgram(parameters, statements)).rejects.toThrow(`improper in ${names}:`);
  });

  test.each([
    ["real b;", "b ~ student_t(0.2, 0, 1000);"],
    ["real b;", "b ~ uniform(-3, 5000);"],
    ["real<lower=0> b;", "b ~ gamma(0.001, 0.001);"],
  ])("is not confused with %s %s", async (parameters, statements) => {
    expect((await sampleProgram(parameters, statements)).drawsPerChain).toBe(50);
  });

  test.each(["fisher", "stan"])("is not confused with a scale of 1e9 by the %s warmup", async (adaptation) => {
    const { sd } = summarizeColumn((await sampleDensity(1, createNormalGradient([1e9]), { adaptation })).draws("x.1"));
    expect(sd / 1e9).toBeCloseTo(1, 0);
  });
});

describe.each(["fisher", "stan"] as const)("the %s warmup", (adaptation) => {
  test.each([{ s: 1e-20 }, { s: 1e-20, m: 0.5, e: [1, -1] }, { s: 1e-7, m: 0.5, e: [1, -1] }])(
    "recovers from a multiplier that starts at %j",
    async (init) => {
      const model = await bind(`
        parameters { real m; real<lower=0> s; vector<offset=m, multiplier=s>[2] e; }
        model { m ~ std_normal(); s ~ lognormal(0, 1); e ~ normal(m, s); }`);
      const fit = await sample(model, { seed: 1, threads: 1, adaptation, init });
      for (const chain of fit.draws("s")) expect(Math.abs(computeMean([...chain.map(Math.log)]))).toBeLessThan(0.2);
    },
  );

  test("keeps extreme initial values at which no transform is saturated", async () => {
    const model = await bind(
      "parameters { real x; } model { target += log_mix(0.5, normal_lpdf(x | 0, 1), normal_lpdf(x | 500, 5)); }",
    );
    const fit = await sample(model, { seed: 1, threads: 1, chains: 1, adaptation, init: { x: 500 } });
    expect(computeMean(poolChains(fit.draws("x")))).toBeCloseTo(500, -1);
  });
});
