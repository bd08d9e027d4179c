import { describe, expect, test } from "vitest";
import { integrate } from "../../src/math/quadrature/integrate.js";
import { Rng } from "../../src/math/random/rng.js";
import { compile } from "../../src/platform/node/compile.js";
import { IntegrandForm } from "../../src/support/numerics/signals.js";
import { bind, compileForAnyData, computeGradient, expectClose } from "../stan.js";
import { createLogIntegrand, normalLogDensity } from "./families.js";
import { computeIntegral, drawCase, FAMILIES, HELPERS, type Family } from "./stan-families.js";

const CASE_COUNT = Number(process.env.STANTS_INTEGRALS ?? 12);

const defineIntegrand = (body: string) => `functions { ${HELPERS}
  real f(real x, real xc, array[] real p, array[] real r, array[] int i) { ${body} } }`;

/** A limit of 1e300 or more stands for an infinite one, which a parameter cannot hold. */
const createProgram = (body: string, lower = "limits[1]") => `${defineIntegrand(body)}
  parameters { array[4] real p; vector[2] finite_limits; }
  transformed parameters {
    vector[2] limits;
    for (k in 1 : 2) limits[k] = abs(finite_limits[k]) < 1e300 ? finite_limits[k] : (2 * k - 3) * positive_infinity();
  }
  model { target += integrate_1d(f, ${lower}, limits[2], p, {0.0}, {0}); }
  generated quantities { real integral = integrate_1d(f, ${lower}, limits[2], p, {0.0}, {0}); }`;

const createPoint = (p: number[], limits: number[]) => [
  ...p,
  ...limits.map((x) => Math.min(Math.max(x, -1e300), 1e300)),
];

/** Differentiates the closed form in parameter k, by fourth-order differences. */
function computePartial(family: Family, p: number[], limits: number[], k: number, step: number) {
  const evaluate = (shift: number) => computeIntegral(family, p.with(k, p[k] + shift * step), limits);
  return (8 * (evaluate(1) - evaluate(-1)) - (evaluate(2) - evaluate(-2))) / (12 * step);
}

describe.each(Object.entries(FAMILIES))("%s", (_name, family) => {
  const minWidth = family.isOpaque ? 0.02 : 1e-5;

  test("has the correct value and gradient in each form of the code", async () => {
    const source = createProgram(family.body, family.limits && String(family.limits[0]));
    const [program, module] = [await compile(source), compileForAnyData(source)];
    const models = [program.bind({}), module.bind({}, { kernels: false }), module.bind({})];
    const rng = new Rng(7);
    for (let trial = 0; trial < CASE_COUNT; trial++) {
      const { p, limits } = drawCase(family, rng, minWidth);
      const [model, point] = [models[trial % models.length], createPoint(p, limits)];
      const expected = computeIntegral(family, p, limits);
      const label = `p = ${p}, limits = ${limits}`;
      const { lp, gradient } = computeGradient(model, point);
      expectClose([lp, model.constrain(point).at(-1)!], [expected, expected], 2e-8, label);
      // Each partial is compared in units of the feature's width, or of the weight.
      const scales = [p[1], p[1], 1, p[1]].map((scale) => (family.limits ? Math.min(scale, 1) : scale));
      const partials = scales.map((scale, k) => scale * computePartial(family, p, limits, k, 1e-3 * scale));
      const scaledGradient = scales.map((scale, k) => scale * gradient[k]);
      scaledGradient.forEach((partial, k) =>
        expect(Math.abs(partial - partials[k]), `${label}, partial ${k}`).toBeLessThan(1e-6 * (1 + expected)),
      );
    }
  });

  test("has the correct value when data or constants locate the feature", async () => {
    const { p, limits } = drawCase(family, new Rng(8), minWidth);
    const formatReal = (x: number) =>
      `(${x.toExponential().replace(/.*Infinity/, `${Math.sign(x)} * positive_infinity()`)})`;
    const bodies = [(k) => `r[${k}]`, (k) => formatReal(p[k - 1])].map((replace) =>
      family.body.replace(/\bp\[(\d)\]/g, (_, k) => replace(k)),
    );
    for (const body of bodies) {
      const source = `${defineIntegrand(body)} data { array[4] real r; }
        generated quantities { real integral = integrate_1d(f, ${limits.map(formatReal)}, {0.0}, r, {0}); }`;
      const model = compileForAnyData(source).bind({ r: p });
      expectClose(model.constrain([]), [computeIntegral(family, p, limits)], 2e-8);
    }
  });
});

test.each([
  ["a step at zero", "return x > p[1] ? 3 : 1;", [0, 0, 0, 0], [-2, 0, 0, 0]],
  ["coincident steps", "return 2 * (x > p[1]) + 5 * (x >= p[2]) + (x > 0.25);", [0.25, 0.25, 0, 0], [-2, -5, 0, 0]],
  ["coincident steps that cancel", "return 1 + (x > p[1]) - (x > p[2]);", [0, 0, 0, 0], [-1, 1, 0, 0]],
  ["a repeated comparison", "return (x > p[1]) * (2 * x > 2 * p[1]) * 3;", [0.5, 0, 0, 0], [-3, 0, 0, 0]],
  ["a step that a comparison of a step repeats", "return (x > p[1]) + x > 0.9;", [0.5, 0, 0, 0], [-1, 0, 0, 0]],
  ["a step of height zero", "return 1 + (x > 0.3 && x < 0.301 ? p[1] : 0);", [0, 0, 0, 0], [0.001, 0, 0, 0]],
  ["a bump of height zero", "return 1 + p[1] * exp(normal_lpdf(x | 0.3, 1e-4));", [0, 0, 0, 0], [1, 0, 0, 0]],
  ["a step located by xc", "return x > 0.5 && xc < p[1] ? 3 : 1;", [0.125, 0, 0, 0], [2, 0, 0, 0]],
  ["a periodic step", "return sin(20 * pi() * x) > p[1];", [0.6, 0, 0, 0], [-2.5 / Math.PI, 0, 0, 0]],
  ["a sawtooth", "return fmod(x + 1, p[1]);", [0.75, 0, 0, 0], [0.5, 0, 0, 0]],
  ["a step outside the range", "return x > p[1] ? 3 : 1;", [2, 0, 0, 0], [0, 0, 0, 0]],
])("the gradient includes %s", async (_name, body, p, expected) => {
  const model = await bind(createProgram(body));
  expectClose(computeGradient(model, [...p, -1, 1]).gradient.slice(0, 4), expected, 1e-7);
});

test.each([
  ["return exp(x);", 0, Infinity],
  ["return exp(-x);", -Infinity, 3],
  ["return exp(x);", -Infinity, Infinity],
  ["return exp(1e-9 * x);", 0, Infinity],
  ["return exp(square(x));", -Infinity, Infinity],
  ["return exp(p[1] * square(x) - x);", 0, Infinity],
  ["return exp(p[2] * square(x));", 0, Infinity],
  ["return exp(exp(x));", 0, Infinity],
  ["return exp(sqrt(x));", 0, Infinity],
  ["return exp(-log(x));", 1, Infinity],
  ["return exp(std_normal_lpdf(x)) + 1e-30;", -Infinity, Infinity],
  ["return exp(1 / x);", 0, 1],
  ["return exp(1 / (1 - x));", 0, 1],
  ["return exp(1 / square(x - 0.3));", 0, 1],
  ["return 1 / abs(x - 0.3);", 0, 1],
])("a divergent integral is rejected: %s on [%d, %d]", async (body, lower, upper) => {
  const model = await bind(createProgram(body));
  expect(() => model.constrain(createPoint([1e-9, 0, 0, 0], [lower, upper]))).toThrow(
    /diverges|integrable|infinite|NaN/,
  );
});

test.each([
  ["500 steps", "real n = 0; for (k in 1 : 500) n += x > p[1] * k / 500; return n;", 500 - 0.5 * 250.5, -250.5],
  ["one of 900 bins", "return floor(1800 * p[1] * x) == 616 ? 900 : 0;", 1, -2],
  ["the maximum of a vector", "return max([x, p[1], 0.1]);", 0.625, 0.5],
  ["a sorted array", "return sort_asc({x, p[1]})[2];", 0.625, 0.5],
  ["a loop whose length is a step", "real n = 0; while (n * p[1] < x) n += 1; return n;", 1.5, -1],
  ["a guard that rejects", "if (x > 2) reject(x); return x > p[1];", 0.5, -1],
  ["an inner integral with a step", "return integrate_1d(inner, 0, 1, {x * p[1]}, r, i);", 0.75, -0.5],
  ["a step of an inner integral", "return integrate_1d(inner, 0, 1, {x}, r, i) > p[1];", 0.5, -1],
  [
    "a step of an ODE's solution",
    "return ode_rk45_tol(grow, [x]', 0, {1.0}, 1e-10, 1e-10, 1000)[1, 1] > 1 + p[1];",
    0.5,
    -1,
  ],
  ["a step beside a pole", "return (x < p[1]) / sqrt(x);", Math.SQRT2, Math.SQRT2],
])("integrates %s", async (_name, body, value, partial) => {
  const functions = `real inner(real y, real yc, array[] real p, array[] real r, array[] int i) { return y > p[1]; }
    vector grow(real t, vector y) { return [1]'; }`;
  const source = createProgram(body, "0").replace("real f(", `${functions} real f(`);
  for (const model of [await bind(source), await bind(source, {}, { optimise: false })]) {
    const point = [0.5, 0, 0, 0, 0, 1];
    const { lp, gradient } = computeGradient(model, point);
    expectClose([lp, model.constrain(point).at(-1)!, gradient[0]], [value, value, partial], 1e-7);
  }
});

test("variadic integrands have features in transformed data, and with either rule's name", async () => {
  const model = await bind(`functions {
      real f(real x, real xc, tuple(real, vector) t) { return 1 + exp(normal_lpdf(x | t.1, t.2[1])) + (x > t.2[2]); }
    }
    transformed data { real fixed = integrate_1d_gauss_kronrod(f, 0, 9, (4.3, [1e-4, 2]')); }
    parameters { real c; }
    model { target += fixed + integrate_1d_double_exponential(f, 0, 9, (7.1, [1e-4, c]')); }`);
  const { lp, gradient } = computeGradient(model, [3]);
  expectClose([lp, ...gradient], [33, -1], 1e-8);
});

test("only a proved Gaussian takes the fast path, which needs four samples", () => {
  const countSamples = (form: IntegrandForm) => {
    let count = 0;
    const integrand = createLogIntegrand((x) => (count++, normalLogDensity(x, 1, 0.5)));
    integrate(integrand, -9, 9, 1e-3, 0, undefined, form);
    return count;
  };
  expect(countSamples(IntegrandForm.gaussian)).toBe(4);
  expect(countSamples(IntegrandForm.transparent)).toBeGreaterThan(30);
});
