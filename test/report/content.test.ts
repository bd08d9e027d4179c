import { expect, test } from "vitest";
import { createReportContent } from "../../src/report/content.js";
import { renderReportHtml } from "../../src/report/html.js";
import { encodeContent, decodeContent } from "../../src/report/encoding.js";
import { estimateDensity, computeRankHistograms } from "../../src/report/plots/statistics.js";
import { extractQuantities } from "../../src/report/quantity.js";
import { Rng } from "../../src/math/random/rng.js";
import { createSyntheticFit } from "../diagnostics/support.js";

test("with 10,000 quantities, all have rows, the flagged ones have plots, and the content is small", async () => {
  const names = Array.from({ length: 10_000 }, (_, k) => `x.${k + 1}`);
  const fit = createSyntheticFit(
    ({ rng, chain }) => {
      const row: Record<string, number> = {};
      for (const name of names) row[name] = rng.normal() + (name === "x.7777" ? 9 * chain : 0);
      return Object.assign(row, { last: rng.normal() });
    },
    { chains: 2, draws: 20 },
  );
  const content = createReportContent(fit);
  expect(content.rows).toHaveLength(10_001);
  expect(content.quantities).toHaveLength(60);
  expect(content.quantities.map(({ name }) => name)).toEqual(expect.arrayContaining(["x[7777]", "x[1]", "last"]));
  expect((await encodeContent(content)).length).toBeLessThan(500_000);
});

test("long chains are thinned, but keep their divergences, and the digits that a plot shows", () => {
  const fit = createSyntheticFit(
    ({ rng, draw }) => ({ divergent__: +(draw === 1001), far: 1e9 + rng.normal(), tiny: Math.exp(9 * rng.normal()) }),
    { chains: 2, draws: 6000 },
  );
  const [tiny, far] = extractQuantities(fit, ["tiny", "far"]);
  expect([far.thinning, far.chains[1].length]).toEqual([3, 2000]);
  const [farDraws, tinyDraws] = [fit.draws("far")[1], fit.draws("tiny")[1]];
  expect(far.chains[1].every((value, k) => Math.abs(value - farDraws[3 * k]) < 0.001)).toBe(true);
  expect(tiny.chains[1].every((value, k) => Math.abs(value / tinyDraws[3 * k] - 1) < 0.006)).toBe(true);
  expect(far.divergences[1]).toEqual([1001, expect.closeTo(farDraws[1001], 2)]);
});

test("names and sources stay out of the markup, and are decoded unchanged", async () => {
  const text = '</script><!--<img src=x> é𝛉 "$number"';
  const fit = createSyntheticFit(({ rng, draw }) => ({ "a<b>": draw === 3 ? -Infinity : rng.normal() }), { draws: 10 });
  const content = createReportContent(fit, { title: text, source: text });
  const html = await renderReportHtml(content, "");
  expect(html).not.toMatch(/<img|<!--|<b>/);
  expect(await decodeContent(/id="content">([^<]*)</.exec(html)![1])).toEqual(content);
});

test("a density keeps its height at a bound", () => {
  const rng = new Rng(1);
  const curve = estimateDensity(
    Array.from({ length: 20_000 }, () => Math.abs(rng.normal())),
    [0, 5],
  );
  for (const [x, density] of curve) expect(density).toBeCloseTo(Math.sqrt(2 / Math.PI) * Math.exp(-0.5 * x * x), 1);
});

test("rank histograms separate disjoint chains, and are uniform for ties", () => {
  expect(
    computeRankHistograms(
      [
        [1, 2],
        [3, 4],
      ],
      2,
    ),
  ).toEqual([
    [2, 0],
    [0, 2],
  ]);
  expect(
    computeRankHistograms(
      [
        [7, 7],
        [7, 7],
      ],
      2,
    ),
  ).toEqual([
    [1, 1],
    [1, 1],
  ]);
});
