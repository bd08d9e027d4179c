import { expect, test } from "vitest";
import { encodeWasmText } from "../../src/codegen/wasm/text-encoding.js";
import { compile } from "../../src/platform/node/compile.js";
import { compileWasmText } from "../../src/runtime/wasm-loader.js";
import { Rng } from "../../src/math/random/rng.js";
import { bind, expectClose, computeGradient } from "../stan.js";

const rng = new Rng(1);
const EDGE_CASES = [
  0,
  -0,
  1,
  -1,
  NaN,
  Infinity,
  -Infinity,
  5e-324,
  1e-310,
  2 ** -1022,
  1e-17,
  -1e-17,
  709.78,
  709.79,
  -708.5,
  -745.1,
  -745.2,
  1.7e308,
  -1 + 1e-16,
];
const drawNormals = (count: number, scale: () => number) => Array.from({ length: count }, () => rng.normal() * scale());
const ARGUMENTS = [
  ...EDGE_CASES,
  ...drawNormals(5000, () => 1),
  ...drawNormals(5000, () => 300),
  ...drawNormals(5000, () => 10 ** (600 * rng.uniform() - 300)),
  ...drawNormals(2000, () => 1e-4).map((x) => 1 + x),
];

test.each(["exp", "log", "log1p"] as const)(
  "WebAssembly's %s is within two units in the last place of Math's",
  async (name) => {
    // log1p rejects what is below -1, or NaN.
    const points = ARGUMENTS.filter((x) => name !== "log1p" || x >= -1);
    const model = await bind(
      `data { int N; } parameters { vector[N] x; } generated quantities { vector[N] y = ${name}(x); }`,
      { N: points.length },
    );
    const results = model.constrain(points).subarray(points.length);
    const inaccuratePoints = points.filter((x, k) => {
      const exact = Math[name](x);
      return !(
        results[k] === exact ||
        Object.is(results[k], exact) ||
        Math.abs(results[k] - exact) <= Math.max(4.5e-16 * Math.abs(exact), 5e-324)
      );
    });
    expect(inaccuratePoints).toEqual([]);
  },
);

test.each([
  ["exp(x[n])", Math.exp],
  ["log(x[n])", Math.log],
  ["exp(-abs(x[n]))", (x: number) => Math.exp(-Math.abs(x))],
  ["log1p(exp(-abs(x[n])))", (x: number) => Math.log1p(Math.exp(-Math.abs(x)))],
])("in a gradient, which may be fused, %s is within two units in the last place", async (expression, compute) => {
  const points = ARGUMENTS.filter((x) => Number.isFinite(x) && Number.isFinite(compute(x)));
  const model = await bind(
    `data { int N; } parameters { vector[N] w; vector[N] x; } model { for (n in 1:N) target += w[n] * ${expression}; }`,
    { N: points.length },
  );
  // Where a partial overflows, the gradient in x is infinite but not NaN.
  const { gradient } = computeGradient(model, [...points.map(() => 1e-300), ...points]);
  const isInaccurate = (x: number, k: number) =>
    !(Math.abs(gradient[k] - compute(x)) <= Math.max(4.5e-16 * Math.abs(compute(x)), 5e-324));
  expect(points.filter(isInaccurate)).toEqual([]);
});

test.each(["log", "log1p"])(
  "a sum of %s, computed as the log of a product, handles overflow, zeros and negatives",
  async (name) => {
    const program = await compile(
      `data { int N; } parameters { vector[N] x; } model { for (n in 1:N) target += ${name}(x[n]); }`,
    );
    const points = [
      Array(999).fill(1e200),
      Array(1000).fill(1e-200),
      Array(1001).fill(1e-20),
      [1, 2, 0, 3, 1e300, 1e300],
      [2, -0.9, 3, -0.9, 1, 1],
      [1, Infinity, 2, 3],
      drawNormals(500, () => 1e3).map(Math.abs),
    ];
    for (const q of points) {
      const [actual, expected] = [true, false].map((kernels) =>
        program.bind({ N: q.length }, { kernels }).logDensity(q),
      );
      expectClose(
        [Number.isFinite(expected) && expected !== 0 ? actual / expected : actual],
        [Number.isFinite(expected) && expected !== 0 ? 1 : expected],
        1e-13,
      );
    }
  },
);

test("every byte round-trips through the text encoding", () => {
  const bytes = [...Array(256).keys()];
  // A module with only a custom section of 258 bytes, which is called "x".
  const text = encodeWasmText(Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, 0, 0x82, 2, 1, 0x78, ...bytes));
  expect(text).toMatch(/^[ -~]+$/);
  expect([...new Uint8Array(WebAssembly.Module.customSections(compileWasmText(text), "x")[0])]).toEqual(bytes);
});

test("powers are rewritten only where their factors are positive", async () => {
  const source =
    "data { int N; vector[N] y; } parameters { real a; real b; } model { for (n in 1:N) target += (y[n] / a) ^ b; }";
  for (const [y, a] of [
    [[1, 2, 3], 2],
    [[1, 0, 3], 2],
    [[-1, -2, -3], -2],
    [[-1, 2, 3], 2],
  ] as const) {
    const { lp } = computeGradient(await bind(source, { N: 3, y }), [a, 2]);
    expect(lp).toBeCloseTo(
      y.reduce((sum: number, x) => sum + (x / a) ** 2, 0),
      13,
    );
  }
});
