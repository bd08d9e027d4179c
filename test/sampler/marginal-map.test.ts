import { describe, expect, test } from "vitest";
import { MarginalMap } from "../../src/inference/mcmc/reparameterization/marginal/marginal-map.js";
import { fitMarginalSpec } from "../../src/inference/mcmc/reparameterization/marginal/select-coordinates.js";
import { HEAVY_TAILED, MAX_SLOPE, SKEWED } from "../../src/inference/mcmc/reparameterization/marginal/shapes.js";
import { analyzeDraws } from "../../src/inference/mcmc/reparameterization/standardized-sample.js";
import { Rng } from "../../src/math/random/rng.js";
import { sample } from "../../src/platform/node/sample.js";
import { bind, expectClose } from "../stan.js";
import { computeMean, expectMean, poolChains } from "./models.js";

const STEP_COST = 4000;

function computeCauchyGradient(position: Float64Array, out: Float64Array) {
  position.forEach((x, i) => (out[i] = (-2 * x) / (1 + x * x)));
  return position.reduce((sum, x) => sum - Math.log1p(x * x), 0);
}

/** Only heavy tails are probed, and these tests' heavy tails are Cauchy. */
const fitSpec = (draws, stepCost: number) => fitMarginalSpec(analyzeDraws(draws), stepCost, computeCauchyGradient);

/** Maps every second coordinate. */
function createRandomMap(count: number, rng: Rng) {
  const createVector = (getElement: () => number) => Float64Array.from({ length: count }, getElement);
  const skews = createVector(() => 4 ** (2 * rng.uniform() - 1));
  return new MarginalMap({
    coordinates: Int32Array.from({ length: count }, (_, j) => 2 * j),
    shapes: Int32Array.from({ length: count }, (_, j) => (j % 2 ? SKEWED : HEAVY_TAILED)),
    centers: createVector(() => rng.normal()),
    widths: createVector(() => 0.5 + 2 * rng.uniform()),
    leftSlopes: skews.map((skew, j) => (j % 2 ? 1 / skew : 4 ** (j % 7))),
    rightSlopes: skews.map((skew, j) => (j % 2 ? skew : MAX_SLOPE / 4 ** (j % 5))),
  });
}

describe("a marginal map", () => {
  test.each([1, 2, 40])("of %i coordinates has the Jacobian and gradient of its finite differences", (count) => {
    const rng = new Rng(count);
    const map = createRandomMap(count, rng);
    const position = Float64Array.from({ length: 2 * count }, () => 1.5 * rng.normal());
    const evaluate = (index: number, offset: number) => {
      const mapped = position.with(index, position[index] + offset);
      const logJacobian = map.apply(mapped);
      return { mapped, logJacobian, logDensity: mapped.reduce((sum, x) => sum + Math.atan(x), logJacobian) };
    };
    const differences = Array.from(position, (_, i) => [evaluate(i, -1e-5), evaluate(i, 1e-5)]);
    const { mapped, logJacobian } = evaluate(0, 0);
    const gradient = mapped.map((x) => 1 / (1 + x * x));
    map.pullBack(gradient);
    const logSlopes = differences.map(([left, right], i) => Math.log((right.mapped[i] - left.mapped[i]) / 2e-5));
    expect(logJacobian).toBeCloseTo(
      logSlopes.reduce((a, b) => a + b),
      6,
    );
    expectClose(
      gradient,
      differences.map(([left, right]) => (right.logDensity - left.logDensity) / 2e-5),
      1e-7,
    );
  });

  test.each([0, 1e-3, 1, 15, 60, 1e4, 1e200])("is finite and invertible at ±%d", (distance) => {
    const map = createRandomMap(40, new Rng(1));
    for (const sign of [-1, 1]) {
      const position = new Float64Array(80).fill(sign * distance);
      const [mapped, gradient] = [position.slice(), position.map(() => 1)];
      const logJacobian = map.apply(mapped);
      map.pullBack(gradient);
      expect([logJacobian, ...mapped, ...gradient].every(Number.isFinite)).toBe(true);
      map.invert(mapped);
      expectClose(mapped, position, 1e-12);
    }
  });
});

/** Returns a value and the derivative of the log density at it. */
type Distribution = (rng: Rng) => [number, number];

const normal: Distribution = (rng) => {
  const x = rng.normal();
  return [x, -x];
};
const cauchy: Distribution = (rng) => {
  const x = rng.normal() / rng.normal();
  return [x, (-2 * x) / (1 + x * x)];
};
const logHalfNormal: Distribution = (rng) => {
  const scale = Math.abs(rng.normal());
  return [Math.log(scale), 1 - scale * scale];
};

function createDraws(count: number, distributions: Distribution[], seed: number) {
  const rng = new Rng(seed);
  return Array.from({ length: count }, () => {
    const pairs = distributions.map((distribution) => distribution(rng));
    return { position: Float64Array.from(pairs, ([x]) => x), gradient: Float64Array.from(pairs, ([, g]) => g) };
  });
}

const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8];

describe("the selection of coordinates", () => {
  test.each([50, 200])("finds each of 30 Cauchy coordinates in %i draws", (count) => {
    for (const seed of SEEDS) {
      const spec = fitSpec(createDraws(count, [...Array(30).fill(cauchy), normal], seed), STEP_COST);
      expect([...spec!.coordinates]).toEqual([...Array(30).keys()]);
      expect([...spec!.shapes]).toEqual(Array(30).fill(HEAVY_TAILED));
      expect([...spec!.leftSlopes, ...spec!.rightSlopes]).toEqual(Array(60).fill(MAX_SLOPE));
    }
  });

  test("finds the mode of a Cauchy coordinate that spends half of the draws far in a tail", () => {
    const excursion: Distribution = (rng) => {
      const x = rng.uniform() < 0.5 ? 200 + 500 * rng.uniform() : cauchy(rng)[0];
      return [x, (-2 * x) / (1 + x * x)];
    };
    for (const seed of SEEDS) {
      const { shapes, centers, widths } = fitSpec(createDraws(90, [excursion], seed), STEP_COST)!;
      expect(shapes[0]).toBe(HEAVY_TAILED);
      expect(Math.abs(centers[0]) + widths[0]).toBeLessThan(3);
    }
  });

  test.each([1e-9, 1, 1e9])("stretches the left tail of a log scale, in units of %d", (unit) => {
    const rescaled: Distribution = (rng) => {
      const [x, g] = logHalfNormal(rng);
      return [unit * (x + 1e3), g / unit];
    };
    for (const seed of SEEDS) {
      const spec = fitSpec(createDraws(72, [normal, rescaled], seed), STEP_COST)!;
      expect([...spec.coordinates, ...spec.shapes]).toEqual([1, SKEWED]);
      expect(spec.rightSlopes[0]).toBeLessThan(0.7);
    }
  });

  test.each([0.3, 0.9, 0.9999])("leaves normal pairs with a correlation of %d", (correlation) => {
    for (const seed of SEEDS) {
      const draws = createDraws(72, Array(40).fill(normal), seed);
      const deviation = Math.sqrt(1 - correlation ** 2);
      for (const { position, gradient } of draws)
        for (let i = 0; i < 40; i += 2) {
          position[i + 1] = correlation * position[i] + deviation * position[i + 1];
          gradient[i + 1] /= deviation;
          gradient[i] -= correlation * gradient[i + 1];
        }
      expect(fitSpec(draws, STEP_COST)).toBeUndefined();
    }
  });

  test.each([cauchy, logHalfNormal])(
    "does not bend a narrow linear ridge along a non-normal coordinate",
    (distribution) => {
      for (const seed of SEEDS) {
        const draws = createDraws(72, [distribution, normal], seed);
        for (const { position, gradient } of draws) {
          position[1] = position[0] + 0.03 * position[1];
          gradient[1] /= 0.03;
          gradient[0] -= gradient[1];
        }
        expect(fitSpec(draws, STEP_COST)).toBeUndefined();
      }
    },
  );

  test("leaves constant, flat, nearly constant and non-finite coordinates", () => {
    const distributions: Distribution[] = [
      () => [3, -1],
      (rng) => [1e50 * rng.normal(), 0],
      (rng) => (rng.uniform() < 0.95 ? [3, -1] : cauchy(rng)),
      (rng) => [rng.normal(), rng.uniform() < 0.1 ? NaN : rng.normal()],
      (rng) => [1e200 * rng.normal(), 1e200 * rng.normal()],
    ];
    for (const seed of SEEDS) expect(fitSpec(createDraws(72, distributions, seed), STEP_COST)).toBeUndefined();
  });

  test("maps many mildly skewed coordinates only if a step is costly", () => {
    const logGamma: Distribution = (rng) => {
      const value = -Math.log(rng.uniform() * rng.uniform() * rng.uniform() * rng.uniform() * rng.uniform());
      return [Math.log(value), 5 - value];
    };
    const draws = createDraws(128, Array(200).fill(logGamma), 1);
    expect(fitSpec(draws, 15000)?.coordinates.length ?? 0).toBeLessThan(40);
    expect(fitSpec(draws, 1e7)!.coordinates.length).toBeGreaterThan(180);
  });
});

describe("sampling with marginal maps", () => {
  const sampleProgram = async (source: string) => sample(await bind(source), { seed: 1, threads: 1 });
  const listMappedVariables = (fit) =>
    fit.reports.map((report) => report.reparameterized?.map(({ variable }) => variable));

  test("gives the tails of Cauchy variables", async () => {
    const fit = await sampleProgram("parameters { vector[12] x; } model { x ~ cauchy(5, 3); }");
    expect(listMappedVariables(fit)).toEqual(Array(4).fill(["x"]));
    expect(fit.warnings).toEqual([]);
    const values = Array.from({ length: 12 }, (_, i) => poolChains(fit.draws(`x.${i + 1}`))).flat();
    for (const probability of [0.002, 0.02, 0.25, 0.75, 0.98, 0.998]) {
      const quantile = 5 + 3 * Math.tan(Math.PI * (probability - 0.5));
      // Four standard errors, if a quarter of the draws are effective.
      const tolerance = 4 * Math.sqrt((4 * probability * (1 - probability)) / values.length);
      expect(Math.abs(computeMean(values.map((x) => Number(x < quantile))) - probability)).toBeLessThan(tolerance);
    }
  });

  test("gives both tails of a scale and of a probability near its bound", async () => {
    const fit = await sampleProgram(
      "parameters { real<lower=0> s; real<lower=0, upper=1> p; } model { s ~ exponential(1); p ~ beta(30, 1); }",
    );
    expect(listMappedVariables(fit)).toEqual(Array(4).fill(["s", "p"]));
    for (const probability of [0.01, 0.5, 0.99]) {
      expectMean(fit.draws("s"), (s) => Number(s < -Math.log1p(-probability)), probability);
      expectMean(fit.draws("p"), (p) => Number(p < probability ** (1 / 30)), probability);
    }
  });

  test("gives the mass of a light tail that begins far from a heavy-tailed core", async () => {
    const fit = await sampleProgram("parameters { real x; } model { x ~ cauchy(0, 1); x ~ normal(0, 30); }");
    const density = (x: number) => Math.exp(-0.5 * (x / 30) ** 2) / (1 + x * x);
    const integrate = (from: number) =>
      Array.from({ length: 3e4 }, (_, k) => density(from + (k + 0.5) / 100)).reduce((a, b) => a + b);
    expect(poolChains(fit.draws("divergent__"))).not.toContain(1);
    for (const bound of [1, 10, 25])
      expectMean(fit.draws("x"), (x) => Number(Math.abs(x) > bound), integrate(bound) / integrate(0));
  });

  test("gives the mass of each of two overlapping modes", async () => {
    const fit = await sampleProgram(
      "parameters { real x; } model { target += log_mix(0.2, normal_lpdf(x | 0, 0.5), normal_lpdf(x | 4, 2)); }",
    );
    expectMean(fit.draws("x"), (x) => x, 3.2);
    expectMean(fit.draws("x"), (x) => x * x, 0.2 * 0.25 + 0.8 * 20);
  });

  test("gives a Cauchy variable that `reject` bounds", async () => {
    const fit = await sampleProgram('parameters { real x; } model { if (x < -3) reject("x"); x ~ cauchy(0, 1); }');
    expectMean(fit.draws("x"), (x) => Number(x > 10), Math.atan(0.1) / (Math.PI / 2 + Math.atan(3)));
  });

  test("reports an improper tail beside a skewed core", async () => {
    await expect(sampleProgram("parameters { real x; } model { target += -exp(x); }")).rejects.toThrow("improper in x");
  });
});
