import { expect, it } from "vitest";
import { findPedanticWarnings, findUninitializedReads } from "../../src/checker/lint/pedantic.js";
import { checkOrThrow } from "../../src/compiler/compile.js";

function listCodes(source: string) {
  const { program } = checkOrThrow(source, {});
  return [...findPedanticWarnings(program), ...findUninitializedReads(program)].map(({ code }) => code);
}

it.each([
  ["unused-parameter", "real x;", ""],
  ["no-prior", "real x;", "1.5 ~ normal(x, 1);"],
  ["no-prior", "real x;", "real total = normal_lpdf(1.5 | x, 1); target += total;"],
  ["repeated-tilde", "real x;", "x ~ normal(0, 1); x ~ cauchy(0, 1);"],
  ["not-unit-scale", "real x;", "x ~ normal(0, 1000);"],
  ["invalid-scale", "real x;", "x ~ normal(0, 1); 1.5 ~ student_t(3, 0, x);"],
  ["invalid-scale", "real x;", "x ~ normal(0, -1);"],
  ["hard-bounds", "real<lower=0, upper=5> x;", "x ~ normal(0, 1);"],
  ["uniform-prior", "real<lower=0, upper=1> x;", "x ~ uniform(0, 1);"],
  ["vague-gamma", "real<lower=0> x;", "x ~ gamma(0.5, 0.5);"],
  ["lkj-corr", "corr_matrix[2] x;", "x ~ lkj_corr(2);"],
  ["parameter-control-flow", "real x;", "real y = 2 * x; x ~ normal(0, 1); if (y > 0) target += 1;"],
  ["uninitialized", "real x;", "real y; x ~ normal(y, 1);"],
])("warns of %s in %s %s", (code, parameters, model) => {
  expect(listCodes(`parameters { ${parameters} } model { ${model} }`)).toEqual([code]);
});

it("is silent on priors through variables and functions, loops over sizes, and elementwise assignment", () => {
  const source = `
    functions { void prior_lp(real s) { s ~ exponential(1); } }
    data { vector[3] y; }
    parameters { vector[3] z; real<lower=0> sigma; real mu; }
    transformed parameters {
      real lprior = 0;
      lprior += normal_lpdf(mu | 0, 5);
      vector[3] theta;
      for (i in 1:size(z)) theta[i] = mu + z[i];
    }
    model { target += lprior; target += -dot_self(z) / 2; prior_lp(sigma); y ~ normal(theta, sigma); }`;
  expect(listCodes(source)).toEqual([]);
});
