import { describe, expect, test } from "vitest";
import { analyzeSource } from "../../src/checker/index.js";
import { check } from "../../src/compiler/check.js";
import { compile } from "../../src/compiler/compile.js";
import { canonicalizeSyntaxTree, canonicalizeTypedTree } from "../../src/format/canonical-form.js";
import { formatSource, type FormatOptions } from "../../src/format/index.js";
import { readSourceFile } from "../../src/format/source-file.js";
import { parseFile } from "../../src/parser/index.js";
import { DEPRECATED_SYNTAX_PROGRAM } from "./samples.js";

const formatOnOneLine = async (source: string, options: FormatOptions = {}) =>
  (await formatSource(source, { width: 200, ...options })).replace(/\s+/g, " ").trim();

const wrapInModel = (body: string) =>
  `data { int n; array[2] int ns; } parameters { real p; } model { real x; ${body} }`;

describe("deprecated syntax", () => {
  test.each([
    ["real a[2], b[2];", "array[2] real a, b;"],
    ["vector[n] a[2, 3], b, c[n];", "array[2, 3] vector[n] a; vector[n] b; array[n] vector[n] c;"],
    ["array[2] real a[3], b;", "array[3, 2] real a; array[2] real b;"],
    ["real a[2 /* two */], b[2 /* two */];", "array[2 /* two */] real a; array[2 /* two */] real b;"],
    ["if (n) real a[1], b;", "if (n) { array[1] real a; real b; }"],
    ["x <- p<-1;", "x = p < -1;"],
    ["x = 1;; { ; } while (0) ;", "x = 1; { } while (0) ;"],
    ["x ~ normal_lpdf(p, 1) T[0, ]; n ~ poisson_log_log(p);", "x ~ normal(p, 1) T[0, ]; n ~ poisson_log(p);"],
    ['print(fabs(p)) if (n) reject("a") /* b */ x = 1;', 'print(abs(p)); if (n) reject("a"); /* b */ x = 1;'],
    ["increment_log_prob(p)", "target += p;"],
    ["increment_log_prob(get_lp());", "target += target();"],
    ["x = normal_log(p, 0, 1) + poisson_log(n, 1);", "x = normal_lpdf(p | 0, 1) + poisson_lpmf(n | 1);"],
    ["x = poisson_log_log(n, p) + std_normal_log(p);", "x = poisson_log_lpmf(n | p) + std_normal_lpdf(p);"],
    ["x = normal_cdf_log(p, 0, 1) * normal_ccdf_log(p, 0, 1);", "x = normal_lcdf(p | 0, 1) * normal_lccdf(p | 0, 1);"],
    ["x = normal_cdf(p, 0, 1);", "x = normal_cdf(p | 0, 1);"],
    ["x = multiply_log(n, p) + binomial_coefficient_log(n, 1);", "x = lmultiply(n, p) + lchoose(n, 1);"],
    ["x = fabs(p) + fabs(n - 1) / 2;", "x = abs(p) + abs(1.0 * (n - 1)) / 2;"],
    ["x = if_else(n, 1, 2);", "x = n ? 1 : 2;"],
    ["x = if_else(n, 1, 2) / 2;", "x = (1.0 * (n ? 1 : 2)) / 2;"],
    ["x = fabs(if_else(n, 1, 2));", "x = abs(1.0 * (n ? 1 : 2));"],
    ["x = -if_else(n ? 0 : 1, p, if_else(p, p, 1));", "x = -((n ? 0 : 1) ? p : p != 0 ? p : 1);"],
    ["x = if_else(if_else(n, p, x), p, 1);", "x = (n ? p : x) != 0 ? p : 1;"],
    ["if (p - 1 || !x && (p)) x = 1;", "if (p - 1 != 0 || !(x != 0) && (p != 0)) x = 1;"],
    ["while (n ? p : fabs(x)) x = 0;", "while ((n ? p : abs(x)) != 0) x = 0;"],
    ["if (fabs(x)) x = 0;", "if (abs(x) != 0) x = 0;"],
    ["for (lower in 1:2) x = lower;", "for (lower_ in 1:2) x = lower_;"],
    ["real tuple[2]; real tuple_ = tuple[1];", "array[2] real tuple_x_; real tuple_ = tuple_x_[1];"],
  ])("%s", async (deprecated, current) => {
    expect(await formatOnOneLine(wrapInModel(deprecated))).toBe(wrapInModel(current));
    expect(check(wrapInModel(current))).toEqual([]);
  });

  test("fabs of an array of ints has no short equivalent, and is unchanged", async () => {
    expect(await formatOnOneLine(wrapInModel("x <- fabs(ns)[1];"))).toBe(wrapInModel("x = fabs(ns)[1];"));
  });

  test("a user's density after ~ loses its suffix, and a void call gains a semicolon", async () => {
    const createProgram = (density: string, distribution: string, end: string) =>
      `functions { real ${density}(real y) { return y; } void f() { } } model { f()${end} 1 ~ ${distribution}(); }`;
    for (const density of ["d_lpdf", "d_log"])
      expect(await formatOnOneLine(createProgram(density, density, ""))).toBe(createProgram("d_lpdf", "d", ";"));
  });

  test("a file that does not check gains its semicolons too", async () => {
    expect(await formatOnOneLine("print(a) f(b)")).toBe("print(a); f(b);");
  });

  test("# comments, but not includes", async () => {
    expect(await formatSource("# a\n#### b\n#include c\n")).toBe("// a\n//// b\n#include c\n");
  });

  test("the result has no warnings and the same density", async () => {
    const current = await formatSource(DEPRECATED_SYNTAX_PROGRAM);
    expect(check(current)).toEqual([]);
    const data = { N: 1, y: [2], z: [[1, 1]] };
    const density = async (source: string) => (await compile(source)).bind(data).logDensity(Float64Array.of(0));
    expect(await density(current)).toBe(await density(DEPRECATED_SYNTAX_PROGRAM));
    expect(await density(current)).toBeCloseTo(-0.5 - 0.5 * Math.log(2 * Math.PI) - 2, 12);
  });

  test("row vectors for cov_exp_quad are transposed by an added function", async () => {
    const deprecated = "parameters { real s; } model { target += cov_exp_quad({[1, 2], [4, 6]}, 1.0, 5 + s)[1, 2]; }";
    const current = await formatSource(deprecated);
    expect(current).toContain("as_column_vectors({[1, 2], [4, 6]})");
    expect((await compile(current)).bind({}).logDensity(Float64Array.of(0))).toBeCloseTo(Math.exp(-0.5), 14);
    expect(check(await formatSource(`functions { void f() { } } ${deprecated}`))).toEqual([]);
  });

  test("an argument that must be data gets the qualifier, in a forward declaration too", async () => {
    const createProgram = (qualifier: string) =>
      `functions { int f(${qualifier}real x); int f(${qualifier}real x) { return to_int(x); } int g(${qualifier}real y) { return f(y); } }`;
    expect(await formatOnOneLine(createProgram(""))).toBe(createProgram("data "));
  });
});

describe("names", () => {
  const defineFunctions = (...names: string[]) =>
    names.map((name) => `real ${name}(real y, real a) { return y; }`).join(" ");
  const wrapWithFunctions = (names: string[], body: string) =>
    `functions { ${defineFunctions(...names)} } ${wrapInModel(body)}`;

  test("a user's density gets its suffixes, but a function that only ends in _log does not", async () => {
    const deprecated = wrapWithFunctions(
      ["f_log", "f_cdf_log", "f_ccdf_log", "g_log"],
      "p ~ f(1) T[0, ]; x = f_log(p, g_log(1, 2));",
    );
    const current = wrapWithFunctions(
      ["f_lpdf", "f_lcdf", "f_lccdf", "g_log"],
      "p ~ f(1) T[0, ]; x = f_lpdf(p | g_log(1, 2));",
    );
    expect(await formatOnOneLine(deprecated)).toBe(current);
  });

  test("a function that conflicts with a newer library function is renamed", async () => {
    const createProgram = (name: string) => wrapWithFunctions([name], `x = ${name}(p, 1); p ~ beta(1, 1);`);
    expect(await formatOnOneLine(createProgram("beta"))).toBe(createProgram("my_beta"));
    const density = (name: string) => wrapWithFunctions([`${name}_lpdf`], `p ~ ${name}(1); x = ${name}_lupdf(p | 1);`);
    const addThirdArgument = (text: string) => text.replace("real a", "real a, real b").replaceAll("1)", "1, 2)");
    expect(await formatOnOneLine(addThirdArgument(density("loglogistic")))).toBe(
      addThirdArgument(density("my_loglogistic")),
    );
  });

  test("a function that only ends in _jacobian", async () => {
    const createProgram = (name: string) => wrapWithFunctions([name], `x = ${name}(p, 1);`);
    expect(await formatOnOneLine(createProgram("log_jacobian"))).toBe(createProgram("log_jacobian_"));
  });

  test("data and outputs keep their names unless asked", async () => {
    const createProgram = (name: string) => `data { real ${name}; } parameters { real<offset=${name}> p; }`;
    expect(await formatOnOneLine(createProgram("offset"))).toBe(createProgram("offset"));
    expect(await formatOnOneLine(createProgram("offset"), { renameAll: true })).toBe(createProgram("offset_"));
  });

  test("a name that an included file uses is kept, and that file's types are used in other rewrites", async () => {
    const readFile = () => "int n = 1; lower = 2;";
    expect(await formatOnOneLine("model { real lower; real upper;\n#include a\nupper = fabs(n); }", { readFile })).toBe(
      "model { real lower; real upper_; #include a upper_ = abs(1.0 * n); }",
    );
  });

  test("functions without a program keep their names, since their callers are elsewhere", async () => {
    expect(await formatOnOneLine("real beta(real a, real[] b) { return fabs(a); }")).toBe(
      "real beta(real a, array[] real b) { return abs(a); }",
    );
    expect(await formatOnOneLine(`functions { ${defineFunctions("beta")} }`)).toBe(
      `functions { ${defineFunctions("beta")} }`,
    );
  });

  test("a program with errors gets only the syntactic rewrites", async () => {
    expect(await formatOnOneLine("model { real a[2]; a <- fabs(unknown); }")).toBe(
      "model { array[2] real a; a = fabs(unknown); }",
    );
  });
});

describe("canonical forms", () => {
  test("a rewrite that cannot be verified is an error", () =>
    expect(formatSource("data { real array[2]; }")).rejects.toThrow(/would change what this program means/));

  test.each([
    ["x = fabs(n) / 2;", "x = abs(n) / 2;"],
    ["x = if_else(n, 1, 2) / 2;", "x = (n ? 1 : 2) / 2;"],
    ["x = 1.0 * n / 2;", "x = n / 2;"],
    ["x = 2.0 * n;", "x = n;"],
    ["x = p - (x - 1);", "x = p - x - 1;"],
    ["x = p;", "x = x;"],
    ["x = 1e999;", "x = 0;"],
    ["p ~ normal(0, 1);", "target += normal_lpdf(p | 0, 1);"],
    ["if (n) { if (n) x = 1; } else x = 2;", "if (n) if (n) x = 1; else x = 2;"],
    ['print("a b");', 'print("a  b");'],
    ["real a[2, 3];", "array[2] real a[3];"],
  ])("distinguish %s from %s", (...bodies) => {
    const [a, b] = bodies.map(wrapInModel);
    expect(canonicalizeTypedTree(analyzeSource(a).program!)).not.toBe(canonicalizeTypedTree(analyzeSource(b).program!));
    const canonicalizeSource = (text: string) => canonicalizeSyntaxTree(parseFile(readSourceFile(text, "").tokens));
    expect(canonicalizeSource(a)).not.toBe(canonicalizeSource(b));
  });
});
