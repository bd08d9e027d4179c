import { describe, expect, test } from "vitest";
import { fitTriangularSpec } from "../../src/inference/mcmc/reparameterization/triangular/select-family.js";
import { TriangularMap } from "../../src/inference/mcmc/reparameterization/triangular/triangular-map.js";
import { factorLu, getLuSize } from "../../src/math/linalg/lu.js";
import { analyzeDraws } from "../../src/inference/mcmc/reparameterization/standardized-sample.js";
import { Rng } from "../../src/math/random/rng.js";
import { sample } from "../../src/platform/node/sample.js";
import { bind, expectClose } from "../stan.js";
import { expectMean } from "./models.js";

const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8];

describe.each([
  { knots: [], shear: 0 },
  { knots: [0], shear: 0 },
  { knots: [-1, 0, 1, 2], shear: -0.7 },
])("a triangular map with %j", ({ knots, shear }) => {
  const rng = new Rng(knots.length);
  const createVector = (length: number) => Float64Array.from({ length }, () => 0.6 * rng.normal());
  const map = new TriangularMap({
    parent: 2,
    shear,
    center: 0.3,
    width: 1.7,
    knots: Float64Array.from(knots),
    children: Int32Array.of(3, 0),
    coefficients: [createVector(5 + knots.length), createVector(5 + knots.length)],
  });
  const position = createVector(4);
  const evaluate = (index: number, offset: number) => {
    const mapped = position.with(index, position[index] + offset);
    const logJacobian = map.apply(mapped);
    return { mapped, logJacobian, logDensity: mapped.reduce((sum, x) => sum + Math.atan(x), logJacobian) };
  };
  const differences = Array.from(position, (_, i) => [evaluate(i, -1e-5), evaluate(i, 1e-5)]);

  test("has the log Jacobian of its finite differences", () => {
    const lu = new Float64Array(getLuSize(4));
    lu.set(differences.flatMap(([left, right]) => Array.from(right.mapped, (x, i) => (x - left.mapped[i]) / 2e-5)));
    factorLu(lu, 4);
    // The diagonal has the reciprocals of the pivots.
    expect(evaluate(0, 0).logJacobian).toBeCloseTo(-Math.log(Math.abs(lu[0] * lu[5] * lu[10] * lu[15])), 7);
  });

  test("has the gradient of its finite differences", () => {
    const gradient = evaluate(0, 0).mapped.map((x) => 1 / (1 + x * x));
    map.pullBack(gradient);
    expectClose(
      gradient,
      differences.map(([left, right]) => (right.logDensity - left.logDensity) / 2e-5),
      1e-7,
    );
  });

  test.each([0, -12, 12])("is invertible with the parent moved by %d", (offset) => {
    const { mapped } = evaluate(2, offset);
    map.invert(mapped);
    expectClose(mapped, position.with(2, position[2] + offset), 1e-9);
  });
});

describe("the selection of a triangular map", () => {
  async function fitProgram(source: string, drawPosition: (rng: Rng) => number[], seed: number) {
    const model = await bind(source);
    const rng = new Rng(seed);
    const draws = Array.from({ length: 72 }, () => {
      const draw = { position: Float64Array.from(drawPosition(rng)), gradient: new Float64Array(model.dimension) };
      model.gradient(draw.position, draw.gradient);
      return draw;
    });
    return fitTriangularSpec(analyzeDraws(draws), 2000, (position, out) => model.gradient(position, out));
  }

  test("follows a ridge beyond the part that the draws cover", async () => {
    const source = "parameters { real a, b; } model { a ~ std_normal(); 0 ~ normal(b - sin(a), 0.02); }";
    for (const seed of SEEDS) {
      const drawPosition = (rng: Rng) => {
        const a = 3 * rng.uniform() - 1;
        return [a, Math.sin(a) + 0.02 * rng.normal()];
      };
      const map = new TriangularMap((await fitProgram(source, drawPosition, seed))!);
      const children = [-2.8, -2, 0, 2, 3].map((a) => {
        const position = Float64Array.of(a, Math.sin(a));
        map.invert(position);
        return position[1];
      });
      expect(Math.max(...children) - Math.min(...children)).toBeLessThan(0.04);
    }
  });

  test("finds the scale of a funnel's children", async () => {
    const source = "parameters { real v; vector[3] x; } model { v ~ std_normal(); x ~ normal(5, exp(v)); }";
    for (const seed of SEEDS) {
      const drawPosition = (rng: Rng) => {
        const v = rng.normal();
        return [v, ...[0, 1, 2].map(() => 5 + Math.exp(v) * rng.normal())];
      };
      const position = Float64Array.of(-3, 6, 6, 6);
      const reference = Float64Array.of(-3, 5, 5, 5);
      const map = new TriangularMap((await fitProgram(source, drawPosition, seed))!);
      map.apply(position);
      map.apply(reference);
      for (const i of [1, 2, 3]) expect(Math.abs(Math.log(position[i] - reference[i]) + 3)).toBeLessThan(0.5);
    }
  });

  test("leaves independent heavy tails, whose outliers a spline could fit", async () => {
    const source = "parameters { vector[30] x; } model { x ~ cauchy(0, 1); }";
    for (const seed of SEEDS)
      expect(
        await fitProgram(source, (rng) => Array.from({ length: 30 }, () => rng.normal() / rng.normal()), seed),
      ).toBeUndefined();
  });

  test("leaves a nearly collinear regression of 25 coefficients", async () => {
    const model = await bind(`
      transformed data {
        matrix[200, 25] x;
        for (i in 1:200) for (j in 1:25) x[i, j] = j > 5 ? x[i, j - 5] + normal_rng(0, 0.01 * j) : std_normal_rng();
        vector[200] y = to_vector(normal_rng(x[:, 1], 1));
      }
      parameters { vector[25] b; real<lower=0> sigma; } model { y ~ normal(x * b, sigma); }`);
    const { reports } = await sample(model, { seed: 1, chains: 16, draws: 0, threads: 1 });
    expect(
      reports.flatMap(({ reparameterized }) => reparameterized ?? []).filter(({ variable }) => variable === "b"),
    ).toEqual([]);
  });

  test("leaves a linear ridge along which a chain moves as a random walk", async () => {
    const source = "parameters { vector[5] x; } model { x ~ std_normal(); sum(x) ~ normal(0, 0.01); }";
    for (const seed of SEEDS) {
      let walk = [0, 0, 0, 0];
      const drawPosition = (rng: Rng) => {
        walk = walk.map((x) => x + 0.1 * rng.normal());
        return [...walk, walk.reduce((sum, x) => sum - x, 0.01 * rng.normal())];
      };
      expect(await fitProgram(source, drawPosition, seed)).toBeUndefined();
    }
  });
});

describe("sampling with triangular maps", () => {
  async function sampleEfficiently(source: string) {
    const model = await bind(source);
    // The standard error of a tail's mass is reliable only with many excursions into it.
    const options = { seed: 1, chains: 12, threads: 1 };
    const fit = await sample(model, options);
    const unmapped = await sample(model, { ...options, reparameterize: false });
    expect(fit.warnings).toEqual([]);
    expect(fit.gradientEvaluations).toBeLessThan(unmapped.gradientEvaluations / 5);
    return fit;
  }

  test("gives both ends of a ridge that turns through a right angle", async () => {
    const fit = await sampleEfficiently(
      "parameters { real<lower=0> a, b; } model { a ~ exponential(1); b ~ exponential(1); 3 ~ normal(a + b, 0.05); }",
    );
    // Given their sum, the share of each is uniform.
    const shares = fit.draws("a").map((chain, c) => chain.map((a, k) => a / (a + fit.draws("b")[c][k])));
    for (const probability of [0.005, 0.05, 0.5, 0.95, 0.995])
      expectMean(shares, (share) => Number(share < probability), probability);
  });

  test("gives the tails along a parabola that only the likelihood describes", async () => {
    const fit = await sampleEfficiently(
      "parameters { real a, b; } model { b ~ std_normal(); 1 ~ normal(a + b ^ 2, 0.05); }",
    );
    expect(fit.reports[0].reparameterized).toContainEqual({
      variable: "a",
      kind: "conditional",
      hyperparameters: ["b"],
    });
    expectMean(fit.draws("b"), (b) => Number(Math.abs(b) > 2.5758), 0.01);
    expectMean(fit.draws("a"), (a) => a, 0);
  });

  test("gives the Student-t posterior of a regression with few observations", async () => {
    const model = await bind(
      `transformed data { vector[6] x = [1, 2, 3, 4, 5, 6]', y = [2, 1, 4, 3, 6, 5]'; }
       parameters { real a, b, log_sigma; } model { y ~ normal(a + b * x, exp(log_sigma)); }`,
    );
    const fit = await sample(model, { seed: 1, threads: 1 });
    const slope = 14.5 / 17.5;
    const standardError = Math.sqrt((17.5 - 14.5 * slope) / 4 / 17.5);
    // The 97.5% and 99.5% quantiles with 4 degrees of freedom.
    expectMean(fit.draws("b"), (b) => Number(Math.abs(b - slope) > 2.7764 * standardError), 0.05);
    expectMean(fit.draws("b"), (b) => Number(Math.abs(b - slope) > 4.6041 * standardError), 0.01);
  });

  test("gives every arc of a ring, which is a function of no coordinate", async () => {
    const fit = await sample(await bind("parameters { vector[2] x; } model { 3 ~ normal(norm2(x), 0.3); }"), {
      seed: 1,
      threads: 1,
    });
    for (const name of ["x.1", "x.2"]) {
      expectMean(fit.draws(name), Math.sign, 0);
      expectMean(fit.draws(name), (x) => x * x, (9 + 3 * 0.09) / 2);
    }
  });

  test("reports a curved ridge that is improper", async () => {
    const model = await bind("parameters { real a, b; } model { 0 ~ normal(b - tanh(a), 0.05); }");
    await expect(sample(model, { seed: 1, threads: 1 })).rejects.toThrow("improper in a");
  });
});
