import { describe, expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { ProgramError, Rejection } from "../../src/support/errors.js";
import { bind, computeGradient } from "../stan.js";

function captureError(action: () => unknown) {
  try {
    action();
  } catch (error) {
    return error as Error;
  }
  throw new Error("Nothing was thrown.");
}

describe.each([true, false])("at run time, with WebAssembly %s", (kernels) => {
  const data = { N: 3, y: [1, 2, 3], g: [1, 4, 2] };
  const captureGradientError = async (model: string, a = 1, functions = "") => {
    const source = `functions { ${functions} } data { int N; vector[N] y; array[N] int g; } parameters { real a; vector[N] v; }\nmodel {\n${model} }`;
    const bound = await bind(source, data, { kernels });
    return captureError(() => computeGradient(bound, [a, 1, 2, -3]));
  };

  test.each([
    ["y ~ normal(v[g], 1);", "index 4 is out of range for v, which runs from 1 to 3 (line 3)"],
    ["for (n in 1:N) target += v[n - 1];", "index 0 is out of range for v, which runs from 1 to 3 (line 3)"],
    ["vector[N] x; x[g] = v; target += x[1];", "index 4 is out of range for x, which runs from 1 to 3 (line 3)"],
    ["target += size(v[g]);", "index 4 is out of range for v, which runs from 1 to 3 (line 3)"],
    ["target += v[a > 0 ? 2000000000 : 1];", "index 2000000000 is out of range for v, which runs from 1 to 3 (line 3)"],
    [
      "matrix[2, N] m; m[1, 2:4] = v';",
      "index 4 is out of range for dimension 2 of m, which runs from 1 to 3 (line 3)",
    ],
    [
      "y ~ normal(v[2:], 1);",
      "normal_lpdf: the size of argument 2 is 2, but that of argument 1 is 3, and they must match (line 3)",
    ],
    ["vector[2] x = v;", "the size of x is 2, but that of the value assigned to it is 3, and they must match (line 3)"],
    ["vector[N - 5] x;", "a size of x is -2, but cannot be negative (line 3)"],
    ['fatal_error("v is ", v);', "v is [1,2,-3] (line 3)"],
  ])("%s ends the run", async (model, message) => {
    const error = await captureGradientError(model);
    expect([error.constructor, error.message]).toEqual([ProgramError, message]);
  });

  test.each([
    ["y ~ normal(0, v);", /^normal_lpdf: scale\[3\] is -3, but must be positive.* \(line 3\)$/],
    ['if (a > 0) reject("a is ", a);', /^a is 1 \(line 3\)$/],
    ["target += 1 %/% (N - 3);", /divided by zero \(line 3\)$/],
  ])("%s rejects the point", async (model, message) => {
    const error = await captureGradientError(model);
    expect(error).toBeInstanceOf(Rejection);
    expect(error.message).toMatch(message);
  });

  test("infinite recursion is a ProgramError", async () => {
    expect((await captureGradientError("target += f(a);", 1, "real f(real x) { return 1 + f(x); }")).message).toMatch(
      /too deeply/,
    );
  });

  test("an error is thrown only at points that reach it, and leaves the model usable", async () => {
    const model = await bind(
      "data { vector[2] y; int k; } parameters { real a; } model { for (i in 1:20) if (a > 0) target += y[k]; target += a; }",
      { y: [1, 2], k: 7 },
      { kernels },
    );
    expect(() => computeGradient(model, [1])).toThrow(/index 7/);
    expect(computeGradient(model, [-1])).toEqual({ lp: -1, gradient: [1] });
  });

  test("a transformed parameter is checked against its bounds", async () => {
    const model = await bind(
      "parameters { real a; } transformed parameters { array[2] real<lower=0> t = {1, a}; }",
      {},
      { kernels },
    );
    expect(() => model.logDensity([-2])).toThrow("t[2] is -2, but must be at least 0 (line 1)");
  });

  test("a failure in generated quantities can be reported instead of thrown", async () => {
    const model = await bind(
      "parameters { real a; } generated quantities { real x = 1; real y = normal_rng(0, a); }",
      {},
      { kernels },
    );
    const failures: string[] = [];
    expect([...model.constrain([-1], { onFailure: ({ message }) => failures.push(message) })]).toEqual([-1, NaN, NaN]);
    expect(failures).toEqual([expect.stringMatching(/^normal_rng: scale is -1.*\(line 1\)$/)]);
  });
});

describe("data", () => {
  const source =
    "data { int<lower=1> N; array[N] int k; matrix[N, 2] X; array[0, 3] real none; tuple(real, complex) t; } generated quantities { matrix[N, 2] Y = X; real z = get_imag(t.2); }";
  const validData = {
    N: 2,
    k: [1, 2],
    X: [
      [1, 2],
      [3, 4],
    ],
    t: { 1: 0, 2: [5, 6] },
  };

  test("typed arrays, named infinities and a scalar for one element are read", async () => {
    const computeRow = async (change: object) => [...(await bind(source, { ...validData, ...change })).constrain([])];
    expect(await computeRow({ k: Int32Array.of(1, 2), X: [Float64Array.of(1, 2), ["-Inf", "NaN"]] })).toEqual([
      1,
      -Infinity,
      2,
      NaN,
      6,
    ]);
    expect(await computeRow({ N: 1, k: 7, X: [[1, 2]], none: [] })).toEqual([1, 2, 6]);
  });

  test("identifiers that JavaScript or generated code reserves are valid variable names", async () => {
    const model = await bind(
      "data { real constructor; real reals; } parameters { real class_; real Math; real heap; } model { target += constructor * class_ + reals * exp(Math) + lgamma(2 + heap); }",
      { constructor: 2, reals: 3 },
      { kernels: false },
    );
    expect(computeGradient(model, [1, 0, 0]).lp).toBeCloseTo(5, 14);
    await expect(bind("data { real constructor; }", {})).rejects.toThrow(/constructor is missing/);
  });
});

test("an undefined function is a compile error with its name and source location", async () => {
  await expect(compile("functions { real f(real x); } model { target += f(1); }")).rejects.toThrow(/1:\d+.*\bf\b/s);
});

test("a program's own check of its data is reported before the index error that it guards against", async () => {
  const model = await bind(
    `data { int n; vector[2] y; } parameters { real x; }
    model { if (n > 2) reject("n is ", n, " for ", y); x ~ normal(y[n], 1); }`,
    { n: 30, y: [1, 2] },
  );
  expect(() => computeGradient(model, [0])).toThrow("n is 30 for [1,2] (line 2)");
});
