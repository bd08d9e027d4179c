import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { bind, computeGradient, expectClose, expectConsistent } from "../stan.js";
import { createData, createProgram, listComplexCalls } from "./programs.js";
import { generateOutputs, runModelBlock } from "./support.js";

const { points, values } = JSON.parse(readFileSync(new URL("fixtures/edges.json", import.meta.url), "utf8"));

test.each(Object.keys(values))("%s agrees with C99 on its cuts and at extremes", async (name) => {
  const results = await generateOutputs(
    `array[N] complex w; for (n in 1 : N) w[n] = ${name}(z[n]);`,
    "int N; array[N] complex z;",
    { N: points.length, z: points },
  );
  values[name].forEach((expected: number[] | null, n: number) => {
    if (!expected) return;
    const error = Math.hypot(results[2 * n] - expected[0], results[2 * n + 1] - expected[1]);
    expect(error, `at ${points[n]}: ${results.slice(2 * n, 2 * n + 2)}`).toBeLessThanOrEqual(
      4e-15 * Math.hypot(...expected),
    );
  });
});

test("arithmetic gives a zero imaginary part the sign that it has in CmdStan", async () => {
  const sides = { "1 - p": 1, "-p": -1, "-p + 1": -1, "x * p": -1, "p * p - 100": 1, "x / p": 1, "conj(p) * x": 1 };
  const roots = Object.keys(sides).map((text) => `get_imag(sqrt(${text}))`);
  const results = await generateOutputs(`row_vector[7] y = [${roots}];`, "complex p; real x;", { p: [5, 0], x: -2 });
  expect(results.map(Math.sign)).toEqual(Object.values(sides));
});

test.each([
  ["big / big", 1, 0],
  ["abs(big) / 1e300", 5, 0],
  ["abs(1 / big) * 1e300", 0.2, 0],
  ["abs(to_complex(positive_infinity(), not_a_number()))", Infinity, 0],
  ["1 / zero", Infinity, NaN],
  ["log(zero)", -Infinity, 0],
  ["exp(log(zero))", 0, 0],
  ["exp(1000 + zero)", Infinity, 0],
  ["zero ^ (2.5 + 1i)", 0, 0],
  ["zero ^ zero", 1, 0],
  ["(1i + zero) ^ 2", -1, 0],
  ["proj(to_complex(1, negative_infinity()))", Infinity, 0],
  ["polar(-1, 2)", NaN, 0],
  ["prod(rep_vector(big, 0))", 1, 0],
  ["dot_product(rep_vector(big, 0), rep_vector(big, 0))", 0, 0],
])("%s is (%d, %d)", async (text, re, im) => {
  const data = { big: [3e300, 4e300], zero: [0, 0] };
  expectClose(await generateOutputs(`complex w = ${text};`, "complex big, zero;", data), [re, im], 1e-15);
});

test("powers have their derivatives at zero", async () => {
  const model = await bind(
    "data { real one, more; } parameters { complex z; } model { target += get_real(z ^ 2 + 3 * z ^ one + z ^ more); }",
    { one: 1, more: 2.5 },
  );
  expect(computeGradient(model, [0, 0])).toEqual({ lp: 0, gradient: [3, 0] });
});

test("derivatives are correct on the axes, where formulas change branch", async () => {
  const terms = "sqrt(z) + asin(z) + atan(z) + tanh(z) + exp(z) + 1 / z + (1 - z) * z + acos(z) + z ^ z + abs(z)";
  const source = `parameters { complex z; } model { complex w = ${terms}; target += get_real(w) + 2 * get_imag(w); }`;
  for (const q of [
    [0.6, 0],
    [0, 0.6],
    [0.6, 0.6],
  ])
    await expectConsistent(source, {}, q);
});

test("long chains of container operations compile, and agree with and without kernels", async () => {
  const chain = Array.from({ length: 30 }).reduce((text) => `(${text} .* z ./ (z + 3) - z)`, "z");
  await expectConsistent(
    `data { int N; } parameters { complex_vector[N] z; } model { target += abs(${chain}); }`,
    { N: 5 },
    Array.from({ length: 10 }, (_, k) => Math.sin(k * k + 1)),
  );
}, 30_000);

test.each(["dims", "to_matrix", "to_vector_array", "to_row_vector_array"])(
  "Stan 2.40's %s is differentiable",
  async (name) => {
    const calls = listComplexCalls(name, true);
    const data = createData({ name, calls });
    await expectConsistent(createProgram([{ name, calls }]), data, [0.1, -0.2, 0.3, 0.5]);
  },
  30_000,
);

test.each([
  [
    "sum(rep_vector(1i, 2) .* rep_vector(1i, 3))",
    /elt_multiply: the size of argument 2 is 3, but that of argument 1 is 2/,
  ],
  ["sum(to_complex([x, x], [x]))", /to_complex: the size of argument 2 is 1/],
  ["sum(rep_matrix(1i, 2, 3) * rep_vector(1i, 2))", /multiply: the number of columns of the left side is 3/],
  ["dot_product([1i, 2], [1i])", /dot_product: the size of argument 2 is 1/],
  ["sum([1i, 2] / rep_matrix(1i, 2, 3))", /has 2 rows and 3 columns, but must be square/],
  ["sum([1i, 2] / rep_matrix(1i, 3, 3))", /the number of columns of the left side is 2, but/],
])("%s is an error", async (text, message) => {
  await expect(runModelBlock(`target += get_real(${text});`)).rejects.toThrow(message);
});
