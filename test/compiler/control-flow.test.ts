import { describe, expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { bind, expectClose, expectConsistent, computeGradient, computeOutputs } from "../stan.js";

const createSource = (model: string, functions = "") =>
  `functions { ${functions} } data { int N; } parameters { real a; vector[N] v; } model { ${model} }`;
const q = [0.3, 0.5, -0.7, 1.1];

describe("reverse mode", () => {
  test.each([
    ["an element computed from itself", "vector[N] x = v; for (i in 1:N) x[i] = x[i] * a; target += sum(sin(x));"],
    ["a recurrence", "vector[N] x = v; for (i in 2:N) x[i] = tanh(x[i - 1] * a) + x[i]; target += x;"],
    ["overlapping slices", "vector[N] x = v; x[2:N] = x[1:N - 1] * a; target += x .* v;"],
    ["a read before a later overwrite", "vector[N] x = v * a; x ~ normal(0, 1); x[2] = a; target += x[2] * x[1];"],
    ["a while loop on a parameter", "real x = a; while (x < 5) x = x * (1.5 + square(v[1])); target += x;"],
    ["break and continue", "for (x in v) { if (x < 0) continue; if (x > 1) break; target += x * a; }"],
    ["a loop of no iterations", "for (i in 1:N - 3) target += log(-exp(a)) * v[N + 5]; target += a * a;"],
    ["an unused branch that is NaN", "target += a > 0 ? sqrt(a) : sqrt(-a);"],
    ["an unused value with an infinite derivative", "real x = cbrt(0 * a); target += a > 5 ? x : a * v[1];"],
    ["a read of the target", "target += a * v; target += sin(target()) * a;"],
  ])("%s", async (_, model) => void (await expectConsistent(createSource(model), { N: 3 }, q)));

  test("with repeated indices, the last assignment gets the adjoint", async () => {
    const model = await bind(createSource("vector[2] x; x[{1, 2, 1}] = v; target += 2 * x[1] + 3 * x[2];"), { N: 3 });
    expect(computeGradient(model, q).gradient).toEqual([0, 0, 3, 2]);
  });

  test("recursion with containers of changing size", async () => {
    const shrink = `vector shrink(vector x) {
      if (rows(x) == 1) return x;
      return shrink(x[2:] .* sin(x[:rows(x) - 1]));
    }`;
    await expectConsistent(createSource("target += a * shrink(v);", shrink), { N: 3 }, q);
  });

  test("deep recursion, and a long filled vector, take linear time and memory", async () => {
    const depth = "real down(int n, real x) { return n == 0 ? x : x + down(n - 1, x); }";
    const model = await bind(
      createSource(
        "vector[3000000] x; x[1] = a; for (i in 2:3000000) x[i] = x[i - 1] * 1 + a; target += x[3000000] + down(2000, v[1]);",
        depth,
      ),
      { N: 1 },
    );
    expectClose(computeGradient(model, [1, 1]).gradient, [3000000, 2001], 1e-12);
  });

  test("a function too large to inline", async () => {
    const levels = Array.from(
      { length: 14 },
      (_, k) => `real f${k + 1}(real x) { return 0.5 * (f${k}(x) + f${k}(0.9 * x)); }`,
    );
    await expectConsistent(
      createSource("target += f14(a) * v[1];", `real f0(real x) { return sin(x); } ${levels.join(" ")}`),
      { N: 3 },
      q,
    );
  });
});

describe("semantics", () => {
  const computeGenerated = async (block: string, functions = "") =>
    computeOutputs(await bind(`functions { ${functions} } generated quantities { ${block} }`));

  test("ints have 32 bits, and their division truncates", async () => {
    for (const kernels of [true, false]) {
      const source =
        "data { int big; int m; } generated quantities { int k = m + poisson_rng(1e-30); int a = big + k; int b = big * k * big; int c = -7 %/% k; int d = -7 % k; }";
      expect(computeOutputs(await bind(source, { big: 2147483647, m: 2 }, { kernels }))).toEqual({
        k: 2,
        a: -2147483647,
        b: 2,
        c: -3,
        d: -1,
      });
    }
  });

  test("what is never assigned is NaN", async () => {
    expect(await computeGenerated("vector[2] x; x[1] = 1; real y;")).toEqual({ "x.1": 1, "x.2": NaN, y: NaN });
  });

  test("a range that ends before it starts is empty, whatever its ends", async () => {
    expect(await computeGenerated("int n = size([1, 2][9:4]);")).toEqual({ n: 0 });
  });

  test("a loop over a matrix is in row-major order", async () => {
    expect(await computeGenerated("real digits = 0; for (x in [[1, 2], [3, 4]]) digits = 10 * digits + x;")).toEqual({
      digits: 1234,
    });
  });

  test("&& and || short-circuit", async () => {
    expect(await computeGenerated("array[1] int x = {1}; int a = 0 && x[2]; int b = 1 || x[2];")).toMatchObject({
      a: 0,
      b: 1,
    });
  });

  test("columns run first index fastest, with tuples and complex values named as in CmdStan", async () => {
    const row = await computeGenerated(
      "array[2] vector[2] x = {[1, 2]', [3, 4]'}; array[2] tuple(int, complex) t = {(5, 6i), (7, 8)};",
    );
    expect(Object.entries(row).join(" ")).toBe(
      "x.1.1,1 x.2.1,3 x.1.2,2 x.2.2,4 t.1:1,5 t.1:2.real,0 t.1:2.imag,6 t.2:1,7 t.2:2.real,8 t.2:2.imag,0",
    );
  });

  test("print writes containers as Stan does, once, even when the heap has to grow", async () => {
    const lines: string[] = [];

    const program = await compile(`transformed data { print("data"); }
      generated quantities { real s; print("m = ", [[1, 2], [3, 1.0 / 3]], " ", (1, {2i})); { vector[9000000] x = rep_vector(normal_rng(0, 1), 9000000); x[2] = 1; s = x[poisson_rng(1) + 1]; } }`);
    program.bind({}, { print: (line) => lines.push(line) }).constrain([]);
    expect(lines).toEqual(["data", "m = [[1,2],[3,0.333333]] (1,[(0,2)])"]);
  });
});

describe("constants in lp__", () => {
  const computeDroppedConstant = async (model: string, functions = "") => {
    const bound = await bind(
      `functions { ${functions} } transformed data { real s = 2; } parameters { real a; } model { ${model} }`,
    );
    return bound.logDensity([0.5], { propto: false }) - computeGradient(bound, [0.5]).lp;
  };
  const [halfLogTwoPi, logTwo] = [0.5 * Math.log(2 * Math.PI), Math.LN2];

  test("are identified by declared type, not by data flow", async () => {
    expect(await computeDroppedConstant("a ~ normal(0, s);")).toBeCloseTo(-halfLogTwoPi - logTwo, 14);
    expect(await computeDroppedConstant("real local = s; a ~ normal(0, local);")).toBeCloseTo(-halfLogTwoPi, 14);
    expect(await computeDroppedConstant("target += normal_lpdf(a | 0, s);")).toBe(0);
  });

  test("are dropped inside a user's density only when that is called unnormalised", async () => {
    const userDensity = "real mine_lpdf(real y, real s) { return normal_lupdf(y | 0, s); }";
    expect(await computeDroppedConstant("a ~ mine(s);", userDensity)).toBeCloseTo(-halfLogTwoPi - logTwo, 14);
    expect(await computeDroppedConstant("target += mine_lpdf(a | s);", userDensity)).toBe(0);
  });
});

test("outputs keep their values beside random draws and recurrences", async () => {
  await expectConsistent(
    `data { int N; array[N] int g; } parameters { real mu; } model { mu ~ std_normal(); }
    generated quantities {
      vector[N] log_lik, y_rep, twice, walk;
      vector[3] last;
      real level = mu;
      for (n in 1 : N) {
        log_lik[n] = student_t_lpdf(n | 4, mu * n, exp(mu));
        y_rep[n] = exp(normal_rng(mu, 1));
        twice[n] = sin(y_rep[n] + mu);
        if (g[n] > 1) twice[n] = cos(level);
        last[g[n]] = log1p_exp(level);
        level = 0.5 * level + uniform_rng(0, 1);
        walk[n] = exp(-level);
      }
    }`,
    { N: 141, g: Array.from({ length: 141 }, (_, n) => 1 + (((n * n) >> 2) % 3)) },
    [0.3],
  );
});
