import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { summarizeColumn } from "../../src/posterior/statistics/index.js";
import { selectSmallest, sortWithIndices } from "../../src/posterior/statistics/order-statistics.js";
import { Rng } from "../../src/math/random/rng.js";
import { expectClose, simulateNormalChains, reference, toChains } from "./support.js";

describe("summarizeColumn", () => {
  test.each(Object.keys(reference.summaries))("agrees with R's posterior on %s draws", (name) => {
    const { chains, ...expected } = reference.summaries[name];
    const summary = summarizeColumn(toChains(chains));
    for (const statistic of Object.keys(expected)) expectClose(summary[statistic], expected[statistic]);
    expect(summary).toMatchObject({ constant: false, stuckChains: [], nonFinite: 0 });
  });

  test("reports constant draws as constant", () => {
    const summary = summarizeColumn([new Float64Array(30).fill(0.1), new Float64Array(30).fill(0.1)], [0.5]);
    expect(summary).toMatchObject({ constant: true, mean: 0.1, sd: 0, mcse: 0, quantiles: [0.1], rhat: NaN });
    expect(summary.stuckChains).toEqual([]);
  });

  test("names a stuck chain", () => {
    const chains = simulateNormalChains(new Rng(1), 3, 100);
    chains[1].fill(0.3);
    expect(summarizeColumn(chains).stuckChains).toEqual([2]);
    expect(summarizeColumn(chains).rhat).toBeGreaterThan(1.1);
    expect(summarizeColumn([new Float64Array(20).fill(1), new Float64Array(20).fill(2)]).rhat).toBe(Infinity);
  });

  test("diagnoses draws on a tiny scale", () => {
    const chains = simulateNormalChains(new Rng(2), 2, 100);
    const tiny = summarizeColumn(chains.map((chain) => chain.map((x) => x * 2 ** -100)));
    expect(tiny.mcse).toBe(summarizeColumn(chains).mcse * 2 ** -100);
  });

  test("keeps the rank-based statistics of infinite draws, and none of NaN ones", () => {
    const chains = simulateNormalChains(new Rng(3), 2, 100);
    chains[0][5] = -1e9;
    const { rhat, essBulk, quantiles } = summarizeColumn(chains);
    chains[0][5] = -Infinity;
    expect(summarizeColumn(chains)).toMatchObject({ mean: -Infinity, sd: NaN, rhat, essBulk, quantiles, nonFinite: 1 });
    chains[1][7] = NaN;
    expect(summarizeColumn(chains, [0.5])).toMatchObject({ mean: NaN, quantiles: [NaN], rhat: NaN, nonFinite: 2 });
  });

  test("accepts chains that are empty, tiny or unequal", () => {
    expect(summarizeColumn([])).toMatchObject({ mean: NaN, sd: NaN, rhat: NaN, constant: false });
    expect(summarizeColumn(toChains([[1], [3]]), [0.5])).toMatchObject({
      mean: 2,
      quantiles: [2],
      essBulk: NaN,
      rhat: NaN,
    });
    expect(summarizeColumn(toChains([[1, 2, 3, 4, 5, 6, 7], [8, 9], []])).mean).toBe(5);
  });

  test("throws for a probability outside [0, 1]", () => {
    expect(() => summarizeColumn(toChains([[1, 2]]), [50])).toThrow("between 0 and 1, but is 50");
  });
});

test("sorting and selection agree with the built-in sort", () => {
  const value = fc.oneof(fc.double({ noNaN: true }), fc.integer({ min: 0, max: 3 }), fc.constant(Infinity));
  const property = fc.property(fc.array(value, { maxLength: 300, size: "max" }), fc.nat(), (list, countSeed) => {
    const draws = Float64Array.from(list, (x) => x + 0);
    const expected = draws.toSorted();
    const { values, indices } = sortWithIndices(draws);
    expect(values).toEqual(expected);
    expect(Float64Array.from(indices, (i) => draws[i])).toEqual(expected);
    expect(new Set(indices).size).toBe(draws.length);
    const count = countSeed % (draws.length + 1);
    expect(selectSmallest(draws, count)).toEqual(expected.slice(0, count));
  });
  return fc.assert(property, { seed: 1 });
});
