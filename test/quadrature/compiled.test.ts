// The forms that the compiler generates for an integrand: the closed form in WebAssembly, and batches of points.
import { afterEach, expect, test, vi } from "vitest";
import { GaussianRule } from "../../src/math/quadrature/gaussian.js";
import { CompiledIntegrand } from "../../src/runtime/library/compiled-integrand.js";
import { bind, computeGradient } from "../stan.js";

afterEach(() => vi.restoreAllMocks());

const createFunction = (expression: string) =>
  `functions { real f(real x, real xc, real a, real b) { return ${expression}; } }`;

const GAUSSIAN = `${createFunction("exp(normal_lpdf(x | a, b) + normal_lpdf(1 | x, 2))")}
parameters { real a; real b; real low; real high; }
generated quantities {
  real y = log(integrate_1d_double_exponential_tol(f, low, high, 1e-8, 0, 15, a, b));
}`;

test("a Gaussian integral calls JavaScript only if a limit truncates its peak or an argument is invalid", async () => {
  const model = await bind(GAUSSIAN);
  const computeLog = (b: number, low: number, high: number) => model.constrain([0.5, b, low, high]).at(-1);
  const tryIntegrate = vi.spyOn(GaussianRule.prototype, "tryIntegrate");
  // The convolution is normal(1 | 0.5, 2.5), and its peak is at 0.68.
  const expected = -0.5 * Math.log(2 * Math.PI * 6.25) - 0.02;
  expect(computeLog(1.5, -50, 50)).toBeCloseTo(expected, 11);
  expect(computeLog(1.5, -Infinity, Infinity)).toBeCloseTo(expected, 11);
  expect(tryIntegrate).not.toHaveBeenCalled();
  expect(computeLog(1.5, 0.68, 50)).toBeCloseTo(expected - Math.LN2, 8);
  expect(tryIntegrate).toHaveBeenCalled();
  expect(computeLog(1.5, 2, 2)).toBe(-Infinity);
  expect(() => computeLog(1.5, 50, -50)).toThrow(/lower limit is 50/);
  expect(() => computeLog(1.5, NaN, 50)).toThrow(/lower limit is NaN/);
  expect(() => computeLog(-1, -50, 50)).toThrow(/scale is -1/);
});

test.each([
  // The integral is a / b².
  { expression: "a * x * exp(-b * x)", q: [3, 2], gradient: [1 / 4, -3 / 4] },
  // Every factor is zero, and its derivative is not.
  { expression: "a * x * exp(-b * x)", q: [0, 2], gradient: [1 / 4, 0] },
  // The integral is a exp(-b) / b. Some of a batch's nodes are zero.
  { expression: "x > 1 ? a * exp(-b * x) : 0", q: [3, 2], gradient: [Math.exp(-2) / 2, -2.25 * Math.exp(-2)] },
])("$expression at $q is evaluated and differentiated in batches", async ({ expression, q, gradient }) => {
  const model = await bind(`${createFunction(expression)} parameters { real a; real b; }
    model { target += integrate_1d_double_exponential(f, 0, positive_infinity(), a, b); }`);
  const evaluateBatch = vi.spyOn(CompiledIntegrand.prototype, "evaluateBatch");
  expect(computeGradient(model, q).gradient).toEqual(gradient.map((partial) => expect.closeTo(partial, 7)));
  expect(evaluateBatch).toHaveBeenCalledWith(15);
  expect(evaluateBatch).toHaveBeenCalledWith(16);
});

test("a batch has its steps where the tracer does, although x has far more digits there than x - a", async () => {
  const model = await bind(`${createFunction("exp(-0.5 * square((x - a) / b)) > exp(-0.5) ? 1 + x : 0")}
    parameters { real a; real b; } model { target += integrate_1d_double_exponential(f, -7, 7, a, b); }`);
  // The integral is 2 b (1 + a), and its upper step is just below zero.
  for (let k = 1; k <= 50; k++) {
    const [a, b] = [-1 - 0.0137 * k, 1 + 0.0134 * k];
    expect(computeGradient(model, [a, b]).gradient).toEqual([expect.closeTo(2 * b, 6), expect.closeTo(2 + 2 * a, 6)]);
  }
});
