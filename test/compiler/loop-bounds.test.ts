import { describe, expect, test } from "vitest";
import { isInvariantBound } from "../../src/checker/loop-invariance.js";
import { compile } from "../../src/platform/node/compile.js";
import { createModelSource, checkValidProgram } from "../checker/support.js";
import { bind, expectConsistent, computeGradient, computeOutputs } from "../stan.js";

const functions = `
  int get_first(array[] int a) { return a[1]; }
  int echo(int k) { print(k); return k; }
  int call_echo(int k) { return echo(k); }
  int penalize_lp(real a) { target += a; return 2; }`;

/** The final value of `total`, which must be the same with and without optimisation. */
async function computeTotal(statements: string) {
  const source = `functions { ${functions} } generated quantities { real total = 0; { ${statements} } }`;
  const { total } = computeOutputs(await bind(source));
  expect(computeOutputs(await bind(source, {}, { optimise: false })).total).toBe(total);
  return total;
}

describe("the upper bound is evaluated before every iteration", () => {
  test.each([
    ["int n = 2; for (i in 1:n) { n = 4; total += i; }", 10],
    ["int n = 9; for (i in 1:n) { n -= 2; total += i; }", 6],
    ["int n = 2; for (i in n:n + 1) { n = 3; total += i; }", 9],
    ["array[2] int a = {2, 0}; for (i in 1:get_first(a)) { a[1] = 3; total += i; }", 6],
    ["int n = 1; int m; for (i in 1:n) { (m, n) = (0, 3); total += i; }", 6],
    ["int n = 1; vector[4] v; for (i in 1:size(v[1:n])) { n = 4; total += i; }", 10],
    ["int n = 1; for (i in 1:n) { n += 1; if (i == 2) continue; if (i == 4) break; total += i; }", 4],
    ["int n = 3; for (i in 1:n) for (j in 1:n) { n = 2; total += 1; }", 4],
  ])("%s gives %d", async (statements, expected) => {
    expect(await computeTotal(statements)).toBe(expected);
  });

  test("with its side effects, and not after a break", async () => {
    const lines: string[] = [];
    const loops = "for (i in echo(1):call_echo(2)) print(-i); for (i in 1:echo(5)) break;";
    const program = await compile(`functions { ${functions} } transformed data { ${loops} }`);
    program.bind({}, { print: (line) => lines.push(line) });
    expect(lines).toEqual(["1", "2", "-1", "2", "-2", "2", "5"]);
  });

  test("with its increments of the target", async () => {
    const source = `functions { ${functions} } parameters { real a; } model { for (i in 1:penalize_lp(a)) ; }`;
    expect(computeGradient(await bind(source), [2])).toEqual({ lp: 6, gradient: [3] });
  });

  test("with a new random number each time", async () => {
    expect(await computeTotal("for (i in 1:discrete_range_rng(1, 9)) total += 1;")).toBe(
      await computeTotal("while (total + 1 <= discrete_range_rng(1, 9)) total += 1;"),
    );
  });

  test("in the gradient", async () => {
    const source = `parameters { real a; }
      model { real x = a; for (i in 1:(x < 2 ? 9 : 0)) x *= 1 + exp(a); target += x; }`;
    const bound = await expectConsistent(source, {}, [0.3]);
    expect(bound.logDensity([0.3])).toBeCloseTo(0.3 * (1 + Math.exp(0.3)) ** 3, 13);
  });
});

test.each([
  ["n", true],
  ["get_first(ns)", true],
  ["size(w) - 1", true],
  ["rows(w[2:n])", true],
  ["cols(w' * 2)", true],
  ["dims(w)[1]", true],
  ["k", false],
  ["rows(head(w, k))", false],
  ["w[1] > 0", false],
  ["size(csr_extract_w(to_matrix(w)))", false],
  ["target() > 0", false],
])("a loop to %s that assigns w and k is counted: %s", (bound, expected) => {
  const source = createModelSource(`vector[2] w; int k; for (i in 1:${bound}) { w[i] = p; k = 1; }`, functions);
  const { to, body } = checkValidProgram(source).blocks.model.at(-1);
  expect(isInvariantBound(to, body)).toBe(expected);
});

test.each([
  ["vector[2] v = [1, 2]'; for (e in v) { v[2] = 10; total += e; }", 11],
  ["vector[2] v = [1, 2]'; for (e in (v)) { v = [20, 10]'; total += e; }", 11],
  ["matrix[1, 2] m = [[1, 2]]; for (e in m) { m[1, 2] = 10; total += e; }", 11],
  ["vector[2] v = [1, 2]'; for (e in v[:]) { v[2] = 10; total += e; }", 3],
  ["vector[2] v = [1, 2]'; for (e in v') { v[2] = 10; total += e; }", 3],
  ["vector[2] v = [1, 2]'; for (e in to_array_1d(v)) { v[2] = 10; total += e; }", 3],
  ["tuple(array[2] int, int) t = ({1, 2}, 0); for (e in t.1) { t.1[2] = 10; total += e; }", 3],
])("a foreach copies an expression but not a variable: %s gives %d", async (statements, expected) => {
  expect(await computeTotal(statements)).toBe(expected);
});
