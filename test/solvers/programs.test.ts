import { describe, expect, test } from "vitest";
import { ProgramError, Rejection } from "../../src/support/errors.js";
import {
  bind,
  computeFiniteDifferences,
  computeGradient,
  computeOutputs,
  expectClose,
  expectConsistent,
} from "../stan.js";

const ADJOINT_CONTROLS = "1e-11, [1e-11, 1e-11]', 1e-9, [1e-9, 1e-9]', 1e-9, 1e-9, 100000, 50, 1";

/** Compares a density that calls a solver with the same density in closed form. */
async function expectClosedForm(program: (solution: string) => string, solved, exact, data, q, tolerance) {
  const [model, reference] = [await bind(program(solved), data), await bind(program(exact), data)];
  const [actual, expected] = [computeGradient(model, q), computeGradient(reference, q)];
  expectClose(
    [actual.lp, model.logDensity(q), ...actual.gradient],
    [expected.lp, expected.lp, ...expected.gradient],
    tolerance,
  );
  expectClose(model.constrain(q, { seed: 1 }), reference.constrain(q, { seed: 1 }), tolerance);
}

describe("an ODE with parameters in its state, its times and its arguments", () => {
  const program = (solution) => `
    functions {
      vector decay(real t, vector y, tuple(real, vector) rates, data real boost, int power) {
        return -(rates.1 * t ^ power + boost * rates.2) .* y;
      }
      array[] real old(real t, array[] real y, array[] real k, array[] real boost, array[] int power) {
        return to_array_1d(decay(t, to_vector(y), (k[1], to_vector(k[2:3])), 0.5, power[1]));
      }
      array[] vector rows_of(array[,] real y) {
        array[size(y)] vector[size(y[1])] result;
        for (i in 1:size(y)) result[i] = to_vector(y[i]);
        return result;
      }
      array[] vector exact(vector y0, real t0, array[] real ts, real a, vector b) {
        array[3] vector[rows(y0)] y;
        for (i in 1:3) y[i] = y0 .* exp(-a * (ts[i] ^ 2 - t0 ^ 2) / 2 - 0.5 * b * (ts[i] - t0));
        return y;
      }
    }
    data { int N; }
    parameters { vector[N] y0; real t0; real stretch; real a; vector[N] b; }
    transformed parameters {
      array[3] real ts = {1, 1 + stretch, 3};
      array[3] vector[N] y = ${solution};
    }
    model { for (i in 1:3) y[i] ~ normal(i, 1); }`;
  const variadicArguments = "(a, b), 0.5, 1";
  const old = "old, to_array_1d(y0), t0, ts, {a, b[1], b[2]}, {0.5}, {1}";

  test.each([
    [`ode_rk45(decay, y0, t0, ts, ${variadicArguments})`, 1e-5],
    [`ode_ckrk(decay, y0, t0, ts, ${variadicArguments})`, 1e-5],
    [`ode_rk45_tol(decay, y0, t0, ts, 1e-10, 1e-10, 1000, ${variadicArguments})`, 1e-8],
    [`ode_adams_tol(decay, y0, t0, ts, 1e-11, 1e-11, 1000, ${variadicArguments})`, 1e-9],
    [`ode_bdf_tol(decay, y0, t0, ts, 1e-12, 1e-12, 10000, ${variadicArguments})`, 1e-9],
    [`ode_ckrk_tol(decay, y0, t0, ts, 1e-10, 1e-10, 1000, ${variadicArguments})`, 1e-8],
    [`ode_adams(decay, y0, t0, ts, ${variadicArguments})`, 1e-8],
    [`ode_bdf(decay, y0, t0, ts, ${variadicArguments})`, 1e-8],
    [`ode_adjoint_tol_ctl(decay, y0, t0, ts, ${ADJOINT_CONTROLS}, 1, 1, ${variadicArguments})`, 1e-8],
    [`ode_adjoint_tol_ctl(decay, y0, t0, ts, ${ADJOINT_CONTROLS}, 2, 1, ${variadicArguments})`, 1e-8],
    [`rows_of(integrate_ode_rk45(${old}, 1e-10, 1e-10, 1e4))`, 1e-8],
    [`rows_of(integrate_ode_bdf(${old}))`, 1e-8],
    [`rows_of(integrate_ode_adams(${old}))`, 1e-8],
    [`rows_of(integrate_ode(${old}))`, 1e-5],
  ])("%s", (solved, tolerance) =>
    expectClosedForm(program, solved, "exact(y0, t0, ts, a, b)", { N: 2 }, [2, -1, 0.2, 0.7, 0.3, 1, -0.4], tolerance),
  );
});

test.each(["rk45", "ckrk"])("%s has the correct gradient at and near equilibrium", async (method) => {
  const model = await bind(`
    functions { vector relax(real t, vector y, real k) { return [20 * (k - y[1]), -0.01 * y[2]]'; } }
    parameters { real k; real start; }
    model { target += ode_${method}_tol(relax, [2 + start, 1]', 0, {0.1, 9}, 1e-8, 1e-8, 10000, 2 + k)[1, 1]; }`);
  for (const k of [0, 1e-12, 1e-8, 1e-4, 1])
    expectClose(computeGradient(model, [k, 0]).gradient, [1 - Math.exp(-2), Math.exp(-2)], 1e-6);
});

test("solves in a loop keep their own recordings and share a parameter", async () => {
  const source = `
    functions { vector f(real t, vector y, real k, real shared) { return shared - k * y .* y; } }
    data { int N; }
    parameters { vector[N] k; real shared; }
    model {
      vector[1] y = [1]';
      for (n in 1:N) y = ode_rk45_tol(f, y + 1, 0, {0.5 * n}, 1e-12, 1e-12, 10000, k[n], shared)[1];
      target += y[1] * shared;
    }`;
  await expectConsistent(source, { N: 3 }, [0.5, 1, 2, 0.3]);
});

test.each([
  ["dae", ""],
  ["dae_tol", "1e-11, 1e-11, 10000,"],
])("an algebraic variable of %s follows its parameter", (name, controls) => {
  const program = (solution) => `
    functions { vector f(real t, vector y, vector yp, real k) { return [yp[1] + y[2], y[2] - k * y[1] ^ 2]'; } }
    parameters { real k; real x; }
    transformed parameters { vector[2] y = ${solution}; }
    model { y ~ std_normal(); }`;
  const solved = `${name}(f, [x, k * x ^ 2]', [-k * x ^ 2, -2 * k ^ 2 * x ^ 3]', 0, {2.0}, ${controls} k)[1]`;
  return expectClosedForm(program, solved, "[x / (1 + 2 * k * x), k * (x / (1 + 2 * k * x)) ^ 2]'", {}, [0.5, 2], 1e-8);
});

test.each([
  "solve_newton(f, guess, k)",
  "solve_newton_tol(f, guess, 1e-3, 1e-10, 100, k)",
  "solve_powell(f, guess, k)",
  "solve_powell_tol(f, guess, 1e-10, 1e-10, 100, k)",
  "algebra_solver(old, guess, k, {0.0}, {0})",
  "algebra_solver_newton(old, guess, k, {0.0}, {0}, 1e-3, 1e-8, 1e3)",
])("%s", (solved) => {
  const program = (solution) => `
    functions {
      vector f(vector y, vector k) { return [y[1] ^ 2 - k[1], y[1] * y[2] - k[2]]'; }
      vector old(vector y, vector k, array[] real r, array[] int i) { return f(y, k); }
    }
    parameters { vector[2] k; }
    transformed parameters { vector[2] guess = k; vector[2] root = ${solution}; }
    model { root ~ std_normal(); }`;
  return expectClosedForm(program, solved, "[sqrt(k[1]), k[2] / sqrt(k[1])]'", {}, [3, 2], 1e-13);
});

test("solvers nest, and run where nothing is differentiated", async () => {
  const model = await bind(`
    functions {
      vector cube(vector z, real c) { return z ^ 3 - c; }
      vector grow(real t, vector y, real k) { return k * solve_newton(cube, [1]', y[1] ^ 3); }
    }
    transformed data { real e = ode_bdf(grow, [1]', 0, {1.0}, 1.0)[1, 1]; }
    parameters { real k; }
    model { target += e * ode_rk45_tol(grow, [1]', 0, {1.0}, 1e-10, 1e-10, 1000, k)[1, 1]; }
    generated quantities { real twice = ode_bdf(grow, [1]', 0, {2.0}, k)[1, 1]; }`);
  expectClose(computeGradient(model, [0.5]).gradient, [Math.exp(1.5)], 1e-8);
  expectClose(computeFiniteDifferences(model, [0.5]), [Math.exp(1.5)], 1e-6);
  expectClose([computeOutputs(model, [0.5]).twice], [Math.E], 1e-8);
});

test.each([
  ["ode_rk45(f, [1]', 0, {1.0}, k, 2)[1]", ProgramError, /ode_rk45: the size of the result of f is 2, .*\(line 4\)/],
  ["ode_bdf(f, [1]', 0, {1.0}, k / 0.0, 1)[1]", Rejection, /ode_bdf: a parameter of the system is Infinity.*line 4/],
  ["ode_ckrk(f, [1]', 2, {1.0}, k, 1)[1]", Rejection, /ode_ckrk: initial time is 2, but must be less.*line 4/],
  ["ode_adams_tol(f, [1]', 0, {9.0}, 1e-9, 1e-9, 3, k, 1)[1]", Rejection, /within max_num_steps, 3 \(line 4\)/],
  [`ode_adjoint_tol_ctl(f, [1, 1]', 0, {1.0}, ${ADJOINT_CONTROLS}, 3, 1, k, 2)[1]`, Rejection, /solver_forward is 3/],
])("%s fails with a message that names the function", async (call, kind, message) => {
  const model = await bind(`
    functions { vector f(real t, vector y, real k, int n) { return rep_vector(k * y[1], n); } }
    parameters { real k; }
    model { target += ${call}; }`);
  expect(() => computeGradient(model, [1])).toThrow(kind);
  expect(() => computeGradient(model, [1])).toThrow(message);
});

test("a system and an integrand may call a recursive function", async () => {
  const source = `
    functions {
      real power(real x, int n) { return n == 0 ? 1 : x * power(x, n - 1); }
      vector f(real t, vector y, real k) { return -power(k, 2) * y; }
      real g(real x, real xc, real k) { return power(k * x, 2); }
    }
    parameters { real k; }
    model {
      target += ode_rk45_tol(f, [1]', 0, {1.0}, 1e-12, 1e-12, 1000, k)[1] + integrate_1d_gauss_kronrod(g, 0, 1, k);
    }`;
  expectClose([(await expectConsistent(source, {}, [0.5])).logDensity([0.5])], [Math.exp(-0.25) + 1 / 12], 1e-10);
});

test.each([
  ["integrate_1d_double_exponential", "", 3],
  ["integrate_1d_double_exponential_tol", "1e-9, 0, 15,", 3],
  ["integrate_1d_gauss_kronrod", "", 2],
  ["integrate_1d_gauss_kronrod_tol", "1e-9, 0, 15,", 2],
])("%s forwards its arguments, and xc unless it is Gauss-Kronrod", async (name, controls, factor) => {
  const model = await bind(`
    functions { real f(real x, real xc, real k) { return (is_nan(xc) ? 2 : 3) * cos(k * x); } }
    parameters { real k; }
    model { target += ${name}(f, 0, 1, ${controls} k); }`);
  const { lp, gradient } = computeGradient(model, [1]);
  expectClose([lp, ...gradient], [factor * Math.sin(1), factor * (Math.cos(1) - Math.sin(1))], 1e-10);
});
