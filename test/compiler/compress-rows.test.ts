// Row compression of likelihoods.
import { expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { expectClose, computeGradient } from "../stan.js";

const N = 3000;
const createColumn = (getValue: (k: number) => number) => Array.from({ length: N }, (_, k) => getValue(k));
const regression = await compile(`data { int N; vector[N] x; vector[N] y; array[N] int g; }
parameters { vector[3] a; real b; real<lower=0> s; }
model { y ~ normal(a[g] + b * x, s); }`);
const [x, g] = [createColumn(Math.sin), createColumn((k) => 1 + (k % 3))];

/** Returns how many times fewer operations the compressed gradient takes. */
function measureSaving(data: Record<string, unknown>, q: number[], tolerance: number) {
  const models = [true, false].map((collapse) => regression.bind(data, { collapse }));
  const [compressed, uncompressed] = models.map((model) => computeGradient(model, q));
  expectClose([compressed.lp, ...compressed.gradient], [uncompressed.lp, ...uncompressed.gradient], tolerance);
  return models[1].gradientCost / models[0].gradientCost;
}

test("a regression is compressed to a few rows for each group", () => {
  expect(
    measureSaving({ x, g, y: createColumn((k) => Math.cos(3 * k)) }, [0.1, 0.2, 0.3, 0.4, 0.5], 1e-12),
  ).toBeGreaterThan(50);
});

test("small residuals keep their precision", () => {
  const y = createColumn((k) => 2 * x[k] + 1e-5 * Math.cos(3 * k));
  expect(measureSaving({ x, g, y }, [1e-6, 1e-6, 1e-6, 2 + 1e-6, -11], 1e-8)).toBeGreaterThan(50);
});

test("data with a large offset are not compressed", () => {
  const y = createColumn((k) => 1e9 + 1e-3 * Math.cos(3 * k));
  expect(measureSaving({ x, g, y }, [1e9, 1e9, 1e9, 0, -7], 1e-12)).toBe(1);
});

test("an error names the row of the data", () => {
  const data = { x, g: g.with(2500, 4), y: x };
  expect(() => computeGradient(regression.bind(data), [0, 0, 0, 0, 0])).toThrow(/index.* 4/);
  expect(() => computeGradient(regression.bind({ x, g, y: x.with(1700, NaN) }), [0, 0, 0, 0, 0])).toThrow(
    /\[1701\] is NaN/,
  );
});

/** Compares `likelihood` with and without compression, on 100 groups of 30 rows, and returns the saving. */
async function measureGroupedSaving(likelihood: string, y: number[]) {
  const program = await compile(`data { int N; int J; vector[N] x; vector[N] y; matrix[N, 14] X; array[N] int g; }
parameters { vector[J] a; vector[J] c; vector[14] b; real<lower=0> s; }
model { ${likelihood} }`);
  const X = createColumn((k) => k).map((k) => Array.from({ length: 14 }, (_, j) => Math.sin(k * k * (j + 1))));
  const data = { J: 100, x, y, X, g: createColumn((k) => 1 + (k % 100)) };
  const models = [true, false].map((collapse) => program.bind(data, { collapse }));
  const q = Array.from({ length: 215 }, (_, k) => Math.cos(k));
  const [compressed, uncompressed] = models.map((model) => computeGradient(model, q));
  expectClose([compressed.lp, ...compressed.gradient], [uncompressed.lp, ...uncompressed.gradient], 1e-11, likelihood);
  return models[1].gradientCost / models[0].gradientCost;
}

const noise = createColumn((k) => Math.cos(k * k));

test("groups that differ only in their intercepts keep one row each", async () => {
  expect(await measureGroupedSaving("y ~ normal(a[g] + b[1] * x, s);", noise)).toBeGreaterThan(15);
});

test.each([
  "y ~ normal(a[g] + c[g] .* x, s);",
  "y ~ normal(a[g] + b[1] * x, exp(c[g]));",
  "y ~ normal(X * b, exp(c[g]));",
  "for (n in 1:N) target += c[g[n]] * x[n] * y[n] - square(x[n]) * s - square(y[n] - s);",
  "for (n in 1:N) target += (g[n] > 50 ? square(y[n] - s) : y[n] * a[g[n]]);",
  "for (n in 1:N) for (k in 1:(g[n] % 3)) target += square(y[n] - a[g[n]]);",
  "for (n in 1:N) target += square(y[n] * g[n] - s) + square(x[n] - s) * g[n];",
])("covariances are pooled only where the curvature is the same: %s", async (likelihood) => {
  expect(await measureGroupedSaving(likelihood, noise)).toBeGreaterThan(0.9);
});

test("a group with a large mean does not carry the small variance of the others", async () => {
  const y = noise.map((value, k) => (k % 100 === 0 ? 1e7 : 1e-3 * value));
  const program = await compile(`data { int N; vector[N] y; array[N] int g; }
parameters { vector[100] a; real<lower=0> s; } model { y ~ normal(a[g], s); }`);
  const data = { y, g: createColumn((k) => 1 + (k % 100)) };
  const q = [1e7, ...Array(99).fill(0), -7];
  const [pooled, whole] = [true, false].map((collapse) => computeGradient(program.bind(data, { collapse }), q));
  expectClose([pooled.lp, ...pooled.gradient], [whole.lp, ...whole.gradient], 1e-11);
});

test("rows are compressed where the model computes its predictors from the data", async () => {
  const source = `data { int N; vector[N] x; vector[N] y; array[N] int g; }
parameters { vector[3] a; real b; }
model {
  vector[N] total;
  total[1] = 0;
  for (n in 2:N) total[n] = total[n - 1] + x[n - 1];
  y ~ normal(a[g] + b * total, 1);
  target += total[b > 0 ? 2 : 3] * b;
}`;
  const programs = [await compile(source), await compile(source, { optimise: false })];
  const [optimized, reference] = programs.map((program) => program.bind({ x, g, y: noise }));
  for (const b of [-0.4, 0.4]) {
    const [actual, expected] = [optimized, reference].map((model) => computeGradient(model, [0.1, 0.2, 0.3, b]));
    expectClose([actual.lp, ...actual.gradient], [expected.lp, ...expected.gradient], 1e-11);
  }
  expect(optimized.gradientCost).toBeLessThan(N / 5);
  expect(() => computeGradient(programs[0].bind({ x, g: g.with(9, 4), y: noise }), [0, 0, 0, 0])).toThrow(/index 4/);
});
