// SIMD loops: their strips, their remainders, and fused multiply-add.
import { afterEach, expect, test, vi } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { bind, computeGradient, expectClose } from "../stan.js";

afterEach(() => vi.restoreAllMocks());

const disableRelaxedSimd = () => vi.spyOn(WebAssembly, "validate").mockReturnValue(false);
const createValues = (count: number, phase = 0) => Array.from({ length: count }, (_, k) => Math.sin(3 * k + phase));

async function expectReferenceGradient(source: string, datasets: Record<string, unknown>[]) {
  const [optimized, reference] = [await compile(source), await compile(source, { optimise: false })];
  for (const data of datasets) {
    const [actualModel, expectedModel] = [optimized.bind(data), reference.bind(data, { kernels: false })];
    const q = createValues(actualModel.dimension, 1);
    const [actual, expected] = [actualModel, expectedModel].map((model) => computeGradient(model, q));
    expectClose([actual.lp, ...actual.gradient], [expected.lp, ...expected.gradient], 1e-12, `N = ${String(data.N)}`);
  }
}

const MIXED_LIKELIHOOD = `data { int N; vector[N] x; array[N] int g; }
parameters { vector[3] a; real b; vector[N] u; }
model {
  for (n in 1:N) {
    real eta = a[g[n]] + b * x[n] - u[n] * x[n];
    target += log1p_exp(eta) * x[n] - log(2 + exp(-exp(eta))) - log1p(square(u[n])) + (eta < 0 ? eta * b : u[n]);
  }
}`;
const createDataset = (N: number) => ({ N, x: createValues(N), g: Array.from({ length: N }, (_, k) => 1 + (k % 3)) });
const ROW_COUNTS = [13, 14, 127, 128, 129, 130, 256, 259];

test.each(["fused", "plain"])("a %s loop is right for each remainder and number of strips", async (path) => {
  if (path === "plain") disableRelaxedSimd();
  await expectReferenceGradient(MIXED_LIKELIHOOD, ROW_COUNTS.map(createDataset));
});

test("a loop with more exponentials than strips is right", async () => {
  const terms = Array.from({ length: 100 }, (_, k) => `exp(u[n] * ${k + 1}.0 / 100)`).join(" + ");
  const source = `data { int N; } parameters { vector[N] u; } model { for (n in 1:N) target += log(${terms}); }`;
  await expectReferenceGradient(source, [{ N: 131 }]);
});

test("a loop that reads an element and then overwrites it keeps that order across phases", async () => {
  const source = `data { int N; } parameters { vector[N] u; }
model {
  vector[N] v = u;
  vector[N] w;
  for (n in 1:N) { real old = v[n]; v[n] = 3; w[n] = old * exp(u[n]); v[n] += log(2 + w[n]); }
  target += dot_product(reverse(v), w);
}`;
  await expectReferenceGradient(source, [{ N: 40 }, { N: 131 }]);
});

// 0.1 * 10 rounds to 1, but exceeds it by 5.6e-17.
const RESIDUAL_DATA = { N: 20, x: Array(20).fill(10) };
const RESIDUAL_HEADER = "data { int N; vector[N] x; } parameters { vector[N] u; }";

test("a gradient uses fused multiply-add only if the engine has it", async () => {
  const computeDensity = async () => {
    const model = await bind(
      `${RESIDUAL_HEADER} model { for (n in 1:N) target += abs(u[n] * x[n] - u[1] * 10); }`,
      RESIDUAL_DATA,
    );
    return computeGradient(model, Array(20).fill(0.1)).lp;
  };
  expect(await computeDensity()).toBeLessThan(20 * 6e-17);
  disableRelaxedSimd();
  expect(await computeDensity()).toBe(0);
});

test("generated quantities, and values with a discontinuous use, are never fused", async () => {
  const model = await bind(
    `${RESIDUAL_HEADER} model { for (n in 1:N) target += ceil(u[n] * x[n] - u[1] * 10); }
    generated quantities { vector[N] r = u .* x - 1; }`,
    RESIDUAL_DATA,
  );
  const q = Array(20).fill(0.1);
  expect(computeGradient(model, q).lp).toBe(0);
  expect([...model.constrain(q).subarray(20)]).toEqual(Array(20).fill(0));
});

test.each([3, 24, 37])("zero times an infinite partial is zero at each of %i coordinates", async (N) => {
  const model = await bind(
    "data { int N; } parameters { vector[N] u; real w; } model { for (n in 1:N) target += w * cbrt(u[n]); }",
    { N },
  );
  for (let index = 0; index < N; index++) {
    const { gradient } = computeGradient(model, [...Array(N).fill(1).with(index, 0), 0]);
    expectClose(gradient, [...Array(N).fill(0), N - 1], 1e-15);
  }
});
