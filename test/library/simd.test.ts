// The SIMD forms of the special functions, which only gradients use: in WebAssembly and in JavaScript, against mpmath.
import { describe, expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { wasmFallbacks } from "../../src/runtime/instance.js";
import { bind, computeGradient, expectClose } from "../stan.js";
import { formatStanCall } from "./evaluate.js";
import { computePartialError, library, readFixture, type Row } from "./table.js";

const references: Record<string, Row[]> = readFixture("simd.json");

/** The error bound of a value, relative to its magnitude plus `offset`. */
function getErrorBound(name: string): { bound: number; offset: number } {
  if (name.startsWith("skew")) return { bound: 1e-10, offset: 0 };
  if (name.endsWith("cdf")) return { bound: 1e-11, offset: 0 };
  if (name.startsWith("wiener")) return { bound: 1e-12, offset: 1 };
  if (name === "tgamma") return { bound: 2e-14, offset: 0 };
  if (/^(l|digamma)/.test(name)) return { bound: 2e-14, offset: 1 };
  return { bound: (/erf|Phi/.test(name) ? 8 : 4) * Number.EPSILON, offset: 0 };
}

/** Returns the rows as the gradient of one loop computes them. A value is the partial in its weight. */
async function evaluateInLoop(name: string, rows: Row[]) {
  const indices = rows[0][0].map((_, j) => j);
  const call = formatStanCall(
    name,
    indices.map((j) => `x[${j + 1}, i]`),
  );
  const program = await compile(`
    data { int N; }
    parameters { array[${indices.length}] vector[N] x; vector[N] weight; }
    model { for (i in 1:N) target += weight[i] * ${call}; }`);
  const q = [...indices.flatMap((j) => rows.map(([args]) => args[j])), ...rows.map(() => 2 ** -8)];
  return [true, false].map((kernels) => {
    const model = program.bind({ N: rows.length }, { kernels });
    // The first evaluation also runs the setup.
    computeGradient(model, q);
    const { gradient } = computeGradient(model, q);
    expect((model as any).referenceModel).toBeUndefined();
    return rows.map((_, i) => ({
      value: gradient[indices.length * rows.length + i],
      partials: indices.map((j) => 2 ** 8 * gradient[j * rows.length + i]),
    }));
  });
}

describe("SIMD forms agree with arbitrary precision", () => {
  test.each(Object.entries(references))("%s", async (name, rows) => {
    const { bound, offset } = getErrorBound(name);
    const fallbackCount = wasmFallbacks.count;
    for (const results of await evaluateInLoop(name, rows))
      results.forEach(({ value, partials }, i) => {
        const [args, expected, expectedPartials] = rows[i];
        const message = `${name}(${args}) is ${value}, not ${expected}`;
        expect.soft(Math.abs(value - expected), message).toBeLessThanOrEqual(bound * (offset + Math.abs(expected)));
        partials.forEach((partial, j) => {
          const error = computePartialError(name, partial, rows[i], j);
          expect
            .soft(error, `partial ${j + 1} of ${name}(${args}) is ${partial}, not ${expectedPartials[j]}`)
            .toBeLessThan(Math.max(1e-12, 10 * bound));
        });
      });
    expect(wasmFallbacks.count).toBe(fallbackCount);
  });
});

test.each(["sin", "cos", "tan", "atan", "asin", "acos", "sinh", "cosh", "asinh", "atanh", "erf", "lgamma", "digamma"])(
  "%s_simd has the scalar function's zeros, infinities and NaN",
  (name) => {
    const scalar = (Math as any)[name] ?? library[name];
    for (const x of [0, 1, -1, 2, -2, 1e300, -1e300, Infinity, -Infinity, NaN]) {
      const [actual, expected] = [library[`${name}_simd`](x), scalar(x)];
      if (Number.isFinite(expected) && expected !== 0) expect(actual / expected, `at ${x}`).toBeCloseTo(1, 13);
      else expect(actual + 0, `at ${x}`).toBe(expected + 0);
    }
  },
);

test("the SIMD form of a normal interval agrees with the scalar form, from its narrowest width", () => {
  for (const upper of [-1e4, -30, -3, -0.2, 1e-6, 0.4, 7, 50, Infinity])
    for (const relativeWidth of [1.1e-5, 1e-3, 0.5, 20, Infinity]) {
      const width = upper === Infinity ? Infinity : relativeWidth * (1 + Math.abs(upper));
      const lower = upper === Infinity ? Math.log(relativeWidth) - 1 : upper - width;
      const [actual, expected] = ["_simd", ""].map((suffix) =>
        library[`logNormalInterval${suffix}`](lower, upper, width),
      );
      if (lower < Infinity) expectClose([actual], [expected], 1e-10, `from ${lower} to ${upper}`);
    }
});

test("a solver still finds every root of a sine in its system", async () => {
  const model = await bind(`
    functions { vector f(real t, vector y, real w) { return [sin(w * t) > 0.99 ? 1 : 0]'; } }
    parameters { real w; }
    model { target += ode_rk45(f, [0]', 0, {20 * pi()}, w)[1, 1]; }`);
  // There are 30 whole periods.
  expectClose([computeGradient(model, [3]).lp], [20 * Math.acos(0.99)], 1e-6);
});
