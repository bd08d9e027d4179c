import { expect, test } from "vitest";
import { analyzeSource } from "../../src/checker/index.js";
import {
  checkExpressionSource,
  checkValidProgram,
  createModelSource,
  formatCallee,
  formatExpression,
} from "./support.js";

const getDiagnosticCodes = (source: string) =>
  analyzeSource(source).diagnostics.map(({ severity, code }) => `${severity} ${code}`);

/** Serializes the typed program without its spans. */
const serializeTypedTree = (source: string) =>
  JSON.stringify(checkValidProgram(source), (key, value) => (key === "span" || key === "sources" ? undefined : value));

test.each([
  ["old-array", "vector[2] a[3, 4]; int b[1], c;", "array[3, 4] vector[2] a; array[1] int b; int c;"],
  ["old-assignment", "real a; a <- 1; a<--x;", "real a; a = 1; a = -x;"],
  [
    "old-tilde-suffix",
    "x ~ normal_lpdf(p, 1) T[0, ]; n ~ poisson_lpmf(p); p ~ cauchy_log(0, 1); n ~ poisson_log_log(p);",
    "x ~ normal(p, 1) T[0, ]; n ~ poisson(p); p ~ cauchy(0, 1); n ~ poisson_log(p);",
  ],
  [
    "old-missing-semicolon",
    'print(p) if (n) reject("a") else print(x)\n p ~ std_normal(); { print(n) }',
    'print(p); if (n) reject("a"); else print(x);\n p ~ std_normal(); { print(n); }',
  ],
  ["old-comment", "# one\n# two\n", ""],
  ["old-increment-log-prob", "increment_log_prob(p); increment_log_prob(v);", "target += p; target += v;"],
  ["old-get-lp", "print(get_lp(), get_lp());", "print(target(), target());"],
  ["old-if-else", "print(if_else(n, p, 1), if_else(n, x, p));", "print(n ? p : 1, n ? x : p);"],
  [
    "old-cdf-comma",
    "print(normal_cdf(p, 0, 1), poisson_cdf(n, p));",
    "print(normal_cdf(p | 0, 1), poisson_cdf(n | p));",
  ],
  [
    "old-log-suffix",
    "print(normal_log(p, 0, 1), poisson_log(n, p), poisson_log_log(n, p), gamma_cdf_log(p, 1, 1), gamma_ccdf_log(p, 1, 1));",
    "print(normal_lpdf(p | 0, 1), poisson_lpmf(n | p), poisson_log_lpmf(n | p), gamma_lcdf(p | 1, 1), gamma_lccdf(p | 1, 1));",
  ],
  [
    "old-function",
    "print(fabs(v), multiply_log(n, p), binomial_coefficient_log(n, 2), cov_exp_quad(xs, p, 1));",
    "print(abs(v), lmultiply(n, p), lchoose(n, 2), gp_exp_quad_cov(xs, p, 1));",
  ],
  [
    "old-real-condition",
    "if (p) print(!x, x || n); while (x) ;",
    "if (p != 0) print(!(x != 0), x != 0 || n); while (x != 0) ;",
  ],
])("%s gives one warning, and the same typed tree as the current syntax", (code, deprecated, current) => {
  expect(getDiagnosticCodes(createModelSource(deprecated))).toEqual([`warning ${code}`]);
  expect(getDiagnosticCodes(createModelSource(current))).toEqual([]);
  expect(serializeTypedTree(createModelSource(deprecated))).toBe(serializeTypedTree(createModelSource(current)));
});

test("a void call needs no semicolon, but other statements do", () => {
  const functions = "void f(real a) { print(a); }";
  expect(getDiagnosticCodes(createModelSource("f(p) f(x)", functions))).toEqual(["warning old-missing-semicolon"]);
  expect(serializeTypedTree(createModelSource("f(p) f(x)", functions))).toBe(
    serializeTypedTree(createModelSource("f(p); f(x);", functions)),
  );
  for (const statement of ["real a; a = exp(p)", "p ~ std_normal()", 'fatal_error("a")'])
    expect(getDiagnosticCodes(createModelSource(`${statement}\n`))).toEqual(["error missing-semicolon"]);
});

test("deprecated array types in functions", () => {
  const [deprecated, current] = [
    "real[,] f(real[,] a, data int[] b)",
    "array[,] real f(array[,] real a, data array[] int b)",
  ];
  expect(serializeTypedTree(`functions { ${deprecated} { return a; } }`)).toBe(
    serializeTypedTree(`functions { ${current} { return a; } }`),
  );
});

test("removed functions keep the types they had", () => {
  expect(formatExpression(checkExpressionSource("fabs(n)"))).toBe("abs(real(n))");
  expect(formatExpression(checkExpressionSource("if_else(n, 1, 2)"))).toBe("real(conditional(n, 1, 2))");
  expect(formatExpression(checkExpressionSource("cov_exp_quad({r}, x, x)"))).toBe(
    "gp_exp_quad_cov(to_vector_array(transpose(to_matrix(array(r)))), x, x)",
  );
});

test("a user's _log, _cdf_log and _ccdf_log functions define a distribution", () => {
  const functions = ["log", "cdf_log", "ccdf_log"]
    .map((form) => `real d_${form}(int k, real a) { return a; }`)
    .join("");
  const source = createModelSource("n ~ d(p) T[1, ]; n ~ d(p) T[, 3]; target += d_log(n, p);", functions);
  const [low, high, direct] = checkValidProgram(source).blocks.model;
  const callees = [low.density.callee, low.truncation.lccdf, high.truncation.lcdf, direct.value.callee];
  expect(callees.map(formatCallee)).toEqual(["user:d_lpmf", "user:d_ccdf_log", "user:d_cdf_log", "user:d_lpmf"]);
  expect(getDiagnosticCodes(source)).toEqual(["warning old-log-suffix"]);
});

test("a user's function with a deprecated name is an ordinary function", () => {
  const functions = "real safe_log(real a) { return a; } real fabs(real a) { return a; }";
  expect(getDiagnosticCodes(createModelSource("print(safe_log(fabs(x)));", functions))).toEqual([]);
  expect(formatExpression(checkExpressionSource("safe_log(fabs(x))", functions))).toBe("user:safe_log(user:fabs(x))");
});

test.each([
  "data { real lower; real upper; real offset; real<lower=lower, upper=upper> multiplier; }",
  "data { real profile[2]; int tuple; } model { real complex = profile[tuple]; complex += 1; }",
  "functions { real sum_to_zero_vector(real array) { return array; } }",
])("keywords added after Stan 2.17 may be names in %s", (source) => {
  expect(getDiagnosticCodes(source).filter((warning) => warning !== "warning old-array")).toEqual([
    "warning old-keyword-name",
  ]);
});

test("a variable named jacobian is only a variable", () => {
  expect(
    checkValidProgram("transformed parameters { real jacobian = 0; jacobian += 1; }").blocks[
      "transformed parameters"
    ][1].kind,
  ).toBe("assign");
});

test("a function may end in _jacobian if it does not adjust the Jacobian", () => {
  const source = createModelSource("target += log_jacobian(p);", "real log_jacobian(real a) { return a; }");
  expect(getDiagnosticCodes(source)).toEqual(["warning old-jacobian-name"]);
});

test("a user function shadows a library function added after Stan 2.17", () => {
  const functions = "int to_int(real a) { return 7; }";
  expect(getDiagnosticCodes(createModelSource("", functions))).toEqual(["warning old-library-name"]);
  expect(formatExpression(checkExpressionSource("to_int(n)", functions))).toBe("user:to_int(real(n))");
});
