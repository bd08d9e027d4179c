// reduce_sum and map_rect, computed in shards.
import { expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { ShardedGradient } from "../../src/inference/density/sharded-gradient.js";
import { bind, expectClose, computeGradient } from "../stan.js";

const N = 40_003;
const data = { N, x: Array.from({ length: N }, (_, k) => Math.sin(k)), y: Array.from({ length: N }, (_, k) => k % 3) };
const createSource = (statements: string, extra = "") => `functions {
  real partial_lpmf(array[] int y, int first, int last, vector x, real a, real s) {
    return poisson_log_lupmf(y | a + s * x[first : last]) ${extra};
  }
  vector job(vector shared, vector own, data array[] real x, data array[] int y) {
    return [poisson_log_lpmf(y | shared[1] + own[1] * to_vector(x)), -square(own[1])]';
  }
}
data { int N; vector[N] x; array[N] int y; }
transformed data {
  array[13, 3000] real xs;
  array[13, 3000] int ys;
  for (j in 1 : 13) { xs[j] = to_array_1d(segment(x, 1 + 3000 * (j - 1), 3000)); ys[j] = segment(y, j, 3000); }
}
parameters { real a; real<lower=0> s; array[13] vector[1] own; }
model { a ~ normal(0, 1); ${statements} for (j in 1 : 13) own[j] ~ normal(s, 1); }`;
const REDUCE = "target += reduce_sum(partial_lupmf, y, 1, x, a, s);";
const q = Float64Array.from({ length: 15 }, (_, k) => 0.3 * Math.cos(k));

/** Checks the sharded gradient against the unsharded one. `count` is the number of shards, if there are any. */
async function evaluateSharded(source: string, input = data) {
  const model = await bind(source, input);
  let count: number | undefined;
  const gradient = new ShardedGradient(model, 1, (_, state) => ((count = state.count), () => {}));
  const actualGradient = new Float64Array(q.length);
  const density = gradient.gradient(q, actualGradient);
  const expected = computeGradient(model, q);
  expectClose([density, ...actualGradient], [expected.lp, ...expected.gradient], 1e-11);
  return { count, model, gradient };
}

test.each([
  REDUCE,
  "target += sum(map_rect(job, [a]', own, xs, ys));",
  `if (a > 0) { ${REDUCE} target += map_rect(job, [a]', own, xs, ys); }`,
])("the shards of %s sum to the unsharded gradient", async (statements) => {
  expect((await evaluateSharded(createSource(statements))).count).toBeGreaterThan(1);
});

test.each([
  [
    "a result that is not added directly to the target",
    createSource("target += sin(reduce_sum(partial_lpmf, y, 1, x, a, s));"),
  ],
  ["a program that reads the target", createSource(`${REDUCE} target += 1e-9 * target();`)],
  ["slices that do not add up", createSource(REDUCE, "- square(a)")],
  ["a function that needs the whole array", createSource(REDUCE, "+ 1e-9 * y[40000]")],
])("%s is not sharded", async (_, source) => {
  expect((await evaluateSharded(source)).count).toBeUndefined();
});

test("too little work is not sharded", async () => {
  const model = (
    await compile(
      createSource(REDUCE)
        .replace("transformed data {", "transformed data { if (0) {")
        .replace("}\nparameters", "} }\nparameters"),
    )
  ).bind({ N: 3, x: [1, 2, 3], y: [0, 1, 2] });
  const gradient = new ShardedGradient(model, 1, () => expect.fail("a shard worker was started"));
  expect(gradient.gradient(q, new Float64Array(q.length))).toBe(computeGradient(model, q).lp);
});

test("a rejection in a shard rejects the evaluation", async () => {
  const { gradient } = await evaluateSharded(createSource(REDUCE, "+ normal_lpdf(1 | 0, 1 - a) * 1e-30"));
  expect(() => gradient.gradient(q.with(0, 2), new Float64Array(q.length))).toThrow(/scale is -1.*line 3/);
});
