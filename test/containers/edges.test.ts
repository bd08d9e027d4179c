import { expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { ProgramError, Rejection } from "../../src/support/errors.js";
import { bind, computeGradient, expectClose, expectConsistent } from "../stan.js";

const DATA = { n: 3, none: 0 };
const Q = [0.5, -1, 2];
const createModel = (body: string) =>
  bind(`data { int n; int none; } parameters { vector[n] v; } model { matrix[n, 2] M = [v', v']'; ${body} }`, DATA);

async function printExpression(expression: string) {
  const lines: string[] = [];
  const program = await compile(`data { int n; int none; } transformed data { print(${expression}); }`);
  program.bind(DATA, { print: (line) => lines.push(line) });
  return lines.join("\n");
}

test.each([
  ["min(zeros_vector(none)), max(zeros_array(none))", "inf-inf"],
  ["log_sum_exp(zeros_vector(none))", "-inf"],
  ["log_sum_exp(rep_vector(negative_infinity(), n))", "-inf"],
  ["log_sum_exp([1, positive_infinity(), 3])", "inf"],
  ["log_sum_exp([1, not_a_number(), 3])", "nan"],
  ["max([1, not_a_number(), 3]), min([not_a_number(), 3])", "nannan"],
  ["softmax(zeros_vector(none)), log_softmax(zeros_vector(none))", "[][]"],
  ["softmax([0, negative_infinity(), 0])", "[0.5,0,0.5]"],
  ["softmax({[0, log(3)]', [5, 5]'})", "[[0.25,0.75],[0.5,0.5]]"],
  ["exp(log_softmax({[0, log(3)], [5, 5]}))", "[[0.25,0.75],[0.5,0.5]]"],
  ["log_mix([0, 1], [2000, -5])", "-5"],
  ["to_vector_array([[1, 2, 3], [4, 5, 6]])", "[[1,4],[2,5],[3,6]]"],
  ["to_row_vector_array([[1, 2, 3], [4, 5, 6]])", "[[1,2,3],[4,5,6]]"],
  ["to_matrix({[1, 2, 3]', [4, 5, 6]'})", "[[1,4],[2,5],[3,6]]"],
  ["segment(ones_vector(n), n + 1, none), block(identity_matrix(n), 1, 1, none, 2)", "[][]"],
  ["sort_indices_asc({2, not_a_number(), 1, 2}), sort_indices_desc({2, not_a_number(), 1, 2})", "[3,1,4,2][1,4,3,2]"],
  ["quantile({1, positive_infinity()}, {0., 1}), quantile(zeros_array(none), {0.5})", "[1,inf][]"],
  ["linspaced_int_array(n, -2000000000, 2000000000)", "[-2000000000,0,2000000000]"],
  ["append_array({[1, 2]}, rep_array([1, 2, 3], none))", "[[1,2]]"],
  ["to_int({-2.9, 2147483647.})", "[-2,2147483647]"],
  ["choose(33, 16), choose(2, 5), falling_factorial(12, 12), rising_factorial(-3, 3)", "11668031100479001600-6"],
])("%s prints %s", async (expression, text) => expect(await printExpression(expression)).toBe(text));

test.each([
  ["sum(head(v, 4))", "head: the number of elements is 4, but must be from 0 to 3"],
  ["sum(tail(v, -1))", "tail: the number of elements is -1"],
  ["sum(segment(v, 3, 2))", "segment: 2 elements starting at 3 are out of range"],
  ["sum(segment(v, 0, 1))", "starting at 0"],
  ["sum(segment(v, 2147483647, 2))", "starting at 2147483647"],
  ["sum(row(M, 4))", "row: row 4 is out of range, since the rows run from 1 to 3"],
  ["sum(col(M, none))", "col: column 0 is out of range"],
  ["sum(sub_row(M, 1, 2, 2))", "sub_row: 2 columns starting at 2"],
  ["sum(sub_col(M, 1, 3, 2))", "sub_col: column 3"],
  ["sum(block(M, 2, 1, 3, 1))", "block: 3 rows starting at 2"],
  ["sum(rep_vector(1, -n))", "rep_vector: a size of the result is -3"],
  ["sum(rep_matrix(1, 100000 * n, 100000))", "rep_matrix: the result would have 30000000000 elements"],
  ["sum(one_hot_vector(n, 4))", "one_hot_vector: element 4 is out of range"],
  ["sum(uniform_simplex(none))", "uniform_simplex: the size is 0"],
  ["sum(to_matrix(v, 2, 2))", "to_matrix: rows times columns is 4, but the number of elements is 3"],
  ["sum(to_matrix(v, -1, -3))", "cannot be negative"],
  ["sum(append_row(M, v'))", "append_row: the number of columns of argument 1 is 2, but that of argument 2 is 3"],
  ["sum(append_col(M', v))", "append_col: the number of rows of argument 1 is 2"],
  ["size(append_array({v}, {v[1:2]}))", "append_array: size 2 of argument 1 is 3"],
  ["sum(symmetrize_from_lower_tri(M))", "the number of rows is 3, but that of columns is 2"],
  ["mean(v[1:none])", "mean: the argument is empty"],
  ["sd(v[1:none])", "sd: the argument is empty"],
  ["max(zeros_int_array(none))", "max: the argument is empty"],
  ["rank(v, 4)", "rank: element 4 is out of range"],
  ["dot_product(v, M[1])", "dot_product: the size of argument 2 is 2, but that of argument 1 is 3"],
  ["distance(v, M[1])", "distance: the size of argument 2"],
  ["sum(rows_dot_product(M, M'))", "rows_dot_product: size 1 of argument 2"],
  ["sum(diag_pre_multiply(v, M'))", "the size of the vector is 3, but the number of rows of the matrix is 2"],
  ["sum(diag_post_multiply(M, v))", "the number of columns of the matrix is 2"],
  ["sum(add_diag(M, v))", "add_diag: the size of argument 2 is 3, but that of the diagonal is 2"],
  ["log_mix([0.5, 0.5], v)", "log_mix: the number of mixing proportions is 2"],
  ["hypergeometric_3F2(v, v, 0.1)", "the size of argument 2 is 3, but must be 2"],
])("%s is an error", async (expression, message) => {
  const model = await createModel(`target += ${expression};`);
  for (const run of [() => model.logDensity(Q), () => computeGradient(model, Q)]) {
    expect(run).toThrow(ProgramError);
    expect(run).toThrow(message);
  }
});

test.each([
  ["sum(sort_asc(log(v)))", "sort_asc: x[2] is NaN"],
  ["log_mix(v, v)", "log_mix: mixing proportion[2] is -1"],
  ["log_mix(softmax(v), {v, log(v)})", "log_mix: log density[2, 2] is NaN"],
  ["quantile({1., 2}, 1.5)", "quantile: probability is 1.5"],
  ["sum(linspaced_vector(n, 2, 1))", "the upper end is 1, but must be at least the lower end, 2"],
  ["sum(linspaced_vector(n, 2, positive_infinity()))", "must be finite"],
  ["sum(to_int({1, 3e9}))", "to_int: x[2] is 3000000000"],
  ["to_int(not_a_number())", "to_int: x is NaN"],
  ["choose(40, n + 17)", "choose"],
  ["falling_factorial(20, n + 17)", "falling_factorial"],
  ["rising_factorial(20, n + 17)", "rising_factorial"],
])("%s is rejected", async (expression, message) => {
  const model = await createModel(`target += ${expression};`);
  expect(() => model.logDensity(Q)).toThrow(Rejection);
  expect(() => model.logDensity(Q)).toThrow(message);
});

test.each([
  ["max(v)", [1, 0, 0]],
  ["min(v)", [1, 0, 0]],
  ["sd(v) + norm2(v) + norm1(v) + distance(v, 2 * v)", [0, 0, 0]],
  ["log_sum_exp([log_sum_exp(v + negative_infinity()), v[1], v[2]])", [0.5, 0.5, 0]],
])("the gradient of %s where all elements are zero", async (expression, expected) => {
  expectClose(computeGradient(await createModel(`target += ${expression};`), [0, 0, 0]).gradient, expected, 1e-15);
});

test.each([
  ["x = reverse(x);", [3, 2, 1]],
  ["x = reverse(x) + x;", [4, 4, 4]],
  ["x[2:3] = head(x, 2);", [1, 1, 2]],
  ["x = sort_desc(x);", [3, 2, 1]],
  ["x = cumulative_sum(x);", [1, 3, 6]],
  ["x = rep_vector(x[2], n) + x;", [3, 4, 5]],
  ["x = append_row(x[n], head(x, n - 1));", [3, 1, 2]],
  ["x = row(rep_matrix(x, n), 2)' .* x;", [2, 4, 6]],
  ["x -= mean(x);", [-1, 0, 1]],
])("%s reads all of x before it writes", async (statement, expected) => {
  const model = await expectConsistent(
    `data { int n; } parameters { vector[n] v; }
    transformed parameters { vector[n] x = v; ${statement} }
    model { target += sum(sin(x) .* reverse(v)); }`,
    { n: 3 },
    [1, 2, 3],
  );
  expectClose(model.constrain([1, 2, 3]).slice(3), expected, 1e-15);
});

test("views and reductions keep their gradients in a loop that carries state", async () => {
  await expectConsistent(
    `functions { real spread(matrix m) { return sum(columns_dot_self(m)) + m[2, 1]; } }
    data { int n; } parameters { vector[n] v; matrix[n, n] T; }
    model {
      vector[n] forward = log_softmax(v);
      for (t in 1:4) {
        vector[n] next;
        for (k in 1:n) next[k] = log_sum_exp(forward + col(T, k)) + 0.1 * max(forward) * prod(tail(v, k));
        forward = reverse(sort_asc(next)) .* softmax(forward) + 0.01 * spread(rep_matrix(next, t));
      }
      target += log_sum_exp(forward);
    }`,
    { n: 5 },
    Array.from({ length: 30 }, (_, k) => Math.sin(3 * k + 1)),
  );
});
