import { describe, expect, test } from "vitest";
import { Integral, integrate } from "../../src/math/quadrature/integrate.js";
import { Rng } from "../../src/math/random/rng.js";
import { digamma, lgamma } from "../../src/math/special/index.js";
import { Rejection } from "../../src/support/errors.js";
import { IntegrandForm } from "../../src/support/numerics/signals.js";
import { createFamilies, createLinearIntegrand, createLogIntegrand, normalLogDensity } from "./families.js";

const getValue = ({ factor, exponent }: Integral) => factor * Math.exp(exponent);
const getLogValue = ({ factor, exponent }: Integral) => Math.log(factor) + exponent;
const computeIntegral = (f, a, b, tolerance = 1e-10) => getValue(integrate(createLinearIntegrand(f), a, b, tolerance));
const expectNear = (actual, exact, tolerance = 1e-10) => expect(Math.abs(actual / exact - 1)).toBeLessThan(tolerance);

function sumOverNodes({ nodes, nodeCount }: Integral, f) {
  let total = 0;
  for (let index = 0; index < 3 * nodeCount; index += 3) total += nodes[index + 2] * f(nodes[index], nodes[index + 1]);
  return total;
}

test.each(Object.keys(createFamilies(new Rng(0))))("meets its tolerance on %s", (name) => {
  const draw = createFamilies(new Rng(1))[name];
  for (const tolerance of [1e-3, 1e-6, 1e-10]) {
    for (let trial = 0; trial < 40; trial++) {
      const [integrand, a, b, exact] = draw();
      const form = trial % 4 === 0 ? IntegrandForm.opaque : IntegrandForm.transparent;
      const error = Math.abs(getLogValue(integrate(integrand, a, b, tolerance, 0, undefined, form)) - exact);
      expect(error).toBeLessThan(tolerance + 4e-15 * Math.abs(exact));
    }
  }
});

describe("values", () => {
  test.each([
    ["x^-0.9", (x) => x ** -0.9, 0, 1, 10],
    ["log x", (x) => Math.log(x), 0, 1, -1],
    ["a singularity at zero, inside", (x) => Math.abs(x) ** -0.5, -1, 4, 6],
    ["a singularity at a far limit, through xc", (x, xc) => (xc < 0 ? -xc : 1 - xc) ** -0.6, 1e6, 1e6 + 1, 2.5],
    ["a singularity on a node", (x) => Math.log(Math.abs(x - 2)), 1, 3, -2],
    ["0 / 0 on a node", (x) => ((x - 1) * x) / (x - 1), 0, 2, 2],
    ["0 / 0 near both limits", (x) => (x < 1e-14 || x > 1 - 1e-14 ? NaN : 1), 0, 1, 1],
    ["overflow near zero", (x) => x ** -30 * Math.exp(-1 / x), 0, Infinity, Math.exp(lgamma(29))],
    ["overflow far out", (x) => Math.exp(x) / (1 + Math.exp(x)) ** 2, -Infinity, Infinity, 1],
    ["a vast range", (x) => Math.exp(-x), 0, 1e300, 1],
    ["the widest range", (x) => 1 / (1 + x * x), -1.7e308, 1.7e308, Math.PI],
    ["a range of two doubles", (x) => x, 1, 1 + Number.EPSILON, Number.EPSILON],
    ["a tiny range", (x) => x * 1e200, 0, 1e-200, 0.5e-200],
    ["a boundary layer", (x) => 1 + 1e12 * Math.exp(-1e12 * x), 0, 1, 2],
    ["a far half line", (x) => x ** -2, 1e20, Infinity, 1e-20],
    ["a step at the centre", (x) => +(x >= 1), 0, 2, 1],
    ["a narrow box", (x) => +(x > 3 && x < 3.01), 0, 10, 0.01],
    ["a thousand waves", (x) => Math.sin(x) ** 2, 0, 1000 * Math.PI, 500 * Math.PI],
  ])("%s", (_name, f, a, b, exact) => expectNear(computeIntegral(f, a, b), exact));

  test("the log is finite where the integral underflows or overflows", () => {
    const joint = createLogIntegrand((x) => normalLogDensity(x, 0, 1) + normalLogDensity(70, x, 1));
    expectNear(getLogValue(integrate(joint, -Infinity, Infinity)), normalLogDensity(70, 0, Math.SQRT2));
    const steep = createLogIntegrand((x) => x);
    expectNear(getLogValue(integrate(steep, 0, 5000)), 5000);
  });

  test("a normal density with an interval removed is not integrated as a full Gaussian", () => {
    const cut = createLogIntegrand((x) => (x > 0.3 ? -Infinity : normalLogDensity(x, 0.3, 2)));
    expectNear(getValue(integrate(cut, -100, 100, 1e-10)), 0.5);
  });

  test("zero integrals", () => {
    expect(Math.abs(computeIntegral(Math.sin, 0, 2 * Math.PI))).toBeLessThan(4e-10);
    expect(Math.abs(computeIntegral((x) => x * Math.exp(-x * x), -Infinity, Infinity))).toBeLessThan(1e-10);
    expect(computeIntegral(() => 0, -Infinity, Infinity)).toBe(0);
    for (const limit of [2, Infinity, -Infinity]) expect(computeIntegral(() => NaN, limit, limit)).toBe(0);
  });

  test("an absolute tolerance accepts an integral of rounding error", () => {
    const noise = createLinearIntegrand((x) => Math.sin(x) ** 2 + Math.cos(x) ** 2 - 1);
    expect(() => integrate(noise, 0, 1)).toThrow(Rejection);
    expect(Math.abs(getValue(integrate(noise, 0, 1, 1e-8, 1e-12)))).toBeLessThan(1e-12);
  });

  test("integrals nest, and a failure does not affect later integrals", () => {
    expect(() => computeIntegral((x) => computeIntegral(() => NaN, 0, x), 0, 1)).toThrow("NaN");
    const triangle = (x) => computeIntegral((y) => Math.exp(-x - y), 0, x, 1e-12);
    expectNear(computeIntegral(triangle, 0, Infinity), 0.5);
  });

  test("a rejection in a negligible tail is ignored", () => {
    const upTo = (limit) => (x) => {
      if (x > limit) throw new Rejection("rate is too large");
      return Math.exp(-x);
    };
    expectNear(computeIntegral(upTo(500), 0, Infinity), 1);
    expect(() => computeIntegral(upTo(5), 0, Infinity)).toThrow("rate is too large");
  });
});

test.each([
  [2, 5, (x) => (x < 3.5 ? 2 - x : 5 - x)],
  [-2, 6, (x) => (x < -1 ? -2 - x : x < 3 ? -x : 6 - x)],
  [0, Infinity, () => NaN],
])("xc on [%d, %d] is the nearest limit less x", (a, b, expected) => {
  const seen = [];
  computeIntegral((x, xc) => (seen.push([x, xc]), Math.exp(-3 * x * x)), a, b);
  expect(seen.length).toBeGreaterThan(15);
  for (const [x, xc] of seen) {
    if (b === Infinity) expect(xc).toBeNaN();
    else expect(xc).toBeCloseTo(expected(x), 14);
  }
});

describe("the nodes give derivatives to the same tolerance", () => {
  test.each([1e-4, 1e-10])("of a singular integrand, at %d", (tolerance) => {
    const [a, b] = [0.2, 0.4];
    const f = (x, xc) => x ** (a - 1) * (x > 0.5 ? xc : 1 - x) ** (b - 1);
    const result = integrate(createLinearIntegrand(f), 0, 1, tolerance, 0, new Integral(true));
    expectNear(sumOverNodes(result, f), getValue(result), 1e-14);
    const slope = sumOverNodes(result, (x, xc) => f(x, xc) * Math.log(x));
    expectNear(slope / getValue(result), digamma(a) - digamma(a + b), tolerance);
  });

  test.each([1e-3, 1e-10])("of a narrow normal in its variance, at %d", (tolerance) => {
    const log = (x) => normalLogDensity(x, 17, 0.05);
    const result = integrate(createLogIntegrand(log), -60, 60, tolerance, 0, new Integral(true));
    const variance = sumOverNodes(result, (x) => Math.exp(log(x)) * (x - 17) ** 2);
    expectNear(variance, 0.0025, tolerance);
  });

  test("of a coefficient that is zero", () => {
    const zero = createLinearIntegrand(() => 0);
    expectNear(sumOverNodes(integrate(zero, 0, 1, 1e-8, 0, new Integral(true)), Math.exp), Math.E - 1);
  });
});

test.each([
  [(x) => 1 / x, 0, 1, 1e-8, "diverges, or converges too slowly, as x approaches 0"],
  [(x) => -1 / x, -Infinity, -1, 1e-3, "diverges, or converges too slowly, as x approaches -Infinity"],
  [() => 1, 0, Infinity, 1e-8, "diverge"],
  [(x) => (1 - x) ** -0.9, 0, 1, 1e-8, "write the integrand with xc"],
  [(x) => 1 / Math.abs(x - 0.3), 0, 1, 1e-3, /integrable|diverges|infinite/],
  [(x) => Math.sqrt(x - 0.5), 0, 1, 1e-8, "the integrand is NaN at x = "],
  [(x) => Math.exp(x), 0, Infinity, 1e-8, /infinite at x = |overflows/],
  [(x) => Math.sin(1e9 * x), 0, 1, 1e-8, "oscillates too much"],
  [(x) => Math.sin(x) / x, 0, Infinity, 1e-8, /oscillates too much|converges too slowly/],
  [Math.exp, 2, 1, 1e-8, "lower limit is 2, but must be at most the upper limit, 1"],
  [Math.exp, 0, NaN, 1e-8, "upper limit is NaN"],
  [Math.exp, 0, 1, 0, "relative tolerance is 0, but must be positive"],
])("rejects %s on [%d, %d]", (f, a, b, tolerance, message) => {
  expect(() => computeIntegral(f, a, b, tolerance)).toThrow(Rejection);
  expect(() => computeIntegral(f, a, b, tolerance)).toThrow(message);
});
