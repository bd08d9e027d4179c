// Densities near their modes at large shapes and counts, where the summands of their direct forms cancel.
import { describe, expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { bind, compileForAnyData, computeGradient, computeOutputs, expectClose } from "../stan.js";
import { readFixture } from "./table.js";

describe("the value and partials agree with arbitrary precision", () => {
  test.each(Object.entries<number[][]>(readFixture("large-shapes.json")))("%s", async (expression, rows) => {
    const isNormalized = !/_lup[dm]f/.test(expression);
    const source = `data { real A; int N; } parameters { real s, z; }
      transformed parameters { real d = 1 + z / sqrt(A); }
      model { target += ${expression}; }
      generated quantities { real value = ${isNormalized ? expression : 0}; }`;
    const q = [1, 0.75];
    // The second has the readable form as its reference.
    for (const program of [await compile(source), compileForAnyData(source)])
      for (const [A, value, partialS, partialZ] of rows) {
        const model = program.bind({ A, N: Math.min(A, 2e9) } as never);
        // The first term is the direct forms' error, and the second is the effect of rounding the arguments.
        const tolerance = (A <= 1e6 ? 2e-8 : 0) + 4e-15 * Math.sqrt(A);
        const compare = (label: string, actual: number, expected: number) =>
          expect
            .soft(Math.abs(actual - expected), `${label} at ${A}: ${actual}, not ${expected}`)
            .toBeLessThan(tolerance);
        const { lp, gradient } = computeGradient(model, q);
        compare("the value", lp, value);
        compare("the partial in s", gradient[0], partialS);
        compare("the partial in z", gradient[1], partialZ);
        compare("logDensity", model.logDensity(q), value);
        if (isNormalized) compare("the generated value", computeOutputs(model, q).value, value);
      }
  });
});

// In each, the argument `shape` makes the density change form at `shape` = 1e5.
const THRESHOLD_CASES: Record<string, string[]> = {
  gamma: ["5e4", "shape", "2"],
  inv_gamma: ["2", "shape", "2e5"],
  chi_square: ["2e5", "2 * shape"],
  inv_chi_square: ["5e-6", "2 * shape"],
  scaled_inv_chi_square: ["9", "2 * shape", "3"],
  beta: ["0.25", "0.25 * shape", "0.75 * shape"],
  beta_proportion: ["0.25", "0.251", "shape"],
  von_mises: ["0.5", "0.501", "shape"],
  dirichlet: ["[0.25, 0.75]'", "[0.25, 0.75]' * shape"],
  wishart: ["[[4e5]]", "2 * shape", "[[2.0]]"],
  inv_wishart: ["[[2.0]]", "2 * shape", "[[4e5]]"],
  wishart_cholesky: ["[[894.0]]", "2 * shape", "[[2.0]]"],
};

test.each(Object.entries(THRESHOLD_CASES))("~ drops the same summands in both forms of %s", async (name, args) => {
  const statements = Array.from({ length: 2 ** args.length }, (_, mask) => {
    const [variate, ...rest] = args.map((arg, k) => ((mask >> k) & 1 ? `${arg} * one` : arg));
    return `if (mask == ${mask}) ${variate} ~ ${name}(${rest});`;
  });
  const program = await compile(
    `data { real shape, mask; } parameters { real one; } model { ${statements.join("\n")} }`,
  );
  for (const mask of statements.keys()) {
    const [direct, stable] = [1e5, 1e5 + 1e-10].map((shape) => {
      const model = program.bind({ shape, mask });
      return [computeGradient(model, [1]).lp, model.logDensity([1]), model.logDensity([1], { propto: false })];
    });
    direct.forEach((expected, k) => expect(stable[k], statements[mask]).toBeCloseTo(expected, 7));
  }
});

test("one large count among many rows takes the stable form, in a loop, a function and transformed data", async () => {
  const model = await bind(
    `functions { real recurse(int depth, int n, real rate) { return depth ? recurse(depth - 1, n, rate) : poisson_lpmf(n | rate); } }
    data { int N; array[N] int n; }
    transformed data { real constant = poisson_lpmf(n[N] | n[N]); }
    parameters { real factor; }
    model { target += poisson_lpmf(n | factor * to_vector(n)) + recurse(2, n[N], factor * n[N]) + constant; }`,
    { N: 41, n: [...Array(40).fill(1), 2e9] },
  );
  const atMode = -0.5 * Math.log(2 * Math.PI * 2e9) - 1 / (12 * 2e9);
  const { lp, gradient } = computeGradient(model, [1]);
  expectClose([lp, ...gradient], [3 * atMode - 40, 0], 1e-14);
});

test.each([
  "gamma_lpdf(1e300 | 1e9 * one, 1e300)",
  "inv_gamma_lpdf(-1 | 1e9 * one, 2)",
  "inv_gamma_lpdf(positive_infinity() | 1e9 * one, 2)",
  "chi_square_lpdf(0 | 1e9 * one)",
  "chi_square_lpdf(positive_infinity() | 1e9 * one)",
  "beta_lpdf(0 | 1e9 * one, 2)",
  "beta_lpdf(1 | 1e9 * one, 2)",
  "poisson_lpmf(1000000000 | 0 * one)",
  "poisson_log_lpmf(1000000000 | positive_infinity() * one)",
  "binomial_lpmf(1000000000 | 2000000000, one)",
  "binomial_logit_lpmf(1000000000 | 2000000000, negative_infinity() * one)",
  "neg_binomial_2_log_lpmf(1000000000 | positive_infinity(), one)",
  "neg_binomial_2_log_lpmf(1000000000 | negative_infinity(), one)",
  "beta_binomial_lpmf(-1 | 1000000000, one, 2)",
  "multinomial_lpmf({1000000000, 1} | [one, 0]')",
])("%s is -Infinity", async (expression) => {
  const model = await bind(`parameters { real one; } model { target += ${expression}; }`);
  expect(computeGradient(model, [1]).lp).toBe(-Infinity);
});
