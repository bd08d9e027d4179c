// Inputs that break a careless rewrite of floating-point arithmetic, each with its exact answer.
import { describe, expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { compileForAnyData, expectClose, computeGradient, computeOutputs } from "../stan.js";

const createColumn = (length: number, getValue: (index: number) => number) =>
  Array.from({ length }, (_, i) => getValue(i));
const sumValues = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** Every way to run the program: specialised or not, with or without WebAssembly, and both reference forms. */
async function bindForms(source: string, data = {}) {
  const programs = [await compile(source), compileForAnyData(source)];
  const models = programs.flatMap((program) => [true, false].map((kernels) => program.bind(data, { kernels })));
  return [...models, models[0].bindReference!()!, models[2].bindReference!()!];
}

/** `expected` is `lp__` without the Jacobian, then its gradient. Returns whether a guard failed in any form. */
async function expectDensity(source: string, data: object, q: number[], expected: number[], tolerance = 1e-12) {
  const models = await bindForms(source, data);
  for (const model of models) {
    const gradient = new Float64Array(q.length);
    expectClose([model.gradient(q, gradient, false), ...gradient], expected, tolerance);
    expectClose([model.logDensity(q, { jacobian: false })], [expected[0]], tolerance);
  }
  return models.some((model: any) => model.referenceModel !== undefined);
}

describe("a versioned loop", () => {
  test.each([
    ["zero", [0, 0.5, 1, 1.5]],
    ["negative", [-2, -1, -0.5, -3]],
    ["positive", [2, 1, 0.5, 3]],
  ])("has the right gradient with %s factors", async (_, factors) => {
    const x = createColumn(64, (i) => factors[i % 4] * (1 + i / 100));
    const k = x.map((value, i) => (value === 0 ? 0 : i % 3));
    const rate = 0.7 * Math.sign(factors[1]);
    const source = `data { int N; vector[N] x; array[N] int k; } parameters { real b; } model { k ~ poisson(b * x); }`;
    const lp = sumValues(x.map((value, i) => (k[i] && k[i] * Math.log(rate * value)) - rate * value));
    await expectDensity(source, { x, k }, [rate], [lp, sumValues(k) / rate - sumValues(x)]);
  });
});

describe("a discontinuous function gets exact operands", () => {
  const counts = createColumn(90, (i) => (i * i) % 11);
  const total = sumValues(counts);

  test.each([
    ["target += a * to_int(sum(c));", total],
    ["target += a * floor(dot_self(c));", sumValues(counts.map((count) => count * count))],
    ["target += a * (sum(c - reverse(c)) == 0);", 1],
    ["real n = 0; for (i in 1 : N) { n += c[i]; target += 0 * a * c[i]; } target += a * ceil(n);", total],
    ["real n = 0; for (i in 1 : N) n += c[i] * (c[i] > a); target += a * trunc(n);", total],
    ["real n = 0; for (i in 1 : N) n += 0.1; target += a * floor(n);", Math.floor(sumValues(counts.map(() => 0.1)))],
    [
      "vector[N] h = c * a; real m = max(h); for (i in 1 : N) target += a * (h[i] / m == 1);",
      counts.filter((c) => c === 9).length,
    ],
    ["for (i in 1 : N) target += a * floor(pow(10 + 0 * a, c[i]) / 10 ^ c[i]);", 90],
  ])("%s", async (model, factor) => {
    const source = `data { int N; vector[N] c; } parameters { real a; } model { ${model} }`;
    // 9a times its reciprocal is less than 1.
    const a = 49 / 9 / 64;
    await expectDensity(source, { c: counts }, [a], [a * factor, factor]);
  });
});

describe("a large offset cancels as written", () => {
  const N = 20_000;
  const data = { time: createColumn(N, (i) => 1.7e12 + (i % 9) / 4) };
  const total = sumValues(data.time.map((time) => time - 1.7e12 - 0.5));
  const createSource = (model: string) =>
    `data { int N; vector[N] time; } parameters { real<offset=1.7e12> origin; } model { ${model} }`;

  test.each([
    "target += sum(time - origin);",
    "target += N * mean(time - origin);",
    "for (i in 1 : N) { target += time[i]; target += -origin; }",
    "vector[N] h = time; for (i in 1 : N) h[i] = h[i] - origin + 1e-6; target += sum(h) - N * 1e-6;",
  ])("without a failed guard: %s", async (model) => {
    expect(await expectDensity(createSource(model), data, [0.5], [total, -N], 1e-11)).toBe(false);
  });

  test.each([
    "real h = 0; for (i in 1 : N) { h += time[i]; h -= origin; } target += abs(h);",
    "for (i in 1 : N) target += 0.5 * (2 * time[i] - 2 * origin);",
  ])("through a guard: %s", async (model) => {
    expect(await expectDensity(createSource(model), data, [0.5], [total, -N], 1e-11)).toBe(true);
  });

  test("in the log of a quotient", async () => {
    const logSum = sumValues(data.time.map((time) => Math.log(time / (1.7e12 + 0.5))));
    const source = createSource("for (i in 1 : N) target += 1e12 * log(time[i] / origin);");
    await expectDensity(source, data, [0.5], [1e12 * logSum, -N / 1.7], 1e-7);
  });

  test("in generated quantities", async () => {
    const source = `${createSource("")} generated quantities { real total = sum(time - origin); }`;
    for (const model of await bindForms(source, data)) expect(computeOutputs(model, [0.5]).total).toBe(total);
  });
});

describe.each([1e-300, 1e-170, 1e-155, 1e155, 1e170, 1e300])("at a scale of %d", (scale) => {
  const z = createColumn(33, (i) => Math.sin(i + 1));

  test("a normal density is the standard one", async () => {
    const source = `data { int N; vector[N] y; real scale; } parameters { real m; real t; }
      model { y ~ normal(scale * m, scale * exp(t)); }`;
    const residuals = z.map((value) => (value - 0.2) / Math.exp(0.3));
    const squares = sumValues(residuals.map((r) => r * r));
    const expected = [
      -0.5 * squares - 33 * (Math.log(scale) + 0.3),
      sumValues(residuals) / Math.exp(0.3),
      squares - 33,
    ];
    await expectDensity(source, { y: z.map((value) => scale * value), scale }, [0.2, 0.3], expected, 1e-11);
  });

  test.each(["h / sum(h)", "h * inv(sum(h))"])("%s is a softmax", async (weights) => {
    const source = `data { int N; vector[N] z; real scale; } parameters { real a; }
      model { vector[N] h = scale * exp(a * z); target += dot_product(${weights}, z); }`;
    const computeMoment = (order: number) =>
      sumValues(z.map((x) => x ** order * Math.exp(0.4 * x))) / sumValues(z.map((x) => Math.exp(0.4 * x)));
    await expectDensity(source, { z, scale }, [0.4], [computeMoment(1), computeMoment(2) - computeMoment(1) ** 2]);
  });

  test("atan2 depends only on the ratio", async () => {
    const source = "data { real scale; } parameters { real a; } model { target += atan2(scale * a, 2 * scale); }";
    await expectDensity(source, { scale }, [1], [Math.atan(0.5), 0.4]);
  });
});

test("ordinary data fail no guard", async () => {
  const source = `data { int N; vector[N] y; } parameters { real<lower=0> a, b; } model { y ~ gamma(a, b); y ~ normal(a, b); }`;
  const model: any = (await compile(source)).bind({ y: createColumn(500, (i) => 1000 + Math.sin(i)) });
  for (const q of [
    [0, 0],
    [9, 2],
    [-30, 30],
    [800, -800],
  ])
    await Promise.try(() => computeGradient(model, q)).catch(() => {});
  expect(model.referenceModel).toBeUndefined();
});

describe("pow follows C", () => {
  const cases = [
    [1, Infinity, 1],
    [1, NaN, 1],
    [-1, -Infinity, 1],
    [-1, NaN, NaN],
    [NaN, 0, 1],
    [-Infinity, 0.5, Infinity],
    [-8, 1 / 3, NaN],
  ];
  const formatReal = (x: number) =>
    Number.isFinite(x) ? x.toFixed(17) : x !== x ? "not_a_number()" : `${Math.sign(x)} * positive_infinity()`;

  test("on constants, data and parameters", async () => {
    const constants = cases.map(([base, exponent]) => `pow(${formatReal(base)}, ${formatReal(exponent)})`);
    const source = `data { int N; vector[N] x, y; } parameters { real a; } generated quantities {
      vector[N] folded = [${constants}]', precomputed = pow(x, y), varying = (x * a) .^ (y * a); }`;
    const expected = cases.map(([, , power]) => power);
    for (const model of await bindForms(source, { x: cases.map(([x]) => x), y: cases.map(([, y]) => y) }))
      expect([...model.constrain([1])]).toEqual([1, ...expected, ...expected, ...expected]);
  });

  test.each(["e", "e * (1 + square(a * x[i]))"])(
    "in a loop whose powers become logs, with the exponent %s",
    async (power) => {
      const source = `data { int N; vector[N] x; real e; } parameters { real a; }
      model { for (i in 1 : N) target += pow(x[i] / a, ${power}); }`;
      const x = createColumn(40, (i) => (i === 7 ? 2 : 1 / (i + 1)));
      for (const model of await bindForms(source, { x, e: Infinity }))
        expect([computeGradient(model, [2]).lp, model.logDensity([2])]).toEqual([1, 1]);
    },
  );
});
