// Statements that use each distribution of containers. `@x` is the parameter x, or the data x_data.

const spd = [
  [2, 0.3, -0.4],
  [0.3, 1.5, 0.2],
  [-0.4, 0.2, 1.1],
];
const factor = [
  [1.2, 0, 0],
  [0.4, 0.9, 0],
  [-0.3, 0.5, 1.4],
];
const createGrid = (rows: number, columns: number, phase: number) =>
  Array.from({ length: rows }, (_, i) =>
    Array.from({ length: columns }, (_, j) => Math.round(150 * Math.sin(phase + 1.7 * i + 2.9 * j * (i + 1))) / 100),
  );
const proportions = [
  [0.2, 0.5, 0.3],
  [0.6, 0.1, 0.3],
  [0.25, 0.25, 0.5],
  [0.05, 0.8, 0.15],
];

/** Each name's type, number of unconstrained values, and value as data. */
export const variables: Record<string, [type: string, dimension: number, data: unknown]> = {
  a: ["real", 1, 0.4],
  b: ["real", 1, -0.7],
  s: ["real<lower=0>", 1, 1.7],
  nu: ["real<lower=3>", 1, 4.5],
  u: ["vector[K]", 3, [0.3, -1.2, 0.8]],
  v: ["vector[K]", 3, [-0.5, 0.1, 1.3]],
  r: ["row_vector[K]", 3, [0.9, 0.2, -0.6]],
  one: ["vector[1]", 1, [0.8]],
  w: ["vector<lower=0>[K]", 3, [0.7, 2.1, 1.3]],
  yn: ["vector[N]", 4, [1.1, -0.4, 0.3, 2.2]],
  an: ["vector[N]", 4, [0.2, 0.6, -0.9, -0.1]],
  wn: ["vector<lower=0>[N]", 4, [0.5, 1.9, 1.2, 0.8]],
  pn: ["vector<lower=0, upper=1>[N]", 4, [0.1, 0.75, 0.4, 0.95]],
  pa: ["array[N] real<lower=0, upper=1>", 4, [0.3, 0.5, 0.2, 0.6]],
  us: ["array[N] vector[K]", 12, createGrid(4, 3, 0)],
  rs: ["array[N] row_vector[K]", 12, createGrid(4, 3, 1)],
  ws: ["array[N] vector<lower=0>[K]", 12, createGrid(4, 3, 2).map((row) => row.map((x) => x + 2))],
  X: ["matrix[N, K]", 12, createGrid(4, 3, 3)],
  Y: ["matrix[K, N]", 12, createGrid(3, 4, 4)],
  B: ["matrix[K, K]", 9, createGrid(3, 3, 5)],
  F: ["matrix[2, K]", 6, createGrid(2, 3, 6)],
  G: ["matrix[2, 2]", 4, createGrid(2, 2, 7)],
  m: ["vector[2]", 2, [0.4, -0.2]],
  W: ["cov_matrix[2]", 3, spd.slice(1).map((row) => row.slice(1))],
  C: ["cov_matrix[2]", 3, spd.slice(0, 2).map((row) => row.slice(0, 2))],
  p: ["simplex[K]", 2, proportions[0]],
  ps: ["array[N] simplex[K]", 8, proportions],
  P: ["row_stochastic_matrix[K, K]", 6, proportions.slice(1)],
  c: ["ordered[K]", 3, [-1, 0.2, 1.5]],
  cs: ["array[N] ordered[K]", 12, createGrid(4, 3, 8).map((row) => row.toSorted((x, y) => x - y))],
  S: ["cov_matrix[K]", 6, spd],
  V: ["cov_matrix[K]", 6, spd.toReversed().map((row) => row.toReversed())],
  L: ["cholesky_factor_cov[K]", 6, factor],
  M: ["cholesky_factor_cov[K]", 6, factor.map((row, i) => row.map((x) => x / (i + 2)))],
  R: ["corr_matrix[K]", 3, spd.map((row, i) => row.map((x, j) => (i === j ? 1 : x)))],
  LR: [
    "cholesky_factor_corr[N]",
    6,
    [[1], [0.6, 0.8], [0, -0.8, 0.6], [0.5, -0.5, 0.5, 0.5]].map((row) => [...row, 0, 0, 0].slice(0, 4)),
  ],
};

export const data = {
  K: 3,
  N: 4,
  coin: [1, 0, 0, 1],
  count: [3, 0, 7, 2],
  trials: [5, 4, 7, 9],
  pick: [3, 1, 3, 2],
  grade: [2, 4, 1, 3],
  tally: [4, 0, 2],
  ...Object.fromEntries(Object.entries(variables).map(([name, [, , value]]) => [`${name}_data`, value])),
};

/** Each is tested with no parameter, with each parameter alone, and with all of them. */
const mixedArgumentTemplates = [
  "coin ~ bernoulli_logit_glm(@X, @a, @u)",
  "count ~ binomial_logit_glm(trials, @X, @a, @u)",
  "count ~ poisson_log_glm(@X, @a, @u)",
  "count ~ neg_binomial_2_log_glm(@X, @a, @u, @s)",
  "@yn ~ normal_id_glm(@X, @a, @u, @s)",
  "pick ~ categorical_logit_glm(@X, @u, @B)",
  "grade ~ ordered_logistic_glm(@X, @u, @c)",
  "pick ~ categorical(@p)",
  "pick ~ categorical_logit(@u)",
  "tally ~ multinomial(@p)",
  "tally ~ multinomial_logit(@u)",
  "tally ~ dirichlet_multinomial(@w)",
  "@ps ~ dirichlet(@w)",
  "grade ~ ordered_logistic(@yn, @c)",
  "@us ~ multi_normal(@v, @S)",
  "@us ~ multi_normal_cholesky(@v, @L)",
  "@us ~ multi_normal_prec(@v, @S)",
  "@us ~ multi_student_t(@nu, @v, @S)",
  "@us ~ multi_student_t_cholesky(@nu, @v, @L)",
  "@X ~ multi_gp(@S, @wn)",
  "@X ~ multi_gp_cholesky(@L, @wn)",
  "@S ~ wishart(@nu, @V)",
  "@S ~ inv_wishart(@nu, @V)",
  "@L ~ wishart_cholesky(@nu, @M)",
  "@L ~ inv_wishart_cholesky(@nu, @M)",
  "@R ~ lkj_corr(@s)",
  "@LR ~ lkj_corr_cholesky(@s)",
  "@S ~ lkj_cov(@u, @w, @s)",
  "target += hmm_marginal(@Y, @P, @p)",
];

const otherStatements = [
  "1 ~ bernoulli_logit_glm(X, an, u)",
  "coin ~ bernoulli_logit_glm(r, an, u)",
  "2 ~ binomial_logit_glm(5, X, an, u)",
  "count ~ binomial_logit_glm(trials, r, a, u)",
  "count ~ poisson_log_glm(r, a, u)",
  "3 ~ neg_binomial_2_log_glm(X, an, u, s)",
  "b ~ normal_id_glm(X, an, u, wn)",
  "yn ~ normal_id_glm(r, a, u, s)",
  "2 ~ categorical_logit_glm(X, u, B)",
  "pick ~ categorical_logit_glm(r, u, B)",
  "2 ~ categorical_logit_glm(r, u, B)",
  "2 ~ ordered_logistic_glm(X, u, c)",
  "grade ~ ordered_logistic_glm(r, u, c)",
  "2 ~ categorical(p)",
  "3 ~ categorical_logit(u)",
  "p ~ dirichlet(w)",
  "p' ~ dirichlet(ws)",
  "ps ~ dirichlet(ws)",
  "1 ~ ordered_logistic(a, c)",
  "3 ~ ordered_logistic(a, c)",
  "grade ~ ordered_logistic(yn, cs)",
  "u ~ multi_normal(r, S)",
  "r ~ multi_normal(us, S)",
  "rs ~ multi_normal(us, S)",
  "rs_data ~ multi_normal(r, S)",
  "u ~ multi_normal_cholesky(v, L)",
  "us_data ~ multi_normal_cholesky(v, L)",
  "us_data ~ multi_normal_cholesky(rs, L)",
  "u ~ multi_normal_prec(v, S)",
  "us_data ~ multi_normal_prec(v, S)",
  "r ~ multi_student_t(nu, v, S)",
  "rs ~ multi_student_t_cholesky(nu, us, L)",
  "R ~ lkj_corr(1)",
  "LR ~ lkj_corr_cholesky(1)",
  "Y ~ gaussian_dlm_obs(F, G, V, W, m, C)",
  "Y ~ gaussian_dlm_obs(F, G, w, W, m, C)",
  "Y_data ~ gaussian_dlm_obs(F_data, G_data, w, W_data, m_data, C_data)",
  "Y_data ~ gaussian_dlm_obs(F_data, G_data, V_data, W_data, m_data, C_data)",
  "target += hmm_marginal(Y[:, 1:1], P, p)",
  "target += sum(hmm_hidden_state_prob(Y_data, P_data, p_data) .* Y)",
];

const createProbitStatement = (outcome: string, location: string, cuts: string) =>
  `for (n in 1:N) target += probitMass(${outcome}, ${location}, ${cuts})`;

/** Maps each statement that CmdStan 2.39 lacks or gets wrong to an equivalent one that it evaluates correctly. */
const cmdStanCorrections: Record<string, string> = {
  // It counts log(n!) once, however many rows there are.
  "3 ~ poisson_log_glm(X, an, u)": "rep_array(3, N) ~ poisson_log_glm(X, an, u)",
  // For a single vector, its derivative by the factor is wrong.
  "u ~ multi_student_t_cholesky(nu, v, L)": "{u} ~ multi_student_t_cholesky(nu, {v}, L)",
  // With a shape of 1 as data, it rejects any variate that is not a correlation matrix.
  "S ~ lkj_cov(u, w, 1)": "sqrt(diagonal(S)) ~ lognormal(u, w); R_data ~ lkj_corr(1)",
  // Its derivatives are good to only 1e-5, and with a scalar location it reads only the first outcome.
  "grade ~ ordered_probit(yn, c)": createProbitStatement("grade[n]", "yn[n]", "c"),
  "grade ~ ordered_probit(a, cs)": createProbitStatement("grade[n]", "a", "cs[n]"),
  "2 ~ ordered_probit(a, c)": "target += probitMass(2, a, c)",
  // It crashes on an array of one vector of cut points.
  "grade ~ ordered_logistic(yn, {c})": "grade ~ ordered_logistic(yn, c)",
  // New in 2.40.
  "grade ~ poisson_binomial(pn)": "for (n in 1:N) target += successes(grade[n], grade[n], pn)",
  "2 ~ poisson_binomial(pn_data)": "target += successes(2, 2, pn_data)",
  "0 ~ poisson_binomial(pa)": "target += successes(0, 0, to_vector(pa))",
  "target += poisson_binomial_lcdf(grade | pn)": "for (n in 1:N) target += successes(0, grade[n], pn)",
  "target += poisson_binomial_cdf(2 | pn')": "target += exp(successes(0, 2, pn))",
  "target += poisson_binomial_lccdf(pick | pn)": "for (n in 1:N) target += successes(pick[n] + 1, N, pn)",
  "yn ~ normal_id_glm(an, a, one, s)": "yn ~ normal(an * one[1] + a, s)",
  "b ~ normal_id_glm(r, an, u, wn)": "b ~ normal(r * u + an, wn)",
};

function expandTemplate(template: string): string[] {
  const names = template.match(/@\w+/g)!;
  const choices = [[], ...names.map((name) => [name]), names];
  const statements = choices.map((chosen: string[]) =>
    template.replace(/@(\w+)/g, (marked, name) => (chosen.includes(marked) ? name : `${name}_data`)),
  );
  return [...new Set(statements)];
}

export const statements = [
  ...mixedArgumentTemplates.flatMap(expandTemplate),
  ...otherStatements,
  "grade ~ ordered_probit(yn_data, c_data)",
  ...Object.keys(cmdStanCorrections),
];

export const toCmdStanStatement = (statement: string) => cmdStanCorrections[statement] ?? statement;

export const findReferencedVariables = (text: string) =>
  Object.keys(variables).filter((name) => new RegExp(`\\b${name}\\b`).test(text));

/** The blocks before the model: the data that `text` uses, and the parameters. */
export function createDeclarations(text: string): string {
  const used = Object.entries(variables).filter(([name]) => new RegExp(`\\b${name}_data\\b`).test(text));
  return `data {
  int K, N;
  array[N] int coin, count, trials, pick, grade;
  array[K] int tally;
  ${used.map(([name, [type]]) => `${type} ${name}_data;`).join("\n  ")}
}
parameters {
  ${findReferencedVariables(text)
    .map((name) => `${variables[name][0]} ${name};`)
    .join("\n  ")}
}
`;
}

/** Given a vector over all the parameters, returns the elements that belong to those in `names`. */
export function selectCoordinates(allCoordinates: number[], names: string[]): number[] {
  let next = 0;
  return Object.entries(variables).flatMap(([name, [, dimension]]) => {
    next += dimension;
    return names.includes(name) ? allCoordinates.slice(next - dimension, next) : [];
  });
}
