import { expect, test } from "vitest";
import { bind, computeGradient, expectClose, expectConsistent } from "../stan.js";

// `naive_lcdf` rounds to 0 in the upper tail, and `rough_lccdf` rounds to -Infinity there.
const FUNCTIONS = `functions {
  real naive_lpdf(real y, real rate) { return log(rate) - rate * y; }
  real naive_lcdf(real y, real rate) { return log(1 - exp(-rate * y)); }
  real naive_lccdf(real y, real rate) { return -rate * y; }
  real rough_lpdf(real y, real rate) { return log(rate) - rate * y; }
  real rough_lcdf(real y, real rate) { return log1m_exp(-rate * y); }
  real rough_lccdf(real y, real rate) { return log(1 - exp(rough_lcdf(y | rate))); }
  real restricted_lpdf(real y, real rate) { return log(rate) - rate * y; }
  real restricted_lcdf(real y, real rate) { return log1m_exp(-rate * y); }
  real restricted_lccdf(real y, data real rate) { return -rate * y; }
}`;
const createProgram = (statement: string) => `${FUNCTIONS} parameters { real mu; } model { ${statement}; }`;

// The log density and its derivative at mu = 0, from mpmath with 1,000 digits. A unit exponential has the same
// density at the midpoint of every interval of length 1.
const EXPONENTIAL = [-0.041324854612918109, -0.081976706869326424];
test.each<[string, number[]]>([
  ["40.5 ~ normal(mu, 1) T[40, 41]", [-16.435496519450885, 0.47503115279273628]],
  ["-40.5 ~ normal(mu, 1) T[-41, -40]", [-16.435496519450885, -0.47503115279273628]],
  ["8.5 ~ normal(mu, 1) T[8, 9]", [-2.0303199397675246, 0.37881100702020288]],
  ["4 ~ normal(mu, 1) T[3.7, 5]", [0.21895949245150111, 0.062864690196113264]],
  ["exp(40.5) ~ lognormal(mu, 1) T[exp(40), exp(41)]", [-16.435496519450885 - 40.5, 0.47503115279273628]],
  ["1 ~ lognormal(mu, 1) T[0, positive_infinity()]", [-0.5 * Math.log(2 * Math.PI), 0]],
  ["40.5 ~ std_normal() T[40, 41]", [-16.435496519450885, 0]],
  ["800.5 ~ double_exponential(0, exp(-mu)) T[800, 801]", EXPONENTIAL],
  ["800.5 ~ logistic(0, exp(-mu)) T[800, 801]", EXPONENTIAL],
  // These two lie on either side of the threshold for the complementary CDF.
  ["9.5 ~ exponential(exp(mu)) T[9, 10]", EXPONENTIAL],
  ["10.5 ~ exponential(exp(mu)) T[10, 11]", EXPONENTIAL],
  ["201 ~ poisson(exp(mu)) T[200, 202]", [-5.3082922045021385, 0.99500061267001593]],
  ["800.5 ~ exponential(exp(mu)) T[800, 801]", EXPONENTIAL],
  ["800.5 ~ naive(exp(mu)) T[800, 801]", EXPONENTIAL],
  ["50.5 ~ naive(exp(mu)) T[50, 51]", EXPONENTIAL],
  ["50.5 ~ rough(exp(mu)) T[50, 51]", EXPONENTIAL],
  ["1.5 ~ restricted(exp(mu)) T[1, 2]", EXPONENTIAL],
])("%s has the exact density and derivative", async (statement, expected) => {
  const model = await bind(createProgram(statement));
  const actual = [model.logDensity([0], { propto: false }), ...computeGradient(model, [0]).gradient];
  expectClose(actual, expected, 1e-11);
});

test("each element of a vector is normalized in its own tail", async () => {
  const source = createProgram("[0.5, 0.5, 0.5] ~ normal([mu - 40, mu, mu + 41], 1) T[0, 1]");
  await expectConsistent(source, {}, [0.1]);
  // The outer elements mirror each other, and the middle one has the mass Phi(1) - Phi(0).
  const middle = -0.125 - 0.5 * Math.log(2 * Math.PI) - Math.log(0.3413447460685429);
  const model = await bind(source);
  expect(model.logDensity([0], { propto: false })).toBeCloseTo(2 * -16.435496519450885 + middle, 10);
});

test.each([
  "normal(mu, s)",
  "logistic(mu, s)",
  "cauchy(mu, s)",
  "double_exponential(mu, s)",
  "student_t(3, mu, s)",
  "lognormal(mu - 1, s)",
])("reflecting %s leaves the density and the derivatives in its bounds unchanged", async (distribution) => {
  const [, name, parameters] = /(\w+)\((.*)\)/.exec(distribution)!;
  const declarations = "parameters { real mu, s, a, b; }";
  const truncated = await bind(`${declarations} model { 2 ~ ${distribution} T[a, b]; }`);
  const explicit = await bind(`${declarations} model {
      2 ~ ${distribution};
      target += -log_diff_exp(${name}_lcdf(b | ${parameters}), ${name}_lcdf(a | ${parameters}));
    }`);
  const [actual, expected] = [truncated, explicit].map((model) => computeGradient(model, [0.3, 1.5, 1, 3]));
  expectClose([actual.lp, ...actual.gradient], [expected.lp, ...expected.gradient], 1e-12);
});
