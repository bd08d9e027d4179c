import { describe, expect, test } from "vitest";
import { bind, expectClose } from "../stan.js";
import { computeSiteOutputs, describeSites } from "./support.js";

const DATA = { N: 40, g: Array.from({ length: 40 }, (_, n) => 1 + (n % 3)), y: Array(40).fill(0.5), flag: 0 };

/** Its unconstrained point is mu, log(tau), x, and then `parameters`. */
const bindModel = (model: string, { functions = "", parameters = "" } = {}) =>
  bind(
    `functions { ${functions} }
     data { int N; array[N] int g; vector[N] y; int flag; }
     parameters { real mu; real<lower=0> tau; vector[3] x; ${parameters} }
     model { ${model} }`,
    DATA,
  );

const listSites = async (...args: Parameters<typeof bindModel>) =>
  describeSites((await bindModel(...args)).getHierarchy!());

/** mu is 0.5, tau is 2, and x is [1, 2, 4]. */
const POINT = [0.5, Math.log(2), 1, 2, 4];

/** The values and precisions of the last site. */
async function evaluateLastSite(model: string, options = {}, point = POINT) {
  const hierarchy = (await bindModel(model, options)).getHierarchy!()!;
  const outputs = computeSiteOutputs(hierarchy, point);
  const terms = hierarchy.terms.filter(({ siteIndex }) => siteIndex === hierarchy.sites.length - 1);
  const isPrior = hierarchy.sites.at(-1)!.kind === "prior";
  return {
    values: terms.flatMap((term) => [
      ...outputs.slice(term.firstValue, term.firstValue + term.blockCount * term.blockSize),
    ]),
    precisions: terms.flatMap(({ firstPrecision, precisionStride, blockCount, blockSize }) =>
      Array.from({ length: isPrior ? blockCount : 0 }, (_, k) => [
        ...outputs.slice(firstPrecision + k * precisionStride).slice(0, blockSize ** 2),
      ]).flat(),
    ),
  };
}

describe("priors", () => {
  const functions = `
    real effects_lpdf(vector v, real m, real s) { real lp = 0; for (e in v) lp += normal_lupdf(e | m, s); return lp; }
    real sum_slice(array[] real v, int first, int last, real m, real s) { return normal_lpdf(v | m, s); }
    void effects_lp(vector v, real m, real s) { print("called"); v ~ normal(m, s); }`;

  test.each([
    "x ~ normal(mu, tau);",
    "x ~ normal(mu, tau) T[-9, ];",
    "target += normal_lpdf(x | mu, tau) - log(2);",
    "for (j in 1 : 3) x[j] ~ normal(mu, tau);",
    "for (v in x) v ~ normal(mu, tau);",
    "int j = 0; while (j < 9) { j += 1; if (j > 3) break; x[j] ~ normal(mu, tau); }",
    "for (j in 1 : rows(x) + 2) { if (j <= 2) continue; x[j - 2] ~ normal(mu, tau); }",
    "real a = 0; real b; a += normal_lpdf(x | mu, tau); b = 1 + a; target += b;",
    "vector[3] lp; for (j in 1 : 3) lp[j] = normal_lpdf(x[j] | mu, tau); target += sum(lp);",
    `profile("prior") { if (!flag) to_array_1d(x) ~ normal(mu, tau); }`,
    "real s = 1; s *= tau; x ~ normal(mu, s); s = 7;",
    "x ~ effects(mu, tau);",
    "target += effects_lpdf(x | mu, tau);",
    "effects_lp(x, mu, tau);",
    "target += reduce_sum(sum_slice, to_array_1d(x), 1, mu, tau);",
    "target += flag ? 0 : normal_lpdf(x | mu, tau);",
    "x ~ normal_id_glm(rep_matrix(1, 3, 1), 0.5 * mu, [0.5 * mu]', tau);",
    "target += std_normal_lpdf((x - mu) / tau) - 3 * log(tau);",
    "target += -0.5 * dot_self(x - mu) / square(tau);",
    "target += 1 - sum(square(x - mu)) / (2 * tau ^ 2);",
  ])("%s", async (model) => {
    const { values, precisions } = await evaluateLastSite(model, { functions });
    expectClose([...values, ...precisions], [0.5, 1.5, 3.5, 0.25, 0.25, 0.25], 1e-14);
  });

  test("a vector of scales gives a precision for each element", async () => {
    expectClose((await evaluateLastSite("x ~ normal(0, tau * [1, 2, 4]);")).precisions, [1 / 4, 1 / 16, 1 / 64], 1e-14);
  });

  test.each([
    "multi_normal(x[1 : 2], [[4, 2], [2, 2]])",
    "multi_normal_cholesky(x[1 : 2], [[tau, 0], [1, 1]])",
    "multi_normal(x[1 : 2], tau * [[2, 1], [1, 1]])",
    "multi_normal_cholesky(x[1 : 2], [[1, 0], [0.5, 0.5]] * tau)",
    "multi_normal_prec(x[1 : 2], [[0.5, -0.5], [-0.5, 1]])",
    "multi_student_t(4, x[1 : 2], 0.75 * [[4, 2], [2, 2]])",
  ])("an array of vectors ~ %s", async (distribution) => {
    const { values, precisions } = await evaluateLastSite(
      `b ~ ${distribution};`,
      { parameters: "array[2] vector[2] b;" },
      [...POINT, 10, 20, 30, 40],
    );
    expectClose(values, [9, 18, 29, 38], 1e-14);
    expectClose(precisions, [0.5, -0.5, -0.5, 1, 0.5, -0.5, -0.5, 1], 1e-14);
  });

  test.each(["-0.5 * tau * quad_form(Q, v)", "-(v' * Q * v) * tau / 2"])("target += %s", async (term) => {
    const { values, precisions } = await evaluateLastSite(
      `matrix[2, 2] Q = [[2, 1], [1, 3]]; vector[2] v = x[2 :]; target += ${term};`,
    );
    expectClose([...values, ...precisions], [2, 4, 4, 2, 2, 6], 1e-14);
  });

  test("a Dirichlet residual is zero at the mean, and affine in the unconstrained coordinates", async () => {
    const evaluateAt = (a: number, b: number) =>
      evaluateLastSite("p ~ dirichlet(rep_vector(tau, 3));", { parameters: "simplex[3] p;" }, [...POINT, a, b]);
    const [center, near, far] = await Promise.all([evaluateAt(0, 0), evaluateAt(1, -2), evaluateAt(3, -6)]);
    expectClose([...center.values, ...center.precisions], [0, 0, 0, 2, 2, 2], 1e-14);
    expectClose(
      far.values,
      near.values.map((value) => 3 * value),
      1e-13,
    );
  });

  test("a logit residual is exact where the probability rounds to 1", async () => {
    const { values } = await evaluateLastSite("p ~ beta(tau, tau);", { parameters: "real<lower=0, upper=1> p;" }, [
      ...POINT,
      50,
    ]);
    expect(values).toEqual([50]);
  });

  test("a candidate keeps all its priors, and others keep none", async () => {
    expect(
      await listSites("mu ~ normal(0, 1); tau ~ normal(0, 1); x[1] ~ normal(0, 9); x[2 :] ~ normal(mu + x[: 2], tau);"),
    ).toEqual(["prior mu | : 1", "prior x | : 1", "prior x | mu,tau,x: 2"]);
  });

  test("`scales` leaves out the parameters of the location", async () => {
    const { sites } = (await bindModel("x ~ normal(mu, tau);")).getHierarchy!()!;
    expect(sites).toEqual([{ kind: "prior", variables: ["x"], hyperparameters: ["mu", "tau"], scales: ["tau"] }]);
  });

  test.each([
    ["fixed priors", "x ~ normal(0, 1); mu ~ normal(0, 1); y ~ normal(mu + x[g], tau);"],
    ["a data variate", "target += normal_lpdf(y[1 : 3] | x, tau);"],
    ["a likelihood in its residuals", "y - mu ~ normal(0, tau);"],
    ["a mixture", "target += log_mix(0.5, normal_lpdf(x | mu, tau), normal_lpdf(x | 0, tau));"],
    ["a subtracted density", "target += -normal_lpdf(x | mu, tau);"],
    ["a branch that the data disable", "if (flag) x ~ normal(mu, tau);"],
    ["a branch on a parameter", "if (mu > 0) x ~ normal(mu, tau);"],
    ["a branch on a flag that a parameter sets", "int k = 0; if (mu > 0) k = 1; if (k) x ~ normal(mu, tau);"],
    ["a loop that a parameter ends", "for (j in 1 : 3) { x[j] ~ normal(mu, tau); if (x[j] > 0) break; }"],
    ["a slice that a parameter sizes", "x[1 : 2 + (mu > 0)] ~ normal(mu, tau);"],
    ["a variable that a parameter sizes", "int k = 2 + (mu > 0); vector[k] v = x[1 : k]; v ~ normal(mu, tau);"],
    ["a scale that reads the target", "x ~ normal(mu, exp(target()));"],
  ])("there is no hierarchy with %s", async (_, model) => {
    expect((await bindModel(model)).getHierarchy!()).toBeUndefined();
  });
});

describe("effects", () => {
  const functions = `
    vector shift(vector z, real m, real s) { vector[rows(z)] scaled = z; return m + s * scaled; }
    vector scale_if(vector z, real s, int k) { if (k) return z; return s * z; }
    vector saturate(vector z, real s) { return tanh(z + s); }`;

  test.each([
    ["vector[3] e = mu + tau * x; y ~ normal(e[g], 1);", [2.5, 4.5, 8.5]],
    ["y ~ normal(mu + tau * x[g], 1);", [2.5, 4.5, 8.5]],
    ["for (n in 1 : N) y[n] ~ normal(mu + mu * y[n] + x[g[n]] * tau, 1);", [2.5, 4.5, 8.5]],
    ["y ~ normal(fma(x, tau, mu)[g], 1);", [2.5, 4.5, 8.5]],
    ["vector[3] e = flag ? x : mu + tau * x; y ~ normal(e[g], 1);", [2.5, 4.5, 8.5]],
    ["vector[3] e = x; e *= tau; e += mu; y ~ normal(e[g], 1);", [2, 4, 8]],
    ["y ~ normal(shift(x, mu, tau)[g], 1);", [2.5, 4.5, 8.5]],
    ["y ~ normal(scale_if(x, tau, flag)[g], 1);", [2, 4, 8]],
    ["y ~ normal(tau * x[g], 1); y ~ normal(tau * x[g], 2);", [2, 4, 8]],
    ["y ~ normal(mu + tau * (rep_matrix(y, 3) * x), 1);", [2, 4, 8]],
    ["y ~ normal(x[g] / tau, 1);", [0.5, 1, 2]],
    ["vector[3] e; for (j in 1 : 3) e[j] = j * mu + tau ^ j * x[j]; y ~ normal(e[g], 1);", [2.5, 9, 33.5]],
    ["vector[3] e = x .* [tau, 1, tau]' + mu; y ~ normal(e[g], 1);", [2.5, 2.5, 8.5]],
    ["vector[3] e = tau * x; y ~ normal(exp(mu) * e[g], 1);", [2, 4, 8].map((e) => e * Math.exp(0.5))],
  ])("%s", async (likelihood, expected) => {
    const model = `x ~ std_normal(); ${likelihood}`;
    expect((await listSites(model, { functions })).map((site) => site.split(" |")[0])).toEqual(["prior x", "effect x"]);
    expectClose((await evaluateLastSite(model, { functions })).values, expected, 1e-14);
  });

  test("a sum of two latent variables with a common factor is one effect", async () => {
    const model = "x ~ std_normal(); v ~ std_normal(); y ~ normal(((mu * x + (1 - mu) * v) * tau)[g], 1);";
    expect((await listSites(model, { parameters: "vector[3] v;" })).at(-1)).toBe("effect x,v | mu,tau: 3");
  });

  test("an index that is fixed in the loop is kept", async () => {
    const model = "for (k in 1 : 2) z[k] ~ std_normal(); for (n in 1 : N) y[n] ~ normal(tau * z[2][g[n]], 1);";
    const { values } = await evaluateLastSite(model, { parameters: "array[2] vector[3] z;" }, [
      ...POINT,
      1,
      2,
      3,
      4,
      5,
      6,
    ]);
    expectClose(values, [8, 10, 12], 1e-14);
  });

  test("a parameter with an offset and a multiplier is its own effect", async () => {
    const options = { parameters: "real<offset=mu, multiplier=tau> v;" };
    expect(await listSites("v ~ normal(mu, tau);", options)).toEqual(["prior v | mu,tau: 1", "effect v | mu,tau: 1"]);
    expectClose((await evaluateLastSite("v ~ normal(mu, tau);", options, [...POINT, 3])).values, [6.5], 1e-14);
  });

  test.each([
    ["a function that is not linear", "y ~ normal(saturate(x, tau)[g], 1);"],
    ["a factor that is data", "y ~ normal(y .* x[g], tau);"],
    ["many more values than elements", "y ~ normal(exp(tau * y) .* x[g], 1);"],
  ])("there is none with %s", async (_, likelihood) => {
    expect(await listSites(`x ~ std_normal(); ${likelihood}`, { functions })).toEqual([]);
  });
});

test("a dropped site costs only the initialization of its variables", async () => {
  const getCost = async (model: string) => (await bindModel(`x ~ normal(0, tau); ${model}`)).getHierarchy!()!.cost;
  expect(await getCost("vector[N] r = y - exp(mu * y); r ~ normal(0, tau);")).toBeLessThan(
    (await getCost("")) + 4 * DATA.N,
  );
});
