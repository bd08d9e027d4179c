import { expect, test } from "vitest";
import { compare } from "../../src/posterior/comparison.js";
import { createCommandFixture, NORMAL } from "../cli/command.js";
import { createSyntheticFit } from "../diagnostics/support.js";

const Y = [-1.2, -0.4, 0.1, 0.3, 0.8, 1.5];

/** Each y is normal(mean, 1), and the posterior of the mean is normal(`center`, `sd`). */
const createFit = (center: number, sd: number) =>
  createSyntheticFit(({ rng }) => {
    const mean = center + sd * rng.normal();
    return Object.fromEntries(Y.map((y, n) => [`ll.${n + 1}`, -0.5 * (y - mean) ** 2]));
  });

test("differences are paired by observation", () => {
  const comparison = compare({ far: createFit(3, 0).loo("ll"), near: createFit(0, 0).loo("ll") });
  const differences = Y.map((y) => 3 * y - 4.5);
  const total = differences.reduce((a, b) => a + b);
  const squares = differences.reduce((sum, d) => sum + (d - total / 6) ** 2, 0);
  expect(comparison.rows.map(({ name, index }) => [name, index])).toEqual([
    ["near", 1],
    ["far", 0],
  ]);
  expect(comparison.rows[1].elpdDifference).toBeCloseTo(total, 12);
  expect(comparison.rows[1].se).toBeCloseTo(Math.sqrt((6 * squares) / 5), 12);
  expect(String(comparison)).toMatch(/\nnear .* 0\.0 +0\.0 +best\nfar .* -23\.7 +6\.9 +worse$/);
});

test("an unreliable score is named, with its observations", () => {
  const { warnings } = compare([createFit(0, 0.1).loo("ll"), createFit(0, 2).loo("ll")]);
  expect(warnings).toMatchObject([{ code: "pareto-k", message: expect.stringMatching(/^model 2: .*Observations \d/) }]);
});

test("results that cannot be compared throw an error", () => {
  const fit = createFit(0, 0.1);
  expect(() => compare([fit.loo("ll"), fit.loo("ll.1")])).toThrow("these have 6, 1");
  expect(() => compare([fit.loo("ll"), fit.waic("ll")])).toThrow("all of fit.loo, or all of fit.waic");
  expect(() => compare([fit, fit] as never)).toThrow("results of fit.loo or fit.waic");
});

const { runJson, write } = createCommandFixture();

test("the command pools runs of one program, and compares those of different ones", async () => {
  write("wide.stan", NORMAL.replaceAll("mu, 1", "mu, 9"));
  await Promise.all(
    ["normal.stan --seed 1 -o a", "normal.stan --seed 2 -o b", "wide.stan --seed 1 -o c"].map((line) =>
      runJson(`sample ${line} -d y.json --draws 200 --chains 2`),
    ),
  );
  const { scores, comparison } = await runJson("loo c a b");
  expect(scores.map(({ paths, loo }: any) => [paths, loo.draws])).toEqual([
    [["c"], 400],
    [["a", "b"], 800],
  ]);
  expect(comparison.map(({ name }: any) => name)).toEqual(["a +1", "c"]);
  const uneven = await runJson("loo a -v log_lik,log_lik[1]");
  expect(uneven.comparison).toEqual([]);
  expect(uneven.warnings.at(-1).code).toBe("not-comparable");
});
