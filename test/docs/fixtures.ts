// What the manual's examples assume: the files in a user's directory, and variables from earlier code.
const MODEL = `
functions {
  real softplus(real x) { return log1p_exp(x); }
  real loglogistic_lpdf(real y, real mu, real s) { return logistic_lpdf(log(y) | mu, s) - log(y); }
}
data { int N; vector[N] y; }
parameters { real mu; real<lower=0> tau; vector[3] theta; }
model {
  mu ~ normal(0, 1);
  tau ~ lognormal(0, 0.3);
  theta ~ normal(0, tau);
  y ~ normal(mu, 1);
}
generated quantities {
  vector[N] log_lik;
  for (n in 1 : N) {
    log_lik[n] = normal_lpdf(y[n] | mu, 1);
  }
}
`;
const DATA = JSON.stringify({ N: 4, y: [0.5, 1, 1.5, 2] });

export const FILES: Readonly<Record<string, string>> = {
  "model.stan": MODEL,
  "predict.stan": MODEL,
  "models/tidy.stan": "parameters {\n  real mu;\n}\nmodel {\n  mu ~ normal(0, 1);\n}\n",
  "data.json": DATA,
  "new.json": DATA,
  "start.json": JSON.stringify({ mu: 1 }),
  // The posterior mean of mu is 5 / (4 + 1).
  "published.json": JSON.stringify({ decimals: 1, summary: { mu: { mean: 1 } } }),
};

/** Pages whose examples name other parameters. */
export const PAGE_FILES: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  "docs/sampling.md": { "model.stan": MODEL.replaceAll("tau", "sigma") },
};

/** This run is made once, and copied to each of the other names. */
export const FIRST_RUN = "stants sample model.stan --data data.json --seed 1 --draws 200 --output first-run";
export const COPIES: Readonly<Record<string, string>> = {
  "stants-runs/model-1": "first-run",
  "stants-runs/pooled-1": "first-run",
  "stants-runs/hierarchical-1": "first-run",
  "runs/chain-1": "first-run",
  "output_1.csv": "first-run/chain-1.csv",
  "output_2.csv": "first-run/chain-2.csv",
};

/** Pages that show files of their own: the first block in each language is saved under this name. */
export const CODE_BLOCK_FILES: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  "README.md": { stan: "line.stan", csv: "line.csv" },
  "docs/data.md": { stan: "model.stan", csv: "trial.csv" },
};

/** A script may use the package's exports without importing them, and these, which are made if it names them. */
export const VARIABLES: Readonly<Record<string, string>> = {
  source: `(await import("node:fs")).readFileSync("model.stan", "utf8")`,
  program: `await compileFile("model.stan")`,
  predictor: `await compileFile("predict.stan")`,
  newData: `await readData("new.json")`,
  model: `(await compileFile("model.stan")).bind(await readData("data.json"))`,
  gradient: "new Float64Array(5)",
  fit: `await readFit("stants-runs/model-1")`,
  pooledFit: `await readFit("stants-runs/pooled-1")`,
  hierarchicalFit: `await readFit("stants-runs/hierarchical-1")`,
  expect: `(actual) => ({ toBeCloseTo(value) { if (!(Math.abs(actual - value) < 0.005)) throw new Error(actual); } })`,
};
