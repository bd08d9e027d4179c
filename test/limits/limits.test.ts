import { expect, test } from "vitest";
import { check } from "../../src/compiler/check.js";
import { formatSource } from "../../src/format/index.js";
import { CompileError } from "../../src/parser/format-diagnostic.js";
import { check as checkWithFiles, readInclude } from "../../src/platform/node/check.js";
import { createScratchDirectory } from "../scratch.js";
import { bind, computeFiniteDifferences, computeGradient, expectClose } from "../stan.js";
import { BRACKETED_PROGRAMS, DEEP_PROGRAMS, LONG_PROGRAMS } from "./program-generators.js";

const { write } = createScratchDirectory();

async function expectRuns(source: string) {
  const model = await bind(source, { N: 1 });
  const q = Array(model.dimension).fill(0.3);
  expectClose(computeGradient(model, q).gradient, computeFiniteDifferences(model, q, 1e-6), 1e-5);
}

test.each([
  ["sum", 990],
  ["or-chain", 990],
  ["negations", 990],
  ["else-ifs", 250],
  ["conditionals", 250],
  ["early returns", 250],
  ["call chain", 250],
  ["unbraced ifs", 200],
  ["inner conditionals", 200],
])("%s: %d deep runs, and a much greater depth is an error", async (shape, depth) => {
  await expectRuns(DEEP_PROGRAMS[shape](depth));
  const compileError = await bind(DEEP_PROGRAMS[shape](shape === "call chain" ? 1990 : 8000)).catch((error) => error);
  expect(compileError).toBeInstanceOf(CompileError);
  expect(compileError.diagnostics).toMatchObject([{ code: "too-deep" }]);
});

test.each(["parentheses", "calls", "blocks", "loops"])("%s nest 195 deep, but not 201", async (shape) => {
  await expectRuns(BRACKETED_PROGRAMS[shape](195));
  expect(check(BRACKETED_PROGRAMS[shape](201))).toMatchObject([{ code: "too-deep", message: /200/ }]);
});

test.each(["sum", "negations", "powers", "conditionals", "else-ifs", "unbraced ifs", "inner conditionals"])(
  "%s that overflow the stack are a diagnostic, from the formatter too",
  async (shape) => {
    const source = DEEP_PROGRAMS[shape](12_000);
    expect(check(source)).toMatchObject([{ code: "too-deep" }]);
    await expect(formatSource(source)).rejects.toThrow(/\[too-deep\]/);
  },
);

test.each([
  ["1,000,000 characters", " ".repeat(1_000_001)],
  ["200,000 names, numbers and symbols", LONG_PROGRAMS.literal(100_000)],
  ["2,000 functions", LONG_PROGRAMS.functions(2001)],
  ["1,000 elements in one tuple", LONG_PROGRAMS.tuple(1001)],
])("at most %s", (limit, source) => {
  expect(check(source)).toMatchObject([{ code: "too-large", message: expect.stringContaining(limit) }]);
});

test("too many early returns are a checker error", () => {
  expect(check(DEEP_PROGRAMS["early returns"](1001))).toMatchObject([{ code: "too-deep", message: /one block/ }]);
});

test("an include counts each time that it is included", () => {
  const source = "#include a\n".repeat(30);
  expect(check(source, { readFile: () => " ".repeat(100_000) })[0].message).toContain("characters");
  expect(check(source, { readFile: () => ";".repeat(10_000) })[0].message).toContain("symbols");
});

test("an include that is too large is not read", () => {
  const path = write("large.stan", " ".repeat(3_000_001));
  expect(() => readInclude(path)).toThrow(/larger than a program may be/);
  expect(checkWithFiles(`#include "${path}"`)).toMatchObject([{ code: "include-unreadable" }]);
});

test("unclosed comments are one error, however many", () => {
  expect(check("/* ".repeat(300_000))).toMatchObject([{ code: "unclosed-comment", column: 1 }]);
});

test("errors stop at twenty", () => {
  expect(check(`model { ${"y = 1; ".repeat(50)}}`)).toHaveLength(20);
});

test("a recursion may go 2,000 deep, and an infinite one is an error", async () => {
  const model = await bind(`functions { real f(real x, int n) { return n == 0 ? 0 : f(x, n - 1) + x; } }
    parameters { real p; } model { target += f(p, p > 0 ? 2000 : -1); }`);
  expect(computeGradient(model, [1])).toEqual({ lp: 2000, gradient: [2000] });
  expect(() => computeGradient(model, [-1])).toThrow(/call each other too deeply/);
  expect(computeGradient(model, [2]).lp).toBe(4000);
});

test.each([
  ["vector[2000000000] x = rep_vector(N, 2000000000); print(x[N]);", /more than 2 GB/],
  ["array[65536 * N, 65536] real x; print(x[N, N]);", /x would have 4294967296 elements/],
])("too much memory: %s", (body, message) =>
  expect(bind(`data { int N; } transformed data { ${body} }`, { N: 1 })).rejects.toThrow(message),
);
