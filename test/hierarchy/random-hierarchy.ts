// Writes random hierarchical programs. Each has one or two latent components, in one of the styles in which people write
// them, and each component adds a value for each group to a linear predictor.
import { Rng } from "../../src/math/random/rng.js";

/** In each field, `#` stands for the component's number. */
interface Component {
  functions?: string;
  parameters: string;
  transformed?: string;
  model: string;
  /** A vector with an element for each group. */
  effect: string;
}

type Choose = <T>(...options: T[]) => T;

/** A statement that gives `variate` the density `distribution`, which is written as it is after `~`. */
function writePrior(choose: Choose, variate: string, distribution: string) {
  const call = distribution.replace("(", `_lpdf(${variate} | `).replace("| )", ")");
  return choose(`${variate} ~ ${distribution};`, `target += ${call};`, `{ real lp = 0; lp += ${call}; target += lp; }`);
}

const writeElementPriors = (choose: Choose, variate: string, distribution: string) =>
  choose(
    writePrior(choose, variate, distribution),
    `for (j in 1 : J) ${writePrior(choose, `${variate}[j]`, distribution)}`,
  );

const chooseFamily = (choose: Choose) => choose("normal(", "normal(", "student_t(5, ", "logistic(", "gumbel(");

/** All have the hyperparameters `mu#` and `tau#`. */
const COMPONENTS: ((choose: Choose) => Component)[] = [
  (choose) => ({
    parameters: `vector${choose("", "<offset=mu#, multiplier=tau#>", "<multiplier=tau#>")}[J] x#;`,
    model: writeElementPriors(choose, "x#", `${chooseFamily(choose)}mu#, tau#)`),
    effect: "x#",
  }),
  (choose) => ({
    parameters: "vector[J] x#;",
    transformed: choose("vector[J] e# = mu# + tau# * x#;", "vector[J] e#; for (j in 1 : J) e#[j] = x#[j] * tau#;"),
    model: writeElementPriors(choose, "x#", choose("std_normal()", "normal(0, 2)", "student_t(5, 0, 1)")),
    effect: "e#",
  }),
  (choose) => ({
    parameters: "vector<lower=0>[J] x#;",
    model: writeElementPriors(
      choose,
      "x#",
      choose(
        "lognormal(mu#, tau#)",
        "gamma(inv_square(tau#), inv_square(tau#))",
        "weibull(1 / tau#, exp(mu#))",
        "normal(exp(mu#), tau#)",
      ),
    ),
    effect: "log(x#)",
  }),
  (choose) => ({
    parameters: "vector<lower=0, upper=1>[J] x#;",
    model: writeElementPriors(
      choose,
      "x#",
      choose("beta_proportion(inv_logit(mu#), 9 / tau#)", "beta(9 / tau#, 5 / tau#)"),
    ),
    effect: "logit(x#)",
  }),
  (choose) => ({
    parameters: "simplex[J] x#;",
    model: writePrior(choose, "x#", "dirichlet(rep_vector(4 / tau#, J))"),
    effect: "(J * x#)",
  }),
  (choose) => ({
    parameters: "real<lower=0, upper=1> phi#; vector[J] x#;",
    model: `x#[1] ~ normal(mu#, 1); ${choose(
      writePrior(choose, "x#[2 : J]", `${chooseFamily(choose)}x#[1 : J - 1], tau#)`),
      `for (j in 2 : J) ${writePrior(choose, "x#[j]", "normal(mu# + phi# * (x#[j - 1] - mu#), tau#)")}`,
      "target += -0.5 * dot_self(x#[2 : J] - x#[1 : J - 1]) / square(tau#) - (J - 1) * log(tau#);",
    )}`,
    effect: "x#",
  }),
  (choose) => ({
    parameters: "real<lower=0> upper_tau#; vector[2] upper_x#; vector[J] x#;",
    model: `upper_tau# ~ lognormal(-1, 1); upper_x# ~ normal(mu#, upper_tau#);
      ${writePrior(choose, "x#", "normal(upper_x#[parent], tau#)")}`,
    effect: "x#",
  }),
  (choose) => ({
    parameters: "cholesky_factor_corr[2] L#; array[J] vector[2] x#;",
    transformed: "matrix[2, 2] F# = diag_pre_multiply([tau#, 0.5]', L#); vector[2] m# = [mu#, 0]';",
    model: `L# ~ lkj_corr_cholesky(3); ${writeElementPriors(choose, "x#", choose("multi_normal_cholesky(m#, F#)", "multi_normal(m#, tcrossprod(F#))", "multi_normal_prec(m#, chol2inv(F#))", "multi_student_t_cholesky(6, m#, F#)"))}`,
    effect: "(to_vector(x#[:, 1]) + to_vector(x#[:, 2]))",
  }),
  (choose) => ({
    functions: "matrix correlate#(vector s, matrix L, matrix z) { return diag_pre_multiply(s, L) * z; }",
    parameters: "cholesky_factor_corr[2] L#; matrix[2, J] x#;",
    transformed: `matrix[2, J] e# = ${choose("correlate#([tau#, 0.5]', L#, x#)", "tau# * (L# * x#)")};`,
    model: `L# ~ lkj_corr_cholesky(3); ${writePrior(choose, "to_vector(x#)", "std_normal()")}`,
    effect: "(e#[1] + e#[2])'",
  }),
  (choose) => ({
    parameters: "real<lower=0> rho#; vector[J] x#;",
    transformed: "matrix[J, J] K# = add_diag(gp_exp_quad_cov(linspaced_array(J, 0, 5), tau#, rho#), 0.001);",
    ...choose(
      { model: "rho# ~ lognormal(0, 0.2); x# ~ multi_normal(rep_vector(mu#, J), K#);", effect: "x#" },
      { model: "rho# ~ lognormal(0, 0.2); x# ~ std_normal();", effect: "(cholesky_decompose(K#) * x#)" },
    ),
  }),
  (choose) => ({
    parameters: "vector<lower=0>[J] lambda#; vector[J] x#;",
    ...choose(
      { model: "lambda# ~ student_t(3, 0, 1); x# ~ normal(0, tau# * lambda#);", effect: "x#" },
      { model: "lambda# ~ student_t(3, 0, 1); x# ~ std_normal();", effect: "(x# .* lambda# * tau#)" },
    ),
  }),
  // Soft constraints, each of which has a residual in all of `x#`.
  (choose) => ({
    parameters: "vector[J] x#;",
    model: `${writePrior(choose, "sum(x#)", choose("normal(0, 0.01 * J)", "normal(0, tau#)"))}
      ${choose("", "dot_product(linspaced_vector(J, 1, 2), x#) ~ normal(mu#, 1);")}
      x#[2 : J] ~ normal(x#[1 : J - 1], tau#);`,
    effect: "x#",
  }),
  () => ({
    parameters: "real<lower=0, upper=1> rho#; vector[J] u#, x#;",
    transformed: "vector[J] e# = sqrt(1 - rho#) * u# + sqrt(rho#) * x#;",
    model: "u# ~ std_normal(); target += -0.5 * dot_self(x#[2 : J] - x#[1 : J - 1]); sum(x#) ~ normal(0, 0.01 * J);",
    effect: "(mu# + tau# * e#)",
  }),
];

const LIKELIHOODS = [
  "y ~ normal(eta, sigma);",
  "for (n in 1 : N) y[n] ~ normal(eta[n], 1);",
  "count ~ poisson_log(eta);",
];

export function createRandomHierarchy(seed: number) {
  const rng = new Rng(seed);
  const choose: Choose = (...options) => options[Math.floor(rng.uniform() * options.length)];
  const kinds = [COMPONENTS[seed % COMPONENTS.length], ...choose([], [], [choose(...COMPONENTS)])];
  const components = kinds.map((createComponent) => createComponent(choose));
  const join = (write: (component: Component) => string | undefined) =>
    components.map((component, k) => write(component)?.replaceAll("#", String(k + 1))).join("\n");
  const source = `
    functions { ${join(({ functions }) => functions)} }
    data { int J, N; array[N] int g, count; array[J] int parent; vector[N] y; }
    parameters { real<lower=0> sigma; ${join(({ parameters }) => `real mu#; real<lower=0> tau#; ${parameters}`)} }
    transformed parameters { ${join(({ transformed }) => transformed)} }
    model {
      vector[N] eta = zeros_vector(N);
      ${join(({ model, effect }) => `mu# ~ normal(0, 1); tau# ~ lognormal(-1.5, 1); ${model} eta += (${effect})[g];`)}
      sigma ~ lognormal(0, 0.3);
      ${choose(...LIKELIHOODS)}
    }`;
  // Code is specialized on a size of up to 12. The first group has most of the rows in some data sets.
  const J = choose(4, 7, 13, 14);
  const g = Array.from({ length: J * choose(2, 2, 30) }, (_, n) => (n < 2 * J ? 1 + (n % J) : 1));
  const data = {
    J,
    N: g.length,
    g,
    count: g.map(() => choose(0, 1, 1, 2, 3)),
    parent: Array.from({ length: J }, (_, j) => 1 + (j % 2)),
    y: g.map(() => 0.5 + rng.normal()),
  };
  return { source, data, latentNames: components.map((_, k) => `x${k + 1}`) };
}
