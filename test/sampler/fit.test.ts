import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { Rng } from "../../src/math/random/rng.js";
import { sample } from "../../src/platform/node/sample.js";
import { Draws } from "../../src/posterior/draws/draws.js";
import { Fit } from "../../src/posterior/fit.js";
import { computeLoo, computeLooPoint } from "../../src/posterior/statistics/index.js";
import { toColumnName, toDisplayName } from "../../src/runtime/column-names.js";
import { Rejection } from "../../src/support/errors.js";
import { computeMean, createMockModel, createNormalGradient, poolChains } from "./models.js";

const options = { seed: 1, threads: 1 };

/** `big` has `size` columns; they and `small`, if `hasSmall`, use random numbers. */
const createGeneratingModel = (size: number, hasSmall: boolean) =>
  createMockModel(1, createNormalGradient([1]), {
    sizes: { big: size, ...(hasSmall && { small: 1 }) },
    fill(q, rng, out) {
      const noise = rng.normal();
      for (let i = 0; i < out.length; i++) out[i] = -0.5 * ((i % 7) * 0.3 - 0.1 * q[0] + 0.01 * noise) ** 2;
    },
  });

test.each([
  ["mu", "mu"],
  ["theta.1.12", "theta[1,12]"],
  ["z.2.real", "z[2].real"],
  ["pairs.3:2.1", "pairs[3]:2[1]"],
])("%s is shown as %s", (column, displayName) => {
  expect(toDisplayName(column)).toBe(displayName);
  expect(toColumnName(displayName)).toBe(column);
});

describe("a fit", async () => {
  const fit = await sample(createMockModel(12, createNormalGradient(Array(12).fill(1))), options);

  test("accepts column and display names, and returns copies", () => {
    const before = fit.draws("x[ 2 ]");
    fit.draws("x.2")[0].fill(0);
    expect(fit.draws("x.2")).toEqual(before);
    expect(before.map((chain) => chain.length)).toEqual([1000, 1000, 1000, 1000]);
  });

  test("explains an unknown name", () => {
    expect(() => fit.draws("x")).toThrow("one element at a time: x runs from x[1] to x[12]");
    expect(() => fit.draws("x[13]")).toThrow("There is no x[13]: x runs from x[1] to x[12]");
    expect(() => fit.waic("log_lik")).toThrow('no variable "log_lik". The variables are: x.');
  });

  test("summarises", () => {
    const { rows } = fit.summary();
    expect(rows.map(({ name }) => name).slice(0, 3)).toEqual(["lp__", "x[1]", "x[2]"]);
    expect(rows[1].mean).toBeCloseTo(computeMean(poolChains(fit.draws("x.1"))), 12);
    const selected = fit.summary({ variables: ["x.1"], probabilities: [0.07] });
    expect(selected.rows.map(({ quantiles }) => Object.keys(quantiles))).toEqual([["7%"]]);
    expect(inspect(selected)).toMatch(/^variable +mean +mcse +sd +7% +ess_bulk +ess_tail +rhat\nx\[1\] .*$/);
  });
});

describe("generated quantities", () => {
  test("small ones are computed once", async () => {
    const model = createGeneratingModel(10, true);
    const fit = await sample(model, options);
    expect(fit.summary().rows).toHaveLength(13);
    fit.waic("big");
    fit.loo("big");
    expect(model.generatedCalls).toBe(4000);
  });

  test("large ones are computed when asked for, with the values that storing them would give", async () => {
    const model = createGeneratingModel(1400, false);
    const streamed = await sample(model, options);
    expect(streamed.summary().leftOut).toEqual(["big"]);
    expect(String(streamed.summary())).toContain("Left out as too large");
    expect(model.generatedCalls).toBe(0);

    const stored = await sample(createGeneratingModel(7, false), options);
    for (const name of ["big.1", "big.7"]) expect(streamed.draws(name)).toEqual(stored.draws(name));
    expect(model.generatedCalls).toBe(4000);
    const [first, second] = streamed.waic(["big", "big.3"]);
    expect(model.generatedCalls).toBe(8000);
    expect(first.waic).toBeCloseTo(200 * stored.waic("big").waic, 8);
    expect(second).toEqual(stored.waic("big.3"));
  });

  test("small ones are stored alongside large ones, and share their random numbers", async () => {
    const fit = await sample(createGeneratingModel(1400, true), options);
    expect(fit.summary().rows.map(({ name }) => name)).toEqual(["lp__", "x[1]", "small[1]"]);
    expect(fit.draws("small.1")).toEqual(fit.draws("big.1"));
  });

  test("blocks of columns give what the full table would, in one replay each", () => {
    const rng = new Rng(1);
    const columns = ["a", ...Array.from({ length: 10 }, (_, i) => `b.${i + 1}`)];
    const tables = [120, 80].map((length) =>
      Array.from({ length }, () => Float64Array.from(columns, () => rng.normal())),
    );
    let replayCount = 0;
    const chains = tables.map((rows) => ({
      drawCount: rows.length,
      stored: Float64Array.from(rows, (row) => row[0]),
      replay: (_from, _to, visit) => (replayCount++, rows.forEach(visit)),
    }));
    const draws = new Draws({ columns, storedColumns: Int32Array.of(0) }, chains, 4 * 200);
    const fit = new Fit(draws, { seed: 1, maxTreedepth: 10, largeVariables: ["b"], chainStatistics: [], warnings: [] });
    const expectedColumns = columns
      .slice(1)
      .map((_, i) => tables.map((rows) => Float64Array.from(rows, (row) => row[i + 1])));
    expect(fit.loo("b")).toEqual(computeLoo(expectedColumns.map(computeLooPoint)));
    expect(replayCount).toBe(2 * 3);
  });

  test.each([1, 1400])("a failure in %i of them is NaN, and counted in one warning", async (size) => {
    const fill = (q: Float64Array, _: Rng, out: Float64Array) => {
      if (q[0] > 1) throw new Rejection(`${q[0]} is too large`, "too large").attachLocation("line 20");
      out.fill(q[0]);
    };
    const fit = await sample(createMockModel(1, createNormalGradient([1]), { sizes: { g: size }, fill }), options);
    const x = poolChains(fit.draws("x.1"));
    expect(poolChains(fit.draws("g.1"))).toEqual(x.map((value) => (value > 1 ? NaN : value)));
    const failureCount = x.filter((value) => value > 1).length;
    const [{ message }] = fit.warnings.filter(({ code }) => code === "generated-quantities");
    expect(message).toMatch(
      new RegExp(`failed in ${failureCount} of 4000 draws.*\n  ${failureCount} times: .*line 20\\)$`),
    );
  });

  test("a program with no parameters gives independent draws of them", async () => {
    const model = createMockModel(0, () => 0, { sizes: { y: 1 }, fill: (_, rng, out) => (out[0] = rng.normal()) });
    const fit = await sample(model, options);
    expect(new Set(poolChains(fit.draws("y.1"))).size).toBe(4000);
    const [logDensity, y] = fit.summary().rows;
    expect(logDensity.constant).toBe(true);
    expect(Math.abs(y.mean)).toBeLessThan(4 / Math.sqrt(4000));
    expect(y.essBulk).toBeGreaterThan(3400);
    expect(fit.warnings).toEqual([]);
  });
});

test("progress is reported up to each chain's last iteration", async () => {
  const latestProgress = new Map();
  await sample(createMockModel(1, createNormalGradient([1])), {
    ...options,
    chains: 2,
    warmup: 1000,
    onProgress: (p) => latestProgress.set(p.chain, p),
  });
  const expectedProgress = { iteration: 2000, iterations: 2000, warmup: 1000, thread: 0 };
  expect([...latestProgress.values()]).toEqual([1, 2].map((chain) => ({ chain, ...expectedProgress })));
});
