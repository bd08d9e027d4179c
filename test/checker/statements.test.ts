import { describe, expect, test } from "vitest";
import { analyzeSource } from "../../src/checker/index.js";
import { checkValidProgram, createModelSource, formatCallee, formatExpression, getErrorCodes } from "./support.js";

const getLastStatement = (body: string, functions = "") =>
  checkValidProgram(createModelSource(body, functions)).blocks.model.at(-1);

describe("declarations", () => {
  const sizedType = (declaration: string) =>
    checkValidProgram(`data { int n; } parameters { ${declaration} }`).blocks.parameters[0].sizedType;

  test("arrays nest from the outside in, and a square matrix repeats its size", () => {
    const { size, element } = sizedType("array[2, 3] cov_matrix[n] a;");
    expect([size, element.size, ...element.element.sizes].map(formatExpression)).toEqual(["2", "3", "n", "n"]);
    expect(element.element).toMatchObject({ kind: "matrix", constraint: { kind: "cov_matrix" } });
  });

  test("bounds are promoted, and may be as large as the variable", () => {
    const { lower, upper } = sizedType("array[2] real<upper={1, 2}, lower=0> a;").element.constraint;
    expect([lower, upper].map(formatExpression)).toEqual(["real(0)", "array[] real(array(1, 2))"]);
    expect(sizedType("tuple(real<multiplier=2.0>, simplex[n]) a;").elements).toMatchObject([
      { constraint: { kind: "affine", multiplier: { value: 2 } } },
      { constraint: { kind: "simplex" } },
    ]);
  });

  test("each name is a statement, and uses refer to it by identity", () => {
    const [a, b] = checkValidProgram("model { real a = 1, b = a; }").blocks.model;
    expect(b.value.symbol).toBe(a.symbol);
    expect(a.symbol).toMatchObject({ name: "a", block: "model" });
  });
});

test("a compound assignment is desugared", () => {
  expect(formatExpression(getLastStatement("vector[2] a; a[1] *= 2;").value)).toBe("multiply(index(a, 1), real(2))");
});

test("unpacking promotes the whole tuple", () => {
  const { target, value } = getLastStatement("real a; vector[2] b; (a, b) = t;");
  expect([target, value].map(formatExpression)).toEqual(["tuple(a, b)", "tuple(real, vector)(t)"]);
});

test("a loop over a container takes its elements", () => {
  expect(["m", "vs", "zm"].map((container) => getLastStatement(`for (e in ${container}) ;`).symbol.type.kind)).toEqual([
    "real",
    "array",
    "complex",
  ]);
});

describe("distribution statements", () => {
  test("put the variate first", () => {
    const { density, truncation } = getLastStatement("ns ~ poisson(p);");
    expect(density.callee).toEqual({ kind: "library", name: "poisson_lpmf", isUnnormalized: true });
    expect(density.args.map(formatExpression)).toEqual(["ns", "p"]);
    expect(truncation).toBeUndefined();
  });

  test("name the function that a truncation needs", () => {
    expect(getLastStatement("v ~ normal(p, 1) T[0, ];").truncation).toMatchObject({ lccdf: { name: "normal_lccdf" } });
    expect(getLastStatement("n ~ poisson(p) T[1, 9];").truncation).toMatchObject({
      lcdf: { name: "poisson_lcdf" },
      lower: { value: 1 },
    });
  });

  test("choose between a density and a mass function by the variate", () => {
    const functions = "real d_lpdf(real y) { return 0; } real d_lpmf(int y) { return 0; }";
    const names = ["x", "n"].map((variate) =>
      formatCallee(getLastStatement(`${variate} ~ d();`, functions).density.callee),
    );
    expect(names).toEqual(["user:d_lpdf", "user:d_lpmf"]);
  });

  // The expected callees are those in the C++ of stanc 2.39.
  test.each([
    [["d_lpdf(real y, int a)", "d_lpmf(int y, real a)"], "n ~ d(1);", "user:d_lpmf"],
    [["d_lpdf(real y, int a)", "d_lpmf(int y, complex a)"], "n ~ d(1);", "user:d_lpmf"],
    [["d_lpdf(real y, real a)", "d_lpmf(int y, int a)"], "n ~ d(x);", "user:d_lpdf"],
    [
      ["d_lpdf(real y, real a, real b)", "d_lpmf(int y, real a, int b)", "d_lpmf(int y, int a, real b)"],
      "n ~ d(1, 1);",
      "user:d_lpdf",
    ],
    [["poisson_lpdf(real y, int a)"], "n ~ poisson(1);", "poisson_lpmf"],
  ])("given %j, %s calls %s", (signatures, statement, expected) => {
    const functions = signatures.map((signature) => `real ${signature} { return 0; }`).join(" ");
    expect(formatCallee(getLastStatement(statement, functions).density.callee)).toBe(expected);
  });
});

test.each([
  "",
  "model { real a; } generated quantities { real a; }",
  "model { for (i in 1:2) { real a; } for (i in 1:2) { real a; } }",
  "model { real beta = beta(1, 2); real T = 1; T ~ normal(T, 1) T[T, ]; }",
  "model { vector[2] a; (a[1], a[2]) = (1, 2); }",
  "model { tuple(real, real) a; (a.1, a.2) = (1, 2); }",
  "parameters { real a; ; real<lower=a> b; }",
  "model { complex a = 1; a .*= 2i; }",
  "transformed parameters { real a = lower_bound_jacobian(1, 0); jacobian += a; { int k = 2; vector[k] b; } }",
  "transformed data { int k = poisson_rng(3); } parameters { vector[k] a; }",
])("%j is accepted", (source) => {
  expect(analyzeSource(source).diagnostics).toEqual([]);
});

test.each([
  ["data { int a; } model { real a; }", "duplicate-variable"],
  ["model { real a; for (a in 1:2) ; }", "duplicate-variable"],
  ["model { { real a; } a = 1; }", "unknown-variable"],
  ["model { if (1) real a; a = 1; }", "unknown-variable"],
  ["model { real true; }", "reserved-name"],
  ["model { real a__; }", "reserved-name"],
  ["model { real<lower=0> a; }", "bad-constraint"],
  ["transformed data { { simplex[2] a; } }", "bad-constraint"],
  ["data { real<lower=0, offset=1> a; }", "bad-constraint"],
  ["data { real<lower=0, lower=1> a; }", "bad-constraint"],
  ["data { int<offset=1> a; }", "bad-constraint"],
  ["data { complex<lower=1> a; }", "bad-constraint"],
  ["data { int<lower=0.5> a; }", "type-mismatch"],
  ["data { array[2] vector<lower=[1, 2]'>[2] a; }", "type-mismatch"],
  ["data { matrix[2] a; }", "wrong-size-count"],
  ["data { real a = 1; }", "misplaced-statement"],
  ["parameters { print(1); }", "misplaced-statement"],
  ["parameters { tuple(real, int) a; }", "int-parameter"],
  ["generated quantities { int k = 2; vector[k] a; }", "size-not-data"],
  ["transformed data { vector[poisson_rng(2)] a; }", "size-not-data"],
  ["data { real a; } transformed data { a = 1; }", "read-only"],
  ["model { for (i in 1:2) i = 3; }", "read-only"],
  ["model { int a = 1.0; }", "type-mismatch"],
  ["model { int a; a += 0.5; }", "type-mismatch"],
  ["model { real a; a .*= 2; }", "no-overload"],
  ["model { exp(1) = 2; }", "not-assignable"],
  ["model { vector[3] a; a[1:2][1] = 2; }", "not-assignable"],
  ["model { vector[3] a; int i; (a[i], a[1]) = (1, 2); }", "not-assignable"],
  ["model { vector[3] a; int i; (a[i], i) = (1, 2); }", "not-assignable"],
  ["model { exp(1); }", "unused-value"],
  ["model { break; }", "misplaced-statement"],
  ["model { return; }", "misplaced-statement"],
  ["model { for (i in 3) ; }", "type-mismatch"],
  ["model { target += (1, 2); }", "type-mismatch"],
  ["model { target += 1i; }", "type-mismatch"],
  ["model { print(normal_rng(0, 1)); }", "misplaced-rng"],
  ["model { jacobian += 1; }", "misplaced-jacobian"],
  ["transformed parameters { target += 1; }", "misplaced-increment"],
  ["generated quantities { 1 ~ normal(0, 1); }", "misplaced-increment"],
  ["generated quantities { real a = target(); }", "misplaced-target"],
  ["generated quantities { real a = normal_lupdf(1 | 0, 1); }", "misplaced-unnormalised"],
  ["model { 1 ~ normal_lupdf(0, 1); }", "unknown-distribution"],
  ["model { 1 ~ normal_lpmf(0, 1); }", "unknown-distribution"],
  ["model { 1 ~ normal_lcdf(0, 1); }", "unknown-distribution"],
  ["model { 1 ~ normal_cdf_log(0, 1); }", "unknown-distribution"],
  ["model { 1 ~ gaussian(0, 1); }", "unknown-distribution"],
  ["model { 1 ~ poisson_log(0) T[1, ]; }", "cannot-truncate"],
  ["model { 1 ~ poisson(1) T[0.5, ]; }", "type-mismatch"],
])("%s is a %s error", (source, code) => {
  expect(getErrorCodes(source)).toEqual([code]);
});

test("int division gives a warning unless it is an exact division of literals", () => {
  const getCodes = (text: string) =>
    analyzeSource(createModelSource(`print(${text});`)).diagnostics.map(({ code }) => code);
  expect(["1 / 2", "n / 2", "4 / 2", "n %/% 2"].map(getCodes)).toEqual([["int-division"], ["int-division"], [], []]);
});
