import { describe, expect, test } from "vitest";
import { summarizeColumn } from "../../src/posterior/statistics/index.js";
import { verifyRun } from "../../src/posterior/verification/verify.js";
import { parsePublishedTable } from "../../src/posterior/verification/published-table.js";
import { Rng } from "../../src/math/random/rng.js";
import { simulateNormalChains, computeWaicFromArrays } from "./support.js";

/** A posterior with normal, skewed, discrete and constant quantities. */
function simulateRun(rng: Rng, draws: number, { shift = 0, scale = 1, offset = 0, phi = 0.3 } = {}) {
  const z = simulateNormalChains(rng, 4, draws, phi);
  const map = (f) => z.map((chain) => chain.map((x) => f(shift + scale * x)));
  const columns = {
    mu: map((x) => x),
    tau: map((x) => Math.exp(0.5 * x)),
    count: map((x) => Math.round(2 * x)),
    positive: map((x) => +(x > 0)),
    fixed: map(() => 1 / 3),
  };
  const logLik = [-2, -1, 0, 1, 3].map((y) => map((x) => offset - 0.5 * (y - 0.2 * x) ** 2));
  return { columns, draws: (name) => columns[name], waic: () => computeWaicFromArrays(logLik) };
}

function createPublishedTable(run, draws) {
  const round = (x, decimals = 3) => Number(x.toFixed(decimals));
  const summary = Object.keys(run.columns).map((name) => {
    const { mean, sd, quantiles, essBulk } = summarizeColumn(run.draws(name), [0.025, 0.5, 0.975]);
    const [low, median, high] = quantiles.map((x) => round(x));
    const n_eff = Math.round(essBulk) || null;
    return [name, { mean: round(mean), sd: round(sd), "2.5%": low, "50%": median, "97.5%": high, n_eff }];
  });
  const { waic, se } = run.waic();
  return parsePublishedTable({
    run: { chains: 4, draws },
    decimals: 3,
    summary: Object.fromEntries(summary),
    waic: { log_lik: { waic: round(waic, 2), se: round(se, 2), decimals: 2 } },
  });
}

describe("verifyRun", () => {
  test("passes independent runs of the same model, whichever is longer", () => {
    const rng = new Rng(1);
    for (let trial = 0; trial < 60; trial++) {
      const [publishedDrawCount, runDrawCount] = trial % 2 ? [250, 1000] : [1000, 250];
      const { rows } = verifyRun(
        createPublishedTable(simulateRun(rng, publishedDrawCount), publishedDrawCount),
        simulateRun(rng, runDrawCount),
      );
      expect(rows).toHaveLength(27);
      expect(rows.filter((row) => !row.ok)).toEqual([]);
    }
  });

  test.each([
    [{ shift: 0.15 }, "mu mean"],
    [{ scale: 1.1 }, "mu sd"],
    [{ offset: 0.03 }, "log_lik waic"],
  ])("detects %o", (perturbation, expectedMismatch) => {
    const rng = new Rng(2);
    const result = verifyRun(createPublishedTable(simulateRun(rng, 2500), 2500), simulateRun(rng, 2500, perturbation));
    expect(result.ok).toBe(false);
    expect(result.rows.filter((row) => !row.ok).map((row) => `${row.name} ${row.statistic}`)).toContain(
      expectedMismatch,
    );
  });

  test("fails a poorly mixed run despite its large standard errors", () => {
    const table = parsePublishedTable({ summary: { mu: { mean: 0.01 } } });
    const { ok, rows } = verifyRun(table, simulateRun(new Rng(3), 200, { phi: 0.999 }));
    expect(ok).toBe(false);
    expect(rows[0].problem).toMatch("have not mixed");
    expect(() => verifyRun(parsePublishedTable({ waic: { l: { waic: 1 } } }), simulateRun(new Rng(3), 20))).toThrow(
      "too short",
    );
  });
});

describe("parsePublishedTable", () => {
  test("infers the decimal places from the values when they are not stated", () => {
    const table = parsePublishedTable({
      summary: { a: { mean: 1.5, sd: 0.025 } },
      waic: { l: { waic: 120, se: 3.1 } },
    });
    expect([...table.summary, ...table.waic].map((row) => row.statistics[0].decimals)).toEqual([3, 1]);
  });

  test.each([
    [[], "the top level must be an object, but is a list"],
    [{}, "nothing to compare"],
    [{ sumary: {} }, 'unknown field "sumary"'],
    [{ summary: { a: { maen: 1 } } }, 'summary.a has the unknown field "maen"'],
    [{ summary: { a: { "250%": 1 } } }, 'unknown field "250%"'],
    [{ summary: { a: { mean: "1" } } }, 'summary.a.mean must be a number, but is "1"'],
    [{ summary: { a: { mean: 1, n_eff: -3 } } }, "summary.a.n_eff cannot be negative"],
    [{ run: { chains: 0 }, waic: { l: { waic: 1 } } }, "run.chains must be an integer of at least 1"],
  ])("throws for %j", (json, message) => {
    expect(() => parsePublishedTable(json, "table.json")).toThrow(message);
    expect(() => parsePublishedTable(json, "table.json")).toThrow("In table.json: ");
  });
});
