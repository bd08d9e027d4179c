// Loop collapsing and copy coalescing, against the reference form.
import { expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { computeGradient, expectClose } from "../stan.js";

const SIZE = 14;
const createSource = (body: string) => `data { int N; array[N] real x; } parameters { matrix[N, N] a; real<lower=0> s; }
model { matrix[N, N] b; matrix[N, N] c; ${body} }`;
const data = { x: Array.from({ length: SIZE }, (_, k) => k / 3) };
const q = Array.from({ length: SIZE * SIZE + 1 }, (_, k) => Math.sin(k * k) / 4);

test.each([
  "b = a * a; c = b; target += sum(c * a) + sum(b .* a);",
  "b = a * a; c = b; c[2, 3] = s; target += sum(c * b);",
  "b = a * a; c = b; b[2, 3] = s; target += sum(c * b);",
  "b = a * a; b[1, 1] += s; target += sum(b * b);",
  "b = gp_exp_quad_cov(x, s, 1); for (n in 1:N) b[n, n] += 1; c = cholesky_decompose(b); c[3, 1] *= s; target += sum(c * a);",
  "b = add_diag(a, s); c = b; c[1, 2] = 0; target += sum(c * a) + sum(b * a);",
  "b = a; for (k in 1:N) { c = b * a; b = c; } target += sum(b);",
  "b = rep_matrix(1, N, N); target += sum(b * a); b = add_diag(a, s); target += sum(b * a);",
  "for (j in 1:N) for (i in 1:N) b[i, j] = a[j, i] * s; target += sum(b * a);",
  "for (j in 1:N) for (i in 1:N) b[i, j] = a[i, j] * j; target += sum(b * a);",
  "b = a; for (j in (N + 3):N) for (i in (N + 3):N) b[i, j] = 0; target += sum(b * a);",
])("%s", async (body) => {
  const programs = [await compile(createSource(body)), await compile(createSource(body), { optimise: false })];
  const [actual, expected] = programs.map((program) => computeGradient(program.bind(data), q));
  expectClose([actual.lp, ...actual.gradient], [expected.lp, ...expected.gradient], 1e-11);
});

test("an assigned product is not copied", async () => {
  const source = createSource("b = a * a; target += sum(b * a);");
  const programs = [await compile(source), await compile(source, { disabledPasses: ["coalesce-copies"] })];
  const [coalescedCost, copyingCost] = programs.map((program) => {
    const model = program.bind(data);
    computeGradient(model, q);
    return model.gradientCost;
  });
  expect(copyingCost - coalescedCost).toBeGreaterThanOrEqual(SIZE * SIZE);
});

test("a check in a collapsed nest names the row and the column", async () => {
  const program = await compile(`data { int N; } parameters { matrix[N, N] a; }
transformed parameters { matrix<upper=1>[N, N] b = a * a; }`);
  const a = Array(SIZE * SIZE)
    .fill(0)
    .with(2, 2)
    .with(SIZE * 4, 3);
  expect(() => computeGradient(program.bind({ N: SIZE }), a)).toThrow(/b\[3, ?5\] is 6/);
});
