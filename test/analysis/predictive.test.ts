import { describe, expect, test } from "vitest";
import { compareModels, computeLoo, computeLooPoint } from "../../src/posterior/statistics/index.js";
import { mean, variance } from "../../src/posterior/statistics/moments.js";
import { EXP_TABLE, computeTableExp } from "../../src/posterior/statistics/table-exp.js";
import { Rng } from "../../src/math/random/rng.js";
import { expectClose, simulateNormalChains, reference, toChains, computeWaicFromArrays } from "./support.js";

const computeLogLik = (shift = 0): Float64Array[][] =>
  reference.y.map((y) =>
    toChains(reference.mu).map((chain, c) =>
      chain.map((mu, s) => {
        const sigma = reference.sigma[c][s];
        return -0.5 * ((y - mu - shift) / sigma) ** 2 - Math.log(sigma * Math.sqrt(2 * Math.PI));
      }),
    ),
  );

test("computeTableExp is exact to rounding", () => {
  for (let x = -16; x <= 16; x += 0.00317)
    expect(Math.abs(computeTableExp(x, EXP_TABLE) / Math.exp(x) - 1)).toBeLessThan(5e-16);
});

describe("waic", () => {
  test("agrees with R's loo", () => {
    const result = computeWaicFromArrays(computeLogLik());
    const { estimates, pointwise } = reference.waic;
    expectClose([result.elpd, result.elpdSe, result.pWaic, result.pWaicSe, result.waic, result.se], estimates.flat());
    expectClose(result.pointwise.elpd, pointwise.elpd_waic);
    expectClose(result.pointwise.pWaic, pointwise.p_waic);
    expect(result.unreliable).toBe(pointwise.p_waic.filter((p) => p > 0.4).length);
  });

  test.each([
    [-1e8, 0.5],
    [-5000, 2000],
  ])("is stable about %d with scale %d", (center, scale) => {
    const draws = simulateNormalChains(new Rng(1), 1, 333)[0].map((z) => center + scale * z);
    const max = Math.max(...draws);
    const result = computeWaicFromArrays([[draws.subarray(0, 120), draws.subarray(120)]]);
    expectClose(result.pWaic, variance(draws), 1e-7);
    expectClose(result.elpd, max + Math.log(mean(draws.map((x) => Math.exp(x - max)))) - variance(draws), 1e-13);
  });

  test.each([0, 0.9])("estimates its own Monte Carlo error, with autocorrelation %d", (phi) => {
    const rng = new Rng(2);
    const runs = Array.from({ length: 100 }, () => {
      const mu = simulateNormalChains(rng, 4, 500, phi);
      return computeWaicFromArrays(
        [-2, -1, 0, 0.5, 3].map((y) => mu.map((chain) => chain.map((z) => -0.5 * (y - 0.3 * z) ** 2))),
      );
    });
    for (const statistic of ["waic", "se"]) {
      const observedSd = Math.sqrt(variance(runs.map((run) => run[statistic])));
      expectClose(mean(runs.map((run) => run.mcse[statistic])), observedSd, 0.25);
    }
  });

  test("leaves out and counts failed draws, but not a single bad value", () => {
    const failed = computeLogLik().map((chains) => chains.map((chain) => Float64Array.of(NaN, ...chain)));
    expect(computeWaicFromArrays(failed)).toEqual({ ...computeWaicFromArrays(computeLogLik()), failedDraws: 4 });
    failed[2][0][9] = -Infinity;
    expect(computeWaicFromArrays(failed).waic).toBeNaN();
    expect(() => computeWaicFromArrays([toChains([[NaN, NaN]])])).toThrow("has 0, and 2 whose log likelihoods are NaN");
  });
});

describe("loo", () => {
  test("agrees with R's loo", () => {
    const result = computeLoo(computeLogLik().map(computeLooPoint));
    const { estimates, pointwise, ess } = reference.loo;
    expectClose([result.elpd, result.elpdSe, result.pLoo, result.pLooSe, result.looic, result.se], estimates.flat());
    expectClose(result.pointwise.elpd, pointwise.elpd_loo);
    expectClose(result.pointwise.pLoo, pointwise.p_loo);
    expectClose(result.pointwise.paretoK, pointwise.influence_pareto_k);
    expectClose(result.pointwise.ess, ess);
    // R squares the last observation's likelihoods, which underflow.
    expectClose(result.pointwise.mcse.slice(0, -1), pointwise.mcse_elpd_loo.slice(0, -1));
    expect(result.paretoK.veryBad).toBe(pointwise.influence_pareto_k.filter((k) => k > 1).length);
    expect(result.paretoK.veryBad).toBeGreaterThan(0);
    expect(result.mcse).toBeNaN();
  });

  test("compares models as loo_compare does", () => {
    const [best, other] = compareModels([
      computeLoo(computeLogLik(0.5).map(computeLooPoint)),
      computeLoo(computeLogLik().map(computeLooPoint)),
    ]);
    expect(`model${best.index + 1}`).toBe(reference.compared.best);
    expectClose([other.elpdDifference, other.se], [reference.compared.difference, reference.compared.se]);
    expect(() =>
      compareModels([computeWaicFromArrays(computeLogLik()), computeWaicFromArrays(computeLogLik().slice(1))]),
    ).toThrow("these have 12, 11");
  });

  test("accepts constant, failed, infinite and very few draws", () => {
    expect(computeLooPoint([new Float64Array(100).fill(-2)])).toMatchObject({ elpd: -2, pLoo: 0, paretoK: -Infinity });
    const chains = computeLogLik()[0];
    const failed = chains.map((chain) => Float64Array.of(...chain, NaN));
    expect(computeLooPoint(failed)).toEqual({ ...computeLooPoint(chains), failedDraws: 4 });
    expect(computeLooPoint(toChains([[-1, -Infinity, -2]]))).toMatchObject({ elpd: NaN, paretoK: Infinity });
    const shortResult = computeLooPoint(toChains([[-1, -2, -3]]));
    expect(shortResult.paretoK).toBe(Infinity);
    expectClose(shortResult.elpd, -Math.log(mean([1, 2, 3].map(Math.exp))));
  });
});
