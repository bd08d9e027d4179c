// Within-trajectory step-size adaptation, and the trajectories that the default warmup selects.
import { describe, expect, test } from "vitest";
import { AdaptiveLeapfrog, StepOutcome } from "../../src/inference/mcmc/kernels/wasm/adaptive-leapfrog.js";
import { Rng } from "../../src/math/random/rng.js";
import { sample } from "../../src/platform/node/sample.js";
import { summarizeColumn } from "../../src/posterior/statistics/index.js";
import { Rejection } from "../../src/support/errors.js";
import {
  computeMean,
  computeRidgeGradient,
  createMockModel,
  createNormalGradient,
  createNuts,
  expectMean,
  poolChains,
  type Gradient,
} from "./models.js";

const DEFAULT = { energyTolerance: 8, minTreedepth: 0, stepMultiplier: 1 };
const TIGHT = { ...DEFAULT, energyTolerance: 0.5 };
const MIN_DEPTH = { ...DEFAULT, minTreedepth: 3 };
const LONG_STEPS = { energyTolerance: 1, minTreedepth: 4, stepMultiplier: 4 };

/** Neal's funnel: q[0] is normal(0, 3), and is the log variance of the other coordinates. */
const computeFunnelGradient: Gradient = (q, out) => {
  const precision = Math.exp(-q[0]);
  let energy = 0;
  for (let i = 1; i < q.length; i++) energy -= 0.5 * q[i] * (out[i] = -precision * q[i]);
  out[0] = -q[0] / 9 - (q.length - 1) / 2 + energy;
  return -(q[0] ** 2) / 18 - ((q.length - 1) / 2) * q[0] - energy;
};

function drawFromFunnel(rng: Rng): Float64Array {
  const logVariance = 3 * rng.normal();
  return Float64Array.of(logVariance, ...[1, 2].map(() => Math.exp(logVariance / 2) * rng.normal()));
}

/** A standard normal whose log density is `jump` lower above 0. */
const createJumpGradient =
  (jump: number): Gradient =>
  (q, out) =>
    createNormalGradient([1])(q, out) - (q[0] > 0 ? jump : 0);

function runTransitions(start: number[], gradient: Gradient, tuning: object, count: number) {
  const nuts = createNuts(start, gradient, new Rng(1));
  const draws = new Float64Array(count);
  let [stepCount, divergenceCount] = [0, 0];
  for (let i = 0; i < count; i++) {
    nuts.transition({ stepSize: 0.5, maxDepth: 10, ...tuning });
    draws[i] = nuts.current.position[0];
    stepCount += nuts.stepCount;
    divergenceCount += Number(nuts.divergent);
  }
  expect(nuts.density.gradientCount).toBe(1 + stepCount);
  return { draws, meanStepCount: stepCount / count, divergenceCount };
}

describe("one step", () => {
  const createPoint = (position = new Float64Array(3), momentum = new Float64Array(3)): any => ({
    position,
    momentum,
    energy: 0,
  });

  /** The same integrator as the WebAssembly's, for a unit metric. */
  function createIntegrator(gradient: Gradient, tolerance: number) {
    const force = new Float64Array(3);
    const takeStep = (start, end, stepSize: number) => {
      gradient(start.position, force);
      const midMomentum = start.momentum.map((p, i) => p + 0.5 * stepSize * force[i]);
      end.position = start.position.map((q, i) => q + stepSize * midMomentum[i]);
      const logDensity = gradient(end.position, force);
      end.momentum = midMomentum.map((p, i) => p + 0.5 * stepSize * force[i]);
      const energy = 0.5 * Math.hypot(...end.momentum) ** 2 - logDensity;
      end.energy = Number.isFinite(energy) ? energy : Infinity;
    };
    return Object.assign(new AdaptiveLeapfrog({ takeStep } as any, createPoint(), createPoint()), {
      tolerance,
      maxLevel: 10,
    });
  }

  test.each([
    ["a funnel", computeFunnelGradient],
    ["a funnel with a jump", (q, out) => computeFunnelGradient(q, out) - (q[1] > 0 ? 3 : 0)],
  ])("that is reported as reversible returns to its start, in %s", (_name, gradient: Gradient) => {
    const integrator = createIntegrator(gradient, 1);
    const rng = new Rng(1);
    let irreversibleCount = 0;
    for (let i = 0; i < 3000; i++) {
      const [start, end, returned] = [createPoint(), createPoint(), createPoint()];
      const momentum = new Float64Array(3).map(() => rng.normal());
      integrator.leapfrog.takeStep(createPoint(drawFromFunnel(rng), momentum), start, 0);
      const outcome = integrator.takeStep(start, end, 1);
      if (outcome === StepOutcome.Irreversible) irreversibleCount++;
      if (outcome !== StepOutcome.Reversible || end.energy === Infinity) continue;
      expect(integrator.takeStep(end, returned, -1)).toBe(StepOutcome.Reversible);
      for (const field of ["position", "momentum"])
        expect(Math.hypot(...returned[field].map((x, k) => x - start[field][k]))).toBeLessThan(1e-7);
    }
    expect(irreversibleCount).toBeGreaterThan(50);
    expect(integrator.halvedStepCount).toBeGreaterThan(1000);
  });
});

describe.each([DEFAULT, TIGHT, MIN_DEPTH, LONG_STEPS])("with %j", (trajectory) => {
  test("transitions leave independent draws from a funnel so distributed, and move those in its neck", () => {
    const rng = new Rng(1);
    const nuts = createNuts([0, 0, 0], computeFunnelGradient, new Rng(2));
    const [logVarianceChanges, standardized] = [new Float64Array(20_000), new Float64Array(20_000)];
    const neckMoves: number[] = [];
    for (let i = 0; i < standardized.length; i++) {
      const start = drawFromFunnel(rng);
      nuts.setPosition(start);
      for (let k = 0; k < 3; k++) nuts.transition({ stepSize: 0.7, maxDepth: 6, trajectory });
      const [logVariance, x] = nuts.current.position;
      logVarianceChanges[i] = logVariance - start[0];
      standardized[i] = x * Math.exp(-logVariance / 2);
      if (start[0] < -6) neckMoves.push(Number(logVariance !== start[0]));
    }
    expectMean([logVarianceChanges], (change) => change, 0);
    expectMean([standardized], (z) => z * z, 1);
    expect(computeMean(neckMoves)).toBeGreaterThan(0.5);
  });

  test("a chain gives a funnel's neck its mass", () => {
    const { draws, divergenceCount } = runTransitions([0, 1], computeFunnelGradient, { trajectory }, 60_000);
    expectMean([draws], (logVariance) => Number(logVariance < -6), 0.02275);
    expectMean([draws], (logVariance) => Number(logVariance < -8), 0.00383);
    expect(divergenceCount).toBeLessThan(10);
  });

  test("a chain crosses a jump in the density, at a bounded cost", () => {
    const { draws, meanStepCount } = runTransitions([-1], createJumpGradient(2), { trajectory }, 40_000);
    expectMean([draws], (x) => Number(x > 0), 1 / (1 + Math.exp(2)));
    // Halving to the limit at each crossing would take thousands.
    expect(meanStepCount).toBeLessThan(128);
  });

  test.each([Infinity, 1e10])("a drop of %d in the log density is a divergence, at a bounded cost", (jump) => {
    const { draws, ...counts } = runTransitions([-1], createJumpGradient(jump), { trajectory }, 20_000);
    expectMean([draws], (x) => x, -Math.sqrt(2 / Math.PI));
    expect(counts.divergenceCount).toBeGreaterThan(5000);
    expect(counts.meanStepCount).toBeLessThan(40);
  });
});

test("without halving, the same chain diverges, and never goes deep into the neck", () => {
  const { draws, divergenceCount } = runTransitions([0, 1], computeFunnelGradient, {}, 60_000);
  expect(draws.filter((logVariance) => logVariance < -8)).toHaveLength(0);
  expect(divergenceCount).toBeGreaterThan(100);
});

test("a step that is unstable after 10 halvings is a divergence", () => {
  const countDivergences = (scale: number) =>
    runTransitions([scale], createNormalGradient([scale]), { trajectory: DEFAULT, maxDepth: 1 }, 20).divergenceCount;
  expect([countDivergences(2 ** -10), countDivergences(2 ** -15)]).toEqual([0, 20]);
});

test("a region that needs many halvings and many steps has a bounded cost, and keeps its distribution", () => {
  // The wide coordinate alone would take 2 ** 6 steps, each of 2 ** 5 substeps or more for the narrow ones.
  const gradient = createNormalGradient([3, ...Array(4).fill(0.01)]);
  const trajectory = { ...DEFAULT, minTreedepth: 6 };
  const { draws, meanStepCount } = runTransitions([0, 0, 0, 0, 0], gradient, { maxDepth: 6, trajectory }, 10_000);
  expect(meanStepCount).toBeLessThan(400);
  expectMean([draws], (x) => x * x, 9);
});

test("steps within the tolerance give the draws and the cost of steps that are never halved", () => {
  const run = (trajectory: object) => runTransitions([0, 0], createNormalGradient([1, 2]), { trajectory }, 2000);
  expect(run(DEFAULT)).toEqual(run({ ...DEFAULT, energyTolerance: Infinity }));
});

describe("the cyclic shift of a short trajectory", () => {
  test.each([0.6, 1, 1.5])("preserves a skewed distribution, with a step size of %d", (stepSize) => {
    // The log of an exponential variable.
    const gradient: Gradient = (q, out) => q[0] + (out[0] = 1 - Math.exp(q[0])) - 1;
    const trajectory = { ...DEFAULT, energyTolerance: Infinity };
    const { draws } = runTransitions([0], gradient, { stepSize, trajectory }, 100_000);
    for (const bound of [0.1, 1, 2]) expectMean([draws], (q) => Number(Math.exp(q) > bound), Math.exp(-bound));
  });

  test.each([
    [5, 1.15],
    [20, 0.7],
  ])("gains effective draws for a mean, at little cost to a variance, with %i parameters", (dimension, stepSize) => {
    const gradient = createNormalGradient(Array(dimension).fill(1));
    const [shifted, plain] = [DEFAULT, undefined].map((trajectory) => {
      const { draws } = runTransitions(Array(dimension).fill(1), gradient, { stepSize, trajectory }, 40_000);
      return [draws, draws.map(Math.abs)].map((values) => summarizeColumn([values]).essBulk);
    });
    expect(shifted[0] / plain[0]).toBeGreaterThan(1.1);
    expect(shifted[1] / plain[1]).toBeGreaterThan(0.85);
  });
});

describe("the default warmup", () => {
  const sampleDensity = (dimension: number, gradient: Gradient, options = {}) =>
    sample(createMockModel(dimension, gradient), { seed: 1, threads: 1, reparameterize: false, ...options });

  test("does not lengthen a normal posterior's trajectories", async () => {
    const { reports } = await sampleDensity(5, createNormalGradient([1, 2, 3, 4, 5]));
    expect(reports.map(({ trajectory }) => trajectory)).toEqual(Array(4).fill(DEFAULT));
  });

  test("rounds a normal posterior's step size up to trajectories of three steps, unless adaptDelta is raised", async () => {
    const [rounded, unrounded] = await Promise.all(
      [0.8, 0.81].map((adaptDelta) => sampleDensity(7, createNormalGradient([1, 2, 3, 4, 5, 6, 7]), { adaptDelta })),
    );
    const getMean = (fit, name: string) => computeMean(poolChains(fit.draws(name)));
    expect(getMean(rounded, "n_leapfrog__")).toBeLessThan(3.1);
    expect(getMean(rounded, "accept_stat__")).toBeGreaterThan(0.65);
    expect(getMean(unrounded, "accept_stat__")).toBeCloseTo(0.81, 1);
    expectMean(rounded.draws("x.1"), (x) => x * x, 1);
  });

  test("takes long steps on a curved ridge, and reports a step size that suits plain NUTS", async () => {
    const fit = await sampleDensity(2, computeRidgeGradient);
    expect(fit.warnings.filter(({ code }) => code !== "tree-depth")).toEqual([]);
    expectMean(fit.draws("x.1"), (x) => x * x, 1);
    expect(summarizeColumn(fit.draws("x.1")).essBulk).toBeGreaterThan(600);
    for (const { trajectory } of fit.reports) expect(trajectory!.stepMultiplier).toBeGreaterThan(4);
    expect(fit.draws("stepsize__").map(([stepSize]) => stepSize)).toEqual(fit.reports.map(({ stepSize }) => stepSize));

    const plainFit = await sampleDensity(2, computeRidgeGradient, {
      tuning: fit.reports,
      adaptation: "none",
      warmup: 0,
    });
    expect(computeMean(poolChains(plainFit.draws("accept_stat__")))).toBeGreaterThan(0.7);
  });

  test.each([1, 2, 3])("warns of a funnel that its chains explore too slowly, with seed %i", async (seed) => {
    const { warnings } = await sampleDensity(10, computeFunnelGradient, { seed });
    expect(warnings.map(({ code }) => code)).toContain("ess");
  });

  test("stops halving at a boundary of the support", async () => {
    const { reports } = await sampleDensity(1, (q, out) => {
      if (q[0] < 0) throw new Rejection("negative");
      return createNormalGradient([1])(q, out);
    });
    expect(reports.map(({ trajectory }) => trajectory)).toEqual(Array(4).fill(undefined));
  });

  test.each([{ adaptation: "stan" }, { adaptation: "none" }, { engine: "static" }, { warmup: 0 }])(
    "is needed for halving, which %j does not use",
    async (options) => {
      const { reports } = await sampleDensity(2, computeRidgeGradient, { chains: 1, draws: 1, ...options });
      expect(reports[0].trajectory).toBeUndefined();
    },
  );
});
