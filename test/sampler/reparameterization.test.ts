import { describe, expect, test } from "vitest";
import { sample } from "../../src/entry/index.js";
import { colorColumns, findPattern } from "../../src/inference/mcmc/reparameterization/conditional/sparsity.js";
import { Rng } from "../../src/math/random/rng.js";
import { bind } from "../stan.js";

describe("sparsity", () => {
  const detectWith =
    (pattern: number[][], counter = { count: 0 }) =>
    (columns: readonly number[]) => {
      counter.count++;
      return [...new Set(columns.flatMap((column) => pattern[column]))].sort((a, b) => a - b);
    };

  test.each([1, 2, 3, 4, 5])("a random pattern is found, and no colour has a row twice (seed %i)", (seed) => {
    const rng = new Rng(seed);
    const drawIndex = (count: number) => Math.floor(count * rng.uniform());
    const size = 1 + drawIndex(200);
    const pattern = Array.from({ length: size }, () =>
      [...new Set(Array.from({ length: drawIndex(4) }, () => drawIndex(size)))].sort((a, b) => a - b),
    );
    expect(findPattern(size, detectWith(pattern), 64)).toEqual(pattern);
    for (const columns of colorColumns(pattern, 64)!) {
      const rows = columns.flatMap((column) => pattern[column]);
      expect(new Set(rows).size).toBe(rows.length);
    }
  });

  test("a band of 10,000 columns takes under 100 evaluations, and a dense pattern is refused", () => {
    const counter = { count: 0 };
    const band = Array.from({ length: 10_000 }, (_, k) => [k, k + 1]);
    expect(findPattern(band.length, detectWith(band, counter), 64)).toEqual(band);
    expect(counter.count).toBeLessThan(100);
    expect(findPattern(500, detectWith(Array(500).fill([0])), 64)).toBeUndefined();
  });
});

const rng = new Rng(7);
const drawNormals = (length: number, scale = 1) => Array.from({ length }, () => scale * rng.normal());
const COUNT = 12;
const DATA = { J: COUNT, y: drawNormals(COUNT), n: drawNormals(COUNT).map((value) => Math.round(4 + 2 * value) + 1) };

/** `marginal` is the same posterior for `tau`, with the latent variables integrated out. */
const CASES = {
  "a centred hierarchy": {
    latent: "vector[J] x;",
    model: "x ~ normal(0, tau); y ~ normal(x, 1);",
    marginal: "y ~ normal(0, hypot(tau, 1));",
  },
  "a hierarchy in a loop, with target +=": {
    latent: "array[J] real x;",
    model: "for (j in 1 : J) { target += normal_lpdf(x[j] | 0, tau); y[j] ~ normal(x[j], 0.25 * j); }",
    marginal: "for (j in 1 : J) y[j] ~ normal(0, hypot(tau, 0.25 * j));",
  },
  "a non-centred hierarchy with precise data": {
    latent: "vector[J] x;",
    model: "x ~ std_normal(); y ~ normal(tau * x, 0.01);",
    marginal: "y ~ normal(0, hypot(tau, 0.01));",
  },
  "nested levels": {
    latent: "vector[J] x; vector[J] u;",
    model: "u ~ normal(0, tau); x ~ normal(u, tau); y ~ normal(x, 1);",
    marginal: "y ~ normal(0, sqrt(2 * square(tau) + 1));",
  },
  "a random walk": {
    latent: "vector[J] x;",
    model: "x[1] ~ normal(0, tau); x[2 : J] ~ normal(x[1 : J - 1], tau); y ~ normal(x, 1);",
    marginal: "y ~ multi_normal(zeros_vector(J), add_diag(square(tau) * steps, 1));",
  },
  "a non-centred random walk": {
    latent: "vector[J] x;",
    model: "x ~ std_normal(); y ~ normal(cumulative_sum(tau * x), 0.05);",
    marginal: "y ~ multi_normal(zeros_vector(J), add_diag(square(tau) * steps, 0.0025));",
  },
  "a multivariate normal": {
    latent: "vector[J] x;",
    model: "x ~ multi_normal(zeros_vector(J), square(tau) * steps); y ~ normal(x, 1);",
    marginal: "y ~ multi_normal(zeros_vector(J), add_diag(square(tau) * steps, 1));",
  },
  "a gamma hierarchy": {
    latent: "vector<lower=0>[J] x;",
    model: "x ~ gamma(inv_square(tau), inv_square(tau) / 5); n ~ poisson(x);",
    marginal: "n ~ neg_binomial_2(5, inv_square(tau));",
  },
  "a beta hierarchy": {
    latent: "vector<lower=0, upper=1>[J] x;",
    model: "x ~ beta(1 + inv_square(tau), 1 + 3 * inv_square(tau)); n ~ binomial(20, x);",
    marginal: "n ~ beta_binomial(20, 1 + inv_square(tau), 1 + 3 * inv_square(tau));",
  },
};

const bindProgram = (latent: string, model: string) =>
  bind(
    `data { int J; vector[J] y; array[J] int n; }
     transformed data { matrix[J, J] steps; for (i in 1 : J) for (j in 1 : J) steps[i, j] = min(i, j); }
     parameters { real<lower=0> tau; ${latent} }
     model { tau ~ normal(0, 1); ${model} }`,
    DATA,
  );

/** Returns the quantile of tau, by the midpoint rule on its log. */
async function computeQuantiles(marginal: string, probabilities: number[]) {
  const model = await bindProgram("", marginal);
  const grid = Array.from({ length: 6000 }, (_, k) => -10 + k / 500);
  let total = 0;
  const logDensities = grid.map((value) => model.logDensity([value]));
  const maxLogDensity = Math.max(...logDensities);
  const cumulative = logDensities.map((value) => (total += Math.exp(value - maxLogDensity)));
  return probabilities.map((p) => Math.exp(grid[cumulative.findIndex((mass) => mass >= p * total)]));
}

test.each(Object.entries(CASES))("%s has its exact marginal posterior", async (_, { latent, model, marginal }) => {
  const fit = await sample(await bindProgram(latent, model), { seed: 1, threads: 1 });
  expect(fit.warnings).toEqual([]);
  for (const { reparameterized } of fit.reports)
    expect(reparameterized).toContainEqual(expect.objectContaining({ variable: "x", kind: "conditional" }));
  const draws = fit.draws("tau").flatMap((chain) => [...chain]);
  const probabilities = [0.02, 0.25, 0.5, 0.95];
  (await computeQuantiles(marginal, probabilities)).forEach((quantile, k) => {
    const p = probabilities[k];
    const fraction = draws.filter((draw) => draw < quantile).length / draws.length;
    // Four standard errors at an effective sample size of 1,000.
    expect(Math.abs(fraction - p)).toBeLessThan(4 * Math.sqrt((p * (1 - p)) / 1000));
  });
});

test("a flat prior that leaves the posterior improper is reported, although the chains mix", async () => {
  const model = await bind(`
    parameters { real mu; real<lower=0> tau; vector[2] theta; }
    model { theta ~ normal(mu, tau); [1, 2]' ~ normal(theta, 1); }`);
  for (const seed of [1, 2]) {
    const { warnings } = await sample(model, { seed, threads: 1 });
    expect(warnings).toContainEqual(expect.objectContaining({ code: "unbounded-scale", variables: ["tau"] }));
  }
});

test("a likelihood with no curvature but at its kinks still gives a map that mixes", async () => {
  const model = await bindProgram("vector[J] x;", "x ~ normal(0, tau); y ~ double_exponential(x, 0.7);");
  const fit = await sample(model, { seed: 1, threads: 1 });
  expect(fit.warnings).toEqual([]);
  expect(fit.gradientEvaluations).toBeLessThan(150_000);
});

test("a large crossed design with few observations for each level gets no map, which would cost more than it gains", async () => {
  const size = 80;
  const levels = [...Array(size * size).keys()].filter((k) => k < size || k % size === 0 || rng.uniform() < 0.02);
  const model = await bind(
    `data { int N, J; array[N] int row, column; vector[N] y; }
    parameters { real<lower=0> s, t; vector[J] a, b; }
    model {
      s ~ std_normal(); t ~ std_normal(); a ~ std_normal(); b ~ std_normal();
      vector[J] u = s * a, v = t * b;
      y ~ normal(u[row] + v[column], 1);
    }`,
    {
      N: levels.length,
      J: size,
      row: levels.map((k) => 1 + Math.floor(k / size)),
      column: levels.map((k) => 1 + (k % size)),
      y: drawNormals(levels.length, 1.3),
    },
  );
  const { reports } = await sample(model, { seed: 1, chains: 1, draws: 0 });
  const { reparameterized = [] } = reports[0];
  expect(
    reparameterized.filter(({ variable, hyperparameters }) => variable === "a" && hyperparameters.includes("s")),
  ).toEqual([]);
});
