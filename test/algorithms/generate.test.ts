import { expect, test } from "vitest";
import { generate } from "../../src/inference/index.js";
import { Rng } from "../../src/math/random/rng.js";
import { sample } from "../../src/platform/node/sample.js";
import { bind, expectClose } from "../stan.js";
import { CORRELATED, EVERY_TYPE } from "./programs.js";

const createSavedDraws = (columns, rows) => ({
  columns,
  draws: (name) => [Float64Array.from(rows, (row) => row[columns.indexOf(name)])],
});

test("a run's seed gives its generated quantities again, and another program new ones", async () => {
  const model = await bind(CORRELATED);
  const fit = await sample(model, { seed: 3, chains: 2, warmup: 100, draws: 50, threads: 1 });
  expect((await generate(model, fit, { seed: 3 })).draws("y")).toEqual(fit.draws("y"));
  expect((await generate(model, fit, { seed: 4 })).draws("y")).not.toEqual(fit.draws("y"));
  const doubled = await generate(
    await bind("parameters { vector[3] x; } generated quantities { real z = 2 * x[2]; }"),
    fit,
  );
  expect(doubled.draws("z")).toEqual(fit.draws("x[2]").map((chain) => chain.map((x) => 2 * x)));
  expect(doubled.summary().rows.map(({ name }) => name)).toEqual(["x[1]", "x[2]", "x[3]", "z"]);
});

test("draws of every type may be rounded to six digits", async () => {
  const model = await bind(`${EVERY_TYPE} generated quantities { int k = categorical_rng(shares[1]); }`);
  const rng = new Rng(1);
  const rows = Array.from({ length: 100 }, () =>
    model
      .constrain(Array.from({ length: model.dimension }, () => rng.normal()))
      .map((value) => Number(value.toPrecision(6))),
  );
  const saved = createSavedDraws(model.columns, rows);
  const fit = await generate(model, saved, { seed: 1 });
  for (const name of model.columns.slice(0, -1)) expectClose(fit.draws(name)[0], saved.draws(name)[0], 1e-4, name);
  expect(new Set(fit.draws("k")[0])).toEqual(new Set([1, 2, 3]));
});

test("rounding may reach or cross a boundary, but a wrong value is refused with its draw", async () => {
  const model = await bind(`
    parameters { real<lower=1.0 / 3, upper=1> p; simplex[2] s; ordered[2] c; }
    generated quantities { int k = ordered_logistic_rng(0, c) + categorical_rng(s); }`);
  const columns = model.columns.slice(0, -1);
  const boundaryRows = [
    [0.333333, 0, 1, 2, 2],
    [1, 0.333333, 0.666666, 0, 0],
  ];
  const fit = await generate(model, createSavedDraws(columns, boundaryRows), { seed: 1 });
  expect([...fit.draws("p")[0]]).toEqual([1 / 3, 1]);
  expect(fit.draws("k")[0].every(Number.isInteger)).toBe(true);
  for (const [row, message] of [
    [[0.33, 0.5, 0.5, 1, 2], /Draw 3 of chain 1: .* p is 0.33, but must be above/],
    [[0.5, 0.5, 0.51, 1, 2], "s is not a simplex"],
    [[0.5, 0.5, 0.5, 2, 1], "c is not ordered"],
    [[0.5, 0.5, 0.5, NaN, 1], "c[1] is NaN"],
  ] as const)
    await expect(generate(model, createSavedDraws(columns, [...boundaryRows, row]))).rejects.toThrow(message);
});

test("a failing draw is NaN and counted, and draws of other sizes are refused", async () => {
  const model = await bind("parameters { vector[1] s; } generated quantities { real y = normal_rng(0, s[1]); }");
  const fit = await generate(model, createSavedDraws(["s.1"], [[1], [-1], [2]]));
  expect([...fit.draws("y")[0]].map(Number.isNaN)).toEqual([false, true, false]);
  expect(fit.warnings.map(({ code }) => code)).toContain("generated-quantities");
  await expect(generate(model, createSavedDraws(["t"], [[1]]))).rejects.toThrow("no s[1] in the draws");
  await expect(generate(model, createSavedDraws(["s.1", "s.2"], [[1, 1]]))).rejects.toThrow(
    "s[2] in the draws, but not",
  );
  await expect(generate(await bind("parameters { vector[1] s; }"), fit)).rejects.toThrow("no generated quantities");
});
