import { describe, expect, test } from "vitest";
import { computeImportanceWeights, resampleIndices } from "../../src/inference/common/importance-sampling.js";
import { laplace, optimize, pathfinder, variational } from "../../src/inference/index.js";
import { BfgsNormal } from "../../src/inference/pathfinder/bfgs-normal.js";
import { dot } from "../../src/math/linalg/vector.js";
import { Rng } from "../../src/math/random/rng.js";
import { bind, expectClose } from "../stan.js";
import { CORRELATED, FUNNEL, GAMMA } from "./programs.js";

const [correlated, gamma, funnel] = [await bind(CORRELATED), await bind(GAMMA), await bind(FUNNEL)];
const computeMean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const getWarningCodes = (fit) => fit.warnings.map(({ code }) => code);

/** Means in units of the true sds, sds relative to those expected, and the correlation, each within `tolerance`. */
function expectMoments(fit, tolerance, sds = [0.5, 2, 1], correlation = 0.8) {
  const { rows } = fit.summary({ variables: ["x"] });
  expectClose(
    rows.map(({ mean }, k) => (mean - [1, -2, 30][k]) / [0.5, 2, 1][k]),
    [0, 0, 0],
    tolerance,
    "means",
  );
  expectClose(
    rows.map(({ sd }, k) => sd / sds[k] - 1),
    [0, 0, 0],
    tolerance,
    "sds",
  );
  const [a, b] = [0, 1].map((k) => fit.draws(`x[${k + 1}]`)[0].map((x) => (x - rows[k].mean) / rows[k].sd));
  expect(Math.abs(dot(a, b) / a.length - correlation)).toBeLessThan(tolerance);
}

describe("laplace", () => {
  test("is exact for a normal posterior", async () => {
    const fit = await laplace(correlated, { seed: 1, draws: 10_000 });
    expectMoments(fit, 0.04);
    const [[logP], [logQ]] = [fit.draws("log_p__"), fit.draws("log_q__")];
    const constant = -0.5 * Math.log((2 * Math.PI) ** 3 * 0.36);
    expectClose(
      logP.map((value, k) => value - logQ[k]),
      logP.map(() => constant),
      1e-3,
    );
    expect(fit.warnings).toEqual([]);
    expect(fit.summary().table).toMatch(/^variable +mean +sd +2\.5% .* 97\.5%\nx\[1\]/);
  });

  test.each([
    [true, 2.5, 5],
    [false, 2, 4],
  ])("with jacobian %s has the log's mode and curvature", async (jacobian, mode, curvature) => {
    const fit = await laplace(gamma, { seed: 1, draws: 5, jacobian, mode: { x: mode } });
    const logQ = fit.draws("x")[0].map((x) => -0.5 * curvature * Math.log(x / mode) ** 2);
    expectClose(fit.draws("log_q__")[0], logQ, 1e-8);
  });

  test("measures a curvature that is far sharper than its first step", async () => {
    const model = await bind("parameters { real x; } model { x ~ student_t(4, 0, 1e-7); }");
    const fit = await laplace(model, { seed: 1, draws: 5, mode: { x: 0 } });
    expectClose(
      fit.draws("log_q__")[0],
      fit.draws("x")[0].map((x) => -0.5 * 1.25e14 * x * x),
      1e-3,
    );
  });

  test("takes a mode that was rounded, but not one that is wrong", async () => {
    const model = await bind("parameters { simplex[3] s; } model { s ~ dirichlet([90, 90, 90]'); }");
    expect(
      getWarningCodes(await laplace(model, { seed: 1, mode: { s: [0.333333, 0.333333, 0.333333] } })),
    ).not.toContain("not-converged");
    await expect(laplace(model, { mode: { s: [0.3, 0.3, 0.3] } })).rejects.toThrow("s is not a simplex");
    const offMode = await laplace(model, { seed: 1, mode: { s: [0.3, 0.3, 0.4] } });
    expect(offMode.warnings[0].message).toMatch(/not centred on a mode.* 2\.\d standard deviations/);
  });

  test("refuses a mode of the other density, and a flat direction", async () => {
    await expect(laplace(gamma, { mode: await optimize(gamma) })).rejects.toThrow("found without the Jacobian");
    const flat = await bind("parameters { real a; vector[2] b; } model { a ~ std_normal(); b[1] ~ std_normal(); }");
    await expect(laplace(flat, { seed: 1 })).rejects.toThrow("not negative definite, as first shows at b[2]");
  });

  test("refuses a ridge, whatever the rounding", async () => {
    const ridge = await bind("parameters { real a; real b; } model { 1.3 ~ normal(0.7 * a + 1.9 * b, 0.3); }");
    for (let seed = 0; seed < 10; seed++)
      await expect(laplace(ridge, { seed })).rejects.toThrow("not negative definite");
  });

  test("counts the draws that the model rejects", async () => {
    const model = await bind(
      "parameters { real x; } transformed parameters { real<lower=0> y = x; } model { x ~ normal(1, 1); }",
    );
    const fit = await laplace(model, { seed: 1 });
    const rejected = fit.draws("log_p__")[0].filter((value) => value === -Infinity).length;
    expect(Math.abs(rejected - 159)).toBeLessThan(40);
    expect(fit.warnings[0].message).toContain(`${rejected} of the approximation's 1000 draws`);
  });
});

describe("pathfinder", () => {
  test("mostly avoids a hierarchy's funnel, which lies between its starts and the posterior", async () => {
    const rng = new Rng(1);
    const x = Array.from({ length: 120 }, () => 10 * rng.uniform());
    const y = x.map((value, n) => 40 + 3 * (n % 8) + 2.5 * value + 5 * rng.normal());
    const model = await bind(
      `data { vector[120] x, y; }
      parameters { real mu, slope; real<lower=0> tau, sigma; vector[8] a; }
      model {
        mu ~ normal(50, 20); slope ~ normal(0, 5); tau ~ cauchy(0, 5); sigma ~ cauchy(0, 5); a ~ normal(mu, tau);
        for (n in 1:120) y[n] ~ normal(a[1 + (n - 1) % 8] + slope * x[n], sigma);
      }`,
      { x, y },
    );
    let successCount = 0;
    for (let seed = 1; seed <= 10; seed++)
      successCount += Number(Math.abs(computeMean((await pathfinder(model, { seed })).draws("slope")[0]) - 2.5) < 0.5);
    expect(successCount).toBeGreaterThanOrEqual(7);
  });

  test("its factors make the covariance that the BFGS updates do", () => {
    const rng = new Rng(1);
    const createRandomVector = () => Float64Array.from({ length: 3 }, () => rng.normal());
    const variances = Float64Array.of(0.5, 2, 1);
    const history = [1, 2, 3, 4].map(() => {
      const s = createRandomVector();
      const y = s.map((step, i) => step * (i + 1 + rng.uniform()));
      return { s, y, sy: dot(s, y) };
    });
    let expected = [0, 1, 2].map((i) => variances.map((variance, j) => (i === j ? variance : 0)));
    for (const { s, y, sy } of history) {
      const hy = Float64Array.from(expected, (row) => dot(row, y));
      const weight = (1 + dot(y, hy) / sy) / sy;
      expected = expected.map((row, i) =>
        row.map((h, j) => h + weight * s[i] * s[j] - (s[i] * hy[j] + hy[i] * s[j]) / sy),
      );
    }
    const [normal, position, gradient] = [new BfgsNormal(3), createRandomVector(), createRandomVector()];
    normal.fit(position, gradient, variances, history);
    expectClose(
      normal.mean,
      expected.map((row, i) => position[i] + dot(row, gradient)),
      1e-12,
    );
    const columns = [0, 1, 2].map((k) => {
      const x = new Float64Array(3).with(k, 1);
      normal.transformNoise(x);
      return x.map((value, i) => value - normal.mean[i]);
    });
    expected.forEach((row, i) =>
      expectClose(
        row.map((_, j) => 3 * computeMean(columns.map((c) => c[i] * c[j]))),
        row,
        1e-12,
      ),
    );
    const [[a, b, c], [, d, e], [, , f]] = expected;
    expect(2 * normal.logDeterminant).toBeCloseTo(
      Math.log(a * d * f + 2 * b * c * e - a * e * e - d * c * c - f * b * b),
      12,
    );
  });

  test("recovers a normal posterior, and its evidence", async () => {
    const fit = await pathfinder(correlated, { seed: 1, numDraws: 5000, numPsisDraws: 5000 });
    expectMoments(fit, 0.07);
    expect(fit.warnings).toEqual([]);
    const raw = await pathfinder(correlated, { seed: 1, psisResample: false });
    const [[lp], [approximate]] = [raw.draws("lp__"), raw.draws("lp_approx__")];
    expect(lp.length).toBe(4000);
    expect(computeMean(lp.map((value, k) => Math.exp(value - approximate[k])))).toBeCloseTo(1, 1);
  });

  test("weighs the modes that its paths find", async () => {
    const model = await bind(
      "parameters { real x; } model { target += log_mix(0.2, normal_lpdf(x | -9, 1), normal_lpdf(x | 9, 2)); }",
    );
    const fit = await pathfinder(model, { seed: 1, numPaths: 2, numPsisDraws: 4000, init: [{ x: -7 }, { x: 7 }] });
    expect(Math.abs(computeMean(fit.draws("x")[0].map((x) => Number(x < 0))) - 0.2)).toBeLessThan(0.03);
    expect(fit.draws("path__")[0]).toEqual(fit.draws("x")[0].map((x) => (x < 0 ? 1 : 2)));
  });

  test("warns when its paths stop on a plateau", async () => {
    const model = await bind(`
      transformed data { vector[50] y = linspaced_vector(50, 49900, 50100); }
      parameters { real mu; real<lower=0> sigma; } model { y ~ normal(mu, sigma); }`);
    for (let seed = 0; seed < 5; seed++) {
      const fit = await pathfinder(model, { seed, numPaths: 1 });
      expect(getWarningCodes(fit).includes("not-converged")).toBe(
        Math.abs(computeMean(fit.draws("mu")[0]) - 5e4) > 100,
      );
    }
  });

  test("omits a path that cannot move, and fails if none can", async () => {
    const model = await bind("parameters { real x; } model { x ~ normal(0, 3); }");
    const fit = await pathfinder(model, { seed: 1, numPaths: 2, init: [{ x: 0 }, { x: 1 }] });
    expect(fit.warnings[0].message).toContain("1 of 2 paths found no approximation");
    expect(new Set(fit.draws("path__")[0])).toEqual(new Set([2]));
    await expect(pathfinder(model, { initRadius: 0 })).rejects.toThrow("could not move from its start");
  });
});

describe("variational", () => {
  const preciseOptions = {
    seed: 1,
    tolRelObj: 1e-9,
    gradSamples: 10,
    iter: 3000,
    evalElbo: 1000,
    outputSamples: 10_000,
    elboSamples: 5000,
  };

  test("full rank reaches a normal posterior, whose ELBO is 0", async () => {
    const fit = await variational(correlated, { ...preciseOptions, algorithm: "fullrank" });
    expectMoments(fit, 0.06);
    expect(Math.abs(fit.elbo)).toBeLessThan(0.1);
    expectClose(fit.meanRow.subarray(3, 6), [1, -2, 30], 0.05);
  });

  test("mean field reaches the conditional sds", async () => {
    const fit = await variational(correlated, preciseOptions);
    expectMoments(fit, 0.06, [0.3, 1.2, 1], 0);
    expect(Math.abs(fit.elbo - Math.log(0.6))).toBeLessThan(0.1);
    expect(getWarningCodes(fit)).toContain("not-converged");
  });

  test("recovers from a step size that its trial selected by chance", async () => {
    const model = await bind(`
      transformed data { vector[200] y = linspaced_vector(200, -35, 45); }
      parameters { real mu; real<lower=0> sigma; } model { y ~ normal(mu, sigma); }`);
    for (let seed = 0; seed < 10; seed++) {
      const [mu] = (await variational(model, { seed, tolRelObj: 0.001 })).summary({ variables: ["mu"] }).rows;
      expect(Math.abs(mu.mean - 5)).toBeLessThan(2);
    }
  });

  test("keeps an explicit eta, and explains a failure", async () => {
    expect((await variational(gamma, { seed: 1, eta: 0.3 })).eta).toBe(0.3);
    const narrow = await bind("parameters { real x; } model { x ~ uniform(-0.01, 0.01); }");
    await expect(variational(narrow, { seed: 1, initRadius: 0 })).rejects.toThrow("ADVI failed");
  });
});

describe.each([laplace, pathfinder, variational])("%o", (algorithm: any) => {
  test("is reproducible from its seed", async () => {
    const [a, b, c] = await Promise.all(
      [1, 1, 2].map(async (seed) => (await algorithm(correlated, { seed })).draws("y")),
    );
    expect(a).toEqual(b);
    expect(a).not.toEqual(c);
  });

  test("warns of a funnel", async () => {
    const fit = await algorithm(funnel, { seed: 1, ...(algorithm === variational && { iter: 5 }) });
    expect(fit.paretoK).toBeGreaterThan(0.7);
    expect(getWarningCodes(fit)).toContain("pareto-k");
  });
});

test("large generated quantities are recomputed, not kept", async () => {
  const model = await bind(
    `${GAMMA} generated quantities { real u = uniform_rng(0, 1); vector[6000] wide = rep_vector(x + u, 6000); }`,
  );
  const fit = await laplace(model, { seed: 1 });
  expect(fit.summary().leftOut).toEqual(["wide"]);
  const [[x], [u]] = [fit.draws("x"), fit.draws("u")];
  expect(fit.draws("wide[6000]")[0]).toEqual(x.map((value, k) => value + u[k]));
});

test("importance ratios give their tail's shape, and resampling follows the weights", () => {
  const rng = new Rng(1);
  for (const k of [0.3, 0.9]) {
    const { paretoK } = computeImportanceWeights(
      Float64Array.from({ length: 100_000 }, () => -k * Math.log(rng.uniform())),
    );
    expect(Math.abs(paretoK - k)).toBeLessThan(0.15);
  }
  const indices = resampleIndices(Float64Array.of(0, 1, 0, 3, 0), 10_000, rng);
  expect(new Set(indices)).toEqual(new Set([1, 3]));
  expect(computeMean(indices)).toBeCloseTo(2.5, 1);
});
