// Each generator against its own density. For x drawn from p, the mean of q(x) / p(x) is 1 for any other density q, and
// a generator with the wrong spread or shape moves that mean by many standard errors.
import { expect, test } from "vitest";
import { bind, computeOutputs } from "../stan.js";
import { createDeclarations, data } from "./table.js";

const DRAWS = 20000;

/** Expects each statistic of `type x = draw` to have mean zero. */
async function expectZeroMean(type: string, draw: string, statistics: string[]) {
  const body = `vector[${statistics.length}] total = zeros_vector(${statistics.length}), squares = total;
    for (n in 1:${DRAWS}) {
      ${type} x = ${draw};
      vector[${statistics.length}] each = [${statistics.join(", ")}]';
      total += each;
      squares += square(each);
    }`.replace(/@(\w+)/g, "$1_data");
  const row = computeOutputs(
    await bind(`${createDeclarations(body).replace(/parameters[^]*/, "")} generated quantities { ${body} }`, data),
  );
  statistics.forEach((statistic, k) => {
    const [total, squares] = [row[`total.${k + 1}`], row[`squares.${k + 1}`]];
    expect(Math.abs(total) / Math.sqrt(squares), statistic).toBeLessThan(4);
  });
}

const matrices = ["@nu + 0.3, @S", "@nu, 0.9 * @S + 0.1 * @V"];
const factors = ["@nu + 0.3, @L", "@nu, 0.9 * @L + 0.1 * @M"];

// prettier-ignore
const cases: [name: string, type: string, given: string, others: string[], sizes?: [before: string, after: string]][] = [
  ["categorical", "int", "@p", ["@ps[2]", "@ps[3]"]],
  ["categorical_logit", "int", "@u", ["@v", "@c"]],
  ["ordered_logistic", "int", "@a, @c", ["@b, @c", "@a, 1.5 * @c"]],
  ["ordered_probit", "int", "@a, @c", ["@b, @c", "@a, 1.5 * @c"]],
  ["poisson_binomial", "int", "@pn", ["@pa", "@pn / 2"]],
  ["multinomial", "array[K] int", "@p", ["@ps[3]", "[0.3, 0.45, 0.25]'"], ["", ", 6"]],
  ["multinomial_logit", "array[K] int", "@u", ["0.7 * @u", "@u + 0.2 * @v"], ["", ", 6"]],
  ["dirichlet_multinomial", "array[K] int", "@w", ["2 * @w", "@w + 0.5"], ["", ", 6"]],
  ["dirichlet", "vector[K]", "@w", ["1.5 * @w", "@w + 0.3"]],
  ["multi_normal", "vector[K]", "@r, @S", ["@r + 0.3, @S", "@r, 0.7 * @S + 0.1 * @V"]],
  ["multi_normal_cholesky", "array[N] vector[K]", "@rs, @L", ["@rs, 0.9 * @L", "@rs, 0.9 * @L + 0.1 * @L .* @M"]],
  ["multi_student_t", "array[N] vector[K]", "@nu, @us, @S", ["@nu + 2, @us, @S", "@nu, @us, 0.7 * @S + 0.1 * @V"]],
  ["multi_student_t_cholesky", "vector[K]", "@nu, @u, @L", ["@nu + 2, @u, @L", "@nu, @v, 0.8 * @L"]],
  ["wishart", "matrix[K, K]", "@nu, @S", matrices],
  ["inv_wishart", "matrix[K, K]", "@nu, @S", matrices],
  ["wishart_cholesky", "matrix[K, K]", "@nu, @L", factors],
  ["inv_wishart_cholesky", "matrix[K, K]", "@nu, @L", factors],
  ["lkj_corr", "matrix[N, N]", "@s", ["@s + 0.5", "@s + 2"], ["N, ", ""]],
  ["lkj_corr_cholesky", "matrix[N, N]", "@s", ["@s + 0.5", "@s + 2"], ["N, ", ""]],
];

test.each(cases)("%s_rng follows its density", async (name, type, parameters, others, [before, after] = ["", ""]) => {
  const density = (args: string) => `${name}_${type.endsWith("int") ? "lpmf" : "lpdf"}(x | ${args})`;
  const ratios = others.map((other) => `expm1(${density(other)} - ${density(parameters)})`);
  await expectZeroMean(type, `${name}_rng(${before}${parameters}${after})`, ratios);
});

test("lkj_corr_rng gives every pair the same variance", async () => {
  const statistics = ["x[2, 1]", "x[4, 1]", "x[4, 3]"].flatMap((r) => [r, `square(${r}) - inv(2 * @s + N - 1)`]);
  await expectZeroMean("matrix[N, N]", "lkj_corr_rng(N, @s)", statistics);
});

test("bernoulli_logit_glm_rng has the probabilities of its predictors", async () => {
  const statistics = [1, 2, 3, 4].map((n) => `x[${n}] - inv_logit(@X[${n}] * @u + @an[${n}])`);
  await expectZeroMean("array[N] int", "bernoulli_logit_glm_rng(@X, @an, @u)", statistics);
  await expectZeroMean("array[N] int", "bernoulli_logit_glm_rng(@r, @an, @u)", ["x[4] - inv_logit(@r * @u + @an[4])"]);
});

test("hmm_latent_rng draws entire paths with their posterior probabilities", async () => {
  const getProbability = ([i, j, k]: number[]) =>
    `@p[${i}] * @P[${i}, ${j}] * @P[${j}, ${k}] * exp(@Y[${i}, 1] + @Y[${j}, 2] + @Y[${k}, 3] - hmm_marginal(@Y[:, 1:3], @P, @p))`;
  const paths = ["111", "132", "213", "232", "321", "332"].map((path) => [...path].map(Number));
  const statistics = paths.map(
    (path) => `(${path.map((k, t) => `x[${t + 1}] == ${k}`).join(" && ")}) - ${getProbability(path)}`,
  );
  await expectZeroMean("array[3] int", "hmm_latent_rng(@Y[:, 1:3], @P, @p)", statistics);
});

test("degenerate draws are valid", async () => {
  const model = await bind(`generated quantities {
    simplex[3] sparse = dirichlet_rng(rep_vector(1e-8, 3));
    int only = categorical_rng([0, 1, 0]');
    array[4] int counts = multinomial_rng([0, 0, 1, 0]', 7);
    cholesky_factor_corr[1] one = lkj_corr_cholesky_rng(1, 2);
  }`);
  for (let seed = 1; seed < 20; seed++)
    expect(computeOutputs(model, [], seed)).toMatchObject({ only: 2, "counts.3": 7, "counts.1": 0, "one.1.1": 1 });
});
