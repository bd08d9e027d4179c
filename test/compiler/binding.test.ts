// The work that `compile` defers until `bind`, or later.
import { expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { bind, compileForAnyData, expectClose, computeGradient } from "../stan.js";

const MIXTURE = `data { int K; int N; vector[N] y; int prior_only; }
parameters { vector[K] mu; }
model { mu ~ std_normal(); if (!prior_only) for (n in 1 : N) target += log_sum_exp(-square(y[n] - mu)); }`;

test("one program binds to any sizes and flags, in any order", async () => {
  const [program, general] = [await compile(MIXTURE), compileForAnyData(MIXTURE)];
  for (const [K, N, prior_only] of [
    [2, 30, 0],
    [3, 30, 0],
    [2, 30, 1],
    [13, 2, 0],
    [2, 0, 0],
    [2, 31, 0],
  ]) {
    const data = { K, N, prior_only, y: Array.from({ length: N }, (_, k) => Math.sin(k)) };
    const q = Array.from({ length: K }, (_, k) => k / 3);
    const [specialized, unspecialized] = [program, general].map((each) => computeGradient(each.bind(data), q));
    expectClose([specialized.lp, ...specialized.gradient], [unspecialized.lp, ...unspecialized.gradient], 1e-13);
  }
});

test("generated code does not grow with the data", async () => {
  const program = await compile(MIXTURE);
  const getCode = (N: number) => program.bind({ K: 3, N, prior_only: 0, y: Array(N).fill(1) }).serialized.code;
  expect(getCode(100_000)).toBe(getCode(100));
});

test("logDensity sees the same transformed data, and does not print them again", async () => {
  const lines: string[] = [];
  const source =
    'transformed data { real r = normal_rng(0, 1); print("bound"); } parameters { real x; } model { print(x); x ~ normal(r, 1); }';
  const model = (await compile(source)).bind({}, { seed: 7, print: (line) => lines.push(line) });
  expect(model.logDensity([1])).toBe(computeGradient(model, [1]).lp);
  expect(lines).toEqual(["bound", "1", "1"]);
});

test("generated quantities with no variables still run", async () => {
  const model = await bind('parameters { real x; } generated quantities { if (x > 1) reject("large"); }');
  expect(() => model.constrain([2])).toThrow("large (line 1)");
});

test("locateNonFiniteTarget returns the first statement that makes the target non-finite", async () => {
  const model = await bind(`parameters { real x; } model {
    x ~ std_normal();
    for (k in 1 : 2) target += log(k + x);
    x ~ uniform(-5, 0);
  }`);
  expect([[-0.5], [1], [-1], [-3]].map((q) => model.locateNonFiniteTarget!(q))).toEqual([
    undefined,
    "line 4",
    "line 3",
    "line 3",
  ]);
});

test("a ragged loop behind a flag that is off reads no counts", async () => {
  const source = `data { int N; int on; array[on ? N : 0] int count; array[N] int other; } parameters { real a; }
    model { a ~ std_normal(); if (on) for (n in 1 : N) for (t in 1 : count[n]) target += -exp(a * t); }`;
  const data = { N: 5000, on: 0, count: [], other: Array(5000).fill(2e9) };
  expect(computeGradient(compileForAnyData(source).bind(data), [1]).lp).toBe(-0.5);
  const activeData = { ...data, on: 1, count: Array(5000).fill(1) };
  const outOfRangeModel = compileForAnyData(source.replace("count[n]", "count[n + 1]")).bind(activeData);
  expect(() => computeGradient(outOfRangeModel, [1])).toThrow(/5001/);
});
