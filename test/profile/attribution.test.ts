// One evaluation of the instrumented form. The clock counts sines and cosines, so each time is an exact operation count:
// sin(x) takes one second forward, and its derivative one second.
import { describe, expect, test } from "vitest";
import type { EntryName } from "../../src/abi/entries.js";
import type { Recording } from "../../src/runtime/profile/recorder.js";
import { bind } from "../stan.js";
import { installWorkClock, restoreClockAfterEach } from "./clock.js";

restoreClockAfterEach();

const N = 20;
const data = { N, x: Array.from({ length: N }, (_, k) => k + 1) };
const createSource = (blocks: string, functions = "") => `functions { ${functions} }
  data { int N; vector[N] x; }
  parameters { real<lower=0> a; vector[N] v; }
  ${blocks}`;

/** By name: forward seconds, reverse seconds, calls with derivatives, and calls without. */
const tabulateTimings = ({ timings }: Recording) =>
  Object.fromEntries(
    timings.map((t) => [t.name, [t.forwardSeconds, t.reverseSeconds, t.autodiffCalls, t.noAutodiffCalls]]),
  );

describe.each([
  { kernels: true, secondsPerRead: 0 },
  { kernels: false, secondsPerRead: 7 },
])("with kernels $kernels and markers that take $secondsPerRead seconds", ({ kernels, secondsPerRead }) => {
  async function recordEntry(source: string, entry: EntryName = "gradient") {
    installWorkClock(secondsPerRead);
    const model = await bind(source, data, { kernels });
    const q = Array.from({ length: model.dimension }, (_, k) => 0.1 * (k + 1));
    const instrumented = model.getInstrumentedModel!(entry)!;
    return instrumented.recordEvaluation({ entry, q, propto: true, jacobian: true, seed: 1 });
  }
  const recordModel = async (statements: string, functions?: string) =>
    tabulateTimings(await recordEntry(createSource(`model { ${statements} }`, functions)));

  test.each<[string, string, Record<string, number[]>]>([
    [
      "a value is charged to the block that assigns it, not to the one that uses it",
      `real s; profile("p") { s = sin(a); } profile("q") { target += square(s); }`,
      { p: [1, 1, 1, 0], q: [0, 0, 1, 0] },
    ],
    [
      "a value that is assigned outside a block is charged to none",
      `real s = sin(a); profile("p") { target += square(s); }`,
      { p: [0, 0, 1, 0] },
    ],
    [
      "an int that needs real arithmetic is charged to the block that assigns it",
      `int k; profile("p") { k = sin(a) > 0; } profile("q") { target += k * a; }`,
      { p: [1, 0, 1, 0], q: [0, 0, 1, 0] },
    ],
    [
      "an expression in two blocks is charged to both",
      `profile("p") { target += sin(a) + sin(v[1]); } profile("q") { target += sin(a) * sin(v[1]); }`,
      { p: [2, 2, 1, 0], q: [2, 2, 1, 0] },
    ],
    [
      "loops in two blocks are not fused",
      `vector[N] w; profile("p") { w = sin(v); } profile("q") { target += dot_self(w); }`,
      { p: [N, N, 1, 0], q: [0, 0, 1, 0] },
    ],
    [
      "loops on both sides of a block are not fused",
      `vector[N] w = sin(v); profile("p") { target += a; } profile("q") { target += dot_self(w); }`,
      { p: [0, 0, 1, 0], q: [0, 0, 1, 0] },
    ],
    [
      "the derivative of a loop that only adds to the target is forward time",
      `profile("p") { for (n in 1 : N) target += sin(v[n]); }`,
      { p: [2 * N, 0, 1, 0] },
    ],
    [
      "an invariant stays in a block in a loop",
      `for (n in 1 : N) profile("p") { target += x[n] * (sin(a) + sin(v[1])); }`,
      { p: [2 * N, 2 * N, N, 0] },
    ],
    [
      "a partial stays in a block in a recurrence",
      `real s = a; for (n in 1 : N) profile("p") { s = sin(s * v[n] + a); } target += s;`,
      { p: [N, N, N, 0] },
    ],
    [
      "the terms of a recurrence stay in their block",
      `real s = a; for (n in 1 : N) { s = 0.5 * s + v[n]; profile("p") { target += sin(s) + log(s); } }`,
      { p: [N, N, N, 0] },
    ],
    [
      "the weight of a sum stays outside the block that adds its terms",
      `real w = sin(a); real s = 0; profile("p") { for (n in 1 : N) s += square(v[n]); } target += w * s;`,
      { p: [0, 0, 1, 0] },
    ],
    [
      "work on data alone runs in the setup",
      `profile("p") { for (n in 1 : N) target += sin(x[n]) * v[n]; }`,
      { p: [0, 0, 1, 0] },
    ],
    [
      "a block includes its nested blocks",
      `profile("p") { target += sin(a); profile("q") { target += sin(v[1]); } target += sin(v[2]); }`,
      { p: [3, 3, 1, 0], q: [1, 1, 1, 0] },
    ],
    [
      "blocks of one name are summed",
      `profile("p") { target += sin(a); } target += sin(v[1]); profile("p") { target += sin(v[2]); }`,
      { p: [2, 2, 2, 0] },
    ],
    [
      "an empty block is counted, and one that is not reached is not",
      `profile("p") {} if (a < 0) profile("q") {}`,
      { p: [0, 0, 1, 0] },
    ],
    [
      "break ends a block",
      `for (n in 1 : N) { profile("p") { if (n == 4) break; target += sin(v[n]); } target += sin(2 * v[n]); }`,
      { p: [6, 0, 4, 0] },
    ],
    [
      "continue ends a block",
      `for (n in 1 : N) { profile("p") { if (n > 3) continue; target += sin(v[n]); } target += sin(2 * v[n]); }`,
      { p: [6, 0, N, 0] },
    ],
    [
      "reject ends every open block",
      `profile("p") { profile("q") { if (sin(a) > 0) reject("positive"); } } profile("r") { target += a; }`,
      { p: [1, 0, 1, 0], q: [1, 0, 1, 0] },
    ],
  ])("%s", async (_, statements, expected) => {
    expect(await recordModel(statements)).toEqual(expected);
  });

  test("return ends a block, which includes the returned value but not the arguments", async () => {
    const functions = `real f(real z) { profile("f") { if (z < 100) return sin(z); } return 0; }`;
    expect(await recordModel("target += sin(f(sin(a)));", functions)).toEqual({ f: [1, 1, 1, 0] });
  });

  test("a function of data alone is called without derivatives", async () => {
    const functions = `real f(real z) { profile("f") { return 2 * z; } }`;
    expect(await recordModel("target += f(a) * f(x[1]) * f(x[2]);", functions)).toEqual({ f: [0, 0, 1, 2] });
  });

  test("a recursive function has blocks in both sweeps", async () => {
    const functions = `real f(real z, int n) {
      if (n == 0) return z;
      real s;
      profile("f") { s = sin(z); }
      return f(s, n - 1);
    }`;
    expect(await recordModel(`profile("p") { target += f(a, 5); }`, functions)).toEqual({
      p: [5, 5, 1, 0],
      f: [5, 5, 5, 0],
    });
  });

  test("reduce_sum has one slice", async () => {
    const functions = `real f(array[] real y, int first, int last, real a) {
      profile("slice") { return sum(sin(a * to_vector(y))); }
    }`;
    const { slice, p } = await recordModel(
      `profile("p") { target += reduce_sum(f, to_array_1d(x), 1, a); }`,
      functions,
    );
    expect([slice[0] + slice[1], slice[2], slice[3]]).toEqual([2 * N, 1, 0]);
    expect(p).toEqual(slice);
  });

  test("the callback of a solver is timed within the block that calls the solver", async () => {
    const functions = `vector f(real t, vector y, real a) { profile("f") { return [sin(a * y[1])]'; } }`;
    const { f, p } = await recordModel(`profile("p") { target += ode_rk45(f, [1]', 0, {1.0}, a)[1, 1]; }`, functions);
    expect(f[2]).toBeGreaterThan(6);
    expect([f[0], f[3]]).toEqual([f[2], 0]);
    expect([p[0] + p[1], p[2]]).toEqual([f[0] + f[1], 1]);
  });

  test("a right-hand side with a discontinuity may have a block", async () => {
    const functions = `vector f(real t, vector y, real a) { profile("f") { return [y[1] > 1.2 ? sin(a) : a]'; } }`;
    const { f, p } = await recordModel(`profile("p") { target += ode_rk45(f, [1]', 0, {1.0}, a)[1, 1]; }`, functions);
    expect(f[0]).toBeGreaterThan(0);
    expect(f[2]).toBeGreaterThan(f[0]);
    expect([p[0] + p[1], p[2]]).toEqual([f[0] + f[1], 1]);
  });

  // In WebAssembly the error is a trap, which ends the evaluation.
  test.skipIf(kernels)("an error that quadrature catches does not leave a block open", async () => {
    const functions = `real f(real z, real zc, array[] real a, data array[] real xr, data array[] int xi) {
      profile("f") { return exp(normal_lpdf(1 | 0, exp(z)) + normal_lpdf(z | a[1], 1)); }
    }`;
    const statements = `target += integrate_1d(f, negative_infinity(), positive_infinity(), {a}, {1.0}, {1});
      profile("p") { target += sin(a); }`;
    const recording = await recordEntry(createSource(`model { ${statements} }`, functions));
    expect(recording.reenteredBlock).toBeUndefined();
    expect(tabulateTimings(recording).p).toEqual([1, 1, 1, 0]);
  });

  test.each([
    ["gradient", { t: [1, 1, 1, 0], m: [1, 1, 1, 0] }],
    ["logDensity", { t: [1, 0, 0, 1], m: [1, 0, 0, 1] }],
    ["constrain", { t: [1, 0, 0, 1] }],
    ["generate", { t: [1, 0, 0, 1], g: [N, 0, 0, 1] }],
  ] as const)("%s has the blocks of the program blocks that it runs", async (entry, expected) => {
    const source = createSource(`transformed parameters { real s; profile("t") { s = sin(a); } }
      model { profile("m") { target += sin(s); } }
      generated quantities { vector[N] w; profile("g") { w = sin(v); } }`);
    expect(tabulateTimings(await recordEntry(source, entry))).toEqual(expected);
  });

  test("transformed data is recorded once, although its heap grows", async () => {
    installWorkClock(secondsPerRead);
    const source = `data { int N; vector[N] x; }
      transformed data { vector[N] w; profile("d") { w = sin(x); } vector[1000000] large = rep_vector(w[1], 1000000); }
      parameters { real a; } model { a ~ normal(sum(w), large[N]); }`;
    const instrumented = (await bind(source, data, { kernels })).getInstrumentedModel!("gradient")!;
    expect(tabulateTimings(instrumented.bindRecording)).toEqual({ d: [N, 0, 0, 1] });
    expect(instrumented.hasEntry("gradient")).toBe(false);
  });
});
