import { describe, expect, test } from "vitest";
import { resolveSampleOptions } from "../../src/inference/mcmc/settings.js";
import { usesReparameterization } from "../../src/inference/mcmc/settings-queries.js";
import { sample } from "../../src/platform/node/sample.js";
import { ProgramError } from "../../src/support/errors.js";
import { bind } from "../stan.js";
import { computeMean, createMockModel, createNormalGradient, poolChains } from "./models.js";

const model = await bind(`
  parameters { real<lower=0> s; vector[2] v; }
  model { s ~ lognormal(0, 1); v ~ multi_normal([0, 0], [[1, 9], [9, 100]]); }
  generated quantities { real y = normal_rng(s, 1); }`);
const sampleModel = (options = {}) => sample(model, { seed: 1, threads: 1, draws: 30, ...options });

test("chainId gives the same chain alone as among others", async () => {
  const [all, third] = [await sampleModel(), await sampleModel({ chainId: 3 })];
  for (const name of ["s", "y"]) expect(third.draws(name)).toEqual([all.draws(name)[2]]);
});

test("thin keeps every n-th iteration", async () => {
  const [all, thinned] = [await sampleModel(), await sampleModel({ draws: 10, thin: 3 })];
  expect(thinned.draws("s")).toEqual(all.draws("s").map((chain) => chain.filter((_, k) => k % 3 === 0)));
});

test("saved warmup is stored separately, and changes no draw", async () => {
  const [expected, saved] = [
    await sampleModel({ warmup: 50, thin: 4 }),
    await sampleModel({ warmup: 50, thin: 4, saveWarmup: true }),
  ];
  expect(saved.draws("y")).toEqual(expected.draws("y"));
  expect(saved.warmupDraws("s").map((chain) => chain.filter((s) => s > 0).length)).toEqual([13, 13, 13, 13]);
});

test.each(["stan", "fisher"])("%s adaptation learns a dense metric", async (adaptation) => {
  const [{ inverseMetric: rows }] = (await sampleModel({ adaptation, metric: "dense", chains: 1 })).reports as any;
  expect(rows[1][2] / Math.sqrt(rows[1][1] * rows[2][2])).toBeCloseTo(0.9, 1);
  expect(Math.abs(Math.log(rows[2][2] / 100))).toBeLessThan(0.4);
});

test.each(["stan", "fisher"])("%s adaptation does not change a unit metric", async (adaptation) => {
  const [report] = (await sampleModel({ adaptation, metric: "unit", warmup: 160, chains: 1 })).reports;
  expect([report.metric, report.inverseMetric]).toEqual(["unit", [1, 1, 1]]);
});

test("without adaptation, the given step size and metric are used", async () => {
  const inverseMetric = [
    [1, 0, 0],
    [0, 1, 9],
    [0, 9, 100],
  ];
  const options = { adaptation: "none", warmup: 10, stepSize: 0.9, inverseMetric, draws: 200 };
  const fit = await sampleModel(options);
  expect(new Set(poolChains(fit.draws("stepsize__")))).toEqual(new Set([0.9]));
  expect(computeMean(poolChains(fit.draws("n_leapfrog__")))).toBeLessThan(6);
  const jittered = poolChains((await sampleModel({ ...options, stepSizeJitter: 0.5 })).draws("stepsize__"));
  expect(Math.min(...jittered)).toBeCloseTo(0.45, 1);
  expect(Math.max(...jittered)).toBeCloseTo(1.35, 1);
});

test.each([
  [{}, true],
  [{ warmup: 1000, adaptDelta: 0.95, saveWarmup: true, stepSize: 0.1, init: { x: 1 } }, true],
  [{ tuning: { stepSize: 0.1 } }, true],
  [{ reparameterize: false }, false],
  [{ adaptation: "stan" }, false],
  [{ window: 50 }, false],
  [{ adaptation: "none" }, false],
  [{ integrationTime: 2 }, false],
  [{ warmup: 0 }, false],
  [{ fixedParam: true }, false],
  [{ metric: "diagonal" }, false],
  [{ inverseMetric: [1] }, false],
  [{ tuning: [{ stepSize: 0.1 }, { inverseMetric: [1] }] }, false],
] as const)("usesReparameterization with %j is %s", (options, expected) => {
  expect(usesReparameterization(resolveSampleOptions(options))).toBe(expected);
});

describe("initial values, observed with fixedParam", () => {
  const getInitialValues = async (name: string, options: object) =>
    (await sampleModel({ fixedParam: true, ...options })).draws(name).map((chain) => chain[29]);

  test("may be partial, with the rest drawn within the radius", async () => {
    const options = { init: { s: 1, other: 3 }, initRadius: 0.1 };
    expect(await getInitialValues("s", options)).toEqual([1, 1, 1, 1]);
    const drawn = await getInitialValues("v.1", options);
    expect([new Set(drawn).size, drawn.every((v) => Math.abs(v) < 0.1)]).toEqual([4, true]);
    expect(new Set(await getInitialValues("y", options)).size).toBe(4);
  });

  test("may differ by chain", async () => {
    expect(await getInitialValues("v.2", { init: [{ v: [1, 2] }, { v: [3, 4] }], chainId: 5 })).toEqual([2, 4]);
  });
});

test.each([
  [{ init: { s: -1 } }, /starting values cannot be used[^]*\bs\b/],
  [{ init: { sigma: 1 } }, /none of the parameters, which are s and v/],
  [{ init: [{}, {}], chains: 3 }, /2 sets of starting values for 3 chains/],
  [{ init: 0.5 }, /initRadius/],
  [{ inverseMetric: [1, 1] }, /size 2, but the model has 3/],
  [{ inverseMetric: [1, 0, 1] }, /must be positive/],
  [
    {
      inverseMetric: [
        [1, 0, 0],
        [0, 1, 2],
        [0, 2, 1],
      ],
    },
    /positive definite/,
  ],
  [
    {
      inverseMetric: [
        [1, 0, 0],
        [0, 1, 0.5],
        [0, 0, 1],
      ],
    },
    /symmetric/,
  ],
  [{ metric: "dense_e" }, /auto, diagonal, low-rank, dense or unit/],
  [{ metric: "low-rank", adaptation: "stan" }, /needs the fisher/],
])("refuses %j", (options, message) => expect(sampleModel(options)).rejects.toThrow(message));

test("a density of zero with no rejection is traced to its statement", async () => {
  const source = "parameters { real<upper=1> top; }\nmodel {\n top ~ std_normal();\n 5 ~ uniform(-100, top);\n}";
  await expect(sample(await bind(source))).rejects.toThrow(/100 of 100: the density is zero \(line 4\)\n.*bounds/);
});

test("a chain that fails is omitted, with a warning", async () => {
  let chain = 1;
  const failing = createMockModel(1, (q, out) => {
    if (chain++ === 1) throw new ProgramError("index 4 is out of range");
    return createNormalGradient([1])(q, out);
  });
  const fit = await sample(failing, { seed: 1, threads: 1 });
  expect(fit.reports.map((report) => report.chain)).toEqual([2, 3, 4]);
  expect(fit.warnings).toMatchObject([{ code: "failed-chain", message: expect.stringMatching(/Chain 1[^]*index 4/) }]);
});
