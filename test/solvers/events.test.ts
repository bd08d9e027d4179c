import { describe, expect, test } from "vitest";
import { Rng } from "../../src/math/random/rng.js";
import { Rejection } from "../../src/support/errors.js";
import { bind, computeGradient, expectClose, expectConsistent } from "../stan.js";
import { PULSE_CASES } from "./smooth-pulses.js";
import { SHARED_FUNCTIONS, SLIDING_CASES, STATE_CASES, TIME_CASES, type SwitchedCase } from "./switched-systems.js";

/** Each solver at its default tolerances, and the error allowed in the density and its gradient. */
const SOLVERS = [
  { name: "rk45", solution: "ode_rk45(f, y0, 0, times, p)", tolerance: 3e-5 },
  { name: "ckrk", solution: "ode_ckrk(f, y0, 0, times, p)", tolerance: 3e-5 },
  { name: "adams", solution: "ode_adams(f, y0, 0, times, p)", tolerance: 1e-7 },
  { name: "bdf", solution: "ode_bdf(f, y0, 0, times, p)", tolerance: 1e-7 },
];
/** The derivative is an algebraic variable, so it jumps at each discontinuity. */
const DAE = {
  name: "dae",
  solution: `dae(residual, append_row(y0, f(0, y0, p)), append_row(f(0, y0, p), 0 * y0), 0, {1.0, 13, 24}, p)[:, :rows(y0)]`,
  tolerance: 1e-6,
};

/** The number of random points, near its own, at which each case is also tested. */
const POINT_COUNT = Number(process.env.STANTS_EVENTS ?? 3);

const toBody = (code: string) => (code.includes("return") ? code : `return ${code};`);

/** The last parameter selects one of `solutions`, or the closed form if it is -1. */
function createProgram(
  { functions = "", system, exact, y0 = "[0]'", times = "{1.0, 13, 24}", p }: Omit<SwitchedCase, "name">,
  solutions: string[],
) {
  return `
    functions {
      ${SHARED_FUNCTIONS}
      ${functions}
      vector f(real t, vector y, vector p) { ${toBody(system)} }
      vector exact(real t, vector p) { ${toBody(exact)} }
      vector residual(real t, vector y, vector yp, vector p) {
        int n = rows(y) %/% 2;
        return append_row(yp[:n] - y[n + 1:], y[n + 1:] - f(t, y[:n], p));
      }
    }
    parameters { vector[${p.length}] p; real selected; }
    model {
      vector[rows(${y0})] y0 = ${y0};
      array[size(${times})] real times = ${times};
      array[size(times)] vector[rows(y0)] y;
      ${solutions.map((solution, index) => `if (selected == ${index}) y = ${solution};`).join("\n")}
      if (selected == -1) for (k in 1:size(times)) y[k] = exact(times[k], p);
      for (k in 1:size(times)) for (i in 1:rows(y0)) target += y[k, i] * (1 + 0.3 * i) / k;
    }`;
}

async function expectExact(problem: Omit<SwitchedCase, "name">, solvers: typeof SOLVERS) {
  const model = await bind(
    createProgram(
      problem,
      solvers.map(({ solution }) => solution),
    ),
  );
  const rng = new Rng(1);
  const perturb = (p: number[]) => p.map((x) => x * (1 + (problem.spread ?? 0.2) * (rng.uniform() - 0.5)));
  const scaleGradient = (gradient) => Array.from(gradient, (partial: number, j) => partial * (problem.units?.[j] ?? 1));
  for (const p of [problem.p, ...Array.from({ length: POINT_COUNT }, () => perturb(problem.p))]) {
    const expected = computeGradient(model, [...p, -1]);
    solvers.forEach(({ name, tolerance }, index) => {
      const { lp, gradient } = computeGradient(model, [...p, index]);
      const actual = [lp, model.logDensity([...p, index]), ...scaleGradient(gradient)];
      expectClose(
        actual,
        [expected.lp, expected.lp, ...scaleGradient(expected.gradient)],
        tolerance,
        `${name} at ${p}`,
      );
    });
  }
}

describe("the solution and its gradient have their closed form for", () => {
  test.each([...TIME_CASES, ...STATE_CASES])("$name", (problem) =>
    expectExact(problem, problem.times || problem.hasCusp ? SOLVERS : [...SOLVERS, DAE]),
  );
  test.each(PULSE_CASES)("smooth: $name", (problem) =>
    expectExact(problem, problem.times ? SOLVERS : [...SOLVERS, DAE]),
  );
  test.each(SLIDING_CASES)("sliding: $name", (problem) => expectExact(problem, SOLVERS));
});

test("the adjoint solver and the deprecated solvers locate events", () => {
  const controls = "1e-10, [1e-10]', 1e-10, [1e-10]', 1e-10, 1e-10, 100000, 50, 1";
  const createOldCall = (name) => `to_vectors(integrate_ode_${name}(old, {0.0}, 0, times, to_array_1d(p), {0.0}, {0}))`;
  const functions = `
    vector f(real t, vector y, vector p);
    array[] real old(real t, array[] real y, array[] real p, array[] real reals, array[] int ints) {
      return to_array_1d(f(t, to_vector(y), to_vector(p)));
    }
    array[] vector to_vectors(array[,] real y) { return {[y[1, 1]]', [y[2, 1]]', [y[3, 1]]'}; }`;
  return expectExact({ ...TIME_CASES[1], functions }, [
    ...[1, 2].map((choice) => ({
      name: `adjoint ${choice}`,
      solution: `ode_adjoint_tol_ctl(f, y0, 0, times, ${controls}, ${choice}, 1, p)`,
      tolerance: 1e-7,
    })),
    ...["rk45", "adams", "bdf"].map((name) => ({
      name,
      solution: createOldCall(name),
      tolerance: name === "rk45" ? 3e-5 : 1e-7,
    })),
  ]);
});

test.each([3, 1.7e9])("a pulse may start at an initial time that is a parameter, at %d", (t0) =>
  expectExact(
    {
      system: "[(t > p[1] && t <= p[1] + p[2]) - 0.01 * y[1]]'",
      exact: "[infuse(t, p[1], p[1] + p[2], 0.01)]'",
      times: `{${t0} + 10, ${t0} + 200}`,
      p: [t0, 50],
      spread: 1e-9,
    },
    SOLVERS.map((solver) => ({
      ...solver,
      solution: solver.solution.replace(" 0,", " p[1],"),
      tolerance: t0 > 1e9 ? 3e-5 : solver.tolerance,
    })),
  ),
);

test("a function that is too large to inline has events", () => {
  const terms = Array.from(
    { length: 100 },
    (_, j) => `rate += (t > p[1] + ${j} * p[2]) * (t < p[1] + ${j} * p[2] + p[3]);`,
  );
  return expectExact(
    {
      functions: `real dose(real t, vector p) { real rate = 0; ${terms.join("\n")} return rate; }`,
      system: "[dose(t, p) - 0.1 * y[1]]'",
      exact: "[infuse_daily(t, p[1], p[2], p[3], 0.1)]'",
      p: [0.7, 2.3, 0.05],
    },
    SOLVERS.slice(2),
  );
}, 60_000);

test.each(["rk45", "bdf"])(
  "all forms of a program agree on the events of %s, with sizes from the data",
  async (method) => {
    const source = `
    functions {
      real count_doses(real t, array[] real starts, real duration, int j) {
        return j == 0 ? 0 : count_doses(t, starts, duration, j - 1) + step(t - starts[j]) * step(starts[j] + duration - t);
      }
      vector f(real t, vector y, array[] real starts, vector p) {
        vector[rows(y)] d;
        for (i in 1:rows(y)) d[i] = 0.05 + i * count_doses(t - p[1], starts, p[2], size(starts)) - p[3] * (y[i] > 0);
        return d;
      }
    }
    data { int N; array[3] real starts; }
    parameters { vector[3] p; }
    model { for (y in ode_${method}_tol(f, rep_vector(0.2, N), 0, {2.9, 4.9, 9}, 1e-12, 1e-12, 100000, starts, p)) target += dot_self(y); }`;
    await expectConsistent(source, { N: 2, starts: [2, 4, 8] }, [0.3, 0.4, 0.35]);
  },
  60_000,
);

test("a comparison that only validates is no event", async () => {
  const createSource = (check) => `
    functions { vector f(real t, vector y, real k) { ${check} return -k * y; } }
    parameters { real k; }
    model { target += ode_rk45(f, [1]', 0, {3.0}, k)[1]; }`;
  const [checked, unchecked] = [
    await bind(createSource('if (y[1] < -1) reject("negative");')),
    await bind(createSource("")),
  ];
  expect(computeGradient(checked, [0.4])).toEqual(computeGradient(unchecked, [0.4]));
});

test.each(["rk45", "ckrk", "adams"])(
  "a threshold that is never crossed does not change the steps of %s",
  async (method) => {
    const createSource = (susceptible) => `
    functions {
      vector f(real t, vector y, vector p) { return [-p[1] * ${susceptible} * y[2], (p[1] * y[1] - p[2]) * y[2]]'; }
    }
    parameters { vector[5] p; }
    model { for (y in ode_${method}(f, [p[3], 0.01]', p[4], {3, p[5], 20}, p[1:2])) target += sum(y); }`;
    const p = [1.2, 0.4, 0.99, 0.1, 9];
    const actual = computeGradient(await bind(createSource("fmax(y[1], 0)")), p);
    const expected = computeGradient(await bind(createSource("y[1]")), p);
    expectClose([actual.lp, ...actual.gradient], [expected.lp, ...expected.gradient], 1e-12);
  },
);

test.each([
  [
    "ode_rk45(f, [1, 1]', 0, {5.0}, k)",
    "[0.1 - (y[1] > 0) * k, 0.1 - (y[2] > 0) * (y[1] > 0 ? 2 : 3)]'",
    /ode_rk45: the state slides along discontinuities that depend on each other at time/,
  ],
  [
    "ode_rk45_tol(f, [0, 0]', 0, {5.0}, 1e-6, 1e-6, 500, k)",
    "[fmod(t, 1e-6 * k), 0]'",
    /switches more than 500 times between two output times/,
  ],
  [
    "dae(g, [1, 1]', [-k, 0]', 0, {5.0}, k)",
    "[y[1] > 0 ? -k : k, 0]'",
    /dae: the DAE has no consistent state on one side of its discontinuity/,
  ],
])(
  "%s of %s is rejected by name",
  async (call, system, message) => {
    const model = await bind(`
    functions {
      vector f(real t, vector y, real k) { return ${system}; }
      vector g(real t, vector y, vector yp, real k) { return yp - f(t, y, k); }
    }
    parameters { real k; }
    model { target += ${call}[1]; }`);
    expect(() => model.gradient([1], new Float64Array(1))).toThrow(
      expect.objectContaining({ constructor: Rejection, message: expect.stringMatching(message) }),
    );
  },
  60_000,
);

test("a switch on the time inside an integrand is refused by name", async () => {
  const createSource = (integrand) => `
    functions {
      real g(real x, real xc, real t) { return ${integrand}; }
      vector f(real t, vector y, real k) { return [k * integrate_1d_gauss_kronrod(g, 0, 1, t)]'; }
    }
    parameters { real k; }
    model { target += ode_adams(f, [0]', 0, {0.5}, k)[1]; }`;
  await expect(bind(createSource("t < 0.2 ? x : 0"))).rejects.toThrow(/ode_adams of a system .* comparison inside g/);
  expectClose(computeGradient(await bind(createSource("x < t")), [1]).gradient, [0.125], 1e-7);
});
