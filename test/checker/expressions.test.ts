import { expect, test } from "vitest";
import { formatType } from "../../src/checker/types.js";
import { checkExpressionSource, createModelSource, formatExpression, getErrorCodes, getErrors } from "./support.js";

test.each([
  ["n / n", "int"],
  ["n ^ n", "real"],
  ["n + z", "complex"],
  ["r * v", "real"],
  ["v * r", "matrix"],
  ["z * v", "complex_vector"],
  ["-ns", "array[] int"],
  ["abs(ns)", "array[] int"],
  ["abs(zm)", "matrix"],
  ["exp(ns)", "array[] real"],
  ["exp({{{{{{{{{v}}}}}}}}})", "array[,,,,,,,,] vector"],
  ["max(ns)", "int"],
  ["max(xs)", "real"],
  ["svd(zm)", "tuple(complex_matrix, vector, complex_matrix)"],
  ["rep_array(xs, 2, 2)", "array[,,] real"],
  ["student_t_qf(x, 3, 0, 1)", "real"],
  ["student_t_qf(xs, 3, 0, 1)", "vector"],
  ["m[1]", "row_vector"],
  ["m[ns]", "matrix"],
  ["m[, 1]", "vector"],
  ["m[1, 2:]", "row_vector"],
  ["m[:, ns]", "matrix"],
  ["zm[1, 1]", "complex"],
  ["zm[ns, 1]", "complex_vector"],
  ["vs[1]", "array[] vector"],
  ["vs[ns, 1, 1]", "array[] real"],
  ["vs[1, :, :]", "array[] vector"],
  ["t.2[1]", "real"],
  ["[]", "row_vector"],
  ["[r, [1, 2i]]", "complex_matrix"],
  ["{(1, 2.0), (1.0, 2)}", "array[] tuple(real, real)"],
  ["(n,)", "tuple(int,)"],
  ["n ? ns : xs", "array[] real"],
])("%s is %s", (text, type) => {
  expect(formatType(checkExpressionSource(text).type)).toBe(type);
});

test.each([
  ["n + x", "add(real(n), x)"],
  ["n %/% 2", "divide(n, 2)"],
  ["r / m", "mdivide_right(r, m)"],
  ["m / 2", "divide(m, real(2))"],
  ["m \\ v", "mdivide_left(m, v)"],
  ["v .^ 2", "pow(v, real(2))"],
  ["n < 1 && !n", "and(logical_lt(n, 1), logical_negation(n))"],
  ["zm * m'", "multiply(zm, complex_matrix(transpose(m)))"],
  ["[1, x]", "row(real(1), x)"],
  ["n ? 1 : z", "conditional(n, complex(1), z)"],
  ["1_000 + (2)", "add(1000, 2)"],
])("%s becomes %s", (text, tree) => {
  expect(formatExpression(checkExpressionSource(text))).toBe(tree);
});

test("indices and tuple projections", () => {
  expect(checkExpressionSource("vs[1, ns, 2:]").indices).toMatchObject([
    { kind: "single" },
    { kind: "multiple" },
    { kind: "range", from: { value: 2 }, to: undefined },
  ]);
  expect(checkExpressionSource("t.2").elementIndex).toBe(1);
});

test("an unnormalized density keeps the normalized name", () => {
  expect(checkExpressionSource("normal_lupdf(p | 0, 1)").callee).toEqual({
    kind: "library",
    name: "normal_lpdf",
    isUnnormalized: true,
  });
  expect(checkExpressionSource("normal_lpdf(p | 0, 1)").callee.isUnnormalized).toBe(false);
});

test.each([
  ["v * v", "no-overload", "Use .*"],
  ["v + r", "no-overload", "Transpose"],
  ["xs + xs", "no-overload", "to_vector"],
  ["x % 2", "no-overload", "fmod"],
  ["x %/% 2", "no-overload", "divides ints"],
  ["x'", "no-overload", "(real)"],
  ["v && n", "type-mismatch", "condition"],
  ["n ? v : r", "type-mismatch", "vector and row_vector"],
  ["{1, v}", "type-mismatch", "vector"],
  ["[v]", "type-mismatch", "row vectors"],
  ["v[x]", "type-mismatch", "index"],
  ["v[1, 1]", "too-many-indices", "one index"],
  ["t[1]", "too-many-indices", ".1"],
  ["t.3", "no-such-part", "1 to 2"],
  ["t.0", "no-such-part", "1 to 2"],
  ["x.1", "no-such-part", "tuple"],
  ["2147483648", "int-too-large", "2147483648.0"],
  ["N", "unknown-variable", 'Did you mean "n"?'],
  ["sqrt2", "unknown-variable", "sqrt2(...)"],
  ["constructor", "unknown-variable", "not declared"],
  ["inv_logti(x)", "unknown-function", '"inv_logit"'],
  ["poisson_lpdf(n | 1)", "unknown-function", "poisson_lpmf"],
  ["v(1)", "unknown-function", "Index with"],
  ["normal_lpdf(x, 0, 1)", "missing-bar", "normal_lpdf(y | ...)"],
  ["fmax(x | 1)", "misplaced-bar", "comma"],
  ["normal_lpdf(x | 0)", "no-overload", "Give 3 arguments, not 2"],
  ["to_int(p)", "not-data", '"p" depends on parameters'],
])("%s is a %s error", (text, code, expectedText) => {
  const errors = getErrors(createModelSource(`print(${text});`));
  expect(errors).toMatchObject([{ code }]);
  expect(`${errors[0].message} ${errors[0].fix}`).toContain(expectedText);
});

test("a failed overload shows the nearest few signatures", () => {
  const [{ message, fix }] = getErrors(createModelSource("print(normal_lpdf(v | m, x));"));
  const [headline, , ...signatures] = message.split("\n");
  expect(headline).toBe('"normal_lpdf" cannot take (vector, matrix, real).');
  expect(signatures).toHaveLength(4);
  for (const signature of signatures) expect(signature).toMatch(/normal_lpdf\(vector, .*, real\) => real/);
  expect(fix).toMatch(/argument 2 .*not matrix/);
});

test("one mistake is one error, and later ones are still found", () => {
  expect(getErrorCodes(createModelSource("vector[x] a, b; a = b; real c = nothing; c = 1; c = v;"))).toEqual([
    "type-mismatch",
    "unknown-variable",
    "type-mismatch",
  ]);
});
