import { expect, test } from "vitest";
import { bind, computeGradient, computeOutputs, expectClose, expectConsistent } from "../stan.js";

const Y = [0.3, -1.2, 2.5, 0.9];
const createSlicedProgram = (statement: string) => `
  functions {
    real part_lpdf(array[] real y, int first, int last, real mu, vector w) {
      return normal_lupdf(y | mu * w[first:last], 2);
    }
    real pairs(array[] vector x, int first, int last, tuple(real, int) by) {
      real total = 0;
      for (n in first:last) total += dot_self(x[n - first + 1]) * by.1 + n * by.2;
      return total;
    }
  }
  data { int N; array[N] real y; int grain; }
  parameters { real mu; vector[N] w; }
  model { ${statement} }`;

test.each([
  ["reduce_sum(part_lupdf, y, grain, mu, w)", "normal_lupdf(y | mu * w, 2)"],
  ["reduce_sum_static(part_lpdf, y, grain, mu, w)", "normal_lpdf(y | mu * w, 2)"],
  ["reduce_sum(pairs, {w, 2 * w}, grain, (mu, 3))", "5 * dot_self(w) * mu + 9"],
  ["mu + reduce_sum(part_lpdf, y[N + 1:N], grain, not_a_number(), w)", "mu"],
])("%s is %s", async (parallel, serial) => {
  const [data, q] = [{ N: 4, y: Y, grain: 2 }, [0.7, ...Y.map(Math.cos)]];
  const actual = computeGradient(await expectConsistent(createSlicedProgram(`target += ${parallel};`), data, q), q);
  const expected = computeGradient(await bind(createSlicedProgram(`target += ${serial};`), data), q);
  expectClose([actual.lp, ...actual.gradient], [expected.lp, ...expected.gradient], 1e-13);
});

test("the grain size must be positive", async () => {
  const model = await bind(createSlicedProgram("target += reduce_sum(part_lpdf, y, grain, mu, w);"), {
    N: 4,
    y: Y,
    grain: 0,
  });
  expect(() => model.logDensity([0, ...Y])).toThrow("reduce_sum: the grain size is 0, but must be positive");
});

const RAGGED = `
  functions {
    vector job(vector common, vector own, data array[] real xr, data array[] int xi) {
      if (xi[1] == 0) return zeros_vector(0);
      return common[1] * own[1] * linspaced_vector(xi[1], 1, xi[1]) + xr[1];
    }
  }
  data { int J; int L; array[J, 1] real xr; array[L, 1] int xi; }
  transformed data { vector[sum(xi[, 1])] fixed = map_rect(job, [2]', rep_array([1]', J), xr, xi); }
  parameters { vector[1] common; array[J] vector[1] own; }
  transformed parameters { vector[size(fixed)] all = map_rect(job, common, own, xr, xi); }
  model {
    target += dot_product(sin(all), fixed) + sum(map_rect(job, [3]', rep_array([1]', J), xr, xi)) * common[1];
    for (t in 1:2) target += t * sum(cos(map_rect(job, common * t, own, xr, xi)));
  }
  generated quantities { real last = size(all) ? all[size(all)] + fixed[size(all)] : -1; }`;

test("map_rect joins results of different sizes, in order", async () => {
  const q = [2, 0.5, 7, -1];
  const model = await expectConsistent(RAGGED, { J: 3, L: 3, xr: [[10], [20], [30]], xi: [[2], [0], [3]] }, q);
  expect([...model.constrain(q)].slice(4)).toEqual([11, 12, 28, 26, 24, 60]);
});

test("map_rect of no jobs is empty", async () => {
  expect(computeOutputs(await bind(RAGGED, { J: 0, L: 0, xr: [], xi: [] })).last).toBe(-1);
});

test("map_rect needs data for each job", async () => {
  await expect(bind(RAGGED, { J: 1, L: 2, xr: [[1]], xi: [[1], [1]] })).rejects.toThrow(
    "map_rect: the size of the int data is 2, but the number of jobs is 1",
  );
});
