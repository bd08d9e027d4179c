import { test } from "vitest";
import { bind, expectClose, expectConsistent, computeGradient } from "../stan.js";

const createSource = (integrand: string, model: string) => `functions {
  real f(real x, real xc, array[] real p, array[] real r, array[] int i) { ${integrand} }
}
parameters { real a; real b; }
model { ${model} }`;
const formatIntegral = (lower: string, upper: string) =>
  `integrate_1d(f, ${lower}, ${upper}, {a, b}, {2.5}, {3}, 1e-10)`;

test("the gradient reaches the parameters and both limits", async () => {
  const model = await expectConsistent(
    createSource("return p[1] * x ^ i[1] + r[1] * p[2];", `target += ${formatIntegral("a", "b")};`),
    {},
    [0.5, 2],
  );
  expectClose([model.logDensity([0.5, 2])], [(0.5 * (16 - 0.0625)) / 4 + 5 * 1.5], 1e-12);
});

test("an infinite limit that depends on a parameter adds nothing to the gradient", async () => {
  const model = await bind(
    createSource(
      "return exp(-p[1] * x);",
      `real top = positive_infinity() + b; target += ${formatIntegral("0", "top")};`,
    ),
  );
  expectClose(computeGradient(model, [2, 0]).gradient, [-0.25, 0], 1e-9);
});

test.each([
  "return exp(normal_lpdf(x | p[1], 1) + normal_lpdf(100 | x, p[2]));",
  "real prior = exp(normal_lpdf(x | p[1], 1)); return prior * exp(normal_lpdf(100 | x, p[2]));",
  "if (x < -1e6) return 0; return exp(normal_lpdf(x | p[1], 1) + normal_lpdf(100 | x, p[2]));",
])("the log of an integral that underflows is finite: %s", async (integrand) => {
  const model = await bind(
    createSource(integrand, `target += log(${formatIntegral("negative_infinity()", "positive_infinity()")});`),
  );
  const { lp, gradient } = computeGradient(model, [0, 1]);
  expectClose([lp, ...gradient], [-2500 - 0.5 * Math.log(4 * Math.PI), 50, 2499.5], 1e-8);
});

test("xc keeps its precision at a singular endpoint", async () => {
  const model = await bind(
    createSource("return (x > 0.5 ? xc : 1 - x) ^ (p[1] - 1);", `target += ${formatIntegral("0", "1")};`),
  );
  const { lp, gradient } = computeGradient(model, [0.25, 0]);
  expectClose([lp, gradient[0]], [4, -16], 1e-8);
});

test("a factor of zero still has a derivative, and a NaN derivative where the integrand is zero counts as zero", async () => {
  const model = await bind(
    createSource("return p[1] * x + x * cbrt(p[2] - 1);", `target += ${formatIntegral("0", "1")};`),
  );
  expectClose(computeGradient(model, [0, 1]).gradient, [0.5, 0], 1e-10);
});

test("integrals nest", async () => {
  const source = `functions {
    real inner(real y, real xc, real x, real a) { return exp(a * x * y); }
    real outer(real x, real xc, real a) { return integrate_1d_gauss_kronrod(inner, 0, x, x, a); }
  } parameters { real a; } model { target += integrate_1d_double_exponential(outer, 0, 1, a); }`;
  const model = await expectConsistent(source, {}, [0]);
  expectClose(computeGradient(model, [0]).gradient, [1 / 8], 1e-8);
});

const ROOT_TWO_PI = Math.sqrt(2 * Math.PI);

test.each([
  [
    "a product of normal curves",
    "real s = 0; for (k in 1 : n) s += square(x - mu); return 2 * exp(-s / 26);",
    2 * ROOT_TWO_PI,
  ],
  [
    "a step between the samples of the fit",
    "return exp(-0.5 * square(x - mu) + (x > mu + 4.5 ? 9 : 0));",
    ROOT_TWO_PI * (1 + Math.expm1(9) * 3.3976731247300535e-6),
  ],
  [
    "a branch on x",
    "if (x > mu + 4.5) return exp(9 - 0.5 * square(x - mu)); return exp(-0.5 * square(x - mu));",
    ROOT_TWO_PI * (1 + Math.expm1(9) * 3.3976731247300535e-6),
  ],
  ["a power that a loop builds", "real p = 1; for (k in 10 : n) p *= x - mu; return exp(-p);", 1.8128049541109541],
])("only a proved Gaussian takes the fast path: %s", async (_, body, expected) => {
  const model =
    await bind(`functions { real f(real x, real xc, array[] real t, array[] real r, array[] int i) { real mu = t[1]; int n = i[1]; ${body} } }
    parameters { real mu; }
    generated quantities { real area = integrate_1d(f, -40, 50, {mu}, {0.0}, {13}); }`);
  expectClose([model.constrain([0.3])[1]], [expected], 1e-7);
});
