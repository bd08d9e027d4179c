import { describe, expect, test } from "vitest";
import { computeWindowBounds } from "../../src/inference/mcmc/adaptation/stan-adaptation.js";
import { STAN_CONSTANTS } from "../../src/inference/mcmc/stan-constants.js";
import { Rng } from "../../src/math/random/rng.js";
import { sample } from "../../src/platform/node/sample.js";
import { ProgramError, Rejection, StantsError } from "../../src/support/errors.js";
import {
  computeMean,
  createMockModel,
  createNormalGradient,
  createNuts,
  expectMean,
  poolChains,
  sampleDensity,
  type Gradient,
} from "./models.js";

/** The log of a gamma(3, 1) variable. */
const computeLogGammaGradient: Gradient = (q, out) => {
  out[0] = 3 - Math.exp(q[0]);
  return 3 * q[0] - Math.exp(q[0]);
};

describe("known posteriors", () => {
  test("normals whose scales span six orders of magnitude", async () => {
    const scales = [0.01, 0.1, 1, 30, 1e4];
    const fit = await sampleDensity(5, createNormalGradient(scales), { draws: 4000 });
    scales.forEach((scale, i) => {
      const draws = fit.draws(`x.${i + 1}`);
      expectMean(draws, (x) => x, 0);
      expectMean(draws, (x) => (x / scale) ** 2, 1);
      expectMean(draws, (x) => +(x > 1.959964 * scale), 0.025);
    });
    // Only a metric that has learnt the scales gives such short trajectories.
    expect(computeMean(poolChains(fit.draws("n_leapfrog__")))).toBeLessThan(10);
    expect(fit.warnings).toEqual([]);
  });

  test("a correlation of 0.99", async () => {
    const r = 0.99;
    const correlated: Gradient = (q, out) => {
      out[0] = (r * q[1] - q[0]) / (1 - r * r);
      out[1] = (r * q[0] - q[1]) / (1 - r * r);
      return 0.5 * (q[0] * out[0] + q[1] * out[1]);
    };
    const fit = await sampleDensity(2, correlated, { draws: 5000 });
    const [x, y] = [fit.draws("x[1]"), fit.draws("x[2]")];
    expectMean(x, (value) => value * value, 1);
    const differences = x.map((chain, k) => chain.map((value, i) => value - y[k][i]));
    expectMean(differences, (d) => d * d, 2 - 2 * r);
  });

  test("a skewed density", async () => {
    const draws = (await sampleDensity(1, computeLogGammaGradient, { draws: 20_000 })).draws("x.1");
    expectMean(draws, Math.exp, 3);
    expectMean(draws, (x) => Math.exp(2 * x), 12);
  });

  test("long steps, where the points' weights differ widely, leave the posterior invariant", () => {
    const nuts = createNuts([1], computeLogGammaGradient, new Rng(3));
    const draws = new Float64Array(200_000).map(
      () => (nuts.transition({ stepSize: 0.9, maxDepth: 10 }), nuts.current.position[0]),
    );
    expectMean([draws], Math.exp, 3);
    expectMean([draws], (x) => Math.exp(2 * x), 12);
  });

  test("a half-normal made by rejection, which is reported once", async () => {
    const halfNormal: Gradient = (q, out) => {
      if (q[0] < 0) throw new Rejection(`x is ${q[0]}`, "x is negative").attachLocation("line 7");
      return createNormalGradient([1])(q, out);
    };
    const fit = await sampleDensity(1, halfNormal, { draws: 4000 });
    expectMean(fit.draws("x.1"), (x) => x, Math.sqrt(2 / Math.PI));
    const [{ message }] = fit.warnings.filter(({ code }) => code === "rejections");
    expect(message.match(/line 7/g)).toHaveLength(1);
    const rejected = fit.reports.flatMap((report) => report.samplingRejections).map(({ count }) => count);
    expect(rejected.reduce((a, b) => a + b)).toBe(poolChains(fit.draws("divergent__")).filter(Boolean).length);
  });
});

describe("transitions", () => {
  test("the sampler's columns describe each draw", async () => {
    let gradientCount = 0;
    const fit = await sampleDensity(3, (q, out) => (gradientCount++, createNormalGradient([1, 1, 1])(q, out)));
    const getColumn = (name: string) => poolChains(fit.draws(name));
    const [x, y, z, energy, steps, depth] = ["x.1", "x.2", "x.3", "energy__", "n_leapfrog__", "treedepth__"].map(
      getColumn,
    );
    const logDensity = getColumn("lp__");
    logDensity.forEach((lp, i) => {
      expect(lp).toBeCloseTo(-0.5 * (x[i] ** 2 + y[i] ** 2 + z[i] ** 2), 12);
      expect(steps[i] >= 2 ** depth[i] - 1 && steps[i] < 2 ** (depth[i] + 1)).toBe(true);
    });
    expectMean([Float64Array.from(energy, (e, i) => e + logDensity[i])], (kinetic) => kinetic, 1.5);
    expect(fit.draws("stepsize__").map((chain) => [...new Set(chain)])).toEqual(
      fit.reports.map(({ stepSize }) => [stepSize]),
    );
    expect(fit.gradientEvaluations).toBe(gradientCount);
  });

  test("a decrease in energy whose exp overflows still selects the points of lowest energy", () => {
    const finalDistances = Array.from({ length: 20 }, (_, seed) => {
      const nuts = createNuts([1000], createNormalGradient([1]), new Rng(seed));
      nuts.transition({ stepSize: 0.5, maxDepth: 10 });
      expect([nuts.divergent, nuts.acceptance]).toEqual([false, 1]);
      expect(0.5 * 1000 ** 2 - nuts.columns[6]).toBeGreaterThan(Math.log(Number.MAX_VALUE));
      return Math.abs(nuts.current.position[0]);
    });
    // One step from rest reaches 875, so this takes more than one such decrease.
    expect(Math.min(...finalDistances)).toBeLessThan(600);
  });

  test("points return to the pool, through divergences too", () => {
    const positions = new Set();
    const nuts = createNuts([1], (q, out) => (positions.add(q), computeLogGammaGradient(q, out)), new Rng(1));
    for (let i = 0; i < 3000; i++) nuts.transition({ stepSize: [0.001, 0.3, 5][i % 3], maxDepth: 10 });
    // Two for each level of the tree, and the first eight of a trajectory.
    expect(positions.size).toBeLessThanOrEqual(24 + 8);
  });

  test.each([1, 2, 7])("trees of depth %i fit in the reserved memory, with many parameters", async (maxTreedepth) => {
    const options = { maxTreedepth, adaptation: "none", stepSize: 1e-4, warmup: 0, draws: 20, chains: 1 };
    const fit = await sampleDensity(20_000, createNormalGradient(Array(20_000).fill(1)), options);
    expect(new Set(fit.draws("treedepth__")[0])).toEqual(new Set([maxTreedepth]));
  });

  test("a higher adaptDelta takes smaller steps", async () => {
    const [low, high] = await Promise.all(
      [0.6, 0.99].map((adaptDelta) => sampleDensity(2, createNormalGradient([1, 2]), { adaptDelta })),
    );
    expect(computeMean(poolChains(high.draws("accept_stat__")))).toBeGreaterThan(0.98);
    expect(high.draws("stepsize__")[0][0]).toBeLessThan(low.draws("stepsize__")[0][0] / 2);
  });

  test("maxTreedepth limits the steps, with a warning", async () => {
    const fit = await sampleDensity(20, createNormalGradient(Array(20).fill(1)), { maxTreedepth: 2 });
    expect(Math.max(...poolChains(fit.draws("n_leapfrog__")))).toBe(3);
    expect(fit.warnings.map(({ code }) => code)).toContain("tree-depth");
  });
});

describe("Stan's warmup", () => {
  test.each([
    [1000, [75, 100, 150, 250, 450, 950]],
    [500, [75, 100, 150, 250, 450]],
    [200, [75, 100, 150]],
    [151, [75, 101]],
    [150, [75, 100]],
    [100, [15, 90]],
    [19, []],
  ])("%i iterations have these windows", (warmup, bounds) => expect(computeWindowBounds(warmup)).toEqual(bounds));

  test("other buffers and another first window move them", () => {
    expect(computeWindowBounds(1000, { initBuffer: 200, termBuffer: 100, window: 50 } as any)).toEqual([
      200, 250, 350, 900,
    ]);
  });

  test.each(["gamma", "kappa", "t0", "initBuffer", "termBuffer", "window"])(
    "%s selects Stan's warmup, and changes its result",
    async (name) => {
      const getStepSize = async (options) =>
        (await sampleDensity(1, createNormalGradient([1]), { chains: 1, draws: 1, ...options })).reports[0].stepSize;
      const defaultStepSize = await getStepSize({ adaptation: "stan" });
      expect(await getStepSize({ [name]: STAN_CONSTANTS[name] })).toBe(defaultStepSize);
      expect(await getStepSize({ [name]: 2 * STAN_CONSTANTS[name] })).not.toBe(defaultStepSize);
      await expect(getStepSize({ [name]: 2, adaptation: "fisher" })).rejects.toThrow(
        `${name} belongs to Stan's warmup`,
      );
    },
  );

  test("with no terminal buffer, the step size still matches the metric", async () => {
    const fit = await sampleDensity(200, createNormalGradient(Array(200).fill(1)), {
      termBuffer: 0,
      chains: 1,
      draws: 50,
    });
    expect(fit.reports[0].stepSize).toBeLessThan(1);
  });

  test.each([0, 10, 30, 151])("%i iterations give a usable step size", async (warmup) => {
    const fit = await sampleDensity(1, createNormalGradient([1]), { warmup, draws: 3000, adaptation: "stan" });
    expectMean(fit.draws("x.1"), (x) => x * x, 1);
  });
});

describe("failures", () => {
  const createThrowingGradient =
    (error: Error): Gradient =>
    () => {
      throw error;
    };

  test("failed initialisation names the statement and a fix", async () => {
    const rejection = new Rejection("sigma is -1, but must be positive").attachLocation("line 4", "normal_lpdf");
    await expect(sampleDensity(1, createThrowingGradient(rejection))).rejects.toThrow(
      /100 of 100: normal_lpdf: sigma.*line 4.*\n.*<lower=0>/,
    );
    await expect(sampleDensity(1, () => -Infinity)).rejects.toThrow(/the density is zero/);
    await expect(sampleDensity(1, () => NaN)).rejects.toThrow(/is NaN\n.*before it is assigned/);
    await expect(sampleDensity(3, (_, out) => (out.set([0, NaN, 0]), 0))).rejects.toThrow(
      /gradient for x\[2\] is not finite/,
    );
  });

  test("initialisation retries", async () => {
    const fit = await sampleDensity(
      1,
      (q, out) => ((out[0] = -100 * (q[0] - 2.5)), q[0] < 1.5 ? -Infinity : -50 * (q[0] - 2.5) ** 2),
    );
    expectMean(fit.draws("x.1"), (x) => x, 2.5);
  });

  test("a ProgramError ends the run with its message", async () => {
    const error = new ProgramError("index 4 is out of range").attachLocation("line 9");
    await expect(sampleDensity(1, createThrowingGradient(error))).rejects.toBe(error);
  });

  test("a trajectory that could exceed the memory limit is refused", async () => {
    const model = { ...createMockModel(1, createNormalGradient([1])), dimension: 2e6, gradient: () => 0 };
    await expect(sample(model, { maxTreedepth: 30, initRadius: 0, chains: 1, draws: 1 })).rejects.toThrow(
      /more than 4 GB/,
    );
  });

  test("a flat posterior is reported as improper", async () => {
    await expect(sampleDensity(1, () => 0)).rejects.toThrow(/improper/);
  });

  test.each([
    [{ chains: 0 }, /chains must be an integer from 1/],
    [{ draws: 1.5 }, /draws must be an integer/],
    [{ seed: "1" }, /seed must be .*but is "1"/],
    [{ adaptDelta: 1 }, /above 0 and below 1/],
    [{ threads: NaN }, /threads must be/],
    [{ iter: 2000 }, /no option "iter"/],
    [{ draws: 1e9 }, /cannot allocate \d+ MiB for 1000000000 draws of 8 values\. Request fewer draws\./],
  ])("refuses %o", async (options, message) => {
    const failure = sampleDensity(1, createNormalGradient([1]), options);
    await expect(failure).rejects.toThrow(StantsError);
    await expect(failure).rejects.toThrow(message);
  });
});

test("draws depend on the seed and the chain's number alone", async () => {
  const sampleDraws = async (options: object) =>
    (await sampleDensity(2, createNormalGradient([1, 2]), { draws: 50, ...options })).draws("x.1");
  const [four, two, reseeded] = await Promise.all([
    sampleDraws({}),
    sampleDraws({ chains: 2 }),
    sampleDraws({ seed: 2 }),
  ]);
  expect(two).toEqual(four.slice(0, 2));
  expect(new Set([...four, ...reseeded].map((chain) => chain[49])).size).toBe(8);
});
