import { expect, test } from "vitest";
import { Autocovariances } from "../../src/posterior/statistics/autocovariance.js";
import { sortWithIndices } from "../../src/posterior/statistics/order-statistics.js";
import { Rng } from "../../src/math/random/rng.js";

test.each([3, 10, 301])("autocovariances of chains of %i follow their definition at every lag", (length) => {
  const rng = new Rng(length);
  const x = new Float64Array(3 * length).map(() => rng.normal());
  const autocovariances = new Autocovariances(x, length);
  for (let lag = 0; lag < length; lag++) {
    const products = x.reduce((sum, value, i) => ((i % length) + lag < length ? sum + value * x[i + lag] : sum), 0);
    expect(autocovariances.at(lag)).toBeCloseTo(products / x.length, 12);
  }
});

test.each<[string, (rng: Rng) => number]>([
  ["smooth", (rng) => rng.normal()],
  ["of every magnitude", (rng) => Math.exp(200 * rng.normal())],
  ["tied", (rng) => Math.floor(3 * rng.uniform())],
  ["subnormal", (rng) => 5e-324 * Math.floor(99 * rng.uniform())],
  ["partly infinite", (rng) => rng.normal() / +(rng.uniform() < 0.9)],
])("draws that are %s are sorted, each with its original index", (_, draw) => {
  const rng = new Rng(1);
  const draws = new Float64Array(2000).map(() => draw(rng));
  const { values, indices } = sortWithIndices(draws);
  expect(values).toEqual(draws.toSorted());
  expect(Float64Array.from(indices, (index) => draws[index])).toEqual(values);
  expect(new Set(indices).size).toBe(2000);
});
