import { describe, expect, test } from "vitest";
import { ProgramError, Rejection } from "../../src/support/errors.js";
import { bind, computeGradient, computeOutputs, expectClose, expectConsistent } from "../stan.js";
import { createDeclarations, data } from "./table.js";

const createModel = (statement: string) =>
  bind(`${createDeclarations(statement)} model { array[0] int none; array[0] vector[K] nothing; ${statement}; }`, data);

async function evaluateExpression(expression: string) {
  const model = await createModel(`target += ${expression}`);
  return model.logDensity(new Float64Array(model.dimension), { jacobian: false });
}

async function getFailureMessage(statement: string) {
  try {
    const model = await createModel(statement);
    return computeGradient(model, new Float64Array(model.dimension));
  } catch (error) {
    return error;
  }
}

describe("values outside a domain are rejected by name", () => {
  test.each([
    ["count ~ bernoulli_logit_glm(X, a, u)", "bernoulli_logit_glm_lpmf: variate[1] is 3"],
    ["grade ~ categorical(p)", "variate[2] is 4, but must be from 1 to 3"],
    ["0 ~ categorical_logit(u)", "variate is 0"],
    ["grade ~ categorical_logit_glm(X, u, B)", "variate[2] is 4"],
    ["1 ~ categorical(w)", "is not a simplex: it sums to 3"],
    ["{1, -1, 2} ~ multinomial(p)", "count[2] is -1"],
    ["ws ~ dirichlet(w)", "variate[1] is not a simplex"],
    ["p ~ dirichlet(u)", "concentration[1] is 0"],
    ["trials ~ ordered_logistic(yn, c)", "variate[1] is 5, but must be from 1 to 4"],
    ["2 ~ ordered_probit(a, u)", "cut points is not ordered"],
    ["trials ~ poisson_binomial(pn)", "variate[1] is 5"],
    ["u ~ multi_normal(v, -S)", "the covariance matrix is not positive definite"],
    ["u ~ multi_normal_prec(v, B_data)", "the precision matrix is not symmetric"],
    ["us ~ multi_normal_cholesky(v, S_data)", "the Cholesky factor is not lower triangular: element [1, 2] is 0.3"],
    ["u ~ multi_normal(log(v), S)", "location[1] is -Infinity"],
    ["u ~ multi_student_t(a, v, S)", "degrees of freedom is 0"],
    ["S ~ wishart(2, V)", "must be finite and above 2"],
    ["S_data ~ lkj_corr(s)", "is not a correlation matrix"],
    ["LR ~ lkj_corr_cholesky(a)", "shape is 0"],
    ["target += hmm_marginal(Y, B, p)", "row 1 of the transition matrix is not a simplex"],
    ["Y ~ gaussian_dlm_obs(F, G, V, -W, m, C)", "W is not positive"],
  ])("%s", async (statement, message) => {
    const error = await getFailureMessage(statement);
    expect(error).toBeInstanceOf(Rejection);
    expect(String(error)).toContain(message);
  });
});

describe("mismatched sizes are errors", () => {
  test.each([
    "tally ~ poisson_log_glm(X, a, u)",
    "count ~ poisson_log_glm(X, u, u)",
    "count ~ poisson_log_glm(X, a, an)",
    "count ~ binomial_logit_glm(tally, X, a, u)",
    "yn ~ normal_id_glm(X, a, u, w)",
    "pick ~ categorical_logit_glm(X, an, B)",
    "pick[1:3] ~ categorical_logit_glm(X, u, B)",
    "pick[1:3] ~ ordered_logistic_glm(X, u, c)",
    "pick ~ ordered_logistic(u, c)",
    "pick ~ ordered_logistic(yn, cs[1:2])",
    "count ~ multinomial(p)",
    "p ~ dirichlet(wn)",
    "ps ~ dirichlet(ws[1:2])",
    "yn ~ multi_normal(v, S)",
    "us_data ~ multi_normal(m, W)",
    "us ~ multi_normal(rs[1:2], S)",
    "u ~ multi_normal_cholesky(v, Y)",
    "Y ~ multi_gp(S, w)",
    "S ~ wishart(nu, W)",
    "S ~ lkj_cov(m, w, s)",
    "target += hmm_marginal(X, P, p)",
    "Y ~ gaussian_dlm_obs(F', G, V, W, m, C)",
  ])("%s", async (statement) => {
    expect(await getFailureMessage(statement)).toBeInstanceOf(ProgramError);
  });
});

describe("no observations have log density 0", () => {
  test.each([
    "bernoulli_logit_glm_lpmf(none | X[1:0], a, u)",
    "categorical_logit_glm_lpmf(none | X[1:0], u, B)",
    "categorical_lpmf(none | p)",
    "dirichlet_lpdf(nothing | w)",
    "ordered_logistic_lpmf(none | yn[1:0], c)",
    "ordered_logistic_lpmf(1 | a, c[1:0])",
    "poisson_binomial_lpmf(none | pn)",
    "multi_normal_lpdf(nothing | v, S)",
    "multi_normal_lpdf(us_data[1:0] | v, S)",
    "multi_student_t_lpdf(nothing | nu, v, S)",
    "dirichlet_multinomial_lpmf({0, 0, 0} | w)",
    "hmm_marginal(Y[:, 1:0], P, p)",
  ])("%s", async (expression) => {
    expectClose([await evaluateExpression(expression)], [0], 1e-14);
  });
});

describe("tails and boundaries", () => {
  test.each([
    ["multinomial_lpmf({2, 0} | [1, 0]')", 0],
    ["categorical_lpmf({1, 2} | [1, 0]')", -Infinity],
    ["dirichlet_lpdf([1, 0]' | [3, 1]')", Math.log(3)],
    ["categorical_logit_lpmf(1 | [0, 2000]')", -2000],
    ["ordered_logistic_lpmf(2 | 1000, [0, 1]')", -999 + Math.log1p(-Math.exp(-1))],
    ["ordered_probit_lpmf(2 | 0, [40, 50]') - std_normal_lcdf(-40)", 0],
    ["ordered_probit_lpmf(2 | 0, [-50, -40]') - std_normal_lcdf(-40)", 0],
    ["poisson_binomial_lccdf(2 | {1e-200, 1e-200, 1e-200})", -600 * Math.LN10],
    ["poisson_binomial_lccdf(2 | {0.5, 0.5})", -Infinity],
    ["poisson_binomial_lpmf(1 | {0, 1, 0.25})", Math.log(0.75)],
    ["hmm_marginal([[-2000, -3000], [0, 0]], [[1, 0], [0, 1]], [1, 0]')", -5000],
    ["hmm_marginal([[log(0), 1], [log(0), 1]], [[1, 0], [0, 1]], [1, 0]')", -Infinity],
    // With zero state noise and zero initial covariance, the observations are independent.
    ["gaussian_dlm_obs_lpdf([[1, 3]] | [[1]], [[1]], [4]', [[0]], [2]', [[0]]) - normal_lpdf({1, 3} | 2, 2)", 0],
    // The scatter is taken about the mean, so a large common offset costs no digits.
    ["multi_normal_lpdf({[1e9 + 1], [1e9 - 2]} | [1e9], [[4]]) - normal_lpdf({1, -2} | 0, 2)", 0],
  ])("%s", async (expression, expected) => {
    expectClose([await evaluateExpression(expression)], [expected], 1e-12);
  });
});

test("a state of probability 0 leaves the gradient finite, whatever its likelihood", async () => {
  const model = await bind(`parameters { real x; }
    model { target += hmm_marginal(rep_matrix([x, 400]', 9), [[1, 0], [0, 1]], [1, 0]'); }`);
  expect(computeGradient(model, [-2])).toEqual({ lp: -18, gradient: [9] });
});

test("the state probabilities of a long chain do not underflow", async () => {
  const model = await bind(`generated quantities {
    real first = hmm_hidden_state_prob(rep_matrix([-50, -50 + log(3)]', 500), rep_matrix(0.5, 2, 2), [0.5, 0.5]')[2, 1];
  }`);
  expect(computeOutputs(model).first).toBeCloseTo(0.75, 12);
});

test.each([
  "for (n in 1:N) { us[n] ~ multi_normal(v, S); grade[n] ~ ordered_logistic(X[n] * u, c); }",
  "for (n in 1:N) { target += log_sum_exp(hmm_marginal(Y[:, 1:n], P, p), categorical_logit_lpmf(pick[n] | us[n])); }",
  "{ target += square(ordered_probit_lpmf(grade | yn, c)) * gaussian_dlm_obs_lpdf(Y | F, G, w, W, m, C) / 100; }",
  "{ target += exp(poisson_binomial_lccdf(pick | pn) + neg_binomial_2_log_glm_lpmf(count | X, a, u, s) / 10); }",
])("WebAssembly, JavaScript and finite differences agree on %s", async (body) => {
  const source = `${createDeclarations(body)} model { ${body} }`;
  const { dimension } = await bind(source, data);
  await expectConsistent(
    source,
    data,
    Array.from({ length: dimension }, (_, k) => 0.6 * Math.sin(3 * k + 1)),
  );
});
