// Logits and log means that are large or infinite.
import { describe, expect, test } from "vitest";
import { bind, computeGradient, computeOutputs, expectClose } from "../stan.js";

const constants = `transformed data {
  real inf = positive_infinity();
  matrix[2, 1] X = [[1], [2]];
  vector[2] cuts = [0, 1]';
}`;
const logTwo = Math.LN2;
const logThree = Math.log(3);

// Each case gives the value, and the derivative in the parameter a, at a = 0.
const cases: [expression: string, value: number, derivative: number][] = [
  ["categorical_logit_lpmf(1 | [1e20 + a, 1e20]')", -logTwo, 1 / 2],
  ["categorical_logit_lpmf(1 | [a - 1e300, -1e300, -1e300]')", -logThree, 2 / 3],
  ["categorical_logit_lpmf({1, 2, 2} | [1e17 + a, 1e17, 1e17]')", -3 * logThree, 0],
  ["categorical_logit_lpmf({2, 2, 3} | [-inf, a, 0]')", -3 * logTwo, 1 / 2],
  ["categorical_logit_lpmf({2, 2} | [-inf, a]')", 0, 0],
  ["categorical_logit_lpmf(1 | [inf, a, 0]')", 0, 0],
  ["categorical_logit_lpmf(1 | [inf, a, inf]')", -logTwo, 0],
  ["multinomial_logit_lpmf({0, 2, 1} | [-inf, a, 0]')", logThree - 3 * logTwo, 1 / 2],
  ["multinomial_logit_lpmf({2, 1} | [1e20 + a, 1e20]')", logThree - 3 * logTwo, 1 / 2],
  ["categorical_logit_glm_lpmf({2, 3} | X, [-inf, 1e20, 1e20]', [[0, a, 0]])", -2 * logTwo, -1 / 2],
  ["categorical_logit_glm_lpmf({1, 2} | X, [1e20, 1e20]', [[a, 0]])", -2 * logTwo, -1 / 2],
  ["categorical_logit_glm_lpmf({2, 2} | X[1], [-inf, 1e20, 1e20]', [[0, a, 0]])", -2 * logTwo, 1],
  ["bernoulli_logit_lpmf({0, 1} | [a - inf, a + inf])", 0, 0],
  ["binomial_logit_lpmf({0, 5} | 5, [a - inf, a + inf])", 0, 0],
  ["poisson_log_lpmf(0 | a - inf) + neg_binomial_2_log_lpmf(0 | a - inf, 2 + a)", 0, 0],
  ["bernoulli_logit_glm_lpmf({0, 1} | X, [-inf, inf]', [a]')", 0, 0],
  ["binomial_logit_glm_lpmf({0, 3} | {3, 3}, X, [-inf, 0]', [a]')", -3 * logTwo, 3],
  ["poisson_log_glm_lpmf({0, 2} | X, [-inf, 0]', [a]')", -1 - logTwo, 2],
  ["neg_binomial_2_log_glm_lpmf({0, 0} | X, [-inf, 0]', [a]', 1)", -logTwo, -1],
  ["ordered_logistic_lpmf({1, 3} | [-inf, inf]', cuts + a)", 0, 0],
  ["ordered_probit_lpmf({1, 3} | [-inf, inf]', cuts + a)", 0, 0],
  ["ordered_logistic_lpmf(2 | 1e20 + a, cuts)", -1e20, -1],
  ["ordered_probit_lpmf(2 | 1e20 + a, cuts)", -5e39, -1e20],
  ["ordered_probit_lpmf(2 | 1 + a, 1e-20 * cuts)", Math.log(1e-20 / Math.sqrt(2 * Math.PI)) - 0.5, -1],
  ["ordered_logistic_glm_lpmf({3, 3} | X, [1e300 + a]', cuts)", 0, 0],
  ["softmax([1e300 + a, 1e300, -inf]')[1]", 1 / 2, 1 / 4],
  ["softmax([inf, a, 0]')[1]", 1, 0],
  ["log_softmax([1e300 + a, 1e300, -inf]')[1]", -logTwo, 1 / 2],
  ["log_sum_exp([1e300 + a, 1e300, -inf])", 1e300, 1 / 2],
  ["log_sum_exp(a, log_sum_exp([a - inf, -inf, -inf]))", 0, 1],
  ["log_mix([0.25, 0.25, 0.5]', [-inf, a, 0]')", Math.log(0.75), 1 / 3],
  ["log_mix([0.5, 0.5, 0]', [a, 0, inf]')", 0, 1 / 2],
];

describe.each([true, false])("with optimise: %s", (optimise) => {
  const bindTarget = (expression: string) =>
    bind(`${constants} parameters { real a; } model { target += ${expression}; }`, {}, { optimise });

  test.each(cases)("%s is %d", async (expression, value, derivative) => {
    const { lp, gradient } = computeGradient(await bindTarget(expression), [0]);
    expectClose([lp, ...gradient], [value, derivative], 1e-14);
  });

  test.each([
    "categorical_logit_lpmf(1 | [-inf, a, 0]')",
    "categorical_logit_lpmf(2 | [inf, a]')",
    "multinomial_logit_lpmf({1, 2, 1} | [-inf, a, 0]')",
    "binomial_logit_lpmf(1 | 5, a - inf) + binomial_logit_lpmf(1 | 5, a + inf)",
    "neg_binomial_2_log_lpmf(1 | a - inf, 2) + neg_binomial_2_log_lpmf({0, 1} | a + inf, 2)",
    "ordered_logistic_lpmf({2, 3, 1} | [-inf, -inf, inf]', cuts + a)",
    "ordered_probit_lpmf({2, 3, 1} | [-inf, -inf, inf]', cuts + a)",
    "log_mix([0.5, 0.5]', [a - inf, -inf]')",
  ])("%s is -Infinity", async (expression) => {
    expect((await bindTarget(expression)).logDensity([0])).toBe(-Infinity);
  });
});

test.each([
  ["categorical_logit_lpmf(1 | [-inf, -inf]')", "-Infinity"],
  ["categorical_logit_rng([-inf, -inf, -inf]')", "-Infinity"],
  ["multinomial_logit_lpmf({1, 1, 1} | [0, not_a_number(), 1]')", "NaN"],
  ["categorical_logit_glm_lpmf({1, 1} | X, [0, not_a_number()]', [[0, 0]])", "NaN"],
])("%s is rejected", async (expression, largest) => {
  const source = constants.replace(/}$/, () => `real x = ${expression}; }`);
  await expect(bind(source)).rejects.toThrow(`the largest log odds is ${largest}`);
});

test.each([
  ["categorical_logit_rng([-inf, 1e300, -inf, 1e300]')", [2, 4]],
  ["categorical_logit_rng([0, inf, 1e300]')", [2]],
  ["multinomial_logit_rng([-inf, 0, -inf]', 7)[2]", [7]],
  ["bernoulli_logit_rng(-inf) + 2 * bernoulli_logit_rng(inf)", [2]],
  ["bernoulli_logit_glm_rng(X, [-inf, inf]', [1]')[1]", [0]],
  ["poisson_log_rng(-inf) + neg_binomial_2_log_rng(-inf, 0.5)", [0]],
  ["ordered_logistic_rng(-inf, cuts) + 10 * ordered_probit_rng(inf, cuts)", [31]],
  ["ordered_logistic_rng(1e20, [0, 1e20]')", [2, 3]],
])("%s draws %j", async (expression, expected) => {
  const model = await bind(
    `${constants} generated quantities { array[50] int k; for (i in 1:50) k[i] = ${expression}; }`,
  );
  expect(new Set(Object.values(computeOutputs(model)))).toEqual(new Set(expected));
});
