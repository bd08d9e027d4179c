// The library as the compiler lifts it: every derivative, and the summands that `~` keeps.
import { describe, expect, test } from "vitest";
import { isLibraryName } from "../../src/checker/library/index.js";
import { compile } from "../../src/platform/node/compile.js";
import { bind, computeFiniteDifferences, computeGradient, expectClose } from "../stan.js";
import { evaluateRows, formatStanCall } from "./evaluate.js";
import { computePartialError, computeValueError, readFixture, references } from "./table.js";

describe("values and partials agree with arbitrary precision", () => {
  test.each(Object.keys(references))("%s", async (name) => {
    const rows = references[name];
    const results = await evaluateRows(name, rows);
    rows.forEach((row, i) => {
      const [args, value, partials] = results[i];
      const call = `${name}(${args})`;
      expect.soft(computeValueError(name, value, row), `${call} is ${value}, not ${row[1]}`).toBeLessThan(2e-14);
      partials.forEach((actual, j) => {
        const message = `partial ${j + 1} of ${call} is ${actual}, not ${row[2][j]}`;
        if (actual !== null) expect.soft(computePartialError(name, actual, row, j), message).toBeLessThan(1e-12);
      });
    });
  });
});

test("each _cdf is the exponential of its _lcdf, in value and gradient", async () => {
  const rows = Object.keys(references)
    .filter((name) => name.endsWith("_lcdf") && isLibraryName(name.replace("_lcdf", "_cdf")))
    .map(
      (name) =>
        [name.replace("_lcdf", "_cdf"), references[name].find(([, value]) => value > -9 && value < -0.01)!] as const,
    );
  const terms = rows.map(([name, [args, , partials]], k) => {
    const [variate, ...rest] = args.map((x, j) => (partials[j] === null ? `${x}` : `${x} + shift[${k + 1}, ${j + 1}]`));
    return `target += ${formatStanCall(name, [`rep_array(${variate}, 2)`, ...rest])};`;
  });
  const model = await bind(`parameters { array[${rows.length}, 4] real shift; } model { ${terms.join("\n")} }`);
  const { lp, gradient } = computeGradient(model, new Float64Array(model.dimension));
  const products = rows.map(([, [, value]]) => Math.exp(2 * value));
  const expectedGradient = rows.flatMap(([, row], k) => [0, 1, 2, 3].map((j) => 2 * products[k] * (row[2][j] ?? 0)));
  expectClose([lp, ...gradient], [products.reduce((a, b) => a + b), ...expectedGradient], 1e-12);
});

describe("~ keeps the summands that CmdStan keeps", () => {
  test.each(Object.entries<any>(readFixture("constants.json")))("%s", async (name, { args, kept }) => {
    const statements = Object.keys(kept).map((varying, choice) => {
      const [variate, ...rest] = args.map((x: number, j: number) => (varying[j] === "1" ? `${x} + zero` : `${x}`));
      return `if (choice == ${choice}) ${variate} ~ ${name.slice(0, -5)}(${rest});`;
    });
    const program = await compile(`data { int choice; } parameters { real zero; } model { ${statements.join("\n")} }`);
    Object.keys(kept).forEach((varying, choice) => {
      const lp = program.bind({ choice }).gradient(new Float64Array(1), new Float64Array(1));
      expect.soft(lp, `${name} with parameters ${varying}`).toBeCloseTo(kept[varying], 9);
    });
  });
});

// Truncation and censoring evaluate tails at the ends of a support, where the pieces of a formula are infinite.
// prettier-ignore
const BOUNDARY_EXPRESSIONS = [
  "normal_lcdf(inf | a, b) + normal_lccdf(-inf | a, b) + student_t_lcdf(inf | c, a, b) + student_t_lccdf(-inf | c, a, b)",
  "cauchy_lcdf(inf | a, b) + logistic_lccdf(-inf | a, b) + double_exponential_lcdf(inf | a, b) + gumbel_lcdf(inf | a, b)",
  "gumbel_lccdf(-inf | a, b) + skew_normal_lcdf(inf | a, b, c) + skew_normal_lccdf(-inf | a, b, c)",
  "exp_mod_normal_lcdf(inf | a, b, c) + skew_double_exponential_lcdf(inf | b, c, a) + skew_double_exponential_lccdf(-inf | b, c, a)",
  "lognormal_lccdf(0 | a, b) + exponential_lccdf(0 | a) + gamma_lccdf(0 | a, b) + inv_gamma_lccdf(0 | a, b)",
  "lognormal_lcdf(inf | a, b) + exponential_lcdf(inf | a) + gamma_lcdf(inf | a, b) + inv_gamma_lcdf(inf | a, b)",
  "weibull_lccdf(0 | a, b) + rayleigh_lccdf(0 | a) + pareto_lccdf(0 | a, b) + scaled_inv_chi_square_lccdf(0 | a, b)",
  "weibull_lcdf(inf | a, b) + frechet_lcdf(inf | a, b) + pareto_lcdf(inf | a, b) + pareto_type_2_lcdf(inf | a, b, c)",
  "beta_lccdf(0 | a, b) + beta_lcdf(1 | a, b) + uniform_lcdf(9 | a, b) + uniform_lccdf(-inf | a, b) + uniform_lcdf(inf | a, b)",
  "von_mises_lcdf(pi() | a, b) + von_mises_lccdf(-pi() | a, b) + von_mises_lpdf(a | b, 0)",
  "exp(gamma_lcdf(0 | a, b)) + weibull_cdf(0 | a, b) + lognormal_cdf(0 | a, b) + exponential_cdf(0 | a) + beta_cdf(0 | a, b)",
  "log_diff_exp(gamma_lcdf(2 | a, b), gamma_lcdf(0 | a, b)) + log_diff_exp(exponential_lcdf(2 | a), exponential_lcdf(0 | a))",
  "poisson_lccdf(-1 | a) + binomial_lcdf(5 | 5, a) + neg_binomial_2_lccdf(-1 | a, b) + bernoulli_lcdf(1 | a)",
  "log_sum_exp(a, -inf) + log_diff_exp(b, -inf) + log_mix(a, b, -inf) + log_mix(0, b, c) + lmultiply(0, a - a)",
  "poisson_lpmf(0 | 0 * a) + binomial_lpmf(0 | 3, 0 * a) + poisson_log_lpmf(0 | log(0) + b) + bernoulli_logit_lpmf(1 | inf + a)",
];

test.each(BOUNDARY_EXPRESSIONS)("the gradient of %s is its finite difference", async (sum) => {
  const model = await bind(`
    transformed data { real inf = positive_infinity(); }
    parameters { real a, b, c; }
    model { target += ${sum}; }`);
  const q = [0.4, 1.3, 2.2];
  const { lp, gradient } = computeGradient(model, q);
  expect(Number.isFinite(lp)).toBe(true);
  expectClose(gradient, computeFiniteDifferences(model, q), 1e-8);
});
