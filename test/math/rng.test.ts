import { expect, test } from "vitest";
import { Rng } from "../../src/math/random/rng.js";

test("normal draws have the expected distribution, including the ziggurat's tail", () => {
  const thresholds = [-4, -3.7, -2, -0.1, 0, 1, 3, 4];
  const probabilities = [3.167124e-5, 1.077997e-4, 0.02275013, 0.4601722, 0.5, 0.8413447, 0.9986501, 1 - 3.167124e-5];
  const drawCount = 5e6;
  const rng = new Rng(1);
  const draws = new Float64Array(drawCount).map(() => rng.normal());
  thresholds.forEach((threshold, k) => {
    let countBelow = 0;
    for (let i = 0; i < drawCount; i++) if (draws[i] < threshold) countBelow++;
    expect(Math.abs(countBelow / drawCount - probabilities[k])).toBeLessThan(
      4 * Math.sqrt((probabilities[k] * (1 - probabilities[k])) / drawCount),
    );
  });
});

test("a stream depends only on its keys, which stored runs require", () => {
  const rng = new Rng(9);
  rng.reseed(1, 2);
  expect([rng.uniform(), rng.uniform()]).toEqual([0.18916593890632327, 0.025040301825305256]);
  const others = [[2, 1], [1], [1, 2, 0], [1 + 2 ** 32, 2], [1, 2]].map((keys) => new Rng(...keys).uniform());
  expect(new Set(others).size).toBe(5);
});
