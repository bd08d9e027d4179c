// Multimodal posteriors under the default warmup: a run is right, or it warns.
import { describe, expect, test } from "vitest";
import { Rng } from "../../src/math/random/rng.js";
import { sample } from "../../src/platform/node/sample.js";
import { EvaluationError } from "../../src/support/errors.js";
import { createSyntheticFit, findWarning, getWarningCodes } from "../diagnostics/support.js";
import { bind } from "../stan.js";
import { computeMean, createMockModel, createNormalGradient, poolChains, type Gradient } from "./models.js";

type Component = readonly [weight: number, location: number, scale: number];

/** A mixture of isotropic normals. */
const createMixture =
  (...components: Component[]): Gradient =>
  (q, out) => {
    const terms = components.map(([weight, location, scale]) =>
      q.reduce((sum, x) => sum - 0.5 * ((x - location) / scale) ** 2 - Math.log(scale), Math.log(weight)),
    );
    const maxTerm = Math.max(...terms);
    const logDensity = maxTerm + Math.log(terms.reduce((sum, term) => sum + Math.exp(term - maxTerm), 0));
    out.fill(0);
    components.forEach(([, location, scale], k) => {
      const precision = Math.exp(terms[k] - logDensity) / scale ** 2;
      for (let i = 0; i < q.length; i++) out[i] += precision * (location - q[i]);
    });
    return logDensity;
  };

const sampleDensity = (dimension: number, gradient: Gradient, options = {}) =>
  sample(createMockModel(dimension, gradient), { seed: 1, threads: 1, draws: 200, ...options });
const getModeCodes = (fit) => getWarningCodes(fit).filter((code) => code.includes("mode"));
const SEEDS = [1, 2, 3, 4, 5];

describe("a narrow mode inside a wide one", () => {
  test.each([
    [10, [0.97, 0, 1], [0.03, 0.01, 0.02]],
    [50, [0.97, 0, 1], [0.03, 0.01, 0.02]],
    [10, [0.97, 0, 0.1], [0.03, 0, 0.001]],
    [20, [0.999, 5, 1], [0.001, 5, 0.1]],
  ] as const)("attracts no chain, in %i dimensions with %j and %j", async (dimension, wide, narrow) => {
    const fit = await sampleDensity(dimension, createMixture(wide, narrow));
    for (const chain of fit.draws("x.1")) {
      const variance = computeMean([...chain].map((x) => ((x - wide[1]) / wide[2]) ** 2));
      expect(Math.abs(Math.log(variance))).toBeLessThan(0.7);
    }
  });

  test("is reported with its mass if that is the greater", async () => {
    const fit = await sampleDensity(10, createMixture([0.2, 0, 1], [0.8, 0, 0.01]));
    expect(findWarning(fit, "unvisited-mode").variables).toEqual(["lp__"]);
    const ratios = fit.reports.map(({ modeSearch }) => modeSearch!.alternativeModes[0].logMassRatio);
    expect(Math.abs(computeMean(ratios) - Math.log(4))).toBeLessThan(1);
  });

  test.each([5, 30])("never hides the wide one from a single chain, in %i dimensions", async (dimension) => {
    for (const seed of SEEDS) {
      const fit = await sampleDensity(dimension, createMixture([0.9, 0, 50], [0.1, -1, 0.5]), { seed, chains: 1 });
      const isInWideMode = computeMean(poolChains(fit.draws("x.1")).map(Math.abs)) > 10;
      expect(isInWideMode || getWarningCodes(fit).includes("unvisited-mode"), `seed ${seed}`).toBe(true);
    }
  });
});

describe("separate modes", () => {
  const sampleTwoModes = async (logWeight: number, options = {}) => {
    const gradient = createMixture([Math.exp(logWeight), -1.5, 0.05], [1, 1.5, 0.05]);
    const fit = await sampleDensity(1, gradient, { chains: 16, draws: 500, ...options });
    return { fit, leftCount: fit.draws("x.1").filter((chain) => chain[0] < 0).length };
  };

  test.each([0, -3])("both have chains at a log weight ratio of %i, and R-hat shows it", async (logWeight) => {
    const { fit, leftCount } = await sampleTwoModes(logWeight);
    expect(Math.min(leftCount, 16 - leftCount)).toBeGreaterThanOrEqual(4);
    expect(getModeCodes(fit)).toEqual(["modes"]);
  });

  test.each([-9, -60])("have no chain at a log weight of %i, where Stan's warmup has some", async (logWeight) => {
    const { fit, leftCount } = await sampleTwoModes(logWeight);
    expect([leftCount, getModeCodes(fit)]).toEqual([0, []]);
    expect((await sampleTwoModes(logWeight, { adaptation: "stan", warmup: 150 })).leftCount).toBeGreaterThan(0);
  });

  test.each([1, 8, 50])("of equal mass are reported by a single chain, in %i dimensions", async (dimension) => {
    const fit = await sampleDensity(dimension, createMixture([1, -3, 0.2], [1, 3, 0.2]), { chains: 1 });
    expect(getModeCodes(fit)).toEqual(["unvisited-mode"]);
  });

  test.each([1, 30])("are both seen if one has strong correlations and a condition spread of %i", async (spread) => {
    // Both modes have 10 narrow directions, which are coordinates only in the minor one.
    const source = `
      data { vector[10] scales; }
      parameters { vector[10] a, b; }
      model {
        real major = normal_lpdf((a + b) / sqrt2() | -1.4, 0.5) + normal_lpdf((a - b) / sqrt2() | 0, scales);
        target += log_mix(0.9, major, normal_lpdf(a | 0, scales) + normal_lpdf(b | 3, 0.5));
      }`;
    const model = await bind(source, { scales: Array.from({ length: 10 }, (_, k) => 3e-4 * spread ** (k / 9)) });
    const fit = await sample(model, { seed: 1, threads: 1, chains: 16, draws: 100 });
    expect(fit.draws("b.1").filter((chain) => computeMean([...chain]) < 1).length).toBeGreaterThanOrEqual(2);
  });

  test("give a chain the same draws and report when it runs alone", async () => {
    const { fit } = await sampleTwoModes(0, { chains: 3 });
    const { fit: alone } = await sampleTwoModes(0, { chains: 1, chainId: 3 });
    expect(alone.draws("x.1")[0]).toEqual(fit.draws("x.1")[2]);
    expect(alone.reports[0].modeSearch).toEqual(fit.reports[2].modeSearch);
  });
});

test.each([
  [3.3, true],
  [14, false],
])("a periodic likelihood warns, whether or not a frequency of %f is within reach", async (frequency, isFound) => {
  const rng = new Rng(1);
  const t = Array.from({ length: 30 }, () => 5 * rng.uniform());
  const y = t.map((time) => Math.cos(frequency * time) + 0.3 * rng.normal());
  const source = `
    data { vector[30] t, y; }
    parameters { real frequency; }
    model { frequency ~ normal(0, 10); y ~ normal(cos(frequency * t), 0.3); }`;
  const fit = await sample(await bind(source, { t, y }), { seed: 1, threads: 1, draws: 100 });
  expect(getWarningCodes(fit)).toContain("many-modes");
  if (isFound) expect(computeMean(poolChains(fit.draws("frequency")).map(Math.abs))).toBeCloseTo(frequency, 1);
});

describe("a unimodal posterior", () => {
  test.each([
    ["scales from 1e-4 to 1e4", "vector[5] x;", "x ~ normal([1, -300, 0, 7, 5e4], [1e-4, 1e-2, 1, 1e2, 1e4]);"],
    ["heavy tails", "vector[4] x;", "x ~ cauchy(0, 0.01);"],
    ["a curved ridge", "real x, y;", "x ~ normal(1, 1); y ~ normal(x ^ 2, 0.1);"],
    ["a ring", "vector[3] x;", "target += normal_lpdf(norm2(x) | 3, 0.1);"],
    ["a funnel", "real v; vector[9] x;", "v ~ normal(0, 3); x ~ normal(0, exp(v / 2));"],
    ["a cusp", "vector[6] x;", "x ~ double_exponential(1, 0.1);"],
    ["a flat density", "simplex[4] p; real<lower=0, upper=1> u;", ""],
  ])("with %s has no warning of other modes", async (_, parameters, statements) => {
    const model = await bind(`parameters { ${parameters} } model { ${statements} }`);
    for (const seed of SEEDS)
      expect(getModeCodes(await sample(model, { seed, threads: 1, draws: 300 })), `seed ${seed}`).toEqual([]);
  });

  test("is sampled although the program fails beyond initRadius", async () => {
    let failureCount = 0;
    const gradient: Gradient = (q, out) => {
      if (!(q[0] > 3 && q[0] < 4)) return createNormalGradient([0.01])(q, out);
      failureCount++;
      throw new EvaluationError("index out of range");
    };
    expect(getWarningCodes(await sampleDensity(1, gradient, { chains: 12, draws: 1000 }))).toEqual([]);
    expect(failureCount).toBeGreaterThan(0);
  });
});

test("a report stored without a search for modes gives no warning", () => {
  const reports = [{ chain: 1, warmupRejections: [], samplingRejections: [], generatedFailures: [] }] as any;
  expect(
    getWarningCodes(createSyntheticFit(({ rng }) => ({ x: rng.normal() }), { chains: 1, chainStatistics: reports })),
  ).toEqual([]);
});
