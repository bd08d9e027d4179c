// Likelihoods with no `reduce_sum`, computed in shards.
import { describe, expect, test } from "vitest";
import { ShardedGradient } from "../../src/inference/density/sharded-gradient.js";
import { compile } from "../../src/platform/node/compile.js";
import { bind, compileForAnyData, computeGradient, expectClose } from "../stan.js";
import { computeRepeatedFraction, sumShards, tryGradient } from "./forced-shards.js";

const createList = <T>(length: number, createElement: (k: number) => T) =>
  Array.from({ length }, (_, k) => createElement(k));

function createData(N: number, K = 14) {
  const rows = createList(N, (k) => k + 1);
  const [first, second] = [0, 1].map((parity) => rows.filter((row) => (row % 3 === 0) === !parity).reverse());
  const sizes = createList(Math.floor(N / 2), (k) => 1 + 2 * (k % 2) - Number(k === Math.floor(N / 2) - 1 && k % 2));
  return {
    ...{ N, M: N, K, G: sizes.length, sizes, first, second, A: first.length, B: second.length, priorOnly: 0 },
    ...{ x: createList(N, Math.sin), u: createList(N, (k) => Math.cos(3 * k)), y: createList(N, (k) => (k * k) % 2) },
    ...{ g: createList(N, (k) => 1 + (k % 3)), X: createList(N, (i) => createList(K, (j) => Math.sin(i * j + j) / K)) },
  };
}

const createSource = (model: string, transformed = "") => `functions {
  real inflated_lpmf(int y, real eta, real s) {
    if (y == 0) return log_sum_exp(-s, poisson_log_lpmf(0 | eta));
    return poisson_log_lpmf(y | eta) - s;
  }
  real halve(real x, int depth) { return depth == 0 ? x : halve(sin(x) / 2, depth - 1); }
  void add_lp(vector u, vector mu) { u ~ logistic(mu, 1); }
  vector decay(real t, vector y, real rate) { return -rate * y; }
}
data {
  int N, M, K, G, A, B, priorOnly; array[N] int y, g; vector[N] x, u; matrix[N, K] X;
  array[G] int sizes; array[A] int first; array[B] int second;
}
parameters { real a; real<lower=0> s; vector[K] b; vector[3] v; }
transformed parameters { ${transformed} }
model { a ~ normal(1, 2); b ~ std_normal(); ${model} v ~ normal(a, s); }`;

const createPoint = (dimension: number) => Float64Array.from({ length: dimension }, (_, k) => 0.4 * Math.cos(k));

/** Compares the sums of shards with the reference form. Returns the larger fraction of the cost that each shard repeats. */
async function checkShards(source: string, { mayFail = false } = {}) {
  const fractions: number[] = [];
  for (const program of [await compile(source), compileForAnyData(source)])
    for (const N of [1001, 3]) {
      const model = program.bind(createData(N));
      const q = createPoint(model.dimension);
      const expected = tryGradient(model.bindReference!()!, q)!;
      expectClose(tryGradient(model, q)!, expected, 1e-10, "unsharded");
      for (const count of model.isSharded ? [2, 8] : []) {
        const actual = sumShards(model, q, count);
        if (actual || !mayFail) expectClose(actual!, expected, 1e-10, `${count} shards of ${N} rows`);
      }
      if (N > 1000) fractions.push(computeRepeatedFraction(model, q));
    }
  return Math.max(...fractions);
}

const FILL = "vector[N] mu = rep_vector(0, N); mu += a + X * b; for (n in 1 : N) mu[n] += v[g[n]] * x[n];";

describe("the shards divide all the work of", () => {
  test.each([
    "y ~ bernoulli_logit(a + X * b + s * v[g]);",
    "target += bernoulli_logit_glm_lpmf(y | X, v[g], b);",
    "g ~ categorical_logit_glm(X, v, sin(b * v'));",
    "matrix[N, K] Z = X * sin(b * b'); for (n in 1 : N) g[n] ~ categorical_logit(Z[n]');",
    "for (n in 1 : N) u[n] ~ student_t(4, X[n] * b, s);",
    `if (!priorOnly) { ${FILL} for (n in 1 : N) target += inflated_lpmf(y[n] | mu[n], s); }`,
    `${FILL} mu = exp(mu); u[first] ~ logistic(mu[first], s); target += cauchy_lccdf(u[second] | mu[second], s);`,
    `${FILL} if (a > 0) add_lp(u, mu); else u ~ cauchy(mu, s);`,
    `${FILL} for (n in 1 : N) target += halve(mu[n], g[n]);`,
    "vector[M] mu; for (n in 1 : M) mu[n] = exp(a * x[n]); for (n in 1 : N) u[n] ~ logistic(mu[n], s);",
    "real total = a; for (n in 1 : N) total += sin(a * x[n]); target += (1 - total) / s + v[1];",
    "matrix[N, K] Z = exp(X * a); for (n in 1 : N) target += log(Z[n] * exp(b));",
    `array[N] vector[K] p; for (n in 1 : N) p[n] = sin(b * x[n]);
     if (!priorOnly) for (n in 1 : N) g[n] ~ categorical_logit(p[n]);`,
    "vector[K] p; for (n in 1 : N) { for (k in 1 : K) p[k] = sin(b[k] * x[n]); target += log_sum_exp(p); }",
    "int start = 1; for (j in 1 : G) { segment(u, start, sizes[j]) ~ logistic(a * j, s); start += sizes[j]; } target += a * start;",
    "for (n in 1 : N) u[n] ~ normal(ode_rk45(decay, [x[n]]', 0, {1.0}, s)[1, 1], 1);",
  ])("%s", async (model) => {
    expect(await checkShards(createSource(model))).toBeLessThan(0.03);
  });

  test("a constrained transformed parameter", async () => {
    const source = createSource("if (!priorOnly) u ~ logistic(0, scale);", "vector<lower=0>[N] scale = exp(X * b);");
    expect(await checkShards(source)).toBeLessThan(0.03);
  });
});

test.each([
  "for (n in 1 : N) target += sin(a * x[n]) + 1e-3 * target();",
  "target += sin(sum(exp(a * x)));",
  "real p = sum(exp(a * x)); real r = sum(sin(s * u)); target += p * r / N;",
  "real p = sum(exp(a * x)); target += p; for (n in 1 : N) target += p * sin(a * u[n]) / N;",
  "real p = sum(exp(a * x)); target += p; if (p > N / 2.0) target += s;",
  "real p = sum(exp(a * x)); target += N / p;",
  "real p = 0; for (n in 1 : N) { p += sin(a * x[n]); target += p / N; }",
  "real p = 0; for (n in 1 : N) p = sin(a * x[n]); target += p;",
  "real p = 0; for (j in 1 : K) { p = p / 2 + b[j]; for (n in 1 : N) p += sin(b[j] * x[n]); } target += p;",
  "int count = 0; for (n in 1 : N) { count += x[n] > a; target += sin(a * u[n] + count); }",
  "int count = 0; for (n in 1 : N) { if (y[n]) count += 1; target += sin(a * u[n] + count); }",
  "int count = 1; for (n in 1 : N) { count = (2 * count + y[n]) % 7; target += sin(a * u[n] + count); }",
  "for (n in 1 : N) { if (n > 2 && x[n] < a - 1) break; target += sin(a * u[n]); }",
  `${FILL} u ~ logistic(mu - mean(mu), s);`,
  `${FILL} u ~ logistic(mu, s); target += mu[1] + mu[N];`,
  `${FILL} u ~ logistic(reverse(mu), s);`,
  `${FILL} u ~ logistic(mu[g], s); x ~ logistic(mu, s);`,
  `${FILL} u[first] ~ logistic(mu[first] + mu[g[first]], s);`,
  `${FILL} for (n in 1 : A) target += sin(mu[first[n]] * x[n]);`,
  `${FILL} mu[first] = u[first]; x ~ logistic(mu, s);`,
  `${FILL} for (n in 2 : N) u[n] ~ logistic(mu[n] - mu[n - 1], s);`,
  `${FILL} for (n in 1 : N) if (n < N) u[n] ~ logistic(mu[n + 1], s);`,
  `${FILL} for (n in 1 : N) { if (n > 1) mu[n] += sin(mu[n - 1]); u[n] ~ logistic(mu[n], s); }`,
  `${FILL} for (n in 1 : N) for (m in 1 : N) if (m < 4) target += sin(mu[n] * mu[m]);`,
  `${FILL} target += sin(X' * mu); u ~ logistic(mu, s);`,
  `${FILL} for (j in 1 : K) { mu = sin(mu + b[j]); u ~ logistic(mu, s); }`,
  "matrix[N, K] Z = exp(X * a); target += sin(to_vector(Z)); for (n in 1 : N) target += sin(Z[n, g[n]]);",
  "vector[K] p = b; for (n in 1 : N) { for (k in 1 : K) p[k] = sin(p[k] + x[n]); target += log_sum_exp(p); }",
  "vector[K] p; for (n in 1 : N) { for (k in 1 : K) p[k] = sin(b[k] * x[n]); target += log_sum_exp(p); } target += p;",
  "vector[K] p = b; for (n in 1 : N) { for (k in 1 : K) if (y[n]) p[k] = b[k] * x[n]; target += log_sum_exp(p); }",
  `vector[2 * N] p; for (n in 1 : N) { p[2 * n - 1] = a * x[n]; p[2 * n] = s * u[n]; }
   for (n in 1 : N) target += sin(p[2 * n - 2 + (n < N ? g[n] : 1)]);`,
  "matrix[N, K] Z = X * sin(b * b'); for (k in 1 : K) target += sin(x[1 + k % 3] * sum(Z[, k]));",
  "matrix[N, 3] Z = X * sin(b * v'); for (n in 1 : N) target += sin(x[n] * sum(to_vector(Z)[3 * n - 2 : 3 * n]));",
  "vector[3] p = v; for (n in 1 : N) { p[g[n]] += a * x[n]; target += sin(s * u[n]); } target += sin(p);",
])("the shards of %s sum to the gradient", async (model) => {
  await checkShards(createSource(model));
});

test("a shard fails if a loop and the array that it reads have different row counts", async () => {
  const model = `${FILL} for (n in 1 : A) u[n] ~ logistic(mu[n], s);`;
  await checkShards(createSource(model), { mayFail: true });
  const bound = await bind(createSource(model), createData(1001));
  expect(sumShards(bound, createPoint(bound.dimension), 2)).toBeUndefined();
});

test("a program that prints is not sharded", async () => {
  const model = (await compile(createSource("u ~ logistic(a * x, s); print(a);"))).bind(createData(20), { print() {} });
  expect(computeRepeatedFraction(model, createPoint(model.dimension))).toBe(1);
});

test("a loop that terminates only after the checks of all rows is not reached by a shard", async () => {
  const model = await bind(
    createSource(`for (n in 1 : N) { if (a + x[n] < 0.1) reject("step"); target += sin(a * u[n]); }
      real t = 0; while (t < 1) t += abs(a + x[1]) * (a + x[1] > 0); target += t;`),
    createData(101),
  );
  expect(sumShards(model, createPoint(model.dimension).with(0, -1), 2)).toBeUndefined();
});

describe("a large likelihood", () => {
  const data = createData(30_000, 3);
  async function createShardedGradient(statements: string, input: object = data) {
    const model = await bind(createSource(statements), input);
    const [q, out] = [createPoint(model.dimension), new Float64Array(model.dimension)];
    let count = 1;
    const gradient = new ShardedGradient(model, 1, (_, state) => ((count = state.count), () => {}));
    gradient.gradient(q, out);
    return { model, q, out, count, gradient };
  }

  test("reports the error of its first invalid row", async () => {
    const { q, out, count, gradient } = await createShardedGradient(
      'for (n in 1 : N) { if (n > 20000 && a > 1) reject("row ", n); u[n] ~ logistic(a * x[n], s); }',
    );
    expect(count).toBeGreaterThan(2);
    expect(() => gradient.gradient(q.with(0, 2), out)).toThrow("row 20001");
  });

  test("is evaluated unsharded where a guard fails", async () => {
    const { model, q, out, count, gradient } = await createShardedGradient("(a * x) ~ cauchy(a * x + s * u, s);");
    const extreme = q.with(1, -680);
    expect(count).toBeGreaterThan(1);
    expect(sumShards(model, extreme, count)).toBeUndefined();
    const expected = computeGradient(model, extreme);
    expect([gradient.gradient(extreme, out), ...out]).toEqual([expected.lp, ...expected.gradient]);
  });

  test("is not sharded if its rows merge across shards", async () => {
    const x = createList(30_000, (k) => Math.sin(k % 7500));
    const statements = "for (n in 1 : N) target += sin(a * x[n]) * lgamma(s + exp(x[n]));";
    expect((await createShardedGradient(statements, { ...data, x })).count).toBe(1);
    expect((await createShardedGradient(statements)).count).toBeGreaterThan(1);
  });

  test("is not sharded if a recurrence is much of its work", async () => {
    const statements = "vector[N] h = x; for (n in 2 : N) h[n] += sin(a * h[n - 1]); u ~ logistic(h, s);";
    expect((await createShardedGradient(statements)).count).toBe(1);
  });

  test("gives the same gradient when a helper claims a shard and never completes it", async () => {
    const { model, q, out, gradient } = await createShardedGradient("u ~ logistic(a * x, s);");
    const claimLastShard = (_, { epochs, count }) => ((epochs[count] = epochs[0] + 1), () => {});
    const stalled = new ShardedGradient(model, 1, claimLastShard);
    for (const point of [q, q.with(0, 1), q.with(0, 2)])
      expect([stalled.gradient(point, out), ...out]).toEqual([gradient.gradient(point, out), ...out]);
  });
});
