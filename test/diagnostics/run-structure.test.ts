// The structure that the diagnostics take from a compiled program.
import { expect, test } from "vitest";
import { sample } from "../../src/platform/node/sample.js";
import { describeRunStructure } from "../../src/posterior/diagnostics/run-structure.js";
import { bind } from "../stan.js";
import { createSchoolsProgram, findWarning, SCHOOLS_DATA } from "./support.js";

const describeProgram = async (parameters: string, model: string) =>
  describeRunStructure(
    await bind(
      `data { int flag; } parameters { real mu; real<lower=0> tau; ${parameters} } model { mu ~ std_normal(); tau ~ exponential(1); ${model} }`,
      { flag: 0 },
    ),
    true,
  );

test.each([
  ["vector[3] x;", "x ~ normal(mu, tau);", ["centered"]],
  ["vector<lower=0>[3] x;", "x ~ lognormal(mu, tau);", ["centered"]],
  ["vector<offset=mu>[3] x;", "x ~ normal(mu, tau);", ["centered"]],
  ["vector<offset=mu, multiplier=tau>[3] x;", "x ~ normal(mu, tau);", ["non-centered"]],
  ["vector[3] x;", "x ~ std_normal(); [1, 2, 3]' ~ normal(mu + tau * x, 1);", ["non-centered"]],
  ["vector[3] x;", "if (flag) x ~ normal(mu, tau); else x ~ std_normal();", []],
])("%s with %s has the scaled groups %j", async (parameters, model, forms) => {
  const { latentGroups } = await describeProgram(parameters, model);
  expect(latentGroups.filter(({ scales }) => scales.length > 0)).toMatchObject(
    forms.map((form) => ({ form, variables: ["x"], scales: ["tau"] })),
  );
});

test("every type that constrains its elements jointly is tied", async () => {
  const types = [
    "cholesky_factor_corr",
    "simplex",
    "sum_to_zero_vector",
    "cov_matrix",
    "corr_matrix",
    "unit_vector",
    "ordered",
  ];
  const declarations = types.map((type) => `${type}[2] a_${type};`).join(" ");
  const { tiedParameters } = await describeProgram(
    `${declarations} vector<lower=0>[2] v; matrix[2, 2] m; array[2] real r;`,
    "",
  );
  expect(tiedParameters).toEqual(types.map((type) => `a_${type}`));
});

test("a fit gives structural advice after its model is disposed", async () => {
  const model = await bind(createSchoolsProgram(), SCHOOLS_DATA);
  const fit = await sample(model, { seed: 1, threads: 1, adaptation: "stan" });
  model.dispose();
  expect(findWarning(fit, "divergences").message).toMatch(/spread of theta depends on tau.*turned it off.*non-centred/);
});
