import { describe, expect, test } from "vitest";
import { analyzeSource } from "../../src/checker/index.js";

interface Blocks {
  functions?: string;
  transformedData?: string;
  parameters?: string;
  transformedParameters?: string;
  model?: string;
  generated?: string;
}

function getWarnings({
  functions = "",
  transformedData = "",
  parameters = "",
  transformedParameters = "",
  model = "",
  generated = "",
}: Blocks) {
  const { program, diagnostics } = analyzeSource(`functions { ${functions} }
    data { int N; real L; vector<lower=0>[N] y; matrix[N, 2] X; array[N] int k; }
    transformed data { ${transformedData} }
    parameters { real a; real<lower=0> s; vector[2] b; ${parameters} }
    transformed parameters { ${transformedParameters} }
    model { ${model} }
    generated quantities { ${generated} }`);
  expect(program, diagnostics[0]?.message).toBeDefined();
  return diagnostics;
}
const getCodes = (blocks: Blocks) => getWarnings(blocks).map(({ code }) => code);

const COUNT_LIKELIHOOD = "real counts_lpdf(vector eta, array[] int m) { return poisson_log_lpmf(m | eta); }";

describe("a missing Jacobian", () => {
  test.each<Blocks>([
    { model: "log(s) ~ normal(0, 1);" },
    { model: "target += normal_lpdf(log(s) | 0, 1);" },
    { transformedParameters: "real p = inv_logit(a);", model: "p ~ beta(2, 2);" },
    { transformedParameters: "vector[2] t = a + s * b;", model: "t[1] ~ normal(a, s);" },
    { model: "vector[2] t; for (i in 1:2) t[i] = exp(b[i]); 2 * t ~ gamma(1, 1);" },
    { model: "(y - a) / s ~ std_normal();" },
    { model: "log(s) ~ normal(0, 1); target += -a ^ 2 + log_mix(0.5, normal_lpdf(L | 0, s), 0);" },
    { functions: "real f(real x) { return x * x; }", model: "f(a) ~ exponential(1);" },
    { functions: "void f_lp(real x) { log(x) ~ std_normal(); }", model: "f_lp(s); f_lp(a);" },
    { functions: "real mine_lpdf(real x, real m) { return -(x - m) ^ 2; }", model: "log(s) ~ mine(L);" },
    { parameters: "vector<lower=0>[N] p;", model: "log(p) ~ normal(y, 1);" },
    { model: "exp(X * b) ~ gamma(y, 1);" },
  ])("is found in %j", (blocks) => expect(getCodes(blocks)).toEqual(["missing-jacobian"]));

  test.each<Blocks>([
    { model: "log(s) ~ normal(0, 1); target += -log(s);" },
    { model: "target += normal_lpdf(log(s) | 0, 1) - log(s);" },
    { transformedParameters: "real p = exp(a); jacobian += a;", model: "p ~ gamma(2, 2);" },
    { transformedParameters: "real p = lower_bound_jacobian(a, 0);", model: "p ~ gamma(2, 2);" },
    { functions: "real f_lp(real x) { target += x; return exp(x); }", model: "f_lp(a) ~ gamma(2, 2);" },
    { model: "log(y) ~ normal(a, s);" },
    { model: "sum(b) ~ normal(0, 1); (a + 1) / 2 ~ normal(0, 1); X * b / exp(L) ~ normal(0, 1); b' ~ normal(0, 1);" },
    { model: "y - exp(a) ~ normal(0, s); b[2] - a * b[1] ~ normal(0, s);" },
    { functions: "vector f(matrix m, vector v) { return m * v; }", model: "f(X, b) ~ normal(0, 1);" },
    { functions: "real f(real x, int n) { return n ? f(x + 1, n - 1) : x; }", model: "f(a, N) ~ normal(0, 1);" },
    { model: "real t = a; t ~ normal(0, 1); t = exp(t);" },
    { functions: COUNT_LIKELIHOOD, model: "target += counts_lpdf(a + s * (X * b) | k);" },
    { functions: COUNT_LIKELIHOOD, model: "rep_vector(a * s, N) ~ counts(k);" },
    { functions: COUNT_LIKELIHOOD, transformedData: "array[N] int m = k;", model: "exp(b) ~ counts(m);" },
    {
      functions: "real partial_lpdf(vector eta) { return eta[1] - log_sum_exp(eta); }",
      model: "s * b[k] ~ partial();",
    },
    { model: "exp(X * b) ~ normal(y, s); for (n in 1:N) a + s * b[k[n]] ~ student_t(4, y[n], 1);" },
    { model: "sum(s * b) ~ normal(0, 0.001);" },
  ])("is not reported for %j", (blocks) => expect(getCodes(blocks)).toEqual([]));

  test("is reported at the variate, with the term to add", () => {
    expect(getWarnings({ model: "log(s) ~ normal(0, 1);" })).toMatchObject([
      {
        line: 6,
        column: 13,
        message: expect.stringContaining('"log(s)" is a non-linear function of "s"'),
        fix: expect.stringContaining("target += -log(s)."),
      },
    ]);
  });
});

describe("a log likelihood of transformed data", () => {
  const createLogLikLoop = (value: string, after = "") => `vector[N] ll; for (n in 1:N) { ll[n] = ${value}; ${after} }`;

  test.each<Blocks>([
    { generated: createLogLikLoop("normal_lpdf(log(y[n]) | a, s)") },
    { transformedData: "vector[N] z = sqrt(y);", generated: createLogLikLoop("normal_lpdf(z[n] | a, s)") },
    {
      transformedData: "vector[N] z = (y - mean(y)) / sd(y);",
      generated: createLogLikLoop("normal_lpdf(z[n] | a, s)"),
    },
    { generated: createLogLikLoop("std_normal_lpdf((y[n] - a) / s)") },
    { generated: createLogLikLoop("log_mix(0.5, normal_lpdf(log(y[n]) | a, s), normal_lpdf(log(y[n]) | 0, s))") },
    { generated: createLogLikLoop("normal_lpdf(log(y[n]) | normal_rng(a, s), s)") },
    {
      functions: "real mine_lpdf(real x, real m) { return -(x - m) ^ 2; }",
      generated: createLogLikLoop("mine_lpdf(log(y[n]) | X[n] * b)"),
    },
    { transformedParameters: "vector[1] log_lik = [normal_lpdf(log(y[1]) | a, s)]';" },
  ])("is found in %j", (blocks) => expect(getCodes(blocks)).toEqual(["transformed-log-lik"]));

  test.each<Blocks>([
    { generated: createLogLikLoop("lognormal_lpdf(y[n] | a, s)") },
    { generated: createLogLikLoop("normal_lpdf(log(y[n]) | a, s) - log(y[n])") },
    { generated: createLogLikLoop("normal_lpdf(log(y[n]) | a, s)", "ll[n] -= log(y[n]);") },
    { generated: createLogLikLoop("normal_lpdf(log(y[n]) | a, s)") + "ll = ll - log(y);" },
    { generated: createLogLikLoop("std_normal_lpdf((y[n] - a) / s) - log(s)") },
    { generated: createLogLikLoop("normal_lpdf(y[n] - X[n] * b | 0, s)") },
    { generated: createLogLikLoop("normal_lpdf(X[n] * b - y[n] | 0, s)") },
    {
      transformedData: "vector[N] z = y - mean(y);",
      generated: createLogLikLoop("normal_lpdf(z[n] | log(X[n, 1]), s)"),
    },
    { generated: createLogLikLoop("poisson_lpmf(2 * k[n] | s)") },
    { generated: createLogLikLoop("normal_lpdf(X[n] * b + s * std_normal_rng() | X[n] * b, s)") },
    {
      functions: "real shift(real m, real e) { return m + e; }",
      generated:
        "vector[N] r; for (n in 1:N) r[n] = shift(sqrt(y[n]), normal_rng(0, s));" +
        createLogLikLoop("normal_lpdf(r[n] | a, s)"),
    },
    { functions: COUNT_LIKELIHOOD, generated: createLogLikLoop("counts_lpdf(X[n:n] * b | k[n:n])") },
    { generated: createLogLikLoop("normal_lpdf(X[n] * b | y[n], s)") },
    { generated: createLogLikLoop("normal_lpdf(log(y[n]) | a, s) - normal_lpdf(log(y[n]) | 0, s)") },
    { generated: "real total = normal_lpdf(log(y) | a, s);" },
    {
      functions: "real mine_lpdf(real x, real m) { return normal_lpdf(log(x) | m, 1) - log(x); }",
      generated: createLogLikLoop("mine_lpdf(y[n] | a)"),
    },
  ])("is not reported for %j", (blocks) => expect(getCodes(blocks)).toEqual([]));
});

describe("a narrow prior", () => {
  test.each([
    ["real p;", "p ~ gamma(2, 2);", "with <lower=0>"],
    ["real<lower=0> p;", "p ~ uniform(0, 10);", "with <lower=0, upper=10>"],
    ["real<lower=-1, upper=1> p;", "target += beta_lpdf(p | 2, 2);", "with <lower=0, upper=1>"],
    ["real<lower=-2 * pi(), upper=L> p;", "p ~ uniform(-pi(), 1);", "with <lower=-pi(), upper=L>"],
    ["real p;", "p ~ pareto(L, 1);", "with <lower=L>"],
    ["array[N] real p;", "for (n in 1:N) p[n] ~ normal(0, 1) T[0, ];", "with <lower=0>"],
    ["matrix[2, 2] p;", "to_vector(p) ~ lognormal(0, 1);", "with <lower=0>"],
    ["vector[2] p;", "p[1] ~ exponential(1);", "a parameter of its own, declared with <lower=0>"],
    ["ordered[2] p;", "p ~ exponential(1);", "as positive_ordered"],
    ["vector<lower=0, upper=1>[3] p;", "p ~ dirichlet([1, 1, 1]');", "as a simplex"],
  ])("is found in %s %s", (parameters, model, fix) => {
    expect(getWarnings({ parameters, model })).toMatchObject([
      { code: "narrow-prior", fix: expect.stringContaining(fix) },
    ]);
  });

  test.each([
    ["real<lower=1> p;", "p ~ gamma(2, 2);"],
    ["real<lower=L> p;", "p ~ gamma(2, 2);"],
    ["real<lower=0, upper=1.0 / 2> p;", "p ~ uniform(0, 0.5);"],
    ["real<lower=0, upper=L> p;", "p ~ uniform(0, L);"],
    ["real<lower=0> p;", "p ~ normal(0, 1) T[0, positive_infinity()];"],
    ["simplex[3] p;", "p ~ beta(1, 2); p ~ dirichlet([1, 1, 1]');"],
    ["positive_ordered[2] p;", "p ~ exponential(1);"],
    ["cov_matrix[2] p;", "p[1, 1] ~ gamma(1, 1);"],
    ["", "y ~ uniform(0, 1);"],
  ])("is not reported for %s %s", (parameters, model) => expect(getCodes({ parameters, model })).toEqual([]));

  test("is not reported for the program's own density, whatever its name", () => {
    const functions = "real gamma_lpdf(real x) { return -x ^ 2; }";
    expect(getCodes({ functions, model: "a ~ gamma();" })).toEqual([]);
  });
});

test("functions that call each other exponentially often are analyzed in bounded time", () => {
  const functions = Array.from({ length: 60 }, (_, k) =>
    k === 0 ? "real f0(real x) { return exp(x); }" : `real f${k}(real x) { return f${k - 1}(x) + f${k - 1}(2 * x); }`,
  );
  expect(getCodes({ functions: functions.join("\n"), model: "f20(a) ~ normal(0, 1); target += f59(s);" })).toEqual([
    "missing-jacobian",
  ]);
});
