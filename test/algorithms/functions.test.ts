import { describe, expect, test } from "vitest";
import { compileFunctions, compileFunctionsFile } from "../../src/platform/node/functions.js";
import { DataError, ProgramError, Rejection } from "../../src/support/errors.js";
import { createScratchDirectory } from "../scratch.js";
import { expectClose } from "../stan.js";

const SOURCE = `functions {
  real softplus(real x) { return log1p_exp(x); }
  int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
  matrix outer(vector a, row_vector b) { return a * b; }
  array[] matrix flipped(array[] matrix ms) {
    int n = size(ms);
    array[n] matrix[n > 0 ? cols(ms[1]) : 0, n > 0 ? rows(ms[1]) : 0] out;
    for (k in 1:n) out[k] = ms[k]';
    return out;
  }
  complex_vector turned(complex_vector z, complex by) { return z * by; }
  tuple(int, array[] tuple(real, vector)) scaled(array[] tuple(real, vector) items) {
    array[2] tuple(real, vector[2]) out;
    for (k in 1:2) out[k] = (-items[k].1, items[k].1 * items[k].2);
    return (2, out);
  }
  real half(int x) { return x %/% 2; }
  real half(real x) { return x / 2; }
  int length(vector x) { return 1; }
  int length(row_vector x) { return 2; }
  real wide_lpdf(real y, real mu) { return normal_lupdf(y | mu, 2); }
  real jitter_rng(real x) { return normal_rng(x, 1); }
  void prior_lp(real x) { x ~ std_normal(); }
  real positive_jacobian(real x) { jacobian += x; return exp(x); }
  real checked(vector x, int k) { print("at ", k); if (x[k] < 0) reject("negative: ", x[k]); return x[k]; }
  real large(int n) { print("once"); vector[n] x = sort_asc(rep_vector(1, n)); return sum(x); }
  vector decay(real t, vector y, real rate) { return -rate * y; }
  real remaining(real rate) { return ode_rk45(decay, [1]', 0, {1.0}, rate)[1, 1]; }
}
data { int N; }`;

describe("a program's functions", async () => {
  const lines: string[] = [];
  const f: any = await compileFunctions(SOURCE, { print: (line) => lines.push(line) });

  test("take and return every type", () => {
    expect(f.softplus(0)).toBeCloseTo(Math.LN2, 15);
    expect(f.fibonacci(20)).toBe(6765);
    expect(f.outer(Float64Array.of(1, 2), [3, 4, 5])).toEqual([
      [3, 4, 5],
      [6, 8, 10],
    ]);
    expect(f.flipped([[[1, 2, 3]], [[4, 5, 6]]])).toEqual([
      [[1], [2], [3]],
      [[4], [5], [6]],
    ]);
    expect(f.flipped([])).toEqual([]);
    expect(
      f.turned(
        [
          [1, 2],
          [3, 4],
        ],
        [0, 1],
      ),
    ).toEqual([
      [-2, 1],
      [-4, 3],
    ]);
    expect(
      f.scaled([
        { 1: 2, 2: [1, 3] },
        { 1: 3, 2: [5, 7] },
      ]),
    ).toEqual({
      1: 2,
      2: [
        { 1: -2, 2: [2, 6] },
        { 1: -3, 2: [15, 21] },
      ],
    });
    expectClose([f.remaining(2)], [Math.exp(-2)], 1e-5);
  });

  test("choose an overload as Stan would, or by signature", () => {
    expect([f.half(3), f.half(3.5), f["half(real)"](3)]).toEqual([1, 1.75, 1.5]);
    expect(() => f.length([1])).toThrow('functions["length(vector)"]');
    expect(f["length(row_vector)"]([1])).toBe(2);
  });

  test("keep a density's constants, and accumulate the target", () => {
    expect(f.wide_lpdf(1, 1)).toBeCloseTo(-0.5 * Math.log(8 * Math.PI), 14);
    expect(f.prior_lp(2)).toBeUndefined();
    expect(f.positive_jacobian(3)).toBeCloseTo(Math.exp(3), 12);
    expect(f.target()).toBeCloseTo(-2 - 0.5 * Math.log(2 * Math.PI) + 3, 14);
  });

  test("draw new random numbers in each call, determined by the seed", async () => {
    const drawTwice = async (seed) => {
      const { jitter_rng } = await compileFunctions(SOURCE, { seed });
      return [jitter_rng(0), jitter_rng(0)];
    };
    const first = await drawTwice(1);
    expect(first[0]).not.toBe(first[1]);
    expect(await drawTwice(1)).toEqual(first);
    expect(await drawTwice(2)).not.toEqual(first);
  });

  test("fail with the source location, print once, and stay usable", () => {
    expect(() => f.checked([-1], 1)).toThrow(Rejection);
    expect(() => f.checked([-1], 2)).toThrow(ProgramError);
    expect(() => f.checked([1, -2], 2)).toThrow("negative: -2 (line 25)");
    expect(f.large(600_000)).toBe(600_000);
    expect(lines).toEqual(["at 1", "at 2", "at 2", "once"]);
  });

  test("refuse arguments that do not match", () => {
    for (const args of [[], [1.5], ["2"], [[1]], [1, 2], [undefined]])
      expect(() => f.fibonacci(...args)).toThrow("do not match fibonacci(int)");
    expect(() => f.fibonacci(2 ** 31)).toThrow(DataError);
    expect(() => f.flipped([[[1, 2], [3]]])).toThrow("In the call of flipped, ms[1, 2] is a list of 1");
  });
});

test("functions come from a file and its includes", async () => {
  const { directory, write } = createScratchDirectory();
  write("twice.stanfunctions", "real twice(real x) { return 2 * x; }");
  write("model.stan", "functions {\n#include twice.stanfunctions\n}");
  for (const name of ["model.stan", "twice.stanfunctions"])
    expect((await compileFunctionsFile(`${directory}/${name}`)).twice(4)).toBe(8);
});
