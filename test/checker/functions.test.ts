import { describe, expect, test } from "vitest";
import { formatType } from "../../src/checker/types.js";
import {
  checkExpressionSource,
  checkValidProgram,
  createModelSource,
  formatCallee,
  formatExpression,
  getErrorCodes,
  getErrors,
} from "./support.js";

test("functions may be called before they are defined, and a forward declaration adds nothing", () => {
  const { functions } = checkValidProgram(`functions {
    int odd(int k);
    int even(int k) { return k == 0 || odd(k - 1); }
    int odd(int k) { return k != 0 && even(k - 1); }
  }`);
  const [even, odd] = functions;
  expect(functions).toHaveLength(2);
  expect(even.body[0].value.right.callee.definition).toBe(odd);
});

test("the overload with the fewest promotions is chosen, among the library's too", () => {
  const functions = `int f(real a) { return 1; } real f(complex a) { return 1; } real exp(real a, real b) { return 1; }`;
  expect(["f(n)", "f(z)"].map((call) => formatType(checkExpressionSource(call, functions).type))).toEqual([
    "int",
    "real",
  ]);
  expect(formatExpression(checkExpressionSource("exp(exp(x), 1)", functions))).toBe("user:exp(exp(x), real(1))");
});

test("operators never reach a user's overload", () => {
  expect(
    getErrorCodes(createModelSource("print(xs + xs);", "real add(array[] real a, array[] real b) { return 1; }")),
  ).toEqual(["no-overload"]);
});

test.each([
  "real f(real a) { if (a > 0) return 1; else reject(a); }",
  "real f(real a) { while (1) { for (i in 1:2) break; if (a > 0) return 1; } }",
  "real f_rng() { return std_normal_rng(); }",
  "void f_lp(real a) { a ~ std_normal(); target += std_normal_lpdf(a) + target(); }",
  "real f_jacobian(real a) { jacobian += a; return exp(a); }",
  "real f(real f) { return f; }",
])("%s is accepted", (functions) => {
  expect(getErrorCodes(`functions { ${functions} }`)).toEqual([]);
});

test.each([
  ["real f(real a) { if (a > 0) return 1; }", "missing-return"],
  ["real f() { while (1) { if (1) break; return 1; } }", "missing-return"],
  ["real f() { return; }", "type-mismatch"],
  ["void f() { return 1; }", "type-mismatch"],
  ["void f() { } real g() { return f(); }", "void-value"],
  ["void f(real a) { a = 1; }", "read-only"],
  ["void f(real a, int a) { }", "duplicate-variable"],
  ["void f();", "undefined-function"],
  ["void f(real a) { } void f(data real b) { }", "duplicate-function"],
  ["int f() { return 1; } real f() { return 1; }", "duplicate-function"],
  ["real exp(real a) { return a; }", "duplicate-function"],
  ["int sqrt(int a) { return a; }", "duplicate-function"],
  ["void dae() { }", "duplicate-function"],
  ["real f_lpdf(int a) { return 0; }", "bad-density"],
  ["real f_lpmf(real a) { return 0; }", "bad-density"],
  ["int f_lcdf(real a) { return 0; }", "bad-density"],
  ["real f_lupdf(real a) { return 0; }", "reserved-name"],
  ["real f() { return std_normal_rng(); }", "misplaced-rng"],
  ["void f_lp() { } void g() { f_lp(); }", "misplaced-target"],
  [
    "void f_jacobian() { jacobian += 1; } void g_jacobian() { f_jacobian(); } void h() { g_jacobian(); }",
    "misplaced-jacobian",
  ],
  ["real f() { return 1; } void g(real f) { print(f()); }", "unknown-function"],
  ["void f(int a, real b) { } void f(real a, int b) { } void g() { f(1, 1); }", "ambiguous-call"],
])("%s is a %s error", (functions, code) => {
  expect(getErrorCodes(`functions { ${functions} }`)).toEqual([code]);
});

describe("functions as arguments", () => {
  const functions = `
    vector decay(real time, vector y, real rate) { return -rate * y; }
    vector decay(real time, vector y, vector rates) { return -rates .* y; }
    vector residual(real time, vector y, vector dy) { return dy + y; }
    vector root(vector y, data real a) { return y - a; }
    vector fixed(vector a, vector b, array[] real c, array[] int d) { return a; }
    vector stuck(data real time, vector y) { return y; }
    real area(real u, real uc, real a) { return u * a; }
    real part_lpmf(array[] int slice, int from, int to, real a) { return poisson_lupmf(slice | a); }
    real noisy_rng(real u, real uc) { return u; }
    real likelihood(vector theta, real a) { return a; }
    real solving(vector theta, real a) { return sum(solve_newton(root, theta, 1)); }
    matrix kernel(real a) { return [[a]]; }`;

  test.each([
    ["ode_rk45(decay, v, 0, xs, p)", "array[] vector"],
    ["ode_bdf_tol(decay, v, p, {p}, 1e-6, x, 100, v)", "array[] vector"],
    ["ode_adjoint_tol_ctl(decay, v, 0, xs, x, v, x, v, x, x, n, n, n, n, n, p)", "array[] vector"],
    ["dae(residual, v, v, 0, xs)", "array[] vector"],
    ["solve_powell(root, v * p, x)", "vector"],
    ["algebra_solver(fixed, v, v * p, xs, ns, 1e-6, 1e-6, 100)", "vector"],
    ["map_rect(fixed, v, {v}, {xs}, {ns})", "vector"],
    ["integrate_1d_gauss_kronrod_tol(area, 0, p, 1e-6, 0, 10, p)", "real"],
    ["reduce_sum(part_lpmf, ns, 1, p)", "real"],
    ["laplace_marginal(likelihood, (p,), 1, kernel, (p,))", "real"],
    ["laplace_marginal_tol_poisson_log_lpmf(ns | ns, v, 1, kernel, (p,), generate_laplace_options(2))", "real"],
    ["laplace_latent_solve(likelihood, (p,), 1, kernel, (p,))", "tuple(vector, matrix)"],
  ])("%s is %s", (call, type) => {
    expect(formatType(checkExpressionSource(call, functions).type)).toBe(type);
  });

  test("the callback is resolved from the extra arguments, which are promoted to its parameter types", () => {
    const call = checkExpressionSource("ode_rk45(decay, v, 0, xs, 2)", functions);
    expect(formatExpression(call)).toBe("ode_rk45(v, real(0), xs, real(2))");
    expect(call.functionArgument.definition.parameters[2].name).toBe("rate");
    const { functionArgument } = checkExpressionSource("reduce_sum(part_lupmf, ns, 1, p)", functions);
    expect([formatCallee(functionArgument), functionArgument.isUnnormalized]).toEqual(["user:part_lpmf", true]);
  });

  test.each([
    ["ode_rk45()", "bad-function-argument"],
    ["ode_rk45(exp, v, 0, xs)", "bad-function-argument"],
    ["ode_rk45(area, v, 0, xs, p)", "bad-function-argument"],
    ["integrate_1d_gauss_kronrod(noisy_rng, 0, 1)", "bad-function-argument"],
    ["ode_rk45(decay, v, 0, xs)", "no-overload"],
    ["ode_rk45(decay, xs, 0, xs, p)", "no-overload"],
    ["reduce_sum(part_lpmf, xs, 1, p)", "no-overload"],
    ["ode_rk45_tol(decay, v, 0, xs, p, x, 100, p)", "not-data"],
    ["ode_rk45(stuck, v, 0, xs)", "not-data"],
    ["solve_newton(root, v, p)", "not-data"],
    ["laplace_marginal(likelihood, p, 1, kernel, (p,))", "type-mismatch"],
    ["laplace_marginal(likelihood, (p,), 1, kernel)", "no-overload"],
    ["laplace_marginal(solving, (p,), 1, kernel, (p,))", "bad-function-argument"],
  ])("%s is a %s error", (call, code) => {
    expect(getErrorCodes(createModelSource(`print(${call});`, functions))).toEqual([code]);
  });
});

describe("an unqualified argument passed to a data-only parameter", () => {
  const functions = `
    int inner(real a) { return to_int(a); }
    int outer(real b, real free) { return b > 9 ? outer(b / 2, free) : inner(2 * b); }
    vector system(real time, vector y, real c) { return y * inner(c); }`;

  test("is accepted when every call passes data", () => {
    expect(
      getErrorCodes(createModelSource("print(outer(xs[n] + 1, p), ode_rk45(system, v, 0, xs, x));", functions)),
    ).toEqual([]);
  });

  test("is accepted from generated quantities, where nothing has a derivative", () => {
    expect(getErrorCodes(`${createModelSource("", functions)} generated quantities { int k = outer(p, p); }`)).toEqual(
      [],
    );
  });

  test("is otherwise an error at the call that passes a parameter, at any call depth", () => {
    const [error, ...others] = getErrors(createModelSource("print(outer(x, p));\nprint(outer(x + p, p));", functions));
    expect(error).toMatchObject({ code: "not-data", sourceLine: "print(outer(x + p, p)); }", column: 17 });
    expect(error.message).toContain('Argument 1 of "to_int" must be data');
    expect(others).toEqual([]);
  });

  test("propagates through a solver", () => {
    expect(getErrorCodes(createModelSource("print(ode_rk45(system, v, 0, xs, p));", functions))).toEqual(["not-data"]);
    const timed = "vector g(real time, vector y) { return y * to_int(time); }";
    expect(getErrorCodes(createModelSource("print(ode_rk45(g, v, 0, xs));", timed))).toEqual(["not-data"]);
  });

  test("does not extend to local reals", () => {
    expect(getErrorCodes(createModelSource("real a = 1; int k = 1; print(inner(k), inner(a));", functions))).toEqual([
      "not-data",
    ]);
  });
});

// The verdicts are those of stanc 2.39.
describe("an int passed to a data-only parameter", () => {
  const functions = "int f(data int a) { return a; } int g(data real a) { return 1; } int h(real a) { return 1; }";
  const checkCall = (call: string) =>
    getErrorCodes(createModelSource(`int k = p > 0; tuple(int, real) u; print(${call});`, functions));

  test.each([
    "f(p > 0)",
    "f(1 + !(p > 0))",
    "f(ns[p > 0])",
    "f(p > 0 ? 1 : 2)",
    "f(n && target() > 0)",
    "g(xs[p > 0])",
  ])("%s depends on a parameter", (call) => expect(checkCall(call)).toEqual(["not-data"]));

  test.each(["f(n + k)", "f(x > 0)", "f(size({p}))", "f(h(p))", "f(logical_gt(p, 0))", "f(u.1)", "g((x, p).1)"])(
    "%s is data",
    (call) => expect(checkCall(call)).toEqual([]),
  );
});
